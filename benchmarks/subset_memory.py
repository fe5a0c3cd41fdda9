"""Peak memory of `data subset` on a made-up corpus of the official size, in one row group."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PYTHON, ROCSUMM, race, report, run

if len(sys.argv) > 1:  # in a child, because a process's peak memory passes to those it starts
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows, random = 287_113, np.random.default_rng(0)
    articles = pa.array((random.bytes(2000).hex() for _ in range(rows)), pa.large_string())
    columns = {"article": articles, "highlights": ["text"] * rows, "id": [*map(str, range(rows))]}
    pq.write_table(pa.table(columns), sys.argv[1], row_group_size=rows)
    sys.exit()

with TemporaryDirectory() as folder:
    run([PYTHON, __file__, Path(folder, "train-00000-of-00001.parquet")])
    subset = [ROCSUMM, "data", "subset", "--data-dir", folder, "--output", Path(folder, "out")]
    timings = race({budget: [*subset, "--budget", budget] for budget in ("1%", "100%")}, rounds=1)

peak = max(timing.megabytes for timing in timings.values())
report((f"{peak:.0f} MB for 287,113 articles of 4,000 characters (under 1,000)", peak < 1000))
