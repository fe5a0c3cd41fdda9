"""Do a sweep's runs as a Slurm job array.

The state of the jobs comes from `squeue`, since many clusters have no `sacct`.
"""

import hashlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from rocsumm.errors import DataError, InputError, MissingExtra, check_format, quote
from rocsumm.files.atomic import write_text
from rocsumm_baselines.shared.settings import parse_value
from rocsumm_baselines.sweep.grid import SweepRun

FORMAT = 1
"""The version of `jobs.json`, which maps each run to its job's id."""
_DEFAULT_MINUTES = 240

Pause = Callable[[], bool]
"""A function that says whether work should stop now, to go on later."""
Work = Callable[[SweepRun, Pause], bool]
"""A function that does one run until it is told to pause, and says whether the run ended."""


class Cluster:
    """Submits a sweep's runs to Slurm, and finds their jobs again in a later command."""

    def __init__(self, output: Path, assignments: Sequence[str]) -> None:
        """`assignments` are `KEY=VALUE` for submitit's `SlurmExecutor`. Nothing is written yet."""
        if not find_spec("submitit"):
            raise MissingExtra("--slurm", "slurm")
        self._folder = output.resolve() / "slurm"
        # Slurm reuses ids, so a job is this sweep's only if it has this name too.
        name = f"rocsumm-{hashlib.sha256(bytes(self._folder)).hexdigest()[:8]}"
        parameters: dict[str, Any] = {
            "job_name": name,
            "time": _DEFAULT_MINUTES,
            "stderr_to_stdout": True,
        }
        for assignment in assignments:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise InputError(f"cannot set {quote(assignment)}: write --slurm KEY=VALUE")
            parameters[key.strip().replace("-", "_")] = parse_value(value.strip())
        if type(parameters["time"]) is not int:
            raise InputError("--slurm time is a whole number of minutes")
        self._name = str(parameters["job_name"])
        import submitit

        try:
            self._executor = submitit.SlurmExecutor(self._folder)
            self._executor.update_parameters(**parameters)
        except (RuntimeError, ValueError, TypeError) as error:
            raise InputError(f"--slurm: {error}") from None

    def submit(self, runs: Sequence[SweepRun], work: Work) -> dict[SweepRun, str]:
        """Submit the runs that are neither queued nor done, and return each run's job id."""
        from submitit.core.utils import FailedJobError

        self._folder.mkdir(parents=True, exist_ok=True)
        record = self._folder / "jobs.json"
        with FileLock(self._folder / ".lock"):
            stored: Any = json.loads(record.read_bytes()) if record.exists() else {"format": FORMAT}
            check_format(stored["format"], FORMAT, record)
            jobs = stored.setdefault("jobs", {})
            queued = self._queue()
            new = [run for run in runs if jobs.get(str(run)) not in queued and not run.facts()]
            try:
                array = self._executor.map_array(_job, [work] * len(new), new) if new else []
            except FailedJobError as error:
                raise InputError(f"Slurm refused the jobs: {error}") from None
            jobs |= {str(run): job.job_id for run, job in zip(new, array, strict=True)}
            write_text(record, json.dumps(stored, indent=2) + "\n", state=True)
        return {run: jobs[str(run)] for run in runs if str(run) in jobs}

    def wait(
        self, jobs: Mapping[SweepRun, str], pause: Pause, report: Callable[[str], None]
    ) -> None:
        """Wait until no job is in the queue. `report` is told when a run's state changes."""
        shown: dict[SweepRun, str] = {}
        began = time.monotonic()
        while True:
            queued = self._queue()
            for run, job in jobs.items():
                state = queued.get(job) or self._final_state(run, job)
                if shown.get(run) != state:
                    report(f"{run} (job {job}): {state}")
                shown[run] = state
            if not queued.keys() & set(jobs.values()):
                return
            # The pauses between calls of `squeue` grow from a second to a minute.
            seconds_to_wait = min(60, 1 + int(time.monotonic() - began) // 20)
            for _ in range(seconds_to_wait):
                if pause():
                    report("The jobs go on. The same command finds them again.")
                    return
                time.sleep(1)

    def _final_state(self, run: SweepRun, job: str) -> str:
        return "done" if run.facts() else f"failed; see {self._folder / f'{job}_0_log.out'}"

    def _queue(self) -> dict[str, str]:
        """Return the state of each of this sweep's jobs that is in the queue, by its id."""
        command = ["squeue", "--noheader", "--array", f"--name={self._name}", "--format=%i %T"]
        listed = subprocess.run(command, capture_output=True, text=True)
        if listed.returncode:
            raise DataError(f"squeue failed, and any jobs go on: {listed.stderr.strip()}")
        rows = (line.split() for line in listed.stdout.splitlines())
        return {job: state.lower() for job, state in rows}


def _job(work: Work, run: SweepRun) -> None:
    """Do one run as a Slurm job. On SIGUSR2, which warns of the time limit, pause and requeue it.

    On SIGTERM the run pauses too, but does not requeue itself, because `scancel` sends SIGTERM.
    Pre-emption also sends SIGTERM, unless the cluster has Slurm's option `send_user_signal` set.
    """
    import submitit

    os.environ["ROCSUMM_OFFLINE"] = "1"  # all was fetched, and a node may have no network
    signals: list[int] = []
    signal.signal(signal.SIGUSR2, lambda number, frame: signals.append(number))
    has_ended = work(run, lambda: bool(signals))
    if signals and not has_ended:
        subprocess.run(["scontrol", "requeue", submitit.JobEnvironment().job_id], check=True)
