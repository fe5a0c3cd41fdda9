"""Tables as aligned text, Markdown, CSV or LaTeX. A cell's text stays text in each."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from rocsumm.errors import InputError
from rocsumm.reporting import escaping

T = TypeVar("T")
FORMATS = ("text", "markdown", "csv", "latex")


@dataclass(frozen=True)
class Formatted:
    """A number, or several, already formatted by us: aligned right, and never a formula."""

    text: str


@dataclass(frozen=True)
class Score:
    """A mean over seeds, as a paper prints it."""

    value: float
    spread: float | None = None
    best: bool = False
    mark: str = ""


Cell = str | int | float | Formatted | Score | None
ABOVE, BELOW = "\u2020", "\u2021"
_BOLD = {"text": "*{}", "markdown": "**{}**", "latex": r"\textbf{{{}}}", "html": "<b>{}</b>"}
_LATEX_SIGNS = str.maketrans({"\u00b1": r"$\pm$", ABOVE: r"$^\dagger$", BELOW: r"$^\ddagger$"})


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    notes: Sequence[str] = ()
    breaks: Collection[int] = ()
    """The rows that have a rule above them."""

    def render(self, format: str = "text") -> str:
        renderers = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}
        if format not in renderers:
            raise InputError(f"no format {format!r}; choose from {', '.join(FORMATS)}")
        return renderers[format](self)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return as_html(self)


def interval_cell(bounds: Sequence[float], digits: int = 2) -> Formatted:
    return Formatted(f"[{bounds[0]:z.{digits}f}, {bounds[1]:z.{digits}f}]")


def p_cell(p: float) -> Formatted:
    return Formatted(f"{p:.3g}" if p > 0 else "<1e-300")


def _shown(cell: Cell, escape: Callable[[str], str], absent: str = "-") -> str:
    if cell is None:
        return absent
    if isinstance(cell, Score):
        return f"{cell.value:.2f}"
    if isinstance(cell, float):
        return f"{cell:.2f}"
    if isinstance(cell, Formatted):
        return escape(cell.text) if cell.text.startswith("<") else cell.text
    return escape(cell) if isinstance(cell, str) else str(cell)


def _styled(cell: Cell, escape: Callable[[str], str], format: str) -> tuple[str, str]:
    """A cell's text, and what follows a score's digits."""
    text = _shown(cell, escape)
    if not isinstance(cell, Score):
        return text, ""
    tail = ("" if cell.spread is None else f" \u00b1 {cell.spread:.2f}") + cell.mark
    tail = tail.translate(_LATEX_SIGNS) if format == "latex" else tail
    return _BOLD[format].format(text) if cell.best else text, tail


def _numeric(table: Table) -> list[bool]:
    return [
        not any(isinstance(row[column], str) for row in table.rows)
        for column in range(len(table.columns))
    ]


def _padded(table: Table, escape: Callable[[str], str], format: str) -> list[list[str]]:
    """The header and the rows, with every cell of a column equally wide."""
    parts = [[_styled(cell, escape, format) for cell in row] for row in table.rows]
    tails = [max(len(tail) for _, tail in column) for column in zip(*parts, strict=True)]
    grid = [list(map(escape, table.columns))] + [  # with the digits under one another
        [text + tail.ljust(size) for (text, tail), size in zip(row, tails, strict=True)]
        for row in parts
    ]
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    numeric = _numeric(table)
    return [
        [
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ]
        for row in grid
    ]


def _ruled(table: Table, rows: Iterable[T], rule: T) -> Iterator[T]:
    for number, row in enumerate(rows):
        yield from (rule, row) if number and number in table.breaks else (row,)


def _paragraphs(*blocks: Sequence[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if any(block)) + "\n"


def _text(table: Table) -> str:
    header, *rows = _padded(table, escaping.one_line, "text")
    rule = ["-" * len(cell) for cell in header]
    return _paragraphs(
        [escaping.one_line(table.title)],
        ["  ".join(row).rstrip() for row in (header, rule, *_ruled(table, rows, rule))],
        [escaping.one_line(note) for note in table.notes],
    )


def _markdown(table: Table) -> str:
    header, *rows = _padded(table, escaping.markdown, "markdown")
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
    import html

    def escape(text: str) -> str:
        return html.escape(escaping.one_line(text))

    def row(tag: str, cells: Sequence[Cell]) -> str:
        sides = ("right" if right else "left" for right in _numeric(table))
        shown = (
            f'<{tag} style="padding:0 .6em;text-align:{side}">'
            f"{''.join(_styled(cell, escape, 'html'))}</{tag}>"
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
    import csv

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

    header, *rows = _padded(table, escaping.latex, "latex")
    alignment = "".join("r" if right else "l" for right in _numeric(table))
    comments = [f"% {escaping.one_line(text)}" for text in (table.title, *table.notes) if text]
    body = [
        r"\toprule",
        line(header),
        r"\midrule",
        *_ruled(table, map(line, rows), r"\midrule"),
        r"\bottomrule",
    ]
    return "\n".join([*comments, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])
