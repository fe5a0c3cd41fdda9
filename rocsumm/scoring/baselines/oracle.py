"""The greedy extractive oracle: the sentences of one document that best match its references."""

from bisect import bisect
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from rocsumm.stats.arrays import Floats

Tokens = Sequence[str]
_NGram = str | tuple[str, str]
_Counts = NDArray[np.int32]


def greedy_extract(sentences: Sequence[Tokens], references: Sequence[Tokens]) -> list[int]:
    """Keep adding the sentence that most raises ROUGE-1 F1 + ROUGE-2 F1, until none raises it.

    The scores are summed over the references, and the earlier sentence wins a tie. Returns the
    positions of the chosen sentences, in the document's order.
    """
    ngrams = _ReferenceNGrams(references, sentences)
    sentence_counts = ngrams.count(sentences)  # (sentence, n-gram)
    sentence_lengths = np.array([len(tokens) for tokens in sentences])

    chosen: list[int] = []
    candidates = [position for position, tokens in enumerate(sentences) if tokens]
    extract_counts = np.zeros(len(ngrams.columns), np.int32)
    extract_length = 0
    extract_score = 0.0
    while candidates:
        # Row i describes the extract as it would be with candidate i in it.
        counts = extract_counts + sentence_counts[candidates]
        _add_joining_bigrams(counts, candidates, chosen, sentences, ngrams.columns)
        lengths = extract_length + sentence_lengths[candidates]
        # Rounded, so that the order of a sum cannot break a tie.
        scores = ngrams.score(counts, lengths).round(11)

        best = int(scores.argmax())
        if scores[best] <= extract_score:
            break
        chosen = sorted([*chosen, candidates.pop(best)])
        extract_counts = counts[best]
        extract_length = lengths[best]
        extract_score = scores[best]
    return chosen


class _ReferenceNGrams:
    """The unigrams and bigrams of one document's references, as the columns of a count matrix.

    An n-gram gets a column only if some choice of the document's sentences could contain it.
    """

    def __init__(self, references: Sequence[Tokens], sentences: Sequence[Tokens]) -> None:
        unigrams = set(chain.from_iterable(references)).intersection(chain.from_iterable(sentences))
        in_references = {bigram for tokens in references for bigram in pairwise(tokens)}
        bigrams = in_references.intersection(chain.from_iterable(map(pairwise, sentences)))
        # An extract also has a bigram where one sentence ends and another begins.
        ends = {tokens[-1] for tokens in sentences if tokens}
        starts = {tokens[0] for tokens in sentences if tokens}
        bigrams |= {(end, start) for end, start in in_references if end in ends and start in starts}
        ngrams: list[_NGram] = [*unigrams, *bigrams]
        self.columns = {ngram: column for column, ngram in enumerate(ngrams)}
        self._first_bigram = len(unigrams)
        self._references = references
        self._reference_counts = self.count(references)

    def count(self, texts: Sequence[Tokens]) -> _Counts:
        """How often each text has each n-gram: (text, n-gram)."""
        columns = self.columns
        counts = np.zeros((len(texts), len(columns)), np.int32)
        for row, tokens in enumerate(texts):
            for ngram in (*tokens, *pairwise(tokens)):
                if ngram in columns:
                    counts[row, columns[ngram]] += 1
        return counts

    def score(self, counts: _Counts, lengths: NDArray[np.int_]) -> Floats:
        """Each text's ROUGE-1 F1 + ROUGE-2 F1, summed over the references."""
        scores = np.zeros(len(counts))
        for reference, reference_counts in zip(
            self._references, self._reference_counts, strict=True
        ):
            # An n-gram matches as often as the text and the reference both have it.
            matches = np.minimum(counts, reference_counts)
            unigram_matches = matches[:, : self._first_bigram].sum(axis=1)
            bigram_matches = matches[:, self._first_bigram :].sum(axis=1)
            # F1 = 2 * matches / (the text's n-grams + the reference's n-grams).
            # A text has one bigram fewer than it has tokens.
            unigrams = lengths + len(reference)
            bigrams = (lengths - 1) + max(len(reference) - 1, 0)
            scores += 2 * unigram_matches / unigrams + 2 * bigram_matches / np.maximum(bigrams, 1)
        return scores


def _add_joining_bigrams(
    counts: _Counts,
    candidates: Sequence[int],
    chosen: Sequence[int],
    sentences: Sequence[Tokens],
    columns: dict[_NGram, int],
) -> None:
    """Correct each candidate's row of `counts` for the bigrams that span two sentences.

    ROUGE-2 reads an extract as one text. So a sentence that goes between two chosen ones makes a
    bigram with each of them, and breaks the one that joined them.
    """
    if not chosen:
        return
    for row, position in enumerate(candidates):
        place = bisect(chosen, position)
        # At either end of the extract the neighbour is "", which is in no reference's bigram.
        before = sentences[chosen[place - 1]][-1] if place > 0 else ""
        after = sentences[chosen[place]][0] if place < len(chosen) else ""
        tokens = sentences[position]
        for bigram in ((before, tokens[0]), (tokens[-1], after)):
            if bigram in columns:
                counts[row, columns[bigram]] += 1
        if (before, after) in columns:
            counts[row, columns[before, after]] -= 1
