"""BERTScore of five systems on ROCSumm's test split, against the `bert-score` package.

python -m venv /tmp/oracle && /tmp/oracle/bin/pip install bert-score 'transformers<5'
python benchmarks/bertscore.py /tmp/oracle/bin/python
"""

import argparse
import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import ROCSUMM, race, report

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", help="of an environment with bert-score and transformers 4")
parser.add_argument("--keep", metavar="DIR", help="copy the cached scores to this folder")
arguments = parser.parse_args()

entries = Path(__file__).parents[1] / "submissions" / "rocsumm"
systems = ["extract_1", "first_and_last", "distinct_words"]
systems += [entries / "flan-t5-base-prompted", entries / "summae-plus-cpu"]
with TemporaryDirectory() as folder:
    os.environ["ROCSUMM_CACHE"] = folder
    rows, script = Path(folder, "rows.jsonl"), Path(__file__).with_name("bert_score_script.py")
    command = [ROCSUMM, "evaluate", *systems, "--metric=bertscore"]
    ours, theirs = race(
        {
            "rocsumm evaluate": [*command, "--per-example", rows, "--with-texts"],
            "bert-score": [arguments.python, script, rows],
        },
        rounds=1,
    ).values()
    [again] = race({"rocsumm evaluate, again": command}, rounds=5).values()
    if arguments.keep:
        shutil.copytree(Path(folder, "scores"), arguments.keep, dirs_exist_ok=True)
    columns = [f"bertscore.{measure}" for measure in ("precision", "recall", "f1")]
    examples = map(json.loads, rows.read_text("utf-8").splitlines())
    scores = np.array([[row[column] for column in columns] for row in examples])

gap = np.abs(scores - json.loads(theirs.output)).max()
ratio = theirs.processor_seconds / ours.processor_seconds
print(f"Processor time: {ours.processor_seconds:.0f} s against {theirs.processor_seconds:.0f} s")
report(
    (f"{len(scores):,} examples differ by at most {gap:.4f} (0.05)", gap <= 0.05),
    (f"{ratio:.2f} times as fast, in processor time (at least 1.5)", ratio >= 1.5),
    (f"{ours.megabytes:.0f} MB (under 4096)", ours.megabytes < 4096),
    (f"a repeated call takes {again.seconds:.2f} s (under 2)", again.seconds < 2),
)
