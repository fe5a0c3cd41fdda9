"""The data of the example browser, the page on which a reader looks through systems' summaries.

The data is cut into pieces, which `leaderboard/assets/examples.js` loads as it needs them. On the
site each piece is a script that calls `rocsummPiece(name, content)`, since a page on file:// may
not use `fetch`. The report of `--html` has its pieces inside it. The pieces are:

    index             the ids, a title for each document, the number of documents in a piece, and
                      the columns in which lower is better
    scores-SYSTEM     for each column, a score for each document
    documents-N       [source, references] for each document of piece N
    texts-SYSTEM-N    [parts, tail, marks] for each summary of piece N: see `_marked_summary`. The
                      report adds [before, after]: see `_cut_ends`
    failures-SYSTEM   in the report only: for each kind of failure, the documents that have it
"""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from rocsumm.board.leaderboard import Board
from rocsumm.errors import shorten
from rocsumm.metrics.failures import spans_of
from rocsumm.metrics.rouge import Rouge
from rocsumm.report.findings import Findings
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.tasks.documents import Example

PIECE = 100
"""How many documents go into one of the chunks of text that the browser loads at a time."""
EXCERPT_WORDS = 50
"""The most words that are shown of a source that is not ours to publish."""
_EXCERPT_CHARACTERS = 400  # for a script that puts no spaces between its words
_TITLE_CHARACTERS = 60
_SCORE_DECIMALS = 6  # far more than the page shows, so that the page alone rounds
# A token's highlighting is one digit, its mark, which is the sum of the bits below that apply.
_IN_A_REFERENCE = 1
_NOT_IN_SOURCE = 2
_UNSUPPORTED = 4


@dataclass(frozen=True)
class BrowsableSystem:
    """One seed of one system, as the browser's menus list it."""

    key: str
    """Its id in the page's address."""
    name: str
    result: Result
    findings: Findings | None = None
    """The failures in its summaries, for the `--html` report. None on the leaderboard's site.

    If it is set, the browser also shows the model's raw output.
    """

    @property
    def file(self) -> str:
        """The system's id in the names of its data files.

        The id is a hash of `key`, so a page from an older build never loads another system's texts.
        """
        return hashlib.sha256(self.key.encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Browser:
    """What one example browser shows, on a board or in a report."""

    benchmark: Benchmark
    systems: Sequence[BrowsableSystem]
    columns: Sequence[str]
    """The columns of its Metric menu."""
    rows: Sequence[int]
    """The documents to include, as indices into the split."""
    whole_texts: bool
    """Whether it may show whole sources. If not, it shows their openings."""


def data_folder(board: Board) -> str:
    """Return the site's folder for the data files of a board's example browser."""
    return f"data/{board.split.task}-{board.split.name}"


def browsable_systems(board: Board) -> list[BrowsableSystem]:
    """List each seed of each system on a board, for its example browser.

    The human rows are left out: their summaries are the references, which the browser shows anyway.
    """
    systems = []
    for entry in board.entries:
        if entry.kind == "human":
            continue
        name = entry.full_name
        if entry.budget and entry.partial:
            name += " (partial copy)"
        results = board.scores[entry].seeds
        if len(results) == 1:
            systems.append(BrowsableSystem(entry.key, name, results[0]))
            continue
        for run, result in zip(entry.runs, results, strict=True):
            # A link to the system opens its first seed.
            key = entry.key if run is entry.runs[0] else f"{entry.key}:seed{run.seed}"
            systems.append(BrowsableSystem(key, f"{name}, seed {run.seed}", result))
    return systems


def example_files(board: Board) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each script that holds data for a board's example browser."""
    browser = Browser(
        board.benchmark,
        browsable_systems(board),
        columns=[ranking.metric for ranking in board.rankings],
        rows=range(len(board.split.examples)),
        whole_texts=board.task.publish_texts,
    )
    for name, content in pieces(browser):
        arguments = ",".join(json.dumps(value, separators=(",", ":")) for value in (name, content))
        yield f"{data_folder(board)}/{name}.js", f"rocsummPiece({arguments});\n"


def pieces(browser: Browser) -> Iterator[tuple[str, object]]:
    """Yield the name and content of each piece of data that the module's docstring lists."""
    yield "index", _index(browser)
    for system in browser.systems:
        scores = {
            column: _scores(system.result, column, browser.rows)
            for column in browser.columns
            if column in system.result.columns
        }
        yield f"scores-{system.file}", scores
        if system.findings:
            yield f"failures-{system.file}", _failed_places(system.findings, browser.rows)

    for number, start in enumerate(range(0, len(browser.rows), PIECE)):
        yield from _text_pieces(browser, browser.rows[start : start + PIECE], number)


def _index(browser: Browser) -> dict[str, object]:
    examples = [browser.benchmark.split.examples[row] for row in browser.rows]
    lower_is_better = {
        name
        for system in browser.systems
        for name, column in system.result.added.items()
        if column.higher_is_better is False
    }
    return {
        "ids": [example.id for example in examples],
        "titles": [_title(_shown_source(browser, example)) or example.id for example in examples],
        "piece": PIECE,
        "lowerIsBetter": sorted(lower_is_better),
    }


def _text_pieces(
    browser: Browser, rows: Sequence[int], number: int
) -> Iterator[tuple[str, object]]:
    """Yield the data of these rows: `documents-N`, and `texts-SYSTEM-N` for each system."""
    rouge = browser.benchmark.rouge
    examples = [browser.benchmark.split.examples[row] for row in rows]
    documents = [[_shown_source(browser, example), example.references] for example in examples]
    yield f"documents-{number}", documents

    vocabularies = [_Vocabulary.of(example, rouge) for example in examples]
    for system in browser.systems:
        summaries = []
        for row, vocabulary in zip(rows, vocabularies, strict=True):
            answer, scored = _shown_summary(browser, system.result, row)
            unsupported = system.findings.unsupported[row] if system.findings else []
            summary = [*_marked_summary(answer, scored, unsupported, vocabulary, rouge)]
            if system.findings:
                summary += _cut_ends(system.result.raw[row], answer)
            summaries.append(summary)
        yield f"texts-{system.file}-{number}", summaries


def _title(source: str) -> str:
    start = source[:200]  # enough for a title, and saves splitting a whole article into words
    return shorten(" ".join(start.split()), _TITLE_CHARACTERS)


def _scores(result: Result, column: str, rows: Sequence[int]) -> list[float | None]:
    scores = result.per_example(column)[list(rows)].round(_SCORE_DECIMALS).tolist()
    return [None if math.isnan(score) else score for score in scores]


def _failed_places(findings: Findings, rows: Sequence[int]) -> dict[str, list[int]]:
    """For each kind of failure, the indices into `rows` of the summaries that have that failure."""
    return {
        kind: [place for place, row in enumerate(rows) if row in failed]
        for kind, failed in findings.failed.items()
    }


def _shown_source(browser: Browser, example: Example) -> str:
    """Return the whole source if it may be published, or else an excerpt of at most half."""
    if browser.whole_texts:
        return example.text
    words = example.text.split()
    start = " ".join(words[: min(EXCERPT_WORDS, len(words) // 2)])
    return shorten(start, _EXCERPT_CHARACTERS) + " \N{HORIZONTAL ELLIPSIS}"


def _shown_summary(browser: Browser, result: Result, row: int) -> tuple[str, str]:
    """Return one summary to show, as (the whole text, the part of it that was scored).

    A summary may copy all of its source. So if the sources may not be published, one that is over
    half its source's length is cut to that length, and the cut text is returned as both.
    """
    answer = result.predictions[row]
    if not browser.whole_texts:
        words = answer.split()
        limit = len(browser.benchmark.sources[row].split()) // 2
        if len(words) > limit:
            start = " ".join([*words[:limit], "\N{HORIZONTAL ELLIPSIS}"])
            return start, start
    return answer, result.clipped[row]


def _cut_ends(raw: str, answer: str) -> tuple[str, str]:
    """Return the parts of a model's raw output before and after its answer, such as a preamble.

    If the answer is empty, or is not a substring (as when it was decoded from JSON), the whole
    output counts as before it.
    """
    if not answer or answer not in raw:
        return raw.strip(), ""
    before, _, after = raw.rpartition(answer)
    return before.strip(), after.strip()


@dataclass(frozen=True)
class _Vocabulary:
    """The words of one document's references and source, for highlighting its summaries."""

    reference_stems: set[str]
    source_tokens: set[str]

    @classmethod
    def of(cls, example: Example, rouge: Rouge) -> "_Vocabulary":
        tokens = rouge.protocol.tokenizer.tokens
        stems = set(map(rouge.stem, tokens(" ".join(example.references))))
        return cls(stems, set(tokens(example.text)))


def _marked_summary(
    answer: str, scored: str, unsupported: Sequence[str], vocabulary: _Vocabulary, rouge: Rouge
) -> tuple[list[str], str, str]:
    """Prepare a summary for highlighting, as (parts, tail, marks).

    `parts` is the scored text, split so that the items at odd indices are its tokens. `tail` is the
    rest of the answer, which was cut off before scoring. `marks` has a digit for each token, made
    of the bits `_IN_A_REFERENCE`, `_NOT_IN_SOURCE` and `_UNSUPPORTED`. The last is for tokens of
    `unsupported`, the names and numbers that the source lacks.
    """
    tail = "" if scored == answer else " ".join(answer.split())[len(scored) :]
    tokenizer = rouge.protocol.tokenizer
    spans = list(tokenizer.spans(scored))
    cuts = [0, *chain.from_iterable(spans), len(scored)]
    parts = [scored[start:end] for start, end in pairwise(cuts)]
    unsupported_places = {at for span in spans_of(unsupported, scored) for at in range(*span)}
    marks = []
    for start, end in spans:
        token = "".join(tokenizer.tokens(scored[start:end]))
        mark = 0
        if rouge.stem(token) in vocabulary.reference_stems:
            mark += _IN_A_REFERENCE
        # A user's references may come with no sources.
        if vocabulary.source_tokens and token not in vocabulary.source_tokens:
            mark += _NOT_IN_SOURCE
        if not unsupported_places.isdisjoint(range(start, end)):
            mark += _UNSUPPORTED
        marks.append(str(mark))
    return parts, tail, "".join(marks)
