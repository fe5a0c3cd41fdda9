"""Make a task's folder from a user's files, which are only read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from rocsumm.atomic import check_folder, write_files
from rocsumm.documents import Example
from rocsumm.errors import blame
from rocsumm.inputs import limits
from rocsumm.inputs.reading import Reading
from rocsumm.inputs.references import read_corpus
from rocsumm.reporting.formatting import count, quote
from rocsumm.tasks import TASKS
from rocsumm.tasks.custom import FORMAT, PROTOCOLS, SETTINGS, task_name

_DATA = "splits"
_TEMPLATE = """\
format = {format}
title = {title}
about = ""   # a sentence or two, for the site
credit = ""  # who made the data, and its licence
protocol = "{protocol}"  # "cnndm" scores whole summaries; "rocsumm" one sentence of up to 20 words
rank_by = "{rank_by}"
publish_texts = false  # the site shows excerpts of the documents, unless this is true

[splits]  # paths from this folder
{splits}"""


@dataclass(frozen=True)
class Made:
    examples: Mapping[str, Sequence[Example]]
    accounts: list[str]
    warnings: list[str]


def init_task(
    folder: Path, sources: Mapping[str, object], reading: Reading, protocol: str, *, force: bool
) -> Made:
    """Check each split's source, and write `task.toml` with a copy of the data."""
    name, files = task_name(folder), {split: f"{_DATA}/{split}.jsonl" for split in sources}
    corpus = read_corpus(sources, reading, unlabelled=["train"])
    examples = {split: found for split, (found, _) in corpus.items()}
    contents = {folder / files[split]: _lines(found) for split, found in examples.items()}
    contents[folder / SETTINGS] = _TEMPLATE.format(  # last: it marks a task
        format=FORMAT,
        title=json.dumps(name, ensure_ascii=False),
        protocol=protocol,
        rank_by=PROTOCOLS[protocol].headline[0],
        splits="".join(f'{split} = "{file}"\n' for split, file in files.items()),
    )
    # People edit these files, so only one that is just what would be written counts as ours.
    check_folder(
        contents,
        lambda path: path.read_bytes() == contents[path].encode("utf-8", "backslashreplace"),
        force=force,
        instead="is there already, with other content",
    )
    write_files(contents)
    warnings = list(_doubts(examples))
    if name.lower() in TASKS:
        warnings.append(f"--task {name} means the built-in task. For yours, write ./{name}.")
    return Made(examples, [account for _, account in corpus.values()], warnings)


def _lines(examples: Sequence[Example]) -> str:
    lines = []
    for example in examples:
        row = {"id": example.id, "text": example.text, "references": example.references}
        lines.append(json.dumps(row, ensure_ascii=False) + "\n")
        limits.check_line(lines[-1], f"the document {quote(example.id)} with its references")
    text = "".join(lines)
    with blame("a split, as JSON Lines"):
        limits.check_size(len(text.encode("utf-8", "backslashreplace")))
    return text


def _doubts(examples: Mapping[str, Sequence[Example]]) -> Iterator[str]:
    def words(example: Example) -> str:
        return " ".join(example.text.casefold().split())

    for earlier, later in combinations(examples, 2):
        seen = {words(example): example.id for example in examples[earlier]}
        if both := [(e.id, seen[words(e)]) for e in examples[later] if words(e) in seen]:
            yield (
                f"{count(len(both), 'document')} of {later} also in {earlier}, such as "
                f"{quote(both[0][0])}, which there is {quote(both[0][1])}. Scores on {later} will "
                "be too high."
            )
    training = examples.get("train", ())
    if bare := sum(not example.references for example in training):
        yield (
            f"{count(bare, 'training document')} of {len(training):,} with no summary. Only SummAE "
            "and MeanSum learn from those."
        )
