"""The model behind a neural metric: identify it exactly, load it, and feed it batches."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

from rocsumm.errors import InputError, MissingExtra, quote
from rocsumm.files.atomic import sha256_of
from rocsumm.llm.devices import TOO_LARGE_ADVICE, chosen_device, within_memory
from rocsumm.llm.hub import HubModel, context, fuse_activation

PINNED = {
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
}
"""The commit to load for each of these models, so that an update on the hub changes no score."""
# Small batches keep a CPU's padding low; a GPU needs large ones to be busy.
_CPU_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 16384
_MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".jinja")
Key = TypeVar("Key")


class Pretrained:
    """A model on the hub or in a folder. Nothing is loaded until it is needed."""

    def __init__(self, name: str, metric: str) -> None:
        """`metric` is the name of the metric that uses the model, for messages."""
        self.name = name
        self.metric = metric
        self.folder = HubModel(name).folder

    @cached_property
    def revision(self) -> str:
        """The model's exact version: its commit on the hub, or a digest of its folder's files."""
        if self.folder:
            digest = hashlib.sha256()
            for file in sorted(self.folder.iterdir()):
                if file.suffix in _MODEL_FILES and file.is_file():
                    digest.update(bytes.fromhex(sha256_of(file)))
            return digest.hexdigest()
        if self.name in PINNED:
            return PINNED[self.name]
        self._require_extra()
        return str(HubModel(self.name, advice=self._advice).commit())

    @property
    def short_name(self) -> str:
        """The model's name, without a folder's path, which differs between machines."""
        return self.folder.resolve().name if self.folder else self.name

    @property
    def signature(self) -> str:
        """The part of a metric's signature that identifies this model."""
        return f"model:{self.short_name}|commit:{self.revision[:12]}"

    @cached_property
    def config(self) -> Any:
        """The model's configuration."""
        return self._hub_model().config()

    @cached_property
    def tokenizer(self) -> Any:
        """The model's tokenizer, set to read a marker such as `</s>` in a summary as plain text."""
        return self._hub_model().tokenizer(split_special_tokens=True)

    @cached_property
    def chat_tokenizer(self) -> Any:
        """The model's tokenizer for chat prompts, which reads `<|im_end|>` as a special token."""
        return self._hub_model().tokenizer()

    @property
    def window(self) -> int:
        """How many tokens the model reads at once."""
        # RoBERTa's configuration counts two positions that no token can use. So prefer the
        # tokenizer's limit, and if that is missing or too large, leave two positions spare.
        stated: int = self.tokenizer.model_max_length
        positions = context(self.config)
        return stated if stated <= positions else positions - 2

    def load(
        self,
        kind: str,
        settings: Mapping[str, Any] | None = None,
        *,
        checkpoint_dtype: bool = False,
    ) -> Any:
        """Load the network onto its device, ready for inference.

        `kind` names a class of `transformers`, such as "AutoModel", and `settings` change the
        configuration. The network runs in float32. With `checkpoint_dtype`, a GPU runs it in the
        type that it was saved in, which often halves a large model's memory.
        """
        config = self.config
        config.update(dict(settings or {}))
        fuse_activation(config)
        dtype = "auto" if checkpoint_dtype and self.device != "cpu" else "float32"
        network = self._hub_model().network(config, kind, dtype)
        with within_memory(TOO_LARGE_ADVICE):
            network.requires_grad_(False).eval().to(self.device)
        return network

    @cached_property
    def device(self) -> str:
        """The device that the network runs on."""
        return chosen_device()

    def batches(
        self, rows: Mapping[Key, Sequence[int]]
    ) -> Iterator[tuple[list[Key], dict[str, Any]]]:
        """Group rows of token ids into batches of similar length, and show a progress bar.

        For each batch it yields the rows' keys, and the keyword arguments for the network.
        """
        from tqdm import tqdm

        longest_first = sorted(rows, key=lambda key: -len(rows[key]))
        batch_tokens = _CPU_BATCH_TOKENS if self.device == "cpu" else _GPU_BATCH_TOKENS
        total = sum(map(len, rows.values()))
        with tqdm(
            desc=self.metric, total=total, unit="token", unit_scale=True, leave=False, disable=None
        ) as bar:
            start = 0
            while start < len(longest_first):
                width = len(rows[longest_first[start]])
                keys = longest_first[start : start + max(1, batch_tokens // width)]
                batch = [rows[key] for key in keys]
                yield keys, self._padded(batch)
                bar.update(sum(map(len, batch)))
                start += len(keys)

    def _padded(self, batch: Sequence[Sequence[int]]) -> dict[str, Any]:
        """Pad rows of token ids on the right, and put them and their mask on the device."""
        import torch

        ids = torch.full((len(batch), max(map(len, batch))), self.tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for index, row in enumerate(batch):
            ids[index, : len(row)] = torch.tensor(row)
            mask[index, : len(row)] = 1
        return {"input_ids": ids.to(self.device), "attention_mask": mask.to(self.device)}

    def english_only_error(self) -> InputError:
        """Make the error for a default English model that would be given another language."""
        return InputError(
            f"the references are not in English, and the default model of {self.metric}, "
            f"{self.name}, reads nothing else. Name one for their language with --metric "
            f"{self.metric}:MODEL, or say --language en if they are English"
        )

    def wrong_kind_error(self, needed: str) -> InputError:
        """Make the error for a model that is not of the kind that `needed` describes."""
        return InputError(f"{self.metric} needs {needed}, and {quote(self.name, 80)} is not one")

    @property
    def _advice(self) -> str:
        return (
            "Check its name and your connection. Or download it elsewhere, into a folder of the "
            f"same name, and use --metric {self.metric}:FOLDER"
        )

    def _require_extra(self) -> None:
        if not all(map(find_spec, ("torch", "transformers"))):
            raise MissingExtra(f"the metric {self.metric}", "metrics")

    def _hub_model(self) -> HubModel:
        self._require_extra()
        return HubModel(self.name, self.revision, self._advice)
