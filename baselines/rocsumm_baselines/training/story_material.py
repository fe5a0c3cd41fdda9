"""Learn from stories without summaries, and validate on the annotated ones."""

from rocsumm.benchmark import Benchmark
from rocsumm.data.locations import DataDir, Locations
from rocsumm_baselines.training.corpus import Corpus, Stories
from rocsumm_baselines.training.material import Material, Validation
from rocsumm_baselines.training.model import Model
from rocsumm_baselines.training.recipe import Recipe
from rocsumm_baselines.training.vocabulary import Vocabulary


class StoryMaterial(Material):
    unit = "stories"

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        data = recipe.data
        self._stories = Stories.load(data, Locations.from_environment(data_dir))
        self._valid = Benchmark.open(
            task=data.task, split=data.validation_split, data_dir=data_dir, novelty=False
        )
        self.warnings = self._stories.warnings

    def describe(self) -> dict[str, object]:
        return self._stories.describe()

    def new_vocabulary(self) -> Vocabulary:
        texts = (story.text for story in self._stories.documents)
        return Vocabulary.learn(texts, self.recipe.data.vocabulary)

    def corpus(self, vocabulary: Vocabulary) -> Corpus:
        return Corpus(self._stories.documents, vocabulary, self.recipe.data, self.recipe.train)

    def validate(self, model: Model) -> Validation:
        return Validation.of_summaries(model, self.recipe, self._valid)
