"""The features of a sentence, from which the ranker's network scores it.

A stored run has weights for these features in this order, so neither the features nor their order
may change.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rocsumm.stats.arrays import Floats
from rocsumm_baselines.sentence_ranker.vocabulary import Sentence, WordCounts

Features = dict[str, Floats]
"""Each feature's values by its name, with one value for each sentence of a document."""

# These are the only English words here. In another language their features are nearly constant.
_PERSONAL_PRONOUNS = frozenset("i me my our us we you your".split())
_BACK_REFERENCES = frozenset("and but he her his it she that their they this".split())

# A quotation mark, as typed or as tokenised, but not the apostrophe of a tokenised "it 's".
_QUOTATION_MARK = re.compile(
    r"""``|''|["\u201c\u201d\u00ab\u00bb\u300c\u300d]|(?:^|\s)[`'\u2018](?!(?:s|re|ve|ll|d|m)\b)"""
)
_COMMA = re.compile(r"[,\uff0c\u060c]")
_QUESTION_MARK = re.compile(r"[?\uff1f\u061f]")
_COLON = re.compile(r"[:\uff1a]")

# The network also sees how these compare with the same document's other sentences.
_COMPARED_IN_DOCUMENT = (
    "prior",
    "prior of rare words",
    "recurrence of rare words",
    "recurrence of new words",
    "prior times recurrence",
    "centrality",
)


def describe(
    sentences: Sequence[Sentence], counts: WordCounts, own_summaries: Sequence[Sequence[str]] = ()
) -> Features:
    """Compute the features of a document's sentences.

    For a training document, `own_summaries` holds the stems of its summaries, so that
    `counts.look_up` can leave the document out of its counts.
    """
    words = _Words(sentences, counts, own_summaries)
    features = _place(sentences) | _content(words) | _similarity(words) | _style(sentences)
    for name in _COMPARED_IN_DOCUMENT:
        values = features[name]
        features[f"{name}, as a z-score"] = (values - values.mean()) / (values.std() + 1e-6)
    return features


def as_rows(features: Features) -> Floats:
    """Arrange the features as a matrix, with a row for each sentence."""
    return np.column_stack(list(features.values()))


class _Words:
    """Which stems each sentence of a document has, as matrices (sentence, stem).

    It also holds each stem's `rarity` and `prior`, from `WordCounts.look_up`.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        counts: WordCounts,
        own_summaries: Sequence[Sequence[str]],
    ) -> None:
        stems = list(dict.fromkeys(stem for sentence in sentences for stem in sentence.stems))
        column_of = {stem: column for column, stem in enumerate(stems)}
        self.columns = [[column_of[stem] for stem in sentence.stems] for sentence in sentences]
        self.rarity, self.prior = counts.look_up(stems, own_summaries)

        self.present = np.zeros((len(sentences), len(stems)))  # 1 where a sentence has a stem
        for row, columns in enumerate(self.columns):
            self.present[row, columns] = 1
        self.weighted = self.present * self.rarity


def _place(sentences: Sequence[Sentence]) -> Features:
    """Describe where each sentence is, and how long."""
    positions = np.arange(len(sentences))
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    return {
        "is first": (positions == 0).astype(float),
        "sentences before": np.log1p(positions),
        "share of sentences before": positions / len(sentences),
        "tokens before": np.log1p(lengths.cumsum() - lengths),
        "sentences in document": np.full(len(sentences), np.log(len(sentences))),
        "tokens": np.log1p(lengths),
    }


def _content(words: _Words) -> Features:
    """Compute the features that average over each sentence's words, such as their rarity.

    A word's prior is its chance of being in the summary, and its recurrence grows with the number
    of sentences that have it. It counts as new in the first of those sentences.
    """
    # Multiplying one of these matrices by a value for each word gives each sentence's mean value.
    # In `rare_mean`, words are weighted by their rarity.
    mean = words.present / words.present.sum(axis=1, keepdims=True)
    rare_mean = words.weighted / words.weighted.sum(axis=1, keepdims=True)

    sentences_with_word = words.present.sum(axis=0)
    sentences_so_far = words.present.cumsum(axis=0)
    first_position = words.present.argmax(axis=0)
    recurrence = np.log(sentences_with_word)
    later_recurrence = np.log1p(sentences_with_word - sentences_so_far)
    new_rare_mean = np.where(sentences_so_far == 1, rare_mean, 0)
    return {
        "rarity": mean @ words.rarity,
        "prior": mean @ words.prior,
        "prior of rare words": rare_mean @ words.prior,
        "prior times recurrence": mean @ (words.prior * np.log1p(sentences_with_word)),
        "recurrence": mean @ recurrence,
        "recurrence of rare words": rare_mean @ recurrence,
        "recurrence of new words": new_rare_mean @ recurrence,
        "later recurrence": (rare_mean * later_recurrence).sum(axis=1),
        "share of words that recur": rare_mean @ (sentences_with_word > 1),
        "share of words that are new": new_rare_mean.sum(axis=1),
        "spread of words": rare_mean @ (sentences_with_word / len(words.present)),
        "earliness of words": rare_mean @ (1 / (1 + first_position)),
        "recurring bigrams": _recurring_bigrams(words),
    }


def _recurring_bigrams(words: _Words) -> Floats:
    """For each sentence, sum the rarity of the bigrams that it shares with another sentence.

    The sum is divided by the sentence's length plus 1.
    """
    sentences_with = Counter(bigram for row in words.columns for bigram in set(pairwise(row)))
    rarity = words.rarity.tolist()
    values = []
    for row in words.columns:
        recurring = [bigram for bigram in pairwise(row) if sentences_with[bigram] > 1]
        total = sum(rarity[first] + rarity[second] for first, second in recurring)
        values.append(total / (len(row) + 1))
    return np.array(values)


def _similarity(words: _Words) -> Features:
    """Compute each sentence's cosine similarity to the others, with words weighted by rarity."""
    unit_vectors = words.weighted / np.linalg.norm(words.weighted, axis=1, keepdims=True)
    cosines = unit_vectors @ unit_vectors.T
    np.fill_diagonal(cosines, 0)
    neighbours = cosines.diagonal(1)
    return {
        "centrality": cosines.mean(axis=1),
        "likest sentence": cosines.max(axis=1),
        "likest earlier sentence": np.tril(cosines).max(axis=1),
        "likest later sentence": np.triu(cosines).max(axis=1),
        "likeness to first sentence": cosines[:, 0],
        "likeness to previous sentence": np.append(0.0, neighbours),
        "likeness to next sentence": np.append(neighbours, 0.0),
    }


def _style(sentences: Sequence[Sentence]) -> Features:
    """Compute features of punctuation, pronouns and numbers, which mark quoted speech, for one."""
    features: defaultdict[str, list[float]] = defaultdict(list)
    for sentence in sentences:
        text = sentence.text
        tokens = sentence.tokens
        pronouns = [token for token in tokens if token in _PERSONAL_PRONOUNS]
        numbers = [token for token in tokens if token[0].isdigit()]
        features["has quotation"].append(bool(_QUOTATION_MARK.search(text)))
        features["opens with quotation"].append(bool(_QUOTATION_MARK.match(text)))
        features["has question"].append(bool(_QUESTION_MARK.search(text)))
        features["has colon"].append(bool(_COLON.search(text)))
        features["opens with back reference"].append(tokens[0] in _BACK_REFERENCES)
        features["personal pronouns"].append(len(pronouns) / (len(tokens) + 1))
        features["numbers"].append(len(numbers) / (len(tokens) + 1))
        features["commas"].append(len(_COMMA.findall(text)) / (len(tokens) + 1))
    return {name: np.array(values, float) for name, values in features.items()}
