"""Train, resume and predict with every kind of PyTorch model, in each of the `MODES`.

It needs no data and no download: the models learn from the bundled stories.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers
from tokenizers import Tokenizer

from rocsumm.api import load
from rocsumm.files.atomic import write_text
from rocsumm_baselines.inference.loading import load_run
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.recipe import Recipe, load_recipe
from rocsumm_baselines.shared.run import METRICS
from rocsumm_baselines.training.engine import train

# The settings that make a recipe small, with spaces between them.
_EVERY_RECIPE = "batch_size=10 dropout=0 learning_rate=1e-3 warmup_steps=0 epochs=0 max_tokens=8"
_STORIES = "task=sample vocabulary=700 pretrain_steps=2"
_NETWORK = "base='' layers=2 width=64 heads=2 vocabulary=700"
_PAIRS = "task=sample min_tokens=0 valid_articles=4"
RECIPES = {
    "summae": _STORIES,
    "summae-rnn-rnn-critic-lm": _STORIES,
    "summae-trf-trf-critic-lm": _STORIES,
    "summae-wide-cpu": f"{_STORIES} sampled_softmax=512",
    "meansum": f"{_STORIES} summary_tokens=8",
    "transformer-lm": f"{_NETWORK} {_PAIRS} pretrained=false",
    "encoder-decoder": f"{_NETWORK} {_PAIRS} pretrained=none",
    "copy-transformer": f"{_NETWORK} {_PAIRS} pretrained=none",
    "bart": _PAIRS,
    "chat-lora": f"{_PAIRS} accumulate=2 gradient_checkpointing=true",
    "pretrain": f"{_NETWORK} pretrained=false block_tokens=32",
}
"""The recipes that are checked, each with the settings that make it small."""
MODES = {
    "fp32": ["precision=fp32", "cuda_graphs=false"],
    "auto": ["precision=auto", "cuda_graphs=false"],
    "graphs": ["precision=auto", "cuda_graphs=true"],
}
"""The precisions to train in, and CUDA graphs, each with the settings that choose it."""
TOLERANCE = 0.05
"""How far a loss may be from that of the mode `fp32`, as a share of that loss."""

_CHAT_TEMPLATE = "{% for turn in messages %}{{ turn.content }}{{ eos_token }}{% endfor %}"


@dataclass(frozen=True)
class Trial:
    """The result of training one recipe in one of the `MODES`."""

    recipe: str
    mode: str
    loss: float | None = None
    """The mean loss of the last quarter of the steps."""
    steps_per_second: float | None = None
    """The speed of the last quarter of the steps."""
    fault: str = ""
    """What went wrong. It is empty if the trial passed."""


def trials(steps: int, *, graphs: bool) -> Iterator[Trial]:
    """Train each of the `RECIPES` in each of the `MODES`, and yield the results.

    `graphs` says whether the device has CUDA graphs. All trials run in one process, as a sweep's
    runs do, to show whether one run's graphs harm the next.
    """
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        texts = [example.text for example in load("sample")]
        inputs = _write_inputs(texts, folder)
        schedule = (
            f"steps={steps} log_every={steps // 4} validate_every={steps} checkpoint_every={steps}"
        )
        for name, small in RECIPES.items():
            settings = f"{_EVERY_RECIPE} {small} {schedule}".split()
            if name in inputs:
                settings.append(inputs[name])
            recipe = load_recipe(name).with_settings(settings)
            other_modes = ["auto"]
            if graphs and FAMILIES[recipe.family].load("model").supports_cuda_graphs:
                other_modes.append("graphs")

            reference = _run_trial(recipe, "fp32", folder, texts[:4])
            yield reference
            for mode in other_modes:
                yield _compared(_run_trial(recipe, mode, folder, texts[:4]), reference)


def _run_trial(recipe: Recipe, mode: str, parent: Path, texts: list[str]) -> Trial:
    """Train for half of the steps, resume for the rest, and summarize the texts."""
    recipe = recipe.with_settings(MODES[mode])
    folder = parent / f"{recipe.name}.{mode}"
    try:
        train(recipe, folder, last_step=recipe.train.steps // 2)
        train(recipe, folder, resume=True)
        load_run(folder).summarize(texts)
    except Exception as error:  # any error is this trial's result, and the other trials still run
        return Trial(recipe.name, mode, fault=f"{type(error).__name__}: {error}")
    rows = [json.loads(line) for line in (folder / METRICS).read_text().splitlines()]
    last = [row for row in rows if "loss" in row][-1]
    return Trial(recipe.name, mode, last["loss"], last["steps_per_second"])


def _compared(trial: Trial, reference: Trial) -> Trial:
    """Return the trial, with a fault if its loss is too far from the reference's."""
    if not (trial.loss and reference.loss):
        return trial
    if abs(trial.loss - reference.loss) > TOLERANCE * reference.loss:
        return replace(trial, fault=f"the loss is over {TOLERANCE:.0%} from fp32's")
    return trial


def _write_inputs(texts: list[str], folder: Path) -> dict[str, str]:
    """Write the pre-training text and the tiny random base models that some recipes need.

    Return, for each such recipe, the `KEY=VALUE` setting that points to its input.
    """
    write_text(folder / "text.txt", "\n\n".join(texts))
    settings = {"pretrain": f"text={json.dumps(str(folder / 'text.txt'))}"}

    tokenizer = HubTokenizer.learn(texts, 700)
    token_settings = {
        "vocab_size": tokenizer.size,
        "bos_token_id": tokenizer.end,
        "eos_token_id": tokenizer.end,
        "pad_token_id": tokenizer.end,
    }
    bart = transformers.BartConfig(
        d_model=64,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=128,
        decoder_ffn_dim=128,
        decoder_start_token_id=tokenizer.end,
        **token_settings,
    )
    llama = transformers.LlamaConfig(
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        **token_settings,
    )
    networks = {
        "bart": transformers.BartForConditionalGeneration(bart),
        "chat-lora": transformers.LlamaForCausalLM(llama),
    }
    backend = Tokenizer.from_str(tokenizer.serialized)
    transformers_tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        eos_token=backend.id_to_token(tokenizer.end),
        chat_template=_CHAT_TEMPLATE,
    )
    for name, network in networks.items():
        network.save_pretrained(folder / name)
        transformers_tokenizer.save_pretrained(folder / name)
        settings[name] = f"base={json.dumps(str(folder / name))}"
    return settings
