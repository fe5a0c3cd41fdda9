"""Check that small inputs that would cost much are refused quickly, naming the limit."""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ROCSUMM, in_another_process, report, run

MB = 2**20
MOST_SECONDS = 5
MOST_MEGABYTES = 1000
SAMPLE_IDS = [f"sample-{number:02}" for number in range(1, 31)]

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
    "Parquet that repeats a prefix to 1 GB": ([*EVALUATE, "prefixes.parquet"], "256 MB"),
    "Parquet with long lists": ([*EVALUATE, "lists.parquet"], "10,000,000 cells"),
    "A CSV of 1,999,000 wrong ids": ([*EVALUATE, "ids.csv"], "20,000 unknown"),
    "An entry of 20 runs of 250 MB": (["submissions", "check"], "256 MB"),
}
"""For each case, the command's arguments and the limit that its message must name."""


def gzipped_predictions(summaries):
    """The bytes of a predictions file for the sample task."""
    rows = [{"id": id, "summary": text} for id, text in zip(SAMPLE_IDS, summaries, strict=True)]
    return gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode())


def write_text_files(folder):
    many_tokens = ["q," * 250_000] * 5 + ["Yes."] * 25
    (folder / "tokens.gz").write_bytes(gzipped_predictions(many_tokens))
    long_words = ["It ends " + "x" * 500_000] * 30
    (folder / "letters.gz").write_bytes(gzipped_predictions(long_words))
    (folder / "pair.txt").write_text("q," * 50_000)
    (folder / "ids.csv").write_text("id,summary\n" + "".join(f"{n},x\n" for n in range(1_999_000)))


def write_parquet_files(folder):
    """Write files that are small on disk, each by another of Parquet's ways to compress."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def write(name, summaries, **options):
        table = pa.table({"id": pa.array(range(len(summaries))), "summary": summaries})
        pq.write_table(table, folder / f"{name}.parquet", compression="zstd", **options)

    write("huge", ["x" * 200 * MB])
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), ["x" * 500_000])
    write("repeated", repeated, store_schema=False)
    write("lists", [[0] * 100_000] * 500)
    by_prefix = {"summary": "DELTA_BYTE_ARRAY"}
    write("prefixes", ["x" * 500_000] * 2_000, use_dictionary=False, column_encoding=by_prefix)


def write_entry(folder):
    """Write an entry whose runs are each just under the limit, and far over it together."""
    entry = folder / "submissions" / "sample" / "large"
    entry.mkdir(parents=True)
    blank_megabyte = gzip.compress(b" " * (MB - 1) + b"\n")
    padded = gzipped_predictions(["Yes."] * 30) + blank_megabyte * 250
    metadata = 'format = 1\nname = "large"\ntrack = "zero-shot"\n'
    for seed in range(20):
        (entry / f"{seed}.jsonl.gz").write_bytes(padded)
        metadata += f'[[runs]]\nfile = "{seed}.jsonl.gz"\nsplit = "test"\nseed = {seed}\n'
    (entry / "submission.toml").write_text(metadata)


def write_inputs(folder):
    write_text_files(folder)
    write_parquet_files(folder)
    write_entry(folder)


def main():
    targets = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        in_another_process(write_inputs, folder)
        ordinary = run([ROCSUMM, "baselines", "extract", "--task", "sample"])
        for name, (arguments, limit) in CASES.items():
            timing = run([ROCSUMM, *arguments], refused=True, folder=folder)
            cheap = timing.seconds < MOST_SECONDS and timing.megabytes < MOST_MEGABYTES
            names_limit = f"limit of {limit}" in timing.output
            ratio = timing.seconds / ordinary.seconds
            cost = f"{timing.seconds:5.1f} s ({ratio:.1f} ordinary runs){timing.megabytes:5.0f} MB"
            targets.append((f"{name:<40}{cost}", cheap and names_limit))
    report(*targets)


if __name__ == "__main__":
    main()
