"""Tables as aligned text, Markdown, CSV or LaTeX. A cell's text stays text in each."""

import csv
import html
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rocsumm.reporting import escaping

FORMATS = ("text", "markdown", "csv", "latex")


@dataclass(frozen=True)
class Formatted:
    """A number, or several, already formatted by us: aligned right, and never a formula."""

    text: str


Cell = str | int | float | Formatted | None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    notes: Sequence[str] = ()

    def render(self, format: str = "text") -> str:
        renderers = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}
        return renderers[format](self)


def interval_cell(bounds: Sequence[float]) -> Formatted:
    return Formatted(f"[{bounds[0]:z.2f}, {bounds[1]:z.2f}]")


def p_cell(p: float) -> Formatted:
    return Formatted(f"{p:.3g}" if p > 0 else "<1e-300")


def _shown(cell: Cell, escape: Callable[[str], str], absent: str = "-") -> str:
    if cell is None:
        return absent
    if isinstance(cell, float):
        return f"{cell:.2f}"
    if isinstance(cell, Formatted):
        return escape(cell.text) if cell.text.startswith("<") else cell.text
    return escape(cell) if isinstance(cell, str) else str(cell)


def _numeric(table: Table) -> list[bool]:
    return [
        not any(isinstance(row[column], str) for row in table.rows)
        for column in range(len(table.columns))
    ]


def _padded(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, with every cell of a column equally wide."""
    grid = [[_shown(cell, escape) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    numeric = _numeric(table)
    return [
        [
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ]
        for row in grid
    ]


def _paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if any(block)) + "\n"


def _text(table: Table) -> str:
    header, *rows = _padded(table, escaping.one_line)
    rule = ["-" * len(cell) for cell in header]
    return _paragraphs(
        [escaping.one_line(table.title)],
        ["  ".join(row).rstrip() for row in (header, rule, *rows)],
        [escaping.one_line(note) for note in table.notes],
    )


def _markdown(table: Table) -> str:
    header, *rows = _padded(table, escaping.markdown)
    rule = [
        "-" * (len(cell) - 1) + (":" if right else "-")
        for cell, right in zip(header, _numeric(table), strict=True)
    ]
    return _paragraphs(
        [f"**{escaping.markdown(table.title)}**" if table.title else ""],
        [f"| {' | '.join(row)} |" for row in (header, rule, *rows)],
        *([escaping.markdown(note)] for note in table.notes),
    )


def as_html(table: Table) -> str:
    """For notebooks. The classes stop Jupyter from reading text between dollar signs as LaTeX."""

    def escape(text: str) -> str:
        return html.escape(escaping.one_line(text))

    def row(tag: str, cells: Sequence[Cell]) -> str:
        sides = ("right" if right else "left" for right in _numeric(table))
        shown = (
            f'<{tag} style="padding:0 .6em;text-align:{side}">{_shown(cell, escape)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(shown)}</tr>"

    body = "".join(row("td", cells) for cells in table.rows)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(table.title)}</b></p>'
        f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>"
        f'<p style="overflow-wrap:anywhere">{"<br>".join(map(escape, table.notes))}</p></div>'
    )


def _csv(table: Table) -> str:
    """The cells alone: a title or a note would break a program that reads them."""
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(
        [_shown(cell, escaping.spreadsheet, absent="") for cell in row]
        for row in (table.columns, *table.rows)
    )
    return stream.getvalue()


def _latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        # After \\ or a rule, LaTeX would read a leading [ or * as that command's argument.
        guard = "{}" if cells[0].lstrip().startswith(("[", "*")) else ""
        return guard + " & ".join(cells) + r" \\"

    header, *rows = _padded(table, escaping.latex)
    alignment = "".join("r" if right else "l" for right in _numeric(table))
    comments = [f"% {escaping.one_line(text)}" for text in (table.title, *table.notes) if text]
    body = [r"\toprule", line(header), r"\midrule", *map(line, rows), r"\bottomrule"]
    return "\n".join([*comments, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])
