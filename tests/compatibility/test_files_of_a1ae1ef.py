"""The results, task, entries and studies that commit a1ae1ef stored open whole."""

import datetime
import json
import tomllib
from pathlib import Path

import pytest

import rocsumm
from tests.compatibility.stored import COMMIT_A1AE1EF as STORED
from tests.compatibility.stored import (
    assert_kept,
    read_json,
    read_json_lines,
    restore,
    without_intervals_of_seeds,
)
from tests.writing import read_csv

RESULTS = {
    "extracted": "inputs/chat.jsonl --task sample --limit 7 --with-texts",
    "as-given": "inputs/chat.jsonl --task sample --limit 7 --as-given",
    "unicode": "inputs/greek.jsonl --references inputs/greek.jsonl",
    "turkish": "inputs/turkish.jsonl --references inputs/turkish.jsonl --language tr",
    "no-references": "preds/lead_1.jsonl --documents inputs/documents.jsonl --metric length",
    "seeds": "inputs/seeds --task stories",
    "systems": "ours=inputs/seeds preds/lead_1.jsonl textrank --task stories",
}
"""Each stored result, and the arguments of `evaluate` that printed it."""
ROWS_AS_CSV = ("as-given", "unicode", "systems")
SCORED_OTHERWISE_TODAY = ("extracted", "turkish")
"""CHANGELOG.md says to rescore these."""
FINDINGS_AND_TEXTS = ("unsupported_", "novelty.", "source", "references", "format")
"""The columns that `--per-example` adds to a result's own rows."""

SUBMIT_CHAT = "submit served/chat.jsonl --task stories --name chat --track open"
ANALYZE_RATINGS = (
    "human-eval analyze rating/answers-ann.csv rating/answers-bo.csv --json "
    "--references inputs/marked-up.jsonl --export rated.jsonl"
)
COLLECTED_REFERENCES = "--references writing/answers-ann.csv --references writing/answers-bo.csv"


@pytest.fixture(autouse=True)
def users_folders(scratch_folder):
    for name in ("inputs", "preds", "rating", "served", "site", "stories", "writing"):
        restore(STORED / name)


def rows_name(name):
    return f"results/{name}.rows.csv" if name in ROWS_AS_CSV else f"results/{name}.rows.jsonl"


def read_rows(path):
    return read_csv(path) if path.suffix == ".csv" else read_json_lines(path)


def open_result(name):
    return rocsumm.read_result(
        STORED / f"results/{name}.json", per_example=STORED / rows_name(name)
    )


def assert_rows_kept(stored_rows, result):
    for stored_row, row in zip(stored_rows, result.to_rows(), strict=True):
        for column, value in stored_row.items():
            if column == "system" or column.startswith(FINDINGS_AND_TEXTS):
                continue
            if column == "seed" and result.to_dict().get("seeds", 1) == 1:
                continue
            # In a CSV, a text that a spreadsheet would take for a formula has an apostrophe.
            assert str(row[column]) == str(value).removeprefix("'"), column


@pytest.mark.parametrize("name", [name for name in RESULTS if name != "systems"])
def test_a_result_opens_whole(name):
    result = open_result(name)
    assert_kept(read_json(STORED / f"results/{name}.json"), result.to_dict())
    assert_rows_kept(read_rows(STORED / rows_name(name)), result)


def test_the_result_of_several_systems_opens_whole():
    stored = read_json(STORED / "results/systems.json")["systems"]
    stored_rows = read_rows(STORED / rows_name("systems"))
    results = open_result("systems")
    assert list(results) == list(stored) == ["ours", "lead_1", "textrank"]
    for system, result in results.items():
        assert_kept(stored[system], result.to_dict())
        assert_rows_kept([row for row in stored_rows if row["system"] == system], result)


@pytest.mark.parametrize("name", [name for name in RESULTS if name not in SCORED_OTHERWISE_TODAY])
def test_a_result_and_its_rows_are_what_its_command_writes_today(cli, name):
    rows_file = Path(Path(rows_name(name)).name)
    printed = cli("evaluate", *RESULTS[name].split(), "--json", "--per-example", rows_file).stdout
    stored = read_json(STORED / f"results/{name}.json")
    assert_kept(without_intervals_of_seeds(stored), json.loads(printed))
    assert_kept(read_rows(STORED / rows_name(name)), read_rows(rows_file))


def test_a_result_with_extracted_answers_is_compared_with_one_of_today():
    stored = open_result("extracted")
    today = rocsumm.evaluate("inputs/chat.jsonl", task="sample", limit=7)
    [comparison] = rocsumm.compare({"stored": stored, "today": today}, metrics="rouge1.f1")
    difference = stored.score("rouge1.f1") - today.score("rouge1.f1")
    assert comparison.difference == pytest.approx(difference)


def test_a_turkish_result_is_not_taken_for_one_of_todays_tokenizer():
    file = Path("inputs/turkish.jsonl")
    today = rocsumm.evaluate(file, references=file, language="tr")
    with pytest.raises(rocsumm.InputError, match="not scored alike"):
        rocsumm.compare({"stored": open_result("turkish"), "today": today})


def test_a_task_has_all_its_documents(sample):
    splits = [rocsumm.load("stories", split) for split in ("train", "valid", "test")]
    loaded = [(e.id, e.text, e.references) for examples in splits for e in examples]
    assert loaded == [(e.id, e.text, e.references) for e in sample]


def test_a_task_with_its_entries_gives_the_same_board_over_its_old_site(cli):
    """The entry `chat` holds the answers that a1ae1ef extracted, and not what the model wrote."""
    cli("submissions", "check", "--task", "stories")
    cli("leaderboard", "build", "--task", "stories")
    assert_kept(read_json(STORED / "site/leaderboard.json"), read_json("site/leaderboard.json"))
    assert_kept(read_csv(STORED / "site/leaderboard.csv"), read_csv("site/leaderboard.csv"))


def read_metadata(entry):
    return tomllib.loads(Path(entry, "submission.toml").read_text("utf-8"))


def test_an_entry_takes_another_seed_and_keeps_the_rest(cli):
    entry = "stories/submissions/chat"
    started = datetime.date.today()
    cli("submit", "preds/lead_1.jsonl", "--task=stories", "--name=chat", "--add", "--seed=1")
    stored = read_metadata(STORED / entry)
    updated = read_metadata(entry)
    first_run, added_run = updated["runs"]
    assert added_run["seed"] == 1
    # An entry's date is that of its last submit.
    assert started <= updated["date"] <= datetime.date.today()
    assert updated | {"runs": [first_run], "date": stored["date"]} == stored
    file = f"{entry}/{first_run['file']}"
    assert Path(file).read_bytes() == (STORED / file).read_bytes()


def test_a_provenance_file_fills_an_entry_as_it_did(cli):
    cli(*SUBMIT_CHAT.split(), "--submissions", "again")
    [entry] = {file.parent for file in Path("again").rglob("submission.toml")}
    recorded = tomllib.loads(Path("served/chat.jsonl.provenance.toml").read_text("utf-8"))["entry"]
    assert recorded.keys() >= {"description", "pretraining", "command"}
    assert_kept(recorded, read_metadata(entry))


def test_an_output_folder_is_written_again_without_force(cli):
    """The folder holds the baselines of the test split, and its manifest says who wrote them."""
    cli("baselines", "extract", "--task", "stories", "--split", "valid", "--output-dir", "preds")
    written = [row["id"] for row in read_json_lines("preds/lead_1.jsonl")]
    assert written == [example.id for example in rocsumm.load("stories", "valid")]


def test_a_rating_study_is_analysed_and_exported_as_it_was(cli):
    assert "&amp;" in Path("rating/answers-ann.csv").read_text("utf-8")
    printed = cli(*ANALYZE_RATINGS.split()).stdout
    assert_kept(read_json("rating/analysis.json"), json.loads(printed))

    rated = read_json_lines("rated.jsonl")
    assert_kept(read_json_lines("rating/rated.jsonl"), rated)
    sources = {row["id"]: row["text"] for row in read_json_lines("inputs/marked-up.jsonl")}
    assert {row["id"]: row["source"] for row in rated} == sources


def test_a_writing_study_gives_back_each_text_as_it_was_typed(cli):
    assert "&amp;" in Path("writing/answers-ann.csv").read_text("utf-8")
    files = ["--test=writing/answers-ann.csv", "--test=writing/answers-bo.csv"]
    cli("task", "init", "collected", *files)
    collected = {e.id: (e.text, set(e.references)) for e in rocsumm.load("collected")}
    typed = read_json_lines("inputs/marked-up.jsonl")
    assert collected == {row["id"]: (row["text"], set(row["references"])) for row in typed}


def test_a_writing_study_scores_predictions_as_it_did(cli):
    printed = cli("evaluate", "inputs/mine.jsonl", *COLLECTED_REFERENCES.split(), "--json").stdout
    assert_kept(read_json("writing/result.json"), json.loads(printed))
