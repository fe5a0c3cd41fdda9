"""`evaluate` on texts that are made to be slow for its patterns, at two sizes."""

import time
import warnings
from contextlib import suppress

from timing import report

import rocsumm

UNITS = [
    *(
        "Sure! ",
        "Here is ",
        "Summary: ",
        "Summary\n",
        "I hope this helps. ",
        "a: ",
        "a. ",
        "Note:\n\n",
    ),
    *("<think>", "</think>", "<|a|>", "<answer>", "<|im_start|>assistant", "[INST]", "<", "◁"),
    *('{"a":', '{"a":"', "['", "A(b=", '"', "\\", "@@ ", "a ##", "▁", "```\n", "\\n"),
    *("1. ", "- a\n", "**", "**a:** ", "# a\n", "\n", " ", "a\n\n", "\n- ", "(", ".", "!", "a"),
    *("好。", "（好", "é́", "摘要：", "3. ", "' "),
]
SOURCE = "Ann came home late on Monday, and her key was not in her bag."


def seconds(unit, size, opening, reference):
    text = opening + unit * (size // len(unit))
    rows = [{"text": SOURCE, "reference": reference}]
    times = []
    for _ in range(3):
        start = time.process_time()
        with suppress(rocsumm.InputError):  # over a limit
            rocsumm.evaluate([text], references=rows)
        times.append(time.process_time() - start)
    return min(times)


warnings.simplefilter("ignore")
cases = [
    (unit, opening, reference)
    for unit in UNITS
    for opening, reference in (
        ("", "Ann lost her key."),
        (f"{SOURCE}\n", "钥匙丢了。"),
        ("{'a", "No."),
    )
]
found = [(*(seconds(unit, size, *rest) for size in (8_000, 80_000)), unit) for unit, *rest in cases]
growth, unit = max((large / small, unit) for small, large, unit in found)
longest, slowest = max((large, unit) for _, large, unit in found)
print(
    f"The slowest of {len(cases)} texts of 80,000 characters repeats {slowest!r}: {longest:.2f} s"
)
report((f"ten times as much of {unit!r} takes {growth:.1f} times as long (under 20)", growth < 20))
