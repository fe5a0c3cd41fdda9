"""The `[data]` and `[model]` of a seq2seq recipe."""

from dataclasses import dataclass
from typing import ClassVar

from rocsumm.errors import InputError
from rocsumm_baselines.training.settings import one_of, ranged
from rocsumm_baselines.transformer_lm.settings import ArticleData


@dataclass(frozen=True)
class Seq2SeqData(ArticleData):
    delimiter: str = ""
    """Follows the source."""
    task: str = one_of("cnndm", "rocsumm", "sample")
    valid_articles: int = ranged(500, 0)
    """On ROCSumm these stories are held out of training. With 0, the last weights are used."""
    prefix: str = ""
    """Goes before the source. T5 expects `summarize: `."""


@dataclass(frozen=True)
class Seq2SeqSettings:
    base: str = "facebook/bart-base"
    """A hub name, a model folder or a run folder."""
    revision: str = "main"
    dropout: float = ranged(0.1, 0, 1)

    pretrained: ClassVar[bool] = True
    pretrains: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not self.base:
            raise InputError("model.base must name an encoder-decoder, such as facebook/bart-base")
