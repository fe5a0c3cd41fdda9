"""How the sentence ranker splits a text into stems, and counts the stems of its training data."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocsumm.metrics.rouge import Rouge
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.documents import Example
from rocsumm.text.protocol import Protocol
from rocsumm_baselines.shared.tokenization import TOKENIZER

# Every word counts as if it had been in eight more sources, and in the summary of one of them.
_PRIOR_SOURCES = 8
_PRIOR_SUMMARIES = 1


@dataclass(frozen=True)
class Sentence:
    """A sentence of a source, with its words as ROUGE sees them."""

    text: str
    tokens: list[str]
    stems: list[str]


class Reader:
    """Cuts texts into sentences and stems, as the task's scoring (`protocol`) does."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self._stem = Rouge(protocol).stem

    def stems(self, text: str) -> list[str]:
        """Return the stem of each of the text's tokens."""
        return list(map(self._stem, self.protocol.tokenizer.tokens(text)))

    def sentences(self, text: str) -> list[Sentence]:
        """Return the text's sentences, without those that have no token, such as a lone quote."""
        sentences = []
        for sentence in self.protocol.splitter.split(text):
            tokens = self.protocol.tokenizer.tokens(sentence)
            if tokens:
                sentences.append(Sentence(sentence, tokens, list(map(self._stem, tokens))))
        return sentences


@dataclass(frozen=True)
class WordCounts:
    """The ranker's vocabulary: how often each stem is in a source, and in its summary as well."""

    reader: Reader
    pairs: int
    """How many pairs of a source and a summary were counted."""
    in_source: Counter[str]
    """For each stem, how many of the pairs have it in their source."""
    in_both: Counter[str]
    """For each stem, how many of the pairs have it in their source and in their summary."""

    @classmethod
    def learn(cls, examples: Iterable[Example], protocol: Protocol) -> Self:
        """Count the stems of the training examples."""
        reader = Reader(protocol)
        pairs = 0
        in_source: Counter[str] = Counter()
        in_both: Counter[str] = Counter()
        for example in examples:
            sentences = reader.sentences(example.text)
            source = {stem for sentence in sentences for stem in sentence.stems}
            for summary in example.references:
                pairs += 1
                in_source.update(source)
                in_both.update(source.intersection(reader.stems(summary)))
        return cls(reader, pairs, in_source, in_both)

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> Self:
        """Read the counts from what `files` returned."""
        stored = json.loads(files[TOKENIZER])
        reader = Reader(Protocol.from_dict(stored["protocol"]))
        return cls(
            reader, stored["pairs"], Counter(stored["in_source"]), Counter(stored["in_both"])
        )

    @property
    def files(self) -> Mapping[str, str]:
        """The text of the file that a run folder keeps, by its name."""
        stored = {
            "protocol": self.reader.protocol.to_dict(),
            "pairs": self.pairs,
            "in_source": self.in_source,
            "in_both": self.in_both,
        }
        return {TOKENIZER: json.dumps(stored, sort_keys=True)}

    def look_up(
        self, stems: Sequence[str], own_summaries: Sequence[Sequence[str]] = ()
    ) -> tuple[Floats, Floats]:
        """Return the rarity of each of a source's stems, and its chance of being in the summary.

        Both are between 0 and 1. For a training source, pass the stems of its summaries as
        `own_summaries`. The source is then left out of the counts, which would otherwise tell the
        network the answer.
        """
        own_counts = Counter(stem for summary in own_summaries for stem in set(summary))
        in_source = np.array([self.in_source[stem] for stem in stems]) - len(own_summaries)
        in_both = np.array([self.in_both[stem] - own_counts[stem] for stem in stems])
        rarity = 1 - np.log(in_source + 1) / np.log(self.pairs + 2)
        prior = (in_both + _PRIOR_SUMMARIES) / (in_source + _PRIOR_SOURCES)
        return rarity, prior
