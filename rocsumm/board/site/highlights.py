"""The summary on a board's page: each group's leader, and the scores to compare it with.

The page calls one system above, below or level with another only on the basis of a
`PairwiseResult`, so that it agrees with the tests on the system's own page.
"""

from dataclasses import dataclass
from statistics import median

from rocsumm.board.leaderboard import Board, Group, PairwiseResult
from rocsumm.board.review import REFUSED_FLAGS
from rocsumm.scoring.baselines.registry import why_no_rank
from rocsumm.scoring.system import System

_PEOPLE = "human_average"
_EXAMPLE_WORDS = 70
_CONTEXT_TITLES = {
    "submission": "Entries with no rank",
    "human": "People",
    "baseline": "Baselines with no rank",
    "oracle": "Oracle",
    "control": "Controls",
}


@dataclass(frozen=True)
class Leader:
    """The best system of one ranked group, with the tests that show how clear its lead is."""

    group: Group
    entry: System | None
    """The best system that `Board.may_lead` allows, if there is one."""
    tests: list[PairwiseResult]
    """Its tests against the next system of its group and `Highlights.yardstick`, where possible."""
    passed_over: int
    """How many systems of the group score higher, but were skipped as not known to be fluent."""


@dataclass(frozen=True)
class Highlights:
    """The figures in the line above a board, and in the cards below it."""

    leaders: list[Leader]
    people: System | None
    """The row `human_average`, if the board has it."""
    control: System | None
    """The best control (a built-in rule that games the score) that would pass as an entry."""
    yardstick: System | None
    """The row that each leader is compared with: `human_average`, or else `lead_3`, or None."""
    best: System | None
    """The leader with the highest score."""
    margin: float
    """Half the median width of the systems' 95% intervals."""
    example: int | None
    """The row of a short document to show, or None if the texts are not ours to publish."""


@dataclass(frozen=True)
class ContextGroup:
    """The rows of one kind that have no rank. The board folds them away under their title."""

    kind: str
    title: str
    reason: str
    """Why they have no rank."""
    entries: list[System]


def highlights(board: Board) -> Highlights:
    """Collect a board's headline facts: each group's leader, and the scores to compare it with."""
    built_in = {entry.folder: entry for entry in board.scored if not entry.submission}
    yardstick = built_in.get(_PEOPLE) or built_in.get("lead_3")
    leaders = [_leader(board, group, yardstick) for group in board.groups]
    named = [leader.entry for leader in leaders if leader.entry]
    intervals = (result.interval(board.metric) for result in board.scored.values())
    return Highlights(
        leaders=leaders,
        people=built_in.get(_PEOPLE),
        control=_best_control(board),
        yardstick=yardstick,
        best=max(named, key=board.score, default=None),
        margin=median(high - low for low, high in intervals) / 2,
        example=_short_example(board) if board.task.publish_texts else None,
    )


def context_groups(board: Board) -> list[ContextGroup]:
    """Group the rows that have no rank by their kind."""
    groups = []
    for kind, title in _CONTEXT_TITLES.items():
        entries = [entry for entry in board.context if entry.kind == kind]
        if kind == "submission":
            reason = "Each one's badge says why."
        else:
            reason = why_no_rank(kind, board.task)
        if entries:
            groups.append(ContextGroup(kind, title, reason, entries))
    return groups


def _leader(board: Board, group: Group, yardstick: System | None) -> Leader:
    for place, entry in enumerate(group.entries):
        if board.may_lead(entry):
            next_in_group = group.entries[place + 1 : place + 2]
            pairs = {pair.other: pair for pair in board.head_to_head(entry)}
            rivals = dict.fromkeys([*next_in_group, yardstick])
            tests = [pairs[rival] for rival in rivals if rival in pairs]
            return Leader(group, entry, tests, passed_over=place)
    return Leader(group, None, [], passed_over=len(group.entries))


def _best_control(board: Board) -> System | None:
    for entry in board.context:  # best first
        refused = any(flag in REFUSED_FLAGS for flag in board.scores[entry].flags)
        if entry.kind == "control" and entry in board.scored and not refused:
            return entry
    return None


def _short_example(board: Board) -> int:
    """The index of the first document of at most `_EXAMPLE_WORDS` words, or of the shortest."""
    lengths = []
    for row, example in enumerate(board.split.examples):
        lengths.append(len(example.text.split()))
        if lengths[row] <= _EXAMPLE_WORDS:
            return row
    return lengths.index(min(lengths))
