"""A hub or local model that is asked for a summary, with no training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from rocsumm.documents import Document
from rocsumm.errors import InputError
from rocsumm.tasks import Task
from rocsumm_baselines.training.model import best_device
from rocsumm_baselines.transformer_lm import hub
from rocsumm_baselines.transformer_lm.search import beam_search, check_coverage, longest_first
from rocsumm_baselines.transformer_lm.settings import Search
from rocsumm_baselines.transformer_lm.subwords import Subwords

PLACE = "{text}"


@dataclass(frozen=True)
class Prompt:
    template: str
    """The text goes where `{text}` is, or else on a line before it."""
    chat: bool = False
    """Send it as a user's turn, through the model's chat template."""
    source_tokens: int | None = None


class Prompted:
    def __init__(self, name: str, prompt: Prompt, revision: str = "main") -> None:
        config = hub.load_config(name, revision)
        if not (hub.is_seq2seq(config) or hub.is_causal(config)):
            raise InputError(f"{name} is neither a causal nor a sequence-to-sequence model")
        hub.fuse_activation(config)
        self._tokenizer = hub.load_tokenizer(name, revision)
        self._subwords, self._name = Subwords.of(self._tokenizer), name
        self._encodes: bool = config.is_encoder_decoder
        self.use(prompt)
        self.network = hub.load_network(name, revision, config).to(best_device()).eval()
        folder = Path(name).expanduser()
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        self._version = [
            getattr(config, "_commit_hash", None),
            *((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files),
        ]

    @property
    def identity(self) -> object:
        """Changes when the weights or the prompt do."""
        return [self._name, self._version, repr(self._prompt)]

    def search_for(self, task: Task) -> Search:
        """A model that only goes on with the text has no reason to end, but at a line's end."""
        search = Search(one_line=not (self._encodes or self._prompt.chat))
        return (
            replace(search, max_tokens=40, one_sentence=True)
            if task.protocol.clip_words
            else search
        )

    @torch.no_grad()
    def summaries(self, documents: Sequence[Document], search: Search) -> Iterator[dict[int, str]]:
        check_coverage(search, copies=False)
        yield from longest_first(
            [self.tokens(document.text, search) for document in documents],
            search,
            lambda prompts, search: beam_search(self.network, self._subwords, prompts, search),
        )

    def tokens(self, text: str, search: Search) -> list[int]:
        """The whole prompt, tokenised as one text. Only the document is shortened to fit."""
        config, subwords = self.network.config, self._subwords
        room = hub.context(config) - (0 if self._encodes else search.max_tokens)
        keep = min(self._prompt.source_tokens or room, room)
        while keep > 0:
            filled = self._before + subwords.shortened(text, keep) + self._after
            ids = [*self._opening, *subwords.encode([filled])[0], *self._closing]
            if len(ids) <= room:
                return ids or [subwords.end]
            keep -= len(ids) - room
        raise InputError(
            f"{self._name} reads {hub.context(config):,} tokens, and the prompt with "
            f"decode.max_tokens={search.max_tokens} leaves no room for the text"
        )

    def use(self, prompt: Prompt) -> None:
        self._prompt, subwords = prompt, self._subwords
        template = prompt.template if PLACE in prompt.template else f"{PLACE}\n{prompt.template}"
        if template.count(PLACE) > 1:
            raise InputError(f"the prompt may hold {PLACE} only once")
        self._before, self._after = template.split(PLACE)
        self._opening, self._closing = subwords.opening, subwords.closing if self._encodes else []
        if prompt.chat:
            if not self._tokenizer.chat_template:
                raise InputError(f"{self._name} has no chat template; leave out --chat")
            turn = [{"role": "user", "content": PLACE}]
            frame = self._tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True
            )
            # Tokenised apart from the text, since only the template may hold special tokens.
            self._opening, self._closing = (
                self._tokenizer.encode(part, add_special_tokens=False)
                for part in frame.split(PLACE, 1)
            )
