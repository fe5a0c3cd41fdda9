"""Scores kept in the repository, on the sample task with tiny models, and the fluency gate."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import rocsumm
from rocsumm.board import stored_scores
from rocsumm.board.leaderboard import make_board
from rocsumm.metrics.neural.pretrained import Pretrained
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.scoring.scores import Scores
from rocsumm.tasks import TASKS
from tests.writing import read_csv, save

FILE = Path("leaderboard/scores.jsonl")
MODELS = {"bertscore": "roberta-base", "faithfulness": "nli", "fluency": "lm"}
REFRESH = ("leaderboard", "refresh", "--task=sample")


def entries(sample):
    def salad(e):  # to the tiny model, long words are not fluent
        words = " ".join(e.sentences[n][:-1] for n in (3, 0, 4)).split()[:-21:-1]
        return " ".join(word + "#" * 9 for word in words)

    return {
        "salad": {e.id: salad(e) for e in sample},
        "plain": {e.id: " ".join(e.sentences[4].split()[:6]) for e in sample},
    }


def use(patch, root, tiny):
    patch.setattr(stored_scores, "FILE", root / FILE)
    patch.setattr(stored_scores, "METRICS", [f"{m}:{tiny(kind)}" for m, kind in MODELS.items()])
    patch.setattr(TASKS["sample"], "ranks_only_fluent", True)
    patch.setattr(TASKS["sample"], "metric_documents", {"faithfulness": 4})


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory, cli, sample, tiny):
    root = tmp_path_factory.mktemp("repository")
    save("", root / FILE)
    for name, texts in entries(sample).items():
        entry = ("--name", name, "--track=zero-shot", "--submissions", root / "submissions")
        cli("submit", save(texts, root / name), "--task=sample", *entry)
    with pytest.MonkeyPatch.context() as patch:
        use(patch, root, tiny)
        cli(*REFRESH)
    return root


@pytest.fixture
def repository(refreshed, monkeypatch, tiny):
    shutil.copytree(refreshed, ".", dirs_exist_ok=True)
    use(monkeypatch, Path.cwd(), tiny)


@pytest.fixture
def no_models(repository, monkeypatch, empty_cache):
    monkeypatch.setattr(Pretrained, "load", lambda *given, **more: pytest.fail("a model loaded"))


@pytest.fixture
def late(submit, sample):
    """An entry that came after the refresh, and is the best by ROUGE."""
    submit({e.id: f"{e.sentences[4][:-1]}, after {e.sentences[0]}" for e in sample}, "late")


def build(cli, *options):
    build.said = cli("leaderboard", "build", "--task=sample", *options).stderr
    return {e["name"]: e for e in json.loads(Path("site/leaderboard.json").read_text())["entries"]}


def forge(system="salad", metric="fluency"):
    rows = list(map(json.loads, FILE.read_text().splitlines()))
    [row] = [r for r in rows if r["system"] == f"test {system}" and metric in r["signature"]]
    row["values"] = [[100_000] * len(column) for column in row["values"]]
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_default_build_has_the_models_scores_and_loads_none(cli, sample, request, repository):
    metrics = [one for one in stored_scores.METRICS if not one.startswith("faith")]
    own = rocsumm.evaluate(entries(sample)["plain"], task="sample", metrics=metrics)
    request.getfixturevalue("no_models")
    for options in ([], [f"--metric={one}" for one in metrics]):
        rows = build(cli, *options)
        for name in ("bertscore", "fluency"):
            assert rows["plain"]["scores"][name] == pytest.approx(own.scores[name], abs=1e-3)
        assert rows["plain"]["metric_documents"]["faithfulness"] == 4
        assert (
            rows["human_max"]["scores"]["bertscore"] != rows["human_average"]["scores"]["bertscore"]
        )
        assert Path("site/sample-bertscore.html").exists()
    assert f"{own.score('bertscore.f1'):.2f}" in cli("leaderboard", "table", "plain").stdout


def test_a_copy_in_another_order_finds_each_documents_own_score(no_models):
    whole = Benchmark.open(Options(task="sample"))
    turned = whole.only([*whole.split.ids[7:], *whole.split.ids[:7]])
    a, b = (make_board(one, Scores()).with_metrics().scores.first for one in (whole, turned))
    assert np.ptp(a.by_id("bertscore.f1")) > 1
    assert np.array_equal(a.by_id("bertscore.f1"), b.by_id("bertscore.f1"))


def test_one_changed_word_or_reference_loses_the_stored_scores(cli, no_models, submit, sample):
    submit(entries(sample)["plain"] | {"sample-30": "Other."}, "plain", "--force")
    submit(entries(sample)["plain"], "renamed")
    submit(entries(sample)["plain"], "half")
    submit(entries(sample)["plain"] | {"sample-30": "Other."}, "half", "--add", "--seed=1")
    rows = build(cli)
    assert [rows[name]["fluent"] for name in ("plain", "half", "renamed")] == [None, None, True]
    whole = Benchmark.open(Options(task="sample"))
    first, *rest = whole.split.examples
    changed = replace(first, references=(*first.references[:2], "Other words."))
    other = replace(whole, split=replace(whole.split, examples=(changed, *rest)))
    assert "bertscore.f1" not in make_board(other, Scores()).with_metrics().added_columns


def test_who_is_ranked_provisional_or_named_as_leader(cli, no_models, late, page, sample):
    rows = build(cli)
    recall = {name: row["scores"]["rouge1"]["recall"] for name, row in rows.items()}
    assert (rows["salad"]["fluent"], set(rows["salad"]["ranks"].values())) == (False, {None})
    assert "fluent" in rows["salad"]["unranked"]
    assert {"rouge1", *MODELS} <= rows["salad"]["scores"].keys()
    assert rows["late"]["ranks"] == {"rouge1.recall": [1, 1], "bertscore.f1": None}
    flat = read_csv("site/leaderboard.csv")
    assert [row["name"] for row in flat if row["provisional"] == "true"] == ["late"]
    assert "--metric fluency` checks them: late." in build.said
    leader = max(
        (name for name, row in rows.items() if row["rank"] and row["fluent"]), key=recall.get
    )
    assert recall[leader] < min(recall["salad"], recall["late"])

    page.goto(Path("site/index.html").resolve().as_uri())
    expect(page.locator("#leaders b a")).to_have_text([leader])
    expect(page.locator("#leaders")).to_contain_text(f"People score {recall['human_average']:.2f}")
    summary = sample[0].sentences[int(leader[-1]) - 1]
    expect(page.locator("#leaders q")).to_have_text(summary)
    late_row = page.get_by_role("row").filter(has_text="provisional")
    expect(late_row.locator("th small")).to_have_text("provisional undeclared validation labels")
    for place in (".unstored", "#terms"):
        expect(page.locator(place)).to_contain_text("pip install '.[metrics]'")
        expect(page.locator(place)).to_contain_text("--metric fluency")
    unranked = page.locator("[data-context=submission]")
    unranked.get_by_role("button", name="Entries with no rank").click()
    expect(unranked.get_by_role("row").filter(has_text="salad")).to_contain_text("not fluent")
    page.get_by_role("link", name="BERTScore F1", exact=True).click()
    expect(unranked.get_by_role("row").filter(has_text="late")).to_contain_text("no score")
    unranked.get_by_role("link", name="late").click()
    expect(page.get_by_text("Provisional:")).to_be_visible()
    page.get_by_role("link", name="Read all").click()
    page.select_option("[name=metric]", "bertscore.f1")
    expect(page.locator("#systems h3")).to_have_text("late · BERTScore F1 –")


def test_the_command_that_a_provisional_entry_names_settles_it(cli, repository, late):
    before = FILE.read_text()
    row = build(cli, f"--metric={stored_scores.METRICS[2]}")["late"]
    assert (row["provisional"], type(row["fluent"])) == (False, bool)
    assert FILE.read_text() == before


def test_without_the_gate_an_entry_that_is_not_fluent_keeps_its_rank_and_does_not_lead(
    cli, no_models, monkeypatch, page
):
    monkeypatch.setattr(TASKS["sample"], "ranks_only_fluent", False)
    assert build(cli)["salad"]["rank"] == [1, 1]
    page.goto(Path("site/index.html").resolve().as_uri())
    expect(page.locator("#leaders")).to_contain_text("1 listed before it")
    expect(page.locator("#leaders")).not_to_contain_text("salad")


def test_a_pull_requests_copy_is_not_read(cli, no_models, late):
    shutil.copytree("submissions", "proposed/submissions")
    save(forge(), "proposed" / FILE)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("proposed")
        said = cli("submissions", "check").output
        assert build(cli)["salad"]["rank"] is None
    assert "sample/salad: Not ranked. Only" in said
    assert "sample/late: Its rank is provisional" in said


def test_refresh_trusts_no_stored_value_and_keeps_what_it_was_not_asked_for(cli, repository, late):
    honest = FILE.read_text()
    save(forge(), FILE)
    shutil.rmtree("submissions/sample/plain")
    before = FILE.read_text()
    said = cli(*REFRESH, "--check", "--metric=fluency", status=1).stderr
    assert sorted(map(str.strip, said.splitlines()[1:])) == [
        "missing: fluency of sample test late",
        "unused: fluency of sample test plain",
        "wrong: fluency of sample test salad",
    ]
    assert FILE.read_text() == before
    cli(*REFRESH, "--metric=fluency")
    [lost] = set(honest.splitlines()) - set(FILE.read_text().splitlines())
    assert '"test plain","signature":"fluency' in lost
    assert "are right" in cli(*REFRESH, "--check", "--metric=fluency").stdout


def test_refresh_can_add_only_what_is_missing(cli, repository, late):
    save(forged := forge(), FILE)
    said = cli(*REFRESH, "--only-missing", "--metric=fluency").stderr
    assert said.splitlines() == ["missing: fluency of sample test late"]
    assert len(FILE.read_text().splitlines()) == len(forged.splitlines()) + 1
    assert "wrong:" in cli(*REFRESH, "--check", "--metric=fluency", status=1).stderr


def test_refresh_changes_nothing_without_the_data_or_a_clone(cli, repository):
    before = FILE.read_text()
    assert "not found" in cli("leaderboard", "refresh", status=2).stderr
    shutil.rmtree("submissions")
    assert "pip install -e" in cli(*REFRESH, status=2).stderr
    assert FILE.read_text() == before


def test_a_later_format_is_refused(cli, repository):
    save(FILE.read_text().replace('"format":1', '"format":2'), FILE)
    assert "newer rocsumm" in cli("leaderboard", "build", status=2).stderr
