"""Only the recipe decides a step's precision, and not a launcher or a library's default."""

import pytest

from tests.baselines.tiny import build, torch

# isort: split
from rocsumm_baselines.story_models.gru import Recurrence
from rocsumm_baselines.training.trainer import Trainer, new_accelerator


def gradients(accelerator):
    torch.manual_seed(0)
    trainer = Trainer(*build("summae", "clip_norm=0 dropout=0 precision=fp32"), accelerator)
    trainer.step(0)
    return [weight.grad for weight in trainer.model.parameters() if weight.grad is not None]


def test_a_launcher_that_asks_for_fp16_scales_no_gradient(monkeypatch):
    plain = gradients(new_accelerator())
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    launched = new_accelerator()
    assert launched.mixed_precision == "no"
    launched.scaler = torch.amp.GradScaler("cpu")  # as fp16 would give it on a GPU
    torch.testing.assert_close(gradients(launched), plain)


@pytest.mark.parametrize("bf16", [False, True])
def test_a_gru_may_use_tf32_only_in_a_model_that_uses_bf16(monkeypatch, bf16):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", not bf16)
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        Recurrence(2, 2)(torch.ones(1, 1, 2))
    assert torch.backends.cudnn.allow_tf32 == bf16


def test_a_gru_on_a_cpu_multiplies_in_bf16_and_keeps_its_state_in_fp32():
    torch.manual_seed(0)
    gru = Recurrence(16, 16)
    x = torch.randn(4, 200, 16)
    exact, _ = gru(x)
    with torch.autocast("cpu", torch.bfloat16):
        rounded, last = gru(x)
    assert rounded.dtype == last.dtype == torch.float32
    assert 0 < (rounded - exact).abs().max() < 0.02


def test_the_packed_gru_multiplies_in_bf16_and_keeps_its_state_in_fp32():
    torch.manual_seed(0)
    gru = Recurrence(16, 16)
    inputs = torch.randn(3, 200, 10), torch.randn(3, 6), torch.tensor([200, 1, 90])
    exact = gru.conditioned_packed(*inputs)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = gru.conditioned_packed(*inputs)
    assert rounded.dtype == torch.float32
    assert 0 < (rounded - exact).abs().max() < 0.02
