"""The sentence ranker, which extracts a document's best-scored sentences and skips repetition."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from rocsumm.errors import InputError, quote
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.documents import Document
from rocsumm_baselines.sentence_ranker.features import as_rows, describe
from rocsumm_baselines.sentence_ranker.network import Network
from rocsumm_baselines.sentence_ranker.settings import RankerData, Selection
from rocsumm_baselines.sentence_ranker.vocabulary import Sentence, WordCounts
from rocsumm_baselines.shared.recipe import CONFIG
from rocsumm_baselines.shared.run import Run

_BATCH_SIZE = 256  # documents, after which `predict` saves its progress


@dataclass(frozen=True)
class SentenceRanker:
    """A fitted ranker. It summarizes through the same methods as the PyTorch models."""

    counts: WordCounts
    network: Network
    length: int
    """The length of summary, in tokens, that scored best on the training data."""
    source_sentences: int
    """How many of a document's sentences it reads."""

    @classmethod
    def from_run(cls, run: Run, latest: bool = False) -> tuple[Self, int]:
        """Read a run's ranker. Return it, and how many steps it was trained for."""
        arrays, step = run.arrays(latest)
        data = run.recipe.data
        if "length" not in arrays or not isinstance(data, RankerData):
            raise InputError(f"the weights in {run.path} do not fit its {CONFIG}")
        length = int(arrays.pop("length").item())
        counts = WordCounts.from_files(run.files)
        return cls(counts, Network(**arrays), length, data.source_sentences), step

    def weights(self) -> dict[str, Floats]:
        """Return what a checkpoint stores."""
        return {**asdict(self.network), "length": np.array([float(self.length)])}

    def summary(self, text: str, selection: Selection) -> str:
        """Summarize one text. If it has no words, and so no features, take its first sentence."""
        reader = self.counts.reader
        sentences = reader.sentences(text)[: self.source_sentences]
        if not sentences:
            return "".join(reader.protocol.splitter.split(text)[:1])
        scores = self.network.scores(as_rows(describe(sentences, self.counts)))
        if not selection.length:
            selection = replace(selection, length=self.length)
        return select(sentences, scores, selection)

    def summarize(self, documents: Sequence[Document], decoding: Selection) -> list[str]:
        """Return one summary for each document, in order."""
        return [self.summary(document.text, decoding) for document in documents]

    def summaries(
        self, documents: Sequence[Document], decoding: Selection
    ) -> Iterator[dict[int, str]]:
        """Yield summaries a batch at a time, keyed by their document's index."""
        for start in range(0, len(documents), _BATCH_SIZE):
            batch = documents[start : start + _BATCH_SIZE]
            yield dict(enumerate(self.summarize(batch, decoding), start))

    def length_warnings(self, documents: Sequence[Document], decoding: Selection) -> list[str]:
        """Return a warning for each document that has more sentences than the ranker reads."""
        warnings = []
        for document in documents:
            size = len(self.counts.reader.sentences(document.text))
            if size > self.source_sentences:
                warnings.append(
                    f"Text {quote(document.id)} has {size:,} sentences, and the model reads only "
                    f"the first {self.source_sentences:,} (data.source_sentences)."
                )
        return warnings


def select(sentences: Sequence[Sentence], scores: Floats, selection: Selection) -> str:
    """Build a summary from the highest-scored sentences, joined in the document's order.

    The best sentence is always taken. One that repeats too many trigrams of the summary is skipped.
    The summary ends at the first sentence of which less than half fits in `selection.length`.
    """
    taken: list[int] = []
    taken_trigrams: set[tuple[str, ...]] = set()
    taken_tokens = 0
    for position in np.argsort(-scores, kind="stable"):
        stems = sentences[position].stems
        trigrams = _trigrams(stems)
        if len(trigrams & taken_trigrams) > selection.max_repeated * len(trigrams):
            continue
        if taken and taken_tokens + len(stems) / 2 > selection.length:
            break
        taken.append(position)
        taken_trigrams |= trigrams
        taken_tokens += len(stems)
    return " ".join(sentences[position].text for position in sorted(taken))


def _trigrams(stems: Sequence[str]) -> set[tuple[str, ...]]:
    """Return a sentence's trigrams.

    A sentence of fewer than three stems counts as one trigram, so that its repeats are caught too.
    """
    if len(stems) < 3:
        return {tuple(stems)}
    return set(zip(stems, stems[1:], stems[2:], strict=False))
