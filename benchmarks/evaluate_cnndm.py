"""`rocsumm evaluate` on 11,490 CNN/DailyMail outputs, against rouge-score and bare rouge-score-rs.

Usage: evaluate_cnndm.py PREDICTIONS.jsonl.gz
"""

import gzip
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PYTHON, ROCSUMM, race, report, run


def resized(source: Path, target: Path, rows: int, copies: int) -> Path:
    """The first `rows` ids, `copies` times over. Streamed: a child's peak memory starts at ours."""
    with source.open() as lines:
        kept = set(sorted(json.loads(line)["id"] for line in lines)[:rows])
    with source.open() as lines, target.open("w") as stream:
        for row in map(json.loads, lines):
            for copy in range(copies * (row["id"] in kept)):
                print(json.dumps(row | {"id": f"{row['id']}-{copy}"}), file=stream)
    return target


with TemporaryDirectory() as name:
    folder = Path(name)
    predictions, full, references = folder / "p", folder / "full", folder / "r"
    with gzip.open(sys.argv[1]) as packed, predictions.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    run([ROCSUMM, "data", "export", "--task", "cnndm", "--with-references", "--output", full])
    with full.open() as lines, references.open("w") as stream:  # the scripts need no articles
        stream.writelines(json.dumps(json.loads(line) | {"text": ""}) + "\n" for line in lines)

    evaluate = [ROCSUMM, "evaluate", "--task", "cnndm", "--json"]
    script = [PYTHON, Path(__file__).with_name("rouge_score_script.py"), "cnndm"]
    sized = {
        copies: [
            *(*evaluate, resized(predictions, folder / f"p{copies}", 4000, copies)),
            *("--references", resized(full, folder / f"r{copies}", 4000, copies)),
        ]
        for copies in (1, 10)
    }
    whole, plain, theirs, bare, small, large = race(
        {
            "rocsumm evaluate": [*evaluate, predictions],
            "rocsumm evaluate --no-novelty": [*evaluate, predictions, "--no-novelty"],
            "rouge-score script": [*script, predictions, references],
            "bare rouge-score-rs": [*script, predictions, references, "--bare-rs"],
            "4,000 outputs, own references": sized[1],
            "40,000 outputs, own references": sized[10],
        },
        rounds=3,
    ).values()

print(f"Bare rouge-score-rs takes 1/{whole.seconds / bare.seconds:.1f} of the time,", end=" ")
print(f"and 1/{plain.seconds / bare.seconds:.1f} of the time without novelty.")
recall = json.loads(whole.output)["scores"]["rouge1"]["recall"]
ratio, plain_ratio = theirs.seconds / whole.seconds, theirs.seconds / plain.seconds
growth = large.seconds / small.seconds
report(
    ("the same ROUGE-1 recall", abs(recall - float(theirs.output)) < 1e-9),
    (f"{ratio:.1f} times as fast (at least 8, aim 15)", ratio >= 8),
    (f"{plain_ratio:.1f} times as fast without novelty (at least 20)", plain_ratio >= 20),
    (f"{whole.megabytes:.0f} MB (under 600)", whole.megabytes < 600),
    (f"ten times the input takes {growth:.1f} times as long (at most 11)", growth <= 11),
)
