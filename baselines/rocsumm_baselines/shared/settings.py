"""A recipe's `[train]`, what its other sections have in common, and how a section is checked.

Each kind of model defines its `[data]`, `[model]` and `[decode]` in a `settings.py`: in its own
folder, or in `shared/lm/`.
"""

import difflib
import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeVar, cast

from pydantic import Field, ValidationError
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError, quote
from rocsumm.files.toml_file import parse_toml
from rocsumm.files.validation import STRICT, Text
from rocsumm.tasks import TASKS
from rocsumm.tasks.budgets import Budget

Section = TypeVar("Section")


@dataclass(frozen=True, config=STRICT)
class Training:
    """A recipe's `[train]`: the schedule, the optimiser, and how often to validate and save."""

    steps: int = Field(default=358_000, ge=1)
    """How many steps to train for, pre-training included."""
    pretrain_steps: int = Field(default=0, ge=0)
    """How many of the first steps are pre-training. Only SummAE and MeanSum take this setting."""
    batch_size: int = Field(default=64, ge=1)
    """How many examples a step reads, over all processes."""
    accumulate: int = Field(default=1, ge=1)
    """Each process reads its part of a batch in this many passes, to save memory."""
    learning_rate: float = Field(default=1e-3, ge=0)
    warmup_steps: int = Field(default=0, ge=0)
    """The learning rate rises linearly over this many steps."""
    decay_share: float = Field(default=0.0, ge=0, le=1)
    """The learning rate falls linearly to 0 over this last share of the steps."""
    clip_norm: float = Field(default=1.0, ge=0)
    """Gradients are scaled down to this norm. 0 leaves them as they are."""
    seed: int = Field(default=0, ge=0, le=2**31)
    precision: Literal["auto", "fp32"] = "auto"
    """`auto` trains in bf16 on a GPU that supports it, and otherwise in fp32."""
    cuda_graphs: bool = False
    """Whether to record the steps of SummAE or MeanSum as CUDA graphs, and replay them.

    It has an effect only on a GPU, with one process and `accumulate` at 1.
    """
    log_every: int = Field(default=200, ge=1)
    validate_every: int = Field(default=4000, ge=1)
    checkpoint_every: int = Field(default=4000, ge=1)
    patience: int = Field(default=25, ge=0)
    """Training stops after this many validations without a better score. 0 never stops early."""
    epochs: int = Field(default=0, ge=0)
    """Training lasts this many epochs or `steps`, whichever is longer."""
    optimizer: Literal["adam", "muon"] = "adam"
    """`muon` updates the hidden layers' matrices, and leaves the other weights to Adam."""
    muon_decay: float = Field(default=0.05, ge=0)
    """The weight decay of the matrices that Muon updates."""
    cpu_bf16: bool = False
    """Whether the precision `auto` also means bf16 on a CPU that supports it."""
    best_by: Literal["headline", "f1"] = "headline"
    """Which validation score chooses the best weights: `Family.metric`, or ROUGE-1 F1."""

    def steps_in_epoch(self, examples: int) -> int:
        """Return how many batches it takes to see this many examples."""
        return math.ceil(examples / self.batch_size)

    def for_examples(self, examples: int) -> "Training":
        """Return these settings with enough `steps` for `epochs` passes over the examples."""
        return replace(self, steps=max(self.steps, self.epochs * self.steps_in_epoch(examples)))

    def learning_rate_at(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0."""
        rising = (step + 1) / (self.warmup_steps + 1)
        falling = (self.steps - step) / max(self.decay_share * self.steps, 1)
        return self.learning_rate * min(1.0, rising, falling)


class DataSettings(Protocol):
    """What the `[data]` section of every recipe has."""

    @property
    def task(self) -> str:
        """The name of a built-in task, or the path of a task's folder."""


@dataclass(frozen=True, config=STRICT)
class SupervisedData:
    """The keys of `[data]` that choose the sources and summaries that a model learns from."""

    task: Text = "cnndm"
    """The name of a built-in task, or a task's folder."""
    budget: Text = "1%"
    """How much training data to use, such as `1%` or `1000`. `train.seed` chooses the examples.

    A task with no `training_size`, such as `sample` or ROCSumm, ignores it.
    """
    valid_articles: int = Field(default=500, ge=1)
    """How many documents of the validation split choose the best weights."""

    built_in_tasks: ClassVar[tuple[str, ...]] = ("cnndm", "sample")
    """The built-in tasks that `task` may name for this kind of model."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", resolve_task(self.task, self.built_in_tasks))
        # This only normalises the budget's spelling. Its size is checked when the data is read.
        object.__setattr__(self, "budget", Budget.parse(self.budget, total=10**9).name)


class ModelSettings:
    """The base class of every recipe's `[model]` section. It holds no setting itself."""

    def check_training(self, train: Training) -> None:
        """Raise an `InputError` if `[train]` asks for something that the model cannot do."""
        if train.pretrain_steps:
            self.check_pretraining()

    def check_pretraining(self) -> None:
        """Raise an `InputError` unless the model has an objective for `train.pretrain_steps`."""
        raise InputError("train.pretrain_steps must be 0: pre-train with a `pretrain` recipe")

    @property
    def delayed_steps(self) -> int:
        """How many steps pass after pre-training before the model trains on all its losses."""
        return 0

    def describe_base(self) -> str:
        """Name the pre-trained weights that the model starts from, for a leaderboard entry.

        The name is "None" if it starts from random weights.
        """
        return "None"


def resolve_task(task: str, built_in: Sequence[str]) -> str:
    """Return `data.task` as a run stores it: one of `built_in`, or a folder's absolute path.

    The folder is not read, since a trained run must open without it.
    """
    if task not in TASKS:
        return str(Path(task).expanduser().resolve())
    if task not in built_in:
        raise InputError(
            f"data.task is {quote(task)}, but must be one of {', '.join(built_in)}, or a folder; "
            "the chat-lora and bart recipes take any task"
        )
    return task


def parse_section(section_class: type[Section], name: str, table: Mapping[str, Any]) -> Section:
    """Build the settings of the section `[name]`. An error names the table's first wrong key."""
    try:
        return section_class(**table)
    except ValidationError as error:
        problem = error.errors()[0]
    if not problem["loc"]:  # the class's `__post_init__` raised it, with its own message
        raise problem["ctx"]["error"]
    key = str(problem["loc"][0])
    if problem["type"] == "unexpected_keyword_argument":
        known = [field.name for field in fields(cast(Any, section_class))]
        suggestions = difflib.get_close_matches(key, known, n=1) or known
        raise InputError(f"unknown key {quote(f'{name}.{key}')}; try {', '.join(suggestions)}")
    rule = problem["msg"].removeprefix("Input ")
    raise InputError(f"{name}.{key} is {quote(table[key])}, but {rule}")


def parse_value(text: str) -> Any:
    """Read the VALUE of `KEY=VALUE` as TOML. If it is not TOML, like a bare word, it stays text."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except InputError:
        return text
