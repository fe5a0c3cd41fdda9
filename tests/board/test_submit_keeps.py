"""`submit` loses nothing: not to a stray file, to a second process, or to a kill."""

import gzip
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.writing import read_jsonl, save

ENTRY = Path("submissions/sample/mine")
SUBMIT = ["submit", "--task=sample", "--track=zero-shot", "--name=mine"]


@pytest.fixture
def seeds(sample):
    return [{e.id: e.sentences[index] for e in sample} for index in range(5)]


def metadata():
    return tomllib.loads((ENTRY / "submission.toml").read_text())


def runs():
    """Each seed's predictions, as the entry lists them. None if there is no entry."""
    if not ENTRY.exists():
        return None
    return {
        run["seed"]: {row["id"]: row["summary"] for row in read_jsonl(ENTRY / run["file"])}
        for run in metadata()["runs"]
    }


def files():
    return {str(path) for path in Path("submissions").rglob("*") if path.is_file()}


@pytest.mark.parametrize("options", [["--add"], ["--force"], ["--add", "--force"]])
@pytest.mark.parametrize("exists", [False, True])
def test_files_that_the_entry_does_not_list_stay(cli, submit, seeds, exists, options):
    if exists:
        submit(seeds[0])
    own = [save(seeds[n], ENTRY / f"seed{n}.jsonl") for n in (1, 2)] + [save("x", ENTRY / "notes")]
    before = [path.read_bytes() for path in own]
    said = cli(*SUBMIT, own[0], "--seed=1", *options).stderr
    assert [path.read_bytes() for path in own] == before
    assert all(f"{path.name} is not listed" in said for path in own)
    assert runs()[1] == seeds[1]


def test_a_file_with_the_name_that_submit_would_use_stays(cli, seeds):
    own = save(json.dumps(seeds[1]), ENTRY / "test.seed0.jsonl")
    cli(*SUBMIT, save(seeds[0]))
    assert json.loads(own.read_text()) == seeds[1]
    assert runs() == {0: seeds[0]}


def test_an_entrys_own_file_can_be_submitted_again(cli, submit, seeds):
    submit(seeds[0])
    cli(*SUBMIT, ENTRY / "test.seed0.jsonl", "--force", "--seed=3")
    assert runs() == {3: seeds[0]}
    assert (ENTRY / "test.seed0.jsonl").is_file()


@pytest.mark.parametrize("options", [["--add", "--seed=2"], ["--force"], ["--add", "--force"]])
def test_comments_and_metadata_stay(submit, seeds, options):
    submit(seeds[0], "mine", "--author=Team A", "--description=Kept.", "--compute=1 hour")
    submit(seeds[1], "mine", "--add", "--seed=1")
    path = ENTRY / "submission.toml"
    text = path.read_text().replace('"Kept."', '"Kept."  # beside a key')
    text = text.replace("seed = 0", "# inside a run\nseed = 0  # beside a seed")
    save(
        "# on top\n" + text.replace("seed = 1", "seed = 1  # in the last") + "# at the end\n", path
    )
    before = metadata()
    submit(seeds[2], "mine", *options)
    assert metadata() | {"runs": []} == before | {"runs": []}
    comments = ("on top", "beside a key", "inside a run", "beside a seed", "in the last", "the end")
    assert [comment for comment in comments if comment not in path.read_text()] == []


def test_replacing_a_run_names_the_declarations_that_stay(submit, seeds):
    submit(seeds[0], "mine", "--description=Old.", "--compute=1 hour", "--parameters=0", "--force")
    assert "Kept from before" not in submit.last.stderr
    submit(seeds[1], "mine", "--force", "--description=New.", "--command=make")
    assert "hold for the new run: parameters, compute.\n" in submit.last.stderr
    submit(seeds[2], "mine", "--add", "--seed=1")
    assert "Kept from before" not in submit.last.stderr


def test_a_wrong_value_in_the_metadata_blanks_nothing(submit, seeds):
    submit(seeds[0], "mine", "--author=Team A", "--description=Kept.")
    path = ENTRY / "submission.toml"
    text = 'parameters = "82M"\n' + path.read_text()
    save(text, path)
    submit(seeds[1], "mine", "--force", status=2)
    assert "parameters" in submit.last.stderr
    assert (path.read_text(), runs()) == (text, {0: seeds[0]})
    submit(seeds[1], "mine", "--force", "--parameters=82000000")
    assert (metadata()["authors"], metadata()["description"]) == (["Team A"], "Kept.")
    assert metadata()["parameters"] == 82_000_000


def test_metadata_that_is_not_toml_is_never_replaced(cli, submit, seeds):
    submit(seeds[0])
    save('description = "An open quote', ENTRY / "submission.toml")
    command = ("submit", save(seeds[1]), "--task=sample", "--name=mine", "--force")
    assert "submission.toml" in cli(*command, status=2).stderr
    assert (ENTRY / "submission.toml").read_text() == 'description = "An open quote'
    submit(seeds[1], "another")


# Each waits for the other to be ready, and is slow just before it replaces the metadata.
TOGETHER = """
import sys, time
import rocsumm.cli.submit
from rocsumm.cli.main import main

def hook(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("submission.toml"):
        time.sleep(1)

sys.addaudithook(hook)
print(flush=True)
sys.stdin.readline()
main()
"""


@pytest.mark.parametrize("exists", [False, True])
def test_two_at_once_both_count(cli, submit, seeds, exists):
    if exists:
        submit(seeds[0])
    commands = [[*SUBMIT, save(seeds[n], f"{n}.jsonl"), "--add", f"--seed={n}"] for n in (1, 2)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    started = [subprocess.Popen([sys.executable, "-c", TOGETHER, *c], **pipes) for c in commands]
    for process in started:
        process.stdout.readline()
    for process in started:
        process.stdin.close()
    for process in started:
        with process:
            assert process.wait() == 0
    assert runs() == {n: seeds[n] for n in range(0 if exists else 1, 3)}
    assert len(files()) == len(runs()) + 1
    cli("submissions", "check")


def killed_copies(*command):
    """Copies of the folder `start`. In each, the command got one step further than in the last."""
    script = Path(__file__).with_name("killing.py")
    subprocess.run([sys.executable, script, Path("start").resolve(), *command], check=True)
    return sorted(Path.cwd().glob("start.[0-9]*"), key=lambda path: int(path.suffix[1:]))


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        ([], [], {0: 4}),
        ([0], ["--add", "--seed=1"], {0: 0, 1: 4}),
        ([0, 1], ["--add", "--force"], {0: 4, 1: 1}),
        ([0, 1], ["--force"], {0: 4}),
    ],
    ids=["new", "add", "replace a run", "replace all"],
)
def test_a_kill_leaves_the_entry_old_or_new(cli, seeds, monkeypatch, before, options, after):
    file, other = save(seeds[4], "new.jsonl"), save(seeds[3], "other.jsonl")
    monkeypatch.chdir(save("", "start/submissions/.gitkeep").parents[1])
    for seed in before:
        cli(*SUBMIT, save(seeds[seed]), "--add", f"--seed={seed}", "--description=old")
    old, new = runs(), {seed: seeds[index] for seed, index in after.items()}
    monkeypatch.chdir("..")
    seen = []
    for copy in killed_copies(*SUBMIT, file, *options, "--description=new"):
        monkeypatch.chdir(copy)
        state = runs()
        seen.append("old" if state == old else "new")
        assert state in (old, new), copy
        assert state is None or metadata()["description"] == seen[-1]
        cli("submissions", "check")
        cli(*SUBMIT, other, "--add", "--seed=9")
        assert runs() == (state or {}) | {9: seeds[3]}
        assert len(files()) == len(runs()) + 2, copy  # nothing is left over
    assert seen == sorted(seen, reverse=True)
    assert min(seen.count("old"), seen.count("new")) > 1


def test_a_killed_build_is_tidied_by_the_next(cli, submit, texts):
    submit(texts)
    cli("leaderboard", "build")
    whole = sorted(Path("site").rglob("*"))
    save("half", "site/.rocsumm-0123.draft")
    save("half", "site/assets/.rocsumm-4567.draft")
    cli("leaderboard", "build")
    assert sorted(Path("site").rglob("*")) == whole


@pytest.mark.parametrize(
    "name",
    [
        "extract_1",
        "human_average",
        "Human Average",
        "extract-l",
        "plus-\N{CYRILLIC SMALL LETTER ES}pu",
        "plus-c\N{ZERO WIDTH SPACE}p\N{FULLWIDTH LATIN SMALL LETTER U}",
        "pIus_cpu",
    ],
)
def test_a_name_that_passes_for_another_rows_is_refused(submit, seeds, name):
    submit(seeds[0], "plus-cpu")
    before = files()
    submit(seeds[1], name, status=2)
    assert "--name" in submit.last.stderr
    assert files() == before


def test_stored_names_that_look_alike_are_told_apart(cli, submit, seeds):
    names = {"a": "plus-cpu", "b": "plus-\N{CYRILLIC SMALL LETTER ES}pu", "c": "extract_1"}
    for texts, (folder, name) in zip(seeds, names.items(), strict=False):
        path = submit(texts, folder) / "submission.toml"
        save(path.read_text().replace(f'name = "{folder}"', f'name = "{name}"'), path)
    cli("submissions", "check")
    cli("leaderboard", "build")
    page = Path("site/index.html").read_text("utf-8")
    assert all(f"{name} (submitted as {folder})" in page for folder, name in names.items())


def test_an_entry_has_one_limit_for_all_its_runs(cli, submit, seeds):
    """Each file is within the limit by itself."""
    for seed in (0, 1):
        submit(seeds[seed], "mine", "--add", f"--seed={seed}")
    padding = gzip.compress((b" " * (2**20 - 1)) + b"\n")
    for path in ENTRY.glob("*.jsonl"):
        save(gzip.compress(path.read_bytes()) + padding * 129, f"{path}.gz")
        path.unlink()
    path = ENTRY / "submission.toml"
    save(path.read_text().replace(".jsonl", ".jsonl.gz"), path)
    assert "256 MB" in cli("submissions", "check", status=1).stderr
    submit(seeds[2], "mine", "--add", "--seed=2", status=2)
    assert "256 MB" in submit.last.stderr
