"""A store cut into files that may lie on different hosts' disks, in a folder of the same name on each."""

import itertools
import os
import socket
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple, NoReturn

import h5py
import numpy as np

from parallel_mining.cluster.job import Job
from parallel_mining.cluster.spool import Spool
from parallel_mining.cluster.team import Team
from parallel_mining.data import hdf5
from parallel_mining.data.basket_ids import BasketIds
from parallel_mining.data.readers.sources import shard_files
from parallel_mining.data.store import FORMAT, ROWS_PER_MARK, VERSION, Reach, Span, Store
from parallel_mining.data.store_extras import IDS
from parallel_mining.data.transactions import BLOCK_ENTRIES, Transactions
from parallel_mining.data.whole_file import whole_file
from parallel_mining.errors import InputError, OutputError
from parallel_mining.kernels.arrays import Rows

# All are open at once while they are written, and a process may usually open 1,024 files.
MOST_SHARDS = 512
SENT_SHARE = 1 / 8
NAMES = "shard-*-of-*.h5"
# What a store holds one of for each basket or entry. Everything else goes whole into every shard.
BY_BASKET = ("items", "row_lengths", "row_marks", IDS)


class Shard(Store):
    """One file. Its catalogue is that of the whole data, so its fingerprint tells where it belongs."""

    def _totals(self, file: h5py.File) -> tuple[int, int]:
        if "total_rows" not in file.attrs:
            raise InputError(
                f"{self.name} is a whole store, not a shard; give the file, or move it elsewhere"
            )
        return int(file.attrs["total_rows"]), int(file.attrs["total_entries"])


class _Sighting(NamedTuple):
    """A shard on some rank's disk."""

    path: Path
    host: str
    number: int
    family: tuple[str, int]
    n_rows: int
    n_entries: int

    def __str__(self) -> str:
        return f"{self.path} on {self.host}"


class Shards(Transactions):
    """Each shard is read once, by the ranks that can see it. A rank may see any number, or none."""

    def __init__(self, folder: str | os.PathLike[str], team: Team) -> None:
        """Collective."""
        self.name, self._folder = os.fspath(folder), Path(folder).absolute()
        views = self._survey(team)
        opener = next(rank for rank, view in enumerate(views) if view)
        own = [Shard(views[opener][0].path).catalogue] if team.rank == opener else []
        self.catalogue = team.gather(own)[opener][0]
        sightings = {seen.number: seen for view in views for seen in view}.values()
        self.n_shards = len(sightings)
        totals = sum(seen.n_rows for seen in sightings), sum(seen.n_entries for seen in sightings)
        if totals != (self.catalogue.n_rows, self.catalogue.n_entries):
            raise hdf5.damaged(self.name, "its shards do not add up")
        first = [Shard(seen.path) for seen in views[team.rank] if seen.number == 0]
        self.ids = first[0].ids if first else None
        if any(team.gather(bool(self.ids))) and not first:
            self.ids = BasketIds([0], self._refuse_ids)

    def _refuse_ids(self, _block: int) -> NoReturn:
        raise InputError(f"the basket ids of {self.name} are in shard 0; copy that to {socket.gethostname()}")

    def partition(self, job: Job) -> Iterator[Rows]:
        speeds = job.speeds(self.catalogue.n_entries)
        for reach in self.reaches(job.team):
            yield from reach.blocks(job, speeds)

    def read_on_root(self, job: Job) -> Iterable[Rows]:
        """If the root lacks some shards, all are first sent to it, each by the first rank that sees it."""
        team, views = job.team, self._survey(job.team)
        if len(views[0]) == self.n_shards:
            return super().read_on_root(job)
        job.journal.passes += 1
        senders = {seen.number: (rank, seen) for rank in reversed(range(team.size)) for seen in views[rank]}
        blocks = Spool[Rows](int(job.memory * SENT_SHARE))
        for _, (sender, seen) in sorted(senders.items()):
            own = Span(self._open(seen), range(seen.n_entries + 1)).blocks(job) if sender == team.rank else ()
            for block in team.funnel(own):
                blocks.append(block)
        return blocks

    def reaches(self, team: Team) -> list[Reach]:
        """Collective."""
        views, viewers = self._survey(team), defaultdict(list)
        for rank, view in enumerate(views):
            for seen in view:
                viewers[seen.number].append(rank)
                if seen.family[0] != self.catalogue.fingerprint:
                    raise InputError(f"{seen} has changed since it was opened")
        alike = defaultdict(list)
        for seen in views[team.rank]:
            alike[tuple(viewers[seen.number])].append(seen)
        sizes = {seen.number: seen.n_entries + 1 for view in views for seen in view}
        origins = itertools.accumulate((sizes[number] for number in sorted(sizes)), initial=0)
        files = list(itertools.starmap(range, itertools.pairwise(origins)))

        def reach(ranks: tuple[int, ...], sightings: list[_Sighting]) -> Reach:
            store_of = cache(lambda index: self._open(sightings[index]))
            return Reach(ranks, [files[seen.number] for seen in sightings], store_of)

        return list(itertools.starmap(reach, alike.items()))

    def _open(self, seen: _Sighting) -> Shard:
        shard = Shard(seen.path)
        # The shards' catalogues are alike, so one copy serves.
        shard.catalogue = self.catalogue
        return shard

    def _survey(self, team: Team) -> list[list[_Sighting]]:
        """What each rank sees, in order. Together that is every shard of one set. Collective."""
        found = (
            sorted(map(_sight, shard_files(self._folder)), key=lambda seen: seen.number)
            if team.leads_node
            else []
        )
        surveys = team.gather((team.node_ranks[0], found))
        views = [surveys[surveyor][1] for surveyor, _ in surveys]
        _require_one_whole_set(self.name, [view for _, view in surveys if view])
        return views


def _sight(path: Path) -> _Sighting:
    with hdf5.reading(path) as file:
        hdf5.require_format(file, FORMAT, VERSION)
        family = hdf5.text_attribute(file, "fingerprint"), int(file.attrs["n_shards"])
        number, host = int(file.attrs["shard"]), socket.gethostname()
        return _Sighting(path, host, number, family, len(file["row_lengths"]), len(file["items"]))


def _require_one_whole_set(name: str, views: list[list[_Sighting]]) -> None:
    if not views:
        raise InputError(f"{name} holds no shards")
    first = views[0][0]
    for view in views:
        for before, seen in zip([None, *view], view, strict=False):
            if seen.family != first.family:
                raise InputError(f"{seen} and {first} are not shards of one set; remove the foreign one")
            if before and before.number == seen.number:
                raise InputError(f"shard {seen.number} is repeated, as {before.path} and {seen}; remove one")
    n_shards = first.family[1]
    if missing := sorted(set(range(n_shards)) - {seen.number for view in views for seen in view}):
        holdings = "; ".join(
            f"{view[0].host} has {_listed([seen.number for seen in view])}" for view in views
        )
        raise InputError(f"{name} is missing {_listed(missing)} of its {n_shards}: {holdings}")


def _listed(numbers: list[int]) -> str:
    return f"shard{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


@contextmanager
def sharded_file(folder: str | os.PathLike[str], n_shards: int) -> Iterator[BinaryIO]:
    """A scratch file for a whole store, which is then cut up. No shard appears until all are written."""
    if not 1 <= n_shards <= MOST_SHARDS:
        raise InputError(f"--shards takes a number from 1 to {MOST_SHARDS}, not {n_shards}")
    folder = Path(folder)
    older = set(folder.glob(NAMES))
    if folder.is_file() or set(shard_files(folder)) - older:
        raise OutputError(f"cannot write shards to {folder}: it exists, and is not a folder of shards")
    paths = [folder / f"shard-{number}-of-{n_shards}.h5" for number in range(n_shards)]
    try:
        with tempfile.TemporaryFile(dir=folder.parent) as scratch:
            yield scratch
            folder.mkdir(exist_ok=True)
            with h5py.File(scratch, "r") as whole, ExitStack() as unfinished:
                for number, path in enumerate(paths):
                    shard = unfinished.enter_context(whole_file(path, is_one_of_many=True))
                    _write_shard(whole, shard, number, n_shards)
        for path in older - set(paths):
            path.unlink()
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror or error}") from error
    finally:
        # Succeeds only if a failure has left it empty.
        with suppress(OSError):
            folder.rmdir()


def _write_shard(whole: h5py.File, output: BinaryIO, number: int, n_shards: int) -> None:
    marks = hdf5.read_column(whole, "row_marks")
    first, last = np.searchsorted(marks, marks[-1] * np.array([number, number + 1]) // n_shards).tolist()
    marks = marks[first : None if number == n_shards - 1 else last + 1]
    rows = range(len(whole["row_lengths"]))[first * ROWS_PER_MARK : (first + len(marks) - 1) * ROWS_PER_MARK]
    with hdf5.writing(output, FORMAT, VERSION) as file:
        for name in whole.keys() - BY_BASKET:
            whole.copy(name, file)
        if number == 0 and IDS in whole:
            whole.copy(IDS, file)
        for name, span in (("items", range(marks[0], marks[-1])), ("row_lengths", rows)):
            column = hdf5.create_column(file, name, len(span), whole[name].dtype)
            for start in range(0, len(span), BLOCK_ENTRIES):
                piece = span[start : start + BLOCK_ENTRIES]
                column[start : start + len(piece)] = whole[name][piece.start : piece.stop]
        hdf5.write_column(file, "row_marks", marks - marks[0])
        totals = {"total_rows": len(whole["row_lengths"]), "total_entries": len(whole["items"])}
        hdf5.write_attributes(file, **dict(whole.attrs) | totals | {"shard": number, "n_shards": n_shards})
