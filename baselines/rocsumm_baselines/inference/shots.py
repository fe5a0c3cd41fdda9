"""The worked examples that a few-shot prompt shows."""

from rocsumm.data.catalog import load_split
from rocsumm.data.locations import Locations
from rocsumm.data.subsets import Subset, draw, seeded_order
from rocsumm.documents import Example
from rocsumm.errors import InputError
from rocsumm.tasks import Task


def draw_shots(
    task: Task, count: int, budget: str | None, seed: int, locations: Locations
) -> tuple[list[Example], Subset | None]:
    """Candidates for `count` shots, in the seed's order, and the subset that they come from.

    A task with no training summaries lends its validation examples, and one to spare, since a
    document is never its own example.
    """
    if task.name == "cnndm":
        subset = draw(budget or count, seed, locations)
        if len(subset.ids) < count:
            raise InputError(f"--shots is {count:,}, but the budget {budget} has fewer examples")
        # Subsets are nested, so these are the first of every larger one.
        return list(draw(count, seed, locations).examples()), subset
    if budget:
        raise InputError(f"{task.name} has no budgets; its shots come from its validation split")
    split = load_split(task, "valid" if "valid" in task.splits else "test", locations)
    if len(split.ids) <= count:
        raise InputError(f"--shots is {count:,}, but {split} has only {len(split.ids):,} examples")
    by_id = dict(zip(split.ids, split.examples, strict=True))
    return [by_id[id] for id in seeded_order(split.ids, seed)[: count + 1]], None
