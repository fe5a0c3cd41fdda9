"""`rocsumm novelty`: show how much systems copy, repeat and make up."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn
from rocsumm.report.novelty_table import novelty_table
from rocsumm.report.published import cited_overlap
from rocsumm.scoring.abstraction import REFERENCES, Abstraction, abstraction
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.lookup import open_systems
from rocsumm.scoring.options import Options
from rocsumm.scoring.system import System
from rocsumm.scoring.warnings import prediction_warnings, reference_warnings


@click.command("novelty")
@click.argument("arguments", metavar="SYSTEM...", type=options.SOURCE, nargs=-1)
@options.data_or_references
@options.documents
@click.option(
    "--plot",
    type=options.FILE,
    help="Plot the share of copied n-grams to this .png, .svg or .pdf file.",
)
@options.output
def command(
    arguments: tuple[str, ...], plot: Path | None, as_json: bool, format: str, **given: Any
) -> None:
    """Show how much systems copy, repeat and make up, beside the references.

    A SYSTEM takes the same forms as in `evaluate`. With none, only the references are measured.

    \b
    Example:
      rocsumm novelty mine.jsonl --task cnndm --plot overlap.png
    """
    benchmark, systems = open_systems(arguments, Options(on_read=note, **given), taken=[REFERENCES])
    split = benchmark.split
    warn(split.warnings + reference_warnings(split))
    summaries = {system.label: _read_summaries(system, benchmark) for system in systems}
    if not systems:
        benchmark.require_references("novelty with no SYSTEM")
    rows = abstraction(summaries, split, benchmark.protocol)
    if plot:
        _draw(rows, cited_overlap(benchmark.task, split), plot)
    if as_json:
        figures = {name: row.to_dict() for name, row in rows.items()}
        references = figures.pop(REFERENCES, None)
        header = {"format": 1, "task": split.task, "split": split.name, "n": len(split.ids)}
        show_json({**header, "systems": figures, "references": references})
    else:
        show(novelty_table(rows, f"Novelty on {split}"), format=format)


def _read_summaries(system: System, benchmark: Benchmark) -> list[str]:
    """Return a system's summaries at full length, seed after seed, and print any warnings."""
    unclipped = replace(benchmark.protocol, clip_words=None)  # so no warning is about a word limit
    summaries = []
    for predictions in system.read(benchmark):
        texts = list(predictions.texts.values())
        warn(
            prediction_warnings(predictions, texts, benchmark.split, unclipped), about=system.label
        )
        summaries += texts
    return summaries


def _draw(rows: dict[str, Abstraction], cited: dict[str, float], path: Path) -> None:
    from rocsumm.report import plots  # matplotlib is slow to import

    shares = {name: row.novelty for name, row in rows.items()}
    references = shares.pop(REFERENCES, {})
    with plots.plot() as axes:
        plots.draw_overlap(axes, shares, references, cited)
        plots.save(axes, path)
