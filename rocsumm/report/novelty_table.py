"""The table of `rocsumm novelty`."""

from collections.abc import Mapping

from rocsumm.metrics.novelty import MAX_N
from rocsumm.report.table import Cell, Table
from rocsumm.scoring.abstraction import Abstraction


def novelty_table(systems: Mapping[str, Abstraction], title: str) -> Table:
    """Tabulate how often each system writes new n-grams, repeats itself or invents facts."""
    sizes = range(1, MAX_N + 1)
    headings = ["System", *(f"n={n}" for n in sizes), "Repeats", "Unsupported"]
    rows: list[list[Cell]] = []
    for name, system in systems.items():
        shares = [system.novelty.get(n) for n in sizes]
        rows.append([name, *shares, system.failures.repeated_trigram, system.failures.unsupported])
    notes = [
        "n=1 to n=10: the percentage of n-grams that the source lacks.",
        "Repeats: the percentage of summaries that repeat a trigram.",
        "Unsupported: the percentage that hold a number or a name which the source lacks.",
    ]
    if any(system.failures.unsupported_name is None for system in systems.values()):
        notes.append(
            "Names cannot be seen in lower-cased text or outside English; only numbers count there."
        )
    return Table(headings, rows, title, notes)
