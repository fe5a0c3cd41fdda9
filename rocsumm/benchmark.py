"""A split, with the rules for reading and scoring predictions on it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocsumm.data.catalog import load_split
from rocsumm.data.locations import DataDir, Locations
from rocsumm.data.origins import origin_of, smaller_split
from rocsumm.documents import Split
from rocsumm.errors import InputError
from rocsumm.inputs.formats import is_standard_input
from rocsumm.inputs.predictions import Predictions, read_predictions
from rocsumm.inputs.reading import Reading
from rocsumm.inputs.references import Files, read_references
from rocsumm.phrases import quote
from rocsumm.scoring.evaluation import score
from rocsumm.scoring.result import Result
from rocsumm.tasks import Protocol, get_task


@dataclass(frozen=True)
class Benchmark:
    split: Split
    protocol: Protocol
    reading: Reading
    engine: str = "fast"
    novelty: bool = True
    data_dir: DataDir = None
    tell: Callable[[str], None] = lambda account: None
    """Hears what was read from each file."""

    @classmethod
    def open(
        cls,
        *,
        task: str = "rocsumm",
        split: str = "test",
        references: object = None,
        data_dir: DataDir = None,
        convention: str = "rouge-score",
        engine: str = "fast",
        novelty: bool = True,
        allow_missing: bool = False,
        strip_markers: bool = False,
        text_field: str | None = None,
        id_field: str | None = None,
        reference_field: str | Sequence[str] | None = None,
        source_field: str | None = None,
        tell: Callable[[str], None] = lambda account: None,
    ) -> "Benchmark":
        """Takes the keyword arguments of `rocsumm.evaluate`."""
        chosen = get_task(task)
        protocol = chosen.protocol.by_convention(convention)
        named = (reference_field,) if isinstance(reference_field, str) else reference_field or ()
        reading = Reading(
            allow_missing, strip_markers, text_field, id_field, tuple(named), source_field
        )
        if references is None:
            if named or source_field:
                raise InputError(
                    "--reference-field and --source-field name fields of --references. If the "
                    "predictions' file holds them, give it there too"
                )
            locations = Locations.from_environment(data_dir)
            data = load_split(chosen, chosen.scored_split(split), locations, sources=novelty)
        else:
            data, accounts = read_references(references, task=chosen, reading=reading)
            for account in accounts:
                tell(account)
        return cls(data, protocol, reading, engine, novelty, data_dir, tell)

    def only(self, ids: Sequence[str]) -> "Benchmark":
        """These documents, in this order. The signature shows that it is not the whole split."""
        known = {example.id: example for example in self.split.examples}
        if unknown := [id for id in ids if id not in known]:
            raise InputError(
                f"{self.split} has no id {quote(unknown[0])}. "
                + self._origin(list(map(str, unknown)))
            )
        if not ids or len(set(ids)) < len(ids):
            raise InputError("give at least one id, and each only once")
        return replace(self, split=replace(self.split, examples=tuple(known[id] for id in ids)))

    def read(self, source: object, **changes: Any) -> Predictions:
        """`changes` are fields of `Reading`."""
        predictions = read_predictions(
            source,
            split=self.split,
            reading=replace(self.reading, **changes),
            origin=self._origin,
            smaller=lambda ids: smaller_split(ids, self.split),
        )
        self.tell(predictions.account)
        return predictions

    def _origin(self, ids: Sequence[str]) -> str:
        if self.split.numbered:
            return (
                "References without ids are numbered from 1; name their id field with --id-field."
            )
        if self.split.name == "custom":
            return ""
        return origin_of(ids, self.split, Locations.from_environment(self.data_dir))

    def evaluate(self, source: object) -> Result:
        return self.score(self.read(source))

    def score(self, predictions: Predictions) -> Result:
        return score(
            predictions=predictions,
            split=self.split,
            protocol=self.protocol,
            engine=self.engine,
            novelty=self.novelty,
        )


def check_standard_input(*sources: object) -> None:
    each = [
        one for source in sources for one in (source if isinstance(source, Files) else [source])
    ]
    if sum(map(is_standard_input, each)) > 1:
        raise InputError("standard input can stand for one of two files, not both")


def system_names(files: Sequence[str], taken: Sequence[str] = ()) -> dict[str, str]:
    """A distinct name for each file: its stem where that is enough, else its path."""
    extensions = r"(\.(jsonl?|[ct]sv|txt|parquet))?(\.gz)?$"
    stems = [re.sub(extensions, "", Path(file).name, flags=re.IGNORECASE) for file in files]
    uses = Counter([*stems, *taken])
    names: dict[str, str] = {}
    for stem, file in zip(stems, files, strict=True):
        name = stem if stem and uses[stem] == 1 else file
        while name in names or name in taken:
            name += "'"
        names[name] = file
    return names
