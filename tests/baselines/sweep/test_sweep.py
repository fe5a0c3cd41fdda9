"""Sweeps: what they train, skip, refuse and submit."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

import rocsumm
from tests.baselines.networks import save_model
from tests.baselines.tiny import NETWORK, SCHEDULE, SEARCH, settings_for
from tests.writing import save, save_articles

# isort: split
from rocsumm_baselines.shared.recipe import load_recipe
from rocsumm_baselines.sweep import runner
from rocsumm_baselines.sweep.grid import FIGURE_1, with_settings
from rocsumm_baselines.training.trainer import Trainer

GRID = ["--budgets", "20,10", "--seeds", "0,1"]


@pytest.fixture
def sweep(cli, monkeypatch):
    """Runs a tiny sweep, and counts the steps taken and the files decoded."""
    save_articles("data/train-0.parquet", [f"a{number}" for number in range(30)])
    save_articles("data/validation-0.parquet", [f"v{number}" for number in range(4)])
    save_articles("data/test-0.parquet", [f"t{number}" for number in range(5)])
    counts = {"steps": 0, "decoded": 0}

    def counting(name, function):
        def counted(*arguments, **options):
            counts[name] += 1
            return function(*arguments, **options)

        return counted

    monkeypatch.setattr(Trainer, "step", counting("steps", Trainer.step))
    monkeypatch.setattr(runner, "write_predictions", counting("decoded", runner.write_predictions))
    settings = [f"--set={one}" for one in f"{NETWORK} {SEARCH} steps=2".split()]

    def run(*options, names=("transformer-lm-scratch",), output="out", status=0):
        counts.update(steps=0, decoded=0)
        common = ["--output", output, "--data-dir", "data", "--json", *settings]
        result = cli("sweep", *names, *common, *options, status=status)
        return (
            result.stderr if status == 2 else (json.loads(result.stdout)["runs"], *counts.values())
        )

    return run


def test_a_sweep_ends_in_submissions_and_a_curve_and_then_skips_everything(cli, sweep):
    names = ("transformer-lm-scratch", "copy-transformer")
    runs, steps, decoded = sweep(*GRID, "--author", "rocsumm maintainers", names=names)
    assert ({run["state"] for run in runs}, steps, decoded) == ({"done"}, 16, 8)
    cli("submissions", "check", "out/submissions", "--data-dir", "data")
    assert Path("out/curve.png").read_bytes().startswith(b"\x89PNG")
    folder = Path("out/submissions/cnndm/copy-transformer")
    stored = tomllib.loads((folder / "submission.toml").read_text())
    assert (stored["authors"], stored["validation_labels"]) == (["rocsumm maintainers"], 4)
    own = [run for run in runs if run["recipe"] == "copy-transformer"]
    for run, row in zip(stored["runs"], own, strict=True):
        subset = rocsumm.subset(row["budget"], row["seed"], data_dir="data")
        assert (run["fingerprint"], run["partial"]) == (subset.fingerprint, True)
        result = rocsumm.evaluate(folder / run["file"], task="cnndm", data_dir="data")
        assert row["rouge1.f1"] == result.score("rouge1.f1")

    edited = (folder / "submission.toml").read_text().replace("Khandelwal et al.", "My words")
    save(edited, folder / "submission.toml")
    assert sweep(*GRID, "--set=log_every=9", names=names) == (runs, 0, 0)
    assert "My words" in (folder / "submission.toml").read_text()


def test_predict_prints_the_command_that_submits_its_own_subset(cli, sweep):
    sweep("--budgets", "10", "--seeds", "1")
    run, data = "out/runs/transformer-lm-scratch/10.seed1", "--data-dir=data"
    said = cli("predict", run, "--output=news.jsonl", data).stderr
    cli(*said.partition("To submit it: rocsumm ")[2].split(), data)
    ours, swept = (
        tomllib.loads(next(Path(root).glob("cnndm/*/submission.toml")).read_text())["runs"]
        for root in ("submissions", "out/submissions")
    )
    assert ours == swept


def test_a_users_own_picture_stops_a_sweep_before_it_trains(sweep):
    own = save("my picture", "out/curve.png")
    assert "curve.png was not written by this command" in sweep("--budgets=10", status=2)
    assert (own.read_text(), Path("out/runs").exists()) == ("my picture", False)
    sweep("--budgets=10", "--force")
    assert own.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["config.toml", "run.json", "checkpoint-*/*.safetensors"])
def test_predictions_never_replace_a_part_of_their_run(cli, sweep, name):
    sweep("--budgets=10")
    run = Path("out/runs/transformer-lm-scratch/10.seed0")
    own = next(run.glob(name))
    before = own.read_bytes()
    assert (
        "also an input" in cli("predict", run, "--output", own, "--data-dir=data", status=2).stderr
    )
    assert own.read_bytes() == before


def test_a_setting_with_a_pattern_changes_only_the_recipes_that_match(sweep):
    names = ("transformer-lm-scratch", "copy-transformer", "encoder-decoder-scratch")
    options = ["--budgets=10", "--dry-run", "--set=epochs=0"]
    patterned = ["--set=*-scratch:steps=5", "--set=encoder-*:train.steps=7"]
    runs, *_ = sweep(*options, *patterned, names=names)
    assert [run["steps"] for run in runs] == [5, 2, 7]
    assert "no recipe matches 'bart*'" in sweep(*options, "--set=bart*:steps=5", status=2)
    said = sweep(*options, "--set=copy=false", names=names[::-1], status=2)
    assert "recipe transformer-lm-scratch: cannot set 'copy=false'" in said


def test_an_entry_names_no_folder_of_the_machine_that_made_it(sweep, tmp_path):
    base = tmp_path / "secret-project" / "tiny-gpt"
    save_model("gpt2", base)
    recipe = save('extends = "transformer-lm"\n', "secret-project/mine.toml")
    shape = [f"--set={key}=0" for key in ("layers", "width", "heads")]
    sweep("--budgets=10", f"--set=model.base={base}", *shape, names=[Path(recipe).resolve()])
    written = Path("out/submissions/cnndm/mine/submission.toml").read_text()
    stored = tomllib.loads(written)
    assert "secret-project" not in written
    assert stored["pretraining"] == "tiny-gpt"
    assert stored["command"].startswith("rocsumm sweep mine.toml ")
    assert "--set=model.base=tiny-gpt " in stored["command"]


def test_a_colon_in_a_value_is_no_pattern():
    [recipe] = with_settings([load_recipe("transformer-lm")], ["base=C:/models/gpt2"])
    assert recipe.model.base == "C:/models/gpt2"


def test_only_what_changed_is_done_again(sweep):
    assert sweep("--budgets", "10")[1:] == (2, 1)
    assert sweep("--budgets", "10,20")[1:] == (2, 1)
    assert sweep("--budgets", "10", "--set=beams=1")[1:] == (0, 1)
    assert sweep("--budgets", "10", "--split", "valid")[1:] == (0, 1)
    assert "other settings" in sweep("--budgets", "10", "--set=dropout=0", status=2)
    assert sweep("--budgets", "10", "--set=beams=1")[1:] == (0, 0)
    Path("out/runs/transformer-lm-scratch/20.seed0.test.jsonl").unlink()
    assert sweep("--budgets", "20")[1:] == (0, 1)


def test_shards_and_pauses_add_up_to_the_whole(sweep):
    whole, *_ = sweep(*GRID, output="whole")
    paused, steps, _ = sweep(*GRID, "--shard", "1/3", "--max-minutes", 0, status=3)
    assert ([run["state"] for run in paused], steps) == (["begun", "to do", "to do", "to do"], 1)
    assert sweep(*GRID, "--shard", "1/3", status=3)[1:] == (3, 2)
    for shard in (2, 3):
        assert sweep(*GRID, "--shard", f"{shard}/3", output=f"far{shard}", status=3)[1:] == (2, 1)
        for file in Path(f"far{shard}/runs").glob("*/*.json*"):  # and no checkpoint
            shutil.copy(file, "out/runs/transformer-lm-scratch")
    assert sweep(*GRID) == (whole, 0, 0)


def test_with_no_recipe_it_plans_the_papers_figure(cli):
    save_articles("data/test-0.parquet", ["t"])
    plan = json.loads(cli("sweep", "--output=out", "--data-dir=data", "--dry-run", "--json").stdout)
    budgets = [f"{share}%" for share in (1, 2, 5, 10, 20, 50, 100)]
    assert [(r["budget"], r["recipe"]) for r in plan["runs"]] == [
        (b, n) for b in budgets for n in FIGURE_1
    ]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--budgets", "10,31"], "has only 30"),
        (["--budgets", "10,31", "--dry-run"], "has only 30"),
        (["--budgets", "10,"], "neither a percentage"),
        (["--seeds", "a"], "whole numbers"),
        (["--shard", "0/2"], "I from 1 to N"),
        (["--set=task=sample", "--task=cnndm"], "a sweep has one task"),
        (["--slurm=time"], "KEY=VALUE"),
        (["transformer-lm-scratch"], "2 recipes are named"),
    ],
)
def test_a_mistake_is_named_before_any_training(sweep, options, message):
    assert message in sweep(*options, status=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("name", "base", "message"),
    [
        ("transformer-lm", "t5", "must be a causal LM"),
        ("encoder-decoder", "llama", "needs GPT-2's blocks"),
        ("bart", "gpt2", "must be an encoder-decoder"),
        ("bart", "no/such", "ROCSUMM_OFFLINE forbids"),
        ("bart", "bart", "safetensors"),
    ],
)
def test_a_dry_run_refuses_the_bases_that_a_sweep_does(cli, sweep, dry_run, name, base, message):
    if "/" not in base:
        save_model(base)
    Path("bart/model.safetensors").unlink(missing_ok=True)
    options = ["--budgets=10", "--data-dir=data", "--output=out", f"--set=base={base}"]
    assert message in cli("sweep", name, *options, *dry_run, status=2).stderr
    assert not Path("out").exists()


def test_a_seq2seq_model_is_swept_and_submitted(cli, sweep):
    settings = f"base={save_model('bart')} {SCHEDULE} {SEARCH} steps=2".split()
    options = ["--budgets=10,20", "--data-dir=data", "--output=out", "--json"]
    printed = cli("sweep", "bart-cpu", *options, *(f"--set={one}" for one in settings)).stdout
    assert [run["state"] for run in json.loads(printed)["runs"]] == ["done", "done"]
    cli("submissions", "check", "out/submissions", "--data-dir", "data")
    stored = tomllib.loads(Path("out/submissions/cnndm/bart-cpu/submission.toml").read_text())
    assert (stored["pretraining"], len(stored["runs"])) == ("bart", 2)


def test_story_models_are_swept_by_seeds_alone(cli):
    own = [one for one in settings_for("summae-trf-rnn", "steps=2") if one != "task=sample"]
    command = [
        "sweep",
        "summae-trf-rnn",
        "summae-rnn-rnn",
        "--task=sample",
        "--seeds=0,1",
        "--json",
    ]
    runs = json.loads(cli(*command, "--output=out", *(f"--set={one}" for one in own)).stdout)[
        "runs"
    ]
    assert [(r["budget"], r["seed"], r["state"]) for r in runs] == [
        ("", 0, "done"),
        ("", 1, "done"),
    ] * 2
    assert all(run["rouge1.recall"] is not None for run in runs)
    cli("submissions", "check", "out/submissions")
    stored = tomllib.loads(
        Path("out/submissions/sample/summae-rnn-rnn/submission.toml").read_text()
    )
    assert (stored["track"], len(stored["runs"])) == ("zero-shot", 2)
