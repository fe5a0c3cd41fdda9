"""Two sentences of a story as one. A story's own sentences are too short to hold a summary."""

import numpy as np

from rocsumm_baselines.training.corpus import Corpus
from rocsumm_baselines.training.rows import Rows
from rocsumm_baselines.training.vocabulary import PAD


class Fusion:
    def __init__(self, corpus: Corpus) -> None:
        vocabulary = corpus.vocabulary
        self._joint = np.array(vocabulary.encode(["and"])[0])
        self._without_stop = np.arange(vocabulary.size)
        self._without_stop[vocabulary.stops] = PAD
        # "He" becomes "he" inside a sentence and "Ann" stays, by which form is usual there.
        inside = np.bincount(corpus.tokens[:, :, 1:].ravel(), minlength=vocabulary.size)
        ids = {piece: id for id, piece in enumerate(vocabulary.pieces)}
        lower = np.array([ids.get(piece.lower(), id) for id, piece in enumerate(vocabulary.pieces)])
        self._inside = np.where(inside[lower] > inside, lower, np.arange(vocabulary.size))

    def __call__(self, stories: Rows, own: Rows, share: float, random: np.random.Generator) -> Rows:
        """Sentences `own` (story, k) of `stories`, a share of them joined with another in order."""
        size = stories.shape[1]
        other = (own + random.integers(1, size, own.shape)) % size
        fused = (random.random(own.shape) < share)[..., None]

        def taken(numbers: Rows) -> Rows:
            return np.take_along_axis(stories, numbers[..., None], axis=1)

        first, second = taken(np.minimum(own, other)), taken(np.maximum(own, other))
        second[..., 0] = self._inside[second[..., 0]]
        parts = [np.where(fused, self._without_stop[first], taken(own)), fused * self._joint]
        return np.concatenate([*parts, fused * second], axis=-1)
