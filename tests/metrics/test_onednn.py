"""Linear layers through oneDNN, on any processor that has it, against PyTorch's own."""

import pytest

from tests.metrics.tiny_models import KINDS, save_model


@pytest.mark.parametrize("kind", ["encoder", "lm", "nli", "t5"])
def test_a_converted_network_gives_the_same_outputs(kind, tmp_path):
    folder = save_model(kind, tmp_path)
    import torch
    import transformers

    from rocsumm.metrics.neural import onednn

    network = getattr(transformers, KINDS[kind][1]).from_pretrained(folder).requires_grad_(False)
    random = torch.Generator().manual_seed(0)
    for name, bias in network.named_parameters():
        if name.endswith("bias"):  # they start at zero, which would hide a lost one
            bias.normal_(generator=random)
    ids = torch.randint(4, 200, (3, 9), generator=random)
    inputs = {"input_ids": ids} | ({"decoder_input_ids": ids[:, :2]} if kind == "t5" else {})
    expected = network(**inputs)[0]
    onednn.convert(network)
    with torch.profiler.profile() as profile:
        found = network(**inputs)[0]
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)
    assert not {"aten::mm", "aten::addmm"} & {event.name for event in profile.events()}


@pytest.mark.parametrize(
    ("name", "avx512", "chosen"),
    [("AMD EPYC", True, True), ("AMD EPYC", False, False), ("Intel Xeon", True, False)],
)
def test_it_is_chosen_only_on_amd_with_avx512(monkeypatch, name, avx512, chosen):
    torch = pytest.importorskip("torch", reason="the `metrics` extra is not installed")
    from rocsumm.metrics.neural import onednn

    features = {"cpu_name": name, "avx512_f": avx512}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert onednn.is_faster() is chosen
