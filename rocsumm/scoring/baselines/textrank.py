"""TextRank (Mihalcea and Tarau, 2004): PageRank on a graph of one document's sentences.

The weight of an edge is the cosine of two sentences' tf-idf vectors. The idf is over the document's
own sentences, so no summary depends on the rest of a split. With the damping d, the ranks solve

    rank[i] = (1 - d) + d * sum over j of (cosine[i, j] / degree[j] * rank[j])

where degree[j] is the sum of sentence j's edges, and no sentence has an edge to itself.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocsumm.stats.arrays import Floats

_DAMPING = 0.85
_MOST_SENTENCES_TO_SOLVE = 500


class _Vectors(NamedTuple):
    """The cells of a sentence-by-word matrix that are not zero."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Floats
    shape: tuple[int, int]


def centrality(sentences: Sequence[Sequence[str]]) -> Floats:
    """The TextRank score of each sentence, given as its tokens. A higher score is more central."""
    if not any(sentences):
        return np.full(len(sentences), 1 - _DAMPING)
    vectors = _tf_idf(sentences)
    # Solving is several times as fast on an article, but needs a matrix of all pairs of sentences,
    # which a book would not have the memory for.
    if len(sentences) <= _MOST_SENTENCES_TO_SOLVE:
        return _ranks_by_solving(vectors)
    return _ranks_by_iterating(vectors)


def _tf_idf(sentences: Sequence[Sequence[str]]) -> _Vectors:
    """Each sentence's tf-idf vector, scaled to length 1, so that a dot product is a cosine."""
    tokens = [token for sentence in sentences for token in sentence]
    column_of = {word: column for column, word in enumerate(dict.fromkeys(tokens))}
    shape = (len(sentences), len(column_of))
    token_rows = np.repeat(np.arange(len(sentences)), [len(sentence) for sentence in sentences])
    token_columns = np.array([column_of[token] for token in tokens])

    # Number each token's cell, so that counting equal numbers gives the term frequencies.
    token_cells = np.ravel_multi_index((token_rows, token_columns), shape)
    cells, frequencies = np.unique(token_cells, return_counts=True)
    rows, columns = np.unravel_index(cells, shape)

    sentences_with_word = np.bincount(columns)
    weights = frequencies * (1 + np.log(len(sentences) / sentences_with_word[columns]))
    norms = np.sqrt(np.bincount(rows, weights**2))
    return _Vectors(rows, columns, weights / norms[rows], shape)


def _ranks_by_solving(vectors: _Vectors) -> Floats:
    """Solve the ranks' linear equations exactly."""
    matrix = np.zeros(vectors.shape)
    matrix[vectors.rows, vectors.columns] = vectors.values
    cosines = matrix @ matrix.T  # (sentence, sentence)
    np.fill_diagonal(cosines, 0)
    transitions = cosines * _inverse(cosines.sum(axis=0))
    size = len(cosines)
    ranks = np.linalg.solve(np.eye(size) - _DAMPING * transitions, np.full(size, 1 - _DAMPING))
    return np.asarray(ranks, np.float64)


def _ranks_by_iterating(vectors: _Vectors) -> Floats:
    """Apply the ranks' equation until they settle, in memory that is linear in the document."""
    from scipy.sparse import csr_array  # slow to import

    matrix: Any = csr_array((vectors.values, (vectors.rows, vectors.columns)), vectors.shape)
    self_cosines = matrix.power(2).sum(axis=1)

    def times_cosines(values: Floats) -> Floats:
        """Multiply the cosine matrix (zero diagonal) by `values`, without building the matrix."""
        return np.asarray(matrix @ (values @ matrix) - self_cosines * values)

    ranks = np.ones(vectors.shape[0])
    inverse_degrees = _inverse(times_cosines(ranks))
    for _ in range(200):  # each step shrinks the error by the damping at least: 0.85**200 < 1e-14
        previous = ranks
        ranks = 1 - _DAMPING + _DAMPING * times_cosines(previous * inverse_degrees)
        if np.abs(ranks - previous).max() < 1e-11:
            break
    return ranks


def _inverse(degrees: Floats) -> Floats:
    """Return 1 / degree, or 0 if the degree is near 0 because the sentence shares no word."""
    inverse: Floats = np.divide(1, degrees, out=np.zeros(len(degrees)), where=degrees > 1e-12)
    return inverse
