"""The training data of SummAE and MeanSum: stories of five sentences, without their summaries."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from rocsumm.files.locations import DataDir, Locations
from rocsumm.tasks import get_task
from rocsumm.tasks.documents import Document, sources_fingerprint
from rocsumm_baselines.shared.batching import Rows, Sampler
from rocsumm_baselines.shared.data_module import (
    DataModule,
    Validation,
    check_training_split,
    held_out_ids,
    open_validation,
    valid_fingerprint,
)
from rocsumm_baselines.shared.model import Model
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.settings import Training
from rocsumm_baselines.story_models.settings import Data
from rocsumm_baselines.story_models.token_rows import padded
from rocsumm_baselines.story_models.tokenizer import StoryTokenizer

SENTENCES = 5
"""How many sentences a training story has, as in ROCStories."""
_MOST_HELD_OUT = 500  # training documents to validate on, if a task has no validation split


def as_stories(sentences: Sequence[str]) -> list[Sequence[str]]:
    """Cut a document into stories of five sentences.

    The last story may overlap the one before it. A shorter document repeats its sentences.
    """
    if len(sentences) < SENTENCES:
        return [list(islice(cycle(sentences), SENTENCES))]
    last_start = len(sentences) - SENTENCES
    starts = [min(start, last_start) for start in range(0, len(sentences), SENTENCES)]
    return [sentences[start : start + SENTENCES] for start in starts]


class StoryCorpus:
    """The tokenised training stories. It takes bare documents, so no summary can reach a loss."""

    def __init__(
        self, documents: Sequence[Document], vocabulary: StoryTokenizer, data: Data, train: Training
    ) -> None:
        sentences: list[str] = []
        for document in documents:
            for story in as_stories(document.sentences):
                sentences.extend(story)
        rows = padded(vocabulary.encode(sentences), data.sentence_tokens - 1)  # END comes later
        self.tokens = rows.reshape(-1, SENTENCES, rows.shape[-1])  # (story, sentence, time)
        self.vocabulary = vocabulary
        self.data = data
        self.train = train.for_examples(len(self.tokens))
        self._sampler = Sampler(np.count_nonzero(self.tokens, axis=(1, 2)), train)

    def batch(self, step: int) -> tuple[Rows, np.random.Generator]:
        """Return a step's token ids (story, sentence, time), and a random generator for noise."""
        stories = self.tokens[self._sampler(step)]
        longest = np.count_nonzero(stories, axis=2).max()
        # The 1 makes these random numbers differ from those of `Sampler`, which has a 0.
        return stories[:, :, :longest], np.random.default_rng([self.train.seed, 1, step])


class StoryDataModule(DataModule):
    """A task's documents to train on, without summaries, and some with summaries to validate on."""

    recipe: Recipe[Data]
    unit = "stories"

    def __init__(self, recipe: Recipe[Data], data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        task = get_task(recipe.data.task)
        check_training_split(task)
        split_name = recipe.data.split if task.training_splits else task.supervised_split
        split = task.load(split_name, Locations.from_environment(data_dir))
        self._valid = open_validation(task, recipe.train.seed, _MOST_HELD_OUT, data_dir)
        held_out = held_out_ids(self._valid, split.name)
        self.documents = [e.document for e in split.examples if e.id not in held_out]
        self.warnings = split.warnings
        self._left_out = len(task.left_out)

    def describe(self) -> dict[str, object]:
        return {
            self.unit: len(self.documents),
            "fingerprint": sources_fingerprint(self.documents),
            "valid_fingerprint": valid_fingerprint(self._valid),
            "warnings": list(self.warnings),
            "left_out": self._left_out,
        }

    def new_vocabulary(self) -> StoryTokenizer:
        texts = (story.text for story in self.documents)
        return StoryTokenizer.learn(texts, self.recipe.data.vocabulary)

    def corpus(self, vocabulary: StoryTokenizer) -> StoryCorpus:
        return StoryCorpus(self.documents, vocabulary, self.recipe.data, self.recipe.train)

    def validate(self, model: Model) -> Validation | None:
        if self._valid is None:
            return None
        return Validation.of_summaries(model, self.recipe, self._valid)
