"""Ask a model on this machine for summaries, without training it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from rocsumm.errors import InputError
from rocsumm.llm.devices import TOO_LARGE_ADVICE, chosen_device, within_memory
from rocsumm.llm.hub import HubModel, context, fuse_activation, is_causal, is_seq2seq
from rocsumm.llm.server import DEFAULTS
from rocsumm.tasks import Task
from rocsumm.tasks.documents import Document
from rocsumm_baselines.hub_models.adapter import Adapter
from rocsumm_baselines.hub_models.prompt import Prompt
from rocsumm_baselines.hub_models.prompt_encoder import PromptEncoder
from rocsumm_baselines.shared.cut_off import CutOff
from rocsumm_baselines.shared.lm.search import Prompts, beam_search, decode_in_batches
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.lm.summarizer import length_warning


class Prompted:
    """Summarizes by prompting a local model: a hub model, a model folder or an adapter's folder."""

    def __init__(self, name: str, prompt: Prompt, revision: str = "main") -> None:
        self._name = name
        self._adapter = Adapter.open(name)
        if self._adapter:
            base = self._adapter.base(revision)
        else:
            base = HubModel(name, revision, "It is no run of `rocsumm train` either")
        self.commit = base.commit()
        base = replace(base, revision=self.commit or base.revision)
        self._base_name = base.name

        self._config = base.config()
        if not (is_seq2seq(self._config) or is_causal(self._config)):
            raise InputError(f"{name} is neither a causal nor a sequence-to-sequence model")
        fuse_activation(self._config)
        has_own_tokenizer = self._adapter and self._adapter.has_tokenizer
        with_tokenizer = HubModel(name) if has_own_tokenizer else base
        self._transformers_tokenizer = with_tokenizer.tokenizer(with_end=True)
        self.set_prompt(prompt)  # before the weights are loaded, since it may be refused
        self.network = self._load_network(base)

    def _load_network(self, base: HubModel) -> Any:
        device = chosen_device()
        dtype = "float32" if device == "cpu" else "auto"  # most CPUs are slow in half precision
        with within_memory(TOO_LARGE_ADVICE):
            network = base.network(self._config, dtype=dtype)
            if self._adapter:
                network = self._adapter.apply_to(network, len(self._transformers_tokenizer))
            return network.to(device).eval()

    def set_prompt(self, prompt: Prompt) -> None:
        """Use this prompt from now on."""
        tokenizer = self._transformers_tokenizer
        self._encoder = PromptEncoder(self._name, tokenizer, self._config, prompt)
        self.prompt = self._encoder.prompt

    @property
    def identity(self) -> object:
        """A value that changes when the model's files or the prompt change."""
        files: list[Path] = []
        for folder in {Path(self._name).expanduser(), Path(self._base_name).expanduser()}:
            files.extend(folder.glob("*"))
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in sorted(files)
            if file.suffix in (".json", ".jinja", ".safetensors")
        ]
        return [self.describe(), stamps, self.prompt]

    def describe(self) -> dict[str, Any]:
        """Describe the model for the provenance file, which records how predictions were made."""
        return {
            "name": self._name,
            "base": self._base_name if self._adapter else None,
            "commit": self.commit,
            "parameters": self.network.num_parameters(),
            "dtype": str(self.network.dtype).removeprefix("torch."),
            "chat": self.prompt.chat,
        }

    def search_for(self, task: Task) -> Search:
        """Choose the default decoding of this model on a task."""
        chat = self._encoder.chat
        if chat:
            # A chat model ends its own turn, and decodes greedily as a server does. A stop at the
            # first sentence would leave only its "Sure!", or the start of its reasoning.
            model_context = context(self.network.config)
            if chat.thinks:
                max_tokens = min(DEFAULTS["max_tokens"], model_context // 2)
                return Search(beams=1, max_tokens=max_tokens, batch_size=8)
            return Search(beams=1, max_tokens=min(256, model_context // 4), batch_size=32)
        # A model that only continues a text would never end, so it stops with its first line.
        search = Search(one_line=not self._config.is_encoder_decoder)
        if task.protocol.clip_words:  # only a short first sentence is scored
            return replace(search, max_tokens=40, one_sentence=True)
        return search

    def tokens(self, text: str, search: Search) -> list[int]:
        """Return the token ids of the prompt for a text."""
        return self._encoder.encode(text, search.max_tokens).tokens

    @torch.no_grad()
    def summaries(self, documents: Sequence[Document], search: Search) -> Iterator[dict[int, str]]:
        """Yield summaries a batch at a time, keyed by their document's index."""
        search.check_coverage(has_copy_mechanism=False)
        prompts = [self.tokens(document.text, search) for document in documents]
        yield from decode_in_batches(prompts, search, self._complete)

    def _complete(self, prompts: Prompts, search: Search) -> list[str]:
        chat = self._encoder.chat
        tokenizer = self._encoder.tokenizer
        if not (chat and chat.thinks):
            return beam_search(self.network, tokenizer, prompts, search)
        # Reasoning keeps its tags, so that the scorer leaves it out even where it was cut off.
        texts = beam_search(self.network, tokenizer, prompts, search, with_special=True)
        return [_with_opening(chat.opened, text) for text in texts]

    def length_warnings(self, documents: Sequence[Document], search: Search) -> list[str]:
        """Return a warning for each document that is cut to fit the prompt."""
        rows = self._encoder.tokenizer.encode([document.text for document in documents])
        warnings = []
        for document, tokens in zip(documents, rows, strict=True):
            limit = self._encoder.encode(document.text, search.max_tokens).source_limit
            if len(tokens) > limit:
                warnings.append(length_warning(document, len(tokens), limit))
        return warnings


def _with_opening(tag: str, text: str) -> str:
    """Prepend `tag`, such as a `<think>` that ended the prompt. A `CutOff` stays a `CutOff`."""
    return CutOff(tag + text) if isinstance(text, CutOff) else tag + text
