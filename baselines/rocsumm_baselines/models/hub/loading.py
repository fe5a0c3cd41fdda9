"""Open a model by its name on the hub, or from a folder. Never its own code, and never a pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from rocsumm.atomic import protect
from rocsumm.data.locations import Locations
from rocsumm.errors import DataError
from rocsumm.reporting.formatting import quote


def load_config(name: str, revision: str = "main") -> Any:
    with _opening(name, revision) as (place, options):
        return transformers.AutoConfig.from_pretrained(place, **options)


def load_tokenizer(name: str, revision: str = "main") -> Any:
    with _opening(name, revision) as (place, options):
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, **options)
        if not tokenizer.is_fast or tokenizer.eos_token_id is None or len(tokenizer) < 10:
            raise ValueError("it needs a tokenizer.json with an end-of-text token")
        return tokenizer


def load_network(name: str, revision: str = "main", config: Any = None) -> Any:
    config = config or load_config(name, revision)
    with _opening(name, revision) as (place, options):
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
    with _opening(name, revision) as (place, options):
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


def is_causal(config: Any) -> bool:
    # BERT and its kin can be opened as causal LMs too, but were not trained as such.
    masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    opens = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    return (
        opens
        and not config.is_encoder_decoder
        and (not masked or getattr(config, "is_decoder", False))
    )


def context(config: Any) -> int:
    """How many tokens the model can read. Some, such as T5, have no limit but a habit."""
    sizes = (getattr(config, key, None) for key in ("max_position_embeddings", "n_positions"))
    return next(filter(None, sizes), 1024)


def fuse_activation(config: Any) -> None:
    """GPT-2's GELU is eight operations. This is the same function as one."""
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"


@contextmanager
def _opening(name: str, revision: str) -> Iterator[tuple[str, dict[str, Any]]]:
    folder, offline = Path(name).expanduser(), Locations.from_environment().offline
    protect(*folder.glob("*") if folder.is_dir() else ())
    bars = transformers.logging.is_progress_bar_enabled()
    if offline or folder.is_dir():
        transformers.logging.disable_progress_bar()
    try:
        options = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
        yield str(folder) if folder.is_dir() else name, options
    except Exception as error:  # the library raises a dozen kinds, some of them its readers' own
        cause = str(error).strip().partition("\n")[0][:300]
        if offline and not folder.is_dir() and isinstance(error, OSError):
            cause = (
                "it is no folder and is not in the cache, and ROCSUMM_OFFLINE forbids a download"
            )
        raise DataError(f"cannot open the model {quote(name)}: {cause}") from error
    finally:
        if bars:
            transformers.logging.enable_progress_bar()
