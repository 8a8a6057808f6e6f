"""The shape of a piece of a result, and what can be summed over it without listing its itemsets."""

from typing import NamedTuple

from parallel_mining.kernels.arrays import Int32s, Int64s, Int64Table, Tree
from parallel_mining.kernels.intrinsics import WORD_BITS, multiply_high, popcount, shift_right
from parallel_mining.kernels.toolchain.calling import inline, kernel

ANY_LENGTH = 2**31 - 1
DIGEST_BITS = 61
DIGEST_PRIME = 2**DIGEST_BITS - 1


class Segment(NamedTuple):
    """Itemsets as a prefix tree in which perfect extensions stay unexpanded.

    A node stands for the itemsets made of its own item, its required ancestors and any choice of its
    optional ones (stored as `~item`), as far as their lengths lie from `shortest` to `longest`. They all have
    the node's count. A node of count 0 is a stem: it only leads to other nodes.
    """

    tree: Tree
    counts: Int64s
    shortest: int
    longest: int

    def between(self, start: int, stop: int) -> Segment:
        (depths, items), nodes = self.tree, slice(start, stop)
        return self._replace(tree=Tree(depths[nodes], items[nodes]), counts=self.counts[nodes])


@inline
def write_node(found: Segment, node: int, depth: int, item: int, count: int) -> None:
    found.tree.depths[node], found.tree.items[node], found.counts[node] = depth, item, count


@inline
def own_item(stored: int) -> int:
    """A node's item, whether or not it is optional."""
    return ~stored if stored < 0 else stored


@inline
def tally_nodes(
    segment: Segment, n_optional_above: Int32s, tally: Int64Table, is_low: bool
) -> tuple[int, int]:
    depths, items = segment.tree
    most_required = most_optional = optional_depths = n_optional_above[0] = 0
    for node in range(len(depths)):
        depth, is_optional = depths[node], items[node] < 0
        if is_low:
            optional_depths &= (1 << depth) - 1
            n_optional = popcount(optional_depths)
            optional_depths |= is_optional << depth
        else:
            n_optional = n_optional_above[depth]
            n_optional_above[depth + 1] = n_optional + is_optional
            most_required, most_optional = (
                max(most_required, depth + 1 - n_optional),
                max(most_optional, n_optional),
            )
        n_required = depth + 1 - n_optional
        if depth + 1 < segment.shortest or n_required > segment.longest:
            segment.counts[node] = 0
        if is_low or (n_required < tally.shape[0] and n_optional < tally.shape[1]):
            tally[n_required, n_optional] += segment.counts[node] != 0
    return most_required + 1, most_optional + 1


@kernel
def tally_shapes(
    segment: Segment, height: int, n_optional_above: Int32s, tally: Int64Table
) -> tuple[int, int]:
    """Count the nodes by their numbers of required items (their own included) and of optional ones.

    Nodes with no itemset of an allowed length become stems. Returns the shape that `tally` must grow to. A low
    tree goes three times as fast, since a word of flags holds its path and it cannot outgrow the tally.
    """
    if height < min(WORD_BITS, tally.shape[0], tally.shape[1]):
        return tally_nodes(segment, n_optional_above, tally, True)
    return tally_nodes(segment, n_optional_above, tally, False)


class DigestStack(NamedTuple):
    """For each depth, sums over the ancestors' hashes.

    Column j of `by_size` sums, over the choices of j optional ancestors, the product of the hashes of these
    and of the required ones. `any_size` is the same over all choices.
    """

    n_optional: Int32s
    any_size: Int64s
    by_size: Int64Table


@inline
def reduced(value: int) -> int:
    return value - DIGEST_PRIME if value >= DIGEST_PRIME else value


@inline
def times(left: int, right: int) -> int:
    """A product modulo the Mersenne prime, where the bits above the 61st simply add to those below."""
    low = left * right
    high = multiply_high(left, right) << (64 - DIGEST_BITS) | shift_right(low, DIGEST_BITS)
    return reduced(high + (low & DIGEST_PRIME))


@inline
def choices_of_at_most(stack: DigestStack, depth: int, size: int) -> int:
    if size >= stack.n_optional[depth]:
        return stack.any_size[depth]
    total = 0
    for column in range(size + 1):
        total = reduced(total + stack.by_size[depth, column])
    return total


@kernel
def digest_segment(segment: Segment, hashes: Int64s, stack: DigestStack) -> int:
    """The sum over all itemsets of count times the product of their items' hashes, modulo the prime."""
    depths, items = segment.tree
    n_optional, any_size, by_size = stack
    any_size[0] = by_size[0, 0] = 1
    digest = 0
    for node in range(len(depths)):
        depth, is_optional, item_hash = depths[node], items[node] < 0, hashes[own_item(items[node])]
        n_required = depth + 1 - n_optional[depth]
        too_short = choices_of_at_most(stack, depth, segment.shortest - n_required - 1)
        allowed = choices_of_at_most(stack, depth, segment.longest - n_required) + DIGEST_PRIME - too_short
        digest = reduced(digest + times(times(reduced(allowed), item_hash), segment.counts[node]))

        n_optional[depth + 1] = n_optional[depth] + is_optional
        any_size[depth + 1] = times(any_size[depth], reduced(item_hash + is_optional))
        for size in range(by_size.shape[1]):
            if not is_optional:
                by_size[depth + 1, size] = times(by_size[depth, size], item_hash)
            elif size:
                with_item = times(by_size[depth, size - 1], item_hash)
                by_size[depth + 1, size] = reduced(by_size[depth, size] + with_item)
            else:
                by_size[depth + 1, size] = by_size[depth, size]
    return digest
