"""How much a trained CNN/DailyMail model makes of the article, on the first 64 articles of valid.

    python benchmarks/article_gain.py RUN [RUN ...]

The gain is the loss on a reference given the next article, less that given its own. It is in nats
for each token, and is 0 for a model that ignores the article.
"""

import sys

import rocsumm
from rocsumm_baselines import load_run
from rocsumm_baselines.shared.lm.pairs import Pair

ARTICLES = 64
BATCH_SIZE = 8

examples = list(rocsumm.load("cnndm", "valid"))[:ARTICLES]
for run in sys.argv[1:]:
    model = load_run(run).model
    matched = list(model.framer.pairs(examples))
    following = matched[1:] + matched[:1]
    mismatched = [
        Pair(other.prompt, own.target) for own, other in zip(matched, following, strict=True)
    ]
    loss = model.mean_loss(matched, BATCH_SIZE)
    gain = model.mean_loss(mismatched, BATCH_SIZE) - loss
    print(f"loss {loss:.2f}  gain {gain:.2f}  {run}", flush=True)
