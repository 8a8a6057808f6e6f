"""Adding a level to a prefix tree, with its perfect extensions as optional nodes."""

from parallel_mining.kernels.arrays import Int32s, Int32Table, Int64s
from parallel_mining.kernels.segments import Segment, write_node
from parallel_mining.kernels.toolchain.calling import inline, kernel


@inline
def begins_with(itemset: Int32s, prefix: Int32s) -> bool:
    differences = 0
    for position in range(len(prefix)):
        differences |= itemset[position] ^ prefix[position]
    return not differences


@kernel
def hang_level(
    above: Segment, parents: Int32Table, level: Int32Table, counts: Int64s, path: Int32s, grown: Segment
) -> int:
    """Hang a level below its `parents`, the counted, required nodes of `above`. Returns the number of nodes.

    Only the level's own nodes have counts. Those of perfect extensions are then cleared in `counts`.
    """
    n_nodes = n_written = parent = stop = 0
    for node in range(len(above.counts)):
        depth, count = above.tree.depths[node], above.counts[node]
        path[depth], n_written = above.tree.items[node], min(n_written, depth)
        if count == 0 or path[depth] < 0:
            continue
        start = stop
        while stop < len(level) and begins_with(level[stop], parents[parent]):
            stop += 1
        parent += 1
        while start < stop and n_written <= depth:
            write_node(grown, n_nodes, n_written, path[n_written], 0)
            n_nodes, n_written = n_nodes + 1, n_written + 1
        for row in range(start, stop):
            if counts[row] == count:
                write_node(grown, n_nodes, depth + 1, ~level[row, level.shape[1] - 1], count)
                n_nodes, depth, counts[row] = n_nodes + 1, depth + 1, 0
        for row in range(start, stop):
            if counts[row]:
                write_node(grown, n_nodes, depth + 1, level[row, level.shape[1] - 1], counts[row])
                n_nodes += 1
    return n_nodes
