"""What a model is asked: a template, a system message, and few-shot examples, called shots.

Asking a model on a server must work without the `models` extra, so this module imports none of that
extra's libraries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from rocsumm.errors import InputError
from rocsumm.files.locations import Locations
from rocsumm.llm.chat_template import Messages
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import Example
from rocsumm.tasks.prompts import PLACEHOLDER, PROMPTS
from rocsumm.tasks.subsets import Subset, draw
from rocsumm.tasks.task import Task


@dataclass(frozen=True)
class Prompt:
    """How to ask a model for the summary of any text."""

    template: str
    """The request. The text goes where `{text}` is, or else on a line before it."""
    chat: bool | None = False
    """Whether the request goes through the model's chat template. None means if it has one."""
    source_tokens: int | None = None
    """A source is cut to this many tokens. None means as many as fit the model."""
    shots: int = 0
    """How many of `examples` are shown before the text, each with its summary."""
    examples: tuple[Example, ...] = ()
    """The candidates for the shots, in order. A text is never shown as its own example."""
    system: str = ""
    """The system message. Empty means none."""

    def __post_init__(self) -> None:
        if self.template.count(PLACEHOLDER) > 1:
            raise InputError(f"the prompt may hold {PLACEHOLDER} only once")

    @property
    def name(self) -> str | None:
        """The name of this template among the standard `PROMPTS`, or None if it is not there."""
        return next((name for name, text in PROMPTS.items() if text == self.template), None)

    def messages(self, text: str, shorten: Callable[[str], str] = str) -> Messages:
        """Build the chat that asks for this text's summary. `shorten` is applied to each source."""
        template = (
            self.template if PLACEHOLDER in self.template else f"{PLACEHOLDER}\n{self.template}"
        )
        messages = []
        if self.system:
            messages.append(_message("system", self.system))
        other_examples = [example for example in self.examples if example.text != text]
        for shot in other_examples[: self.shots]:
            messages.append(_message("user", template.replace(PLACEHOLDER, shorten(shot.text))))
            messages.append(_message("assistant", " ".join(shot.references[0].split())))
        messages.append(_message("user", template.replace(PLACEHOLDER, shorten(text))))
        return messages


def _message(role: str, content: str) -> dict[str, str]:
    # A lone surrogate can be neither tokenised nor sent, so it is replaced.
    return {"role": role, "content": content.encode("utf-8", "replace").decode()}


def as_plain_text(messages: Messages) -> str:
    """Join a chat into one text, for a model with no chat template to continue.

    A summary follows its request after one space, and a blank line follows the summary.
    """
    text = ""
    for message in messages:
        if message["role"] == "assistant":
            text = text.rstrip(" ") + " "
        text += message["content"]
        if message["role"] != "user":
            text += "\n\n"
    return text


def draw_shots(
    task: Task, number: int, budget: str | None, seed: int, locations: Locations
) -> tuple[list[Example], Subset | None]:
    """Draw the candidates for `number` few-shot examples, in an order that the seed decides.

    Return them, and the training subset whose first examples they are. That subset has the size
    `budget`, or else `number`. A task with no training summaries gives examples of its validation
    split, and None for the subset.
    """
    if task.training_size:
        subset = draw(task, budget or number, seed, locations)
        labelled = (example for example in subset.examples() if example.references)
        shots = list(islice(labelled, number))
        if len(shots) < number:
            raise InputError(
                f"--shots is {number:,}, but the budget {subset.budget.name} has fewer examples "
                "with a summary; raise --budget"
            )
        return shots, subset

    if budget:
        raise InputError(f"{task.name} has no budgets; its shots come from its validation split")
    if not task.validation_split:
        raise InputError(f"--shots needs a train or a valid split, and {task.name} has neither")
    split = task.load(task.validation_split, locations)
    if len(split.ids) <= number:
        raise InputError(f"--shots is {number:,}, but {split} has only {len(split.ids):,} examples")
    by_id = dict(zip(split.ids, split.examples, strict=True))
    # One more is drawn, to stand in when the text to summarize is itself among the shots.
    return [by_id[id] for id in seeded_order(split.ids, seed)[: number + 1]], None
