"""The functions that `import rocsumm` offers. Their docstrings are the Python reference."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from rocsumm.errors import DataWarning, InputError
from rocsumm.files.locations import DataDir, Locations
from rocsumm.metrics.metric import Metric
from rocsumm.ratings.meta_evaluation import MetaEvaluation, meta_evaluate_file
from rocsumm.report.breakdown import by_metric
from rocsumm.report.comparison import Comparison, comparisons_of
from rocsumm.report.paper_table import PaperTable
from rocsumm.report.per_example import detailed_rows
from rocsumm.report.table import Table
from rocsumm.scoring.benchmark import Benchmark, check_standard_input
from rocsumm.scoring.lookup import find_system
from rocsumm.scoring.options import Options
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores
from rocsumm.tasks import TaskArgument, get_task
from rocsumm.tasks.documents import Example
from rocsumm.tasks.export import as_dataset, example_rows
from rocsumm.tasks.subsets import Subset, draw
from rocsumm.text.protocol import find_columns


def load(
    task: TaskArgument = "rocsumm", split: str = "test", *, data_dir: DataDir = None
) -> list[Example]:
    """Load a split as a list of `Example`s, in the order of `rocsumm data export`.

    - `task`: A built-in task's name (`rocsumm`, `cnndm` or `sample`), or your own task's folder.
    - `split`: The split's name, such as `test`, `valid` or `train`.
    - `data_dir`: A folder in which to look for the corpus, before `ROCSUMM_DATA` and the cache.
    """
    return list(get_task(task).load(split, Locations.from_environment(data_dir)).examples)


def load_dataset(
    task: TaskArgument = "rocsumm", split: str = "test", *, data_dir: DataDir = None
) -> Any:
    """Load a split as a `datasets.Dataset`, which is held in memory.

    Its columns are `id`, `text` and `references`, and `sentences` if the corpus marks them. The
    arguments are those of `load`.
    """
    chosen = get_task(task)
    name = chosen.split(split)
    examples, data_warnings = chosen.stream(name, Locations.from_environment(data_dir))
    rows = example_rows(examples, sentences=chosen.has_sentences, references=True)
    return as_dataset(rows, f"{chosen.title} {name}", data_warnings)


def subset(
    budget: str | int, seed: int = 0, *, task: TaskArgument = "cnndm", data_dir: DataDir = None
) -> Subset:
    """Draw a low-resource `Subset` of a training split. The draw is the same on every machine.

    - `budget`: A share of the split, such as `"1%"`, or a number of documents.
    - `seed`: Which subset of that size to draw. For one seed, larger subsets contain smaller ones.
    - `task`: `cnndm`, or the folder of your own task that has training summaries.
    - `data_dir`: A folder in which to look for the corpus first.
    """
    return draw(get_task(task), budget, seed, Locations.from_environment(data_dir))


def evaluate(
    predictions: object,
    *,
    task: TaskArgument | None = None,
    split: str = "test",
    limit: int | None = None,
    budget: str | int | None = None,
    references: object = None,
    sources: object = None,
    data_dir: DataDir = None,
    convention: str = "rouge-score",
    engine: str = "fast",
    novelty: bool = True,
    allow_missing: bool = False,
    strip_markers: bool = False,
    as_given: bool = False,
    tokenizer: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    reference_field: str | Sequence[str] | None = None,
    source_field: str | None = None,
    metrics: str | Metric | Sequence[str | Metric] = (),
) -> Result:
    """Score one system's predictions, as `rocsumm evaluate` does, and return a `Result`.

    The result's warnings are also raised through `warnings.warn`.

    What to score:

    - `predictions`: A mapping from id to text, a DataFrame, a `Dataset`, a list of records, or a
      list of texts in the order of `load`. Or else a system as the commands take it: a file, a
      folder with a file for each seed, an entry's folder, or a built-in's name such as `lead_3`.
    - `task`: A built-in task's name, or your own task's folder. The default is `rocsumm`. With
      `references` or `sources` it only picks the protocol, and the default scores whole summaries.
    - `split`: The task's split to score on.
    - `limit`: Score only this many documents, from the start of the split.
    - `budget`: Which runs to score, such as `"1%"`, of an entry that has several budgets.
    - `references`: Your own references in place of the task's data, in any form that `predictions`
      takes. In a list, strings are references, and `Path`s are files for the same documents.
    - `sources`: The texts that were summarized, in the same forms. With these and no `references`,
      the result has no ROUGE.
    - `data_dir`: A folder in which to look for the corpus first.

    How to score it:

    - `metrics`: Metrics to compute beside ROUGE. Each is a `Metric`, or a name such as `bertscore`.
    - `convention`: `rouge-score`, or `rouge155` to stem as the Perl scorer of older papers does.
    - `engine`: `fast`, or `reference` for Google's `rouge-score`. The scores are the same.
    - `tokenizer`: `ascii`, `unicode` or `characters`. The default is what the references need.
    - `language`: An ISO 639 code, such as `de`, for that language's stemmer and sentence splitter.
    - `novelty`: Whether to count the n-grams that the sources lack.
    - `as_given`: Score each prediction as it is, with no answer extracted and with its own line
      breaks, and do not check the predictions' order.
    - `allow_missing`: Score a missing prediction as 0, and leave out a document that has no
      reference. Otherwise both are errors.

    How to read files:

    - `text_field`, `id_field`: The fields that hold a summary and its id, if their names are not
      the usual ones. A field may be a path such as `choices.0.text`.
    - `reference_field`: The field of `references` that holds a reference, or a list of such fields.
    - `source_field`: The field that holds the text that was summarized.
    - `encoding`: The encoding of any text file that is not UTF-8. By default it is detected.
    - `strip_markers`: Remove special tokens, and sentence and subword markers, from references too.
    """
    options = Options(
        task=task,
        split=split,
        limit=limit,
        references=references,
        sources=sources,
        data_dir=data_dir,
        convention=convention,
        engine=engine,
        novelty=novelty,
        allow_missing=allow_missing,
        strip_markers=strip_markers,
        as_given=as_given,
        tokenizer=tokenizer,
        language=language,
        encoding=encoding,
        text_field=text_field,
        id_field=id_field,
        reference_field=reference_field,
        source_field=source_field,
        metrics=metrics,
    )
    check_standard_input(predictions, references, sources)
    benchmark = Benchmark.open(options, needs_references=False)
    if isinstance(predictions, str | os.PathLike):
        system = find_system(os.fspath(predictions), benchmark, split, budget)
        result = replace(system.score(benchmark), kind=system.kind)
    elif budget is not None:
        raise InputError("`budget` chooses among an entry's runs, so give the entry's folder")
    else:
        result = benchmark.evaluate(predictions)
    result = replace(result, detailed_rows=partial(detailed_rows, benchmark=benchmark))
    for message in result.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    return result


def meta_evaluate(
    ratings: object,
    *,
    task: TaskArgument = "cnndm",
    metrics: str | Metric | Sequence[str | Metric] = (),
    convention: str = "rouge-score",
    engine: str = "fast",
    tokenizer: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    id_field: str | None = None,
    system_field: str | None = None,
    text_field: str | None = None,
    source_field: str | None = None,
    reference_field: str | Sequence[str] | None = None,
    rating_field: str | Sequence[str] | None = None,
    score_field: str | Sequence[str] | None = None,
) -> MetaEvaluation:
    """Correlate metrics with people's ratings, as `rocsumm meta-evaluate` does.

    - `ratings`: A path, a DataFrame or a list of records, with a row for each rated summary. A row
      has `id`, `system`, `source`, `summary`, `references`, and `ratings` such as `{"fluency": 4}`.
    - `task`: The task whose protocol the summaries are scored by.
    - `metrics`: Metrics to test beside ROUGE. Each is a `Metric`, or a name such as `bertscore`.
    - `convention`, `engine`, `tokenizer`, `language`, `encoding`: As in `evaluate`.
    - `id_field`, `system_field`, `text_field`, `source_field`: The fields that hold the document's
      id, the system's name, the summary and the source, if their names are not the usual ones.
    - `reference_field`, `rating_field`: The fields that hold references and people's ratings. Each
      may be one name or a list.
    - `score_field`: Fields that hold a metric's scores already, to be tested as they are.

    Returns an object with `correlations` by (metric, rating, level), `table()` and `to_dict()`.
    """
    evaluation = meta_evaluate_file(**locals())  # it takes these same arguments
    for message in evaluation.warnings:
        warnings.warn(message, DataWarning, stacklevel=2)
    return evaluation


def compare(
    results: Mapping[str, Result],
    *,
    metrics: str | Sequence[str] = (),
    all_pairs: bool = False,
    examples: int = 3,
    seed: int = 0,
) -> list[Comparison]:
    """Test whether systems really differ, and return a `Comparison` for each metric and pair.

    - `results`: Each system's `Result`, by its name. All must be on the same data and protocol.
    - `metrics`: The columns to test, such as `rouge1.f1`, or `rouge1` for all three of its columns.
      The default is the task's headline and every added metric.
    - `all_pairs`: Test every two systems. By default the first is tested against each other one.
    - `examples`: How many of the documents that differ most each comparison keeps.
    - `seed`: The random seed of the bootstrap and of the permutation test.
    """
    return comparisons_of(Scores.named(results), _as_list(metrics), all_pairs, examples, seed)


def table(
    results: Mapping[str, Result | Sequence[Result]],
    *,
    metrics: str | Sequence[str] = (),
    against: str = "",
) -> Table:
    """Make a paper's main table, as `rocsumm table` does.

    - `results`: Each system's `Result` by its name, or a list with the result of each of its seeds.
    - `metrics`: The columns to show, such as `rouge2.f1`. The default is the task's headline,
      ROUGE-1 F1 and every added metric.
    - `against`: The name of one system. Scores that differ significantly from this system's are
      marked.

    Returns a table to print. Its `render("latex")` gives LaTeX, and likewise `markdown` and `csv`.
    """
    seeds = {
        name: [given] if isinstance(given, Result) else list(given)
        for name, given in results.items()
    }
    if not seeds or not all(seeds.values()):
        raise InputError("a table needs at least one system, and a result for each")
    first, *others = chain.from_iterable(seeds.values())
    for other in others:
        same_data = _table_signature(other) == _table_signature(first) and other.ids == first.ids
        if not same_data or other.added != first.added:
            raise InputError("a table needs results with one signature and the same metrics")
    if against and against not in seeds:
        raise InputError(f"no system {against!r} to test against; there are {', '.join(seeds)}")

    columns = [column for name in _as_list(metrics) for column in find_columns(name, first.columns)]
    scores = Scores.named({name: Result.of_seeds(group) for name, group in seeds.items()})
    systems = {system.name: system for system in scores}
    rival = systems[against] if against else None
    return PaperTable(scores, by_metric(scores, columns), against=rival).table()


def _table_signature(result: Result) -> str:
    """Return the signature that all results in one table must share.

    The human baselines have `refs:pairs`, which counts as `refs:mean` so that a table can show
    them.
    """
    return result.benchmark_signature.replace("|refs:pairs", "|refs:mean")


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
