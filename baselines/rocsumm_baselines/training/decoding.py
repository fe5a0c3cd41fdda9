"""Greedy decoding, for any model that can take one step."""

from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

import torch
from torch import Tensor

from rocsumm_baselines.training.settings import Decoding
from rocsumm_baselines.training.vocabulary import END, Vocabulary

State = TypeVar("State")


def greedy(
    step: Callable[[Tensor, State], tuple[Tensor, State]],
    state: State,
    first: int,
    sources: Tensor,  # (text, time)
    vocabulary: Vocabulary,
    decoding: Decoding,
) -> list[list[int]]:
    """`step` takes tokens (text,) and returns logits (text, vocabulary). END is left out."""
    device, size = sources.device, len(sources)
    no_text = [id for id, piece in enumerate(vocabulary.pieces) if not piece and id != END]
    never = torch.tensor(no_text, device=device)
    endings = torch.tensor([END, *vocabulary.stops], device=device)
    unused = torch.zeros(size, vocabulary.size, device=device)
    unused.scatter_add_(1, sources, torch.ones(sources.shape, device=device))
    written = torch.full((size, 1), first, device=device)
    for position in range(decoding.max_tokens):
        logits, state = step(written[:, -1], state)
        logits = logits.float() + decoding.source_bonus * (unused > 0)
        logits[:, never] = -torch.inf
        if position < decoding.min_tokens:
            logits[:, endings] = -torch.inf
        if 0 < decoding.no_repeat <= position:
            _forbid_repeats(logits, written[:, 1:], decoding.no_repeat)
        chosen = logits.argmax(dim=1, keepdim=True)
        unused.scatter_add_(1, chosen, -torch.ones(size, 1, device=device))
        written = torch.cat([written, chosen], dim=1)
        if (written == END).any(dim=1).all():
            break
    return [list(takewhile(lambda id: id != END, row)) for row in written[:, 1:].tolist()]


def _forbid_repeats(logits: Tensor, written: Tensor, n: int) -> None:
    ngrams = written.unfold(1, n, 1)  # (text, position, n)
    context = written[:, written.shape[1] - n + 1 :]
    same_start = (ngrams[:, :, :-1] == context[:, None]).all(dim=2)
    logits.scatter_add_(1, ngrams[:, :, -1], torch.where(same_start, -torch.inf, 0.0))
