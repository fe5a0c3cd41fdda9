"""The sentence ranker's `[data]`, `[model]` and `[decode]`."""

from dataclasses import asdict
from typing import ClassVar

from pydantic import Field
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.files.validation import STRICT
from rocsumm_baselines.shared.settings import ModelSettings, SupervisedData, Training

_TRAIN_KEYS = ("steps", "epochs", "batch_size", "learning_rate", "seed")


@dataclass(frozen=True, config=STRICT)
class RankerData(SupervisedData):
    """The sentence ranker's `[data]`."""

    source_sentences: int = Field(default=1000, ge=1)
    """The model reads at most this many of a source's sentences, since it compares all pairs."""

    built_in_tasks: ClassVar[tuple[str, ...]] = ("cnndm", "rocsumm", "sample")


@dataclass(frozen=True, config=STRICT)
class RankerSettings(ModelSettings):
    """The sentence ranker's `[model]`."""

    networks: int = Field(default=3, ge=1, le=100)
    """How many networks are fitted, each from other random weights. Their scores are averaged."""
    hidden: int = Field(default=64, ge=1, le=4096)
    """How many units each network has in its one hidden layer."""
    penalty: float = Field(default=500.0, ge=0, le=1e9)
    """The L2 penalty on the weights. It is divided by the number of training documents."""

    def check_training(self, train: Training) -> None:
        defaults = asdict(Training())
        for key, value in asdict(train).items():
            if key not in _TRAIN_KEYS and value != defaults[key]:
                raise InputError(
                    f"train.{key} is not for a sentence ranker, which takes only "
                    f"{', '.join(_TRAIN_KEYS)}"
                )
        if not 0 < train.learning_rate <= 1:
            raise InputError("train.learning_rate must be above 0, and at most 1")


@dataclass(frozen=True, config=STRICT)
class Selection:
    """The sentence ranker's `[decode]`: how sentences are taken once they are scored."""

    length: int = Field(default=0, ge=0)
    """The summary length to aim for, in tokens as ROUGE counts them. 0 uses the learned length."""
    max_repeated: float = Field(default=0.1, ge=0, le=1)
    """A sentence is skipped if more than this share of its trigrams are in the summary already."""
