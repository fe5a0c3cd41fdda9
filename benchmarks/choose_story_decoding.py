"""How the decoding of `summae-plus-cpu` was chosen: on ROCSumm's valid split alone.

    python benchmarks/choose_story_decoding.py RUN

It starts from the run's own decoding, and tries one key at a time. It keeps the value with the best
ROUGE-1 F1 among those that are fluent, or the most fluent value if none is. Fluency is judged by
another language model than the leaderboard's, so that the choice is not fitted to that model.
"""

import sys
from dataclasses import replace
from functools import cache

import rocsumm
from rocsumm.metrics.neural.fluency import MIN_FLUENT_PERCENT
from rocsumm_baselines import load_run

FLUENCY = "fluency:HuggingFaceTB/SmolLM2-135M"
VALUES = {
    "wrap_up": (18, 20, 23),
    "lead_word": (False, True),
    "source_bonus": (0.7, 1.0, 1.4),
    "token_bonus": (0.2, 0.4, 0.7),
}

trained = load_run(sys.argv[1])
stories = [example.document for example in rocsumm.load("rocsumm", "valid")]


@cache
def merit(decoding):
    texts = trained.model.summarize(stories, decoding)
    predictions = {story.id: text for story, text in zip(stories, texts, strict=True)}
    result = rocsumm.evaluate(predictions, split="valid", metrics=[FLUENCY])
    recall, f1, fluent = map(result.score, ("rouge1.recall", "rouge1.f1", "fluency.score"))
    settings = " ".join(f"{key}={getattr(decoding, key)}" for key in VALUES)
    print(
        f"recall {recall:.2f}  F1 {f1:.2f}  {fluent:.1f}% fluent  "
        f"{result.length['words']:.1f} words  {settings}",
        flush=True,
    )
    return min(fluent, MIN_FLUENT_PERCENT), f1


best = trained.recipe.decode
for key, values in VALUES.items():
    best = max((replace(best, **{key: value}) for value in values), key=merit)
print("Chosen:", *(f"--set {key}={str(getattr(best, key)).lower()}" for key in VALUES))
