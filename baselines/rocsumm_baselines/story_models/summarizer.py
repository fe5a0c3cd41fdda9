"""The base class of SummAE and MeanSum, which tokenises and summarizes documents in batches."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from rocsumm.tasks.documents import Document
from rocsumm_baselines.shared.cut_off import CutOff
from rocsumm_baselines.shared.model import Model, in_order
from rocsumm_baselines.story_models.settings import Data, Decoding
from rocsumm_baselines.story_models.token_rows import padded, with_end
from rocsumm_baselines.story_models.tokenizer import StoryTokenizer

_BATCH_BEAMS = 256  # how many beams are decoded at once, over all the stories of a batch


class StorySummarizer(Model):
    """A model that learns from stories alone. A subclass defines training, and `generate`."""

    def __init__(self, vocabulary: StoryTokenizer, data: Data) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.data = data

    @abstractmethod
    def generate(self, documents: Sequence[Document], decoding: Decoding) -> list[list[int]]:
        """Return the token ids of each document's summary, for one batch."""

    def tokenized(self, texts: Sequence[str], limit: int) -> Tensor:
        """Return the texts' tokens (text, time), each cut to `limit` with its END included."""
        rows = with_end(padded(self.vocabulary.encode(texts), limit), limit)
        return torch.from_numpy(rows).to(self.device)

    def length_warnings(self, documents: Sequence[Document], decoding: Decoding) -> list[str]:
        limit = self.data.paragraph_tokens
        rows = self.vocabulary.encode([document.text for document in documents])
        return [
            f"Story {story.id} has {len(tokens):,} tokens; the model is made for {limit}."
            for story, tokens in zip(documents, rows, strict=True)
            if len(tokens) >= limit
        ]

    @torch.no_grad()
    def summaries(
        self, documents: Sequence[Document], decoding: Decoding, batch_size: int = _BATCH_BEAMS
    ) -> Iterator[dict[int, str]]:
        self.eval()
        stories_in_batch = max(1, batch_size // decoding.beams)
        for start in range(0, len(documents), stories_in_batch):
            rows = self.generate(documents[start : start + stories_in_batch], decoding)
            yield {start + offset: self._text(row, decoding) for offset, row in enumerate(rows)}

    def _text(self, summary: list[int], decoding: Decoding) -> str:
        text = self.vocabulary.decode(summary)
        return CutOff(text) if len(summary) >= decoding.max_tokens else text

    def summarize(
        self, documents: Sequence[Document], decoding: Decoding, batch_size: int = _BATCH_BEAMS
    ) -> list[str]:
        return in_order(self.summaries(documents, decoding, batch_size))
