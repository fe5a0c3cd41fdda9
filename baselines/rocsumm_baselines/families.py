"""The kinds of model that a recipe can name. Their code is imported only to train or to run one."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rocsumm_baselines.meansum.settings import MeanSumSettings
from rocsumm_baselines.summae.settings import SummAESettings

if TYPE_CHECKING:
    from rocsumm_baselines.training.summarizer import Summarizer


@dataclass(frozen=True)
class Family:
    settings: type[Any]
    module: str
    name: str

    def model_class(self) -> "type[Summarizer]":
        found: type[Summarizer] = getattr(import_module(self.module), self.name)
        return found


FAMILIES = {
    "summae": Family(SummAESettings, "rocsumm_baselines.summae.model", "SummAE"),
    "meansum": Family(MeanSumSettings, "rocsumm_baselines.meansum.model", "MeanSum"),
}
