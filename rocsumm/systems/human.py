"""Human performance, estimated by scoring one person's summary against another's."""

from collections.abc import Sequence

import numpy as np

from rocsumm.documents import Split
from rocsumm.scoring.clipping import clip
from rocsumm.scoring.evaluation import lengths_of
from rocsumm.scoring.multireference import RECALL
from rocsumm.scoring.novelty import novelty
from rocsumm.scoring.result import Result
from rocsumm.scoring.rouge import Floats, score_pairs
from rocsumm.scoring.signature import signature
from rocsumm.tasks import Protocol

PAIRS = ((0, 1), (0, 2), (1, 2))  # (reference, prediction)
Chosen = list[list[tuple[str, str]]]  # for each story, the pairs of texts that made its score


def human_systems(
    split: Split, protocol: Protocol, engine: str
) -> dict[str, tuple[Result, Chosen]]:
    examples = split.examples
    pairs = [[(e.references[a], e.references[b]) for a, b in PAIRS] for e in examples]
    scores = score_pairs(
        predictions=[clip(text, protocol.clip_words) for story in pairs for _, text in story],
        references=[reference for story in pairs for reference, _ in story],
        protocol=protocol,
        engine=engine,
    ).reshape(len(examples), len(PAIRS), -1)  # (story, pair, metric)
    lengths = np.array([lengths_of(e.references) for e in examples])  # (story, summary, 2)

    everyone = [example.references for example in examples]
    systems = {
        "human_average": (
            _result(split, protocol, scores.mean(axis=1), lengths.mean(axis=1), everyone),
            pairs,
        )
    }
    # The authors' script leaves out the first pair, and the paper's 52.7 comes from that script.
    for name, first in (("human_max", 1), ("human_max_all_pairs", 0)):
        later_first = scores[:, first:, RECALL][:, ::-1]
        best = len(PAIRS) - 1 - later_first.argmax(axis=1)
        chosen = [[story[index]] for story, index in zip(pairs, best, strict=True)]
        values = scores[np.arange(len(examples)), best]
        texts = [[text] for [(_, text)] in chosen]
        systems[name] = (_result(split, protocol, values, lengths.max(axis=1), texts), chosen)
    return systems


def _result(
    split: Split,
    protocol: Protocol,
    values: Floats,
    lengths: Floats,
    summaries: Sequence[Sequence[str]],
) -> Result:
    sourced = [
        (text, example.text)
        for example, texts in zip(split.examples, summaries, strict=True)
        for text in texts
    ]
    return Result(
        task=split.task.name,
        split=split.name,
        # One reference, not the mean of three: near a system's score, but not the same measure.
        signature=signature(split, protocol).replace("refs:mean", "refs:pairs"),
        protocol=protocol,
        ids=split.ids,
        predictions=tuple(texts[-1] for texts in summaries),
        clipped=tuple(clip(texts[-1], protocol.clip_words) for texts in summaries),
        values=values,
        lengths=lengths,
        novelty=novelty(sourced),
        clipped_novelty=novelty((clip(text, protocol.clip_words), s) for text, s in sourced),
    )
