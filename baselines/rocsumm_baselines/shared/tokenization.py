"""What all models' tokenizers share: learning subwords, and their files in a run folder."""

from collections.abc import Iterable, Mapping
from typing import Protocol, Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

TOKENIZER = "tokenizer.json"
"""The file in which a run folder keeps its tokenizer."""
NETWORK = "network.json"
"""The file in which a run folder keeps the configuration of a `transformers` network."""


class Vocabulary(Protocol):
    """What a model is built from besides its recipe: a tokenizer, and any network's config."""

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> Self:
        """Build the vocabulary from the texts that `files` returned."""

    @property
    def files(self) -> Mapping[str, str]:
        """The text of each of the vocabulary's files in a run folder, by the file's name."""


def learn_bpe(texts: Iterable[str], size: int, *, add_prefix_space: bool) -> Tokenizer:
    """Learn a byte-level BPE tokenizer of at most `size` subwords."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=add_prefix_space)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def well_formed(text: str) -> str:
    """Replace each lone surrogate, which a tokenizer would refuse, with a question mark."""
    return text.encode("utf-8", "replace").decode()
