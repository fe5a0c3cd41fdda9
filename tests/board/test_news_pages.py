"""What a board with budgets shows, and the commands on the Submit page."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.files import save, save_articles


def test_every_curve_is_drawn_and_a_row_opens_its_own_budget(cli, page, monkeypatch):
    save_articles("data/test-0.parquet", ["a", "b"])
    monkeypatch.setenv("ROCSUMM_DATA", "data")
    file = save({"a": "News broke.", "b": "It was big."})
    common = ("--task=cnndm", "--track=low-resource", "--seed=0", f"--fingerprint={'0' * 12}")
    names = [f"{'W' * 50}-{number}" for number in range(10)]
    for name in names:
        cli("submit", file, "--name", name, "--budget=100", "--partial", *common)
    cli("submit", file, "--name", names[0], "--budget=1%", "--partial", "--add", *common)
    cli("leaderboard", "build", "--task=cnndm")

    page.goto(Path("site/cnndm-plots.html").resolve().as_uri())
    plot = page.locator("figure").filter(has_text="Learning curves").locator("svg")
    texts = plot.locator("text").all_text_contents()
    assert {text.split()[0][-1] for text in texts if text.startswith("WWW")} == set("0123456789")
    assert {"100", "2,871", "(1%)"} < set(texts)
    ends = plot.locator("text").evaluate_all("all => all.map(t => t.getBoundingClientRect().right)")
    assert max(ends) <= plot.evaluate("plot => plot.getBoundingClientRect().right")

    page.goto(Path("site/index.html").resolve().as_uri())
    expect(page.locator("#terms")).to_contain_text("It says nothing of copying in the summaries")
    page.locator("tbody").filter(has_text="budget 1% (2,871 articles)").get_by_role("link").click()
    expect(page.locator("section:target h2")).to_contain_text("budget 1%")
    expect(page.locator("section:target h2")).to_be_in_viewport()


def test_a_system_has_one_colour_in_both_plots(cli, page, monkeypatch):
    save_articles("data/test-0.parquet", ["a", "b"])
    monkeypatch.setenv("ROCSUMM_DATA", "data")
    common = ("--task=cnndm", "--seed=0", f"--fingerprint={'0' * 12}", "--track=low-resource")
    runs = [("one", 1000, "News broke."), ("one", 100, "News of it"), ("two", 100, "Nothing.")]
    for name, budget, text in runs:
        file = save({"a": text, "b": text})
        cli("submit", file, "--name", name, "--budget", budget, "--add", *common)
    cli("leaderboard", "build", "--task=cnndm")
    page.goto(Path("site/cnndm-plots.html").resolve().as_uri())

    def strokes(title, property="stroke"):
        labels = page.locator("figure").filter(has_text=title).locator("[id^=legend] text")
        script = """(all, property) => all.map(text => {
            const line = text.parentNode.previousElementSibling.querySelector("path, use");
            return [text.textContent, getComputedStyle(line)[property]];
        })"""
        return dict(labels.evaluate_all(script, property))

    curves, novelty = strokes("Learning curves"), strokes("Novelty by n")
    assert curves["one"] != curves["two"]
    for name, budget, _ in runs:
        assert novelty[f"{name} at {budget}"] == curves[name]
    dashes = strokes("Novelty by n", "strokeDasharray")
    assert dashes["one at 100"] != dashes["one at 1000"]


def test_the_submit_pages_commands_run(cli, real):
    cli("leaderboard", "build")
    blocks = re.findall(r"<pre[^>]*><code>(.*?)</code>", Path("site/submit.html").read_text(), re.S)
    # A stand-in for the reader's own model, after each export.
    model = (
        "import json, sys; [print(json.dumps({'id': r['id'], 'summary': r['text'][:60]})) "
        "for r in map(json.loads, sys.stdin)]"
    )
    script = (
        html.unescape("\n".join(blocks))
        .replace("pip install .\n", "")
        .replace("> documents.jsonl", '| python -c "$MODEL" | tee preds-seed1.jsonl > preds.jsonl')
        .replace("> articles.jsonl", '| python -c "$MODEL" > news.jsonl')
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    data = real("rocsumm", "cnndm")
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | {"PATH": path, "MODEL": model, "ROCSUMM_DATA": str(data)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    entries = json.loads(Path("preview/leaderboard.json").read_text())["entries"]
    [own] = [entry for entry in entries if entry["name"] == "my-model"]
    assert (own["seeds"], own["metadata"]["authors"]) == ([0, 1], ["Your name"])
    assert list(Path("submissions/cnndm/my-news-model").glob("test-500.1pct.*"))
