"""What a miner is asked, and what it notes about each level on the way."""

from typing import NamedTuple

from parallel_mining.kernels.segments import ANY_LENGTH


class Question(NamedTuple):
    """The itemsets of `shortest` to `longest` items that at least `min_count` rows hold."""

    min_count: int
    shortest: int = 1
    longest: int = ANY_LENGTH


class LevelNote(NamedTuple):
    """`rows` is how many were still in play. The search takes all remaining levels at once, and has one note."""

    length: int
    method: str
    candidates: int | None
    frequent: int | None
    rows: int
