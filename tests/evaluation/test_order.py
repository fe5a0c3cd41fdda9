"""Predictions that are paired with the wrong documents are refused, and weak ones are not."""

import random

import pytest

import rocsumm
from tests.files import read_jsonl


def fifth_shuffled(lines):
    rows, lines = random.Random(0).sample(range(len(lines)), len(lines) // 5), list(lines)
    for row, text in zip(rows, [lines[row] for row in rows[1:] + rows[:1]], strict=True):
        lines[row] = text
    return lines


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda lines: [*lines[1:], "Last."], r"Rows 1 to 29 fit the document 1 later"),
        (lambda lines: ["First.", *lines[:-1]], r"Rows 2 to 30 .* \(offset -1\)"),
        (lambda lines: [*lines[:23], *lines[24:], "Last."], "Rows 24 to 29"),
        (lambda lines: lines[::-1], "'sample-01' fits 'sample-30'"),
        (fifth_shuffled, "6 predictions of 30"),
    ],
)
def test_misordered_rows_are_named(texts, change, expected):
    lines = change(list(texts.values()))
    for given in (lines, dict(zip(texts, lines, strict=True))):
        with pytest.raises(rocsumm.InputError, match=expected):
            rocsumm.evaluate(given, task="sample")
    assert rocsumm.evaluate(lines, task="sample", as_given=True).n == 30


def test_a_large_file_is_checked_by_a_sample():
    lines = [f"Name{row} met friend{row} in town{row % 7}." for row in range(5000)]
    with pytest.raises(rocsumm.InputError, match=r"one in 10(?s:.*)Rows 4,001 to .*offset \+1"):
        rocsumm.evaluate([*lines[:4000], *lines[4001:], "Last."], references=lines)


def test_documents_that_are_alike_are_not_misordered():
    references = ["Ann lost her key.", "Tom ran to school."] * 10
    assert rocsumm.evaluate(references[::-1], references=references).n == 20


def test_no_entry_is_refused_whole_or_in_part_and_a_good_one_that_slipped_is(real, request):
    examples, draw = rocsumm.load(data_dir=real("rocsumm")), random.Random(0)
    entries = sorted((request.config.rootpath / "submissions/rocsumm").glob("*/test.*seed0.jsonl"))
    assert len(entries) >= 8
    for entry in entries:
        texts = {row["id"]: row["summary"] for row in read_jsonl(entry)}
        for size in (500, 100, 30, 30):
            some = draw.sample(examples, size)
            own = [{"text": e.text, "references": e.references} for e in some]
            result = rocsumm.evaluate([texts[e.id] for e in some], references=own, task="rocsumm")
        if result.score("rouge1.recall") > 38:
            lines = [texts[example.id] for example in examples]
            for slipped in (fifth_shuffled(lines), [*lines[:400], *lines[401:], "Last."]):
                with pytest.raises(rocsumm.InputError, match="out of order"):
                    rocsumm.evaluate(slipped, data_dir=real())
