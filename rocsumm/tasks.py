"""The benchmarks, and the rules that each is scored by."""

from dataclasses import dataclass, replace

from rocsumm.errors import InputError
from rocsumm.phrases import quote

MEASURES = ("precision", "recall", "f1")
CONVENTIONS = {"rouge-score": "porter", "rouge155": "rouge155"}  # and the stemmer of each
_SPLIT_ALIASES = {"validation": "valid", "dev": "valid", "val": "valid"}


@dataclass(frozen=True)
class Protocol:
    """Everything besides the data that decides a score."""

    variants: tuple[str, ...]
    headline: tuple[str, ...]
    clip_words: int | None
    """Score the first sentence, cut to this many words. None scores the whole text."""
    stemmer: str = "porter"
    reference_rule: str = "mean"
    version: int = 1

    @property
    def metrics(self) -> tuple[str, ...]:
        """Names such as `rouge1.recall`, in the order of a result's columns."""
        return tuple(f"{variant}.{measure}" for variant in self.variants for measure in MEASURES)

    def by_convention(self, name: str) -> "Protocol":
        if name not in CONVENTIONS:
            raise InputError(f"no convention {quote(name)}; choose from {', '.join(CONVENTIONS)}")
        return replace(self, stemmer=CONVENTIONS[name])

    def metric(self, name: str) -> str:
        """The proper spelling of a metric that a user typed."""
        for metric in self.metrics:
            if metric.lower() == name.strip().lower():
                return metric
        raise InputError(f"no metric {quote(name)}; choose from {', '.join(self.metrics)}")


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    splits: tuple[str, ...]
    """The splits that can be scored."""
    training_splits: tuple[str, ...]
    protocol: Protocol
    tracks: tuple[str, ...]

    def split(self, name: str) -> str:
        """The proper name of one of this task's splits."""
        wanted = name.strip().lower()
        wanted = _SPLIT_ALIASES.get(wanted, wanted)
        known = self.splits + self.training_splits
        if wanted not in known:
            raise InputError(
                f"task {self.name} has no split {quote(name)}; choose from {', '.join(known)}"
            )
        return wanted

    def scored_split(self, name: str) -> str:
        if self.split(name) not in self.splits:
            raise InputError(
                f"{self.name} {name} is for training and is not scored; "
                f"choose from {', '.join(self.splits)}"
            )
        return self.split(name)


_ONE_SENTENCE = Protocol(
    variants=("rouge1", "rouge2", "rougeL"),
    headline=("rouge1.recall", "rougeL.recall"),
    clip_words=20,
)
_STORY_TRACKS = ("zero-shot", "pretrained", "supervised")

TASKS = {
    task.name: task
    for task in (
        Task(
            name="rocsumm",
            title="ROCSumm",
            splits=("test", "valid"),
            training_splits=("train", "train95"),
            protocol=_ONE_SENTENCE,
            tracks=_STORY_TRACKS,
        ),
        Task(
            name="cnndm",
            title="CNN/DailyMail",
            splits=("test", "test-500", "valid"),
            training_splits=("train",),
            protocol=Protocol(
                variants=("rouge1", "rouge2", "rougeLsum"),
                headline=("rouge1.f1", "rouge2.f1", "rougeLsum.f1"),
                clip_words=None,
            ),
            tracks=("low-resource", "open"),
        ),
        Task(
            name="sample",
            title="Sample (model-written)",
            splits=("test",),
            training_splits=(),
            protocol=_ONE_SENTENCE,
            tracks=_STORY_TRACKS,
        ),
    )
}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"no task {quote(name)}; choose from {', '.join(TASKS)}")
    return TASKS[name]
