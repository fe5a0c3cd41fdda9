"""Small inputs that would cost much: each is refused quickly, by a message that names its limit."""

import gzip
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PYTHON, ROCSUMM, report, run

MB = 2**20
IDS = [f"sample-{number:02}" for number in range(1, 31)]


def lines(summaries):
    rows = ({"id": id, "summary": text} for id, text in zip(IDS, summaries, strict=True))
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def write_inputs():
    import pyarrow as pa
    import pyarrow.parquet as pq

    Path("tokens.gz").write_bytes(gzip.compress(lines(["q," * 250_000] * 5 + ["Yes."] * 25)))
    Path("letters.gz").write_bytes(gzip.compress(lines(["It ends " + "x" * 500_000] * 30)))
    Path("pair.txt").write_text("q," * 50_000)
    Path("ids.csv").write_text("id,summary\n" + "".join(f"{n},x\n" for n in range(1_999_000)))
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), ["x" * 500_000])
    prefixes = {"use_dictionary": False, "column_encoding": {"summary": "DELTA_BYTE_ARRAY"}}
    for name, column, options in [
        ("huge", ["x" * 200 * MB], {}),
        ("repeated", repeated, {"store_schema": False}),
        ("lists", [[0] * 100_000] * 500, {}),
        ("prefixes", ["x" * 500_000] * 2_000, prefixes),
    ]:
        table = pa.table({"id": pa.array(range(len(column))), "summary": column})
        pq.write_table(table, f"{name}.parquet", compression="zstd", **options)
    entry = Path("submissions/sample/large")
    entry.mkdir(parents=True)
    metadata = 'format = 1\nname = "large"\ntrack = "zero-shot"\n'
    padded = gzip.compress(lines(["Yes."] * 30)) + gzip.compress(b" " * (MB - 1) + b"\n") * 250
    for seed in range(20):
        (entry / f"{seed}.jsonl.gz").write_bytes(padded)
        metadata += f'[[runs]]\nfile = "{seed}.jsonl.gz"\nsplit = "test"\nseed = {seed}\n'
    (entry / "submission.toml").write_text(metadata)


if len(sys.argv) > 1:  # in a child, because a process's peak memory passes to those it starts
    write_inputs()
    sys.exit()

EVALUATE = ["evaluate", "--task", "sample"]
CASES = {
    'Five summaries of "q," * 250,000': ([*EVALUATE, "tokens.gz"], "15,000 tokens"),
    "A word of 500,000 letters in each": ([*EVALUATE, "letters.gz"], "200,000 characters"),
    "A prediction and a reference of q,q,q,": (
        ["evaluate", "pair.txt", "--references", "pair.txt", "--task", "cnndm"],
        "15,000 tokens",
    ),
    "Parquet with a cell of 200 MB": ([*EVALUATE, "huge.parquet"], "1 MB"),
    "Parquet that repeats a cell to 50 GB": ([*EVALUATE, "repeated.parquet"], "256 MB"),
    "Parquet that repeats a prefix to 1 GB": ([*EVALUATE, "prefixes.parquet"], "200,000 char"),
    "Parquet with long lists": ([*EVALUATE, "lists.parquet"], "10,000,000 cells"),
    "A CSV of 1,999,000 wrong ids": ([*EVALUATE, "ids.csv"], "20,000 unknown"),
    "An entry of 20 runs of 250 MB": (["submissions", "check"], "256 MB"),
}

script = Path(__file__).resolve()
with TemporaryDirectory() as folder:
    os.chdir(folder)
    run([PYTHON, script, "write"])
    ordinary = run([ROCSUMM, "baselines", "extract", "--task", "sample"]).seconds
    timings = {name: run([ROCSUMM, *command], refused=True) for name, (command, _) in CASES.items()}

report(
    *(
        (
            f"{name:<40}{one.seconds:5.1f} s ({one.seconds / ordinary:.1f} ordinary runs)"
            f"{one.megabytes:5.0f} MB",
            one.seconds < 5 and one.megabytes < 1000 and f"limit of {CASES[name][1]}" in one.output,
        )
        for name, one in timings.items()
    )
)
