"""The base class of the models that the training loop trains, and helpers for their weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from rocsumm.tasks.documents import Document
from rocsumm_baselines.shared.batching import Arrays, Shard

Batch = Mapping[str, Tensor]
"""One step's inputs and targets by name, on the model's device."""
Batches = Callable[[int], tuple[str, Arrays]]
"""A function from a step's number to its phase, such as `PRETRAIN` or `TRAIN`, and its batch."""

# A step's phase tells the model which losses to compute. A model may add phases of its own.
PRETRAIN = "pretrain"
TRAIN = "train"

ACCURACY = "accuracy."
"""A term of `Model.losses` whose name starts with this is logged, and is no part of the loss."""


class Model(nn.Module, ABC):
    """A trainable summarizer. Each subclass is built as `Class(settings, vocabulary, data)`.

    `settings` and `data` are the recipe's `[model]` and `[data]`.
    """

    supports_cuda_graphs: ClassVar[bool] = True
    """Whether a CUDA graph can record `losses`, and so whether `train.cuda_graphs` applies."""

    @property
    def device(self) -> torch.device:
        """The device that holds the weights."""
        return next(self.parameters()).device

    @abstractmethod
    def batches(self, corpus: Any, shard: Shard) -> Batches:
        """Return a function that takes a training step's number and returns `(phase, batch)`.

        The phase, such as `PRETRAIN` or `TRAIN`, tells the model which losses to compute. The batch
        is only the part that `shard` selects, for one process or one gradient accumulation pass.
        """

    @abstractmethod
    def losses(self, phase: str, batch: Batch) -> dict[str, Tensor]:
        """Compute a step's weighted loss terms and its accuracies, by name.

        It must not read a value back from the device, which a CUDA graph cannot record.
        """

    @abstractmethod
    def summaries(self, documents: Sequence[Document], decoding: Any) -> Iterator[dict[int, str]]:
        """Yield summaries a batch at a time, in any order, keyed by their document's index."""

    @abstractmethod
    def length_warnings(self, documents: Sequence[Document], decoding: Any) -> list[str]:
        """Return a warning for each document that has more tokens than the model reads."""

    def summarize(self, documents: Sequence[Document], decoding: Any) -> list[str]:
        """Return one summary for each document, in order."""
        return in_order(self.summaries(documents, decoding))

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the weights for the Muon optimiser: all matrices but those of `token_layers`.

        A matrix with only one row is left out too.
        """
        token_tables: set[nn.Parameter] = set()
        for layer in self.token_layers():
            token_tables.update(layer.parameters())
        matrices = [weight for weight in self.parameters() if weight.ndim == 2 and len(weight) > 1]
        return [matrix for matrix in matrices if matrix not in token_tables]

    def token_layers(self) -> list[nn.Module]:
        """Return the embeddings, and any output layer that does not share their weights."""
        return [layer for layer in self.modules() if isinstance(layer, nn.Embedding)]

    def weights(self) -> dict[str, Tensor]:
        """Return what a checkpoint stores: the state dict, with each tied weight only once."""
        aliases = _aliases(self)
        return {name: tensor for name, tensor in self.state_dict().items() if name not in aliases}

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Load what `weights` returned, or raise a `RuntimeError` if it does not fit."""
        load_tied(self, weights)

    def load_pretrained(self) -> None:
        """Load the base model's weights. This is called before the first step, not on a resume."""

    def calibrate(self, corpus: Any) -> None:
        """Set any initial weights that depend on the data. This follows `load_pretrained`."""

    def end_pretraining(self) -> None:
        """Prepare for the main phase. This is called once, after `train.pretrain_steps`."""


def load_tied(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Load a state dict that has each tied weight only under the first of its names."""
    aliases = _aliases(module)
    tied = {alias: weights[first] for alias, first in aliases.items() if first in weights}
    module.load_state_dict({**tied, **weights})


def _aliases(module: nn.Module) -> dict[str, str]:
    """For each weight that has several names, map its later names to its first."""
    first_names = {weight: name for name, weight in module.named_parameters()}
    all_names = module.named_parameters(remove_duplicate=False)
    return {name: first_names[weight] for name, weight in all_names if name != first_names[weight]}


def total_loss(terms: Mapping[str, Any]) -> Any:
    """Sum the terms of `Model.losses`, as tensors or as numbers, without the accuracies."""
    return sum(value for name, value in terms.items() if not name.startswith(ACCURACY))


def compute_dtype(weight: Tensor) -> torch.dtype:
    """Return the dtype of a matrix product with this weight, which autocast may lower."""
    device = weight.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype


def has_bf16(device: torch.device) -> bool:
    """Say whether the device multiplies in bf16 natively. Emulation is far slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def in_order(batches: Iterable[Mapping[int, str]]) -> list[str]:
    """Gather the batches of `Model.summaries` into one list, in the order of the documents."""
    summaries: dict[int, str] = {}
    for batch in batches:
        summaries.update(batch)
    return [summaries[index] for index in sorted(summaries)]
