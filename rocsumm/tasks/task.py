"""`Task`, the base class that says where a task's data is, and how it is scored and ranked."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from rocsumm.errors import InputError, quote
from rocsumm.files.locations import Locations
from rocsumm.tasks.budgets import Budget
from rocsumm.tasks.documents import Example, Split
from rocsumm.text.protocol import Protocol

LOW_RESOURCE = "low-resource"
"""The leaderboard track for models that were trained on a limited number of examples."""
_SPLIT_ALIASES = {"validation": "valid", "dev": "valid", "val": "valid"}


class Task(ABC):
    """A summarization data set, with the rules for scoring it and its leaderboard's settings.

    A subclass sets the attributes, and implements `find` and `read`. `load` accepts an alias of a
    split, such as `dev`. The other methods need its proper name, which `split` returns.
    """

    name: str
    """The task's name in `--task`, in signatures and in file names."""
    title: str
    """The task's name in tables and on the site."""
    about: str
    """A sentence or two that describe the task on the site."""
    credit: str
    """Who made the data, and its licence."""
    units = "documents"
    """What messages call the task's documents, such as "stories"."""
    splits: tuple[str, ...]
    """The splits that can be scored."""
    training_splits: tuple[str, ...] = ()
    """The splits that are only for training."""
    protocol: Protocol
    """The rules for scoring: how much of a prediction counts, its tokenizer, and which ROUGE."""
    prompt: str
    """The default prompt for a language model, with `{text}` for the document."""
    rank_by: str
    """The metric that the leaderboard ranks by, such as `rouge1.f1`."""
    tracks: tuple[str, ...]
    """The categories in which leaderboard entries compete, such as `zero-shot`."""
    has_sentences = False
    """Whether the corpus comes split into sentences. If not, a `Splitter` finds them."""
    publish_texts = False
    """Whether a site may show whole documents, and not only excerpts."""
    shows_examples = True
    """Whether a site may show any document, reference or prediction."""
    hides_references = False
    """Whether the test references are secret.

    It is true of a task after `rocsumm task publish`, and of the copy that the command writes.
    """
    is_participants_copy = False
    """Whether this is the copy that `rocsumm task publish` wrote, with no test references."""
    left_out: Collection[str] = ()
    """The ids of training documents that are in the test split too, and so are never trained on."""
    unranked: tuple[str, ...] = ("textrank",)
    """The baselines that the leaderboard shows for context, with no rank."""
    metric_documents: Mapping[str, int] = MappingProxyType({})
    """How many documents the leaderboard scores with each metric that runs a model.

    A metric that is not listed gets `scoring.scores.MOST_DOCUMENTS`.
    """
    ranks_only_fluent = False
    """Whether entries that fail the fluency check get no rank.

    Set it if a mere list of words would score well on `rank_by`.
    """
    supervised_split = "train"
    """The split whose summaries a supervised model is trained on."""
    folder: Path | None = None
    """The folder of a user's own task. It is None for a built-in task."""
    always_listed = True
    """Whether the site has a page for the task even when it has no entries."""

    @property
    def baselines(self) -> Mapping[str, tuple[str, ...]]:
        """The names of the task's baselines by family, such as `extract` in `rocsumm baselines`."""
        return {"extract": ("lead_3", "textrank", "extract_oracle")}

    @property
    def validation_split(self) -> str | None:
        """The split that training validates on, or None if the task has none."""
        return "valid" if "valid" in self.splits else None

    @property
    def argument(self) -> str:
        """The value of `--task` that selects this task."""
        return self.name

    def protocol_for(
        self, references: Sequence[Sequence[str]], tokenizer: str | None, language: str | None
    ) -> Protocol:
        """Return `protocol` with the tokenizer, stemmer and splitter that suit these references.

        A `tokenizer` or a `language` that the user named overrides what the references suggest.
        """
        return self.protocol.for_references(references, tokenizer, language)

    def entries(self, root: Path) -> Path:
        """Return the folder of this task's leaderboard entries, given that of all submissions."""
        return root / self.name

    @abstractmethod
    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's files that are on disk, if any, without downloading."""

    @abstractmethod
    def read(self, split: str, locations: Locations) -> Split:
        """Read a split by its proper name, and download it if need be."""

    def load(self, split: str, locations: Locations) -> Split:
        """Read a split by its name or by an alias such as `dev`."""
        return self.read(self.split(split), locations)

    def fetch(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's files, and download them first if need be."""
        self.load(split, locations)  # this also fills any cache, so the first evaluation is fast
        return self.find(split, locations)

    def stream(self, split: str, locations: Locations) -> tuple[Iterable[Example], tuple[str, ...]]:
        """Return a split's examples and its warnings. A large corpus may yield them lazily."""
        data = self.load(split, locations)
        return data.examples, data.warnings

    def count(self, split: str, locations: Locations) -> tuple[int, bool]:
        """Return a split's size on disk, and whether that differs from the official size."""
        data = self.load(split, locations)
        return len(data.examples), bool(data.warnings)

    def pinned_ids(self) -> Mapping[str, Sequence[str]]:
        """Return the document ids of each split, for the splits whose ids ship with the package."""
        return {}

    def split(self, name: str) -> str:
        """Return a split's proper name, such as `valid` for `dev`. Refuse an unknown one."""
        wanted = name.strip().lower()
        wanted = _SPLIT_ALIASES.get(wanted, wanted)
        known = self.splits + self.training_splits
        if wanted not in known:
            raise InputError(
                f"task {self.name} has no split {quote(name)}; choose from {', '.join(known)}"
            )
        return wanted

    def scored_split(self, name: str) -> str:
        """Return a split's proper name, and refuse a split that is only for training."""
        if self.split(name) not in self.splits:
            raise InputError(
                f"{self.name} {name} is for training and is not scored; "
                f"choose from {', '.join(self.splits)}"
            )
        return self.split(name)

    # To allow training on a part of the training split (a `Budget`), a task overrides
    # `training_size`, `read_ids` and `read_examples`.

    @property
    def training_size(self) -> int:
        """The official size of the training split, or 0 if it cannot be cut to a `Budget`."""
        return 0

    def read_ids(self, files: Sequence[Path]) -> list[str]:
        """Return the ids in the training files that `fetch` gave."""
        raise NotImplementedError

    def read_examples(self, files: Sequence[Path], only: Collection[str]) -> Iterable[Example]:
        """Return the examples of the training files whose ids are in `only`."""
        raise NotImplementedError

    def copy_warnings(self, split: str, size: int) -> tuple[str, ...]:
        """Return any warnings about a split's data on disk, given that it has `size` examples."""
        return ()

    def budget(self, given: str | int) -> Budget:
        """Parse an amount of training data, such as `1%` of the split or `100` examples."""
        if not self.training_size:
            raise InputError(f"{self.name} has no budgets, since it has no training summaries")
        return Budget.parse(given, self.training_size, self.units)

    def budget_size(self, name: str) -> int:
        """Return how many training examples a budget such as `1%` allows, or 0 for `""`."""
        return self.budget(name).size if name else 0
