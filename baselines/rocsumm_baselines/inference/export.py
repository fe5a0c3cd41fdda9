"""Write a trained model as a folder that `transformers` or `peft` loads, with a model card."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import transformers
from tokenizers import Tokenizer

from rocsumm.errors import InputError
from rocsumm.files.output_folder import OutputFolder
from rocsumm.llm.hub import quiet_transformers
from rocsumm_baselines.hub_models.adapter import AdapterDefaults
from rocsumm_baselines.hub_models.chat_lora import ChatLora
from rocsumm_baselines.hub_models.seq2seq import Seq2Seq
from rocsumm_baselines.inference.loading import TrainedModel
from rocsumm_baselines.inference.model_card import model_card
from rocsumm_baselines.shared.lm.search import configure_generation, forced_tokens
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.transformer_lm.model import TransformerLM


def export(trained: TrainedModel, folder: Path, *, force: bool = False) -> list[str]:
    """Write a model's weights, tokenizer, decoding settings and model card into `folder`.

    Return a warning for `decode.one_sentence` or `decode.one_line`, which `transformers` lacks.
    """
    model = trained.model
    if not isinstance(model, Seq2Seq | TransformerLM | ChatLora):
        raise InputError(
            f"{trained.path} is a {trained.recipe.family} run, and transformers has no such "
            "architecture. Load it with rocsumm_baselines.load_run, or use `rocsumm predict`"
        )
    search: Search = trained.recipe.decode
    warnings = [
        f"transformers has no setting for decode.{key}, so its summaries may go on for longer."
        for key in ("one_sentence", "one_line")
        if getattr(search, key)
    ]
    # The libraries overwrite whatever is there, so they write to a scratch folder first.
    with TemporaryDirectory() as scratch_name:
        scratch = Path(scratch_name)
        if isinstance(model, ChatLora):
            _save_adapter(model, search, scratch)
        else:
            _save_network(model, search, scratch)
        (scratch / "README.md").write_text(model_card(trained, model, warnings), "utf-8")
        files = {file.name: file for file in sorted(scratch.iterdir())}
        OutputFolder(folder, "export", force).write(files)
    return warnings


def _save_adapter(model: ChatLora, search: Search, folder: Path) -> None:
    base = model.settings.base
    config = model.adapted.peft_config["default"]
    config.base_model_name_or_path = base
    config.revision = None if Path(base).is_dir() else model.spec.revision
    # Left to decide on the embeddings, peft would ask the hub.
    model.adapted.save_pretrained(str(folder), save_embedding_layers=False)
    model.spec.transformers_tokenizer().save_pretrained(folder)
    AdapterDefaults(model.prompt, search).write(folder)


def _save_network(model: Seq2Seq | TransformerLM, search: Search, folder: Path) -> None:
    network = model.network
    configure_generation(network, model.spec.tokenizer, search)
    generation = network.generation_config
    # The library counts a forced token among the new ones.
    generation.min_new_tokens = max(search.min_tokens, 1) + forced_tokens(network)
    # In a causal model the library's blocking would also forbid the article's n-grams.
    if network.config.is_encoder_decoder:
        generation.no_repeat_ngram_size = search.no_repeat
    with quiet_transformers():
        network.save_pretrained(folder)
    _transformers_tokenizer(model, search).save_pretrained(folder)


def _transformers_tokenizer(model: Seq2Seq | TransformerLM, search: Search) -> Any:
    """Build a tokenizer that, with `truncation=True`, cuts a source where the model does."""
    tokenizer = model.spec.tokenizer
    config = model.network.config
    backend = Tokenizer.from_str(tokenizer.serialized)
    pad_id = getattr(config, "pad_token_id", None)
    special_tokens = len(tokenizer.opening) + len(tokenizer.closing)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        eos_token=backend.id_to_token(tokenizer.end),
        pad_token=backend.id_to_token(tokenizer.end if pad_id is None else pad_id),
        padding_side="right" if config.is_encoder_decoder else "left",
        model_max_length=model.framer.source_room(search.max_tokens) + special_tokens,
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
    )
