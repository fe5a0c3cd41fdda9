"""What the engine needs of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rocsumm.documents import Document
from rocsumm_baselines.training.corpus import Corpus
from rocsumm_baselines.training.rows import Arrays, Share, closed, padded
from rocsumm_baselines.training.settings import Data, Decoding
from rocsumm_baselines.training.vocabulary import Vocabulary

Batch = Mapping[str, Tensor]
Batches = Callable[[int], tuple[str, Arrays]]
"""From a step's number to its phase and its batch."""

PRETRAIN, TRAIN = "pretrain", "train"


class Summarizer(nn.Module, ABC):
    def __init__(self, settings: Any, vocabulary: Vocabulary, data: Data) -> None:
        super().__init__()
        self.vocabulary, self.data = vocabulary, data

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def batches(self, corpus: Corpus, share: Share) -> Batches: ...

    @abstractmethod
    def losses(self, phase: str, batch: Batch) -> dict[str, Tensor]:
        """Weighted terms, to be summed. It must not wait for the device: a graph records it."""

    @abstractmethod
    def generate(self, documents: Sequence[Document], decoding: Decoding) -> list[list[int]]: ...

    def tokenized(self, texts: Sequence[str], limit: int) -> Tensor:
        """(text, time), each row cut to `limit` tokens with its END."""
        rows = closed(padded(self.vocabulary.encode(texts), limit), limit)
        return torch.from_numpy(rows).to(self.device)

    def end_pretraining(self) -> None:
        """Called once, between the two phases."""

    def summarize(
        self, documents: Sequence[Document], decoding: Decoding, batch_size: int = 256
    ) -> list[str]:
        self.eval()
        with torch.no_grad():
            return [
                self.vocabulary.decode(ids)
                for start in range(0, len(documents), batch_size)
                for ids in self.generate(documents[start : start + batch_size], decoding)
            ]
