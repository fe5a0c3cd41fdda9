"""A MeanSum recipe's `[model]`."""

from dataclasses import dataclass
from typing import ClassVar

from rocsumm_baselines.training.settings import ranged


@dataclass(frozen=True)
class MeanSumSettings:
    embedding: int = ranged(256, 1)
    hidden: int = ranged(512, 1)
    dropout: float = ranged(0.1, 0, 0.95)
    temperature: float = ranged(2.0, 0.01)
    summary_tokens: int = ranged(20, 1)
    """The longest summary that is sampled in training."""
    similarity_weight: float = ranged(1.0, 0)
    similarity_delay: int = ranged(0, 0)
    """Steps of auto-encoding alone. Until states hold something, making them all equal is the
    easiest way to be similar."""
    mask_sequences: float = ranged(0.15, 0, 1)
    mask_tokens: float = ranged(0.8, 0, 1)

    pretrains: ClassVar[bool] = True
