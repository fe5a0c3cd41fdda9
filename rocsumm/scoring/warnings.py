"""Warnings about texts that can be scored, but probably not as their author meant."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from rocsumm.errors import count, first_few, quote
from rocsumm.metrics.metric import Values
from rocsumm.scoring.predictions import Predictions
from rocsumm.tasks.documents import Split
from rocsumm.text.answers.markers import without_markers
from rocsumm.text.protocol import Protocol, first_sentence

# A full stop that ends no sentence: after a title or an initial, or inside a word.
_EARLY_STOP = re.compile(
    r"(?:\b(?i:mr|mrs|ms|dr|prof|st|mt|jr|sr|sgt|capt|gen|sen|gov|rev|lt|vs|etc)|\b[A-HJ-Z])\.\s+\w"
    r"|\w\.[^\W_]"  # 3.5, p.m., shop.com
)
# Tokenised text has a space before these.
_COMMA_OR_CLITIC = r"(?:,\s|'s\b|n't\b)"
_FINAL_STOP = r"[.?!](?:\s|$)"
_TOKENISATION_SAMPLE = 1000  # documents


def prediction_warnings(
    predictions: Predictions, clipped: Sequence[str], split: Split, protocol: Protocol
) -> tuple[str, ...]:
    """The warnings about one seed's predictions. `clipped` has the scored part of each."""
    messages = [
        *_missing_or_empty(predictions, clipped, protocol),
        *_one_text_many_times(predictions, split),
    ]
    if protocol.clip_words and protocol.clips_at_any_stop:
        messages += _early_stops(predictions, clipped)
    messages += _unlike_tokenisation(predictions, split)
    return tuple(messages)


def reference_warnings(split: Split) -> tuple[str, ...]:
    """A warning if some references hold markers, such as `<t>`, which are scored as words."""
    references = (text for group in split.references for text in group)
    marked = [text for text in references if without_markers(text) != text]
    if not marked:
        return ()
    return (
        f"Markers in {count(len(marked), 'reference')} were scored as words. Remove them with "
        "--strip-markers.",
    )


def unscored_warnings(scores: Values, ids: Sequence[str]) -> tuple[str, ...]:
    """A warning for each column in which a metric gave some summaries no score."""
    messages = []
    for column, values in scores.items():
        if rows := np.flatnonzero(np.isnan(values)).tolist():
            messages.append(
                f"{column} has no score for {len(rows):,} of {len(ids):,} summaries, which are "
                f"left out: {first_few([quote(ids[row]) for row in rows])}."
            )
    return tuple(messages)


def _missing_or_empty(
    predictions: Predictions, clipped: Sequence[str], protocol: Protocol
) -> Iterator[str]:
    if predictions.missing:
        yield (
            f"{count(len(predictions.missing), 'missing prediction')} of {len(clipped):,} scored "
            f"0: {first_few([quote(id) for id in predictions.missing])}."
        )
    missing = set(predictions.missing)
    empty = [
        quote(id)
        for id, text in zip(predictions.texts, clipped, strict=True)
        if not protocol.tokenizer.spaced(text).strip() and id not in missing
    ]
    if empty:
        yield (
            f"{count(len(empty), 'empty prediction')} (no word to score) counted as 0 in the "
            f"mean: {first_few(empty)}."
        )


def _one_text_many_times(predictions: Predictions, split: Split) -> Iterator[str]:
    """Warn if many documents have the same prediction, such as a failed request's error message."""
    texts = predictions.texts
    frequency = Counter(text for text in texts.values() if text)
    if not frequency:
        return
    [(commonest, times)] = frequency.most_common(1)
    many = min(5, max(2, len(texts) / 100))  # 1% of the predictions, but from 2 to 5
    if times < many:
        return
    # Documents with equal references may well have equal predictions, so they count once.
    documents = {
        example.references or example.text
        for example in split.examples
        if texts[example.id] == commonest
    }
    if len(documents) >= many:
        yield f"{times:,} predictions of {len(texts):,} hold one same text: {quote(commonest, 80)}."


def _early_stops(predictions: Predictions, clipped: Sequence[str]) -> Iterator[str]:
    """Warn if the scored first sentence was cut short at a full stop such as that of "Mr."."""
    cut_short = []
    for text, kept in zip(predictions.texts.values(), clipped, strict=True):
        end = len(first_sentence(text))
        # The window has room for the longest title before the stop, and for a word after it.
        early_stop = _EARLY_STOP.search(text, max(0, end - 6), end + 3)
        if early_stop and early_stop.start() < end and kept.endswith("."):
            cut_short.append(kept)
    if cut_short:
        yield (
            f"{count(len(cut_short), 'prediction')} cut at a full stop inside an abbreviation or a "
            f"number: one is scored as {quote(cut_short[0], 160)}. The protocol stops at the first "
            "'.', '?' or '!'."
        )


def _unlike_tokenisation(predictions: Predictions, split: Split) -> Iterator[str]:
    """Warn if the predictions are tokenised and the references are not, or the other way round."""
    examples = sorted(split.examples, key=lambda example: example.id)[:_TOKENISATION_SAMPLE]
    predicted = "\n".join(predictions.texts[example.id] for example in examples)
    references = "\n".join(text for example in examples for text in example.references)
    # Each of these is None if there is no evidence.
    predictions_tokenised = _has_space_before(_COMMA_OR_CLITIC, predicted)
    references_tokenised = _has_space_before(_COMMA_OR_CLITIC, references)

    # Full stops decide only where commas cannot, and only if the references' have no space before
    # them: CNN/DailyMail's untokenised highlights end in " ." too.
    in_doubt = predictions_tokenised is None or references_tokenised is None
    if in_doubt and _has_space_before(_FINAL_STOP, references) is False:
        if references_tokenised is None:
            references_tokenised = False
        if predictions_tokenised is None and _has_space_before(_FINAL_STOP, predicted):
            predictions_tokenised = True

    if predictions_tokenised is True and references_tokenised is False:
        tokenised, plain = "predictions", "references"
    elif predictions_tokenised is False and references_tokenised is True:
        tokenised, plain = "references", "predictions"
    else:
        return
    yield (
        f'The {tokenised} look tokenised ("did n\'t go ,") and the {plain} do not. '
        "Contractions then fail to match, and a word limit counts punctuation."
    )


def _has_space_before(pattern: str, text: str) -> bool | None:
    """Whether a space stands before most matches of a pattern. None if there is no match."""
    before = [text[match.start() - 1] for match in re.finditer(pattern, text) if match.start()]
    if not before:
        return None
    return before.count(" ") > len(before) / 2
