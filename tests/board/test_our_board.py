"""The repository's own entries and stored scores, on the real data."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import rocsumm
from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.leaderboard import make_board
from rocsumm.board.review import review_all
from rocsumm.board.stored_scores import StoredScores, key_of
from rocsumm.errors import RocsummError
from rocsumm.metrics.neural.faithfulness import Faithfulness
from rocsumm.metrics.neural.fluency import Fluency
from rocsumm.stats.paired import ALPHA

ENTRIES = Path(__file__).parents[2] / "submissions"
SPLITS = [("rocsumm", "test"), ("cnndm", "test-500")]
RANKINGS = {
    "index": "rocsumm",
    "rocsumm-bertscore": "rocsumm",
    "cnndm": "cnndm",
    "cnndm-bertscore": "cnndm",
}


@pytest.fixture(scope="module")
def boards(real):
    benchmarks = BenchmarkCache(real("rocsumm", "cnndm"))
    scores = review_all(ENTRIES, benchmarks).scores
    return {t: make_board(benchmarks.loaded[t, s], scores).with_metrics() for t, s in SPLITS}


def test_every_stored_row_belongs_to_a_system_of_today(boards):
    stored, used = StoredScores.read(), set()

    def record(system, seed, part):
        used.add(key_of(system, seed, part))

    for board in boards.values():
        board.scores.with_metrics(stored.metrics(board.task), board.benchmark, record)
    assert [
        (key.metric, row["system"]) for key, row in stored.rows.items() if key not in used
    ] == []


def downloaded(model):
    pytest.importorskip("torch", reason="the `metrics` extra is not installed")
    try:
        assert model.config
    except RocsummError:
        pytest.skip(f"{model.name} is not downloaded; run `make hub-models`")


def drawn(board, column, size):
    """For each seed with stored scores, a few of them. Any change to a row draws them anew."""
    for entry, result in board.scores.having(column).items():
        for seed in result.seeds if entry.kind != "human" else ():
            values = seed.per_example(column)
            rows = [row for row, value in enumerate(values) if value == value]
            for row in random.Random(values.tobytes()).sample(rows, size):
                yield seed.clipped[row], board.split.examples[row].text, values[row]


@pytest.mark.parametrize(("task", "size"), [("rocsumm", 8), ("cnndm", 2)])
def test_one_limit_on_gpt2s_loss_gives_a_sample_of_the_stored_fluency(boards, task, size):
    downloaded((metric := Fluency()).loss.model)
    texts, _, stored = zip(*drawn(boards[task], "fluency.score", size), strict=True)
    losses = {0: [], 100: []}
    for loss, value in zip(metric.loss.of(texts), stored, strict=True):
        losses[value].append(loss)
    assert len(texts) > 25
    assert max(losses[100]) < min(losses[0]) + 1e-4


@pytest.mark.parametrize(("task", "step"), [("rocsumm", 1), ("cnndm", 3)])
def test_flan_t5_gives_a_sample_of_the_stored_faithfulness(boards, task, step):
    downloaded((metric := Faithfulness()).model)
    sample = list(drawn(boards[task], "faithfulness.score", 1))
    texts, sources, stored = zip(*sample[::step], strict=True)
    scores = metric.score(predictions=texts, sources=sources)["score"]
    assert scores == pytest.approx(stored, abs=0.01)
    assert min(stored) < 90


@pytest.fixture(scope="module")
def site(real, tmp_path_factory):
    """A default build, where PyTorch cannot be imported."""
    folder = tmp_path_factory.mktemp("ours") / "site"
    code = (
        "import sys; sys.modules.update(torch=None, transformers=None); "
        "from rocsumm.cli.main import main; main()"
    )
    options = ["--submissions", ENTRIES, "--output", folder, "--data-dir", real("rocsumm", "cnndm")]
    subprocess.run([sys.executable, "-c", code, "leaderboard", "build", *options], check=True)
    return folder


def test_a_default_build_has_both_rankings_and_only_fluent_leaders(site, page):
    rows = json.loads((site / "leaderboard.json").read_text())["entries"]
    assert all(len(row["metric_documents"]) == 3 for row in rows if row["kind"] != "submission")
    not_fluent = {row["name"] for row in rows if row["fluent"] is False}
    assert "meansum-muon-cpu" in not_fluent
    assert all(row["rank"] is None for row in rows if row["name"] == "meansum-muon-cpu")
    for name in RANKINGS:
        page.goto((site / f"{name}.html").as_uri())
        expect(page.locator(".switch a")).to_have_count(2)
        leaders = set(page.locator("#leaders b a").all_text_contents())
        assert leaders
        assert not leaders & not_fluent
    expect(page.locator(".board")).to_contain_text("a lower-cased, tokenised copy")
    negative = page.locator(".board tr").filter(has_text="encoder-decoder-cpu").locator("td.lead")
    expect(negative).to_contain_text(re.compile(r"-[\d.]+ to -[\d.]+"))


@pytest.mark.parametrize("size", [(1280, 800), (390, 844)])
def test_the_first_ranked_rows_are_on_the_first_screen(site, page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    for name in RANKINGS:
        page.goto((site / f"{name}.html").as_uri())
        rows = page.locator("[data-group] tr:not(.group)")
        for place in range(3):
            expect(rows.nth(place).locator("td.lead")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("[data-context] a:visible")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 800, 1280])
def test_no_row_is_over_two_lines_and_a_built_in_is_explained_whole(site, page, width):
    page.set_viewport_size({"width": width, "height": 844})
    for name in RANKINGS:
        page.goto((site / f"{name}.html").as_uri())
        for fold in page.locator(".group button").all():
            fold.click()
        rows = page.locator(".board tbody tr:not(.group)")
        heights = rows.evaluate_all("rows => rows.map(row => row.offsetHeight)")
        assert 0 < min(heights) <= max(heights) < 52, name  # a third line would add 15 px or more
        notes = page.locator(".board tr:not(.submission, .group) th small")
        is_cut = notes.evaluate_all("all => all.map(one => one.scrollWidth > one.clientWidth)")
        assert set(is_cut) == {False}, name


def compared(board, a, b):
    """`compare`'s test of two rows, corrected over the family that the board corrects over."""
    group = board.group(a)
    together = group is not None and b in group.entries
    if together:
        family = [a, *(entry for entry in group.entries if entry is not a)]
    else:
        others = [pair.other for pair in board.head_to_head(a)]
        family = [a, *(entry for entry in others if not group or entry not in group.entries)]
    results = {entry.key: board.scores[entry] for entry in family}
    tests = rocsumm.compare(results, metrics=board.metric, all_pairs=together, examples=0)
    [test] = [test for test in tests if (test.a, test.b) == (a.key, b.key)]
    return test


def test_each_comparison_in_words_is_what_compare_finds(site, page, boards):
    relations = set()
    for name, task in RANKINGS.items():
        page.goto((site / f"{name}.html").as_uri())
        claims = page.locator(".claim").evaluate_all(
            "all => all.map(claim => ({ ...claim.dataset, words: claim.textContent }))"
        )
        for claim in claims:
            [board] = [one for one in boards[task].rankings if one.metric == claim["metric"]]
            by_key = {entry.key: entry for entry in board.entries}
            test = compared(board, by_key[claim["a"]], by_key[claim["b"]])
            gap, relation = re.match(
                r"([\d.]+ )?(above|below|level with) ", claim["words"]
            ).groups()
            relations.add(relation)
            # The board's t-test and the permutation test may fall either side of the level.
            if relation == "level with":
                assert test.p > 0.8 * ALPHA, claim
            else:
                assert test.p < 1.2 * ALPHA, claim
                signed = float(gap) if relation == "above" else -float(gap)
                assert signed == pytest.approx(test.difference, abs=0.0051), claim
        rest = page.locator("#caveat, #leaders li, #trust").evaluate_all(
            """parts => parts.map(part => {
                part.querySelectorAll(".claim, q").forEach(claim => claim.remove());
                return part.textContent;
            })"""
        )
        assert not re.search(r"above|below|level|tied|better|worse|higher|beats", " ".join(rest))
    assert relations == {"above", "below", "level with"}

    board = boards["rocsumm"]
    page.goto((site / "systems/rocsumm/smollm2-lora.html").as_uri())
    by_name = {entry.name: entry for entry in board.entries}
    table = page.get_by_label("Head to head on ROUGE-1 recall")
    for other in ("smollm2-3-shot", "bart-rocsumm", "extract_1"):
        test = compared(board, by_name["smollm2-lora"], by_name[other])
        verdict = "better" if test.difference > 0 else "worse"
        badge = table.get_by_role("row").filter(has_text=other).locator(".badge")
        expect(badge).to_have_text(verdict if test.p < ALPHA else "level")


def test_no_gap_to_people_is_claimed_in_rouge(site, page):
    page.goto((site / "index.html").as_uri())
    expect(page.locator("#leaders")).to_contain_text("People score 44.99")
    expect(page.locator(".claim[data-b='builtin:human_average']")).to_have_count(0)


def test_an_entrys_page_gives_its_departures_from_the_paper_both_ways(site, page):
    page.goto((site / "systems/cnndm/transformer-lm-gpt2-cpu.html").as_uri())
    paper = page.locator("#paper")
    expect(paper).to_contain_text("give 13.1 (cited)")
    expect(paper.locator(".departures > div")).to_contain_text(
        ["worth 1.53", "one epoch", "test articles here are a lower-cased, tokenised copy"]
    )
    expect(paper).not_to_contain_text("reduced")
    page.goto((site / "systems/cnndm/transformer-lm-gpt2-paper-decoding.html").as_uri())
    expect(paper).not_to_contain_text("1.53")


@pytest.mark.parametrize("width", [320, 390])
def test_on_a_phone_nothing_that_matters_is_out_of_sight(site, page, width):
    page.set_viewport_size({"width": width, "height": 640})

    def cut_off(selector):
        return page.eval_on_selector_all(
            selector,
            """cells => cells.length ? cells.filter(cell => cell.getBoundingClientRect().right
                > cell.closest(".scroll").getBoundingClientRect().right).length : -1""",
        )

    for name in RANKINGS:
        page.goto((site / f"{name}.html").as_uri() + "?open=submission+control")
        assert cut_off("td.lead *") == 0, name
    page.goto((site / "systems/rocsumm/bart-rocsumm.html").as_uri())
    assert cut_off(".duels td, .scores td") == 0
    page.goto((site / "cnndm-test-500-examples.html").as_uri())
    page.locator("#systems p").scroll_into_view_if_needed()
    expect(page.locator("#next")).to_be_in_viewport(ratio=1)
    page.click("#next")
    expect(page.locator("#position")).to_have_text("2 of 500")
    expect(page.locator("#example h3").first).to_be_in_viewport(ratio=1)
    for name in ("rocsumm", "cnndm"):
        page.goto((site / f"{name}-plots.html").as_uri())
        sizes = page.locator("figure text:visible").evaluate_all(
            """texts => texts.map(text => parseFloat(getComputedStyle(text).fontSize)
                * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b))"""
        )
        assert min(sizes) >= 10
    assert "(1%)" in page.locator("figure .narrow text").all_text_contents()


def test_on_a_phone_no_number_of_the_length_plot_stands_beside_anothers_point(site, page):
    page.set_viewport_size({"width": 390, "height": 844})
    for name in ("rocsumm", "cnndm"):
        page.goto((site / f"{name}-plots.html").as_uri())
        figure = page.locator("figure").filter(has_text="against length")
        boxes = "all => all.map(one => one.getBoundingClientRect().toJSON())"
        markers = figure.locator(".narrow [clip-path] use").evaluate_all(boxes)
        labels = figure.locator(".narrow [id^=axes] > [id^=text] text").evaluate_all(boxes)
        assert len(markers) == len(labels) == figure.locator(".key li").count() > 10
        # The numbers count down from the highest score.
        points = sorted(
            (box["y"] + box["height"] / 2, box["x"] + box["width"] / 2) for box in markers
        )
        for number, box in enumerate(labels):
            beside = {
                at
                for at, (y, x) in enumerate(points)
                if box["left"] - 9 < x < box["right"] + 9 and box["top"] - 6 < y < box["bottom"] + 6
            }
            assert beside <= {number}, (name, number + 1)
