"""BERTScore (Zhang et al., 2020), which matches two texts' tokens by their embeddings."""

import copy
import sqlite3
import warnings
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocsumm.errors import DataWarning
from rocsumm.files.toml_file import read_toml
from rocsumm.metrics.metric import Metric, Values
from rocsumm.metrics.neural.cache import cached
from rocsumm.metrics.neural.pretrained import Pretrained
from rocsumm.metrics.rouge import MEASURE_LABELS, PairScores
from rocsumm.text.protocol import MEASURES, Protocol

_ENGLISH_MODEL = "FacebookAI/roberta-large"
_MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
# bertscore.toml names some models without an owner. The hub has since moved them to these owners.
_OWNERS = ("FacebookAI", "albert", "distilbert", "google-bert", "google-t5", "xlnet")
Pair = tuple[str, str]
"""A prediction and a reference."""
Embedding = NDArray[np.float32]
"""A text's tokens, in the shape (token, 1 + hidden size).

Column 0 is the token's weight: 0 for a start or end marker, and 1 for any other token. The other
columns are its hidden state, scaled to length 1.
"""


class _Window(NamedTuple):
    """A part of a text that is short enough for the model."""

    ids: list[int]
    is_marker: list[int]
    """1 for each token that the tokenizer added, such as `<s>`, and 0 for the text's own."""


class BertScore(Metric):
    """BERTScore, rescaled so that unrelated sentences score about 0 and equal ones 100.

    Rescaling needs a published baseline for the model, in English. Without one, scores are raw.
    """

    name = "bertscore"
    columns = MEASURES
    headline = ("f1",)
    takes_model = True

    def __init__(self, model: str = "") -> None:
        self.model = Pretrained(model or _ENGLISH_MODEL, self.name)
        self._named_model = model
        layer, baseline = _published_settings(self.model)
        self.layer = layer
        """The layer whose hidden states are matched, or 0 for the last."""
        self.baseline = baseline
        """The raw precision, recall and F1 of unrelated sentences, or [] to rescale nothing."""
        self._joins_lines = False

    def for_protocol(self, protocol: Protocol) -> Metric:
        if protocol.english:
            metric = copy.copy(self)  # the copy shares the loaded model
        else:
            metric = BertScore(self._named_model or _MULTILINGUAL_MODEL)
            metric.baseline = []  # the published baselines are for English
        # The model reads a line break as a token, so it would change the score. A summary that is
        # cut to `clip_words` has no line breaks left.
        metric._joins_lines = not (protocol.clip_words or protocol.as_given)
        return metric

    @property
    def signature(self) -> str:
        rescaled = "yes" if self.baseline else "no"
        signature = (
            f"{self.name}:{self.version}|{self.model.signature}|layer:{self.layer or 'last'}|"
            f"idf:no|rescaled:{rescaled}|refs:mean|long:windows"
        )
        if self._joins_lines:
            signature += "|lines:joined"
        return signature

    def label(self, column: str) -> str:
        label = f"BERTScore {MEASURE_LABELS[column]}"
        return label if self.baseline else f"{label}, unrescaled"

    def score(
        self, *, predictions: Sequence[str], references: Sequence[Sequence[str]], **unused: object
    ) -> Values:
        if not self.baseline:
            message = (
                f"There is no baseline for {self.model.name} in this language, so BERTScore is "
                "unrescaled."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
        pairs = self.score_each(predictions, references)
        return {column: pairs.mean(column) for column in self.columns}

    def alternative_scores(
        self, *, predictions: Sequence[str], references: Sequence[Sequence[str]], **unused: object
    ) -> Mapping[tuple[str, str], Values]:
        """Also score by the best reference, without rescaling, and with both of these changes."""
        rescaled = self.score_each(predictions, references)
        raw = self.score_each(predictions, references, rescale=False)
        rules = {
            ("best_reference", "Best reference, not the mean"): rescaled.highest,
            ("unrescaled", "Not rescaled"): raw.mean,
            ("unrescaled_best_reference", "Both, as bert-score does by default"): raw.highest,
        }
        scores = {}
        for key, rule in rules.items():
            scores[key] = {column: rule(column) for column in self.columns}
        return scores

    def score_each(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]], rescale: bool = True
    ) -> PairScores:
        """Score each prediction against each of its references. An empty text scores 0."""
        pairs: list[Pair] = []
        for prediction, group in zip(predictions, references, strict=True):
            pairs += [(self._tidied(prediction), self._tidied(reference)) for reference in group]
        non_empty = [index for index, pair in enumerate(pairs) if all(pair)]
        scores = cached(self.signature, [pairs[index] for index in non_empty], self._compute)
        raw = np.reshape(scores, (-1, len(self.columns)))
        baseline = np.array(self.baseline if rescale and self.baseline else 0)
        values = np.zeros((len(pairs), len(self.columns)))
        values[non_empty] = 100 * (raw - baseline) / (1 - baseline)
        counts = np.array(list(map(len, references)), np.intp)
        return PairScores(dict(zip(self.columns, values.T, strict=True)), counts)

    def _tidied(self, text: str) -> str:
        """Strip the text. If `for_protocol` set `_joins_lines`, also join its lines with spaces."""
        if not self._joins_lines:
            return text.strip()
        return " ".join(line.strip() for line in text.splitlines() if line.strip())

    def _compute(self, pairs: list[Pair]) -> Iterator[dict[Pair, list[float]]]:
        """Yield the raw precision, recall and F1 of pairs that are not cached, batch by batch."""
        references_of = defaultdict(list)
        for prediction, reference in pairs:
            references_of[prediction].append(reference)
        stored = self._reference_embeddings
        for batch in self._embed(reference for _, reference in pairs if reference not in stored):
            stored.update(batch)

        def score_batch(predictions: Mapping[str, Embedding]) -> dict[Pair, list[float]]:
            scores = {}
            for prediction, embedding in predictions.items():
                for reference in references_of[prediction]:
                    scores[prediction, reference] = _match(embedding, stored[reference])
            return scores

        for prediction in references_of:
            if prediction in stored:  # such as a human summary that is also a reference
                yield score_batch({prediction: stored[prediction]})
        for batch in self._embed(text for text in references_of if text not in stored):
            yield score_batch(batch)

    @cached_property
    def _reference_embeddings(self) -> "_EmbeddingFile":
        """The references' embeddings, which are kept because every system needs them."""
        return _EmbeddingFile(1 + self.model.config.hidden_size)

    @cached_property
    def _encoder(self) -> Any:
        """The network, cut off after the layer that is read."""
        layers = {"num_hidden_layers": self.layer} if self.layer else {}
        network = self.model.load("AutoModel", layers)
        return network.get_encoder() if self.model.config.is_encoder_decoder else network

    def _embed(self, texts: Iterable[str]) -> Iterator[dict[str, Embedding]]:
        """Yield the texts' embeddings in batches. A long text's windows are joined into one."""
        windows = {text: self._windows(text) for text in dict.fromkeys(texts)}
        rows = {}
        for text in windows:
            for number, window in enumerate(windows[text]):
                rows[text, number] = window.ids
        parts: dict[str, list[Embedding]] = defaultdict(list)  # the windows embedded so far
        for keys, inputs in self.model.batches(rows):
            states = self._encoder(**inputs).last_hidden_state  # (row, token, hidden size)
            states = (states / states.norm(dim=2, keepdim=True)).cpu().numpy()
            for (text, number), state in zip(keys, states, strict=True):
                weights = 1 - np.array(windows[text][number].is_marker, np.float32)
                parts[text].append(np.column_stack([weights, state[: len(weights)]]))
            finished = {text for text, _ in keys if len(parts[text]) == len(windows[text])}
            yield {text: np.concatenate(parts.pop(text)) for text in finished}

    def _windows(self, text: str) -> list[_Window]:
        """Cut a text's tokens into windows, each with the start and end markers around it."""
        # With a space before it, the first word is tokenized as it would be inside a sentence.
        encoded = self.model.tokenizer(f" {text}", return_special_tokens_mask=True, verbose=False)
        ids = encoded["input_ids"]
        is_marker = encoded["special_tokens_mask"]
        if all(is_marker):
            return [_Window(ids, is_marker)]
        # The tokenizer could cut the windows itself, but in release 0.23.1 it loses most of a
        # long text.
        text_start = is_marker.index(0)
        text_end = text_start + is_marker.count(0)
        room = self.model.window - is_marker.count(1)

        def cut(row: list[int], start: int) -> list[int]:
            return row[:text_start] + row[start : min(start + room, text_end)] + row[text_end:]

        starts = range(text_start, text_end, room)
        return [_Window(cut(ids, start), cut(is_marker, start)) for start in starts]


def _published_settings(model: Pretrained) -> tuple[int, list[float]]:
    """Look up the layer and the baselines that BERTScore's authors give for a model's name.

    For a model that they do not list, return layer 0, which means the last, and no baselines.
    """
    table = read_toml(Path(__file__).with_suffix(".toml"))
    if model.folder:  # a folder's name has no owner
        table = {name.rpartition("/")[2]: row for name, row in table.items()}
        key = model.short_name
    else:
        owner, _, name = model.name.partition("/")
        key = name if owner in _OWNERS else model.name
    layer, *baseline = table.get(key, [0])
    return layer, baseline


def _match(prediction: Embedding, reference: Embedding) -> list[float]:
    """Compute precision, recall and F1 from each token's best cosine with the other text's tokens.

    A token may be matched to a start or end marker, but the markers' own matches do not count.
    """
    prediction_weights = prediction[:, 0]
    reference_weights = reference[:, 0]
    if not (prediction_weights.any() and reference_weights.any()):  # the tokenizer dropped it all
        return [0.0, 0.0, 0.0]
    cosines = prediction[:, 1:] @ reference[:, 1:].T  # (prediction's token, reference's token)
    precision = float(np.average(cosines.max(axis=1), weights=prediction_weights))
    recall = float(np.average(cosines.max(axis=0), weights=reference_weights))
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return [precision, recall, f1]


class _EmbeddingFile:
    """Embeddings by text, in a temporary file: CNN/DailyMail's references need gigabytes."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._row_ids: dict[str, int | None] = {}
        # With an empty name, SQLite makes a temporary file, and deletes it on closing.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE texts (embedding)")
        weakref.finalize(self, self._database.close)

    def __contains__(self, text: str) -> bool:
        return text in self._row_ids

    def __getitem__(self, text: str) -> Embedding:
        query = "SELECT embedding FROM texts WHERE rowid = ?"
        [content] = self._database.execute(query, [self._row_ids[text]]).fetchone()
        return np.frombuffer(content, np.float32).reshape(-1, self._width)

    def update(self, embeddings: Mapping[str, Embedding]) -> None:
        """Add these texts' embeddings to the file."""
        for text, embedding in embeddings.items():
            row = self._database.execute("INSERT INTO texts VALUES (?)", [embedding.tobytes()])
            self._row_ids[text] = row.lastrowid
