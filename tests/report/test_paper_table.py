"""`rocsumm table` prints the right figures, marks and breakdowns."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import rocsumm
from tests.writing import save

SAMPLE = "--task=sample"
CONTEXT = ["human_average", "extract_oracle", "first_and_last"]


def printed(cli, *arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def cells(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_the_best_is_bold_and_context_rows_are_apart_and_never_bold(cli, seeds):
    arguments = [*CONTEXT, "ours=seeds", "extract_1", "extract_2", SAMPLE]
    rows = {row["name"]: row for row in printed(cli, "table", *arguments)["rows"]}
    alone = printed(cli, "evaluate", seeds, SAMPLE)
    assert [rows["ours"][key] for key in ("seeds", "scores", "spread")] == [
        3,
        alone["scores"],
        alone["spread"],
    ]
    text = cli("table", *arguments, "--format=markdown").stdout
    header, _, *body = cells(text)
    assert header == ["System", "R-1 recall", "R-L recall", "R-1 F1", "Words", "Seeds"]
    assert [row[0].split()[0] for row in body] == ["ours", "extract_1", "extract_2", *CONTEXT]
    recall = {name: row["scores"]["rouge1"]["recall"] for name, row in rows.items()}
    assert min(recall[name] for name in CONTEXT) > recall["extract_1"] > recall["ours"]
    assert [row[1].startswith("**") for row in body] == [False, True, False, False, False, False]
    assert body[0][1] == f"{recall['ours']:.2f} ± {alone['spread']['rouge1']['recall']:.2f}"
    assert rocsumm.evaluate(["a"] * 30, task="sample").signature in text.replace("\\", "")


def test_marks_are_those_of_compare_after_holms_correction(cli, seeds):
    others = ["extract_2", "seeds", "extract_oracle", "extract_5"]
    options = [SAMPLE, "--metric=rouge1.f1"]
    expected = printed(cli, "compare", "extract_1", *others, *options)["comparisons"]
    arguments = ["table", *others, "human_average", "--against=extract_1", *options]
    tests = {row["name"]: row["columns"][0] for row in printed(cli, *arguments)["rows"]}
    marks = {
        row[0].split()[0]: row[1][-1] for row in cells(cli(*arguments, "--format=markdown").stdout)
    }
    for one in expected:
        assert tests[one["b"]]["p"] == pytest.approx(one["p_permutation_holm"])
        mark = "" if one["p_permutation_holm"] >= 0.05 else "‡" if one["difference"] > 0 else "†"
        assert marks[one["b"]].strip("0123456789*") == mark
    assert {"†", "‡"} < set(marks.values())
    assert tests["human_average"]["p"] is tests["extract_1"]["p"] is None
    assert "Holm's correction" in cli(*arguments).stdout


def test_names_stay_text_and_csv_holds_plain_numbers(cli, seeds):
    arguments = [
        "table",
        "@a_b&%=seeds",
        "extract_oracle",
        "extract_2",
        "--against=extract_2",
        SAMPLE,
    ]
    latex = cli(*arguments, "--format=latex").stdout
    body = latex[latex.index(r"\begin") :]
    assert all(part in body for part in (r"@a\_b\&\%", r"\textbf{", r"$\pm$", r"$^\dagger$"))
    assert (body.isascii(), body.count(r"\midrule")) == (True, 2)
    first, *_ = csv.DictReader(io.StringIO(cli(*arguments, "--format=csv").stdout))
    assert (first["System"], first["Signature"][:11]) == ("'@a_b&%", "task:sample")
    assert all(float(first[f"R-1 F1{end}"]) > 0 for end in ("", " spread", " p"))


def test_by_budget_has_budgets_across_and_draws_the_curve(cli, entry):
    arguments = ["table", entry, "lead_1", "--task=own", "--by=budget"]
    header, _, own, lead = cells(cli(*arguments, "--format=markdown").stdout)
    scores = {r["name"]: r["scores"]["rouge1"]["f1"] for r in printed(cli, *arguments)["rows"]}
    assert header == ["System", "No budget", "2", "50%", "Seeds"]
    assert (own[0], own[3], own[4]) == ("My LM", f"{scores['My LM at 50%']:.2f}", "1-2")
    assert own[2].startswith(f"{scores['My LM at 2']:.2f} ± ")
    assert lead[1:4] == [f"{scores['lead_1']:.2f}", "-", "-"]
    for name, start in (("c.pdf", b"%PDF"), ("c.png", b"\x89PNG"), ("c.svg", b"<?xml")):
        cli(*arguments, "--plot", name)
        assert Path(name).read_bytes().startswith(start)
    assert "My LM" in Path("c.svg").read_text("utf-8")
    assert "'My LM at 2'" in cli(*arguments, "--against=My LM", status=2).stderr


@pytest.mark.parametrize("by", ["length", "novelty"])
def test_quartiles_part_the_documents_and_add_up_to_the_whole(cli, sample, texts, by):
    [row] = printed(cli, "table", save(texts), SAMPLE, f"--by={by}")["rows"]
    sizes, scores = ([part[key] for part in row["columns"]] for key in ("n", "score"))
    assert (len(sizes), sum(sizes)) == (3 if by == "length" else 4, 30)  # many lengths are equal
    assert np.average(scores, weights=sizes) == pytest.approx(row["scores"]["rouge1"]["recall"])

    def measure(example):
        own = rocsumm.evaluate(
            example.references if by == "novelty" else [example.text] * 3,
            references=[{"text": example.text, "reference": "a"}] * 3,
        )
        return own.novelty[2] if by == "novelty" else own.length["words"]

    lowest = np.argsort(list(map(measure, sample)))[: sizes[0]]
    whole = rocsumm.evaluate(texts, task="sample").per_example("rouge1.recall")
    assert scores[0] == pytest.approx(whole[lowest].mean())


def test_cited_rows_are_marked_and_a_partial_copy_goes_with_the_table(cli, real):
    entry = Path(__file__).parents[2] / "submissions/cnndm/transformer-lm-cpu"
    arguments = ["table", entry, "--task=cnndm", "--split=test-500", "--data-dir", real("cnndm")]
    text = cli(*arguments, "--cited", "--by=budget", "--format=markdown").stdout
    rows = {row[0]: dict(zip(cells(text)[0], row, strict=True)) for row in cells(text)}
    assert rows["Pre-trained Transformer LM (cited)"]["1%"] == "13.1"
    assert rows["transformer-lm-cpu"]["1%"] == "14.48"
    assert "Trained on a partial copy" in text
    assert "partial copy" in cli(*arguments, "--format=csv").stdout
    kinds = [row["kind"] for row in printed(cli, *arguments, "--cited")["rows"]]
    assert kinds[:4] == ["submission"] * 3 + ["cited"]


def test_sentences_are_counted_before_the_clip(cli):
    three = save("One two. Three four five. Six.\n" * 30)
    arguments = ["table", three, SAMPLE, "--sentences", "--format=markdown"]
    header, _, row = cells(cli(*arguments).stdout)
    assert (header[4:6], row[4:6]) == (["Words", "Sentences"], ["6.00", "3.00"])


def test_a_papers_figures_stand_beside_their_own_systems_scores(cli, real):
    systems = ["extract_1", "extract_5", "first_and_last", "--data-dir", real("rocsumm")]
    arguments = ["table", *systems, "--cited-beside", "--sentences"]
    header, _, first, fifth, control = cells(cli(*arguments, "--format=markdown").stdout)
    cited = [number for number, heading in enumerate(header) if heading == "Cited"]
    assert [header[n - 1] for n in cited] == ["R-1 recall", "R-L recall", "Words", "Sentences"]
    # These are from Table 1 of Liu, Chung and Ren (2019).
    assert [first[n] for n in cited] == ["27.3", "24.8", "7.9", "1.0"]
    assert [fifth[n] for n in cited] == ["24.6", "20.9", "9.3", "1.0"]
    assert [control[n] for n in cited] == ["-"] * 4
    row, *_ = csv.DictReader(io.StringIO(cli(*arguments, "--format=csv").stdout))
    assert (row["R-1 recall cited"], row["Words cited"]) == ("27.3", "7.9")


def test_a_figure_from_another_budget_is_never_put_beside_a_score(cli, real):
    entry = Path(__file__).parents[2] / "submissions/cnndm/transformer-lm-cpu"
    arguments = ["table", entry, "--task=cnndm", "--split=test-500", "--data-dir", real("cnndm")]
    header, _, *body = cells(cli(*arguments, "--cited-beside", "--format=markdown").stdout)
    assert header.count("Cited") == 1
    assert header[header.index("Cited") - 1] == "R-2 F1"
    by_budget = {row[1]: row[header.index("Cited")] for row in body}
    assert by_budget == {"100": "-", "1000": "-", "1%": "13.1"}


def test_python_gives_the_commands_table(cli, seeds):
    results = [rocsumm.evaluate(file, task="sample") for file in sorted(Path(seeds).iterdir())]
    table = rocsumm.table({"seeds": results, "first": results[0]}, against="first")
    command = ["table", seeds, "first=seeds/test.seed0.jsonl", "--against=first", SAMPLE]
    assert table.render("latex") == cli(*command, "--format=latex").stdout
    other = rocsumm.evaluate(["a"] * 30, task="sample", convention="rouge155")
    with pytest.raises(rocsumm.InputError, match="one signature"):
        rocsumm.table({"a": results, "b": other})


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--plot=a.png", "needs --by budget"),
        ("--by=budget", "needs an entry whose runs have budgets"),
        ("--against=human_average", "cannot be tested"),
        ("--against=absent.jsonl", "cannot read"),
        ("--metric=bleu", "no metric 'bleu'"),
    ],
)
def test_a_mistake_is_named(cli, option, message):
    assert message in cli("table", "extract_1", SAMPLE, option, status=2).stderr
