"""Low-resource CNN/DailyMail: learn to summarize news from a small part of the training data."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from rocsumm.data import articles, cnndm
from rocsumm.data.bundled import pinned
from rocsumm.data.locations import Locations
from rocsumm.documents import Example, Split
from rocsumm.tasks.protocol import FULL_LENGTH
from rocsumm.tasks.task import LOW_RESOURCE, Task


class CnnDailyMail(Task):
    name = "cnndm"
    title = "CNN/DailyMail"
    about = (
        "Learn to summarize news from as little as 1% of the training data. Subsets follow from "
        "the article ids, so everyone trains on the same ones."
    )
    credit = (
        "Articles and highlights belong to CNN and the Daily Mail. Data set: Hermann et al. "
        "(2015); See, Liu and Manning (2017)."
    )
    units = "articles"
    splits = ("test", "test-500", "valid")
    training_splits = ("train",)
    protocol = FULL_LENGTH
    rank_by = "rouge2.f1"
    tracks = (LOW_RESOURCE, "open")
    metric_documents = MappingProxyType({"faithfulness": 100})

    def find(self, split: str, locations: Locations) -> list[Path]:
        return cnndm.find(split, locations)

    def fetch(self, split: str, locations: Locations) -> list[Path]:
        return cnndm.fetch(split, locations)

    def read(self, split: str, locations: Locations) -> Split:
        examples = cnndm.read(split, locations)
        return Split(self.name, split, examples, self.copy_warnings(split, len(examples)))

    def stream(self, split: str, locations: Locations) -> tuple[Iterable[Example], tuple[str, ...]]:
        if split not in self.training_splits:
            return super().stream(split, locations)
        warnings = self.copy_warnings(split, cnndm.size(split, locations))
        return articles.read_examples(self.fetch(split, locations)), warnings

    def count(self, split: str, locations: Locations) -> tuple[int, bool]:
        size = cnndm.size(split, locations)
        return size, size != cnndm.official_size(split)

    def pinned_ids(self) -> Mapping[str, Sequence[str]]:
        # The smaller split comes first, so that ids in both are said to be its own.
        return {split: pinned(self.name, f"{split}.ids") for split in ("test-500", "test")}

    @property
    def training_size(self) -> int:
        return cnndm.official_size("train")

    def read_ids(self, files: Sequence[Path]) -> list[str]:
        return articles.read_ids(files)

    def read_examples(self, files: Sequence[Path], only: Collection[str]) -> Iterable[Example]:
        return articles.read_examples(files, only=only)

    def copy_warnings(self, split: str, size: int) -> tuple[str, ...]:
        if size == (official := cnndm.official_size(split)):
            return ()
        kind = "a partial copy" if size < official else "not the official copy"
        return (
            f"This is {kind} of cnndm {split}: {size:,} articles where the official split has "
            f"{official:,}. What comes from it is not comparable with other work.",
        )
