"""SummAE's batches: clean targets, noisy inputs (section 4.2) and pre-training tasks (4.3).

`stories` is always an array of token ids (story, sentence, time). A step's random draws come from
one generator, so changing their order changes every run.
"""

import numpy as np
from numpy.random import Generator

from rocsumm_baselines.shared.batching import Arrays, Rows, Shard
from rocsumm_baselines.shared.model import PRETRAIN, TRAIN
from rocsumm_baselines.story_models.cross_entropy import softmax_sample
from rocsumm_baselines.story_models.data import SENTENCES, StoryCorpus
from rocsumm_baselines.story_models.settings import SummAESettings
from rocsumm_baselines.story_models.token_rows import masked, with_end
from rocsumm_baselines.story_models.tokenizer import PAD

CRITIC = "critic"
"""The phase of a step that trains only the critic, which tells a story's z from a sentence's."""


class SummAEBatches:
    """Given a step's number, returns its phase, such as `PRETRAIN`, and one shard of its batch."""

    def __init__(self, settings: SummAESettings, corpus: StoryCorpus, shard: Shard) -> None:
        self._settings = settings
        self._corpus = corpus
        self._shard = shard
        self._fusion = SentenceFusion(corpus) if settings.fuse else None

    def __call__(self, step: int) -> tuple[str, Arrays]:
        settings = self._settings
        stories, random = self._corpus.batch(step)
        sentences = self._sentences(stories, random)
        targets = self._targets(sentences, self._paragraphs(stories), random)

        pretrain_steps = self._corpus.train.pretrain_steps
        if step < pretrain_steps:
            arrays = targets if settings.lm else {}
            if settings.nssp:
                arrays |= self._nssp(stories, random)
            if settings.cpp:
                arrays |= self._cpp(stories, random)
            return PRETRAIN, arrays

        inputs = self._noisy_inputs(sentences, stories, random)
        if settings.critic_weight and (step - pretrain_steps + 1) % settings.critic_every == 0:
            return CRITIC, inputs
        return TRAIN, inputs | targets

    def _sentences(self, stories: Rows, random: Generator) -> Rows:
        """Draw `model.sentences` of each story's sentences, in random order."""
        chosen = _random_orders(stories, random)[:, : self._settings.sentences]
        if self._fusion:
            rows = self._fusion(stories, chosen, self._settings.fuse, random)
        else:
            rows = _take_sentences(stories, chosen)
        return with_end(rows, self._corpus.data.sentence_tokens)

    def _paragraphs(self, stories: Rows) -> Rows:
        """Join each story's sentences into one sequence: (story, time)."""
        return with_end(stories.reshape(len(stories), -1), self._corpus.data.paragraph_tokens)

    def _targets(self, sentences: Rows, paragraphs: Rows, random: Generator) -> Arrays:
        """Build the arrays of the texts that the decoder must write, which have no noise."""
        targets = self._shard.targets("sentence", sentences)
        targets |= self._shard.targets("paragraph", paragraphs)
        size = self._settings.sampled_softmax
        if size:
            vocabulary_size = self._corpus.vocabulary.size
            targets |= softmax_sample([sentences, paragraphs], size, vocabulary_size, random)
        return targets

    def _noisy_inputs(self, sentences: Rows, stories: Rows, random: Generator) -> Arrays:
        """Build the encoder's inputs: some stories are shuffled, and some texts are masked."""
        settings = self._settings
        is_shuffled = random.random((len(stories), 1)) < settings.shuffle
        order = np.where(is_shuffled, _random_orders(stories, random), np.arange(SENTENCES))
        paragraphs = self._paragraphs(_take_sentences(stories, order))
        inputs = {}
        for kind, rows in (("sentence", sentences), ("paragraph", paragraphs)):
            noisy = masked(rows, settings.mask_sequences, settings.mask_tokens, random)
            inputs[f"{kind}.input"] = self._shard.rows(noisy)
        return inputs

    def _nssp(self, stories: Rows, random: Generator) -> Arrays:
        """Build the inputs of the pre-training task Next Sentence or Same Paragraph.

        Each story gives three rows: a sentence, its successor, and one of its other sentences.
        """
        first = random.integers(SENTENCES - 1, size=len(stories))
        other = random.integers(SENTENCES - 2, size=len(stories))
        other = np.where(other >= first, other + 2, other)  # skip the pair itself
        chosen = np.stack([first, first + 1, other], axis=1)
        rows = with_end(_take_sentences(stories, chosen), self._corpus.data.sentence_tokens)
        return {"nssp.input": self._shard.rows(rows)}

    def _cpp(self, stories: Rows, random: Generator) -> Arrays:
        """Build the inputs and labels of the pre-training task Corrupted Paragraph Prediction.

        About half of the stories have two neighbouring sentences swapped, and the label 1.
        """
        first = random.integers(SENTENCES - 1, size=(len(stories), 1))
        is_corrupted = np.less(random.random(len(stories)), 0.5)
        in_order = np.arange(SENTENCES)
        swapped = np.where(in_order == first, first + 1, in_order)
        swapped = np.where(in_order == first + 1, first, swapped)
        order = np.where(is_corrupted[:, None], swapped, in_order)
        return {
            "cpp.input": self._shard.rows(self._paragraphs(_take_sentences(stories, order))),
            "cpp.label": self._shard.examples(is_corrupted).astype(np.float32),
        }


def _random_orders(stories: Rows, random: Generator) -> Rows:
    """Draw a permutation of each story's sentence numbers: (story, sentence)."""
    return random.random(stories.shape[:2]).argsort(axis=1)


def _take_sentences(stories: Rows, numbers: Rows) -> Rows:
    """Take the sentences with these numbers (story, k) from each story: (story, k, time)."""
    return stories[np.arange(len(stories))[:, None], numbers]


class SentenceFusion:
    """Makes longer training sentences, by joining two of a story's sentences with "and".

    A story's sentences are shorter than a summary, so alone they teach the decoder to stop early.
    This is not in the paper.
    """

    def __init__(self, corpus: StoryCorpus) -> None:
        vocabulary = corpus.vocabulary
        all_ids = np.arange(vocabulary.size)
        self._conjunction = np.array(vocabulary.encode(["and"])[0])

        # This table maps a token to itself, but the token that ends a sentence to PAD.
        self._without_stop = all_ids.copy()
        self._without_stop[vocabulary.stops] = PAD

        # This table maps a sentence's first token to the form that is more common inside a
        # sentence. So "He" becomes "he", and "Ann" stays.
        counts_inside = np.bincount(corpus.tokens[:, :, 1:].ravel(), minlength=vocabulary.size)
        id_of = {piece: id for id, piece in enumerate(vocabulary.pieces)}
        lowercase = np.array([id_of.get(p.lower(), id) for id, p in enumerate(vocabulary.pieces)])
        self._inside_form = np.where(counts_inside[lowercase] > counts_inside, lowercase, all_ids)

    def __call__(self, stories: Rows, chosen: Rows, share: float, random: Generator) -> Rows:
        """Take the `chosen` (story, k) sentences, and join a `share` of them to another sentence.

        The two keep their order in the story. Return rows (story, k, time) that may have PAD in the
        middle, which `with_end` removes.
        """
        other = (chosen + random.integers(1, SENTENCES, chosen.shape)) % SENTENCES
        is_fused = (random.random(chosen.shape) < share)[..., None]
        earlier = _take_sentences(stories, np.minimum(chosen, other))
        later = _take_sentences(stories, np.maximum(chosen, other))
        later[..., 0] = self._inside_form[later[..., 0]]
        parts = [
            np.where(is_fused, self._without_stop[earlier], _take_sentences(stories, chosen)),
            np.where(is_fused, self._conjunction, PAD),
            np.where(is_fused, later, PAD),
        ]
        return np.concatenate(parts, axis=-1)
