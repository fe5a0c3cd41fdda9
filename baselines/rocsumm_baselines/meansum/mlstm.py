"""The multiplicative LSTM of Krause et al. (2016), which PyTorch does not have."""

import torch
from torch import Tensor, nn

State = tuple[Tensor, Tensor]  # hidden and cell: (text, hidden)


class MultiplicativeLSTM(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(inputs, 5 * width)  # the factor, then the four gates
        self.factor = nn.Linear(width, width, bias=False)
        self.gates = nn.Linear(width, 4 * width, bias=False)
        # Start as a plain LSTM that forgets little, so that a last state holds a whole sentence.
        with torch.no_grad():
            self.from_input.bias.view(5, width)[:3] = torch.tensor([[1.0], [4.0], [-1.5]])

    def forward(
        self, x: Tensor, state: State | None = None, real: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Hidden states (text, time, hidden), and the state after each text's last `real` token."""
        zeros = x.new_zeros(len(x), self.width)
        hidden, cell = state or (zeros, zeros)
        hiddens, cells = [], []
        for projected in self.from_input(x).unbind(1):
            factor, given = projected.split([self.width, 4 * self.width], dim=1)
            gates, content = (given + self.gates(factor * self.factor(hidden))).split(
                [3 * self.width, self.width], dim=1
            )
            forget, write, show = gates.sigmoid().chunk(3, dim=1)
            cell = torch.addcmul(forget * cell, write, content.tanh())
            hidden = show * cell.tanh()
            hiddens.append(hidden)
            cells.append(cell)
        states = torch.stack(hiddens, dim=1)
        if real is not None:
            last = real.sum(1)[:, None, None] - 1
            hidden, cell = (
                s.take_along_dim(last, 1)[:, 0] for s in (states, torch.stack(cells, 1))
            )
        return states, (hidden, cell)
