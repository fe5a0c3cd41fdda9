"""What `submission.toml` holds. It holds no score: every number is derived from predictions."""

import datetime
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

FORMAT = 1
METADATA = "submission.toml"
README = "README.md"


@dataclass(frozen=True)
class SubmittedRun:
    file: str
    split: str
    seed: int = 0
    budget: str = ""
    fingerprint: str = ""
    """Of the training subset, as `rocsumm data subset` prints it."""
    partial: bool = False
    """Whether the training data came from a partial copy of the corpus."""

    @property
    def setting(self) -> tuple[str, str, bool]:
        """Runs that share this are seeds of one row on the board."""
        return self.split, self.budget, self.partial

    @property
    def identity(self) -> tuple[str, str, bool, int]:
        return (*self.setting, self.seed)


@dataclass(frozen=True)
class Submission:
    name: str
    track: str
    runs: tuple[SubmittedRun, ...]
    authors: tuple[str, ...] = ()
    date: datetime.date | None = None
    description: str = ""
    parameters: int | None = None
    pretraining: str = ""
    training_data: str = ""
    validation_labels: int | None = None
    """How many validation documents' references were used to tune or to stop."""
    compute: str = ""
    command: str = ""
    links: Mapping[str, str] = field(default_factory=dict)

    def to_toml(self) -> str:
        import tomli_w

        content = {key: value for key, value in asdict(self).items() if value is not None}
        runs = [
            {key: value for key, value in run.items() if value or key == "seed"}
            for run in content.pop("runs")
        ]
        tables = "".join(f"\n[[runs]]\n{tomli_w.dumps(run)}" for run in runs)
        return tomli_w.dumps({"format": FORMAT, **content}) + tables
