"""The settings that all models with a `transformers` network have: `[data]` and `[decode]`."""

from collections.abc import Sequence

from pydantic import Field
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.files.locations import Locations
from rocsumm.files.validation import STRICT, Text
from rocsumm.tasks import Task
from rocsumm_baselines.shared.private_paths import without_path
from rocsumm_baselines.shared.settings import ModelSettings, SupervisedData

_MOST_SUMMARY_TOKENS = 400  # so that a context of 1,024 tokens still has room for a source
_SPARE_SUMMARY_TOKENS = 8


@dataclass(frozen=True, config=STRICT)
class Framing:
    """The keys of `[data]` that say how a source and its summary become a prompt and a target."""

    source_tokens: int = Field(default=750, ge=1)
    """The model reads at most this many of a source's tokens."""
    target_tokens: int = Field(default=100, ge=1)
    """The model is trained on at most this many of a summary's tokens."""
    delimiter: Text = "\nTL;DR:"
    """The text that follows the source."""


@dataclass(frozen=True, config=STRICT)
class ArticleData(SupervisedData, Framing):
    """The `[data]` of a network that learns from sources and their summaries."""


class LanguageModelSettings(ModelSettings):
    """The base class of the `[model]` of a network from `transformers`."""

    base: str
    revision: str
    dropout: float

    @property
    def loads_base_weights(self) -> bool:
        """Whether training starts from the weights of `base`, and not from random ones."""
        return True

    @property
    def has_copy_mechanism(self) -> bool:
        """Whether the model can copy tokens from its source, which `decode.coverage` needs."""
        return False

    def describe_base(self) -> str:
        return without_path(self.base) if self.loads_base_weights else "None"


@dataclass(frozen=True, config=STRICT)
class Search:
    """The `[decode]` of a network from `transformers`. The defaults are Khandelwal et al.'s."""

    beams: int = Field(default=2, ge=1, le=64)
    """The width of the beam search. 1 is greedy decoding."""
    max_tokens: int = Field(default=100, ge=1)
    min_tokens: int = Field(default=0, ge=0)
    length_penalty: float = Field(default=1.0, ge=-10, le=10)
    """A beam's log-probability is divided by its length to this power."""
    no_repeat: int = Field(default=0, ge=0)
    """No n-gram of this size may come twice in a summary, which may still repeat its source."""
    coverage: float = Field(default=0.0, ge=0, le=100)
    """The weight of the penalty on a source token whose summed attention exceeds 1.

    It needs a model with a copy mechanism (`model.copy`).
    """
    one_sentence: bool = False
    """Whether a summary stops at its first `.`, `?` or `!`."""
    one_line: bool = False
    """Whether a summary stops at the first line break after some text."""
    batch_size: int = Field(default=32, ge=1)
    """How many documents are decoded at once."""

    def __post_init__(self) -> None:
        if self.min_tokens > self.max_tokens:
            raise InputError(
                f"decode.min_tokens is {self.min_tokens}, above decode.max_tokens "
                f"({self.max_tokens})"
            )

    def check_coverage(self, has_copy_mechanism: bool) -> None:
        """Raise an `InputError` if a coverage penalty is asked of a model that cannot copy."""
        if self.coverage and not has_copy_mechanism:
            raise InputError("decode.coverage needs a model with a copy mechanism (model.copy)")


def lengths_for_task(task: Task, search: Search) -> list[str]:
    """Return `KEY=VALUE` settings that fit the length limits to the task's training summaries.

    The list is empty if it has no such summaries. A `min_tokens` of 0 stays 0.
    """
    settings = []
    summaries: list[str] = []
    if task.training_splits:
        for example in task.load("train", Locations.from_environment(None)).examples:
            summaries.extend(example.references)
    if summaries:
        least, most = _token_limits(summaries)
        if not search.min_tokens:
            least = 0
        settings.append(f"decode.min_tokens={least}")
        settings.append(f"decode.max_tokens={most}")
        settings.append(f"data.target_tokens={most}")
    return settings


def _token_limits(summaries: Sequence[str]) -> tuple[int, int]:
    """Estimate the minimum and maximum summary length in tokens.

    About 90% of the summaries reach the minimum, and about 99% fit in the maximum.
    """
    # The tokenizer is not known yet, but a word takes at least one token.
    low_estimates = sorted(len(summary.split()) for summary in summaries)
    high_estimates = sorted(map(_high_token_estimate, summaries))
    least = low_estimates[len(summaries) // 10]
    most = high_estimates[len(summaries) * 99 // 100] + _SPARE_SUMMARY_TOKENS
    most = min(most, _MOST_SUMMARY_TOKENS)
    return min(least, most), most


def _high_token_estimate(text: str) -> int:
    """Count a token for every three characters, and one more for each extra byte in UTF-8."""
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return len(text) // 3 + extra_bytes
