"""MeanSum (Chu and Liu, 2019), with each sentence of a story as a document.

It auto-encodes sentences, and decodes a summary from the mean of a story's states.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from rocsumm.documents import Document
from rocsumm_baselines.config.models import MeanSumSettings
from rocsumm_baselines.config.sections import Data, Decoding
from rocsumm_baselines.data.batching import Arrays, Shard, closed, masked
from rocsumm_baselines.data.stories import SENTENCES, Corpus
from rocsumm_baselines.data.tokenization import END, PAD, SENTENCE, StoryTokenizer
from rocsumm_baselines.models.cross_entropy import after, token_loss
from rocsumm_baselines.models.model import PRETRAIN, TRAIN, Batch, Batches
from rocsumm_baselines.models.story_summarizer import StorySummarizer, greedy

State = tuple[Tensor, Tensor]  # hidden and cell: (text, hidden)
_AUTO_ENCODE = "auto-encode"


class MultiplicativeLSTM(nn.Module):
    """Of Krause et al. (2016). PyTorch does not have it."""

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
        self, x: Tensor, state: State | None = None, mask: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Hidden states (text, time, hidden), and the state after each text's last real token."""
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
        if mask is not None:
            last = mask.sum(1)[:, None, None] - 1
            hidden, cell = (
                s.take_along_dim(last, 1)[:, 0] for s in (states, torch.stack(cells, 1))
            )
        return states, (hidden, cell)


class MeanSum(StorySummarizer):
    def __init__(self, settings: MeanSumSettings, vocabulary: StoryTokenizer, data: Data) -> None:
        super().__init__(settings, vocabulary, data)
        self.settings = settings
        self.embedding = nn.Embedding(vocabulary.size, settings.embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoder = MultiplicativeLSTM(settings.embedding, settings.hidden)
        self.decoder = MultiplicativeLSTM(settings.embedding, settings.hidden)  # first the LM
        self.output = nn.Linear(settings.hidden, vocabulary.size, bias=False)

    def token_layers(self) -> list[nn.Module]:
        return [self.embedding, self.output]

    def end_pretraining(self) -> None:
        self.encoder.load_state_dict(self.decoder.state_dict())

    def batches(self, corpus: Corpus, shard: Shard) -> Batches:
        return partial(self._batch, corpus, shard)

    def _batch(self, corpus: Corpus, shard: Shard, step: int) -> tuple[str, Arrays]:
        stories, random = corpus.batch(step)
        rows = closed(stories, self.data.sentence_tokens)
        targets = shard.targets("sentence", rows)
        if step < corpus.train.pretrain_steps:
            return PRETRAIN, targets
        noisy = masked(rows, self.settings.mask_sequences, self.settings.mask_tokens, random)
        early = step < corpus.train.pretrain_steps + self.settings.similarity_delay
        return _AUTO_ENCODE if early else TRAIN, targets | {"sentence.input": shard.rows(noisy)}

    def encode(self, tokens: Tensor) -> State:
        x = self.dropout(self.embedding(tokens).detach())
        state: State = self.encoder(x, mask=tokens != PAD)[1]
        return state

    def step(self, x: Tensor, state: State) -> tuple[Tensor, State]:
        """From one embedded token (text, embedding) to the next one's logits."""
        _, state = self.decoder(x[:, None], state)
        return self.output(state[0]), state

    def losses(self, phase: str, batch: Batch) -> dict[str, Tensor]:
        x = self.embedding(after(SENTENCE, batch["sentence.target"]))
        if phase == PRETRAIN:
            return {"sentence_lm": self._reconstruction(x, None, batch)}
        state = self.encode(batch["sentence.input"])
        # Detached, because the embeddings are frozen.
        losses = {"sentence": self._reconstruction(x.detach(), state, batch)}
        if phase == _AUTO_ENCODE:
            return losses
        hidden, cell = (torch.unflatten(part, 0, (-1, SENTENCES)) for part in state)
        summary, mask = self.sample((hidden.mean(1), cell.mean(1)))
        _, (summary_hidden, _) = self.encoder(summary, mask=mask)
        alike = functional.cosine_similarity(summary_hidden[:, None], hidden.detach(), dim=2)
        return losses | {"similarity": self.settings.similarity_weight * (1 - alike.mean())}

    def _reconstruction(self, x: Tensor, state: State | None, batch: Batch) -> Tensor:
        states, _ = self.decoder(self.dropout(x), state)
        return token_loss(self.dropout(states), self.output.weight, batch, "sentence")

    def sample(self, state: State) -> tuple[Tensor, Tensor]:
        """An embedded summary that gradients pass through, and which of its tokens are real."""
        table = self.embedding.weight.detach()
        x, embedded, ended = table[SENTENCE].expand(len(state[0]), -1), [], []
        for _ in range(self.settings.summary_tokens):
            logits, state = self.step(x, state)
            choice = functional.gumbel_softmax(logits.float(), self.settings.temperature, hard=True)
            x = choice @ table
            embedded.append(x)
            ended.append(choice[:, END] > 0.5)
        ends = torch.stack(ended, dim=1).long()
        return torch.stack(embedded, dim=1), ends.cumsum(1) - ends == 0  # up to its first END

    def generate(self, documents: Sequence[Document], decoding: Decoding) -> list[list[int]]:
        groups = [document.sentences or ("",) for document in documents]
        state = self.encode(
            self.tokenized([s for group in groups for s in group], self.data.sentence_tokens)
        )
        hidden, cell = (
            torch.stack([own.mean(0) for own in torch.split(part, list(map(len, groups)))])
            for part in state
        )
        return greedy(
            lambda tokens, state: self.step(self.embedding(tokens), state),
            (hidden, cell),
            SENTENCE,
            self.tokenized([document.text for document in documents], self.data.paragraph_tokens),
            self.vocabulary,
            decoding,
        )
