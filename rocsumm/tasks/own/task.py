"""A user's own task: a folder with `task.toml`, and the data beside it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rocsumm.errors import InputError, check_format, count, naming_source, quote
from rocsumm.files.locations import Locations
from rocsumm.files.toml_file import read_toml
from rocsumm.tasks.documents import Example, Split
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.unusable_references import has_letter_or_digit
from rocsumm.tasks.prompts import BY_PROTOCOL
from rocsumm.tasks.task import LOW_RESOURCE, Task
from rocsumm.text.protocol import FULL_LENGTH, ONE_SENTENCE, Protocol, find_column, language_code
from rocsumm.text.tokens import UNICODE

FORMAT = 1
"""The version of the format of `task.toml`."""
SETTINGS = "task.toml"
"""The name of the file that makes a folder a task."""
PROTOCOLS = {"cnndm": FULL_LENGTH, "rocsumm": replace(ONE_SENTENCE, clips_at_any_stop=False)}
"""The scoring rules for each value of `protocol` in `task.toml`.

`rocsumm` scores the first sentence. Unlike on ROCSumm itself, "Mr." does not end that sentence.
"""
HIDE_REFERENCES = "hide_references"
"""The key of `task.toml` that marks the test references as secret. `task publish` sets it."""
PARTICIPANTS_COPY = "participants_copy"
"""The key of `task.toml` that marks the copy with no test references that `task publish` writes."""
SPLITS = ("train", "valid", "test")
_NAME = re.compile(r"\w[\w .+-]{0,79}")  # it goes into signatures, file names and links


class CustomTask(Task):
    """The task in a folder that `rocsumm task init` made. Each split is read on first use."""

    tracks = ("zero-shot", LOW_RESOURCE, "open")
    unranked = ()
    folder: Path

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = task_name(folder)
        with naming_source(str(folder / SETTINGS)):
            settings = _read_settings(folder / SETTINGS)
            protocol_name = settings.get("protocol", "cnndm")
            self._base_protocol = PROTOCOLS[protocol_name]
            rank_by = settings.get("rank_by", self._base_protocol.headline[0])
            self.rank_by = find_column(rank_by, self._base_protocol.metrics)
            self._tokenizer = settings.get("tokenizer")
            self._language = settings.get("language")
            language_code(self._language or "en")  # refuses an unknown language
        self.prompt = settings.get("prompt") or BY_PROTOCOL[protocol_name]
        self.title = settings.get("title") or self.name
        self.about = settings.get("about", "")
        self.credit = settings.get("credit", "")
        self.is_participants_copy = settings.get(PARTICIPANTS_COPY, False)
        self.hides_references = settings.get(HIDE_REFERENCES, False) or self.is_participants_copy
        # Predictions, an oracle's choices and each document's score could all reveal references.
        self.publish_texts = settings.get("publish_texts", False) and not self.hides_references
        self.shows_examples = self.publish_texts
        self._files = {split: folder / file for split, file in settings["splits"].items()}
        self.splits = tuple(split for split in ("test", "valid") if split in self._files)
        self.training_splits = ("train",) if "train" in self._files else ()
        self._examples: dict[str, tuple[Example, ...]] = {}

    @cached_property
    def protocol(self) -> Protocol:  # type: ignore[override]
        """The task's scoring rules, with the tokenizer that suits the test split's references.

        If the test file is absent, as it may be in training, valid or train is used instead. They
        also come first in a copy from `task publish`, whose test split has only sources, which may
        be in another language than the summaries.
        """
        order = ("test", "valid", "train")
        if self.is_participants_copy:
            order = ("valid", "train", "test")
        on_disk = [split for split in order if self._is_on_disk(split)]
        examples = self._read(on_disk[0] if on_disk else "test")
        texts = [example.references or (example.text,) for example in examples]
        return self.protocol_for(texts, None, None)

    def protocol_for(
        self, references: Sequence[Sequence[str]], tokenizer: str | None, language: str | None
    ) -> Protocol:
        """Return the scoring rules that suit these references.

        `tokenizer` and `language`, if given, override those in `task.toml`.
        """
        return self._base_protocol.for_references(
            references, tokenizer or self._tokenizer, language or self._language
        )

    @property
    def baselines(self) -> Mapping[str, tuple[str, ...]]:
        """The names of the baselines that work on any data."""
        extract = ("lead_1", "lead_3", "textrank", "extract_oracle")
        return {"extract": extract, "human": ("human_average",)}

    @property
    def argument(self) -> str:
        """The task's folder as an absolute path, which is the value for `--task`."""
        return str(self.folder.resolve())

    def entries(self, root: Path) -> Path:
        """Return `root` itself as the folder of the task's leaderboard entries.

        It has no subfolder named after the task, so the task can be renamed.
        """
        return root

    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's file, if it is there."""
        return [self._files[split]] if self._is_on_disk(split) else []

    def read(self, split: str, locations: Locations) -> Split:
        """Read a split. Training documents that are also in the test split are left out."""
        left_out = self.left_out if split == "train" else ()
        examples = tuple(
            example.split_by(self.protocol.splitter)
            for example in self._read(split)
            if example.id not in left_out
        )
        return Split(self.name, split, examples, self.copy_warnings(split, len(examples)))

    @cached_property
    def left_out(self) -> Collection[str]:  # type: ignore[override]
        """The ids of the training documents whose text is in the test split too."""
        if not (self.training_splits and self._is_on_disk("test")):
            return ()
        tested = set(map(same_text_key, self._read("test")))
        return {example.id for example in self._read("train") if same_text_key(example) in tested}

    def count(self, split: str, locations: Locations) -> tuple[int, bool]:
        """Return the number of examples in a split, which for a user's task is never partial."""
        return len(self.load(split, locations).examples), False

    def copy_warnings(self, split: str, size: int) -> tuple[str, ...]:
        """Return a warning about the split's data, if there is one.

        For train, it counts the documents that are left out for being in test too. For the other
        splits, it counts the references that have no letter or digit.
        """
        if split == "train":
            documents = count(len(self.left_out), "training document")
            return (f"Left out {documents} that test has too.",) if self.left_out else ()
        unusable = []
        for example in self._read(split):
            unusable += [text for text in example.references if not has_letter_or_digit(text)]
        if not unusable:
            return ()
        references = count(len(unusable), "reference")
        return (f"{self._files[split].name} has {references} with no letter or digit.",)

    @property
    def training_size(self) -> int:
        """The number of documents in the training file, including any that test has too."""
        return len(self._read("train")) if self.training_splits else 0

    def read_ids(self, files: Sequence[Path]) -> list[str]:
        """Return the ids of all the training documents."""
        return [example.id for example in self._read("train")]

    def read_examples(self, files: Sequence[Path], only: Collection[str]) -> Iterable[Example]:
        """Return the training examples whose ids are in `only`."""
        return (example for example in self._read("train") if example.id in only)

    def stored_splits(self) -> dict[str, tuple[Example, ...]]:
        """Return all the examples in each split's file, even training documents also in test."""
        return {split: self._read(split) for split in SPLITS if split in self._files}

    def _is_on_disk(self, split: str) -> bool:
        return split in self._files and self._files[split].exists()

    def _read(self, split: str) -> tuple[Example, ...]:
        """Return all the examples in a split's file, which is read only once."""
        if split not in self._examples:
            path = self._files[split]
            if not path.exists():
                raise InputError(f"{self.folder / SETTINGS}: the {split} split {path} is not there")
            from rocsumm.tasks.own.references import read_corpus

            corpus = read_corpus({split: path}, ReadOptions(), unlabelled=["train"], stored=True)
            examples, _ = corpus[split]
            self._examples[split] = tuple(examples)
        return self._examples[split]


def same_text_key(example: Example) -> bytes:
    """Return a key that is equal for documents that differ only in spacing, case or punctuation."""
    return text_key(example.text)


def text_key(text: str) -> bytes:
    """Return a text's letters and digits in lower case, or the whole text if it has none."""
    letters_and_digits = UNICODE.spaced(text).replace(b" ", b"")
    return letters_and_digits or text.encode("utf-8", "replace")


def task_name(folder: Path) -> str:
    """Return a task's name, which is its folder's. Refuse one that is unsafe in a link or path."""
    name = folder.resolve().name
    if not _NAME.fullmatch(name):
        raise InputError(
            f"a task is called after its folder, and {quote(name)} cannot be a name. Use up to 80 "
            "letters, digits, spaces, '.', '_' and '-'"
        )
    return name


def _read_settings(path: Path) -> dict[str, Any]:
    """Read and check `task.toml`."""
    # The schema is defined here because pydantic is slow to import, and built-in tasks need none.
    from rocsumm.files.validation import Checked, rule, text

    class Settings(Checked, frozen=True):
        """The keys of `task.toml`."""

        format: int = rule(str(FORMAT))
        title: str = text(200)
        about: str = text(2000)
        credit: str = text(2000)
        protocol: Literal["cnndm", "rocsumm"] = rule('"cnndm" or "rocsumm"', None)
        tokenizer: Literal["ascii", "unicode", "characters"] = rule(
            '"ascii", "unicode" or "characters"', None
        )
        language: str = rule('a code, such as "de"', None)
        prompt: str = text(20_000)
        rank_by: str = rule('a metric, such as "rouge2.f1"', None)
        publish_texts: bool = rule("true or false", False)
        hide_references: bool = rule("true or false", False)
        participants_copy: bool = rule("true or false", False)
        splits: dict[Literal["train", "valid", "test"], str] = rule(
            'a table that names the files of test, valid and train, such as test = "test.jsonl"'
        )

    table = read_toml(path)
    check_format(table.get("format", FORMAT), FORMAT)
    if problems := Settings.problems(table):
        raise InputError(*problems.values())
    if "test" not in table["splits"]:
        raise InputError('[splits] has no `test`; add one, such as test = "test.jsonl"')
    return table
