"""Write the file of `evaluate --per-example`: each summary's scores, failures and texts."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rocsumm.files.atomic import write_jsonl, write_text
from rocsumm.metrics.failures import FailureRates
from rocsumm.metrics.metric import Metric
from rocsumm.metrics.novelty import novelty
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import FORMAT, Result
from rocsumm.scoring.scores import Scores
from rocsumm.text import escaping

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def write_per_example(
    scores: Scores, benchmark: Benchmark, path: Path, *, with_texts: bool
) -> None:
    """Write a row for each system, seed and document: as CSV or TSV by extension, or JSON Lines.

    If there are several systems or seeds, each row names its own. `with_texts` adds each
    document's source and references, and the summary's novelty.
    """
    several = len(scores) > 1 or scores.first.seed_count > 1
    rows = []
    for system, result in scores.items():
        for seed, seed_result in result.numbered_seeds:
            whose = {"system": system.label, "seed": seed} if several else {}
            for row in _rows(seed_result, benchmark, with_texts):
                rows.append({**whose, **row, "format": FORMAT})
    if any("ending" in row for row in rows):  # give every row the field, as its last column
        for row in rows:
            row["ending"] = row.pop("ending", "")

    if delimiter := _DELIMITERS.get(path.suffix.lower()):
        write_text(path, _delimited(rows, delimiter))
    else:
        write_jsonl(path, rows)


def detailed_rows(result: Result, benchmark: Benchmark) -> list[dict[str, Any]]:
    """Return the rows of `Result.to_rows`, with the fields that `--per-example --with-texts` adds.

    Those are the source, the references, the novelty, and findings such as unsupported names.
    """
    benchmark = benchmark.only(result.ids)
    rows = []
    for number, seed_result in result.numbered_seeds:
        whose = {"seed": number} if result.mean_of else {}
        rows += [whose | row for row in _rows(seed_result, benchmark, with_texts=True)]
    return rows


def _rows(result: Result, benchmark: Benchmark, with_texts: bool) -> list[dict[str, Any]]:
    """One seed's rows, with what the metrics found in each summary, such as unsupported names."""
    rows = result.to_rows()
    metrics: dict[str, Metric] = {}
    if all(benchmark.sources):  # these findings are cheap, so they are there without being asked
        metrics[FailureRates.name] = FailureRates(result.protocol)
    metrics |= {metric.name: metric for metric in benchmark.metrics}
    for metric in metrics.values():
        findings = metric.findings(predictions=result.clipped, sources=benchmark.sources)
        for name, values in findings.items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value

    if with_texts:
        for row, example in zip(rows, benchmark.split.examples, strict=True):
            row["source"] = example.text
            row["references"] = list(example.references)
            shares = novelty([(row["summary"], example.text)], result.protocol.tokenizer) or {}
            for n in (1, 2, 3, 4):
                row[f"novelty.{n}"] = shares.get(n)
    return rows


def _delimited(rows: Sequence[Mapping[str, object]], delimiter: str) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    writer.writerow(rows[0].keys())
    writer.writerows(map(_cell, row.values()) for row in rows)
    return stream.getvalue()


def _cell(value: object) -> object:
    """A value as a spreadsheet's cell: a list becomes JSON, and no text runs as a formula."""
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False)
    return escaping.spreadsheet(value) if isinstance(value, str) else value
