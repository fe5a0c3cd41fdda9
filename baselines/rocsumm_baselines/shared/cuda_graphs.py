"""Record training steps as CUDA graphs, and replay them.

SummAE and MeanSum are so small that without graphs a step spends its time launching kernels.
"""

import gc
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor
from torch.autograd import graph

from rocsumm_baselines.shared.batching import Arrays
from rocsumm_baselines.shared.model import Batch

Result = TypeVar("Result")
Step = Callable[[str, Batch], None]
"""A function that takes one optimisation step, given its phase (such as `TRAIN`) and its batch."""
Streams = dict[int, torch.cuda.Stream]

# The stream for each branch of `run_branches`. It is set only while a runner runs a step.
_branch_streams: ContextVar[Streams | None] = ContextVar("branch_streams", default=None)


class CudaGraphRunner:
    """Runs training steps as CUDA graphs, with one graph for each phase and set of input shapes.

    The first step with new shapes runs without a graph, the second is recorded, and later ones are
    replays. The runner keeps no reference to the step function, so its graphs are freed as soon as
    the `Trainer` is.
    """

    def __init__(self, weights: Iterable[Tensor], device: torch.device) -> None:
        self._device = device
        self._inputs: dict[Hashable, Batch] = {}  # the buffers that each graph reads
        self._graphs: dict[Hashable, torch.cuda.CUDAGraph] = {}
        new_stream = partial(torch.cuda.Stream, device)
        self._stream = new_stream()
        self._branch_streams: Streams = defaultdict(new_stream)
        # The graphs share their memory, because nothing that a step allocates is read by the next.
        self._pool = torch.cuda.graph_pool_handle()
        # Autograd sums a weight's gradient on the stream where the weight's node was made. Making
        # the nodes here, and keeping them, puts that on the stream that is recorded.
        with torch.cuda.stream(self._stream):
            trained = [weight for weight in weights if weight.requires_grad]
            self._gradient_nodes = [graph.get_gradient_edge(weight) for weight in trained]
        graph.set_warn_on_accumulate_grad_stream_mismatch(False)  # branches feed them on purpose

    def run(self, step: Step, phase: str, arrays: Arrays) -> None:
        """Take one step on these arrays, from a graph if their shapes have come before."""
        key = (phase, *(array.shape for array in arrays.values()))
        on_host = {name: torch.from_numpy(array).pin_memory() for name, array in arrays.items()}
        if key not in self._inputs:
            # A plain step also creates the state of the optimiser and of the CUDA libraries,
            # which a recording may not do.
            self._inputs[key] = {name: tensor.to(self._device) for name, tensor in on_host.items()}
            torch.cuda.synchronize()
            with self._with_branch_streams(), torch.cuda.stream(self._stream):
                step(phase, self._inputs[key])
            torch.cuda.synchronize()
            return
        for name, buffer in self._inputs[key].items():
            buffer.copy_(on_host[name], non_blocking=True)
        if key not in self._graphs:
            gc.collect()  # freeing another run's graph in the middle of a capture would end it
            recording = torch.cuda.CUDAGraph()
            with self._with_branch_streams(), torch.cuda.graph(recording, self._pool, self._stream):
                step(phase, self._inputs[key])
            self._graphs[key] = recording
        self._graphs[key].replay()

    @contextmanager
    def _with_branch_streams(self) -> Iterator[None]:
        token = _branch_streams.set(self._branch_streams)
        try:
            yield
        finally:
            _branch_streams.reset(token)


def run_branches(branches: Sequence[Callable[[], Result]]) -> list[Result]:
    """Call functions that compute independent parts of a step, and return their results in order.

    Under a `CudaGraphRunner` each runs on its own CUDA stream, since one alone cannot fill a GPU.
    """
    streams = _branch_streams.get()
    if streams is None:
        return [branch() for branch in branches]
    main_stream = torch.cuda.current_stream()
    results = []
    for number, branch in enumerate(branches):
        streams[number].wait_stream(main_stream)
        with torch.cuda.stream(streams[number]):
            results.append(branch())
    for number in range(len(branches)):
        main_stream.wait_stream(streams[number])
    return results
