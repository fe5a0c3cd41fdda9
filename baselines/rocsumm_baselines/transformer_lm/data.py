"""The data, tokenizer and network configuration of the Transformer LM and the encoder-decoders."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import transformers

from rocsumm.errors import InputError
from rocsumm_baselines.shared.lm.data_module import ArticleDataModule
from rocsumm_baselines.shared.lm.pairs import Framer
from rocsumm_baselines.shared.lm.settings import ArticleData, Framing
from rocsumm_baselines.shared.lm.spec import ModelSpec, load_base
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.transformer_lm.settings import NetworkSettings


class CausalDataModule(ArticleDataModule):
    """Sources and summaries for a model that is built from a causal language model."""

    @staticmethod
    def spec(recipe: Recipe[ArticleData, NetworkSettings], texts: Iterable[str]) -> ModelSpec:
        return causal_spec(recipe.model, texts)

    @staticmethod
    def framer(spec: ModelSpec, data: Framing) -> Framer:
        return Framer(spec.tokenizer, spec.context, data)


def causal_spec(settings: NetworkSettings, texts: Iterable[str]) -> ModelSpec:
    """Return the tokenizer and the configuration of a recipe's causal network.

    They come from `model.base`. If that is empty, the network is a GPT-2 with a tokenizer that is
    learned from `texts`.
    """
    if settings.base:
        spec = load_base(settings.base, settings.revision, encoder_decoder=False)
    else:
        tokenizer = HubTokenizer.learn(texts, settings.vocabulary)
        special_ids = {"bos_token_id": tokenizer.end, "eos_token_id": tokenizer.end}
        config = transformers.GPT2Config(vocab_size=tokenizer.size, **special_ids)
        spec = ModelSpec(tokenizer, config)
    return replace(spec, config=_resized(spec.config, settings)).for_training(settings.dropout)


def _resized(config: Any, settings: NetworkSettings) -> Any:
    """Return the configuration with the layers, width and heads that the recipe sets."""
    sizes = {
        "num_hidden_layers": settings.layers,
        "hidden_size": settings.width,
        "num_attention_heads": settings.heads,
    }
    changes = {key: size for key, size in sizes.items() if size}
    if not changes:
        return config
    if config.model_type != "gpt2":  # others tie more settings to these, each in its own way
        raise InputError("model.layers, model.width and model.heads need a GPT-2 base, or none")
    config = copy.deepcopy(config)
    config.update(changes)
    if config.hidden_size % config.num_attention_heads:
        raise InputError(
            f"model.width ({config.hidden_size}) must be a multiple of model.heads "
            f"({config.num_attention_heads})"
        )
    return config
