"""Refuse predictions that are paired with the wrong documents.

A document is a source with its references. A prediction fits it by the terms that they share,
weighted by rarity. A term is a token, or two tokens side by side.

- A row is *suspect* if it fits its own document no better than chance, or shares no rare term with
  it. Chance is its fit with the second best of the other documents, since the best may be where it
  belongs.
- A suspect is *misplaced* if it fits another suspect's document twice as well as chance.

Weak systems and stock phrases give a few misplaced rows in a file that is in order. So a file is
refused only if it has many, or several in a row that are all shifted by the same offset.
`benchmarks/order.py` measures how often this decision is wrong.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, filterfalse, groupby, islice, pairwise
from typing import NamedTuple

from stringzilla import contains

from rocsumm.errors import InputError, count, first_few, quote
from rocsumm.tasks.documents import Example
from rocsumm.text.tokens import Tokenizer

_BACKGROUND = 100  # documents, evenly spaced, that show which words are common and what chance is
_QUICK_WORDS = 10  # rare words of a prediction that `_plainly_fits` looks up
_QUICK_MATCHES = 2  # a row is in place if its own document has this many of those words
_OPENING = 1000  # characters of a source that are searched first, which is usually enough
_PAIRED = 200  # tokens at the start of a text that also count in pairs; all would be slow
_MOST_DOCUMENTS = 50  # the search skips a term that more documents have, which keeps it linear
_TIMES_CHANCE = 2  # a misplaced row fits another document at least this many times chance
_LEAST_SHARED = 3  # rare terms that it must share with that document; fewer may be a coincidence
_REFUSED_RUN = 4  # misplaced rows at one offset that prove that the rows are shifted
_REPORTED_RUN = 3  # misplaced rows at one offset that are worth naming in a refusal

_Term = bytes | tuple[bytes, bytes]
_Key = str | tuple[str, ...]  # identifies a document: see `_key`


class _Run(NamedTuple):
    """Misplaced rows that each fit the document `offset` documents after their own."""

    rows: list[int]
    offset: int


def check_order(texts: Sequence[str], examples: Sequence[Example], tokenizer: Tokenizer) -> None:
    """Raise an `InputError` on strong evidence that the texts are not in the examples' order."""
    if len(texts) < _REFUSED_RUN:
        return
    background = examples[:: math.ceil(len(examples) / _BACKGROUND)]
    common = _common_words(background, tokenizer)
    unclear = {
        row: text
        for row, text in enumerate(texts)
        if not _plainly_fits(text, examples[row], common, tokenizer)
    }
    if len(unclear) < _REFUSED_RUN:
        return

    suspects, misplaced = _search(unclear, examples, background, tokenizer)
    if len(misplaced) < _REFUSED_RUN:
        return
    # Evidence is counted in documents, or a few stock references could each count many times.
    keys = [_key(example) for example in examples]
    runs = _runs(suspects, misplaced, keys)
    longest_run = max(len({misplaced[row] for row in run.rows}) for run in runs)
    homes = set(misplaced.values())
    if longest_run >= _REFUSED_RUN or _are_many(len(homes), len(suspects), len(set(keys))):
        raise _refusal(misplaced, runs, examples)


def _are_many(misplaced: int, suspects: int, documents: int) -> bool:
    """Whether too many rows fit other documents to blame a weak system or stock phrases.

    The arguments count documents: those that a misplaced row fits, those that their own row fits
    badly, and all of them.
    """
    # A good system has few suspects, and a wrong order accounts for most of them.
    if misplaced >= 6 and misplaced >= suspects / 2:
        return True
    # A weak one has many in any order, so its misplaced rows are weighed against those in place.
    in_place = documents - suspects
    return misplaced >= 12 and misplaced >= documents / 20 and misplaced >= in_place / 3


def _key(example: Example) -> _Key:
    """Return what identifies an example's document: the source, or without one the references."""
    return example.text or example.references


def _documents(examples: Iterable[Example]) -> dict[_Key, str]:
    """The text of each distinct document: the references of its rows, and then its source."""
    references: dict[_Key, list[str]] = defaultdict(list)
    sources: dict[_Key, str] = {}
    for example in examples:
        references[_key(example)].extend(example.references)
        sources[_key(example)] = example.text
    return {
        key: " ".join([*dict.fromkeys(references[key]), source]) for key, source in sources.items()
    }


def _common_words(examples: Iterable[Example], tokenizer: Tokenizer) -> set[bytes]:
    """The words that are in more than one of these documents, and in over 2% of them."""
    documents = _documents(examples)
    frequency: Counter[bytes] = Counter()
    for text in documents.values():
        frequency.update(set(tokenizer.spaced(text).split()))
    most = max(1, len(documents) / 50)
    return {word for word, times in frequency.items() if times > most}


def _plainly_fits(text: str, example: Example, common: set[bytes], tokenizer: Tokenizer) -> bool:
    """Whether the source or one reference has at least two of the prediction's first rare words.

    Nearly every row of a correctly ordered file passes this quick test, so few rows need the slower
    `_search`.
    """
    words = tokenizer.spaced(text).split()
    for part in (example.text[:_OPENING], *example.references, example.text):
        # To search a text for a few words is many times as fast as to split it.
        spaced = b" %b " % tokenizer.spaced(part)
        matches = set()
        for word in islice(filterfalse(common.__contains__, words), _QUICK_WORDS):
            if contains(spaced, b" %b " % word):
                matches.add(word)
                if len(matches) == _QUICK_MATCHES:
                    return True
    return False


class _Index:
    """An inverted index from the terms of some predictions to the documents that have them."""

    def __init__(
        self, documents: Mapping[_Key, str], predictions: Iterable[str], tokenizer: Tokenizer
    ) -> None:
        self._tokenizer = tokenizer
        self._documents_with: dict[_Term, list[_Key]] = defaultdict(list)
        self._norms: dict[_Key, float] = {}  # a long document has more terms by chance
        wanted = set(chain.from_iterable(map(self._terms, predictions)))
        for key, text in documents.items():
            terms = self._terms(text)
            self._norms[key] = math.sqrt(len(terms))
            for term in wanted.intersection(terms):
                self._documents_with[term].append(key)

    def fits(self, prediction: str) -> dict[_Key, float]:
        """How well a prediction fits each document with which it shares a term.

        The fit is the sum of the shared terms' idf, divided by the root of the document's length.
        """
        fits: dict[_Key, float] = defaultdict(float)
        for keys in self._look_up(prediction):
            idf = math.log(len(self._norms) / len(keys))
            for key in keys:
                fits[key] += idf / self._norms[key]
        return fits

    def shared(self, prediction: str, document: _Key) -> int:
        """How many rare terms a prediction shares with a document.

        A term is rare if it is in only one of the documents, or in a tenth of them at most.
        """
        most = max(1, len(self._norms) / 10)
        rare = [keys for keys in self._look_up(prediction) if len(keys) <= most]
        return len([keys for keys in rare if document in keys])

    def _look_up(self, prediction: str) -> Iterator[list[_Key]]:
        # A set's order differs between processes, and would change how the sums are rounded.
        for term in dict.fromkeys(self._terms(prediction)):
            keys = self._documents_with.get(term)
            if keys and len(keys) <= _MOST_DOCUMENTS:
                yield keys

    def _terms(self, text: str) -> list[_Term]:
        tokens = self._tokenizer.spaced(text).split()
        return [*tokens, *pairwise(tokens[:_PAIRED])]


def _search(
    texts: Mapping[int, str],
    examples: Sequence[Example],
    background: Sequence[Example],
    tokenizer: Tokenizer,
) -> tuple[Set[_Key], dict[int, _Key]]:
    """Find the rows that fit their own document badly, and those of them that fit another well.

    `texts` has the predictions to check, by row. Returns the documents whose own row fits badly
    (the suspects), and for each misplaced row the document that it fits best (its home).
    """
    documents = _documents(background) | _documents(examples[row] for row in texts)
    index = _Index(documents, texts.values(), tokenizer)
    suspects: Counter[_Key] = Counter()
    homes: dict[int, _Key] = {}
    for row, text in texts.items():
        key = _key(examples[row])
        fits = index.fits(text)
        own_fit = fits.pop(key, 0.0)
        best, chance = heapq.nlargest(2, [*fits.values(), 0.0, 0.0])
        # Among a few documents, a shared "the" can beat chance, so a rare term is needed too.
        if own_fit > chance and index.shared(text, key) > 0:
            continue
        suspects[key] += 1
        if best > 0 and best >= _TIMES_CHANCE * chance:
            home = max(fits, key=fits.__getitem__)
            if index.shared(text, home) >= _LEAST_SHARED:
                homes[row] = home

    # Only as many rows can belong to a document as it has suspect rows of its own. If more fit it,
    # they are stock text.
    claims = Counter(homes.values())
    misplaced = {row: home for row, home in homes.items() if claims[home] <= suspects[home]}
    return suspects.keys(), misplaced


def _runs(suspects: Set[_Key], misplaced: Mapping[int, _Key], keys: Sequence[_Key]) -> list[_Run]:
    """Group the misplaced rows into runs that are shifted by the same offset.

    `keys` has each row's own document, and `misplaced` maps a row to the other document it fits.
    `suspects` are the documents that have a row which fits them badly. A run ends where the offset
    changes, or at a document that is not a suspect. Offsets count documents and not rows, since a
    document may have several rows.
    """
    position = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    offsets = {row: position[home] - position[keys[row]] for row, home in misplaced.items()}
    runs = []
    for _, stretch in groupby(range(len(keys)), lambda row: keys[row] in suspects):
        rows = [row for row in stretch if row in misplaced]
        runs += [_Run(list(run), offset) for offset, run in groupby(rows, offsets.__getitem__)]
    return runs


def _refusal(
    misplaced: Mapping[int, _Key], runs: Iterable[_Run], examples: Sequence[Example]
) -> InputError:
    """Build the error for predictions that are out of order, with the rows and a few ids."""
    slips = []
    reported = [run for run in runs if len(run.rows) >= _REPORTED_RUN]
    # A row that fits its own document by luck splits one shift into two runs, so they are joined.
    for offset, alike in groupby(reported, lambda run: run.offset):
        rows = [row + 1 for run in alike for row in run.rows]
        direction = "later" if offset > 0 else "earlier"
        slips.append(
            f"Rows {rows[0]:,} to {rows[-1]:,} fit the document {abs(offset):,} {direction} "
            f"(offset {offset:+})."
        )
    ids = {_key(example): example.id for example in reversed(examples)}  # of its first row
    pairs = [f"{quote(examples[row].id)} fits {quote(ids[key])}" for row, key in misplaced.items()]
    return InputError(
        f"{count(len(misplaced), 'prediction')} of {len(examples):,} fit another document far "
        "better than their own, so they are out of order",
        *slips[:4],
        f"By id: {first_few(pairs)}.",
        "Give each prediction its own document's id, or use the order of `rocsumm data export`. "
        "--as-given scores them as they are",
    )
