"""The story models' losses and search, by properties that hold whatever the weights are."""

from functools import partial
from itertools import product

import numpy as np
import pytest

from rocsumm_baselines.story_models.settings import Decoding
from tests.baselines.tiny import (
    ARCHITECTURES,
    build,
    command_for,
    moved,
    stories,
    tensors,
    torch,
    trainer_for,
    vocabulary,
    weights,
)
from tests.writing import read_jsonl

# isort: split
from rocsumm_baselines.shared.batching import Shard
from rocsumm_baselines.story_models import cross_entropy
from rocsumm_baselines.story_models.cross_entropy import softmax_sample
from rocsumm_baselines.story_models.gru import Recurrence
from rocsumm_baselines.story_models.search import beam_search
from rocsumm_baselines.story_models.tokenizer import END, MASK, SENTENCE

DECODERS = ["summae", "summae-trf-trf", "summae-plus"]
ROUNDED = Shard(few_shapes=True)


@pytest.mark.parametrize("name", [*ARCHITECTURES, "summae-trf-rnn-lm-cpp", "summae-trf-rnn-critic"])
def test_padding_changes_no_loss(name):
    model, corpus = build(name, "dropout=0")
    for step in range(3):
        found = []
        for shard in (Shard(), ROUNDED):
            torch.manual_seed(0)
            phase, arrays = model.batches(corpus, shard)(step)
            losses = model.losses(phase, tensors(arrays))
            found.append(
                (sum(a.size for a in arrays.values()), {k: v.item() for k, v in losses.items()})
            )
        assert found[0][0] < found[1][0]
        assert found[0][1] == pytest.approx(found[1][1], rel=1e-5)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_summary_does_not_depend_on_its_batch(name):
    model, decoding = build(name)[0], Decoding(max_tokens=6, no_repeat=1)
    some = stories()[:5]
    assert model.summarize(some, decoding) == model.summarize(some, decoding, batch_size=1)


@pytest.mark.parametrize("name", DECODERS)
def test_decoders_are_causal_and_equal_step_by_step(name):
    model = build(name)[0].eval()
    tokens, z = torch.randint(6, 600, (3, 9)), torch.randn(3, 24)
    whole, _ = model.decode(tokens, z)
    changed, _ = model.decode(torch.cat([tokens[:, :5], tokens[:, 5:] + 1], dim=1), z)
    torch.testing.assert_close(changed[:, :5], whole[:, :5])
    assert not torch.allclose(changed[:, 5], whole[:, 5])
    assert not torch.allclose(model.decode(tokens, -z)[0][:, -1], whole[:, -1])
    memory = None
    for position in range(9):
        state, memory = model.decode(tokens[:, position : position + 1], z, memory)
        torch.testing.assert_close(state[:, 0], whole[:, position])


def test_meansums_decoder_is_causal_and_equal_step_by_step():
    model = build("meansum")[0].eval()
    x, state = torch.randn(3, 7, 16, requires_grad=True), (torch.randn(3, 24), torch.randn(3, 24))
    whole = model.output(model.decoder(x, state)[0])
    [gradient] = torch.autograd.grad(whole[:, 3].sum(), x)
    assert gradient.abs().sum((0, 2)).bool().tolist() == [True] * 4 + [False] * 3
    for position in range(7):
        logits, state = model.step(x[:, position], state)
        torch.testing.assert_close(logits, whole[:, position])


def test_the_gru_encoder_equals_pytorchs_packed_bidirectional_gru():
    encoder = build("summae-rnn-rnn")[0].encoder
    theirs = torch.nn.GRU(16, 20, batch_first=True, bidirectional=True)
    backward = {f"{name}_reverse": w for name, w in encoder.leftward.gru.state_dict().items()}
    theirs.load_state_dict(encoder.rightward.gru.state_dict() | backward)
    x, lengths = torch.randn(3, 8, 16), torch.tensor([8, 5, 1])
    _, last = theirs(torch.nn.utils.rnn.pack_padded_sequence(x, lengths, batch_first=True))
    torch.testing.assert_close(
        encoder(x, torch.arange(8) < lengths[:, None]), torch.cat([*last], 1)
    )


@pytest.mark.parametrize("lengths", [[3, 7, 1, 7, 4], [8, 8], [1]])
def test_the_packed_gru_has_the_states_and_gradients_of_pytorchs(lengths):
    torch.manual_seed(0)
    recurrence, lengths = Recurrence(11, 9), torch.tensor(lengths)
    x = torch.randn(len(lengths), 8, 6, requires_grad=True)
    z = torch.randn(len(lengths), 5, requires_grad=True)
    is_real = (torch.arange(8) < lengths[:, None])[:, :, None]
    theirs = recurrence.conditioned(x, z)[0] * is_real
    ours = recurrence.conditioned_packed(x, z, lengths)
    torch.testing.assert_close(ours, theirs)
    leaves, direction = (x, z, *recurrence.parameters()), torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(s, leaves, direction) for s in (ours, theirs)))


@pytest.mark.parametrize("name", ["summae", "summae-rnn-rnn", "summae-plus"])
@pytest.mark.parametrize("rows", [1, 3, 13])
def test_sentences_in_groups_by_length_get_the_z_of_one_batch(name, rows):
    model = build(name, "dropout=0")[0]
    texts = [sentence for story in stories() for sentence in story.sentences][:rows]
    tokens = model.tokenized(texts, 60)
    torch.testing.assert_close(model._encode_sentences(tokens), model.encode(tokens))


def test_the_fused_loss_equals_pytorchs(monkeypatch):
    monkeypatch.setattr(cross_entropy, "_CPU_LOGITS", 200)
    states, table = torch.randn(4, 6, 8, requires_grad=True), torch.randn(50, 8, requires_grad=True)
    targets = torch.randint(1, 50, (4, 6)) * (torch.arange(6) < torch.tensor([[6], [4], [2], [1]]))
    ours = cross_entropy.token_loss(
        states, table, tensors(Shard().targets("x", targets.numpy())), "x"
    )
    theirs = torch.nn.functional.cross_entropy((states @ table.T).mT, targets, ignore_index=0)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(3 * x, (states, table)) for x in (ours, theirs))
    )


def test_a_sampled_softmax_has_the_whole_ones_denominator_on_average():
    torch.manual_seed(0)
    states, table, targets = torch.randn(1, 1, 4), torch.randn(200, 4) / 2, np.array([[7]])
    random = np.random.default_rng(0)

    def loss(size):
        arrays = Shard().targets("x", targets) | softmax_sample([targets], size, 200, random)
        return cross_entropy.token_loss(states, table, tensors(arrays), "x")

    whole = -(states @ table.T).log_softmax(2)[0, 0, 7]
    torch.testing.assert_close(loss(200), whole)
    sampled = torch.stack([loss(20) for _ in range(500)])
    assert sampled.std() > 0.02
    torch.testing.assert_close(sampled.exp().mean().log(), whole, atol=0.02, rtol=0)


@pytest.mark.parametrize("name", DECODERS)
def test_embeddings_stay_tied(name):
    trainer = trainer_for(name)
    before = weights(trainer.model)
    for step in range(4):
        trainer.step(step)
    after = weights(trainer.model)
    assert [key for key, w in after.items() if vocabulary().size in w.shape] == ["embedding.weight"]
    # The last row is no token's, so only the output layer can have moved it.
    assert not after["embedding.weight"][-1].equal(before["embedding.weight"][-1])


def test_the_critics_step_moves_only_the_critic_and_no_other_step_does():
    trainer = trainer_for("summae-trf-rnn-critic")
    for step in range(6):
        before = weights(trainer.model)
        trainer.step(step)
        others = {"embedding", "encoder", "to_latent", "decoder"}
        assert moved(before, trainer.model) == ({"critic"} if step % 3 == 2 else others)


def test_the_adversarial_loss_teaches_the_encoder_to_pass_as_a_sentence():
    model, corpus = build("summae-trf-rnn-critic", "dropout=0")
    phase, arrays = model.batches(corpus, Shard())(0)
    batch = tensors(arrays)

    def verdict():
        return model.critic(model.encode(batch["paragraph.input"])).mean().item()

    before = verdict()
    model.losses(phase, batch)["adversarial"].backward()
    torch.optim.SGD(model.parameters(), 0.1).step()
    assert verdict() < before


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("summae-trf-rnn-lm", {"embedding", "decoder"}),
        ("summae", {"embedding", "decoder", "encoder", "to_latent"}),
        ("summae-trf-rnn-lm-cpp", {"embedding", "decoder", "encoder", "to_latent", "corruption"}),
        ("meansum", {"embedding", "decoder", "output"}),
    ],
)
def test_what_pretraining_trains(name, parts):
    trainer = trainer_for(name)
    before = weights(trainer.model)
    trainer.step(0)
    assert moved(before, trainer.model) == parts


def test_meansum_starts_from_two_copies_of_the_lm_with_frozen_embeddings():
    trainer = trainer_for("meansum", "learning_rate=1e-3")
    for step in range(2):
        trainer.step(step)
    before = weights(trainer.model)
    trainer.step(2)
    after = weights(trainer.model)
    assert moved(before, trainer.model) == {"encoder", "decoder", "output"}
    assert 0 < (after["encoder.gates.weight"] - before["decoder.gates.weight"]).abs().max() < 1.1e-3
    assert not after["encoder.gates.weight"].equal(after["decoder.gates.weight"])


def test_meansums_similarity_loss_can_start_late():
    model, corpus = build("meansum", "similarity_delay=2")
    batches = map(model.batches(corpus, Shard()), range(5))
    terms = [sorted(model.losses(phase, tensors(arrays))) for phase, arrays in batches]
    assert terms == [["sentence_lm"]] * 2 + [["sentence"]] * 2 + [["sentence", "similarity"]]


def test_meansums_gradient_passes_through_the_sampled_summary():
    model, corpus = build("meansum", "dropout=0")
    phase, arrays = model.batches(corpus, Shard())(2)
    model.losses(phase, tensors(arrays))["similarity"].backward()
    assert model.output.weight.grad.abs().sum() > 0  # it reaches this loss by no other way
    embedded, _ = model.sample((torch.randn(2, 24), torch.randn(2, 24)))
    gaps = (embedded.flatten(0, 1)[:, None] - model.embedding.weight).abs().amax(2)
    assert gaps.amin(1).max() < 1e-4  # whole tokens, not blends


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_tiny_model_overfits_one_batch(name):
    calm = (
        "dropout=0 mask_sequences=0 batch_size=2 learning_rate=1e-2 embedding=32 pretrain_steps=0"
    )
    extra = "hidden=48 summary_tokens=2" if name == "meansum" else "gru_width=48 shuffle=0"
    trainer = trainer_for(name, f"{calm} {extra}", size=2)
    for step in range(500 if name == "summae" else 170):
        trainer.step(step)
        losses = trainer.take_losses()
    assert losses["sentence"] < 0.5
    if name != "meansum":
        assert [trainer.model.reconstruct(s) for s in stories()[:2]] == [
            s.text for s in stories()[:2]
        ]


@pytest.mark.parametrize("name", [*ARCHITECTURES, "summae-trf-rnn-critic-lm"])
def test_bf16_follows_fp32(name):
    histories = []
    for bf16 in (False, True):
        trainer = trainer_for(name, "dropout=0")
        trainer.bf16 = bf16
        for step in range(5):
            trainer.step(step)
        histories.append(trainer.take_losses())
    assert histories[0] != histories[1]
    assert histories[0] == pytest.approx(histories[1], rel=0.02, abs=0.02)


def test_decoding_options():
    words = vocabulary()
    [[the], [she], [stop]] = [*words.encode(["the", "She"]), words.stops[:1]]

    def decode(preferences, source=(END,), **options):
        logits = torch.zeros(1, words.size)
        logits[0, [MASK, *preferences]] = torch.arange(len(preferences) + 1, 0, -1.0)
        decoding = Decoding(max_tokens=4, **options)
        return beam_search(
            lambda *_: (logits, None), None, SENTENCE, torch.tensor([source]), words, decoding
        )[0]

    assert decode([the, she, END]) == [the] * 4
    assert decode([the, she, END], no_repeat=1) == [the, she]
    assert decode([the, she, END], no_repeat=2) == [the, the, she, the]
    assert decode([stop, the], one_sentence=True) == [stop]
    assert decode([the, stop], wrap_up=2, source=(the,) * 9, source_bonus=0.5) == [the] * 3 + [stop]
    [name] = words.encode(["Zed"])
    assert len(name) > 1
    assert decode([END], source=(*name, the, *name[1:]), lead_word=True) == name
    assert decode([the, she], source=(she, she), source_bonus=1.5) == [she, she, the, the]


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_finds_the_best_of_all_summaries(seed):
    words = vocabulary()
    choices = [END, *(ids[0] for ids in words.encode(["the", "She", "a"]))]
    torch.manual_seed(seed)
    logits = torch.full((words.size, 3, words.size), -torch.inf)  # by last token and position
    logits[:, :, choices] = 2 * torch.randn(words.size, 3, len(choices))
    sources = [[choices[1], END], [choices[2], choices[2]]]

    def score(summary, source):
        tokens, unused, total = [*summary, END][:3], [*source], 0.0
        for position, (last, token) in enumerate(zip([SENTENCE, *tokens], tokens, strict=False)):
            total += logits[last, position].log_softmax(0)[token] + 0.4 + 0.7 * (token in unused)
            if token in unused:
                unused.remove(token)
        return total

    every = [list(one) for n in range(4) for one in product(choices[1:], repeat=n)]
    decoding = Decoding(beams=40, max_tokens=3, token_bonus=0.4, source_bonus=0.7)
    found = beam_search(
        lambda tokens, position: (logits[tokens, position], position + 1),
        torch.zeros(80, dtype=torch.long),
        SENTENCE,
        torch.tensor(sources),
        words,
        decoding,
    )
    assert found == [max(every, key=partial(score, source=source)) for source in sources]


@pytest.mark.parametrize("name", ["summae", "summae-trf-trf", "meansum"])
def test_a_storys_beams_do_not_depend_on_its_batch(name, sample):
    model, decoding = build(name)[0].eval(), Decoding(beams=3, max_tokens=6, source_bonus=1.0)
    stories = [example.document for example in sample[:4]]
    alone = [model.summarize([story], decoding)[0] for story in stories]
    assert model.summarize(stories, decoding) == alone


def test_noise_on_z_changes_only_a_sentences_loss_in_training():
    def losses(noise, training):
        trainer = trainer_for("summae-trf-rnn", f"dropout=0 latent_noise={noise}")
        phase, arrays = trainer._batches[0](0)
        found = trainer.model.train(training).losses(phase, trainer._on_device(arrays))
        return found["sentence"].item(), found["paragraph"].item()

    plain, noisy = losses(0, True), losses(5, True)
    assert (noisy[0] != plain[0], noisy[1] == plain[1]) == (True, True)
    assert losses(5, False) == losses(0, False)


@pytest.mark.parametrize("start_token", ["true", "false"])
def test_z_is_the_state_of_the_first_word_unless_a_start_token_is_asked_for(start_token):
    model = build("summae", f"start_token={start_token}")[0].eval()
    for block in model.encoder.stack.blocks:  # no token hears of another
        for weight in block.attention_out.parameters():
            weight.data.zero_()
    z = model.encode(torch.tensor([[50, 60, 70], [50, 61, 71], [51, 60, 70]]))
    assert z[0].allclose(z[1])
    assert z[0].allclose(z[2]) == (start_token == "true")


@pytest.mark.parametrize(("name", "task"), [("summae", "nssp"), ("summae-trf-rnn-lm-cpp", "cpp")])
def test_a_pretraining_task_is_learned_and_its_accuracy_is_no_loss(cli, name, task):
    extra = "lm=false dropout=0 pretrain_steps=40 steps=41 log_every=20"
    cli(*command_for(name, "run", extra), "--steps", 40)
    for row in read_jsonl("run/metrics.jsonl"):
        assert row["loss"] == row[f"loss.{task}"]
        assert 0.3 < row[f"accuracy.{task}"] < 0.7
    few = "lm=false dropout=0 pretrain_steps=900 batch_size=4 learning_rate=5e-3"
    trainer = trainer_for(name, f"{few} scale_embeddings=true", size=4)
    for step in range(400):
        trainer.step(step)
        if step == 350:
            trainer.take_losses()
    assert trainer.take_losses()[f"accuracy.{task}"] > 0.75


def test_z_starts_as_small_as_in_the_authors_code():
    torch.manual_seed(0)
    model, _ = build("summae", "embedding=128 latent=256 dropout=0")
    z = model.encode(model.tokenized([story.text for story in stories()], 60))
    # After the encoder's layer norm, each of 128 inputs has variance 1, and meets a weight of 0.02.
    assert z.std().item() == pytest.approx(0.02 * 128**0.5, rel=0.15)
