"""Find the answer in a model's output.

The rules, which `docs/reference/answers.md` gives to users:

1. Only the output and its source are read, never a reference or another prediction.
2. Text is cut only from the two ends.
3. Only wrapping is cut: machine-made structure such as tags, or filler such as "Sure!".
4. Text that might be part of the answer stays.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rocsumm.text.answers import markers, objects, prompts, reasoning, talk

VERSION = 2
"""The version of these rules. Raise it with any change that can alter an answer."""
_MOST_LAYERS = 30  # keeps the time linear in an output that is nothing but wrapping


class Answer(NamedTuple):
    """One prediction at each step, from what the model wrote to the text that is scored."""

    raw: str
    """What the model wrote."""
    text: str
    """The answer in `raw`, without wrapping such as reasoning or a preamble."""
    clipped: str
    """The part of the answer that is scored."""
    removed: tuple[str, ...] = ()
    """The kinds of wrapping that were removed from `raw`, such as "reasoning"."""


def extract_answer(
    output: str, source: str = "", *, one_sentence: bool = False
) -> tuple[str, tuple[str, ...]]:
    """The answer in `output`, and the kinds of wrapping that were removed, such as "reasoning".

    Set `one_sentence` if only the first sentence will be scored. A leading list number "1." is then
    removed, since it would count as that sentence.
    """
    text = output.strip()
    kinds: list[str] = []
    for _ in range(_MOST_LAYERS):
        for kind, inner in _unwrappings(text, source):
            if inner != text:  # one layer came off, so start again from the outermost kind
                kinds.append(kind)
                text = inner.strip()
                break
        else:
            break
    if one_sentence and text.startswith(("1. ", "1.\t", "1.\n")):
        kinds.append("list")
        text = text[2:].lstrip()
    return text, tuple(dict.fromkeys(kinds))


def _unwrappings(text: str, source: str) -> Iterator[tuple[str, str]]:
    """Yield (kind of wrapping, the text with that wrapping removed), outermost kind first."""
    yield "object", objects.text_inside(text)
    yield "echo", prompts.without_earlier_turns(text)
    yield "reasoning", reasoning.without_reasoning(text)
    yield "markers", markers.without_markers(text)
    yield "markers", markers.inside_answer_tag(text)
    yield "fence", markers.inside_fence(text)
    yield "echo", prompts.without_prompt(text, source)
    yield "preamble", talk.without_preamble(text, source)
    yield "note", talk.without_closing_note(text, source)
