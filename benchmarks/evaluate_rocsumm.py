"""`rocsumm evaluate` on ROCSumm's test split, against a rouge-score script. Needs the data."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PYTHON, ROCSUMM, race, report, run

with TemporaryDirectory() as folder:
    predictions, references = Path(folder, "first_and_last.jsonl"), Path(folder, "references")
    run([ROCSUMM, "baselines", "controls", "--output-dir", folder])
    run([ROCSUMM, "data", "export", "--with-references", "--output", references])
    script = [PYTHON, Path(__file__).with_name("rouge_score_script.py"), "rocsumm"]
    ours, theirs = race(
        {
            "rocsumm evaluate": [ROCSUMM, "evaluate", predictions, "--json"],
            "rouge-score script": [*script, predictions, references],
        },
        rounds=7,
    ).values()

ratio = theirs.seconds / ours.seconds
recall = json.loads(ours.output)["scores"]["rouge1"]["recall"]
report(
    ("the same ROUGE-1 recall", abs(recall - float(theirs.output)) < 1e-9),
    (f"{ratio:.1f} times as fast (at least 3)", ratio >= 3),
    (f"{ours.megabytes:.0f} MB (under 150)", ours.megabytes < 150),
)
