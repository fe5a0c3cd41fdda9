"""Summaries made of the source's own sentences."""

from rocsumm.documents import Split
from rocsumm.scoring.clipping import clip
from rocsumm.scoring.multireference import RECALL, score_documents
from rocsumm.systems.news import greedy_oracle, lead_3

STORY_SENTENCES = 5


def extractive_systems(split: Split, engine: str) -> dict[str, list[str]]:
    if split.task.protocol.clip_words is None:
        return {"lead_3": lead_3(split), "extract_oracle": greedy_oracle(split, engine)}
    systems = {
        f"extract_{index + 1}": [example.sentences[index] for example in split.examples]
        for index in range(STORY_SENTENCES)
    }
    return {**systems, "extract_oracle": _best_sentences(split, engine)}


def _best_sentences(split: Split, engine: str) -> list[str]:
    """Each story's sentence with the best ROUGE-1 recall, the first on ties."""
    protocol, examples = split.task.protocol, split.examples
    scores = score_documents(
        predictions=[clip(text, protocol.clip_words) for e in examples for text in e.sentences],
        references=[example.references for example in examples for _ in example.sentences],
        protocol=protocol,
        engine=engine,
    )
    recall = scores.mean()[:, 0, RECALL].reshape(len(examples), STORY_SENTENCES)
    best = recall.round(9).argmax(axis=1)  # so that the order of a sum cannot break a tie
    return [example.sentences[index] for example, index in zip(examples, best, strict=True)]
