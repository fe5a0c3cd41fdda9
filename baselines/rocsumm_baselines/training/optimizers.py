"""The optimisers: Adam alone, or Adam with Muon on the hidden layers' matrices."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from rocsumm_baselines.shared.model import Model
from rocsumm_baselines.shared.settings import Training

# These are the defaults of `torch.optim.Muon`.
_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5


class Muon(torch.optim.Optimizer):
    """The Muon optimiser, whose update is a matrix's momentum with all singular values near 1.

    Its updates are those of `torch.optim.Muon` with `match_rms_adamw`. PyTorch's class is not used
    because it always works in bf16, which is slow on a processor that lacks it. It also reads its
    learning rate on the host, which a CUDA graph cannot record.
    """

    def __init__(
        self, matrices: Sequence[nn.Parameter], rate: Tensor, decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {})
        self._rate = rate
        self._decay = decay
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update each matrix that has a gradient."""
        for matrix in self.param_groups[0]["params"]:
            if matrix.grad is None:
                continue
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            nesterov = matrix.grad.lerp(momentum, _MOMENTUM)
            update = _orthogonalized(nesterov.to(self._dtype))
            # This makes the update about as large as Adam's, so one learning rate serves both.
            scale = 0.2 * max(matrix.shape) ** 0.5
            matrix.mul_(1 - self._rate * self._decay)
            matrix.addcmul_(update, self._rate, value=-scale)


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1 by the iteration X <- aX + (bG + cG^2)X, with G = XX^T."""
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if is_tall else matrix  # so that G is the smaller square
    x = x / x.norm().clamp_min(1e-7)  # the iteration needs singular values of at most 1
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if is_tall else x


class Optimizers:
    """A model's one or two optimisers, which step, save and restore together."""

    def __init__(
        self, model: Model, settings: Training, *, bf16: bool, in_graphs: bool = False
    ) -> None:
        """`in_graphs` says whether a CUDA graph will record the optimisers' steps."""
        self._weights = list(model.parameters())
        self.rate = torch.tensor(settings.learning_rate, device=model.device)
        """The learning rate. It is a tensor, so that a recorded CUDA graph sees each new value."""
        matrices = model.hidden_matrices() if settings.optimizer == "muon" else []
        for_muon = set(matrices)
        for_adam = [weight for weight in self._weights if weight not in for_muon]
        self._optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(for_adam, self.rate, fused=True, capturable=in_graphs)
        ]
        if matrices:
            dtype = torch.bfloat16 if bf16 else torch.float32
            self._optimizers.append(Muon(matrices, self.rate, settings.muon_decay, dtype))

    def step(self) -> None:
        """Update the weights from their gradients."""
        for optimizer in self._optimizers:
            optimizer.step()

    def state(self) -> dict[str, Tensor]:
        """Return the state under names such as `3.exp_avg`, for the model's weight number 3."""
        state = {}
        for number, weight in enumerate(self._weights):
            for optimizer in self._optimizers:
                for key, value in optimizer.state.get(weight, {}).items():
                    state[f"{number}.{key}"] = value
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Load what `state` returned."""
        optimizer_of = {}
        for optimizer in self._optimizers:
            for weight in optimizer.param_groups[0]["params"]:
                optimizer_of[weight] = optimizer
        for name, value in state.items():
            number, key = name.split(".")
            weight = self._weights[int(number)]
            optimizer_of[weight].state[weight][key] = value.to(weight.device)
