"""A paper's table and curve come from the folders and files that its author has."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

import rocsumm
from rocsumm.board.stored_scores import StoredScores
from rocsumm.scoring.system import System
from tests.writing import save

ENTRIES = Path(__file__).parents[2] / "submissions"


def rows(cli, *arguments):
    return {
        row["name"]: row for row in json.loads(cli("table", *arguments, "--json").stdout)["rows"]
    }


def test_folders_of_seeds_give_the_curve_that_an_entry_gives(cli, entry):
    for file in Path(entry).glob("*.jsonl"):
        save(file.read_bytes(), f"runs/{file.name.split('.')[1]}/{file.name}")
    options = ["lead_1", "--task=own", "--by=budget", "--against=lead_1"]
    folders = ["My LM@50%=runs/50pct", "My LM@2=runs/2"]
    of_folders = cli("table", *folders, *options, "--plot=folders.png").stdout
    assert of_folders == cli("table", entry, *options, "--plot=entry.png").stdout
    assert Path("folders.png").read_bytes() == Path("entry.png").read_bytes()


def test_points_with_one_score_and_budget_stand_side_by_side(cli, texts, monkeypatch):
    drawn = {}

    def keep_points(axes, path):
        axes.figure.draw_without_rendering()
        for line in axes.lines:
            pixels = axes.transData.transform(line.get_xydata())[-1]
            width = line.get_markersize() / 72 * axes.figure.dpi
            drawn[line.get_label()] = list(line.get_xdata()), pixels[0] / width

    monkeypatch.setattr("rocsumm.report.plots.save", keep_points)
    same, worse = save(texts, "same.jsonl"), save(dict.fromkeys(texts, "A cat."), "worse.jsonl")
    tied = [f"{name}@1000={same}" for name in ("a", "b", "c", "line")]
    others = [f"line@10={worse}", f"lower@1000={worse}", f"elsewhere@100={same}"]
    cli("table", *tied, *others, "--task=sample", "--by=budget", "--plot=curve.svg", "--as-given")

    sizes = {name: sizes for name, (sizes, _) in drawn.items()}
    assert (sizes["line"], sizes["lower"], sizes["elsewhere"]) == ([10, 1000], [1000], [100])
    assert all(850 < sizes[name][0] < 1150 for name in "abc")
    in_markers = sorted(drawn[name][1] for name in ("a", "b", "c", "line"))
    assert all(right - left >= 1 for left, right in pairwise(in_markers))


def test_any_count_is_a_budget_and_a_folders_name_may_give_it(cli, seeds, texts):
    Path(seeds).rename("ours@100")
    save(texts, "ours@2000000.jsonl")
    systems = ["ours@2000000.jsonl", "ours@100", "--by=budget"]
    found = rows(cli, *systems, "--task=sample", "--against=ours@100")
    assert [(row["budget"], row["seeds"]) for row in found.values()] == [("2000000", 1), ("100", 3)]
    assert found["ours at 2000000"]["columns"][0]["p"] is not None
    cli("table", *systems, "--references", save(texts), "--plot=curve.svg")
    assert "Training documents" in Path("curve.svg").read_text("utf-8")
    assert list(rows(cli, "pass@1=extract_1", "--task=sample")) == ["pass@1"]


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        (["a@1%=seeds"], "no training split to take 1% of"),
        (["a@1k=seeds"], "neither a percentage"),
        (["a@10=seeds", "a@010=seeds"], "2 systems are a at 10"),
        (["seeds"], "ours@100=PATH"),
    ],
)
def test_a_wrong_budget_is_named(cli, seeds, systems, message):
    assert message in cli("table", *systems, "--task=sample", "--by=budget", status=2).stderr


def test_only_the_systems_shown_are_cited(cli, real):
    options = ["--cited", "--data-dir", real("rocsumm")]
    found = rows(cli, "extract_2", ENTRIES / "rocsumm/summae-wide-cpu", *options)
    cited = [name for name, row in found.items() if row["kind"] == "cited"]
    assert cited == ["Extract_2", "SummAE TRF-RNN + LM + NSSP"]
    assert "No paper's figures" in cli("table", "textrank", *options).stderr


def test_stored_scores_need_no_model(cli, real, monkeypatch):
    computed = []

    def compute(system, seed, part):
        computed.append(system.name)
        return seed.values[:, :1].repeat(len(part.added_columns), axis=1)

    monkeypatch.setattr(System, "added_scores", compute)
    systems = ["extract_1", f"bart={ENTRIES}/rocsumm/bart-rocsumm", "lead_3"]
    found = rows(cli, *systems, "--metric=bertscore.f1", "--data-dir", real("rocsumm"))
    assert computed == ["lead_3"]
    [stored] = [
        row["values"]
        for key, row in StoredScores.read().rows.items()
        if (key.metric, row["task"], row["system"])
        == ("bertscore", "rocsumm", "test builtin:extract_1")
    ]
    means = [sum(column) / len(column) / 1000 for column in stored]
    assert list(found["extract_1"]["scores"]["bertscore"].values()) == pytest.approx(means)
    assert found["bart"]["spread"]["bertscore"]["f1"] > 0


def test_predictions_for_the_whole_test_split_are_scored_on_test_500(real):
    data = {"task": "cnndm", "data_dir": real("cnndm")}
    options = {**data, "split": "test-500", "novelty": False}
    whole = {example.id: example.text[:120] for example in rocsumm.load(split="test", **data)}
    small = {example.id: whole[example.id] for example in rocsumm.load(split="test-500", **data)}
    expected = rocsumm.evaluate(small, **options).to_dict()
    assert rocsumm.evaluate(whole, **options).to_dict() == expected
    assert rocsumm.evaluate(list(whole.values()), **options).to_dict() == expected
    with pytest.raises(rocsumm.InputError, match="1 unknown id"):
        rocsumm.evaluate(whole | {"f" * 40: "A stray."}, **options)
    del whole[next(iter(small))]
    with pytest.raises(rocsumm.InputError, match="1 missing id of 500"):
        rocsumm.evaluate(whole, **options)
