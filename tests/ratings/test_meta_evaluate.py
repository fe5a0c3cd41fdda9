"""`meta-evaluate`: its correlations, the files that it reads, and a study's export.

The ratings here are synthetic, but for those of the public sets.
"""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import stats

import rocsumm
from rocsumm.metrics.neural.fluency import WordLoss
from tests.writing import jsonl, read_csv, read_jsonl, save, table


@pytest.fixture
def rows(sample):
    random = np.random.RandomState(0)
    return [
        {
            "id": e.id,
            "system": f"s{n}",
            "source": e.text,
            "summary": f"{e.sentences[n][:-1]}, {'sadly ' * int(random.randint(4))}yes.",
            "references": list(e.references),
            "ratings": {"worth": int(random.randint(1, 6)) + 0.5},
        }
        for e in sample[:6]
        for n in range(3)
    ]


def correlations(cli, content, *options):
    file = content if not isinstance(content, str) else save(content)
    found = json.loads(cli("meta-evaluate", file, "--json", *options).stdout)["correlations"]
    return {(one["metric"], one["rating"], one["level"]): one for one in found}


def test_summeval_gives_the_known_correlations(cli, real):
    found = correlations(cli, real("human-ratings") / "human-ratings/summeval.jsonl.gz")
    known = {"coherence": 0.171, "consistency": 0.163, "fluency": 0.119, "relevance": 0.329}
    ours = {rating: found["rouge1.f1", rating, "summary"]["spearman"] for rating in known}
    assert ours == pytest.approx(known, abs=0.001)


def test_qags_has_no_references_and_one_level(cli, real):
    found = correlations(cli, real("human-ratings") / "human-ratings/qags_cnndm.jsonl.gz")
    assert list(found) == [key := ("copying.trigrams", "consistency", "pooled")]
    assert found[key]["spearman"] == pytest.approx(0.63, abs=0.005)


def test_it_correlates_what_evaluate_scores_and_fluencys_raw_loss(cli, rows, tiny):
    found = correlations(cli, jsonl(rows), "--task=rocsumm", f"--metric=fluency:{tiny('lm')}")
    summaries, people = [r["summary"] for r in rows], [r["ratings"]["worth"] for r in rows]
    result = rocsumm.evaluate(summaries, references=[{"references": r["references"]} for r in rows])
    scores = {
        "rouge1.recall": result.per_example("rouge1.recall").round(9),
        "fluency.score": -WordLoss(tiny("lm")).of(result.clipped),
    }
    for metric, values in scores.items():
        expected = stats.kendalltau(values, people)[0]
        assert found[metric, "worth", "pooled"]["kendall"] == pytest.approx(expected)
    assert {level for *_, level in found} == {"summary", "system", "pooled"}


def test_every_form_of_the_file_gives_the_same(cli, rows):
    flat = pandas.json_normalize(rows)
    flat.to_parquet("flat.parquet")
    each_rater = [
        r | {"ratings": {"Worth": r["ratings"]["worth"] + d}} for r in rows for d in (1, -1)
    ]
    forms = [
        json.dumps(rows[::-1], indent=1),
        jsonl([*each_rater, rows[0] | {"ratings": {"worth": None}}]),
        table(rows),
        flat.to_csv(index=False),
        flat.to_csv(index=False, sep=";", decimal=","),
        Path("flat.parquet"),
    ]
    clean = correlations(cli, jsonl(rows))
    assert [correlations(cli, form) == clean for form in forms] == [True] * len(forms)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"ratings": {"worth": "good"}}, [], "line 1: 'worth' is 'good', not a number"),
        ({"size": "1,500"}, ["--score-field=size"], "may mark decimals or thousands"),
        ({"ratings": {}}, [], "holds no ratings"),
        ({"ratings": {"worth": 3}}, [], "nothing can be correlated"),
        ({"system": "same"}, [], "line 2 has the id and the system of line 1"),
        ({"source": ""}, ["--metric=faithfulness"], "needs each summary's source"),
        ({"source": "", "references": []}, ["--metric=bertscore"], "Left out ROUGE, bertscore"),
        ({"source": "", "references": []}, [], "summaries, such as that of "),
        ({"format": 2}, [], "a newer rocsumm"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(cli, rows, change, options, message):
    file = save(jsonl(row | change for row in rows))
    assert message in cli("meta-evaluate", file, *options, status=2).stderr


def test_a_study_is_exported_unblinded_and_without_the_persons_own_reference(cli, sample):
    mine = {e.id: f"<b>{e.sentences[0]} & café" for e in sample}
    cli("human-eval", "prepare", save(mine, "mine"), "human", "--task=sample", "--output=study")
    answers = [
        {"WorkerId": rater, **{f"Input.{name}": text for name, text in item.items()}}
        | {
            f"Answer.{column}_{side}": rater + ("caf" in item[f"model_{side}"]) * 2
            for column in ("fluency", "quality")
            for side in (0, 1)
        }
        for item in read_csv("study/batch.csv")
        for rater in (1, 2)
    ]
    command = ("human-eval", "analyze", "study/answers.csv", "--export=rated.jsonl")
    save(table(answers), "study/answers.csv")
    assert "meta-evaluate rated.jsonl --task sample" in cli(*command).stderr
    rated = {(row["id"], row["system"]): row for row in read_jsonl("rated.jsonl")}
    assert len(rated) == 2 * len(sample)
    for e in sample:
        ours, person = rated[e.id, "mine"], rated[e.id, "human"]
        assert (ours["summary"], ours["source"]) == (mine[e.id], e.text)
        assert [person["summary"], *person["references"]] == list(e.references)
        assert (ours["ratings"]["fluency"], person["ratings"]["information"]) == (3.5, 1.5)
    assert correlations(cli, jsonl(rated.values()))["copying.trigrams", "fluency", "summary"]

    save(table([row | {"Input.story": "Changed."} for row in answers]), "study/answers.csv")
    assert "lack the texts" in cli(*command, status=2).stderr
    assert len(read_jsonl("rated.jsonl")) == len(rated)


def test_a_files_own_scores_against_nested_ratings_equal_scipys():
    draw = np.random.default_rng(0)
    experts, crowd, scores = draw.integers(1, 6, (20, 3)), draw.random((20, 2, 3)), draw.random(20)
    rows = [
        {
            "experts": [{"quality": int(n)} for n in experts[row]],
            "parts": [
                {"votes": [{"quality": "yes" if n > 0.5 else "no"} for n in part]}
                for part in crowd[row]
            ],
            "metrics": {"mine": scores[row] if row else None},
        }
        for row in range(20)
    ]
    paths = ["experts.*.quality", "parts.*.votes.*.quality"]
    with pytest.warns(Warning, match="file.mine has no score for 1 of 20|Left out ROUGE"):
        found = rocsumm.meta_evaluate(rows, rating_field=paths, score_field="metrics.mine")
    for path, people in zip(paths, (experts.mean(1), (crowd > 0.5).mean((1, 2))), strict=True):
        expected = stats.spearmanr(scores[1:], people[1:]).statistic
        assert found.correlations["file.mine", path, "pooled"].spearman == pytest.approx(expected)
    with pytest.raises(rocsumm.InputError, match=r"no field 'nothing'.*'experts\.\*\.quality'"):
        rocsumm.meta_evaluate(rows, rating_field="nothing")
