"""Check a TOML table with pydantic, and say in plain words what is wrong with it.

pydantic takes a tenth of a second to import, so a plain `evaluate` never imports this module.
"""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from rocsumm.reporting.formatting import quote


class Checked(BaseModel):
    """A table's keys. Each field's description says what it must be."""

    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, regex_engine="python-re"
    )

    @classmethod
    def problems(cls, table: Mapping[str, object], required: Iterable[str] = ()) -> dict[str, str]:
        """A message for each key that is missing, unknown or wrong."""
        try:
            cls.model_validate(table)
            wrong = set()
        except ValidationError as error:
            wrong = {str(fault["loc"][0]) for fault in error.errors()}
        rules = {field.alias or key: field.description for key, field in cls.model_fields.items()}
        found = {
            key: f"`{key}` is missing; add it as {rules[key]}"
            for key in rules
            if key not in table and (key in wrong or key in required)
        }
        for key in (key for key in table if key in wrong):
            if key in rules:
                found[key] = f"`{key}` is {quote(table[key])}; it must be {rules[key]}"
            elif near := difflib.get_close_matches(key[:40], rules, n=1):
                found[key] = f"unknown key {quote(key)}; remove it, or rename it to `{near[0]}`"
            else:
                found[key] = f"unknown key {quote(key)}; remove it: the keys are {', '.join(rules)}"
        return found


@cache
def model_of(kind: Any) -> type[Checked]:
    """The checks of a dataclass whose fields' metadata are arguments of pydantic's `Field`."""
    keys: Any = {  # by alias, since pydantic has its own use for a name such as `copy`
        f"key_{one.name}": (one.type, Field(alias=one.name, default=one.default, **one.metadata))
        for one in fields(kind)
    }
    return create_model(kind.__name__, __base__=Checked, **keys)


def rule(description: str, **limits: Any) -> Any:
    """A field that may be left out, unless `problems` is told that it is required."""
    return Field(None, description=description, **limits)


def text(most: int) -> Any:
    return rule(f"text of at most {most:,} characters", max_length=most)
