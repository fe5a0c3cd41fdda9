"""Warnings about predictions that are scored as given, but probably not as their author meant."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rocsumm.documents import Split
from rocsumm.evaluation.boilerplate import boilerplate_warnings
from rocsumm.inputs.markers import markers_in
from rocsumm.inputs.predictions import Predictions
from rocsumm.reporting.formatting import count, first_few, quote
from rocsumm.stats.intervals import Floats
from rocsumm.tasks.protocol import first_sentence
from rocsumm.tokens import spaced, tokens

_EARLY_STOP = re.compile(
    r"(?:\b(?i:mr|mrs|ms|dr|prof|st|mt|jr|sr|sgt|capt|gen|sen|gov|rev|lt|vs|etc)|\b[A-HJ-Z])\.\s+\w"
    r"|\w\.[^\W_]"  # 3.5, p.m., shop.com
)
# Not compiled, since ASCII text never reaches them.
_LETTER = r"[^\W\d_]"
_LATIN = r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff]"
_LOOSE_ACCENT = r"[A-Za-z][\u0300-\u036f]"
_STYLE_SAMPLE = 1000
_WINDOW = 8
_ADVICE = "Give each prediction its id, or check the order against `rocsumm data export`."


def prediction_warnings(
    predictions: Predictions, clipped: Sequence[str], split: Split, *, clipping: bool
) -> tuple[str, ...]:
    texts = list(predictions.texts.values())
    references = [text for example in split.examples for text in example.references]
    found = [
        *_missing_or_empty(predictions, clipped),
        _markers(texts, "prediction"),
        _markers(references, "reference"),
        *boilerplate_warnings(texts, split),
        _early_stops(predictions, clipped) if clipping else "",
        _other_scripts(texts, "prediction"),
        _other_scripts(references, "reference"),
        _loose_accents(texts),
        _tokenisation(predictions, split),
        _order(texts, split) if predictions.by_position else "",
    ]
    return tuple(filter(None, found))


def _missing_or_empty(predictions: Predictions, clipped: Sequence[str]) -> Iterator[str]:
    if missing := predictions.missing:
        yield (
            f"{count(len(missing), 'missing prediction')} of {len(clipped):,} scored 0: "
            f"{first_few([quote(id) for id in missing])}."
        )
    absent = set(missing)
    empty = [
        quote(id)
        for id, text in zip(predictions.texts, clipped, strict=True)
        if not spaced(text).strip() and id not in absent
    ]
    if empty:
        yield (
            f"{count(len(empty), 'empty prediction')} (no word to score) counted as 0 in the "
            f"mean: {first_few(empty)}."
        )


def _markers(texts: Sequence[str], noun: str) -> str:
    found = list(map(markers_in, texts))
    kinds = sorted({marker for markers in found for marker in markers})
    if not kinds:
        return ""
    return (
        f"Markers ({first_few(kinds, most=8)}) in {count(sum(map(bool, found)), noun)} "
        "were scored as words. Remove them with --strip-markers."
    )


def _early_stops(predictions: Predictions, clipped: Sequence[str]) -> str:
    cuts = []
    for text, kept in zip(predictions.texts.values(), clipped, strict=True):
        stop = len(first_sentence(text))
        around = _EARLY_STOP.search(text, max(0, stop - 6), stop + 3)
        if around and around.start() < stop and kept.endswith("."):
            cuts.append(kept)
    if not cuts:
        return ""
    return (
        f"{count(len(cuts), 'prediction')} cut at a full stop inside an abbreviation or a number: "
        f"one is scored as {quote(cuts[0], 160)}. The protocol stops at the first '.', '?' or '!'."
    )


def _other_scripts(texts: Sequence[str], noun: str) -> str:
    def mostly_other(text: str) -> bool:
        if 4 * len(text.encode("ascii", "ignore")) > 3 * len(text) and len(text) > 100:
            return False  # spares long English texts the slower count
        return 2 * len(re.findall(_LATIN, text)) < len(re.findall(_LETTER, text))

    number = sum(mostly_other(text) for text in texts if not text.isascii())
    if not number:
        return ""
    return (
        f"{count(number, noun)} in mostly non-Latin script. ROUGE reads only a-z and 0-9, so it "
        "ignores that text."
    )


def _loose_accents(texts: Sequence[str]) -> str:
    number = sum(bool(re.search(_LOOSE_ACCENT, text)) for text in texts if not text.isascii())
    if not number:
        return ""
    return (
        f"{count(number, 'prediction')} with accents stored apart from their letters (Unicode "
        "NFD), which ROUGE splits into other words. Normalise to NFC if the references are so."
    )


def _tokenisation(predictions: Predictions, split: Split) -> str:
    examples = sorted(split.examples, key=lambda example: example.id)[:_STYLE_SAMPLE]
    ours = "\n".join(predictions.texts[example.id] for example in examples)
    theirs = "\n".join(text for example in examples for text in example.references)
    inner, stop = r"(?:,\s|'s\b|n't\b)", r"[.?!](?:\s|$)"
    predicted, expected = _detached(ours, inner), _detached(theirs, inner)
    # Full stops are weaker evidence: CNN/DailyMail's untokenised highlights end in " ." too.
    if predicted is None and _detached(ours, stop) and _detached(theirs, stop) is False:
        predicted, expected = True, bool(expected)
    if expected is None and _detached(theirs, stop) is False:
        expected = False
    if predicted is None or expected is None or predicted == expected:
        return ""
    sides = ("predictions", "references") if predicted else ("references", "predictions")
    return (
        f'The {sides[0]} look tokenised ("did n\'t go ,") and the {sides[1]} do not. '
        "Contractions then fail to match, and a word limit counts punctuation."
    )


def _detached(text: str, mark: str) -> bool | None:
    """Whether a space usually stands before `mark`. None if the text has no such mark."""
    before = [text[found.start() - 1] for found in re.finditer(mark, text) if found.start()]
    return 2 * before.count(" ") > len(before) if before else None


def _order(texts: Sequence[str], split: Split) -> str:
    """Notice predictions without ids that have slipped against their documents."""
    if len(texts) < 3:
        return ""
    predicted = [set(tokens(text)) for text in texts]
    expected = [set(tokens(" ".join(example.references))) for example in split.examples]

    def overlap(shift: int) -> Floats:
        others = expected[shift:] + expected[:shift]
        return np.array(
            [len(a & b) / max(len(a), 1) for a, b in zip(predicted, others, strict=True)]
        )

    own, window = overlap(0), min(_WINDOW, len(texts) - 1)
    neighbours = {shift: overlap(shift) for shift in (1, -1, 2, -2)}
    for shift, other in neighbours.items():
        # A lost line shifts only what follows it, so look for a stretch and not at the mean.
        gains = np.lib.stride_tricks.sliding_window_view(other - own, window)
        slipped = (gains > 0).all(axis=1) & (np.median(gains, axis=1) > 0.25)
        if slipped.any():
            return (
                f"The predictions look shifted by {'a line' if abs(shift) == 1 else 'two lines'} "
                f"from about line {slipped.argmax() + 1}: they match the document "
                f"{'after' if shift > 0 else 'before'} their own. {_ADVICE}"
            )
    # Documents that are much alike all match well, so the mean is not enough.
    wins, losses = (own > neighbours[1]).sum(), (own < neighbours[1]).sum()
    if len(texts) >= 20 and 0 < own.mean() < 1.25 * neighbours[1].mean() and wins < 3 * losses:
        return (
            "The predictions match their own documents no better than any other, so they may be "
            f"out of order, or for another split. {_ADVICE}"
        )
    return ""
