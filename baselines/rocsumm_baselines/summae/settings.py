"""A SummAE recipe's `[model]`. The defaults are the paper's."""

from dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm_baselines.training.settings import one_of, ranged


@dataclass(frozen=True)
class SummAESettings:
    encoder: str = one_of("transformer", "gru")
    decoder: str = one_of("gru", "transformer")
    embedding: int = ranged(128, 2)
    latent: int = ranged(256, 1)
    gru_width: int = ranged(512, 1)
    layers: int = ranged(2, 1)
    heads: int = ranged(8, 1)
    feed_forward: int = ranged(512, 1)
    dropout: float = ranged(0.1, 0, 0.95)

    sentence_weight: float = ranged(4.0, 0)
    paragraph_weight: float = ranged(2.0, 0)
    sentences: int = ranged(5, 1, 5)
    """How many of each story's sentences a step reconstructs."""
    mask_sequences: float = ranged(0.15, 0, 1)
    mask_tokens: float = ranged(0.8, 0, 1)
    shuffle: float = ranged(0.5, 0, 1)

    # What the first `train.pretrain_steps` steps train.
    lm: bool = False
    nssp: bool = False
    cpp: bool = False

    critic_weight: float = ranged(0.0, 0)
    critic_every: int = ranged(3, 2)
    critic_width: int = ranged(128, 1)

    # Ours, for summae-plus.
    pooling: str = one_of("first", "sum")
    latent_norm: bool = False
    bag_weight: float = ranged(0.0, 0)
    """Of a loss that predicts the text's words, in any order, from z."""
    latent_skip: bool = False
    """Add that prediction to the decoder's output."""
    fuse: float = ranged(0.0, 0, 1)
    """The share of training sentences that are two of the story's, joined by "and"."""

    def __post_init__(self) -> None:
        if "transformer" in (self.encoder, self.decoder) and self.embedding % self.heads:
            raise InputError("model.embedding must be a multiple of model.heads")

    @property
    def pretrains(self) -> bool:
        return self.lm or self.nssp or self.cpp
