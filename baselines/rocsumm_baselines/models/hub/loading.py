"""Open the language models that we fine-tune or prompt."""

from pathlib import Path
from typing import Any

import torch
import transformers

from rocsumm.data.hub import opening


def load_config(name: str, revision: str = "main") -> Any:
    with opening(name, revision) as (place, options):
        return transformers.AutoConfig.from_pretrained(place, **options)


def load_tokenizer(name: str, revision: str = "main") -> Any:
    with opening(name, revision) as (place, options):
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, **options)
        if not tokenizer.is_fast or tokenizer.eos_token_id is None or len(tokenizer) < 10:
            raise ValueError("it needs a tokenizer.json with an end-of-text token")
        return tokenizer


def load_network(name: str, revision: str = "main", config: Any = None) -> Any:
    config = config or load_config(name, revision)
    with opening(name, revision) as (place, options):
        network, report = network_class(config).from_pretrained(
            place,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **options,
        )
        if missing := sorted(report["missing_keys"]):  # the library would make them up
            raise ValueError(f"its weights lack {missing[0]}, so it is not a whole language model")
        return network


def check_weights(name: str, revision: str = "main") -> None:
    """Refuse what `load_network` would, as far as can be told without downloading weights."""
    if Path(name).expanduser().is_dir():
        load_network(name, revision)
        return
    with opening(name, revision) as (place, options):
        files = ("model.safetensors", "model.safetensors.index.json")
        known = {key: options[key] for key in ("revision", "local_files_only")}
        if not any(transformers.utils.has_file(place, file, **known) for file in files):
            raise OSError("it has no weights in the safetensors format")


def network_class(config: Any) -> Any:
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModelForCausalLM


def is_seq2seq(config: Any) -> bool:
    """From text to text. Whisper is an encoder-decoder too."""
    opens = type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
    return opens and config.is_encoder_decoder
