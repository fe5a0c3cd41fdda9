"""A small task like ROCSumm, with stories that a model wrote, for the demo and for trying out."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from rocsumm.files.locations import Locations
from rocsumm.files.toml_file import read_toml
from rocsumm.tasks.documents import Example, Split
from rocsumm.tasks.rocsumm import ROCSumm, story_example

_STORIES_FILE = Path(__file__).with_suffix(".toml")


class Sample(ROCSumm):
    """Thirty stories that ship with the package, and are scored as ROCSumm is."""

    name = "sample"
    title = "Sample (model-written)"
    about = (
        "Thirty stories in ROCSumm's shape, for trying things out. Its scores say nothing about "
        "ROCSumm."
    )
    credit = "Every story and summary of the sample is model-written."
    splits = ("test",)
    training_splits = ()
    supervised_split = "test"
    always_listed = False
    ranks_only_fluent = False

    @property
    def validation_split(self) -> str:
        """The sample validates on `test`, since that is its only split."""
        return "test"

    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the bundled file, which is always there."""
        return [_STORIES_FILE]

    def read(self, split: str, locations: Locations) -> Split:
        """Read the bundled stories."""
        return Split(self.name, split, _examples())

    def pinned_ids(self) -> Mapping[str, Sequence[str]]:
        """Return the ids of the bundled stories."""
        return {"test": [example.id for example in _examples()]}


@cache
def _examples() -> tuple[Example, ...]:
    return tuple(
        story_example(story["id"], story["sentences"], story["summaries"])
        for story in read_toml(_STORIES_FILE)["stories"]
    )
