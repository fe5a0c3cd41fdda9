"""The `[data]`, `[model]` and `[decode]` of the recipes for SummAE and MeanSum.

Sections and equations are those of the SummAE paper (Liu, Chung and Ren, 2019).
"""

from typing import Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.files.validation import STRICT, Text
from rocsumm_baselines.shared.settings import ModelSettings, resolve_task


@dataclass(frozen=True, config=STRICT)
class Data:
    """The `[data]` of SummAE and MeanSum: the stories to learn from, and how they are tokenised."""

    task: Text = "rocsumm"
    """`rocsumm`, `sample`, or a task's folder."""
    split: Literal["train", "train95"] = "train"
    """The split to learn from."""
    vocabulary: int = Field(default=2**15, ge=300)
    """The most subwords to learn."""
    sentence_tokens: int = Field(default=60, ge=2, le=500)
    """A sentence is cut to this many tokens, its end token included."""
    paragraph_tokens: int = Field(default=300, ge=2, le=500)
    """A story is cut to this many tokens, its end token included."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", resolve_task(self.task, ("rocsumm", "sample")))


@dataclass(frozen=True, config=STRICT)
class SummAESettings(ModelSettings):
    """SummAE's `[model]`: its network, noise and losses. The default sizes are section 5.3's."""

    # The network (section 4.1).
    encoder: Literal["transformer", "gru"] = "transformer"
    decoder: Literal["gru", "transformer"] = "gru"
    embedding: int = Field(default=128, ge=2)
    """The width of the token embeddings, and of a Transformer."""
    latent: int = Field(default=256, ge=1)
    """The width of z, the vector that the encoder makes of a text."""
    gru_width: int = Field(default=512, ge=1)
    layers: int = Field(default=2, ge=1)
    """How many blocks a Transformer has."""
    heads: int = Field(default=8, ge=1)
    feed_forward: int = Field(default=512, ge=1)
    """The width of the hidden layer in a Transformer block."""
    dropout: float = Field(default=0.1, ge=0, le=0.95)
    start_token: bool = False
    """Whether a start token goes before the encoder's input.

    Without it, a Transformer encoder with `pooling = "first"` takes z from the text's first token.
    """
    scale_embeddings: bool = True
    """Whether embeddings are scaled by the root of their width. If not, they start at std 0.02."""
    output_layer: bool = False
    """Whether a linear layer follows the GRU decoder even if it is as wide as the embeddings."""

    # The reconstruction loss (equation 2), and the noise on its inputs (section 4.2).
    sentence_weight: float = Field(default=4.0, ge=0)
    """The weight of the loss for reconstructing sentences (the paper's lambda_s)."""
    paragraph_weight: float = Field(default=2.0, ge=0)
    """The weight of the loss for reconstructing whole stories (the paper's lambda_p)."""
    sentences: int = Field(default=5, ge=1, le=5)
    """How many of each story's sentences a step reconstructs."""
    mask_sequences: float = Field(default=0.15, ge=0, le=1)
    """The share of input texts in which tokens are masked (the paper's p_s)."""
    mask_tokens: float = Field(default=0.8, ge=0, le=1)
    """In a text chosen by `mask_sequences`, the share of tokens to mask (the paper's p_m)."""
    shuffle: float = Field(default=0.5, ge=0, le=1)
    """The share of input stories whose sentences are shuffled (the paper's p_perm)."""
    sampled_softmax: int = Field(default=0, ge=0)
    """About how many subwords a sampled softmax covers. 0 means a full softmax.

    The candidates are the batch's target subwords, and a random sample of the others.
    """

    # The objectives of the first `train.pretrain_steps` steps (section 4.3).
    lm: bool = False
    """Whether the decoder is pre-trained as a language model."""
    nssp: bool = False
    """Whether the encoder is pre-trained to tell a sentence's successor from another sentence."""
    cpp: bool = False
    """Whether the encoder is pre-trained to notice two swapped sentences in a story."""

    # The critic, which learns to tell a story's z from a sentence's (appendix A.2).
    critic_weight: float = Field(default=0.0, ge=0)
    """The weight of the encoder's adversarial loss (the paper's lambda_a). 0 means no critic.

    The critic is a classifier that tells a story's z from a sentence's, and the encoder learns to
    fool it.
    """
    critic_every: int = Field(default=3, ge=2)
    """One step in this many trains only the critic, a classifier that `critic_weight` turns on."""
    critic_width: int = Field(default=128, ge=1)

    # Our additions, which are not in the paper.
    latent_noise: float = Field(default=0.0, ge=0)
    """The size of the Gaussian noise that training adds to a sentence's vector z.

    It is a multiple of z's standard deviation in the batch.
    """
    pooling: Literal["first", "sum"] = "first"
    """Whether a text's vector z comes from one encoder state, as in the paper, or their sum."""
    latent_norm: bool = False
    """Whether z, the encoder's vector for a text, goes through a layer norm."""
    bag_weight: float = Field(default=0.0, ge=0)
    """The weight of a bag-of-words loss, which predicts the text's tokens from z in any order."""
    latent_skip: bool = False
    """Whether a bag-of-words prediction from z (see `bag_weight`) adds to the decoder's logits."""
    fuse: float = Field(default=0.0, ge=0, le=1)
    """The share of training sentences that are two of a story's sentences, joined by "and"."""

    def __post_init__(self) -> None:
        if "transformer" in (self.encoder, self.decoder) and self.embedding % self.heads:
            raise InputError("model.embedding must be a multiple of model.heads")

    def check_pretraining(self) -> None:
        if not (self.lm or self.nssp or self.cpp):
            raise InputError("train.pretrain_steps needs one of model.lm, model.nssp and model.cpp")


@dataclass(frozen=True, config=STRICT)
class MeanSumSettings(ModelSettings):
    """MeanSum's `[model]`: its network, noise and losses."""

    embedding: int = Field(default=256, ge=1)
    """The width of the token embeddings."""
    hidden: int = Field(default=512, ge=1)
    """The width of the LSTMs' states."""
    dropout: float = Field(default=0.1, ge=0, le=0.95)
    temperature: float = Field(default=2.0, ge=0.01)
    """The temperature of the Gumbel-softmax that samples a summary in training."""
    summary_tokens: int = Field(default=20, ge=1)
    """The most tokens of a summary that is sampled in training."""
    similarity_weight: float = Field(default=1.0, ge=0)
    """The weight of the loss that pulls a summary's state toward those of its story's sentences."""
    similarity_delay: int = Field(default=0, ge=0)
    """How many steps after pre-training only auto-encode, before the similarity loss begins.

    Until the states carry meaning, the easiest way to lower that loss is to make them all equal.
    """
    mask_sequences: float = Field(default=0.15, ge=0, le=1)
    """The share of input sentences in which tokens are masked."""
    mask_tokens: float = Field(default=0.8, ge=0, le=1)
    """In a sentence chosen by `mask_sequences`, the share of tokens to mask."""

    def check_pretraining(self) -> None:
        """Accept `train.pretrain_steps`, in which MeanSum always trains a language model."""

    @property
    def delayed_steps(self) -> int:
        return self.similarity_delay


@dataclass(frozen=True, config=STRICT)
class Decoding:
    """The `[decode]` of SummAE and MeanSum. The defaults are the SummAE paper's greedy search."""

    beams: int = Field(default=1, ge=1, le=64)
    """The width of the beam search."""
    token_bonus: float = Field(default=0.0, ge=0, le=100)
    """This is added to a beam's score for each token, since short summaries are likelier."""
    max_tokens: int = Field(default=60, ge=1, le=500)
    one_sentence: bool = False
    """Whether a summary stops at its first `.`, `?` or `!`."""
    lead_word: bool = False
    """Whether a summary starts with the story's first word, which is usually whom it is about."""
    wrap_up: int = Field(default=0, ge=0, le=500)
    """After this many tokens, the search penalises any token that does not end the sentence.

    The penalty starts at 1, and grows by 1 with each further token. A `wrap_up` of 0 turns it off.
    """
    no_repeat: int = Field(default=0, ge=0)
    """No n-gram of this size may come twice in a summary."""
    source_bonus: float = Field(default=0.0, ge=0, le=100)
    """A bonus for each token that occurs more often in the story than in the summary so far."""
