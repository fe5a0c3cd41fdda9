"""MeanSum (Chu and Liu, 2019), with each sentence of a story as a document.

This is MeanSum-single, the baseline of the SummAE paper's section 5.2. An LSTM language model is
pre-trained, and becomes an encoder and a decoder that auto-encode sentences. A summary is decoded
from the mean of a story's sentence states. In training it is sampled and encoded again, and its
state is pulled toward those of the sentences.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from rocsumm.tasks.documents import Document
from rocsumm_baselines.shared.batching import Arrays, Shard
from rocsumm_baselines.shared.cuda_graphs import run_branches
from rocsumm_baselines.shared.model import PRETRAIN, TRAIN, Batch, Batches, compute_dtype
from rocsumm_baselines.story_models.cross_entropy import decoder_inputs, token_loss
from rocsumm_baselines.story_models.data import SENTENCES, StoryCorpus
from rocsumm_baselines.story_models.search import beam_search
from rocsumm_baselines.story_models.settings import Data, Decoding, MeanSumSettings
from rocsumm_baselines.story_models.summarizer import StorySummarizer
from rocsumm_baselines.story_models.token_rows import masked, with_end
from rocsumm_baselines.story_models.tokenizer import END, PAD, SENTENCE, StoryTokenizer

State = tuple[Tensor, Tensor]
"""An LSTM's hidden state and its cell state, each (text, hidden)."""

_AUTO_ENCODE = "auto-encode"  # the phase after pre-training, and before the similarity loss begins


# The LSTM.


class MultiplicativeLSTM(nn.Module):
    """The multiplicative LSTM of Krause et al. (2016), which PyTorch does not have.

    Where an LSTM's gates read the hidden state h, these read (W_x x + b) * (W_h h), a product of a
    factor from the input and one from the state.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(inputs, 5 * width)  # the input's factor, then the four gates
        self.factor = nn.Linear(width, width, bias=False)
        self.gates = nn.Linear(width, 4 * width, bias=False)  # forget, input, output, candidate
        # Set the biases of the factor, the forget gate and the input gate. The layer then starts as
        # a plain LSTM that forgets little, so that its last state holds a whole sentence.
        with torch.no_grad():
            self.from_input.bias.view(5, width)[:3] = torch.tensor([[1.0], [4.0], [-1.5]])

    def forward(
        self, x: Tensor, state: State | None = None, mask: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Read `x` (text, time, embedding). Return all hidden states, and the last state.

        With a `mask` (text, time), the last state is the one after each text's last real token.
        """
        if state is None:
            zeros = x.new_zeros(len(x), self.width)
            state = (zeros, zeros)
        cell = _Cell(self)
        factors, gates = cell.project(x.transpose(0, 1))  # for all positions at once
        hidden_history = []
        cell_history = []
        for input_factor, input_gates in zip(factors.unbind(), gates.unbind(), strict=True):
            state = cell.step(input_factor, input_gates, state)
            hidden_history.append(state[0])
            cell_history.append(state[1])
        hiddens = torch.stack(hidden_history, dim=1)  # (text, time, hidden)
        if mask is None:
            return hiddens, state
        cells = torch.stack(cell_history, dim=1)
        last = mask.sum(1)[:, None, None] - 1
        return hiddens, (hiddens.take_along_dim(last, 1)[:, 0], cells.take_along_dim(last, 1)[:, 0])


class _Cell:
    """Runs a `MultiplicativeLSTM` a token at a time, with its gates ordered as in `nn.LSTMCell`.

    That order lets a GPU use PyTorch's fused kernel. Checkpoints store the gates in a different
    order, so the weights are rearranged here, once for each forward pass.
    """

    def __init__(self, lstm: MultiplicativeLSTM) -> None:
        factor_weight, gates_weight = lstm.from_input.weight.tensor_split([lstm.width])
        factor_bias, gates_bias = lstm.from_input.bias.tensor_split([lstm.width])
        self._input_to_factor = (factor_weight, factor_bias)
        self._input_to_gates = (_in_pytorch_order(gates_weight), _in_pytorch_order(gates_bias))
        self._hidden_to_factor = lstm.factor.weight
        self._product_to_gates = _in_pytorch_order(lstm.gates.weight)

    def project(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Compute the input's factor (..., hidden) and its part of the gates (..., 4 * hidden)."""
        factor = functional.linear(x, *self._input_to_factor)
        gates = functional.linear(x, *self._input_to_gates)
        return factor, gates

    def step(self, input_factor: Tensor, input_gates: Tensor, state: State) -> State:
        """Advance the state by one token, given what `project` made of that token."""
        hidden, cell = state
        product = input_factor * functional.linear(hidden, self._hidden_to_factor)
        gates = functional.linear(product, self._product_to_gates)
        if gates.is_cuda:  # the one kernel that `nn.LSTMCell` uses there
            hidden, cell, _ = torch.ops.aten._thnn_fused_lstm_cell(input_gates, gates, cell)
            return hidden, cell
        input_gate, forget_gate, candidate, output_gate = (input_gates + gates).chunk(4, dim=1)
        cell = torch.addcmul(forget_gate.sigmoid() * cell, input_gate.sigmoid(), candidate.tanh())
        return output_gate.sigmoid() * cell.tanh(), cell


def _in_pytorch_order(rows: Tensor) -> Tensor:
    forget_gate, input_gate, output_gate, candidate = rows.chunk(4)
    return torch.cat([input_gate, forget_gate, candidate, output_gate])


class _StraightThrough(torch.autograd.Function):
    """Embeds the chosen tokens, but passes back the gradient of the blend `probabilities @ table`.

    PyTorch's hard Gumbel-softmax gives the same result, but must multiply a one-hot row with the
    whole embedding table.
    """

    @staticmethod
    def forward(ctx: Any, probabilities: Tensor, table: Tensor, chosen: Tensor) -> Tensor:
        ctx.save_for_backward(table)
        return table.index_select(0, chosen)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (table,) = ctx.saved_tensors
        return gradient @ table.T, None, None


# The model.


class MeanSum(StorySummarizer):
    """An LSTM auto-encoder of sentences, which decodes a summary from the mean of their states.

    Its embeddings are frozen after pre-training.
    """

    def __init__(self, settings: MeanSumSettings, vocabulary: StoryTokenizer, data: Data) -> None:
        super().__init__(vocabulary, data)
        self.settings = settings
        self.embedding = nn.Embedding(vocabulary.size, settings.embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = MultiplicativeLSTM(settings.embedding, settings.hidden)
        self.decoder = MultiplicativeLSTM(settings.embedding, settings.hidden)
        self.output = nn.Linear(settings.hidden, vocabulary.size, bias=False)

    def token_layers(self) -> list[nn.Module]:
        return [self.embedding, self.output]

    def encode(self, tokens: Tensor) -> State:
        """Map sentences (sentence, time) to the encoder's state after each one's last token."""
        x = self.dropout(self.embedding(tokens).detach())
        state: State = self.encoder(x, mask=tokens != PAD)[1]
        return state

    def step(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        """Decode one embedded token (text, embedding). Return the next logits and the state."""
        _, state = self.decoder(x[:, None], state)
        return self.output(state[0]), state

    # Training.

    def batches(self, corpus: StoryCorpus, shard: Shard) -> Batches:
        return partial(self._batch, corpus, shard)

    def _batch(self, corpus: StoryCorpus, shard: Shard, step: int) -> tuple[str, Arrays]:
        """Return a step's phase and arrays. Each row is a sentence; a story's rows are adjacent."""
        settings = self.settings
        stories, random = corpus.batch(step)
        sentences = with_end(stories, self.data.sentence_tokens)
        arrays = shard.targets("sentence", sentences)
        if step < corpus.train.pretrain_steps:
            return PRETRAIN, arrays
        noisy = masked(sentences, settings.mask_sequences, settings.mask_tokens, random)
        arrays["sentence.input"] = shard.rows(noisy)
        if step < corpus.train.pretrain_steps + settings.similarity_delay:
            return _AUTO_ENCODE, arrays
        return TRAIN, arrays

    def end_pretraining(self) -> None:
        """Start the encoder as a copy of the decoder, which was trained as a language model."""
        self.encoder.load_state_dict(self.decoder.state_dict())

    def losses(self, phase: str, batch: Batch) -> dict[str, Tensor]:
        x = self.embedding(decoder_inputs(SENTENCE, batch["sentence.target"]))
        if phase == PRETRAIN:
            return {"sentence_lm": self._reconstruction_loss(x, None, batch)}
        state = self.encode(batch["sentence.input"])
        # `x` is detached, because the embeddings are frozen.
        branches = {"sentence": partial(self._reconstruction_loss, x.detach(), state, batch)}
        if phase != _AUTO_ENCODE:
            branches["similarity"] = partial(self._similarity_loss, state)
        return dict(zip(branches, run_branches(list(branches.values())), strict=True))

    def _reconstruction_loss(self, x: Tensor, state: State | None, batch: Batch) -> Tensor:
        """Compute the cross-entropy of the unmasked sentences, when decoded from `state`.

        `x` is the decoder's embedded input. Without a state, this is a language model's loss.
        """
        states, _ = self.decoder(self.dropout(x), state)
        return token_loss(self.dropout(states), self.output.weight, batch, "sentence")

    def _similarity_loss(self, state: State) -> Tensor:
        """Compute the mean cosine distance of a sampled summary from its story's sentences."""
        hidden = torch.unflatten(state[0], 0, (-1, SENTENCES))  # (story, sentence, hidden)
        cell = torch.unflatten(state[1], 0, (-1, SENTENCES))
        summary, mask = self.sample((hidden.mean(1), cell.mean(1)))
        _, (summary_hidden, _) = self.encoder(summary, mask=mask)
        similarity = functional.cosine_similarity(summary_hidden[:, None], hidden.detach(), dim=2)
        return self.settings.similarity_weight * (1 - similarity.mean())

    def sample(self, state: State) -> tuple[Tensor, Tensor]:
        """Sample a summary from each state, by a straight-through Gumbel-softmax.

        The result is its embedded tokens (story, time, embedding), through which gradients pass,
        and a mask (story, time) that is true up to and including its first END.
        """
        table = self.embedding.weight.detach().to(compute_dtype(self.embedding.weight))
        cell = _Cell(self.decoder)
        x = table[SENTENCE].expand(len(state[0]), -1)
        embedded = []
        tokens = []
        for _ in range(self.settings.summary_tokens):
            state = cell.step(*cell.project(x), state)
            logits = self.output(state[0])
            # Minus the logarithm of an exponential variable is Gumbel noise.
            noisy = logits - torch.empty_like(logits, dtype=torch.float32).exponential_().log_()
            token = noisy.argmax(1)
            probabilities = (noisy / self.settings.temperature).softmax(1)
            x = _StraightThrough.apply(probabilities, table, token)  # type: ignore[no-untyped-call]
            tokens.append(token)
            embedded.append(x)
        is_end = (torch.stack(tokens, dim=1) == END).long()
        ends_before = is_end.cumsum(1) - is_end
        return torch.stack(embedded, dim=1), ends_before == 0

    # Summarizing.

    def generate(self, documents: Sequence[Document], decoding: Decoding) -> list[list[int]]:
        """Decode each document's summary from the mean of its sentences' states."""
        sentences: list[str] = []
        counts = []
        for document in documents:
            document_sentences = document.sentences or ("",)
            sentences.extend(document_sentences)
            counts.append(len(document_sentences))
        hidden, cell = self.encode(self.tokenized(sentences, self.data.sentence_tokens))

        def mean_for_each_beam(states: Tensor) -> Tensor:
            means = torch.stack([group.mean(0) for group in torch.split(states, counts)])
            return means.repeat_interleave(decoding.beams, dim=0)

        def step(tokens: Tensor, state: State) -> tuple[Tensor, State]:
            return self.step(self.embedding(tokens), state)

        start = (mean_for_each_beam(hidden), mean_for_each_beam(cell))
        texts = [document.text for document in documents]
        sources = self.tokenized(texts, self.data.paragraph_tokens)
        return beam_search(step, start, SENTENCE, sources, self.vocabulary, decoding)
