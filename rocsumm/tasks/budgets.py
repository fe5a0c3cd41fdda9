"""How many training examples a low-resource run gets, and the order in which they are drawn."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from rocsumm.errors import InputError, quote


@dataclass(frozen=True, order=True)
class Budget:
    """An amount of training data. Budgets sort by their size."""

    size: int
    """The number of training documents."""
    name: str
    """The budget as it is written, in a standard spelling, such as `1%` or `100`."""

    @classmethod
    def parse(cls, given: str | int, total: int, unit: str = "documents") -> "Budget":
        """Parse a percentage of `total` such as `1%`, rounded down, or a count such as `100`."""
        text = str(given).replace(" ", "")
        if re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,6}%", text):
            percent = Decimal(text.removesuffix("%"))  # a float could round down one too far
            budget = cls(int(percent * total / 100), f"{percent.normalize():f}%")
        elif re.fullmatch(r"[0-9]{1,9}", text):
            budget = cls(int(text), str(int(text)))
        else:
            raise InputError(
                f"the budget {quote(given)} is neither a percentage such as 1% nor a count "
                "such as 1000"
            )
        if not 1 <= budget.size <= total:
            raise InputError(
                f"the budget {budget.name} is {budget.size:,} {unit}; it must be from 1 to "
                f"{total:,}"
            )
        return budget


def seeded_order(ids: Iterable[str], seed: int) -> list[str]:
    """Shuffle ids by the SHA-256 of `{seed}:{id}`, which is the same on every machine.

    The result does not depend on the order of `ids`. A training subset is the first so many ids of
    the result, so with the same seed a smaller subset always lies inside a larger one.
    """
    return sorted(ids, key=lambda id: hashlib.sha256(f"{seed}:{id}".encode()).hexdigest())
