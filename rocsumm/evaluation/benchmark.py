"""A split, with the rules for reading and scoring predictions on it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rocsumm.data.locations import DataDir, Locations
from rocsumm.documents import Split
from rocsumm.errors import InputError
from rocsumm.evaluation.audit import audit
from rocsumm.evaluation.result import Result
from rocsumm.evaluation.warnings import prediction_warnings
from rocsumm.inputs.formats import is_standard_input
from rocsumm.inputs.predictions import Predictions, read_predictions
from rocsumm.inputs.reading import Reading
from rocsumm.inputs.references import Files, read_references
from rocsumm.metrics.length import lengths_of
from rocsumm.metrics.novelty import novelty
from rocsumm.metrics.rouge import Rouge
from rocsumm.reporting.formatting import quote
from rocsumm.tasks import Protocol, get_task
from rocsumm.tasks.id_hints import origin_of, smaller_split
from rocsumm.tasks.task import Task


@dataclass(frozen=True)
class Benchmark:
    task: Task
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
        reference_field: str | Sequence[str] | None = None,
        tell: Callable[[str], None] = lambda account: None,
        **options: Any,
    ) -> "Benchmark":
        """Takes the keyword arguments of `rocsumm.evaluate`. `options` are fields of `Reading`."""
        chosen = get_task(task)
        protocol = chosen.protocol.by_convention(convention)
        named = (reference_field,) if isinstance(reference_field, str) else reference_field or ()
        reading = Reading(reference_fields=tuple(named), **options)
        if references is None:
            if named or reading.source_field:
                raise InputError(
                    "--reference-field and --source-field name fields of --references. If the "
                    "predictions' file holds them, give it there too"
                )
            locations = Locations.from_environment(data_dir)
            data = chosen.load(chosen.scored_split(split), locations, sources=novelty)
        else:
            data, accounts = read_references(references, task=chosen.name, reading=reading)
            for account in accounts:
                tell(account)
        return cls(chosen, data, protocol, reading, engine, novelty, data_dir, tell)

    @cached_property
    def rouge(self) -> Rouge:
        protocol = self.protocol
        return Rouge(protocol.variants, protocol.stemmer, protocol.reference_rule, self.engine)

    @cached_property
    def signature(self) -> str:
        """One line that is equal for two results exactly when their scores are comparable."""
        split, words = self.split, self.protocol.clip_words
        clipping = f"sentence+{words}w" if words else "none"
        return (
            f"task:{split.task}|split:{split.name}|data:{split.fingerprint}|"
            f"protocol:{self.protocol.version}|clip:{clipping}|{self.rouge.signature}"
        )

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
        split, protocol = self.split, self.protocol
        texts = [predictions.texts[id] for id in split.ids]
        clipped = list(map(protocol.clip, texts))
        sources = [example.text if self.novelty else "" for example in split.examples]
        # The fast engine lets go of the interpreter, so the diagnostics can run beside it.
        with ThreadPoolExecutor(1) as pool:
            scoring = pool.submit(self.rouge.score_each, clipped, split.references)
            lengths, signature = lengths_of(texts), self.signature
            warnings = prediction_warnings(
                predictions, clipped, split, clipping=bool(protocol.clip_words)
            )
            shares = clipped_shares = novelty(zip(texts, sources, strict=True))
            if clipped != texts:
                clipped_shares = novelty(zip(clipped, sources, strict=True))
            pairs = scoring.result()
        scores = self.rouge.combine(pairs)
        return Result(
            task=split.task,
            split=split.name,
            signature=signature,
            protocol=protocol,
            ids=split.ids,
            predictions=tuple(texts),
            clipped=tuple(clipped),
            values=np.stack(list(scores.values()), axis=1),
            columns=tuple(scores),
            lengths=lengths,
            novelty=shares,
            clipped_novelty=clipped_shares if protocol.clip_words else None,
            flags=audit(texts, split.examples, pairs, protocol, self.rouge),
            warnings=split.warnings + warnings,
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
