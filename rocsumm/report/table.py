"""Render tables as aligned text, Markdown, CSV, LaTeX or HTML, escaping the text in cells."""

import csv
import html
import io
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.text import escaping

FORMATS = ("text", "markdown", "csv", "latex")
"""The values of `--format`."""
ABOVE = "\u2020"
"""The dagger that marks a score as significantly above another system's."""
BELOW = "\u2021"
"""The double dagger that marks a score as significantly below another system's."""
_LATEX_SIGNS = str.maketrans({"\u00b1": r"$\pm$", ABOVE: r"$^\dagger$", BELOW: r"$^\ddagger$"})


@dataclass(frozen=True)
class Formatted:
    """A cell of numbers that we have already formatted, such as an interval.

    Unlike a plain string it is aligned right, and is not escaped, so it must hold no user's text.
    """

    text: str


@dataclass(frozen=True)
class Score:
    """A cell with a score as a paper prints it: the mean, the spread over seeds, and any marks."""

    value: float
    spread: float | None = None
    """The standard deviation over seeds, if there are several."""
    best: bool = False
    """Whether this is the best score, which is shown in bold, or starred in plain text."""
    mark: str = ""
    """`ABOVE`, `BELOW`, or nothing."""


Cell = str | int | float | Formatted | Score | None
"""What a table's cell may hold. A float gets two decimals, and None is shown as a dash."""
_Escape = Callable[[str], str]


@dataclass(frozen=True)
class Table:
    """A table with a title above it and notes below. Print it, or `render` it in another format."""

    columns: Sequence[str]
    """The headings."""
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    notes: Sequence[str] = ()
    breaks: Collection[int] = ()
    """The positions of the rows that have a rule above them."""

    def render(self, format: str = "text") -> str:
        """The table as a string, in the format `text`, `markdown`, `csv` or `latex`."""
        renderers = {"text": _text, "markdown": _markdown, "csv": _csv, "latex": _latex}
        if format not in renderers:
            raise InputError(f"no format {format!r}; choose from {', '.join(FORMATS)}")
        return renderers[format](self)

    def __str__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        """The table as HTML for Jupyter, with CSS classes that stop MathJax from reading `$`."""
        body = "".join(_lines(self, _escape_html, bold="<b>{}</b>", style="unsafehtml"))
        notes = "<br>".join(map(_escape_html, self.notes))
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_escape_html(self.title)}</b></p>'
            f'{body}<p style="overflow-wrap:anywhere">{notes}</p></div>'
        )


def interval_cell(bounds: Sequence[float], digits: int = 2) -> Formatted:
    """A cell with an interval, such as `[26.10, 28.52]`."""
    return Formatted(f"[{bounds[0]:z.{digits}f}, {bounds[1]:z.{digits}f}]")


def p_cell(p: float) -> Formatted:
    """A cell with a p-value to three digits. A p that underflows to 0 is shown as `<1e-300`."""
    return Formatted(f"{p:.3g}" if p > 0 else "<1e-300")


def _text(table: Table) -> str:
    header, rule, *rows = _lines(table, escaping.one_line, bold="*{}", style="simple")
    return _paragraphs(
        [escaping.one_line(table.title)],
        [header, *_with_rules(rows, rule, table.breaks)],
        [escaping.one_line(note) for note in table.notes],
    )


def _markdown(table: Table) -> str:
    return _paragraphs(
        [f"**{escaping.markdown(table.title)}**" if table.title else ""],
        _lines(table, escaping.markdown, bold="**{}**", style="pipe"),
        *([escaping.markdown(note)] for note in table.notes),
    )


def _csv(table: Table) -> str:
    """Render the table as CSV, without the title and notes, which would break a CSV reader."""
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    for row in (table.columns, *table.rows):
        writer.writerow([_cell_text(cell, escaping.spreadsheet, absent="") for cell in row])
    return stream.getvalue()


def _latex(table: Table) -> str:
    """A `tabular` for the package booktabs, with the title and the notes as comments."""
    lines = []
    for line in _lines(table, escaping.latex, bold=r"\textbf{{{}}}", style=" & "):
        # After \\ or a rule, LaTeX would read a leading [ or * as that command's argument.
        guard = "{}" if line.lstrip().startswith(("[", "*")) else ""
        lines.append(rf"{guard}{line} \\")
    header, *rows = lines
    comments = [f"% {escaping.one_line(text)}" for text in (table.title, *table.notes) if text]
    alignments = "".join(side[0] for side in _alignments(table))
    body = [r"\toprule", header, *_with_rules(rows, r"\midrule", table.breaks), r"\bottomrule"]
    return "\n".join(
        [*comments, rf"\begin{{tabular}}{{{alignments}}}", *body, r"\end{tabular}", ""]
    )


def _escape_html(text: str) -> str:
    return html.escape(escaping.one_line(text))


def _lines(table: Table, escape: _Escape, bold: str, style: str) -> list[str]:
    """The lines of the headings and the rows, aligned.

    `bold` is a format string for the best scores. `style` is one of tabulate's formats, or else the
    text to put between cells.
    """
    from tabulate import simple_separated_format, tabulate, tabulate_formats

    columns = [
        _column_texts([row[column] for row in table.rows], escape, bold)
        for column in range(len(table.columns))
    ]
    return tabulate(
        list(zip(*columns, strict=True)),  # the rows again
        [escape(heading) for heading in table.columns],
        style if style in tabulate_formats else simple_separated_format(style),
        colalign=_alignments(table) if table.rows else None,
        disable_numparse=True,
        preserve_whitespace=True,
    ).split("\n")


def _column_texts(cells: Sequence[Cell], escape: _Escape, bold: str) -> list[str]:
    """Format a column's cells, padding the spreads and daggers so that the scores line up."""
    endings = [_spread_and_mark(cell) for cell in cells]
    if escape is escaping.latex:
        endings = [ending.translate(_LATEX_SIGNS) for ending in endings]
    width = max(map(len, endings), default=0)
    texts = []
    for cell, ending in zip(cells, endings, strict=True):
        text = _cell_text(cell, escape)
        if isinstance(cell, Score) and cell.best:
            text = bold.format(text)
        texts.append(text + ending.ljust(width))
    return texts


def _spread_and_mark(cell: Cell) -> str:
    if not isinstance(cell, Score):
        return ""
    if cell.spread is None:
        return cell.mark
    return f" \u00b1 {cell.spread:.2f}{cell.mark}"


def _cell_text(cell: Cell, escape: _Escape, absent: str = "-") -> str:
    if cell is None:
        return absent
    if isinstance(cell, Score):
        return f"{cell.value:.2f}"
    if isinstance(cell, float):
        return f"{cell:.2f}"
    if isinstance(cell, Formatted):
        # The "<" of a tiny p-value is the only markup that a formatted number can hold.
        return escape(cell.text) if cell.text.startswith("<") else cell.text
    if isinstance(cell, str):
        return escape(cell)
    return str(cell)


def _alignments(table: Table) -> list[str]:
    """Each column's alignment: left if it holds any text, and right if it holds only numbers."""
    return [
        "left" if any(isinstance(row[column], str) for row in table.rows) else "right"
        for column in range(len(table.columns))
    ]


def _with_rules(rows: Sequence[str], rule: str, breaks: Collection[int]) -> list[str]:
    """Put a rule above the first row, and above each row in `breaks`."""
    lines = []
    for position, row in enumerate(rows):
        if position == 0 or position in breaks:
            lines.append(rule)
        lines.append(row)
    return lines


def _paragraphs(*blocks: Sequence[str]) -> str:
    """Join blocks of lines with a blank line between them. Empty blocks are left out."""
    return "\n\n".join("\n".join(block) for block in blocks if any(block)) + "\n"
