"""Time whole processes against each other."""

import compileall
import os
import platform
import shlex
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

PYTHON = sys.executable
ROCSUMM = str(Path(sys.executable).with_name("rocsumm"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str
    processor_seconds: float


def run(command: list[object], *, refused: bool = False) -> Timing:
    """With `refused`, the command must fail, and the output holds its message."""
    start = time.perf_counter()
    pipes = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT if refused else subprocess.DEVNULL,
    }
    with subprocess.Popen(list(map(str, command)), text=True, **pipes) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if bool(status) != refused:
        sys.exit(f"{'was not refused' if refused else 'failed'}: {shlex.join(map(str, command))}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Timing(seconds, usage.ru_maxrss / unit, output, processor)


def race(commands: dict[str, list[object]], rounds: int) -> dict[str, Timing]:
    """Median seconds and peak memory. The commands take turns, so that drift hits all alike."""
    # No side should be timed while Python compiles it, which pip may have left undone.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(find_spec("rocsumm").origin).parent, quiet=1)
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    timings = {
        name: Timing(
            statistics.median(one[name].seconds for one in runs),
            max(one[name].megabytes for one in runs),
            runs[0][name].output,
            statistics.median(one[name].processor_seconds for one in runs),
        )
        for name in commands
    }
    print(f"{platform.machine()}, {os.cpu_count()} cores, median of {rounds}")
    for name, timing in timings.items():
        print(f"  {name:<34}{timing.seconds:8.2f} s{timing.megabytes:7.0f} MB")
    return timings


def report(*targets: tuple[str, bool]) -> None:
    """Print each target as met or missed, and exit with 1 on a miss."""
    for text, met in targets:
        print(f"{'met ' if met else 'MISS'}  {text}")
    sys.exit(0 if all(met for _, met in targets) else 1)
