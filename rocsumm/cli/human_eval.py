"""The commands `rocsumm human-eval prepare` and `rocsumm human-eval analyze`."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn
from rocsumm.errors import InputError, count
from rocsumm.files.atomic import write_jsonl
from rocsumm.files.locations import Locations
from rocsumm.ratings.analysis import coverage_warnings, preference_table, preferences
from rocsumm.ratings.answers import Answers, read_answers
from rocsumm.ratings.batch import page_name, rating_study, write_study, writing_study
from rocsumm.ratings.export import rated_rows
from rocsumm.ratings.study import HUMAN, Key
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.lookup import open_systems
from rocsumm.scoring.options import Options
from rocsumm.tasks import Task, get_task
from rocsumm.tasks.documents import Document
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.references import read_documents

KEY_FILE = "key.json"
"""The default name of a study's key, the file that says which system wrote which summary."""
FORMAT = 1
"""The version of the JSON that `analyze --json` prints."""


@click.group("human-eval")
def command() -> None:
    """Run a side-by-side rating study, or collect summaries.

    \b
    Example:
      rocsumm human-eval prepare mine.jsonl theirs.jsonl --output study
      rocsumm human-eval analyze answers-*.csv --key study/key.json
    """


@command.command()
@click.argument("files", metavar="[A B]", type=options.SOURCE, nargs=-1)
@click.option("--output", type=options.FOLDER, required=True, help="The folder to write to.")
@click.option(
    "--key", type=options.FILE, help=f"Where to write the key.  [default: OUTPUT/{KEY_FILE}]"
)
@click.option(
    "--n", type=click.IntRange(min=1), help="Documents.  [default: 100; all to --collect]"
)
@click.option(
    "--raters", type=click.IntRange(min=1), default=3, show_default=True, help="For each document."
)
@click.option("--clip", "clipped", is_flag=True, help="Show only the part that ROUGE scores.")
@click.option("--collect", is_flag=True, help="Ask people to write summaries, not to rate them.")
@click.option("--documents", type=options.SOURCE, help="To --collect on your own `id` and `text`.")
@options.force
@options.seed
@options.data_or_references
def prepare(
    files: tuple[str, ...],
    output: Path,
    key: Path | None,
    n: int | None,
    raters: int,
    clipped: bool,
    collect: bool,
    documents: str | None,
    force: bool,
    seed: int,
    **data: Any,
) -> None:
    """Write a blinded, shuffled batch of two systems' summaries.

    A and B are systems, as `evaluate` takes them, or `human` for each document's first reference.

    \b
    Example:
      rocsumm human-eval prepare mine.jsonl human --output study
      rocsumm human-eval prepare --collect --split valid --n 50 --output writing
    """
    systems_needed = 0 if collect else 2
    if len(files) != systems_needed or (documents and not collect):
        raise click.UsageError("Give two systems, A and B, or else --collect.")
    keys = {}
    if collect:
        task = data["task"] or get_task("rocsumm")
        sources = _documents_to_summarize(documents, task, data)
        study_files = writing_study(sources, task, n=n, seed=seed)
    else:
        benchmark, systems = _read_systems(files, data)
        warn(benchmark.split.warnings)
        if clipped:
            clip = benchmark.protocol.clip
            for name, summaries in systems.items():
                systems[name] = {id: clip(text) for id, text in summaries.items()}
        study_files, study_key = rating_study(
            systems, benchmark.split, n=n, seed=seed, raters=raters
        )
        keys[key or output / KEY_FILE] = study_key.to_json()
    write_study(output, study_files, keys, force=force)
    note(f"Send {output / page_name(collect)} to {raters} people. It works offline.")
    for path in keys:
        note(f"Keep {path} from the raters: it says which system is which.")


def _documents_to_summarize(
    file: str | None, task: Task, data: Mapping[str, Any]
) -> Sequence[Document]:
    """Read the documents for `--collect`, which people will write summaries of.

    They come from `--documents`, or else the first `--references` file, or else the task's split.
    """
    if not file and data["references"]:
        file = data["references"][0]
    if not file:
        return task.load(data["split"], Locations.from_environment(data["data_dir"])).documents
    reading = ReadOptions(
        id_field=data["id_field"], source_field=data["source_field"], encoding=data["encoding"]
    )
    documents, input_note = read_documents(file, reading)
    note(input_note)
    return documents


def _read_systems(
    arguments: Sequence[str], data: Mapping[str, Any]
) -> tuple[Benchmark, dict[str, dict[str, str]]]:
    """Open the benchmark, and map each system's name to its summaries by id, with A first."""
    human_places = []
    others = []
    for place, argument in enumerate(arguments):
        if argument == HUMAN and not Path(argument).exists():
            human_places.append(place)
        else:
            others.append(argument)
    benchmark, opened = open_systems(
        others, Options(on_read=note, **data), taken=[HUMAN] if human_places else []
    )
    if human_places:
        benchmark.require_references(f"the system {HUMAN}")
    if len(opened) > len(others):
        names = ", ".join(system.label for system in opened)
        raise InputError(f"a study takes two systems, but these are {names}; name files")

    systems = []
    for system in opened:
        seeds = system.read(benchmark)
        if len(seeds) > 1:
            warn([f"{system.label} has {len(seeds)} seeds; people will see the first."])
        systems.append((system.label, seeds[0].texts))
    # If both systems are `human`, the second needs another name.
    for place, name in zip(human_places, (HUMAN, f"{HUMAN}'"), strict=False):
        references = {example.id: example.references[0] for example in benchmark.split.examples}
        systems.insert(place, (name, references))
    return benchmark, dict(systems)


@command.command()
@click.argument("results", type=options.SOURCE, nargs=-1, required=True)
@click.option(
    "--key",
    "key_files",
    type=options.FILE,
    multiple=True,
    help=f"A study's key; repeat it for several.  [default: {KEY_FILE} beside the results]",
)
@click.option(
    "--export", type=options.FILE, metavar="OUT", help="Write the ratings for `meta-evaluate`."
)
@click.option("--task", type=options.TASK, help="With --export: your own task, for its references.")
@options.references("With --export: the references that the study was prepared with.")
@options.data_dir
@options.output
def analyze(
    results: tuple[str, ...],
    key_files: tuple[Path, ...],
    export: Path | None,
    as_json: bool,
    format: str,
    **data: Any,
) -> None:
    """Unblind ratings, and test which system people prefer.

    RESULTS are the files that the rating page saves, or results in Mechanical Turk's layout.

    \b
    Example:
      rocsumm human-eval analyze answers-*.csv --key study/key.json --format latex
    """
    default_key = Path(results[0]).parent / KEY_FILE
    if not key_files and not default_key.is_file():
        raise InputError(f"there is no {default_key}; name the study's key with --key")
    keys = [Key.read(path) for path in dict.fromkeys(key_files or [default_key])]
    answers = read_answers(results, keys)
    _note_what_was_read(answers)
    comparisons = []
    warnings = list(answers.warnings)
    for key in keys:
        comparisons += preferences(key, answers)
        warnings += coverage_warnings(key, answers)
    if export:
        rows, export_warnings = rated_rows(keys, answers, **data)
        write_jsonl(export, rows)
        warnings += export_warnings
        task = data["task"].argument if data["task"] else keys[0].task
        note(f"Next: {shlex.join(['rocsumm', 'meta-evaluate', str(export), '--task', task])}")
    warn(warnings)
    if as_json:
        as_dicts = [asdict(comparison) for comparison in comparisons]
        show_json({"format": FORMAT, "comparisons": as_dicts, "warnings": warnings})
    else:
        show(preference_table(comparisons), format=format)


def _note_what_was_read(answers: Answers) -> None:
    raters = {rater for by_rater in answers.ratings.values() for rater in by_rater}
    total = sum(map(len, answers.ratings.values()))
    note(f"Read {count(total, 'rating')} by {count(len(raters), 'rater')}.")
    if answers.non_unicode_files:
        note(f"Read {', '.join(answers.non_unicode_files)}.")
