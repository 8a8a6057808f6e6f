"""The search for maximal itemsets, in a module of its own so that it is compiled only when wanted."""

from parallel_mining.kernels.frames import MAXIMAL, Goal, Workspace
from parallel_mining.kernels.projecting import SharedRows
from parallel_mining.kernels.search import Stack, walk
from parallel_mining.kernels.segments import Segment
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def search_maximal(
    space: Workspace, shared: SharedRows, stack: Stack, found: Segment, goal: Goal, effort: int
) -> int:
    return walk(space, shared, stack, found, Goal(MAXIMAL, goal.min_count), effort)
