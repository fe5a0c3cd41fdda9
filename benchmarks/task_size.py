"""`task init` and `evaluate` on a task of 100,000 documents, against one of 10,000.

The documents are made up, with 100 words and a summary of 15.
"""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ROCSUMM, race, report

WORDS = [f"w{number}" for number in range(5000)]


def write(folder, size):
    draw = random.Random(0)
    with (folder / "test").open("w") as test, (folder / "predictions").open("w") as predictions:
        for id in range(size):
            words = draw.choices(WORDS, k=100)
            text = " ".join(" ".join(words[at : at + 10]) + "." for at in range(0, 100, 10))
            reference, summary = (" ".join(draw.sample(words[:40], 15)) + "." for _ in range(2))
            print(json.dumps({"id": f"d{id}", "text": text, "reference": reference}), file=test)
            print(json.dumps({"id": f"d{id}", "summary": summary}), file=predictions)


with TemporaryDirectory() as name:
    commands = {}
    for size in (10_000, 100_000):
        (folder := Path(name, str(size))).mkdir()
        write(folder, size)
        task = folder / "task"
        commands[f"task init, {size:,}"] = [
            ROCSUMM,
            "task",
            "init",
            task,
            "--test",
            folder / "test",
        ]
        commands[f"evaluate, {size:,}"] = [
            ROCSUMM,
            "evaluate",
            folder / "predictions",
            "--task",
            task,
        ]
    timings = race(commands, rounds=3)

targets = []
for command in ("task init", "evaluate"):
    small, large = (timings[f"{command}, {size:,}"] for size in (10_000, 100_000))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    text = f"{command}: {time:.1f} times the time and {memory:.1f} times the memory (at most 11)"
    targets.append((text, max(time, memory) <= 11))
report(*targets)
