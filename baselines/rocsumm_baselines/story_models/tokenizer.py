"""The subword tokenizer that SummAE and MeanSum learn from their training stories."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from tokenizers import Tokenizer

from rocsumm_baselines.shared.batching import round_up
from rocsumm_baselines.shared.tokenization import TOKENIZER, learn_bpe, well_formed

# The special tokens have the ids below those of the subwords, so that no text can spell one.
PAD = 0
END = 1  # ends every sequence
MASK = 2  # hides a token from the encoder
START = 3  # goes before the encoder's input, with `model.start_token`
SENTENCE = 4  # asks the decoder for a sentence
PARAGRAPH = 5  # asks the decoder for a whole story
RESERVED = 6
"""How many ids the special tokens take."""


class StoryTokenizer:
    """The tokenizer of SummAE and MeanSum: byte-level BPE, whose lowest ids are special tokens."""

    def __init__(self, serialized: str) -> None:
        """`serialized` is the text of a `tokenizer.json`."""
        self.serialized = serialized
        self._backend = Tokenizer.from_str(serialized)
        self.size: int = round_up(RESERVED + self._backend.get_vocab_size(), 64)
        """How many ids there are. A multiple of 64 keeps the output layer on a GPU's fast path."""

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> "StoryTokenizer":
        """Learn a tokenizer with at most `size` subwords and special tokens."""
        # With a space before each text, a story's tokens are those of its sentences, joined.
        backend = learn_bpe(map(_normalized, texts), size - RESERVED, add_prefix_space=True)
        return cls(backend.to_str())

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> "StoryTokenizer":
        """Read the tokenizer from a run folder's files."""
        return cls(files[TOKENIZER])

    @property
    def files(self) -> Mapping[str, str]:
        """The tokenizer's file for a run folder, as `{file name: text}`."""
        return {TOKENIZER: self.serialized}

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the token ids of each text, with no special tokens."""
        encodings = self._backend.encode_batch_fast(list(map(_normalized, texts)))
        return [[id + RESERVED for id in encoding.ids] for encoding in encodings]

    def decode(self, ids: Iterable[int]) -> str:
        """Return the text of these ids, without the special tokens."""
        return _normalized(self._backend.decode([id - RESERVED for id in ids if id >= RESERVED]))

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each id, with its leading space. It is empty for special and unused ids."""
        texts = self._backend.decode_batch([[id] for id in range(self.size - RESERVED)])
        return [""] * RESERVED + list(texts)

    @cached_property
    def stops(self) -> list[int]:
        """The ids of the tokens that end a sentence."""
        return [id for id, piece in enumerate(self.pieces) if set(piece) & set(".?!")]


def _normalized(text: str) -> str:
    """Return the text on one line, with single spaces."""
    return " ".join(well_formed(text).split())
