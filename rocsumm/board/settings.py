"""`leaderboard/site.toml`."""

import tomllib
from functools import cache
from typing import Any

from rocsumm.bundled import bundled
from rocsumm.tasks import Task


@cache
def settings() -> dict[str, Any]:
    return tomllib.loads((bundled("leaderboard") / "site.toml").read_text("utf-8"))


def rank_metric(task: Task) -> str:
    return task.protocol.metric(settings()["tasks"][task.name]["rank_by"])
