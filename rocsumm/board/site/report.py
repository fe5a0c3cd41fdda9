"""The report of `--html`: one page with scores, tests, and a browser of the summaries."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
from jinja2 import Environment

from rocsumm.board.site.examples import BrowsableSystem, Browser, pieces
from rocsumm.board.site.templates import load_templates
from rocsumm.errors import InputError
from rocsumm.files.bundled import bundled
from rocsumm.report.comparison import Comparison, Verdict, comparison_table, verdict
from rocsumm.report.findings import KINDS, Findings
from rocsumm.report.system_table import TableBuilder
from rocsumm.report.table import Table
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores
from rocsumm.stats.paired import ALPHA
from rocsumm.text import escaping

MOST_WORST = 1000
"""How many of the worst documents a report holds. All of CNN/DailyMail would be tens of MB."""
MOST_OF_A_KIND = 50
"""For each kind of failure, system and seed, how many of its worst documents a report includes.

They are included even if they are not among the `MOST_WORST`.
"""


def html_report(
    scores: Scores, benchmark: Benchmark, comparisons: Sequence[Comparison] = ()
) -> tuple[str, int]:
    """Return the page, and the number of documents whose texts it holds.

    With `comparisons`, the worst documents are those on which the first system is furthest behind.
    """
    machines = scores.select(system for system in scores if system.kind != "human")
    if not machines:
        raise InputError("--html needs a system besides people, whose summaries are the references")
    columns = _columns(scores.first, benchmark, comparisons)
    by_gap = bool(comparisons) and len(machines) > 1
    systems = _browsable_systems(machines, benchmark)
    rows = _rows_to_show(_worst_first(list(machines.values()), columns[0], by_gap), systems)
    browser = Browser(benchmark, systems, columns, rows, whole_texts=True)

    start = {"a": systems[0].key, "sort": "behind" if by_gap else "worst"}
    if len(machines) > 1:
        start["b"] = systems[machines.first.seed_count].key  # the second system's first seed
    script = _assets("search.js", "examples.js")
    template = _environment().get_template("report.html")
    page = template.render(
        names=[system.label for system in scores],
        result=scores.first,
        verdicts=_verdicts(comparisons, scores.first),
        score_table=_score_table(scores, columns),
        test_table=_test_table(comparisons, scores.first) if comparisons else None,
        signatures=scores.signature_notes,
        browser=browser,
        metrics=[(column, scores.first.label(column)) for column in columns],
        kinds=_kinds_found(systems),
        by_gap=by_gap,
        start=urlencode(start),
        pieces=pieces(browser),
        style=_assets("site.css", "examples.css", "report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page, len(rows)


def _columns(result: Result, benchmark: Benchmark, comparisons: Sequence[Comparison]) -> list[str]:
    """List the columns to show. Any in which neither higher nor lower is better come last.

    The report sorts the documents by the first column, worst first.
    """
    tested = [comparison.metric for comparison in comparisons]
    columns = dict.fromkeys([*tested, *benchmark.requested_columns, *result.shown_columns])
    return sorted(columns, key=lambda column: result.higher_is_better(column) is None)


def _browsable_systems(scores: Scores, benchmark: Benchmark) -> list[BrowsableSystem]:
    """Each seed of each system, with its failures."""
    systems = []
    for system, result in scores.items():
        for number, seed in result.numbered_seeds:
            name = escaping.one_line(system.label)
            if result.seed_count > 1:
                name += f", seed {number}"
            systems.append(BrowsableSystem(name, name, seed, Findings.of(seed, benchmark)))
    return systems


def _worst_first(results: Sequence[Result], column: str, by_gap: bool) -> list[int]:
    """Return every document's index, sorted by the worst score that any result has on it.

    With `by_gap`, sort instead by how far the first result is behind the best of the others.
    """
    merits = np.array([result.per_example(column) for result in results])  # (system, document)
    if results[0].higher_is_better(column) is False:
        merits = -merits
    if by_gap:
        merits = merits[0] - merits[1:]
    # `fmin` passes over a missing score, and a document that has none sorts last.
    rows: list[int] = np.argsort(np.fmin.reduce(merits), kind="stable").tolist()
    return rows


def _rows_to_show(worst_first: Sequence[int], systems: Sequence[BrowsableSystem]) -> list[int]:
    """Choose the documents to include: the worst overall, and the worst with each kind of failure.

    The latter ensure that the page's filter for a failure that occurs has something to show.
    """
    rows = set(worst_first[:MOST_WORST])
    for findings in _findings(systems):
        for failed in findings.failed.values():
            rows.update([row for row in worst_first if row in failed][:MOST_OF_A_KIND])
    return sorted(rows)


def _findings(systems: Sequence[BrowsableSystem]) -> list[Findings]:
    return [system.findings for system in systems if system.findings]


def _kinds_found(systems: Sequence[BrowsableSystem]) -> dict[str, str]:
    """The kinds of failure that any summary has, with their labels."""
    return {
        kind: label
        for kind, label in KINDS.items()
        if any(findings.failed[kind] for findings in _findings(systems))
    }


def _verdicts(
    comparisons: Sequence[Comparison], result: Result
) -> dict[tuple[str, str], dict[Verdict, list[str]]]:
    """Group the metrics by outcome for each tested pair: {(A, B): {verdict: metrics' labels}}."""
    verdicts: dict[tuple[str, str], dict[Verdict, list[str]]] = {}
    for comparison in comparisons:
        of_pair = verdicts.setdefault((comparison.a, comparison.b), {})
        of_pair.setdefault(verdict(comparison, result), []).append(result.label(comparison.metric))
    return verdicts


def _score_table(scores: Scores, columns: Sequence[str]) -> Table:
    builder = TableBuilder(scores)
    builder.add_scores(columns[0])
    builder.add_interval(columns[0])
    builder.add_scores(*columns[1:])
    builder.add_length()
    if any(result.flags for result in scores.values()):
        builder.add_flags()
    return builder.table(notes=scores.reading_notes())


def _test_table(comparisons: Sequence[Comparison], result: Result) -> Table:
    """The table that `compare` prints, without the title and signatures that the page has."""
    table = comparison_table(comparisons, result)
    notes = [note for note in table.notes if note not in result.signature_notes]
    return replace(table, title="", notes=notes)


def _assets(*names: str) -> str:
    folder = bundled("leaderboard") / "assets"
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def _environment() -> Environment:
    """The templates, with the constants and filters that the report uses."""
    templates = load_templates()
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.globals.update(alpha=ALPHA, most_worst=MOST_WORST, most_of_a_kind=MOST_OF_A_KIND)
    templates.filters.update(
        table_html=lambda table: replace(table, notes=())._repr_html_(),
        thousands=lambda value: f"{value:,}",
    )
    return templates
