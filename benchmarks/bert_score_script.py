"""What a user of the `bert-score` package would write. It needs transformers 4.

Arguments: the rows of `rocsumm evaluate --per-example --with-texts`. Prints each row's scores.
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import bert_score
import torch

baselines = Path(bert_score.__file__).with_name("rescale_baseline") / "en" / "roberta-large.tsv"
scorer = bert_score.BERTScorer(
    model_type="FacebookAI/roberta-large",
    num_layers=17,
    lang="en",
    rescale_with_baseline=True,
    baseline_path=str(baselines),
)
rows = map(json.loads, Path(sys.argv[1]).read_text("utf-8").splitlines())
scores = []
for _, group in groupby(rows, lambda row: row["system"]):
    own = list(group)
    # Given lists of references it would take the best one, so give it pairs.
    pairs = [(row["clipped"], reference) for row in own for reference in row["references"]]
    each = torch.stack(scorer.score(*map(list, zip(*pairs, strict=True))), dim=1)
    scores += (100 * each.view(len(own), -1, 3).mean(dim=1)).tolist()
print(json.dumps(scores))
