"""The benchmarks."""

from rocsumm.errors import InputError
from rocsumm.reporting.formatting import quote
from rocsumm.tasks.cnndm import CnnDailyMail
from rocsumm.tasks.protocol import Protocol
from rocsumm.tasks.rocsumm import ROCSumm
from rocsumm.tasks.sample import Sample
from rocsumm.tasks.task import Task

__all__ = ["TASKS", "Protocol", "Task", "get_task"]

TASKS: dict[str, Task] = {task.name: task for task in (ROCSumm(), CnnDailyMail(), Sample())}


def get_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"no task {quote(name)}; choose from {', '.join(TASKS)}")
    return TASKS[name]
