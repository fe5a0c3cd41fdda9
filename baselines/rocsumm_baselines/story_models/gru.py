"""The GRU of SummAE's encoder and decoder."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class Recurrence(nn.Module):
    """A GRU whose state stays in fp32, also where the rest of the model computes in bf16."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return all states (text, time, width), and the last one (1, text, width)."""
        # By default cuDNN rounds fp32 products to TF32, which only a model in bf16 may do. The
        # switch is not put back, since the backward pass reads it too.
        torch.backends.cudnn.allow_tf32 = torch.is_autocast_enabled(x.device.type)
        # On a CPU, autocast lowers only the GRU's matrix products. cuDNN would compute all of it
        # in fp16, and lose small gradients.
        with nullcontext() if x.is_cpu else torch.autocast(x.device.type, enabled=False):
            states, last = self.gru(x.float(), state)
        return states, last

    def conditioned(
        self, x: Tensor, z: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Run the GRU on inputs that each have their text's `z` (text, latent) appended."""
        return self.forward(torch.cat([x, z[:, None].expand(-1, x.shape[1], -1)], dim=2), state)

    def conditioned_packed(self, x: Tensor, z: Tensor, lengths: Tensor) -> Tensor:
        """Return the states of `conditioned` for texts of these `lengths`, and zeros after them.

        This is for training on a CPU, where the time goes to arithmetic. It skips the padding, and
        it multiplies z by its weights once for each text, and not once for each token.
        """
        input_weight, state_weight, input_bias, state_bias = self.gru.parameters()
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        x_weight, z_weight = torch.split(input_weight, [x.shape[2], z.shape[1]], dim=1)
        from_z = functional.linear(z[packed.sorted_indices], z_weight, input_bias).float()
        from_x = functional.linear(packed.data, x_weight)

        state = x.new_zeros(len(x), self.gru.hidden_size, dtype=torch.float32)
        states = []
        for from_token in torch.split(from_x, packed.batch_sizes.tolist()):
            # The longest texts come first, so the texts that have ended are the last rows.
            state, from_z = state[: len(from_token)], from_z[: len(from_token)]
            from_state = functional.linear(state, state_weight, state_bias)
            state = _next_state(state, from_token + from_z, from_state)
            states.append(state)
        packed = packed._replace(data=torch.cat(states))
        return pad_packed_sequence(packed, batch_first=True, total_length=x.shape[1])[0]


def _next_state(state: Tensor, from_input: Tensor, from_state: Tensor) -> Tensor:
    """Apply the equations of `torch.nn.GRU` to its two linear maps, each (text, 3 * width)."""
    input_reset, input_update, input_new = from_input.chunk(3, dim=1)
    state_reset, state_update, state_new = from_state.chunk(3, dim=1)
    reset = torch.sigmoid(input_reset + state_reset)
    update = torch.sigmoid(input_update + state_update)
    new = torch.tanh(input_new + reset * state_new)
    return torch.lerp(new, state, update)
