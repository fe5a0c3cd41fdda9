"""Scoring against a user's own references, in each form that they may have."""

import json
import weakref

import pandas as pd
import pytest

import rocsumm
from rocsumm.tasks.own.example_file import ExampleFile, Expected
from rocsumm.tasks.own.read_options import ReadOptions
from tests.writing import jsonl, save, table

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
        ([{"id": "a", "reference": "x", "text": t} for t in "yz"], "has another source than"),
        ([{"id": "a", "reference": " "}], "a reference is empty"),
        ([{"id": "a", "references": []}], "a reference is empty"),
        ([{"id": "a", "reference": None}], "a reference is empty"),
        ([{"id": "a", "gold": "x"}], "its fields are 'id', 'gold'"),
        ([{"id": "a", "reference": "x", "highlights": "y"}], "could each be the reference"),
        ([{"id": "a", "reference": "x"}, {"reference": "y"}], "some have none"),
        ([{"key": "a", "reference": "x"}], "without ids are numbered"),
    ],
)
def test_bad_references(rows, expected):
    with pytest.raises(rocsumm.InputError, match=expected):
        rocsumm.evaluate({"a": "x"}, references=rows)


@pytest.mark.parametrize("source", ["document", "story"])
def test_other_names_for_the_source(source):
    rows = [{"id": 7, "reference": "red kite", source: "A green flag."}]
    assert rocsumm.evaluate({"7": "green kite"}, references=rows).novelty[1] == 50


def test_the_source_can_be_named(cli):
    file = save(jsonl([{"id": 7, "gold": "red kite", "meta": {"body": "A green flag."}}]), "gold")
    command = ("evaluate", save({"7": "green kite"}), "--references", file, "--json")
    run = cli(*command, "--reference-field=gold", "--source-field=meta.body")
    assert json.loads(run.stdout)["novelty"]["1"] == 50
    assert "1 reference in 'gold', for 1 document with ids in 'id', sources in" in run.stderr
    assert "no field 'body'" in cli(*command, "--source-field=body", status=2).stderr


def test_each_file_of_references_adds_to_the_same_documents(cli):
    files = [save({id: texts[n] for id, texts in REFERENCES.items()}, f"{n}") for n in (0, 1)]
    command = ("evaluate", save(PREDICTIONS), "--json", "--references", files[0], "--references")
    expected = rocsumm.evaluate(PREDICTIONS, references=REFERENCES).to_dict()
    assert json.loads(cli(*command, files[1]).stdout) == expected
    assert "only one has the id 'b'" in cli(*command, save({"a": "x"}, "2"), status=2).stderr


def test_pyrouges_letters_are_one_documents_references():
    for id, texts in REFERENCES.items():
        for letter, text in zip("AB", texts, strict=True):
            save(text, f"gold/{id}.{letter}.txt")
    expected = rocsumm.evaluate(PREDICTIONS, references=REFERENCES).to_dict()
    assert rocsumm.evaluate(PREDICTIONS, references="gold").to_dict() == expected


def test_a_file_lets_go_of_its_records_once_they_are_rows():
    class Attachment:
        """A field that nothing reads."""

    alive = weakref.WeakSet()

    def records():
        for id in "abcde":
            attachment = Attachment()
            alive.add(attachment)
            yield {"id": id, "text": "A text.", "reference": "A gist.", "extra": attachment}

    file = ExampleFile(records(), Expected.EXAMPLES, ReadOptions())
    assert len(alive) == 5
    assert list(file.read_rows().rows) == list("abcde")
    assert len(alive) == 1  # the first record, whose field names messages show
