"""The public names, commands and flags, one on each line.

`python -m tests.compatibility.surface` adds new ones to public.txt. It never takes one out.
"""

import dataclasses
import inspect
from pathlib import Path

import click

import rocsumm
from rocsumm_baselines.config.recipe import SECTIONS, load_recipe, recipe_names
from tests.commands import all_commands

PINNED = Path(__file__).with_name("public.txt")


def _arguments(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.name != "self":
            yield f"{name}({one.name})"
            if one.kind is not one.KEYWORD_ONLY:
                yield f"{name}({one.name}) at {place}"
            if one.default is not one.empty:
                yield f"{name}({one.name}={one.default!r})"


def _python():
    for name in rocsumm.__all__:
        thing, name = getattr(rocsumm, name), f"rocsumm.{name}"
        yield name
        if not inspect.isclass(thing):
            yield from _arguments(name, thing)
        elif issubclass(thing, Exception):
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-2])
        else:
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            yield from (f"{name}.{field.name}" for field in fields)
            yield from _arguments(name, thing)
            for key, member in vars(thing).items():
                if not key.startswith("_"):
                    yield f"{name}.{key}"
                    yield from _arguments(f"{name}.{key}", member) if callable(member) else ()


def _commands():
    for path, command in all_commands().items():
        yield (name := f"rocsumm {path}".strip())
        for place, one in enumerate(command.params):
            spellings = one.opts + one.secondary_opts if isinstance(one, click.Option) else ()
            yield from (f"{name} {spelling}" for spelling in spellings or [f"ARGUMENT{place}"])
            flag = f"{name} {spellings[0]}" if spellings else name
            yield from (f"{flag} {choice}" for choice in getattr(one.type, "choices", ()))


def _recipes():
    for name in recipe_names():
        recipe = load_recipe(name)
        yield f"recipe {name}"
        for part in SECTIONS:
            yield from (
                f"setting {recipe.family} {part}.{key}" for key in vars(getattr(recipe, part))
            )


def surface():
    return {*_python(), *_commands(), *_recipes()}


def pinned():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | surface())))
