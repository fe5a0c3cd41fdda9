"""The base class of the models that learn from prompts and targets with `transformers` networks."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from rocsumm.tasks.documents import Document
from rocsumm_baselines.shared.batching import Arrays, Shard
from rocsumm_baselines.shared.lm.pairs import Framer, Pair, PairCorpus
from rocsumm_baselines.shared.lm.search import Prompts, decode_in_batches
from rocsumm_baselines.shared.lm.settings import LanguageModelSettings, Search
from rocsumm_baselines.shared.lm.spec import ModelSpec
from rocsumm_baselines.shared.model import TRAIN, Batch, Batches, Model


class HubSummarizer(Model):
    """A model whose loss is the cross-entropy of a summary's tokens, given its source's prompt.

    A subclass builds the network, and defines `arrays`, `logits` and `complete`.
    """

    supports_cuda_graphs = False  # the kernels are large, so launching them costs little

    def __init__(self, settings: LanguageModelSettings, spec: ModelSpec, framer: Framer) -> None:
        super().__init__()
        self.settings = settings
        self.spec = spec
        self.framer = framer

    @abstractmethod
    def arrays(self, pairs: Sequence[Pair], shard: Shard) -> Arrays:
        """Build the network's inputs and targets for `shard`'s part of a batch of pairs."""

    @abstractmethod
    def logits(self, batch: Batch) -> Tensor:
        """Compute the logits (target, vocabulary) for the tokens in `batch["target"]`."""

    @abstractmethod
    def complete(self, prompts: Prompts, search: Search) -> list[str]:
        """Write a summary for each prompt of one batch."""

    def token_layers(self) -> list[nn.Module]:
        layers = super().token_layers()
        networks: Iterator[Any] = self.children()
        for network in networks:
            if hasattr(network, "get_output_embeddings"):
                output_layer = network.get_output_embeddings()
                if output_layer is not None:  # an encoder has none
                    layers.append(output_layer)
        return layers

    def batches(self, corpus: PairCorpus, shard: Shard) -> Batches:
        return lambda step: (TRAIN, self.arrays(corpus.batch(step), shard))

    def losses(self, phase: str, batch: Batch) -> dict[str, Tensor]:
        summed = functional.cross_entropy(self.logits(batch), batch["target"], reduction="sum")
        return {"target": summed * batch["weight"]}

    @torch.no_grad()
    def mean_loss(self, pairs: Sequence[Pair], batch_size: int) -> float:
        """Compute the mean cross-entropy of the pairs' target tokens, without dropout."""
        self.eval()
        summed = 0.0
        for start in range(0, len(pairs), batch_size):
            arrays = self.arrays(pairs[start : start + batch_size], Shard())
            batch = {name: torch.from_numpy(a).to(self.device) for name, a in arrays.items()}
            summed += float(self.losses(TRAIN, batch)["target"]) * len(batch["target"])
        return summed / sum(len(pair.target) for pair in pairs)

    def length_warnings(self, documents: Sequence[Document], decoding: Search) -> list[str]:
        room = self.framer.source_room(decoding.max_tokens)
        rows = self.spec.tokenizer.encode([document.text for document in documents])
        return [
            length_warning(document, len(tokens), room)
            for document, tokens in zip(documents, rows, strict=True)
            if len(tokens) > room
        ]

    @torch.no_grad()
    def summaries(
        self, documents: Sequence[Document], decoding: Search
    ) -> Iterator[dict[int, str]]:
        self.eval()
        decoding.check_coverage(self.settings.has_copy_mechanism)
        texts = [document.text for document in documents]
        prompts = self.framer.prompts(texts, decoding.max_tokens)
        yield from decode_in_batches(prompts, decoding, self.complete)


def length_warning(document: Document, tokens: int, room: int) -> str:
    """Return the warning that a model reads only the first `room` of a document's `tokens`."""
    return f"Text {document.id} has {tokens:,} tokens; the model reads the first {room:,}."


def logits_at(index: Tensor, network: Any, **inputs: Tensor) -> Tensor:
    """Run a network, and compute its logits (position, vocabulary) only at the positions `index`.

    `index` counts positions in the flattened (text, time). The logits at a prompt's positions would
    be half of a small model's work. A hook selects the positions, and the network still runs its
    own `forward`, since some networks scale or cap their logits.
    """

    def select_positions(layer: nn.Module, arguments: tuple[Tensor, ...]) -> Tensor:
        states = arguments[0]  # (text, time, width)
        return states.flatten(0, 1).index_select(0, index)[None]

    with network.get_output_embeddings().register_forward_pre_hook(select_positions):
        logits: Tensor = network(**inputs, use_cache=False).logits.squeeze(0)
    return logits
