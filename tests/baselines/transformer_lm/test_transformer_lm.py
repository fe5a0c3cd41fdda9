"""The Transformer LM, its encoder-decoder rivals, and pre-training on a user's text."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from rocsumm.errors import InputError
from rocsumm.tasks.documents import Document, Example
from tests.baselines.networks import (
    CONTEXT,
    model_of,
    pairs_of,
    require_distilgpt2,
    save_model,
    subwords,
)
from tests.baselines.tiny import command_for, tensors, torch
from tests.writing import read_jsonl, save

# isort: split
import transformers
from torch.nn.utils.rnn import pad_sequence

from rocsumm_baselines.inference.loading import load_run
from rocsumm_baselines.shared.batching import Shard
from rocsumm_baselines.shared.checkpoints import checkpoints
from rocsumm_baselines.shared.factory import new_model
from rocsumm_baselines.shared.recipe import load_recipe, recipe_names
from rocsumm_baselines.shared.run import Run
from rocsumm_baselines.transformer_lm.data import causal_spec

RIVALS = ["encoder-decoder", "encoder-decoder-bidirectional", "copy-transformer"]


def loss_of(model, pairs, shard=None):
    return model.losses("train", tensors(model.arrays(pairs, shard or Shard())))["target"]


@pytest.mark.parametrize("kind", ["gpt2", "llama", "gemma2"])
def test_loss_and_gradients_are_the_librarys_with_source_and_padding_hidden(kind):
    model, _ = model_of("transformer-lm", kind)
    pairs = [(prompt.tolist(), target.tolist()) for prompt, target in pairs_of(model)]
    assert len({len(prompt + target) for prompt, target in pairs}) > 1
    labels = [torch.tensor([-100] * len(prompt) + target) for prompt, target in pairs]
    library = transformers.AutoModelForCausalLM.from_pretrained(kind).eval()
    expected = library(
        pad_sequence([torch.tensor(prompt + target) for prompt, target in pairs], True, 5),
        labels=pad_sequence(labels, True, -100),
    ).loss
    loss = loss_of(model, pairs_of(model))
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    (loss + expected).backward()
    for ours, theirs in zip(model.network.parameters(), library.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", ["transformer-lm", *RIVALS])
@torch.no_grad()
def test_a_loss_is_the_mean_over_targets_however_the_batch_is_padded_or_shared(name):
    model, _ = model_of(name)
    pairs = pairs_of(model, 6)
    alone = sum(loss_of(model, [pair]) * len(pair.target) for pair in pairs)
    expected = pytest.approx(float(alone) / sum(len(pair.target) for pair in pairs), rel=1e-5)
    assert float(loss_of(model, pairs)) == expected
    assert sum(float(loss_of(model, pairs, Shard(rank, 3))) for rank in range(3)) / 3 == expected
    assert model.mean_loss(pairs, 4) == expected


@pytest.mark.parametrize(
    ("name", "encoder", "decoder"),
    [
        ("encoder-decoder", True, True),
        ("encoder-decoder-cpu", True, True),
        ("encoder-decoder-pretrained-encoder", True, False),
        ("encoder-decoder-pretrained-decoder", False, True),
        ("encoder-decoder-scratch", False, False),
        ("encoder-decoder-bidirectional", False, False),
        ("copy-transformer", False, False),
        ("transformer-lm", None, True),
        ("transformer-lm-scratch", None, False),
    ],
)
def test_exactly_the_intended_weights_are_pretrained(name, encoder, decoder):
    base = transformers.AutoModelForCausalLM.from_pretrained(save_model("gpt2"))
    for weight in base.parameters():  # or a fresh bias, being 0, would equal the base's
        torch.nn.init.normal_(weight)
    base.save_pretrained(save_model("gpt2", "base"))
    model, _ = model_of(name, extra="base=base min_tokens=0")
    source = {key.removeprefix("transformer."): w for key, w in base.state_dict().items()}
    for key, weight in model.state_dict().items():
        half, _, rest = key.replace("transformer.", "").partition(".")
        wanted = {"encoder": encoder, "copier": False}.get(half, decoder) and "cross" not in key
        assert (rest in source and weight.equal(source[rest])) == wanted, key
    assert any("crossattention" in key for key in model.state_dict()) == (encoder is not None)
    network = model.network if encoder is None else model.decoder
    assert network.lm_head.weight is network.transformer.wte.weight
    assert encoder is None or model.encoder.wte.weight is not network.lm_head.weight


@pytest.mark.parametrize("pretrained", ["encoder", "both", "decoder"])
def test_a_pretrained_encoder_starts_with_centred_states_of_a_random_ones_size(cli, pretrained):
    base = transformers.AutoModelForCausalLM.from_pretrained(save_model("gpt2"))
    torch.nn.init.constant_(base.transformer.ln_f.weight, 15)
    torch.nn.init.constant_(base.transformer.ln_f.bias, 5)
    base.save_pretrained(save_model("gpt2", "base"))
    extra = f"base=base pretrained={pretrained} layers=0 width=0 heads=0 steps=1 learning_rate=0"
    cli(*command_for("encoder-decoder", "run", extra))
    model = load_run("run").model.eval()
    sources = [torch.tensor(pair.prompt)[None] for pair in pairs_of(model, 30)]
    states = torch.cat([model.encode(source, source >= 0)[0] for source in sources])
    assert 0.5 < states.std() < 1.01
    assert (states.mean(0).abs().max() < 0.2) == (pretrained != "decoder")


@pytest.mark.parametrize("name", RIVALS)
def test_every_weight_of_an_encoder_decoder_learns(name):
    model, _ = model_of(name)
    loss_of(model, pairs_of(model)).backward()
    assert [key for key, w in model.named_parameters() if w.grad is None or not w.grad.any()] == []


@pytest.mark.parametrize(("name", "looks_ahead"), [(n, n != RIVALS[0]) for n in RIVALS])
def test_only_a_bidirectional_encoder_looks_ahead(name, looks_ahead):
    model, _ = model_of(name)
    first, second = model.encode(torch.tensor([[5, 6, 7], [5, 6, 9]]), torch.ones(2, 3).bool())
    assert first[0].allclose(second[0], atol=1e-6) != looks_ahead


@torch.no_grad()
def test_copying_gives_a_distribution_and_an_open_gate_gives_only_source_tokens():
    model, _ = model_of("copy-transformer")
    pair, other = pairs_of(model, 2)
    batch = tensors(model.arrays([pair, other], Shard()))
    assert model.logits(batch).exp().sum(1).tolist() == pytest.approx([1] * len(batch["target"]))
    model.copier.gate.bias.fill_(100)
    possible = model.logits(batch)[: len(pair.target)].exp().sum(0) > 1e-20
    assert set(possible.nonzero().flatten().tolist()) == set(pair.prompt.tolist())


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_only_the_article_is_shortened(kind):
    model, _ = model_of("transformer-lm", kind)
    words = subwords()
    (delimiter,), opening = words.encode(["\nTL;DR:"]), [words.end] * (kind == "llama")
    article = "A long <|endoftext|> story. " * 99
    examples = [Example(Document("", article), (text,)) for text in ("It is.", "word " * 99)]
    short, long = model.framer.pairs(examples)
    room = CONTEXT - 30 - len(delimiter) - len(opening)
    assert short.prompt.tolist() == opening + words.encode([article])[0][:room] + delimiter
    assert words.end not in short.prompt[1:]
    assert short.target.tolist() == [*words.encode([" It is."])[0], words.end]
    assert long.target.tolist() == words.encode([" word" * 99])[0][:30]
    with pytest.raises(InputError, match="no room for the article"):
        model.framer.prompts([article], CONTEXT)


def test_distilgpt2_gives_the_librarys_logits(sample):
    name, recipe = require_distilgpt2(), load_recipe("transformer-lm-cpu")
    model = new_model(recipe, causal_spec(recipe.model, ()))
    model.load_pretrained()
    (pair,) = pairs_of(model, 1)
    example = sample[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, local_files_only=True)
    ids = tokenizer(
        f"{example.text}\nTL;DR: {example.references[0]}", return_tensors="pt"
    ).input_ids
    library = transformers.AutoModelForCausalLM.from_pretrained(name, local_files_only=True)
    with torch.no_grad():
        ours = model.eval().logits(tensors(model.arrays([pair], Shard())))
        torch.testing.assert_close(
            ours, library(ids).logits[0, -len(pair.target) :], rtol=1e-5, atol=1e-3
        )


def test_epochs_or_steps_whichever_is_longer(cli, sample):
    in_epoch = math.ceil(sum(len(e.references) for e in sample) / 6)
    for steps, expected in ((1, 2 * in_epoch), (2 * in_epoch + 1, 2 * in_epoch + 1)):
        extra = f"epochs=2 steps={steps} valid_articles=2"
        run = cli(*command_for("transformer-lm", f"run{steps}", extra), "--json")
        assert json.loads(run.stdout)["step"] == expected
        assert f"of {expected} " in run.stderr
    paper = load_recipe("transformer-lm").train
    assert paper.for_examples(287_113).steps == 6 * math.ceil(287_113 / paper.batch_size)
    assert paper.for_examples(2871).steps > 6 * math.ceil(2871 / paper.batch_size)


@pytest.mark.parametrize("name", ["transformer-lm", *RIVALS])
def test_it_learns_its_training_summaries(cli, monkeypatch, sample, name):
    few = tuple(replace(e, references=e.references[:1]) for e in sample[:4])
    monkeypatch.setattr("rocsumm.tasks.sample._examples", lambda: few)
    extra = "steps=100 width=32 dropout=0 learning_rate=1e-2 batch_size=4"
    cli(*command_for(name, "run", f"{extra} target_tokens=60 max_tokens=60"))
    cli("predict", "run", "--output", "out.jsonl", "--set", "coverage=0")
    assert [row["summary"] for row in read_jsonl("out.jsonl")] == [
        e.references[0] for e in sample[:4]
    ]
    said = cli("summarize", "run", "--set", "coverage=0", input=sample[0].text)
    assert said.stdout.strip() == sample[0].references[0]
    assert "reads the first 40" in said.stderr


@pytest.mark.parametrize("name", [n for n in recipe_names() if n.startswith("pretrain")])
def test_pretraining_on_own_text_gives_a_base_to_fine_tune(cli, sample, name):
    save("\r\n\r\n".join(e.text for e in sample[:20]).encode("utf-16"), "texts/a.txt")
    save("\n\n".join(e.text for e in sample[20:]), "texts/more/b.txt")
    cli(*command_for(name, "lm", "text=texts steps=30 validate_every=15 learning_rate=3e-3"))
    assert Run.open(Path("lm")).data["documents"] == len(sample)
    early, late = (r["valid.loss"] for r in read_jsonl("lm/metrics.jsonl") if "valid.loss" in r)
    assert late < early < math.log(700)
    extra = "base=lm pretrained=true layers=0 width=0 heads=0 steps=1 learning_rate=0"
    cli(*command_for("transformer-lm", "tuned", extra))
    start, tuned = checkpoints(Path("lm"))[-1], checkpoints(Path("tuned"))[-1]
    torch.testing.assert_close(start.tensors("best"), tuned.tensors("model"), rtol=0, atol=0)


def test_a_trained_run_needs_its_base_no_more(cli):
    extra = f"base={save_model('llama')} pretrained=true layers=0 width=0 heads=0 steps=2"
    command = command_for("transformer-lm", "run", extra)
    cli(*command, "--steps", 1)
    Path("llama").rename("gone")
    cli(*command, "--resume")
    cli("predict", "run", "--output", "out.jsonl")
    save("{}", "run/network.json")
    assert "network.json is damaged" in cli("predict", "run", "--output", "a", status=2).stderr


@pytest.mark.parametrize(
    ("name", "extra", "message"),
    [
        ("transformer-lm", "pretrained=true", "needs a model.base"),
        ("transformer-lm", "base=gpt2 pretrained=true", "the base's shape"),
        ("transformer-lm", "base=no/such", "ROCSUMM_OFFLINE forbids"),
        ("transformer-lm", "base=t5", "must be a causal LM"),
        ("transformer-lm", "base=bert", "must be a causal LM"),
        ("transformer-lm", "base=llama", "need a GPT-2 base"),
        ("transformer-lm", "heads=3", "multiple of model.heads"),
        ("transformer-lm", "target_tokens=2000", "no room for the article"),
        ("transformer-lm", "budget=lots", "neither a percentage"),
        ("transformer-lm", "pretrain_steps=5", "`pretrain` recipe"),
        ("transformer-lm", "min_tokens=13", "above decode.max_tokens"),
        ("transformer-lm", "coverage=1", "copy mechanism"),
        ("encoder-decoder", "base=llama layers=0 width=0 heads=0", "needs GPT-2's blocks"),
        ("pretrain", "text=''", "name the text"),
        ("pretrain", "text=absent.txt", "absent.txt: cannot read"),
        ("pretrain", "text=gpt2", "holds no text"),
        ("pretrain", "", "too few"),
        ("pretrain", "block_tokens=5000", "over the model's"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_run_behind(cli, name, extra, message):
    for kind in ("gpt2", "t5", "bert", "llama"):
        if f"={kind}" in extra:
            save_model(kind)
    save("Short.", "own.txt")
    assert message in cli(*command_for(name, "run", f"steps=1 {extra}"), status=2).stderr
    assert not Path("run/run.json").exists()


def test_weights_that_are_pickled_or_incomplete_are_refused(cli):
    import safetensors.torch

    predict = [
        "predict",
        save_model("gpt2"),
        "--prompt",
        "So:",
        "--task",
        "sample",
        "--output",
        "a",
    ]
    file = Path("gpt2/model.safetensors")
    weights = safetensors.torch.load(file.read_bytes())
    safetensors.torch.save_file({k: w for k, w in weights.items() if "ln_f" not in k}, file)
    assert "its weights lack" in cli(*predict, status=2).stderr
    file.unlink()
    torch.save(weights, "gpt2/pytorch_model.bin")
    assert "safetensors" in cli(*predict, status=2).stderr


@pytest.mark.parametrize(("part", "advice"), [("logits", "train."), ("complete", "decode.")])
def test_a_lack_of_memory_names_the_setting_to_lower(cli, monkeypatch, part, advice):
    def exhausted(*arguments):
        raise torch.cuda.OutOfMemoryError

    command = command_for("transformer-lm", "run", "steps=1")
    with monkeypatch.context() as patch:
        patch.setattr(f"rocsumm_baselines.transformer_lm.model.TransformerLM.{part}", exhausted)
        assert f"lower {advice}batch_size" in cli(*command, status=2).stderr
    assert "Finished" in cli(*command, "--resume", "--set", "decode.batch_size=8").stdout
