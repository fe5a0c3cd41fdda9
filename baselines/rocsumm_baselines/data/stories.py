"""The training stories, tokenised once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocsumm.data.locations import Locations
from rocsumm.documents import Document, fingerprint
from rocsumm.tasks import get_task
from rocsumm_baselines.config.sections import Data, Training
from rocsumm_baselines.data.batching import Rows, Sampler, padded
from rocsumm_baselines.data.tokenization import StoryTokenizer


@dataclass(frozen=True)
class Stories:
    """Documents only: no reference gets past here, so none can reach a loss."""

    documents: tuple[Document, ...]
    warnings: tuple[str, ...]

    @classmethod
    def load(cls, data: Data, locations: Locations) -> "Stories":
        task = get_task(data.task)
        split = task.load(data.split if task.training_splits else task.splits[0], locations)
        return cls(tuple(example.document for example in split.examples), split.warnings)

    def describe(self) -> dict[str, object]:
        return {
            "stories": len(self.documents),
            "fingerprint": fingerprint([story.id, story.text] for story in self.documents),
            "warnings": list(self.warnings),
        }


class Corpus:
    def __init__(
        self, documents: Sequence[Document], vocabulary: StoryTokenizer, data: Data, train: Training
    ) -> None:
        sentences = vocabulary.encode([text for story in documents for text in story.sentences])
        rows = padded(sentences, data.sentence_tokens - 1)
        self.tokens = rows.reshape(len(documents), -1, rows.shape[-1])  # (story, sentence, time)
        self.vocabulary, self.data, self.train = vocabulary, data, train.over(len(documents))
        self._sampler = Sampler(np.count_nonzero(self.tokens, axis=(1, 2)), train)

    def batch(self, step: int) -> tuple[Rows, np.random.Generator]:
        """The step's stories, and its own source of noise."""
        stories = self.tokens[self._sampler(step)]
        longest = np.count_nonzero(stories, axis=2).max()
        return stories[:, :, :longest], np.random.default_rng([self.train.seed, 1, step])
