"""A user's own task, from its files to its board."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import rocsumm
from rocsumm.ratings.batch import as_html
from rocsumm.tasks import get_task
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import fingerprint
from tests.tasks.conftest import FIELDS, tickets
from tests.writing import jsonl, read_jsonl, save, save_articles, table

TASK = "--task=tickets"


def printed(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_task_scores_as_its_file_does_as_references_and_can_be_moved(cli, init, sample):
    init()
    rows = tickets(sample[22:])
    texts = {row["key"]: row["body"][:40] for row in rows}
    fields = {"id_field": "key", "source_field": "body", "reference_field": "resolution"}
    expected = rocsumm.evaluate(texts, task="cnndm", references="test.csv", **fields)
    cli("submit", save(texts), TASK, "--name=mine", "--track=zero-shot")
    Path("tickets").rename("help desk")
    for split in ("train", "valid", "test"):
        Path(f"{split}.csv").unlink()
    stored = printed(cli, "evaluate", "help desk/submissions/mine", "--task", "help desk")
    assert (stored["task"], stored["scores"]) == ("help desk", expected.scores)
    assert [e.text for e in rocsumm.load(Path("help desk"))] == [row["body"] for row in rows]
    assert "Passed: 1" in cli("submissions", "check", "help desk/submissions").stderr
    Path("help desk").rename("gone")
    assert rocsumm.read_result(stored).to_dict() == stored


def test_rows_get_ids_and_a_field_that_a_split_lacks_is_passed_over(cli):
    save(
        jsonl([{"text": "One a."}, {"text": "Two b.", "gist": "B."}, {"text": "C.", "gist": ""}]),
        "a",
    )
    save(jsonl([{"text": "Three c.", "gist1": "C.", "gist2": "Three."}]), "b")
    names = [f"--reference-field={name}" for name in ("gist", "gist1", "gist2")]
    said = cli("task", "init", "t", "--train=a", "--test=b", *names, "--protocol=rocsumm").stderr
    found = [(e.id, e.references) for split in ("train", "test") for e in rocsumm.load("t", split)]
    assert found == [
        ("train-1", ()),
        ("train-2", ("B.",)),
        ("train-3", ()),
        ("test-1", ("C.", "Three.")),
    ]
    assert "2 training documents of 3 with no summary" in said
    result = rocsumm.evaluate(["Three. C."], task="t")
    assert (result.clipped, rocsumm.read_result(result.to_dict()).protocol) == (
        ("Three.",),
        result.protocol,
    )


def test_a_document_in_both_train_and_test_is_reported(init, sample):
    test = tickets(sample[22:])
    copy = test[2] | {"key": "X", "body": test[2]["body"].upper()}
    assert "also in" not in init().stderr
    said = init(folder="leaky", train=[*tickets(sample[:3]), copy], test=True).stderr
    assert "1 document of test also in train, such as 'T25', which there is 'X'" in said


@pytest.mark.parametrize("first", [{"reference1": ""}, {}])
def test_a_training_row_keeps_a_numbered_reference_whatever_its_number(cli, first):
    train = [{"id": "a", "text": "A cat slept. It woke.", **first, "Reference 3": "A cat slept."}]
    test = [{"id": "b", "text": "A dog ran. It sat.", "reference3": "A dog ran."}]
    files = ["--train", save(jsonl(train), "train.jsonl"), "--test", save(jsonl(test))]
    cli("task", "init", "pets", *files)
    assert rocsumm.load("pets", "train")[0].references == ("A cat slept.",)
    assert rocsumm.load("pets", "test")[0].references == ("A dog ran.",)


def test_a_board_is_built_without_reading_the_training_split(cli, init):
    init()
    Path("tickets/splits/train.jsonl").write_bytes(b"\0 not a file of documents")
    cli("leaderboard", "build", TASK)
    assert "--budget 50%" in Path("site/submit.html").read_text("utf-8")


@pytest.mark.parametrize("size", [0, 1, 1000, 2001])
def test_a_fingerprint_is_the_digest_of_all_rows_as_one_json_list(size):
    rows = [[str(number), "é" * (number % 3)] for number in range(size)]
    assert fingerprint(rows) == hashlib.sha256(json.dumps(sorted(rows)).encode()).hexdigest()[:12]


def test_init_changes_none_of_the_users_files(cli, init):
    init()
    init()  # the same again is no change
    save(Path("tickets/task.toml").read_text() + "# mine\n", "tickets/task.toml")
    before = contents()
    assert "--force" in init(test=True, status=2).stderr
    own = ["task", "init", "tickets", "--test=tickets/splits/test.jsonl", "--force"]
    assert "also an input" in cli(*own, status=2).stderr
    assert contents() == before


def test_force_replaces_the_data_and_keeps_edited_keys(init, sample):
    init()
    settings = Path("tickets/task.toml")
    edited = (
        settings.read_text().replace("rouge1.f1", "rouge2.f1").replace('about = ""', 'about = "A"')
    )
    settings.write_text(edited)
    init("--force", train=True, valid=True, test=tickets(sample[25:]))
    assert (settings.read_text(), len(rocsumm.load("tickets"))) == (edited, 5)
    init("--force", "--protocol=rocsumm", test=True)
    task = get_task("tickets")
    assert (task.about, task.rank_by, task.splits) == ("A", "rouge1.f1", ("test",))


def test_a_new_task_ranks_by_f1_and_a_stored_one_keeps_its_key(init):
    init("--protocol=rocsumm")
    assert get_task("tickets").rank_by == "rouge1.f1"
    settings = Path("tickets/task.toml")
    settings.write_text(settings.read_text().replace("rouge1.f1", "rouge1.recall"))
    init("--force", "--protocol=rocsumm")
    assert get_task("tickets").rank_by == "rouge1.recall"


@pytest.mark.parametrize("keep_ids", [True, False])
def test_a_splits_files_add_up(cli, sample, keep_ids):
    rows = [row if keep_ids else {**row, "key": None} for row in tickets(sample)]
    rows = [{name: value for name, value in row.items() if value} for row in rows]
    parts = [f"--test={save(table(rows[at : at + 10]), f'{at}.csv')}" for at in (0, 10, 20)]
    cli("task", "init", "t", *parts, *FIELDS[not keep_ids :])
    examples = rocsumm.load("t")
    assert [example.text for example in examples] == [row["body"] for row in rows]
    assert examples[-1].id == ("T30" if keep_ids else "test-30")


def test_a_kill_leaves_the_task_old_or_new(init, sample):
    init(folder="start/tickets", train=tickets(sample[:2]), test=tickets(sample[2:4]))
    parts = {"train": sample[4:7], "test": sample[7:10]}
    files = [f"--{name}={save(table(tickets(own)), f'{name}.csv')}" for name, own in parts.items()]
    script = Path(__file__).parents[1] / "board" / "killing.py"
    command = ["task", "init", "tickets", *files, *FIELDS, "--force"]
    subprocess.run([sys.executable, script, Path("start").resolve(), *command], check=True)
    sizes = {
        tuple(len(rocsumm.load(copy / "tickets", split)) for split in parts)
        for copy in Path().glob("start.[0-9]*")
    }
    assert sizes == {(2, 2), (3, 3)}


def test_of_two_inits_at_once_one_is_refused(sample):
    files = [save(table(tickets(sample[at::2])), f"{at}.csv") for at in (0, 1)]
    command = [sys.executable, "-m", "rocsumm", "task", "init", "t", *FIELDS, "--test"]
    runs = [subprocess.Popen([*command, file], stderr=subprocess.DEVNULL) for file in files]
    statuses = [run.wait() for run in runs]
    assert sorted(statuses) == [0, 2]
    assert rocsumm.load("t")[0].id == f"T0{statuses.index(0) + 1}"


def test_an_entry_that_names_a_subset_with_test_documents_in_it_still_passes(cli, init, sample):
    init(train=tickets(sample), test=tickets(sample)[22:])
    entry = ["submit", save("x\n" * 8), TASK, "--name=a", "--track=low-resource", "--budget=100%"]
    earlier = fingerprint([row["key"]] for row in tickets(sample))
    assert earlier != rocsumm.subset("100%", task="tickets").fingerprint
    cli(*entry, "--seed=0", "--fingerprint=0123456789ab", status=1)
    cli(*entry, "--seed=0", f"--fingerprint={earlier}")


def test_collected_answers_become_a_task_however_they_were_saved(cli):
    answer = {"WorkerId": "a", "Input.id": "007", "Input.story": "Zo&#235; &amp; Bo won."}
    first = save(table([answer | {"Answer.summary": "They won it."}]), "a.csv")
    resaved = answer | {"WorkerId": "b", "Input.id": "7", "Answer.summary": "Two won it."}
    cli("task", "init", "t", "--test", first, "--test", save(table([resaved]), "b.csv"))
    [example] = rocsumm.load("t")
    assert (example.id, example.text, len(example.references)) == ("007", "Zoë & Bo won.", 2)
    assert [as_html(id) for id in ("007", "1e5", "7", "T07")] == ["&#48;07", "&#49;e5", "7", "T07"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: row | {"body": ""}, "test.csv has no sources"),
        (lambda row: {"key": row["key"], "resolution": "A."}, "test.csv has no sources"),
        (lambda row: row | {"body": "" if row["key"] == "T24" else "A."}, "line 3: the source is"),
        (lambda row: row | {"resolution": "A." * (row["key"] != "T24")}, "line 3: a reference is"),
        (lambda row: {"key": row["key"], "body": "A.", "fix": "It was mended."}, "has none of"),
        (lambda row: row | {"key": "same"}, "Give different documents different ids"),
    ],
)
def test_a_bad_split_is_named_and_nothing_is_written(init, sample, change, message):
    said = init(train=True, test=list(map(change, tickets(sample[22:]))), status=2).stderr
    assert message in said
    assert "test.csv" in said
    assert not Path("tickets").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format", "not valid TOML"),
        ("format = 1", "format = 2", "a newer rocsumm is needed"),
        ("format = 1", "", "`format` is missing"),
        ("title", "titel", "rename it to `title`"),
        ('protocol = "cnndm"', 'protocol = "xsum"', "`protocol` is 'xsum'"),
        ("rouge1.f1", "bleu", "no metric 'bleu'"),
        ("= false", '= "no"', "true or false"),
        ("\ntest =", "\n#", "has no `test`"),
        ("\nvalid =", "\ndev =", "`splits` is"),
        ("splits/test", "splits/gone", "gone.jsonl is not there"),
    ],
)
def test_a_broken_task_file_is_named_with_its_cause(cli, init, old, new, message):
    init()
    save(Path("tickets/task.toml").read_text().replace(old, new, 1), "tickets/task.toml")
    said = cli("baselines", "extract", TASK, status=2).stderr
    assert message in said
    assert "tickets/task.toml" in said


def test_what_is_no_task_is_named_and_a_built_in_wins_over_a_folder(cli, init):
    Path("empty").mkdir()
    assert "has no task.toml" in cli("data", "export", "--task=empty", status=2).stderr
    assert "choose from rocsumm" in cli("data", "export", "--task=xsum", status=2).stderr
    assert "cannot be a name" in init(folder="a|b", status=2).stderr
    assert "write ./sample" in init(folder="sample").stderr
    assert (len(rocsumm.load("sample")), len(rocsumm.load("./sample"))) == (30, 8)
    init(folder="cnndm")
    assert "Paper" not in cli("baselines", "extract", "--task=./cnndm").stdout


def test_predictions_for_another_split_say_so(cli, init, sample):
    init()
    file = save({row["key"]: "A." for row in tickets(sample[18:22])})
    assert "use --split valid" in cli("evaluate", file, TASK, status=2).stderr


def test_a_budget_is_of_its_own_training_split(cli, init, sample):
    init()
    ids = seeded_order([row["key"] for row in tickets(sample[:18])], 1)
    subset = rocsumm.subset("50%", 1, task="tickets")
    assert (list(subset.ids), subset.partial, subset.warnings) == (ids[:9], False, ())
    cli("data", "subset", TASK, "--budget=4", "--seed=1", "--output=four.jsonl")
    assert [row["id"] for row in read_jsonl("four.jsonl")] == ids[:4]
    assert "from 1 to 18" in cli("data", "subset", TASK, "--budget=1%", status=2).stderr
    cli("baselines", "extract", TASK, "--output-dir=preds")
    entry = ["submit", "preds/lead_1.jsonl", TASK, "--name=a", "--track=low-resource", "--seed=1"]
    assert (
        "has the fingerprint"
        in cli(*entry, "--budget=4", f"--fingerprint={'0' * 12}", status=1).stderr
    )
    cli(*entry, "--budget=50%")
    assert subset.fingerprint in Path("tickets/submissions/a/submission.toml").read_text()


def test_people_are_a_baseline_only_with_two_references(cli, init, sample):
    init()
    assert "needs 2" in cli("baselines", "human", TASK, status=2).stderr
    assert "has no `controls`" in cli("baselines", "controls", TASK, status=2).stderr
    save(jsonl({"id": e.id, "text": e.text, "references": e.references} for e in sample), "all")
    cli("task", "init", "stories", "--test=all", "--protocol=rocsumm")
    own, built_in = (printed(cli, "baselines", "human", "--task", t) for t in ("stories", "sample"))
    assert (
        own["systems"]["human_average"]["scores"] == built_in["systems"]["human_average"]["scores"]
    )


def test_its_board_cites_no_paper_and_shows_no_text_unless_told(cli, init, sample, page):
    init()
    cli("baselines", "extract", TASK, "--output-dir=preds")
    entry = [
        "submit",
        "preds/lead_1.jsonl",
        TASK,
        "--name=<b>lm",
        "--track=low-resource",
        "--seed=0",
    ]
    cli(*entry, "--budget=4")
    cli("leaderboard", "build", TASK, "--strict")
    page.goto(Path("site/index.html").resolve().as_uri())
    names = page.locator("tbody th[scope=row] a").all_inner_texts()
    assert sorted(names) == ["<b>lm", "extract_oracle", "lead_1", "lead_3", "textrank"]
    pages = "".join(path.read_text("utf-8") for path in Path("site").rglob("*.html"))
    assert not re.search("[Cc]ited|CNN|pull request|ROCSumm", pages)
    assert "Learning curves" in pages
    assert str(Path.cwd()) not in pages
    whole, documents = (
        tickets(sample[22:])[4]["body"],
        Path("site/data/tickets-test/documents-0.js"),
    )
    assert not Path("site/data").exists()
    save(Path("tickets/task.toml").read_text().replace("= false", "= true"), "tickets/task.toml")
    cli("leaderboard", "build", TASK)
    assert whole in documents.read_text()
    assert "<b>lm at 4" in cli("leaderboard", "table", TASK).stdout


def test_the_other_commands_take_it(cli, init):
    init()
    cli("human-eval", "prepare", "lead_1", "human", TASK, "--output=study")
    cli("human-eval", "prepare", "--collect", TASK, "--output=writing")
    assert json.loads(Path("study/key.json").read_text())["task"] == "tickets"
    assert printed(cli, "novelty", "lead_1", TASK)["systems"]["lead_1"]["novelty"]["1"] == 0
    assert [row["n"] for row in printed(cli, "data", "status", TASK)["splits"]] == [8, 4, 18]
    assert list(printed(cli, "data", "fetch", TASK)["files"]) == ["test", "valid"]
    assert len(rocsumm.load_dataset("tickets", "dev")) == 4


def test_a_data_folder_that_lacks_the_corpus_is_not_passed_over_in_silence(cli, monkeypatch):
    save_articles("elsewhere/test-0.parquet", ["t"])
    Path("named").mkdir()
    monkeypatch.setenv("ROCSUMM_DATA", "elsewhere")
    export = ["data", "export", "--task=cnndm"]
    message = "warning: named lacks test-0.parquet of cnndm, so it comes from elsewhere."
    assert cli(*export, "--data-dir=named").stderr.count(message) == 1
    assert "lacks" not in cli(*export).stderr + cli(*export, "--data-dir=elsewhere").stderr
    assert ". lacks" in cli(*export, "--data-dir=.").stderr
    with pytest.warns(UserWarning, match="of cnndm, so it comes from"):
        rocsumm.load("cnndm", data_dir="named")


def test_dialogsums_released_outputs_have_their_published_scores(cli, real):
    folder = real("dialogsum") / "dialogsum"
    fields = ["--source-field=dialogue", "--reference-field=summary1"]
    cli("task", "init", "dialogsum", "--test", folder / "dialogsum.test.jsonl", *fields)
    result = rocsumm.evaluate(folder / "bart_large_test_output.txt", task="dialogsum")
    assert [round(result.score(m), 2) for m in ("rouge1.f1", "rouge2.f1")] == [45.91, 21.32]
    assert "preamble" not in cli("evaluate", "lead_1", "--task=dialogsum").stderr  # but a speaker
