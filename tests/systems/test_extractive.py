import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.systems.baselines import BASELINES, run_baseline
from rocsumm.systems.extractive import centrality

SENTENCE = st.lists(st.sampled_from("a b c d e f g 猫".split()), min_size=1, max_size=6).map(
    " ".join
)


@given(st.lists(SENTENCE, min_size=1, max_size=9))
def test_centrality_is_the_exact_pagerank_of_the_cosine_graph(sentences):
    counts = np.array([[text.split().count(word) for word in "abcdefg"] for text in sentences])
    vectors = counts * (1 + np.log(len(sentences) / np.maximum((counts > 0).sum(0), 1)))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    cosines = vectors @ vectors.T * (1 - np.eye(len(sentences)))
    walk = cosines / np.maximum(cosines.sum(0), 1e-9)
    exact = np.linalg.solve(np.eye(len(sentences)) - 0.85 * walk, np.full(len(sentences), 0.15))
    assert centrality(sentences) == pytest.approx(exact if counts.any() else 1, abs=1e-8)


@settings(max_examples=15)
@given(st.lists(st.lists(SENTENCE, min_size=1, max_size=8), min_size=1, max_size=3))
@pytest.mark.parametrize("task", ["rocsumm", "cnndm"])
def test_every_baseline_takes_documents_of_any_number_of_sentences(task, documents):
    rows = [{"text": "\n".join(own), "references": ["a b", "c d", "e"]} for own in documents]
    benchmark = Benchmark.open(task=task, references=rows)
    texts = {name: run_baseline(name, benchmark).system.result.predictions for name in BASELINES}
    assert list(texts["lead_1"]) == [own[0] for own in documents]
    assert list(texts["extract_5"]) == [own[:5][-1] for own in documents]
    most = 1 if task == "rocsumm" else 3
    for text, own in zip(texts["textrank"], documents, strict=True):
        assert set(text.split("\n")) <= set(own)
        assert len(text.split("\n")) == min(most, len(own))


def test_textrank_is_near_the_published_figures(cli, real):
    """Zheng and Lapata (2019), on the whole test split."""
    options = ["--task=cnndm", "--split=test-500", "--data-dir", real("cnndm"), "--json"]
    scores = json.loads(cli("evaluate", "textrank", *options).stdout)["scores"]
    found = [scores[variant]["f1"] for variant in ("rouge1", "rouge2", "rougeLsum")]
    assert found == pytest.approx([33.2, 11.8, 29.6], abs=0.6)
