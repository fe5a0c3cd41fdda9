import json

import pandas as pd
import pytest

import rocsumm
from tests.files import jsonl, save, table

REFERENCES = {"a": ["red kite", "a kite, flying"], "b": ["blue boat", "the boat"]}
PREDICTIONS = {"b": "blue boat", "a": "green kite"}
ROWS = [{"id": id, "references": texts} for id, texts in REFERENCES.items()]


@pytest.mark.parametrize(
    "content",
    [
        jsonl(ROWS),
        json.dumps(REFERENCES),
        pd.DataFrame(ROWS).to_csv(),
        pd.DataFrame(ROWS).to_parquet(),
        table([{"ID": i, "Reference 1": a, "Reference 2": b} for i, (a, b) in REFERENCES.items()]),
    ],
    ids=["jsonl", "json", "csv list", "parquet", "csv columns"],
)
def test_forms_of_several_references(content):
    result = rocsumm.evaluate(PREDICTIONS, references=save(content))
    assert result.per_example("rouge1.recall") == pytest.approx([(50 + 100 / 3) / 2, 75])
    assert result.signature == rocsumm.evaluate(PREDICTIONS, references=REFERENCES).signature
    assert result.to_dict()["novelty"] is None


@pytest.mark.parametrize(
    ("reference", "source"), [("reference", "text"), ("highlights", "article")]
)
def test_a_source_gives_novelty(reference, source):
    rows = [{"id": 7, reference: "red kite", source: "A green flag.", "summary": "ignored"}]
    result = rocsumm.evaluate({"7": "green kite"}, references=rows)
    assert (result.score("rouge1.recall"), result.novelty[1]) == (50, 50)


def test_two_plain_text_files_pair_up_by_line():
    references = save("red kite\nblue boat\n\n", "references.txt")
    result = rocsumm.evaluate(save("red kite\nred boat\n"), references=references)
    assert list(result.per_example("rouge1.recall")) == [100, 50]


def test_ids_that_differ_by_case_stay_apart():
    result = rocsumm.evaluate({"A": "two", "a": "one"}, references={"a": "one", "A": "two"})
    assert result.score("rouge1.recall") == 100


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], "no references"),
        ([{"id": "a", "reference": "x"}] * 2, "duplicate id 'a' on entry 1 and entry 2"),
        ([{"id": "a", "reference": " "}], "a reference is empty"),
        ([{"id": "a", "references": []}], "a reference is empty"),
        ([{"id": "a", "reference": None}], "the reference is null"),
        ([{"id": "a", "gold": "x"}], "its fields are 'id', 'gold'"),
        ([{"id": "a", "reference": "x", "highlights": "y"}], "could each be the reference"),
        ([{"id": "a", "reference": "x"}, {"reference": "y"}], "some have none"),
        ([{"key": "a", "reference": "x"}], "without ids are numbered"),
    ],
)
def test_bad_references(rows, expected):
    with pytest.raises(rocsumm.InputError, match=expected):
        rocsumm.evaluate({"a": "x"}, references=rows)
