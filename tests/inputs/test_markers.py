"""What models leave in their output: markers can be stripped, and the rest gets a warning."""

import re

import pytest

import rocsumm
from rocsumm.inputs.markers import without_tags
from tests.files import save

PLAIN = "Ann lost her key."


def evaluate(texts, **options):
    return rocsumm.evaluate(texts, task="sample", **options)


@pytest.mark.parametrize(
    ("text", "removed"),
    [
        (f"<think>Who is it? Ann.\nSo be brief.</think>\n\n{PLAIN}", 2),
        (f"The template opened this block.</think>{PLAIN}", 1),
        (f"{PLAIN}<think>The limit cut this one off", 1),
        (f"[THINK]Hm.[/THINK]{PLAIN}", 2),
        (f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>{PLAIN}", 5),
        (f"<|im_start|>assistant\n{PLAIN}<|im_end|>", 2),
        (f"<|start_header_id|>assistant<|end_header_id|>{PLAIN}<|eot_id|>", 3),
        (f"<start_of_turn>model\n{PLAIN}<end_of_turn>", 2),
        (f"[/INST] {PLAIN}</s><pad><pad>", 4),
        (f"{PLAIN}<\uff5cend\u2581of\u2581sentence\uff5c>", 1),
        ("An@@ n lo@@ st her key.", 2),
        ("An ##n lost her key.", 1),
        ("\u2581An n \u2581lost \u2581her \u2581key .", 4),
        ("Ann \u0120lo st \u0120her \u0120key .", 3),
    ],
)
def test_markers_are_counted_and_removed(cli, texts, text, removed):
    texts["sample-02"] = text
    assert "--strip-markers" in " ".join(evaluate(texts).warnings)
    result = evaluate(texts, strip_markers=True)
    assert (result.predictions[1], result.warnings) == (PLAIN, ())
    said = cli("evaluate", save(texts), "--task=sample", "--strip-markers").stderr
    assert f"Removed {removed} marker{'s' * (removed > 1)} from 1 summary." in said


@pytest.mark.parametrize(
    "text",
    ["Ann thinks 2 < 3 and 5 > 4.", "Mail ann@example.org, or try C##.", "\u0120anni won [sic]."],
)
def test_ordinary_text_has_no_markers(texts, text):
    result = evaluate(texts | {"sample-02": text}, strip_markers=True)
    assert result.predictions[1] == text


@pytest.mark.parametrize("tag", ["<s>", "<|eot_id|>", "[SEP]", "\\n", "\x1b[0m"])
def test_each_kind_of_tag_is_dropped(tag):
    assert without_tags(f"Ann{tag}won.") == "Ann won."


def test_long_reasoning_does_not_count_against_the_limit(texts):
    texts["sample-02"] = f"<think>{'hm ' * 20_000}</think>{PLAIN}"
    assert evaluate(texts, strip_markers=True).predictions[1] == PLAIN


@pytest.mark.parametrize("rows", [6, 30])
@pytest.mark.parametrize(
    ("frame", "said"),
    [
        ("Here is a summary: {summary}", "'Here is a summary:'"),
        ("Sure! Here's a one-sentence summary of the story:\n\n{summary}", "Sure! Here's"),
        ("**Summary:** {summary}", "'**Summary:**'"),
        ("1. {summary}", "'1.'"),
        ("In one line, the story goes: {summary}", "'In one line, the story goes:'"),
        ("{source}\nTL;DR: {summary}", "echo the prompt"),
        ("Summarize this story: {source} {summary}", "echo the prompt"),
    ],
)
def test_a_preamble_or_an_echo_is_scored_as_given(sample, texts, rows, frame, said):
    for example in sample[-rows:]:
        texts[example.id] = frame.format(summary=texts[example.id], source=example.text)
    result = evaluate(texts, strip_markers=True)
    assert (list(result.predictions), result.flags) == (list(texts.values()), ())
    [warning] = [one for one in result.warnings if said in one]
    assert warning.startswith(f"{rows} predictions of 30 ")
    assert sample[-rows].id in warning


def test_a_word_list_cannot_hide_behind_a_preamble(texts):
    listed = dict.fromkeys(texts, "Summary: the a to and was he she his her it")
    assert "word_list" in evaluate(listed).flags


def test_fused_words_cannot_hide_in_markers(sample):
    def as_markers(text):
        words = re.findall(r"\w+", text)
        return " ".join(f"<|{'_'.join(words[at : at + 3])}|>" for at in range(0, len(words), 3))

    assert "fused_tokens" in evaluate([as_markers(example.text) for example in sample]).flags


def test_a_habit_of_cnns_highlights_is_no_preamble():
    texts = [f"NEW: Storm {number} reaches land." for number in range(9)]
    assert rocsumm.evaluate(texts, references=texts, task="cnndm").warnings == ()
