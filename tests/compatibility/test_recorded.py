"""What release 0.1.0 printed and wrote on the real data. Only digests are kept, and no text.

They were recorded at commit c2be64e, by `python -m tests.compatibility.test_recorded`.
"""

import hashlib
import json
import os
import re
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from click.testing import CliRunner

from rocsumm.cli.main import main

RECORDED = Path(__file__).with_name("recorded.json")
ENTRIES = Path(__file__).parents[2] / "submissions"
FILES = {
    "gpt2": ENTRIES / "rocsumm/gpt2-prompted/test.seed0.jsonl",
    "flan": ENTRIES / "rocsumm/flan-t5-base-prompted/test.seed0.jsonl",
    "lm": ENTRIES / "cnndm/transformer-lm-cpu/test-500.1pct.partial.seed0.jsonl",
}
NEWS = "--task cnndm --split test-500"
COMMANDS = [
    "evaluate gpt2.jsonl --explain --per-example out.csv",
    "evaluate gpt2.jsonl --json --per-example out.jsonl",
    f"evaluate lm.jsonl {NEWS} --convention rouge155 --format latex",
    "baselines human --json --output-dir out",
    "baselines controls --output-dir out",
    "compare gpt2.jsonl flan.jsonl --json",
    "novelty gpt2.jsonl flan.jsonl",
    "data export --split valid --with-references",
    "data subset --budget 100 --seed 1 --json --output out.jsonl",
]


def digest(command, data):
    """Of standard output and every file written. A last digit may depend on the processor."""
    for name, file in FILES.items():
        Path(f"{name}.jsonl").write_bytes(file.read_bytes())
    run = CliRunner().invoke(main, [*shlex.split(command), "--data-dir", str(data)])
    assert run.exit_code == 0, run.output
    written = sorted([*Path().glob("out.*"), *Path().glob("out/*")])
    text = run.stdout + "".join(path.read_text("utf-8") for path in written)
    rounded = re.sub(r"\d+\.\d{7,}", lambda number: f"{float(number[0]):.5f}", text)
    return hashlib.sha256(rounded.encode()).hexdigest()[:16]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_and_writes_what_it_did(real, command):
    assert digest(command, real("rocsumm", "cnndm")) == json.loads(RECORDED.read_text())[command]


if __name__ == "__main__":
    digests = {}
    for one in COMMANDS:
        with TemporaryDirectory() as scratch:
            os.chdir(scratch)
            digests[one] = digest(one, os.environ["ROCSUMM_DATA"])
    sys.stdout.write(json.dumps(digests, indent=2) + "\n")
