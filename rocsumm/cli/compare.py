from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn, warn_about
from rocsumm.evaluation.comparison import compare, comparison_table, gap_table
from rocsumm.systems.lookup import open_systems


@click.command("compare")
@click.argument("a", type=options.SOURCE)
@click.argument("b", type=options.SOURCE, nargs=-1, required=True)
@options.data_or_references
@options.scoring
@options.metrics("Such as rouge1.f1, or another metric's name.  [default: the headline]")
@click.option("--all-pairs", is_flag=True, help="Test every two systems, not A against each B.")
@click.option(
    "--examples",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="How many of the documents that differ most to show.",
)
@options.seed
@options.output
def command(
    a: str,
    b: tuple[str, ...],
    all_pairs: bool,
    examples: int,
    seed: int,
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Test whether system A really differs from each B.

    Each is a system, as `evaluate` takes it. Seeds are averaged for each document.

    \b
    Example:
      rocsumm compare mine.jsonl theirs.jsonl extract_1
    """
    benchmark, found = open_systems([a, *b], novelty=False, tell=note, **given)
    results = {name: one.score(benchmark).result for name, one in found.items()}
    comparisons = compare(
        results, metrics=benchmark.asked, all_pairs=all_pairs, examples=examples, seed=seed
    )
    warn(benchmark.split.warnings)
    warn_about(results, said=benchmark.split.warnings)
    first = next(iter(results.values()))
    if as_json:
        rows = [comparison.to_dict() for comparison in comparisons]
        about = {"task": first.task, "split": first.split, "n": first.n}
        show_json({"format": 1, **about, "signature": first.signature, "comparisons": rows})
        return
    gaps = [
        gap_table(c, first) for c in comparisons if c.metric == comparisons[0].metric and c.examples
    ]
    table = comparison_table(comparisons, first)
    show(table, *([] if format == "csv" else gaps), format=format)
