"""A `Result` gives the right intervals, signature and rows, in any order of the data."""

import json

import numpy as np
import pytest
from scipy import stats

import rocsumm
from rocsumm.stats.intervals import bootstrap_intervals
from tests.writing import read_jsonl, save


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(0).gamma(2, 10, (400, 2))
    expected = stats.bootstrap((values,), np.mean, method="percentile", random_state=0)
    assert (
        pytest.approx(np.array(expected.confidence_interval), abs=0.15)
        == bootstrap_intervals(values).T
    )


def test_intervals_resample_documents_and_not_references(sample, texts):
    once = rocsumm.evaluate(texts, references={e.id: e.references[:1] for e in sample})
    thrice = rocsumm.evaluate(texts, references={e.id: e.references[:1] * 3 for e in sample})
    assert thrice.interval("rouge1.recall") == pytest.approx(once.interval("rouge1.recall"))


def test_the_order_of_a_copy_changes_no_digit(sample, texts):
    rows = [{"id": e.id, "references": e.references, "text": e.text} for e in sample]
    forward, backward = (rocsumm.evaluate(texts, references=rows[::step]) for step in (1, -1))
    assert forward.to_dict() == backward.to_dict()


def test_the_signature_follows_the_references_and_not_the_engine():
    def signature(reference, **options):
        return rocsumm.evaluate(["x"], references=[reference], **options).signature

    assert signature("a") == signature("a", engine="reference") != signature("b")


def test_the_frame_holds_what_the_means_come_from(texts):
    result = rocsumm.evaluate(texts, task="sample")
    frame = result.to_frame()
    assert list(frame["id"]) == list(texts)
    assert frame["rougeL.f1"].mean() == pytest.approx(result.to_dict()["scores"]["rougeL"]["f1"])
    with pytest.raises(rocsumm.InputError, match=r"choose from rouge1\.precision"):
        result.score("bleu")


def test_stored_results_join_as_seeds_and_part_by_document_as_live_ones_do(sample, texts):
    live = [rocsumm.evaluate(one, task="sample") for one in (texts, [e.text for e in sample])]
    stored = [rocsumm.read_result(one.to_dict(), per_example=one.to_rows()) for one in live]
    assert str(rocsumm.table({"ours": stored})) == str(rocsumm.table({"ours": live}))
    assert "±" in str(rocsumm.table({"ours": stored}))
    part = stored[0].only([0, 1])
    assert (part.n, part.scores) == (2, live[0].only([0, 1]).scores)
    with pytest.raises(rocsumm.InputError, match="read without its examples"):
        rocsumm.table({"ours": [rocsumm.read_result(one.to_dict()) for one in live]})


def test_an_entrys_seeds_keep_their_numbers_in_every_form(cli, texts):
    for seed, more in ((3, []), (7, ["--add"])):
        options = ["--task=sample", "--name=m", "--track=zero-shot", f"--seed={seed}", *more]
        cli("submit", save(texts), *options)
    entry = "submissions/sample/m"
    printed = cli("evaluate", entry, "--task=sample", "--json", "--per-example=rows.jsonl").stdout
    live = rocsumm.evaluate(entry, task="sample")
    stored = rocsumm.read_result(json.loads(printed), per_example="rows.jsonl")
    for rows in (read_jsonl("rows.jsonl"), live.to_rows(), stored.to_rows()):
        assert {row["seed"] for row in rows} == {3, 7}
    assert set(live.to_frame(with_texts=True)["seed"]) == {3, 7}
