"""What one would write without rocsumm: rouge-score and its BootstrapAggregator.

Usage: rouge_score_script.py TASK PREDICTIONS REFERENCES [--bare-rs]
"""

import json
import re
import sys
from pathlib import Path
from statistics import fmean

task, *files = sys.argv[1:4]
predictions, references = (list(map(json.loads, Path(f).read_text().splitlines())) for f in files)
summaries = {row["id"]: row["summary"] for row in predictions}
if task == "rocsumm":
    summaries = {
        id: " ".join(re.match(r"[^.?!]*.?", text)[0].split()[:20]) for id, text in summaries.items()
    }
pairs = [(text, summaries[row["id"]]) for row in references for text in row["references"]]
variants = ["rouge1", "rouge2", "rougeL" if task == "rocsumm" else "rougeLsum"]

if "--bare-rs" in sys.argv:  # the floor: no checks, intervals, audit or novelty
    from rouge_score_rs.rouge_scorer import RougeScorer

    scores = RougeScorer(variants, use_stemmer=True).score_batch(*zip(*pairs, strict=True))
else:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.scoring import BootstrapAggregator

    scorer, aggregator = RougeScorer(variants, use_stemmer=True), BootstrapAggregator()
    scores = [scorer.score(*pair) for pair in pairs]
    for score in scores:
        aggregator.add_scores(score)
    aggregator.aggregate()
print(100 * fmean(score["rouge1"].recall for score in scores))
