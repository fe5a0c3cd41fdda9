"""A language model without its weights: its tokenizer and its network's configuration.

A run folder keeps a copy, so that it need not read them again from the pre-trained model
(`model.base`) that it started from.
"""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from rocsumm.errors import InputError, quote
from rocsumm.llm.hub import (
    HubModel,
    context,
    fuse_activation,
    is_causal,
    is_seq2seq,
    language_model_class,
)
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.model import load_tied
from rocsumm_baselines.shared.run import Run, is_run
from rocsumm_baselines.shared.tokenization import NETWORK, TOKENIZER

_DROPOUT_KEY = re.compile(r"pdrop|dropout")  # as in GPT-2's `attn_pdrop`, or `attention_dropout`


@dataclass(frozen=True)
class ModelSpec:
    """The tokenizer and the configuration of a `transformers` network, without its weights.

    It serves as the model's `Vocabulary`.
    """

    tokenizer: HubTokenizer
    config: Any
    """The network's configuration, a `transformers.PretrainedConfig`."""
    revision: str = "main"
    """The commit of `model.base` on the Hugging Face hub, where it has one."""

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> "ModelSpec":
        """Read the spec from a run folder's files."""
        stored = json.loads(files[NETWORK])
        config = transformers.AutoConfig.for_model(**stored["config"])
        return cls(HubTokenizer(files[TOKENIZER], stored["end"]), config, stored["revision"])

    @property
    def files(self) -> Mapping[str, str]:
        """The text of each file in which a run folder stores the spec, by the file's name."""
        config = json.loads(self.config.to_json_string())
        stored = {"end": self.tokenizer.end, "revision": self.revision, "config": config}
        return {TOKENIZER: self.tokenizer.serialized, NETWORK: json.dumps(stored, indent=2) + "\n"}

    @property
    def context(self) -> int:
        """How many tokens the network can read."""
        return context(self.config)

    def for_training(self, dropout: float) -> "ModelSpec":
        """Return a copy in which every kind of dropout has this rate."""
        config = copy.deepcopy(self.config)
        fuse_activation(config)
        for key, value in config.to_dict().items():
            if _DROPOUT_KEY.search(key) and type(value) in (int, float):
                setattr(config, key, dropout)
        return replace(self, config=config)

    def new_network(self, **changes: object) -> Any:
        """Build the language model with random weights, and these changes to its configuration."""
        config = copy.deepcopy(self.config)
        config.update(changes)
        auto_class = getattr(transformers, language_model_class(config))
        return auto_class.from_config(config, dtype=torch.float32)

    def pretrained_weights(self, base: str) -> dict[str, Tensor]:
        """Read the network's state dict from a hub model, a model folder or a run folder."""
        if not is_run(Path(base)):
            return dict(HubModel(base, self.revision).network().state_dict())
        # A run stores each tied weight once. Loading it into a network restores the other names.
        network = self.new_network()
        stored, _ = Run.open(Path(base)).weights()
        weights = {name.removeprefix("network."): tensor for name, tensor in stored.items()}
        load_tied(network, weights)
        return dict(network.state_dict())


def load_base(name: str, revision: str, *, encoder_decoder: bool) -> ModelSpec:
    """Read the tokenizer and configuration of `model.base`: a hub model, a model folder or a run.

    It must be an encoder-decoder if `encoder_decoder`, and otherwise a causal language model.
    """
    if is_run(Path(name)):
        run = Run.open(Path(name))
        families = ("seq2seq",) if encoder_decoder else ("transformer-lm", "pretrain")
        if run.recipe.family not in families:
            raise InputError(
                f"{_requirement(encoder_decoder)}, but {quote(name)} is a {run.recipe.family} run"
            )
        return ModelSpec.from_files(run.files)

    revision = HubModel(name, revision).commit() or revision
    base = HubModel(name, revision)
    config = base.config()
    is_right_kind = is_seq2seq(config) if encoder_decoder else is_causal(config)
    if not is_right_kind:
        message = f"{_requirement(encoder_decoder)}, and {name} is not one"
        if is_causal(config):
            message += "; the chat-lora or transformer-lm recipes can fine-tune it"
        elif is_seq2seq(config):
            message += "; the bart recipes can fine-tune it"
        raise InputError(message)
    tokenizer = HubTokenizer.from_transformers(base.tokenizer(with_end=True))
    return ModelSpec(tokenizer, config, revision)


def _requirement(encoder_decoder: bool) -> str:
    if encoder_decoder:
        return "model.base must be an encoder-decoder, such as BART or T5"
    return "model.base must be a causal LM"
