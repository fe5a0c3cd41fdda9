"""The ranker's training data: each sentence's features, and its overlap with the summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from rocsumm.errors import InputError
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.documents import Example
from rocsumm_baselines.sentence_ranker.features import as_rows, describe
from rocsumm_baselines.sentence_ranker.model import SentenceRanker
from rocsumm_baselines.sentence_ranker.settings import RankerData, RankerSettings, Selection
from rocsumm_baselines.sentence_ranker.vocabulary import Sentence, WordCounts
from rocsumm_baselines.shared.data_module import Validation
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.settings import Training
from rocsumm_baselines.shared.supervised import SupervisedDataModule

RankerRecipe = Recipe[RankerData, RankerSettings, Selection]
"""The recipe of a sentence ranker."""

_LENGTH_SMOOTHING = 10  # tokens, so that one lucky bigram does not put a short sentence on top
_SAMPLE_SIZE = 1000  # documents


@dataclass(frozen=True)
class TrainingDocument:
    """A training document's sentences, with their features and the document's summaries."""

    sentences: list[Sentence]
    references: tuple[str, ...]
    rows: Floats
    """Each sentence's features."""


@dataclass
class SentenceCorpus:
    """All the training sentences, as one regression problem."""

    rows: Floats
    """Each sentence's features."""
    targets: Floats
    """The score to learn for each sentence: its bigram `overlap` with the document's summaries."""
    documents: int
    """How many documents the sentences are from."""
    sample: list[TrainingDocument]
    """The first `_SAMPLE_SIZE` training documents, on which the length of a summary is chosen."""
    train: Training


class RankerDataModule(SupervisedDataModule):
    """The sentence ranker's data. Its validation score is only reported, and chooses no weights."""

    recipe: RankerRecipe

    def new_vocabulary(self) -> WordCounts:
        return WordCounts.learn(self.examples(), self._task.protocol)

    def corpus(self, vocabulary: WordCounts) -> SentenceCorpus:
        reader = vocabulary.reader
        all_rows = []
        targets: list[float] = []
        sample: list[TrainingDocument] = []
        for example in self._whole_examples():
            sentences = reader.sentences(example.text)[: self.recipe.data.source_sentences]
            if not sentences:
                continue
            summaries = [reader.stems(reference) for reference in example.references]
            rows = as_rows(describe(sentences, vocabulary, summaries))
            all_rows.append(rows.astype(np.float32))  # to halve the memory of a large corpus
            targets += overlap(sentences, summaries)
            if len(sample) < _SAMPLE_SIZE:
                sample.append(TrainingDocument(sentences, example.references, rows))
        if len(set(targets)) < 2:
            raise InputError(
                f"a sentence ranker has nothing to learn from {self._task.name}: no sentence "
                "shares more of its bigrams with its summary than another does"
            )
        train = self.recipe.train.for_examples(len(all_rows))
        return SentenceCorpus(np.vstack(all_rows), np.array(targets), len(all_rows), sample, train)

    def validate(self, model: SentenceRanker) -> Validation | None:
        if self._valid is None:
            return None
        return Validation.of_summaries(model, self.recipe, self._valid)

    def _whole_examples(self) -> Iterator[Example]:
        """Yield each training document once, with all of its summaries."""
        for document, pairs in groupby(self.examples(), key=lambda pair: pair.document):
            yield Example(document, tuple(pair.references[0] for pair in pairs))


def overlap(sentences: Sequence[Sentence], summaries: Sequence[Sequence[str]]) -> list[float]:
    """Score each sentence by the number of bigrams that it shares with a summary.

    The number is averaged over `summaries`, which are lists of stems, and divided by the sentence's
    length plus `_LENGTH_SMOOTHING`.
    """
    summary_bigrams = [set(pairwise(stems)) for stems in summaries]
    overlaps = []
    for sentence in sentences:
        bigrams = set(pairwise(sentence.stems))
        shared = fmean(len(bigrams & others) for others in summary_bigrams)
        overlaps.append(shared / (len(sentence.stems) + _LENGTH_SMOOTHING))
    return overlaps
