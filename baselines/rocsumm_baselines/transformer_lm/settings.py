"""The `[model]` of the Transformer LM and the encoder-decoders, and the `[data]` of pre-training.

The other sections of their recipes are in `shared/lm/settings.py`.
"""

from typing import ClassVar, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from rocsumm.errors import InputError
from rocsumm.files.validation import STRICT, Text
from rocsumm_baselines.shared.lm.settings import Framing, LanguageModelSettings


@dataclass(frozen=True, config=STRICT)
class NetworkSettings(LanguageModelSettings):
    """The keys of `[model]` that choose the causal network from which a model is built."""

    base: Text = "openai-community/gpt2"
    """The model to start from: a name on the Hugging Face hub, a model folder or a run folder.

    Empty means GPT-2's architecture, with a tokenizer that is learned from the training data.
    """
    revision: Text = "main"
    """The base's branch or commit on the hub."""
    layers: int = Field(default=0, ge=0)
    """How many blocks the network has. 0 keeps the base's number."""
    width: int = Field(default=0, ge=0)
    """The width of the hidden states. 0 keeps the base's."""
    heads: int = Field(default=0, ge=0)
    """How many attention heads a block has. 0 keeps the base's number."""
    vocabulary: int = Field(default=63_807, ge=300)
    """The most subwords to learn if `base` is empty. The default is Khandelwal et al.'s."""
    dropout: float = Field(default=0.1, ge=0, le=1)

    def __post_init__(self) -> None:
        if not self.loads_base_weights:
            return
        if not self.base:
            raise InputError("model.pretrained needs a model.base to take the weights from")
        if self.layers or self.width or self.heads:
            raise InputError(
                "pre-trained weights have the base's shape: leave model.layers, model.width and "
                "model.heads at 0, or turn model.pretrained off"
            )


@dataclass(frozen=True, config=STRICT)
class LMSettings(NetworkSettings):
    """The `[model]` of the Transformer LM, in fine-tuning and in pre-training."""

    pretrained: bool = True
    """Whether training starts from the base's weights, and not from random ones."""

    @property
    def loads_base_weights(self) -> bool:
        return self.pretrained


@dataclass(frozen=True, config=STRICT)
class EncoderDecoderSettings(NetworkSettings):
    """The `[model]` of Khandelwal et al.'s encoder-decoder baselines."""

    pretrained: Literal["both", "encoder", "decoder", "none"] = "both"
    """Which of the encoder and the decoder start from the weights of `base`."""
    bidirectional: bool = False
    """Whether a token in the encoder also attends to the tokens after it."""
    copy: bool = False
    """Whether the decoder can copy tokens from the source."""

    @property
    def loads_base_weights(self) -> bool:
        return self.pretrained != "none"

    @property
    def has_pretrained_encoder(self) -> bool:
        return self.pretrained in ("encoder", "both")

    @property
    def has_pretrained_decoder(self) -> bool:
        return self.pretrained in ("decoder", "both")

    @property
    def has_copy_mechanism(self) -> bool:
        return self.copy

    def describe_base(self) -> str:
        if self.pretrained in ("encoder", "decoder"):
            return f"{super().describe_base()} ({self.pretrained})"
        return super().describe_base()


@dataclass(frozen=True, config=STRICT)
class TextData(Framing):
    """The `[data]` of pre-training on a user's plain text."""

    text: Text = ""
    """A text file, or a folder of them. A blank line ends a document."""
    block_tokens: int = Field(default=512, ge=2)
    """The text is cut into training examples of this many tokens."""
    valid_blocks: int = Field(default=200, ge=1)
    """This many blocks at the text's end are held out to validate on, but at most a tenth."""

    task: ClassVar[str] = "cnndm"
    """The task that `predict` summarizes by default with a run that was only pre-trained."""
