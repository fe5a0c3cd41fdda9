"""An auto-encoder of sentences. A summary is decoded from the mean of a story's states."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from rocsumm.documents import Document
from rocsumm_baselines.meansum.mlstm import MultiplicativeLSTM, State
from rocsumm_baselines.meansum.settings import MeanSumSettings
from rocsumm_baselines.training.corpus import Corpus
from rocsumm_baselines.training.cross_entropy import after, token_loss
from rocsumm_baselines.training.decoding import greedy
from rocsumm_baselines.training.rows import Arrays, Share, closed, masked
from rocsumm_baselines.training.settings import Data, Decoding
from rocsumm_baselines.training.summarizer import PRETRAIN, TRAIN, Batch, Batches, Summarizer
from rocsumm_baselines.training.vocabulary import END, PAD, SENTENCE, Vocabulary

_SENTENCES = 5
_AUTO_ENCODE = "auto-encode"


class MeanSum(Summarizer):
    def __init__(self, settings: MeanSumSettings, vocabulary: Vocabulary, data: Data) -> None:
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

    def batches(self, corpus: Corpus, share: Share) -> Batches:
        return partial(self._batch, corpus, share)

    def _batch(self, corpus: Corpus, share: Share, step: int) -> tuple[str, Arrays]:
        stories, random = corpus.batch(step)
        rows = closed(stories, self.data.sentence_tokens)
        targets = share.targets("sentence", rows)
        if step < corpus.train.pretrain_steps:
            return PRETRAIN, targets
        noisy = masked(rows, self.settings.mask_sequences, self.settings.mask_tokens, random)
        early = step < corpus.train.pretrain_steps + self.settings.similarity_delay
        return _AUTO_ENCODE if early else TRAIN, targets | {"sentence.input": share.rows(noisy)}

    def encode(self, tokens: Tensor) -> State:
        x = self.dropout(self.embedding(tokens).detach())
        state: State = self.encoder(x, real=tokens != PAD)[1]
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
        hidden, cell = (torch.unflatten(part, 0, (-1, _SENTENCES)) for part in state)
        summary, real = self.sample((hidden.mean(1), cell.mean(1)))
        _, (summary_hidden, _) = self.encoder(summary, real=real)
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
