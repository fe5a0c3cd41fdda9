"""The sections of a recipe that every model shares, and how a section is checked."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from rocsumm.errors import InputError
from rocsumm.phrases import quote

T = TypeVar("T")


def ranged(default: T, least: float, most: float = math.inf) -> T:
    return field(default=default, metadata={"range": (least, most)})


def one_of(*choices: str) -> str:
    """The first is the default."""
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Data:
    task: str = one_of("rocsumm", "sample")
    split: str = one_of("train", "train95")
    vocabulary: int = ranged(2**15, 300)
    sentence_tokens: int = ranged(60, 2, 500)
    paragraph_tokens: int = ranged(300, 2, 500)

    @property
    def validation_split(self) -> str:
        return "test" if self.task == "sample" else "valid"  # the sample is a toy with one split


@dataclass(frozen=True)
class Training:
    steps: int = ranged(358_000, 1)
    """Pre-training included."""
    pretrain_steps: int = ranged(0, 0)
    batch_size: int = ranged(64, 1)
    """Examples in a step, over all processes."""
    learning_rate: float = ranged(1e-3, 0)
    warmup_steps: int = ranged(0, 0)
    decay_share: float = ranged(0.0, 0, 1)
    """The rate falls to 0 over this last share of the steps."""
    clip_norm: float = ranged(1.0, 0)
    """0 leaves gradients as they are."""
    seed: int = ranged(0, 0, 2**31)
    precision: str = one_of("auto", "fp32")
    """`auto` is bf16 on a GPU that has it."""
    cuda_graphs: bool = False
    log_every: int = ranged(200, 1)
    validate_every: int = ranged(4000, 1)
    checkpoint_every: int = ranged(4000, 1)
    patience: int = ranged(25, 0)
    """Stop after this many validations without a better score. 0 never stops early."""
    epochs: int = ranged(0, 0)
    """Train for this many epochs or for `steps`, whichever is longer."""
    optimizer: str = one_of("adam", "muon")
    """`muon` takes the hidden matrices, and leaves the other weights to Adam."""
    muon_decay: float = ranged(0.05, 0)
    """Weight decay of the matrices that Muon takes."""
    cpu_bf16: bool = False
    """Whether `auto` is also bf16 on a CPU that has it."""
    best_by: str = one_of("headline", "f1")
    """On stories, the best weights have the highest ROUGE-1 recall on valid, or the highest F1."""

    def steps_in_epoch(self, examples: int) -> int:
        return -(-examples // self.batch_size)

    def over(self, examples: int) -> "Training":
        """The schedule on data of this size."""
        return replace(self, steps=max(self.steps, self.epochs * self.steps_in_epoch(examples)))

    def rate(self, step: int) -> float:
        rising = (step + 1) / (self.warmup_steps + 1)
        falling = (self.steps - step) / max(self.decay_share * self.steps, 1)
        return self.learning_rate * min(1.0, rising, falling)


@dataclass(frozen=True)
class Decoding:
    """Greedy, as in the paper. The other options are off in the paper's recipes."""

    max_tokens: int = ranged(60, 1, 500)
    one_sentence: bool = False
    """Stop at the first `.`, `?` or `!`."""
    lead_word: bool = False
    """Start with the source's first word, which in a story is usually whom it is about."""
    wrap_up: int = ranged(0, 0, 500)
    """From this token on, ending the sentence gains one logit more at each. 0 is never."""
    no_repeat: int = ranged(0, 0)
    """No n-gram of this size may come twice."""
    source_bonus: float = ranged(0.0, 0, 100)
    """Added to the logit of a source token, until it is used as often as in the source."""


def section(kind: type[T], name: str, table: Mapping[str, Any]) -> T:
    known = {one.name: one for one in fields(kind)}  # type: ignore[arg-type]
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1) or known
            raise InputError(f"unknown key {quote(f'{name}.{key}')}; try {', '.join(near)}")
        wanted: Any = type(known[key].default)
        rules = known[key].metadata
        value = wanted(value) if wanted in (float, str) and type(value) is int else value
        least, most = rules.get("range", (None, None))
        if type(value) is not wanted:
            fault = f"of type {wanted.__name__}"
        elif value not in rules.get("choices", [value]):
            fault = f"one of {', '.join(rules['choices'])}"
        elif least is not None and not (least <= value <= most and math.isfinite(value)):
            fault = f"at least {least}" + (f" and at most {most}" if most < math.inf else "")
        else:
            values[key] = value
            continue
        raise InputError(f"{name}.{key} is {quote(value)}, but must be {fault}")
    return kind(**values)
