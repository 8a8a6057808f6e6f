"""A team over an MPI communicator.

Every collective opens with a non-blocking roll call. That lets ranks sleep while they wait, where MPI would
spin, and it is where a failed rank tells the others: they all leave with one error and nothing in flight.
"""

import itertools
import os
import pickle
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, cast

import numpy as np
from mpi4py import MPI

from parallel_mining.cluster.compact import is_worth_compacting, sum_compactly
from parallel_mining.cluster.resources import SHARED_MEMORY, format_size, free_shared_bytes
from parallel_mining.cluster.team import Team
from parallel_mining.errors import LimitError, PmineError
from parallel_mining.kernels.arrays import Array

MESSAGE, PIECE, ALARM = range(3)
FAILED = -1
# Most gathered values are this small, and travel with the roll call.
ANSWER = np.dtype([("size", np.int64), ("payload", "V120")])
# Open MPI fails on counts past 2^31, and a reduction needs a buffer as large as its message.
PIECE_BYTES = 16 << 20
EAGER_SECONDS = 0.002
NAP_SECONDS = 0.0005
TEAM_ATTRIBUTE = MPI.Comm.Create_keyval()


class MpiTeam(Team):
    def __init__(self, comm: MPI.Intracomm) -> None:
        super().__init__()
        self.rank, self.size = comm.rank, comm.size
        self._sends: list[MPI.Request] = []
        self._agreed_error: BaseException | None = None
        self._comm, duplicated = comm.Idup()
        self._wait(duplicated.Test)
        self._node = self._comm.Split_type(MPI.COMM_TYPE_SHARED)
        self.node_ranks = self._node.group.Translate_ranks(None, self._comm.group)
        self._leaders = self._comm.Split(0 if self.leads_node else MPI.UNDEFINED)

    @contextmanager
    def together(self) -> Iterator[None]:
        try:
            yield
            self._roll_call()
        except Exception as error:
            if error is self._agreed_error:
                raise
            for rank in range(self.size):
                self._send(rank, ALARM, None)
            self._give_up(error)

    def check(self) -> None:
        if self._comm.Iprobe(tag=ALARM):
            self._give_up(None)

    def gather[Value](self, value: Value) -> list[Value]:
        payload = pickle.dumps(value)
        return self._exchange(payload, self._roll_call(payload))

    def sum(self, counts: Array) -> Array:
        self._roll_call()
        for piece in _pieces(counts):
            if len(self.node_ranks) < self.size and is_worth_compacting(piece):
                sum_compactly(self, piece, self._reduce, lambda bits: self._reduce(bits, MPI.BOR))
            else:
                self._reduce(piece)
        return counts

    def _reduce(self, values: Array, operation: MPI.Op = MPI.SUM) -> Array:
        self._wait(self._comm.Iallreduce(MPI.IN_PLACE, values, operation).Test, transferring=True)
        self.bytes_sent += values.nbytes
        return values

    def funnel[Value](self, pieces: Iterable[Value]) -> Iterator[Value]:
        self._roll_call()
        if not self.is_root:
            for piece in pieces:
                self._hand_over(0, [piece])
            self._hand_over(0, [])
            return
        own, senders = iter(pieces), set(range(1, self.size))
        while True:
            own_piece = list(itertools.islice(own, 1))
            yield from own_piece
            if not own_piece and not senders:
                return
            if not own_piece:
                self._wait_unless_failed(lambda: self._comm.Iprobe(tag=PIECE))
            self.check()
            for sender in [rank for rank in senders if self._comm.Iprobe(rank, PIECE)]:
                if received := self._comm.recv(source=sender, tag=PIECE):
                    yield from received
                else:
                    senders.remove(sender)

    def deal[Value](self, pieces: Iterable[Value]) -> Iterator[Value]:
        self._roll_call()
        if self.is_root:
            for rank, piece in zip(itertools.cycle(range(self.size)), pieces):
                if rank == 0:
                    yield piece
                else:
                    self._hand_over(rank, [piece])
            for rank in range(1, self.size):
                self._hand_over(rank, [])
            return
        while True:
            self._wait_unless_failed(lambda: self._comm.Iprobe(0, PIECE))
            if not (received := self._comm.recv(source=0, tag=PIECE)):
                return
            yield from received

    @contextmanager
    def concatenated(self, pieces: Sequence[Array], dtype: Any) -> Iterator[Array]:
        lengths, leaders = zip(*self.gather((sum(map(len, pieces)), self.node_ranks[0])), strict=True)
        starts = [0, *itertools.accumulate(lengths)]
        size = max(starts[-1], 1) * np.dtype(dtype).itemsize
        # MPI would grant the window all the same, and the first rank to fill it would be killed.
        if any(self.gather(len(self.node_ranks) > 1 and size > free_shared_bytes())):
            raise LimitError(
                f"{SHARED_MEMORY} has no room for the {format_size(size)} that a node's ranks share; enlarge it, "
                "or run one rank a node with --threads"
            )
        with self._waiting():
            window = MPI.Win.Allocate_shared(size if self.leads_node else 0, comm=self._node)  # type: ignore[arg-type]
        whole = np.frombuffer(cast(memoryview, window.Shared_query(0)[0]), dtype, starts[-1])
        if pieces:
            np.concatenate(pieces, out=whole[starts[self.rank] : starts[self.rank + 1]])
        self._roll_call()
        if self.leads_node and self._leaders.size > 1:
            for rank, leader in enumerate(leaders):
                for piece in _pieces(whole[starts[rank] : starts[rank + 1]]):
                    sent = self._leaders.Ibcast(piece, root=sorted(set(leaders)).index(leader))
                    self._wait(sent.Test, transferring=True)
                    self.bytes_sent += piece.nbytes * (leader == self.rank)
        self._roll_call()
        yield whole
        # Not on failure: freeing is collective, and a thread may still be reading.
        self._roll_call()
        with self._waiting():
            window.Free()

    def post(self, rank: int, message: Any) -> None:
        self._send(rank, MESSAGE, message)

    def poll(self) -> Any:
        self.check()
        message = self._comm.improbe(tag=MESSAGE)
        return message.recv() if message else None

    def receive(self) -> Any:
        self._wait_unless_failed(lambda: self._comm.Iprobe(tag=MESSAGE))
        return self._comm.recv(tag=MESSAGE)

    def _send(self, rank: int, tag: int, value: Any) -> None:
        self._all_sent()
        self._sends.append(self._comm.issend(value, rank, tag))

    def _all_sent(self) -> bool:
        self._sends = [request for request in self._sends if not request.Test()]
        return not self._sends

    def _hand_over(self, rank: int, wrapped: list[Any]) -> None:
        """Send a piece, or an empty list for the end, and wait until it is taken: queues cannot grow."""
        self._send(rank, PIECE, wrapped)
        self._wait_unless_failed(self._all_sent)
        self.bytes_sent += _size_of(wrapped)

    def _roll_call(self, payload: bytes = b"") -> Array:
        answers = self._answers_to_roll_call(payload)
        if FAILED in answers["size"]:
            self._raise_agreed(None)
        return answers

    def _answers_to_roll_call(self, payload: bytes | None) -> Array:
        """Each rank's size and as much of its payload as fits. None says that this rank has failed."""
        answers = np.zeros(self.size, ANSWER)
        answers[self.rank] = (FAILED, b"") if payload is None else (len(payload), payload)
        self._wait(self._comm.Iallgather(MPI.IN_PLACE, answers.view(np.uint8)).Test)
        return answers

    def _exchange(self, payload: bytes, answers: Array) -> list[Any]:
        self.bytes_sent += len(payload)
        sizes = answers["size"].tolist()
        if max(sizes) <= ANSWER["payload"].itemsize:
            return list(map(pickle.loads, answers["payload"].tolist()))
        received = np.empty(sum(sizes), np.uint8)
        self._wait(self._comm.Iallgatherv(payload, (received, sizes)).Test)
        ends = itertools.accumulate(sizes, initial=0)
        return [pickle.loads(received.data[start:stop]) for start, stop in itertools.pairwise(ends)]

    def _give_up(self, error: Exception | None) -> NoReturn:
        self._answers_to_roll_call(None)
        self._raise_agreed(error)

    def _raise_agreed(self, own: Exception | None) -> NoReturn:
        """Raise the first failed rank's error, or this rank's own, once no message is under way."""
        payload = pickle.dumps((socket.gethostname(), _picklable(own)))
        reports = self._exchange(payload, self._answers_to_roll_call(payload))
        self._wait(lambda: self._discard_messages() and self._all_sent())
        all_quiet = self._comm.Ibarrier()
        self._wait(lambda: self._discard_messages() and all_quiet.Test())
        self._agreed_error = own or _first_error(reports)
        raise self._agreed_error

    def _discard_messages(self) -> bool:
        while message := self._comm.improbe():
            message.recv()
        return True

    def _wait_unless_failed(self, is_done: Callable[[], bool]) -> None:
        self._wait(lambda: is_done() or self._comm.Iprobe(tag=ALARM))
        self.check()

    def _wait(self, is_done: Callable[[], bool], transferring: bool = False) -> None:
        """Poll, napping after a moment. A transfer only advances while it is polled, so it never naps."""
        started = time.perf_counter()
        with self._waiting(transferring):
            while not is_done():
                if transferring or time.perf_counter() - started < EAGER_SECONDS:
                    os.sched_yield()
                else:
                    time.sleep(NAP_SECONDS)

    @contextmanager
    def _waiting(self, transferring: bool = False) -> Iterator[None]:
        started, cpu_at_start = time.perf_counter(), time.thread_time()
        yield
        if transferring:
            self.seconds_transferring += time.perf_counter() - started
        else:
            self.seconds_waited += time.perf_counter() - started
        self.cpu_seconds_waited += time.thread_time() - cpu_at_start


def team_kept_by(comm: MPI.Intracomm) -> MpiTeam:
    """One team a communicator, since each team takes three of the few thousand that MPI can make."""
    if comm.Get_attr(TEAM_ATTRIBUTE) is None:
        comm.Set_attr(TEAM_ATTRIBUTE, MpiTeam(comm))
    return cast(MpiTeam, comm.Get_attr(TEAM_ATTRIBUTE))


def _pieces(array: Array) -> Iterator[Array]:
    flat, step = array.reshape(-1), PIECE_BYTES // array.itemsize
    return (flat[start : start + step] for start in range(0, len(flat), step))


def _size_of(value: Any) -> int:
    """The bytes in the arrays and byte strings of a piece."""
    if isinstance(value, tuple | list):
        return sum(map(_size_of, value))
    return len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 0)


def _picklable(error: Exception | None) -> Exception | None:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(repr(error))


def _first_error(reports: list[tuple[str, Exception | None]]) -> Exception:
    """It names its host if that is not the root's, since a file or a disk may be at fault only there."""
    host, error = next((host, error) for host, error in reports if error)
    if isinstance(error, PmineError) and host != reports[0][0]:
        error.args = (f"{error} (on {host})",)
    return error
