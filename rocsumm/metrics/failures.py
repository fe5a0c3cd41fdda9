"""Two ways in which weak summarizers fail: they repeat themselves, and they make things up."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from rocsumm.metrics.metric import Metric
from rocsumm.text.protocol import FULL_LENGTH, Protocol

_NUMBER = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")  # such as 7, 1,500 or 3.5
_WORD = re.compile(r"[^\W\d_]{2,}")  # two or more letters
# A capitalised word after a lower-case one, where it cannot start a sentence or a quotation.
# UNK is an older model's mark for a word outside its vocabulary.
_INNER_CAPITAL = re.compile(r"(?<=[a-z,] )(?!UNK\b)[A-Z\u00c0-\u00de][^\W\d_]+")
_LEXICON_TEXTS = 4000  # `name_lexicon` reads only this many texts, the shortest, to save time


@dataclass(frozen=True)
class Failures:
    """The percentage of a system's summaries that have each failure.

    A number or a name is unsupported if the source lacks it. Without sources, all the percentages
    for unsupported content are None. The percentage for names is also None if the texts are not
    English, or have no capitalised names.
    """

    repeated_trigram: float
    unsupported_number: float | None
    unsupported_name: float | None
    unsupported: float | None
    """The percentage with an unsupported number, an unsupported name, or both."""


@dataclass(frozen=True)
class FailureRates(Metric):
    """The metric `failures`, which gives a summary 100 if it has a failure, and otherwise 0.

    Its column `unsupported` is for a number or a name that the source lacks, and `repeats` for a
    repeated trigram.
    """

    protocol: Protocol = FULL_LENGTH
    name = "failures"
    columns = ("unsupported", "repeats")
    higher_is_better = False
    needs_sources = True
    needs_references = False

    @property
    def signature(self) -> str:
        names = "capitals" if self.protocol.english else "none"
        return f"{super().signature}|names:{names}"

    def label(self, column: str) -> str:
        return f"{column.capitalize()} (%)"

    def for_protocol(self, protocol: Protocol) -> Metric:
        return FailureRates(protocol)

    def score(
        self, *, predictions: Sequence[str], sources: Sequence[str], **unused: object
    ) -> dict[str, list[int]]:
        findings = self.findings(predictions=predictions, sources=sources).values()
        unsupported = [any(kind[row] for kind in findings) for row in range(len(predictions))]
        repeats = [repeats_trigram(self.protocol.tokenizer.tokens(text)) for text in predictions]
        return {
            "unsupported": [100 if failed else 0 for failed in unsupported],
            "repeats": [100 if failed else 0 for failed in repeats],
        }

    def findings(
        self, *, predictions: Sequence[str], sources: Sequence[str]
    ) -> dict[str, list[list[str]]]:
        """List each summary's unsupported numbers and, in English, its unsupported names."""
        pairs = list(zip(predictions, sources, strict=True))
        findings = {"unsupported_numbers": [unsupported_numbers(*pair) for pair in pairs]}
        if self.protocol.english:
            names = name_lexicon(sorted(sources))  # sorted, so that the rows' order cannot matter
            findings["unsupported_names"] = [unsupported_names(*pair, names) for pair in pairs]
        return findings


def name_lexicon(texts: Iterable[str]) -> frozenset[str]:
    """Collect a corpus's names, in lower case, so that they are recognised without a capital.

    A name is a word that is more often capitalised inside a sentence than written in lower case.
    With this set, a name can be found at the start of a sentence, or in a lower-cased summary.
    """
    capitalised: Counter[str] = Counter()  # by the word in lower case
    as_written: Counter[str] = Counter()
    cased_texts = [text for text in texts if not text.islower()]
    for text in sorted(cased_texts, key=len)[:_LEXICON_TEXTS]:
        capitalised.update(word.lower() for word in _INNER_CAPITAL.findall(text))
        as_written.update(_WORD.findall(text))
    return frozenset(word for word, times in capitalised.items() if times > as_written[word])


def failures(
    pairs: Sequence[tuple[str, str]], names: frozenset[str], protocol: Protocol
) -> Failures:
    """Measure the failures in (summary, source) pairs. `names` is the corpus's `name_lexicon`."""
    repeats = _percentage(repeats_trigram(protocol.tokenizer.tokens(text)) for text, _ in pairs)
    with_source = [(summary, source) for summary, source in pairs if source]
    if not with_source:
        return Failures(repeats, None, None, None)
    has_number = [bool(unsupported_numbers(*pair)) for pair in with_source]
    has_capitals = names or any(_INNER_CAPITAL.search(summary) for summary, _ in with_source)
    if not (has_capitals and protocol.english):  # German, for one, gives every noun a capital
        return Failures(repeats, _percentage(has_number), None, _percentage(has_number))
    has_name = [bool(unsupported_names(*pair, names)) for pair in with_source]
    has_either = [number or name for number, name in zip(has_number, has_name, strict=True)]
    return Failures(
        repeats, _percentage(has_number), _percentage(has_name), _percentage(has_either)
    )


def repeats_trigram(words: Sequence[str]) -> bool:
    """Tell whether any three words in a row occur twice."""
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    return len(set(trigrams)) < len(trigrams)


def unsupported_numbers(summary: str, source: str) -> list[str]:
    """List the summary's numbers that the source lacks. 1,500 and 1500 are the same number."""
    in_summary = {number.replace(",", ""): number for number in _NUMBER.findall(summary)}
    if not in_summary:
        return []
    in_source = {number.replace(",", "") for number in _NUMBER.findall(source)}
    return [number for digits, number in in_summary.items() if digits not in in_source]


def unsupported_names(summary: str, source: str, names: frozenset[str]) -> list[str]:
    """List the summary's names that the source lacks. The comparison ignores case.

    A name is a word that is in `names`, or that is capitalised inside a sentence.
    """
    summary = unicodedata.normalize("NFC", summary)
    in_summary = {word.lower(): word for word in _WORD.findall(summary) if word.lower() in names}
    in_summary |= {word.lower(): word for word in _INNER_CAPITAL.findall(summary)}
    if not in_summary:
        return []
    in_source = set(_WORD.findall(unicodedata.normalize("NFC", source).lower()))
    return [word for lowered, word in in_summary.items() if lowered not in in_source]


def spans_of(unsupported: Iterable[str], summary: str) -> list[tuple[int, int]]:
    """Find each number or name of `unsupported` in the summary, as (start, end) offsets."""
    wanted = {text.lower().replace(",", "") for text in unsupported}
    if not wanted:
        return []
    found = [*_NUMBER.finditer(summary), *_WORD.finditer(summary)]
    return [match.span() for match in found if match[0].lower().replace(",", "") in wanted]


def _percentage(flags: Iterable[bool]) -> float:
    return 100 * fmean(flags)
