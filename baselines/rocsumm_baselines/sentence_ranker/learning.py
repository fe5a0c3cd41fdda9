"""Fit the ranker's network with scikit-learn, and choose the length of its summaries."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler, scale

from rocsumm.metrics.rouge import Rouge
from rocsumm.text.protocol import Protocol
from rocsumm_baselines.sentence_ranker.data import SentenceCorpus, TrainingDocument
from rocsumm_baselines.sentence_ranker.model import select
from rocsumm_baselines.sentence_ranker.network import Network
from rocsumm_baselines.sentence_ranker.settings import RankerSettings, Selection

# The lengths that are tried, as multiples of the references' mean length. 0 takes one sentence.
_LENGTH_FACTORS = (0, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3)


def fit_network(
    corpus: SentenceCorpus, settings: RankerSettings, should_stop: Callable[[], bool]
) -> Network | None:
    """Fit the network to the corpus. Return None if `should_stop` says so after an epoch.

    A batch has as many sentences as `batch_size` documents have, on average. The steps are
    rounded up to whole epochs.
    """
    train = corpus.train
    steps_in_epoch = train.steps_in_epoch(corpus.documents)
    scaler = StandardScaler()
    rows = scaler.fit_transform(corpus.rows)
    targets = scale(corpus.targets).astype(rows.dtype)
    # The regressors share one generator. With an integer seed, every epoch would shuffle alike.
    generator = np.random.RandomState(train.seed)
    regressors = [
        MLPRegressor(
            hidden_layer_sizes=(settings.hidden,),
            alpha=settings.penalty / corpus.documents,
            batch_size=math.ceil(len(rows) / steps_in_epoch),
            learning_rate_init=train.learning_rate,
            random_state=generator,
        )
        for _ in range(settings.networks)
    ]
    for _ in range(math.ceil(train.steps / steps_in_epoch)):
        for regressor in regressors:
            regressor.partial_fit(rows, targets)
        if should_stop():
            return None
    return Network.from_fitted(scaler, regressors)


def choose_length(
    network: Network, documents: Sequence[TrainingDocument], protocol: Protocol
) -> int:
    """Return the summary length, in tokens, with the best ROUGE-1 plus ROUGE-2 F1 on `documents`.

    ROUGE-2 alone is nearly flat over a wide range of lengths, so chance would choose among them.
    """
    rouge = Rouge(replace(protocol, variants=("rouge1", "rouge2")))
    references = [document.references for document in documents]
    scores = [network.scores(document.rows) for document in documents]

    def rouge_at(length: int) -> float:
        summaries = []
        for document, sentence_scores in zip(documents, scores, strict=True):
            summary = select(document.sentences, sentence_scores, Selection(length=length))
            summaries.append(protocol.clip(summary))
        values = rouge.score(summaries, references)
        return float(values["rouge1.f1"].mean() + values["rouge2.f1"].mean())

    mean_length = fmean(
        len(protocol.tokenizer.tokens(text)) for group in references for text in group
    )
    lengths = {max(1, round(factor * mean_length)) for factor in _LENGTH_FACTORS}
    return max(sorted(lengths), key=rouge_at)  # the shortest wins a tie
