import json

import pytest

import rocsumm
from tests.files import read_jsonl, save


@pytest.fixture
def stored(cli, texts):
    options = ["--task", "sample", "--json", "--explain", "--convention", "rouge155"]
    for rows in ("rows.jsonl", "rows.csv"):
        printed = cli("evaluate", save(texts), *options, "--per-example", rows).stdout
    save(printed.encode("utf-16"), "result.json")  # as PowerShell's `>` saves it
    return json.loads(printed)


@pytest.mark.parametrize("rows", ["rows.jsonl", "rows.csv"])
def test_a_stored_result_opens_whole_and_can_be_compared(stored, texts, sample, rows):
    fresh, last = (
        rocsumm.evaluate(one, task="sample", convention="rouge155")
        for one in (texts, [example.sentences[-1] for example in sample])
    )
    opened = rocsumm.read_result("result.json", per_example=rows)
    assert (opened.to_dict(), opened.to_rows()) == (stored, fresh.to_rows())
    assert opened.protocol == fresh.protocol
    assert rocsumm.compare({"a": opened, "b": last}) == rocsumm.compare({"a": fresh, "b": last})


def test_without_examples_it_has_its_figures_and_says_what_it_lacks(stored):
    opened = rocsumm.read_result(stored)
    assert opened.to_dict() == stored
    assert list(opened.interval("rougeL.f1")) == stored["intervals"]["rougeL"]["f1"]
    assert "n=30" in repr(opened)
    for use in (opened.to_frame, lambda: rocsumm.compare({"a": opened, "b": opened})):
        with pytest.raises(rocsumm.InputError, match="--per-example"):
            use()


def test_a_wrong_file_is_named(stored):
    rows = read_jsonl("rows.jsonl")
    for source, per_example, message in [
        (stored | {"format": 2}, None, "a newer rocsumm"),
        (stored | {"scores": {}}, None, "lacks 'rouge1'"),
        ("rows.jsonl", None, "rows.jsonl: it is not what"),
        (save("[]"), None, "it is not what"),
        (stored, rows[1:], "29 rows are not the examples"),
        (stored, [row | {"rouge1.f1": 0} for row in rows], "30 rows are not the examples"),
        (stored, [row | {"format": 2} for row in rows], "a newer rocsumm"),
        (stored, [{"id": "a", "summary": "b"}], "entry 1 is not a row"),
    ]:
        with pytest.raises(rocsumm.InputError, match=message):
            rocsumm.read_result(source, per_example=per_example)
