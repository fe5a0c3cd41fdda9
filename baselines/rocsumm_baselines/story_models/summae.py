"""SummAE (Liu, Chung and Ren, 2019), whose sections and equations the comments name.

A denoising auto-encoder puts sentences and paragraphs, which are whole stories, in one space of
vectors z. The decoder's first token asks for a sentence or for a paragraph. A summary is a
paragraph's z, decoded as a sentence.

The file has the Transformer's layers, then the encoders and decoders, then the model with its
losses. Its GRU is in `gru.py`, and its batches are built in `summae_batches.py`. Checkpoints store
weights under their attributes' names, and the optimiser's state in the order in which the weights
are created, so neither may change.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from rocsumm.tasks.documents import Document
from rocsumm_baselines.shared.batching import Shard
from rocsumm_baselines.shared.cuda_graphs import run_branches
from rocsumm_baselines.shared.model import ACCURACY, PRETRAIN, Batch, Batches
from rocsumm_baselines.story_models.cross_entropy import decoder_inputs, token_loss
from rocsumm_baselines.story_models.data import StoryCorpus
from rocsumm_baselines.story_models.gru import Recurrence
from rocsumm_baselines.story_models.search import beam_search
from rocsumm_baselines.story_models.settings import Data, Decoding, SummAESettings
from rocsumm_baselines.story_models.summae_batches import CRITIC, SummAEBatches
from rocsumm_baselines.story_models.summarizer import StorySummarizer
from rocsumm_baselines.story_models.tokenizer import PAD, PARAGRAPH, SENTENCE, START, StoryTokenizer

Losses = dict[str, Tensor]
KeysAndValues = tuple[Tensor, Tensor]
"""What a Transformer block keeps of the tokens so far: two tensors (text, head, time, width)."""

FIRST_TOKEN = {"paragraph": PARAGRAPH, "sentence": SENTENCE}
"""The token that asks the decoder for each kind of text. It is beta in equation 1."""
_SMALL_STD = 0.02  # of the initial embeddings and projection to z, in the authors' code
_MOST_POSITIONS = 512  # above the 500 tokens that the settings allow a text
_LENGTH_GROUPS = 4  # a CPU encodes a batch's sentences in this many groups, to skip padding


# The Transformer's layers.


class Block(nn.Module):
    """A pre-norm Transformer block: self-attention, and then a feed-forward network."""

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        width = settings.embedding
        self.heads = settings.heads
        self.attention_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, settings.feed_forward),
            nn.ReLU(),
            nn.Linear(settings.feed_forward, width),
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(
        self, x: Tensor, mask: Tensor | None, past: KeysAndValues | None, first_only: bool = False
    ) -> tuple[Tensor, KeysAndValues]:
        """Return the new states of `x` (text, time, width), and the keys and values so far.

        With a `mask` (text, time), a token attends to all real tokens. Without one, it attends to
        those up to itself. With `past`, `x` is one new token. With `first_only`, only the first
        token's state is computed.
        """
        projected = self.attention_in(x).unflatten(2, (3, self.heads, -1))
        # Each of the three is (text, head, time, width of a head).
        queries, keys, values = (part.transpose(1, 2) for part in projected.unbind(2))
        if first_only:
            x = x[:, :1]
            queries = queries[:, :, :1]
        if past is not None:
            keys = torch.cat([past[0], keys], dim=2)
            values = torch.cat([past[1], values], dim=2)
        attended = functional.scaled_dot_product_attention(
            queries,
            keys,
            values,
            attn_mask=None if mask is None else mask[:, None, None],
            is_causal=mask is None and past is None,
        )
        x = x + self.dropout(self.attention_out(attended.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x)), (keys, values)


class Stack(nn.Module):
    """A Transformer: sinusoidal positions, blocks, and a last layer norm."""

    positions: Tensor  # (time, width)

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        width = settings.embedding
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        # As in Vaswani et al. (2017): sin and cos of position / 10,000^(2i / width).
        timescales = 10_000 ** (torch.arange(0, width, 2) / width)
        angles = torch.arange(_MOST_POSITIONS)[:, None] / timescales
        waves = torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
        self.register_buffer("positions", waves, persistent=False)

    def forward(
        self,
        x: Tensor,
        mask: Tensor | None = None,
        past: list[KeysAndValues] | None = None,
        first_only: bool = False,
    ) -> tuple[Tensor, list[KeysAndValues]]:
        """Run the blocks on `x` (text, time, width). Return the states, and the new `past`.

        `past` holds each block's keys and values so far. `Block.forward` explains the arguments.
        """
        start = past[0][0].shape[2] if past else 0  # how many tokens came before
        x = x + self.positions[start : start + x.shape[1]]
        new_past = []
        for number, block in enumerate(self.blocks):
            is_last = number == len(self.blocks) - 1
            block_past = past[number] if past else None
            x, keys_and_values = block(x, mask, block_past, first_only and is_last)
            new_past.append(keys_and_values)
        return self.norm(x), new_past


# The encoders (section 4.1). Each takes embedded tokens (text, time, embedding) and their mask
# (text, time), and returns one vector for each text (text, width).


class TransformerEncoder(nn.Module):
    """Encodes a text as a Transformer's state at its first token, or as the sum of all states."""

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.stack = Stack(settings)
        self.width = settings.embedding
        self.pooling = settings.pooling

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.stack(x, mask, first_only=self.pooling == "first")[0]
        if self.pooling == "sum":
            return _scaled_sum(states, mask)
        return states[:, 0]


class GRUEncoder(nn.Module):
    """Encodes a text as the last states of a GRU in each direction, or as the sum of all states.

    PyTorch's bidirectional GRU skips padding only in a packed sequence. That needs the lengths on
    the host, which a CUDA graph cannot record.
    """

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.rightward = Recurrence(settings.embedding, settings.gru_width)
        self.leftward = Recurrence(settings.embedding, settings.gru_width)
        self.width = 2 * settings.gru_width
        self.pooling = settings.pooling

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        last = mask.sum(1)[:, None, None] - 1  # each text's last real position: (text, 1, 1)
        mirrored = (last - torch.arange(x.shape[1], device=x.device)[:, None]).clamp_min(0)
        backwards = x.take_along_dim(mirrored, dim=1)  # reversed, with the padding still last
        states = torch.cat([self.rightward(x)[0], self.leftward(backwards)[0]], dim=2)
        if self.pooling == "sum":
            return _scaled_sum(states, mask)
        return states.take_along_dim(last, 1)[:, 0]


def _scaled_sum(states: Tensor, mask: Tensor) -> Tensor:
    """Sum a text's states and divide by sqrt(length), so the scale is similar for any length."""
    return (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True).sqrt()


# The decoders (section 4.1). They have no cross-attention, so z is all that they know of a text.
# Each takes embedded tokens and z. It returns states (text, time, embedding), and a `memory` of
# what it has read. It reads a whole text at once, or one token at a time with its last `memory`.
# Given the texts' `lengths`, it may skip their padding and return no `memory`.


class GRUDecoder(nn.Module):
    """A GRU decoder whose input at each position is the token's embedding and the text's vector z.

    The `memory` that it takes and returns is the GRU's last state (text, width).
    """

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.recurrence = Recurrence(settings.embedding + settings.latent, settings.gru_width)
        self.dropout = nn.Dropout(settings.dropout)
        has_output = settings.output_layer or settings.gru_width != settings.embedding
        self.output = nn.Linear(settings.gru_width, settings.embedding) if has_output else None

    def forward(
        self, x: Tensor, z: Tensor, memory: Any, lengths: Tensor | None
    ) -> tuple[Tensor, Any]:
        if lengths is not None:
            states = self.recurrence.conditioned_packed(x, z, lengths)
        else:
            # A GRU's state has the layer as its first axis, and the search needs the text there.
            state = None if memory is None else memory[None]
            states, last = self.recurrence.conditioned(x, z, state)
            memory = last[0]
        if self.output is not None:
            states = self.output(self.dropout(states))
        return states, memory


class TransformerDecoder(nn.Module):
    """A causal Transformer that adds a linear map of z to every token's embedding."""

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.from_latent = nn.Linear(settings.latent, settings.embedding, bias=False)
        self.stack = Stack(settings)

    def forward(
        self, x: Tensor, z: Tensor, memory: Any, lengths: Tensor | None
    ) -> tuple[Tensor, Any]:
        states, memory = self.stack(x + self.from_latent(z)[:, None], None, memory)
        return states, memory


# The model.


class SummAE(StorySummarizer):
    """The SummAE auto-encoder, with the losses for its training and pre-training.

    Its optional critic is a classifier that tells a paragraph's vector z from a sentence's.
    """

    def __init__(self, settings: SummAESettings, vocabulary: StoryTokenizer, data: Data) -> None:
        super().__init__(vocabulary, data)
        self.settings = settings
        width = settings.embedding
        latent = settings.latent
        encoder_class = GRUEncoder if settings.encoder == "gru" else TransformerEncoder
        decoder_class = GRUDecoder if settings.decoder == "gru" else TransformerDecoder

        self.embedding = nn.Embedding(vocabulary.size, width)  # also the output layer (section 5.3)
        initial_std = width**-0.5 if settings.scale_embeddings else _SMALL_STD
        nn.init.normal_(self.embedding.weight, std=initial_std)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = encoder_class(settings)
        projection = nn.Linear(self.encoder.width, latent)
        # NSSP's logit is the product of two z. From PyTorch's default weights it would start ten
        # times as large, and pre-training would first have to shrink z.
        nn.init.normal_(projection.weight, std=_SMALL_STD)
        nn.init.zeros_(projection.bias)
        self.to_latent = nn.Sequential(projection)
        if settings.latent_norm:
            self.to_latent.append(nn.LayerNorm(latent))
        self.decoder = decoder_class(settings)
        if settings.cpp:
            self.corruption = nn.Linear(latent, 1)
        if settings.critic_weight:
            hidden = settings.critic_width
            self.critic = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        if settings.bag_weight or settings.latent_skip:
            self.bag = nn.Linear(latent, width)

    def encode(self, tokens: Tensor) -> Tensor:
        """Map tokens (text, time) to z (text, latent), for sentences and paragraphs alike."""
        if self.settings.start_token:
            tokens = functional.pad(tokens, (1, 0), value=START)
        z: Tensor = self.to_latent(self.encoder(self._embed(tokens), tokens != PAD))
        return z

    def _encode_sentences(self, tokens: Tensor) -> Tensor:
        """Return `encode(tokens)`, which a CPU computes in groups of rows of like length.

        A batch has stories of like length, but about half of its sentences' rows is padding. A
        GPU gets one call, since a CUDA graph could not record groups whose shapes vary.
        """
        if not tokens.is_cpu:
            return self.encode(tokens)
        lengths = (tokens != PAD).sum(1)
        order = lengths.argsort()
        groups = [tokens[rows, : lengths[rows].max()] for rows in order.chunk(_LENGTH_GROUPS)]
        return torch.cat([self.encode(group) for group in groups])[order.argsort()]

    def decode(
        self, tokens: Tensor, z: Tensor, memory: Any = None, lengths: Tensor | None = None
    ) -> tuple[Tensor, Any]:
        """Run the decoder. Return its states (text, time, embedding), and its new `memory`.

        `memory` holds what the decoder has read so far. Pass it back to go on with the next token.
        Multiply a state by the embedding matrix to get the next token's logits. Given the texts'
        `lengths` (text,) and no `memory`, the decoder may skip their padding.
        """
        states, memory = self.decoder(self._embed(tokens), z, memory, lengths)
        if self.settings.latent_skip:
            states = states + self.bag(z)[:, None]
        return states, memory

    def _embed(self, tokens: Tensor) -> Tensor:
        scale = self.settings.embedding**0.5 if self.settings.scale_embeddings else 1.0
        x: Tensor = self.dropout(self.embedding(tokens) * scale)
        return x

    # Training.

    def batches(self, corpus: StoryCorpus, shard: Shard) -> Batches:
        return SummAEBatches(self.settings, corpus, shard)

    def losses(self, phase: str, batch: Batch) -> Losses:
        if phase == CRITIC:
            return self._critic_loss(batch)
        branches: list[Callable[[], Losses]] = []
        if phase == PRETRAIN:
            if self.settings.lm:
                branches += [partial(self._lm_loss, kind, batch) for kind in FIRST_TOKEN]
            if self.settings.nssp:
                branches.append(partial(self._nssp_loss, batch))
            if self.settings.cpp:
                branches.append(partial(self._cpp_loss, batch))
        else:
            branches += [partial(self._auto_encoding_losses, kind, batch) for kind in FIRST_TOKEN]
        losses: Losses = {}
        for branch_losses in run_branches(branches):
            losses |= branch_losses
        return losses

    def _auto_encoding_losses(self, kind: str, batch: Batch) -> Losses:
        """Compute the losses after pre-training, for one `kind`: `sentence` or `paragraph`."""
        settings = self.settings
        encode = self._encode_sentences if kind == "sentence" else self.encode
        z = encode(batch[f"{kind}.input"])
        if settings.latent_noise and kind == "sentence" and self.training:
            z = _with_noise(z, settings.latent_noise)
        losses = {kind: self._reconstruction_loss(kind, z, batch)}
        if settings.bag_weight:
            losses[f"{kind}_bag"] = self._bag_of_words_loss(kind, z, batch)
        if settings.critic_weight and kind == "paragraph":
            losses["adversarial"] = self._adversarial_loss(z)
        return losses

    def _reconstruction_loss(self, kind: str, z: Tensor, batch: Batch) -> Tensor:
        """Compute the weighted cross-entropy of decoding z back into the texts without noise.

        `kind` is `sentence` or `paragraph`. Each is one term of the SummAE paper's equation 2.
        """
        targets = batch[f"{kind}.target"]
        inputs = decoder_inputs(FIRST_TOKEN[kind], targets)
        # Skipping the padding makes shapes vary, which a GPU's CUDA graph cannot record.
        lengths = (targets != PAD).sum(1) if targets.is_cpu else None
        states, _ = self.decode(inputs, z, lengths=lengths)
        settings = self.settings
        weight = settings.sentence_weight if kind == "sentence" else settings.paragraph_weight
        return weight * token_loss(states, self.embedding.weight, batch, kind)

    def _bag_of_words_loss(self, kind: str, z: Tensor, batch: Batch) -> Tensor:
        """Compute the loss of predicting a text's tokens from its z alone, in any order.

        One distribution over the vocabulary serves all positions. This is not in the paper.
        """
        logits: Tensor = self.bag(z) @ self.embedding.weight.T  # (text, vocabulary)
        of_targets = logits.log_softmax(dim=1).gather(1, batch[f"{kind}.target"]).flatten()
        of_targets = of_targets.index_select(0, batch[f"{kind}.index"])  # without the padding
        return -self.settings.bag_weight * (of_targets * batch[f"{kind}.weight"]).sum()

    def _adversarial_loss(self, paragraph_z: Tensor) -> Tensor:
        """Compute the loss that teaches the encoder to make a paragraph's z look like a sentence's.

        The judge is the classifier `critic`, which this loss does not train (the paper's equation
        4).
        """
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        logits = torch.func.functional_call(self.critic, frozen, paragraph_z)
        return self.settings.critic_weight * binary_loss(logits, torch.zeros_like(logits))

    def _critic_loss(self, batch: Batch) -> Losses:
        """Compute the loss of the classifier `critic`, which learns what kind of text a z is from.

        Its label is 0 for a sentence and 1 for a paragraph (the paper's equation 3).
        """
        # A story's sentences are in random order, so this is a random one of each story.
        sentences = batch["sentence.input"][:: self.settings.sentences]
        with torch.no_grad():
            z = torch.stack([self.encode(sentences), self.encode(batch["paragraph.input"])])
        logits = self.critic(z)  # (2, story, 1)
        labels = torch.stack([torch.zeros_like(logits[0]), torch.ones_like(logits[1])])
        return {"critic": binary_loss(logits, labels)}

    # Pre-training (section 4.3).

    def _lm_loss(self, kind: str, batch: Batch) -> Losses:
        """Train the decoder as a language model, by reconstructing each text from z = 0."""
        z = torch.zeros(len(batch[f"{kind}.target"]), self.settings.latent, device=self.device)
        return {f"{kind}_lm": self._reconstruction_loss(kind, z, batch)}

    def _nssp_loss(self, batch: Batch) -> Losses:
        """Compute the loss and accuracy of the pre-training task Next Sentence or Same Paragraph.

        For two sentences A and B of a story, sigmoid(z_A . z_B) must say whether B directly follows
        A.
        """
        # (story, 3, latent): a sentence, its successor, and another sentence of the story.
        z = torch.unflatten(self._encode_sentences(batch["nssp.input"]), 0, (-1, 3)).float()
        # A normalised z cannot shrink, so its product would start far into the sigmoid's tails.
        scale = self.settings.latent**-0.5 if self.settings.latent_norm else 1.0
        logits = (z[:, :1] * z[:, 1:]).sum(2) * scale
        of_successor, of_other = logits.unbind(1)
        return _binary_task("nssp", torch.cat([of_successor, -of_other]))

    def _cpp_loss(self, batch: Batch) -> Losses:
        """Compute the loss and accuracy of the pre-training task Corrupted Paragraph Prediction.

        A linear classifier must tell from a story's z whether two of its sentences were swapped.
        """
        logits = self.corruption(self.encode(batch["cpp.input"]))[:, 0]
        signs = 2 * batch["cpp.label"] - 1  # 1 for a corrupted paragraph, and -1 for a whole one
        return _binary_task("cpp", logits * signs)

    # Summarizing.

    def generate(
        self, documents: Sequence[Document], decoding: Decoding, kind: str = "sentence"
    ) -> list[list[int]]:
        """Encode each document, and decode its z as a `sentence` or a `paragraph`, in token ids."""
        texts = [document.text for document in documents]
        sources = self.tokenized(texts, self.data.paragraph_tokens)
        z = self.encode(sources).repeat_interleave(decoding.beams, dim=0)

        def step(tokens: Tensor, memory: Any) -> tuple[Tensor, Any]:
            states, memory = self.decode(tokens[:, None], z, memory)
            return states[:, 0] @ self.embedding.weight.T, memory

        return beam_search(step, None, FIRST_TOKEN[kind], sources, self.vocabulary, decoding)

    @torch.no_grad()
    def reconstruct(self, document: Document) -> str:
        """Encode a document and decode it as a paragraph, to show how much of it its z holds."""
        greedy = Decoding(max_tokens=self.data.paragraph_tokens)
        [tokens] = self.eval().generate([document], greedy, "paragraph")
        return self.vocabulary.decode(tokens)


def _binary_task(name: str, margins: Tensor) -> Losses:
    """Compute a binary task's loss and accuracy. A positive margin means a correct prediction."""
    loss = binary_loss(margins, torch.ones_like(margins))
    return {name: loss, ACCURACY + name: (margins > 0).float().mean()}


def _with_noise(z: Tensor, scale: float) -> Tensor:
    """Add Gaussian noise to z (text, latent), at a strength that is drawn anew for each text.

    To summarize, the decoder gets a paragraph's z, which is unlike any sentence's. If it has seen
    only exact sentence vectors in training, it then writes non-words. This is not in the paper.
    """
    z = z.float()
    # The gradient must flow through the deviation. Otherwise the encoder tries to outgrow the
    # noise, and sentences' z grow far larger than paragraphs'.
    deviation = (z.var(dim=0, correction=0) + 1e-8).sqrt()  # (latent,)
    strength = 2 * torch.rand(len(z), 1, device=z.device)  # from 0 to 2, so 1 on average
    return z + scale * strength * deviation * torch.randn_like(z)
