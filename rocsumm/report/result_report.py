"""What `evaluate` prints for one system: its scores and diagnostics, and `--explain`'s tables."""

from collections.abc import Sequence

from rocsumm.metrics.length import word_count
from rocsumm.metrics.rouge import MEASURE_LABELS, label
from rocsumm.report.table import Cell, Formatted, Table, interval_cell
from rocsumm.scoring.audit import FLAGS
from rocsumm.scoring.explain import Variation
from rocsumm.scoring.result import Result
from rocsumm.text.protocol import MEASURES


def report(result: Result) -> Table:
    """The table of one result: a row for each metric, with the diagnostics under it."""

    def score_and_interval(column: str) -> list[Cell]:
        return [result.score(column), interval_cell(result.interval(column))]

    notes = [*_diagnostics(result), *result.signature_notes]
    added_rows: list[list[Cell]] = [
        [column.label, *score_and_interval(name)] for name, column in result.added.items()
    ]
    if not result.protocol.variants:
        return Table(["Metric", "Score", "95% interval"], added_rows, result.title, notes)

    # The headline's measure, recall or F1, comes first and has the interval.
    main = result.protocol.headline[0].partition(".")[2]
    others = [measure for measure in MEASURES if measure != main]
    rows: list[list[Cell]] = []
    for variant in result.protocol.variants:
        other_scores = [result.score(f"{variant}.{measure}") for measure in others]
        rows.append([label(variant), *score_and_interval(f"{variant}.{main}"), *other_scores])
    rows += [[*row, None, None] for row in added_rows]

    main_heading = MEASURE_LABELS[main].capitalize()
    if result.added:
        main_heading += " or score"
    other_headings = [MEASURE_LABELS[measure].capitalize() for measure in others]
    headings = ["Metric", main_heading, "95% interval", *other_headings]
    return Table(headings, rows, result.title, notes)


def _diagnostics(result: Result) -> list[str]:
    """The lines under the table: spread over seeds, headline scores, length, warnings and so on."""
    lines = []
    if result.seed_count > 1:
        spreads = [f"{result.label(c)} {result.spread(c):.2f}" for c in result.shown_columns]
        lines.append(f"Mean of {result.seed_count} seeds. Standard deviation: {', '.join(spreads)}")
    if headline := [f"{label(c)} {result.score(c):.2f}" for c in result.protocol.headline]:
        lines.append(f"Headline: {', '.join(headline)}")
    length = result.length
    lines.append(f"Length: {length['words']:.2f} words, {length['sentences']:.2f} sentences")
    lines += result.extracted.notes()
    lines += _clip_notes(result)
    if novelty := result.scored_novelty:
        shares = ["-" if novelty[n] is None else f"{novelty[n]:.2f}" for n in (1, 2, 3, 4)]
        lines.append(f"Novel 1- to 4-grams (%): {' / '.join(shares)}")
    lines += [f"Flag {flag}: {FLAGS[flag]}" for flag in result.flags] or ["Flags: none"]
    lines += [f"Warning: {text}" for text in result.warnings]
    return lines


def _clip_notes(result: Result) -> list[str]:
    """Return a line that counts the summaries that the protocol shortened before scoring.

    The count is over all seeds. If it is zero, the list is empty.
    """
    if result.protocol.reference_rule == "pairs":
        return []  # a human baseline's result keeps only one summary of each document
    clipped = [text for seed in result.seeds for text in seed.clipped]
    shortened = sum(seed.is_clipped(row) for seed in result.seeds for row in range(seed.n))
    if not shortened:
        return []
    words = sum(word_count(text, result.protocol) for text in clipped) / len(clipped)
    return [f"Clipped: {shortened:,} of {len(clipped):,}, so {words:.2f} words were scored"]


def explain_tables(result: Result, variations: Sequence[Variation]) -> list[Table]:
    """The tables of `--explain`: one for ROUGE, and one for each other metric with variations."""
    by_columns: dict[tuple[str, ...], list[Variation]] = {}
    for variation in variations:
        # A variation with no scores is always one of ROUGE, so it goes in ROUGE's table.
        columns = tuple(variation.scores or result.protocol.headline)
        by_columns.setdefault(columns, []).append(variation)
    return [_explain_table(result, group, columns) for columns, group in by_columns.items()]


def _explain_table(
    result: Result, variations: Sequence[Variation], columns: Sequence[str]
) -> Table:
    headings = ["Setting"]
    unchanged: list[Cell] = ["As scored here"]
    for column in columns:
        headings += [result.label(column, short=True), "Change"]
        unchanged += [result.score(column), None]
    rows = [unchanged]
    for variation in variations:
        row: list[Cell] = [variation.description]
        for column in columns:
            if variation.scores and variation.change:
                row += [variation.scores[column], Formatted(f"{variation.change[column]:+z.2f}")]
            else:
                row += [None, None]
        rows.append(row)
    return Table(headings, rows, "The same predictions with other toolkits' settings")
