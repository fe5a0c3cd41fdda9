"""Benchmarks for one-sentence story summaries and low-resource news summaries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rocsumm.api import evaluate, load, subset
    from rocsumm.data.subsets import Subset
    from rocsumm.documents import Document, Example
    from rocsumm.errors import DataError, InputError, RocsummError
    from rocsumm.scoring.comparison import Comparison, compare
    from rocsumm.scoring.result import Result

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "DataError",
    "Document",
    "Example",
    "InputError",
    "Result",
    "RocsummError",
    "Subset",
    "compare",
    "evaluate",
    "load",
    "subset",
]

# Loaded on first use, so that `rocsumm --help` does not wait for numpy.
_HOMES = {
    "Comparison": "scoring.comparison",
    "DataError": "errors",
    "Document": "documents",
    "Example": "documents",
    "InputError": "errors",
    "Result": "scoring.result",
    "RocsummError": "errors",
    "Subset": "data.subsets",
    "compare": "scoring.comparison",
    "evaluate": "api",
    "load": "api",
    "subset": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rocsumm' has no attribute {name!r}")
    return getattr(import_module(f"rocsumm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
