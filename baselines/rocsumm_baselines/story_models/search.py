"""Beam search for SummAE and MeanSum. With one beam, it is the SummAE paper's greedy decoding.

Most tensors here have a row for each beam of each story. A story's beams are neighbouring rows.
"""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor

from rocsumm_baselines.story_models.settings import Decoding
from rocsumm_baselines.story_models.tokenizer import END, StoryTokenizer

DecoderStep = Callable[[Tensor, Any], tuple[Tensor, Any]]
"""A function that runs a decoder for one token.

It takes the last tokens (row,) and the decoder's state. It returns the logits (row, vocabulary) and
the next state. A state is None, a tensor whose first axis is the row, or a list or tuple of states.
"""


def beam_search(
    step: DecoderStep,
    state: Any,
    first_token: int,
    sources: Tensor,
    vocabulary: StoryTokenizer,
    decoding: Decoding,
) -> list[list[int]]:
    """Find the best summary of each story, and return its tokens between `first_token` and END.

    A summary's score is its log-probability plus the bonuses of `decoding`. The stories' tokens,
    `sources` (story, time), are read only for `decode.source_bonus` and `decode.lead_word`.
    """
    stories = len(sources)
    beams = decoding.beams
    device = sources.device
    rules = _Rules(sources.repeat_interleave(beams, dim=0), vocabulary, decoding)
    first_rows = beams * torch.arange(stories, device=device)  # the row of each story's first beam

    written = torch.full((stories * beams, 1), first_token, device=device)  # (row, time)
    scores = torch.full((stories, beams), -torch.inf, device=device)
    scores[:, 0] = 0  # the beams start equal, so only one of them may branch
    best = torch.full((stories, decoding.max_tokens), END, device=device)
    best_scores = torch.full((stories,), -torch.inf, device=device)

    for position in range(decoding.max_tokens):
        # Extend every beam by every token, and keep each story's best `beams` candidates.
        logits, state = step(written[:, -1], state)
        gains = rules.gains(logits.float().log_softmax(dim=1), written[:, 1:])
        candidates = (scores.view(-1, 1) + gains).view(stories, -1)  # (story, beam * vocabulary)
        scores, chosen = candidates.topk(beams)
        parents = (first_rows[:, None] + chosen // vocabulary.size).flatten()
        tokens = (chosen % vocabulary.size).view(-1, 1)
        written = torch.cat([written[parents], tokens], dim=1)
        state = _select_rows(state, parents)

        # A beam that has ended leaves the search, and is kept if it is the story's best so far.
        ended = (tokens.view(stories, beams) == END) | (position == decoding.max_tokens - 1)
        ended_scores, beam = scores.masked_fill(~ended, -torch.inf).max(dim=1)
        is_better = (ended_scores > best_scores)[:, None]
        summaries = written[first_rows + beam, 1:]
        best[:, : position + 1] = torch.where(is_better, summaries, best[:, : position + 1])
        best_scores = torch.maximum(best_scores, ended_scores)
        scores = scores.masked_fill(ended, -torch.inf)
        if scores.isneginf().all():
            break
    return [list(takewhile(lambda id: id != END, row)) for row in best.tolist()]


def _select_rows(state: Any, rows: Tensor) -> Any:
    """Take these rows of each tensor in a decoder's state."""
    if state is None:
        return None
    if isinstance(state, Tensor):
        return state[rows]
    return type(state)(_select_rows(part, rows) for part in state)


class _Rules:
    """Applies the bonuses and the bans of `Decoding` to the scores of the next token."""

    def __init__(self, sources: Tensor, vocabulary: StoryTokenizer, decoding: Decoding) -> None:
        device = sources.device
        pieces = vocabulary.pieces
        self._sources = sources  # (row, time)
        self._decoding = decoding
        without_text = [id for id, piece in enumerate(pieces) if not piece and id != END]
        self._without_text = torch.tensor(without_text, device=device)
        self._stops = torch.tensor(vocabulary.stops, device=device)
        self._source_counts = _count_ids(sources, vocabulary.size)  # (row, vocabulary)

        # The first word is the first token, and the tokens after it that have no space before them.
        continues_word = torch.tensor([piece[:1].isalnum() for piece in pieces], device=device)
        in_first_word = continues_word[sources]
        in_first_word[:, 0] = True
        self._in_first_word = in_first_word.long().cumprod(dim=1).bool()  # (row, time)

    def gains(self, log_probabilities: Tensor, written: Tensor) -> Tensor:
        """Return what each next token would add to its beam's score: (row, vocabulary).

        That is its log-probability with the bonuses and costs, or -inf if it is forbidden.
        `written` (row, time) holds the summaries so far.
        """
        decoding = self._decoding
        position = written.shape[1]
        gains = log_probabilities + decoding.token_bonus
        if decoding.source_bonus:
            is_unused = self._source_counts > _count_ids(written, gains.shape[1])
            gains += decoding.source_bonus * is_unused
        gains[:, self._without_text] = -torch.inf
        if 0 < decoding.wrap_up <= position:
            # Charge for not stopping. A growing bonus for stopping would instead reward a beam for
            # waiting.
            cost = 1 + position - decoding.wrap_up
            gains -= cost
            gains[:, self._stops] += cost
        if 0 < decoding.no_repeat <= position:
            _forbid_repeats(gains, written, decoding.no_repeat)
        if decoding.lead_word and position < self._sources.shape[1]:
            gains = _force(gains, self._in_first_word[:, position], self._sources[:, position])
        if decoding.one_sentence and position:
            last = written[:, -1]
            gains = _force(gains, torch.isin(last, self._stops), torch.full_like(last, END))
        return gains


def _count_ids(tokens: Tensor, vocabulary_size: int) -> Tensor:
    """Count how often each row of `tokens` has each id: (row, vocabulary)."""
    counts = torch.zeros(len(tokens), vocabulary_size, device=tokens.device)
    return counts.scatter_add_(1, tokens, torch.ones(tokens.shape, device=tokens.device))


def _force(gains: Tensor, is_forced: Tensor, tokens: Tensor) -> Tensor:
    """In the rows where `is_forced`, score that row's token 0 and every other token -inf."""
    only_token = torch.full_like(gains, -torch.inf).scatter_(1, tokens[:, None], 0.0)
    return torch.where(is_forced[:, None], only_token, gains)


def _forbid_repeats(gains: Tensor, written: Tensor, n: int) -> None:
    """Forbid, in place, each token that would complete an n-gram that its row has already."""
    ngrams = written.unfold(1, n, 1)  # (row, position, n)
    last_tokens = written[:, written.shape[1] - n + 1 :]  # (row, n - 1)
    same_start = (ngrams[:, :, :-1] == last_tokens[:, None]).all(dim=2)
    gains.scatter_add_(1, ngrams[:, :, -1], torch.where(same_start, -torch.inf, 0.0))
