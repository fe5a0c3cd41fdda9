from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn, warn_about
from rocsumm.evaluation.benchmark import Benchmark, check_standard_input, system_names
from rocsumm.evaluation.comparison import compare, comparison_table, gap_table
from rocsumm.evaluation.result import heading


@click.command("compare")
@click.argument("a", type=options.SOURCE)
@click.argument("b", type=options.SOURCE, nargs=-1, required=True)
@options.data
@options.reading
@options.scoring
@click.option(
    "--metric",
    multiple=True,
    shell_complete=options.completing(lambda task: task.protocol.metrics),
    help="Such as rouge1.f1.  [default: the headline]",
)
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
    metric: tuple[str, ...],
    all_pairs: bool,
    examples: int,
    seed: int,
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Test whether system A really differs from each B.

    They are files of predictions. `rocsumm baselines extract --output-dir preds` writes ours.

    \b
    Example:
      rocsumm compare mine.jsonl preds/extract_1.jsonl preds/extract_5.jsonl
    """
    check_standard_input(a, *b, given["references"])
    benchmark = Benchmark.open(**given, novelty=False, tell=note)
    results = {name: benchmark.evaluate(file) for name, file in system_names([a, *b]).items()}
    comparisons = compare(
        results, metrics=metric, all_pairs=all_pairs, examples=examples, seed=seed
    )
    warn(benchmark.split.warnings)
    warn_about(results, said=benchmark.split.warnings)
    first = next(iter(results.values()))
    if as_json:
        rows = [comparison.to_dict() for comparison in comparisons]
        about = {"task": first.task, "split": first.split, "n": first.n}
        show_json({"format": 1, **about, "signature": first.signature, "comparisons": rows})
        return
    gaps = [gap_table(c) for c in comparisons if c.metric == comparisons[0].metric and c.examples]
    table = comparison_table(comparisons, heading(first), first.signature)
    show(table, *([] if format == "csv" else gaps), format=format)
