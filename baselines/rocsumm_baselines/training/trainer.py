"""Take optimisation steps, on whatever devices `accelerate` finds."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import Tensor

from rocsumm.errors import InputError
from rocsumm.llm.devices import TOO_LARGE_ADVICE, chosen_device, within_memory
from rocsumm_baselines.shared.batching import Arrays, Shard
from rocsumm_baselines.shared.cuda_graphs import CudaGraphRunner
from rocsumm_baselines.shared.data_module import Corpus
from rocsumm_baselines.shared.model import Batch, Model, has_bf16, total_loss
from rocsumm_baselines.shared.settings import Training
from rocsumm_baselines.training.optimizers import Optimizers

# The other processes wait while the first tokenises a corpus. NCCL's own limit is ten minutes.
_LONGEST_WAIT = timedelta(hours=12)


def new_accelerator() -> Accelerator:
    """Set up `accelerate` for the chosen device, and for several processes under `torchrun`."""
    waiting = InitProcessGroupKwargs(backend=None, timeout=_LONGEST_WAIT)
    # The recipe alone sets the precision, whatever `accelerate launch` was configured with.
    return Accelerator(
        cpu=chosen_device() == "cpu", mixed_precision="no", kwargs_handlers=[waiting]
    )


class Trainer:
    """Holds a model and its optimisers, and takes one training step at a time."""

    def __init__(self, model: Model, corpus: Corpus, accelerator: Accelerator) -> None:
        settings = corpus.train
        self.settings = settings
        self._accelerator = accelerator
        self._device = accelerator.device
        processes = accelerator.num_processes
        shard_count = processes * settings.accumulate
        if settings.batch_size % processes:
            raise InputError(f"train.batch_size must be a multiple of the {processes} processes")
        if settings.batch_size % shard_count:
            raise InputError(
                f"train.batch_size must be a multiple of {shard_count}, for train.accumulate"
            )

        self.bf16 = _wants_bf16(settings, self._device) and has_bf16(self._device)
        on_gpu = self._device.type == "cuda"
        if on_gpu:
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape
        can_use_graphs = on_gpu and model.supports_cuda_graphs and shard_count == 1
        uses_graphs = settings.cuda_graphs and can_use_graphs

        with within_memory(TOO_LARGE_ADVICE):
            self.model = model.to(self._device)
        self._optimizers = Optimizers(self.model, settings, bf16=self.bf16, in_graphs=uses_graphs)
        self._batches = [  # one function for each shard that this process reads
            model.batches(corpus, Shard(rank, shard_count, few_shapes=uses_graphs))
            for rank in range(accelerator.process_index, shard_count, processes)
        ]
        self._graphs = CudaGraphRunner(model.parameters(), self._device) if uses_graphs else None
        # Losses are summed on the device, by phase and name, so that a step need not wait for it.
        self._loss_sums: dict[tuple[str, str], Tensor] = {}
        self._steps_in_phase: Counter[str] = Counter()

    def step(self, number: int) -> None:
        """Take training step `number`, counted from 0. Its losses stay on the device, unread."""
        if not self.model.training:
            self.model.train()
        if self.settings.pretrain_steps and number == self.settings.pretrain_steps:
            self.model.end_pretraining()
        self._seed_step(number)
        self._optimizers.rate.fill_(self.settings.learning_rate_at(number))
        shards = []
        for batches in self._batches:
            phase, arrays = batches(number)  # all shards of a step have the same phase
            shards.append(arrays)
        self._steps_in_phase[phase] += 1
        if self._graphs:
            self._graphs.run(self.update, phase, shards[0])
        else:
            self.update(phase, *map(self._on_device, shards))

    def update(self, phase: str, *shards: Batch) -> None:
        """Compute the gradients and update the weights. This is what a CUDA graph records."""
        # A weight that the phase does not use keeps no gradient, so the optimisers leave it alone.
        self.model.zero_grad()
        precision = torch.autocast(
            self._device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False
        )
        for batch in shards:
            with precision:
                losses = self.model.losses(phase, batch)
            # `accelerator.backward` would scale the loss by the launcher's own settings.
            (total_loss(losses) / len(shards)).backward()
            for name, loss in losses.items():
                if (phase, name) not in self._loss_sums:
                    self._loss_sums[phase, name] = torch.zeros((), device=self._device)
                self._loss_sums[phase, name].add_(loss.detach(), alpha=1 / len(shards))
        if self._accelerator.num_processes > 1:
            self._average_gradients()
        if self.settings.clip_norm:
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip_norm)
        self._optimizers.step()

    def take_losses(self) -> dict[str, float]:
        """Return each loss term's mean since the last call, over all processes."""
        means = {}
        for (phase, name), summed in self._loss_sums.items():
            steps = self._steps_in_phase[phase]
            if steps:
                means[name] = float(self._accelerator.reduce(summed, "mean")) / steps
                summed.zero_()
        self._steps_in_phase.clear()
        return means

    def optimizer_state(self) -> dict[str, Tensor]:
        """Return the optimisers' state, for a checkpoint."""
        return self._optimizers.state()

    def restore(self, weights: Mapping[str, Tensor], optimizer: Mapping[str, Tensor]) -> None:
        """Load the weights and the optimisers' state from a checkpoint."""
        self.model.load_weights(weights)
        with within_memory(TOO_LARGE_ADVICE):
            self._optimizers.restore(optimizer)

    def _seed_step(self, number: int) -> None:
        """Seed PyTorch from the step's number, so that dropout is the same after a resume."""
        # The hash of a tuple of integers is the same in every run of Python.
        seed = hash((self.settings.seed, number, self._accelerator.process_index)) % 2**32
        if self._device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.get_device_module(self._device).manual_seed(seed)

    def _on_device(self, arrays: Arrays) -> Batch:
        return {
            name: torch.from_numpy(array).to(self._device, non_blocking=True)
            for name, array in arrays.items()
        }

    def _average_gradients(self) -> None:
        """Average the gradients over all processes, in one exchange.

        `DistributedDataParallel` is not used, since it expects every step to train the same
        weights. Here pre-training steps, for one, train only some.
        """
        gradients: Any = [w.grad for w in self.model.parameters() if w.grad is not None]
        joined = torch.cat([gradient.flatten() for gradient in gradients])
        sizes = [gradient.numel() for gradient in gradients]
        means = self._accelerator.reduce(joined, "mean").split(sizes)
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view_as(gradient))


def _wants_bf16(settings: Training, device: torch.device) -> bool:
    if settings.precision != "auto":
        return False
    return device.type == "cuda" or (device.type == "cpu" and settings.cpu_bf16)
