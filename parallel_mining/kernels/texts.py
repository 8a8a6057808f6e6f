"""Hashing and copying labels."""

from parallel_mining.kernels.arrays import Int64s, Texts
from parallel_mining.kernels.hashing import MULTIPLIER, absorb, scramble
from parallel_mining.kernels.runs import copy_exactly
from parallel_mining.kernels.toolchain.calling import kernel


@kernel
def hash_texts(texts: Texts, hashes: Int64s) -> None:
    for text in range(len(hashes)):
        state = MULTIPLIER
        for position in range(texts.offsets[text], texts.offsets[text + 1]):
            state = scramble(absorb(state, texts.utf8[position]))
        hashes[text] = state


@kernel
def take_texts(texts: Texts, chosen: Int64s, taken: Texts) -> None:
    """Copy the chosen strings' bytes to the places that `taken.offsets` gives."""
    for number in range(len(chosen)):
        source, target = texts.offsets[chosen[number]], taken.offsets[number]
        length = taken.offsets[number + 1] - target
        copy_exactly(texts.utf8, source, source + length, taken.utf8, target)
