"""What a CPU can show of CUDA graphs: that a step never reads the device, and never varies."""

import gc
import json
import weakref

import pytest

from rocsumm_baselines.shared.recipe import load_recipe, recipe_names
from tests.baselines.tiny import SIZES, build, tensors, torch

# isort: split
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from rocsumm_baselines import gpu_check
from rocsumm_baselines.shared.batching import Shard
from rocsumm_baselines.story_models.meansum import MeanSum
from rocsumm_baselines.training.trainer import Trainer, new_accelerator

SMALL = "batch_size=2 sentence_tokens=16 paragraph_tokens=16"
RECORDED = [name for name in recipe_names() if load_recipe(name).family in ("summae", "meansum")]


class Recording(TorchDispatchMode):
    """Lists a step's operations, and refuses those that a capture would."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        name, options = operation.overloadpacket.__name__, options or {}
        by_mask = name.startswith("index") and any(
            getattr(index, "dtype", None) == torch.bool for index in tree_leaves(arguments[1:2])
        )
        reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        if by_mask or name == "lift_fresh" or (reads & {*operation.tags} and name != "index"):
            raise RuntimeError(f"a CUDA graph cannot record {operation}")
        shapes = tree_map(lambda x: x.shape if torch.is_tensor(x) else x, (arguments, options))
        if operation.namespace != "profiler":
            self.operations.append((operation, shapes))
        return operation(*arguments, **options)


def recorded(trainer, phase, arrays):
    batch = tensors(arrays)
    with Recording() as recording:
        trainer.update(phase, batch)
    return recording.operations


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.mark.parametrize("name", RECORDED)
def test_each_phase_of_a_recipe_can_be_recorded_and_replayed(name, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)  # so that the models take a GPU's path
    model, corpus = build(name, SMALL)
    trainer, batches = (
        Trainer(model, corpus, new_accelerator()),
        model.batches(corpus, Shard(0, 1, True)),
    )
    pretraining, seen, checked = corpus.train.pretrain_steps, {}, set()
    steps = [batches(step) for step in range(pretraining + 60)]
    if pretraining:  # more batches of that phase, to find two of one shape
        longer = build(name, f"{SMALL} pretrain_steps=30")[1]
        steps += map(model.batches(longer, Shard(0, 1, True)), range(30))
    for phase, arrays in steps:
        earlier = seen.setdefault((phase, *(array.shape for array in arrays.values())), arrays)
        if phase not in checked and any((earlier[k] != arrays[k]).any() for k in arrays):
            trainer.update(phase, tensors(earlier))  # as the runner does before it records
            assert recorded(trainer, phase, earlier) == recorded(trainer, phase, arrays)
            checked.add(phase)
    assert checked == {phase for phase, _ in steps}


@pytest.mark.parametrize(
    "fault",
    [
        lambda x: x.sum().item(),
        lambda x: x.nonzero(),
        lambda x: x[x > 0],
        lambda x: torch.tensor([1.0]),
        lambda x: bool(x.any()),
    ],
)
def test_the_recording_refuses_what_a_capture_would(fault):
    given = torch.ones(3)
    with pytest.raises(RuntimeError, match="cannot record"), Recording():
        fault(given)


def test_a_trainer_is_freed_without_the_garbage_collector():
    trainer = Trainer(*build("summae"), new_accelerator())
    trainer.step(0)
    gone = weakref.ref(trainer)
    gc.disable()
    try:
        del trainer
        assert gone() is None
    finally:
        gc.enable()


def test_gpu_check_runs_every_family_and_does_not_pass_for_a_gpu_without_one(cli, monkeypatch):
    for name, own in gpu_check.RECIPES.items():
        small = SIZES.get(load_recipe(name).family, "")
        monkeypatch.setitem(gpu_check.RECIPES, name, f"{own} {small}")
    assert "sees no GPU" in cli("gpu-check", status=2).stderr
    report = json.loads(cli("gpu-check", "--allow-cpu", "--steps=8", "--json").stdout)
    families = {load_recipe(trial["recipe"]).family for trial in report["trials"]}
    families.add("sentence-ranker")  # it never uses a GPU
    assert families == {load_recipe(name).family for name in recipe_names()}
    assert {trial["mode"] for trial in report["trials"]} == {"fp32", "auto"}
    assert report["device"] == "the CPU"


@pytest.mark.parametrize(
    ("spoil", "message"), [(lambda loss: loss * 1.2, "over 5% from"), (len, "TypeError")]
)
def test_gpu_check_fails_on_a_wrong_loss_or_an_error(cli, monkeypatch, spoil, message):
    small = f"{gpu_check.RECIPES['meansum']} embedding=8 hidden=8"
    monkeypatch.setattr(gpu_check, "RECIPES", {"meansum": small})
    losses, calls = MeanSum.losses, iter(range(99))

    def spoiled(*arguments):
        found = losses(*arguments)
        return found if next(calls) < 8 else {name: spoil(v) for name, v in found.items()}

    monkeypatch.setattr(MeanSum, "losses", spoiled)
    run = cli("gpu-check", "--allow-cpu", "--steps=8", status=1)
    assert message in run.stderr
    assert "1 trial of 2 failed" in run.stderr
    assert "Loss, graphs" in run.stdout
