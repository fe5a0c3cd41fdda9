"""Turn sources and summaries into pairs of a prompt and a target, and pairs into padded arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocsumm.errors import InputError
from rocsumm.tasks.documents import Example
from rocsumm_baselines.shared.batching import Arrays, Rows, Sampler, Shard
from rocsumm_baselines.shared.lm.settings import Framing
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.settings import Training

_CHUNK_EXAMPLES = 1000  # how many are tokenised at once: fast, and still little memory


class Pair(NamedTuple):
    """One training example as token ids: what the model reads, and what it must write next."""

    prompt: Rows
    target: Rows


class Framer:
    """Builds a causal model's prompts and targets, as token ids.

    A prompt is a source text, cut to fit the context, and then `data.delimiter`, such as "TL;DR:".
    """

    def __init__(self, tokenizer: HubTokenizer, context: int, framing: Framing) -> None:
        """`context` is how many tokens the model can read."""
        self._tokenizer = tokenizer
        self._context = context
        self._framing = framing
        self._delimiter = tokenizer.encode([framing.delimiter])[0]

    def source_room(self, summary_tokens: int) -> int:
        """Return how many of a source's tokens are read, when a summary this long must fit too."""
        reserved = len(self._tokenizer.opening) + len(self._delimiter) + summary_tokens
        if reserved >= self._context:
            raise InputError(
                f"the model reads {self._context:,} tokens, and the delimiter with a summary of "
                f"{summary_tokens:,} leaves no room for the article"
            )
        return min(self._framing.source_tokens, self._context - reserved)

    def frame(self) -> tuple[list[int], list[int]]:
        """Return the tokens that go before a source, and those that go after it."""
        return self._tokenizer.opening, self._delimiter

    def prompts(self, texts: Sequence[str], summary_tokens: int) -> list[list[int]]:
        """Return each source's prompt, leaving room for a summary of this length."""
        room = self.source_room(summary_tokens)
        before, after = self.frame()
        return [[*before, *ids[:room], *after] for ids in self._tokenizer.encode(texts)]

    def targets(self, summaries: Sequence[str]) -> list[list[int]]:
        """Return each summary's tokens as they follow a prompt, without the end token."""
        return self._tokenizer.encode([" " + summary.strip() for summary in summaries])

    def pairs(self, examples: Iterable[Example]) -> Iterator[Pair]:
        """Yield a pair for each example and its first reference."""
        limit = self._framing.target_tokens
        remaining = iter(examples)
        while chunk := list(islice(remaining, _CHUNK_EXAMPLES)):
            prompts = self.prompts([example.text for example in chunk], limit)
            targets = self.targets([example.references[0] for example in chunk])
            for prompt, target in zip(prompts, targets, strict=True):
                # A summary that is cut gets no end token: it does not end there.
                ended = [*target, self._tokenizer.end][:limit]
                yield Pair(np.array(prompt, np.int32), np.array(ended, np.int32))


class PairCorpus:
    """All the training pairs, held in memory."""

    def __init__(self, pairs: Iterable[Pair], train: Training) -> None:
        self.pairs = list(pairs)
        self.train = train.for_examples(len(self.pairs))
        lengths = [len(pair.prompt) + len(pair.target) for pair in self.pairs]
        self._sampler = Sampler(np.array(lengths), train)

    def batch(self, step: int) -> list[Pair]:
        """Return the pairs of this step's whole batch."""
        return [self.pairs[index] for index in self._sampler(step)]


def pad_right(rows: Sequence[Rows]) -> tuple[Rows, NDArray[np.bool_]]:
    """Stack sequences as tokens (row, time), with a mask that is false on the padding."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.zeros(mask.shape, np.int64)
    tokens[mask] = np.concatenate(rows)
    return tokens, mask


def decoder_arrays(pairs: Sequence[Pair], shard: Shard) -> Arrays:
    """Build `shard`'s part of a batch for a decoder under teacher forcing.

    `tokens` (pair, time) holds each prompt and all but the last token of its target. `index` holds
    the flat positions in `tokens` from which a token is predicted, and `target` the tokens to
    predict there. `weight` turns the summed loss into a mean.
    """
    shard_pairs = pairs[shard.rank :: shard.parts]
    tokens, mask = pad_right([np.concatenate([p.prompt, p.target[:-1]]) for p in shard_pairs])
    # A prompt's last token predicts the target's first.
    starts = np.array([len(pair.prompt) - 1 for pair in shard_pairs])
    predicts_target = mask & (np.arange(tokens.shape[1]) >= starts[:, None])
    batch_targets = sum(len(pair.target) for pair in pairs)
    return {
        "tokens": tokens,
        "index": np.flatnonzero(predicts_target),
        "target": np.concatenate([pair.target for pair in shard_pairs]).astype(np.int64),
        # With this weight, the shards' mean loss is the mean over the whole batch's targets.
        "weight": np.array(shard.parts / batch_targets, np.float32),
    }


def encoder_decoder_arrays(pairs: Sequence[Pair], start: Rows, shard: Shard) -> Arrays:
    """Build `shard`'s part of a batch for an encoder-decoder, whose encoder reads the prompts.

    The encoder gets `source` and `mask` (pair, source time). The decoder gets the arrays of
    `decoder_arrays`, with the tokens `start` in place of each prompt.
    """
    source, mask = pad_right([pair.prompt for pair in pairs[shard.rank :: shard.parts]])
    for_decoder = decoder_arrays([Pair(start, pair.target) for pair in pairs], shard)
    return for_decoder | {"source": source, "mask": mask}
