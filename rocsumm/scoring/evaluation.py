"""Score one system on one split."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rocsumm.documents import Split
from rocsumm.inputs.predictions import Predictions
from rocsumm.scoring.audit import audit
from rocsumm.scoring.clipping import clip
from rocsumm.scoring.length import sentence_count, word_count
from rocsumm.scoring.multireference import score_documents
from rocsumm.scoring.novelty import novelty as ngram_novelty
from rocsumm.scoring.pitfalls import pitfalls
from rocsumm.scoring.result import Result
from rocsumm.scoring.rouge import Floats
from rocsumm.scoring.signature import signature
from rocsumm.tasks import Protocol


def score(
    *,
    predictions: Predictions,
    split: Split,
    protocol: Protocol | None = None,
    engine: str = "fast",
    novelty: bool = True,
) -> Result:
    protocol = protocol or split.task.protocol
    texts = [predictions.texts[id] for id in split.ids]
    clipped = [clip(text, protocol.clip_words) for text in texts]
    sources = [example.text if novelty else "" for example in split.examples]
    # The fast engine lets go of the interpreter, so the diagnostics can run beside it.
    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(
            score_documents,
            predictions=clipped,
            references=[example.references for example in split.examples],
            protocol=protocol,
            engine=engine,
        )
        lengths = lengths_of(texts)
        warnings = pitfalls(predictions, clipped, split, clipping=bool(protocol.clip_words))
        signed = signature(split, protocol)
        shares = ngram_novelty(zip(texts, sources, strict=True))
        clipped_shares = (
            shares if clipped == texts else ngram_novelty(zip(clipped, sources, strict=True))
        )
        scores = scoring.result()
    return Result(
        task=split.task.name,
        split=split.name,
        signature=signed,
        protocol=protocol,
        ids=split.ids,
        predictions=tuple(texts),
        clipped=tuple(clipped),
        values=scores.combined(protocol.reference_rule).reshape(len(texts), -1),
        lengths=lengths,
        novelty=shares,
        clipped_novelty=clipped_shares if protocol.clip_words else None,
        flags=audit(
            predictions=texts,
            clipped=clipped,
            examples=split.examples,
            scores=scores,
            protocol=protocol,
            engine=engine,
        ),
        warnings=split.warnings + warnings,
    )


def lengths_of(texts: Sequence[str]) -> Floats:
    return np.array([(word_count(text), sentence_count(text)) for text in texts], np.float64)
