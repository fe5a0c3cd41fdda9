import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocsumm.sentences import one_sentence_per_line, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Mr. Lee paid $3.50 at 5 p.m. on Friday.|Why?|Nobody knows!",
        'She said, "Go home."|He went.',
        '"Why?" she asked.|John F. Kennedy left the U.S.|The end.',
        "The U.S. Senate met on Jan. 5.|It rained... and rained.",
        "Police arrive .|Gov. Roe says no .",
        "mr. lee met u.s. troops .|he said `` go . ''|they went !",
        "mr. lee won.|he left.",
        "no stop at all",
    ],
)
def test_borders(marked):
    assert split_sentences(marked.replace("|", " ")) == marked.split("|")


def test_lines_are_kept_and_only_a_single_line_is_split():
    assert one_sentence_per_line("One. Two.\nThree.") == "One. Two.\nThree."
    assert one_sentence_per_line("One. Two.\n") == "One.\nTwo."


@given(st.lists(st.sampled_from([*".?!\"') \n", "Mr", "The", "a", "''", "3"])).map("".join))
def test_no_word_is_lost_or_cut(text):
    assert " ".join(split_sentences(text)).split() == text.split()
