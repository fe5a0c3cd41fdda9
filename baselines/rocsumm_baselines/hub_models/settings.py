"""The `[data]` and `[model]` of the `seq2seq` and `chat-lora` families.

The keys that they inherit, and their `[decode]`, are in `shared/lm/settings.py`.
"""

from pathlib import Path
from typing import ClassVar

from pydantic import Field
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.files.validation import STRICT, Text
from rocsumm_baselines.shared.lm.settings import ArticleData, LanguageModelSettings

_ALL_TASKS = ("cnndm", "rocsumm", "sample")


@dataclass(frozen=True, config=STRICT)
class Seq2SeqData(ArticleData):
    """The `[data]` of a pre-trained encoder-decoder, such as BART."""

    delimiter: Text = ""
    """The text that follows the source."""
    valid_articles: int = Field(default=500, ge=0)
    """How many documents to validate on, to choose the best weights. With 0, the last are used.

    On ROCSumm these documents are held out of training.
    """
    prefix: Text = ""
    """The text that goes before the source. T5 expects `summarize: `."""

    built_in_tasks: ClassVar[tuple[str, ...]] = _ALL_TASKS


@dataclass(frozen=True, config=STRICT)
class Seq2SeqSettings(LanguageModelSettings):
    """The `[model]` of a pre-trained encoder-decoder, such as BART."""

    base: Text = "facebook/bart-base"
    """A hub name, a model folder or a run folder."""
    revision: Text = "main"
    """The base's branch or commit on the hub."""
    dropout: float = Field(default=0.1, ge=0, le=1)

    def __post_init__(self) -> None:
        if not self.base:
            raise InputError("model.base must name an encoder-decoder, such as facebook/bart-base")


@dataclass(frozen=True, config=STRICT)
class ChatData(ArticleData):
    """The `[data]` of a chat model, in which a source is a user's turn and a summary the reply."""

    source_tokens: int = Field(default=2048, ge=1)
    target_tokens: int = Field(default=256, ge=1)
    task: Text = "rocsumm"
    valid_articles: int = Field(default=50, ge=0)
    """How many documents to validate on, to choose the best weights. With 0, the last are used.

    On ROCSumm these documents are held out of training.
    """
    prompt: Text = ""
    """The user's turn, with `{text}` where the source goes. Empty means the task's prompt."""
    system: Text = ""
    """The system message. Empty means none."""

    # The chat template separates the turns, so a recipe cannot set this.
    delimiter: ClassVar[str] = ""  # type: ignore[misc]
    built_in_tasks: ClassVar[tuple[str, ...]] = _ALL_TASKS


@dataclass(frozen=True, config=STRICT)
class LoraSettings(LanguageModelSettings):
    """The `[model]` of a chat model with a LoRA adapter."""

    base: Text = "HuggingFaceTB/SmolLM2-360M-Instruct"
    """The chat model, as a hub name or a model folder.

    A run stores only the adapter, so this model must still be available to predict.
    """
    revision: Text = "main"
    """The base's branch or commit on the hub."""
    rank: int = Field(default=16, ge=1, le=1024)
    """The rank of the update to each adapted layer."""
    alpha: int = Field(default=32, ge=1)
    """The update is scaled by `alpha / rank`."""
    dropout: float = Field(default=0.0, ge=0, le=0.95)
    """The rate of dropout on the adapter's input."""
    targets: list[str] = Field(default_factory=list)
    """The layers to adapt, such as `q_proj`. Empty means every linear layer but the output."""
    gradient_checkpointing: bool = False
    """Whether the backward pass computes the activations again, to save memory."""

    def __post_init__(self) -> None:
        if not self.base:
            raise InputError("model.base must name a chat model")
        folder = Path(self.base).expanduser()
        if folder.is_dir():  # so that the run finds its base from any working directory
            object.__setattr__(self, "base", str(folder.resolve()))
