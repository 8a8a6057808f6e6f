"""Mining frequent itemsets."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from parallel_mining.api.counts import Counts, check_counts_output
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.load import require_same, transactions_of
from parallel_mining.api.mining_options import MiningOptions
from parallel_mining.api.thresholds import Share
from parallel_mining.cluster.job import Job
from parallel_mining.data.transactions import Transactions
from parallel_mining.miners.checkpoint import Checkpoint
from parallel_mining.miners.inquiry import Inquiry
from parallel_mining.miners.problem import LevelNote
from parallel_mining.miners.top_k import top_count
from parallel_mining.patterns.overview import commonest_items
from parallel_mining.patterns.result import Result
from parallel_mining.patterns.totals import totals_by_length
from parallel_mining.patterns.units import in_rows, row_weight

# Past this many, the totals by length are themselves a large computation on very long numbers.
MOST_ITEMSETS_BY_LEVEL = 2**256
# The data is known by its fingerprint, and the threshold by its count.
FREE_ON_RESUMING = ("input", "fingerprint", "min_support", "max_itemsets")


def mine(
    data: Any,
    min_support: Share | None = None,
    *,
    min_count: int | None = None,
    top_k: int | None = None,
    target: str = "all",
    min_length: int | None = None,
    max_length: int | None = None,
    include: Any = None,
    exclude: Any = None,
    algorithm: str = "auto",
    plan: str | None = None,
    switch_level: int | None = None,
    no_clusters: bool = False,
    concentrator: str | os.PathLike[str] | None = None,
    negative_border: str | os.PathLike[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    count_only: bool = False,
    max_itemsets: int | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    comm: Any = None,
    **reader_options: Any,
) -> Itemsets:
    """Find every itemset that enough baskets hold, with its exact count.

    Args:
        data: What `load` returns or accepts; `reader_options` go to it.
        min_support: The least share of the baskets, such as 0.01 or "1%". Give this, `min_count` or `top_k`.
        min_count: The least number of baskets.
        top_k: How many of the commonest itemsets to find. Those that tie with the last are kept too.
        target: "all"; "closed" (no superset has the same count); "maximal" (no superset is frequent); or
            "generators" (no subset has the same count). Lengths and items filter these; they do not redefine them.
        min_length: The fewest items in an itemset.
        max_length: The most; there is no limit by default.
        include: An item, or several, that every itemset must hold.
        exclude: An item, or several, that none may hold.
        algorithm: "auto", "dci", "armor", "cba", "apriori" or "fpgrowth".
        plan: Forces DCI's way of intersecting: "rows" stay split, or the "search" is split.
        switch_level: Forces the level at which DCI stops counting directly.
        no_clusters: Makes CBA scan its whole concentrator at every level, for comparison.
        concentrator: A file for CBA's concentrator. It is built, or reused at the same or a higher support.
        negative_border: A file for the infrequent itemsets all of whose subsets are frequent, with their counts.
        checkpoint: A folder in which progress is saved. The same call resumes, on any ranks and threads.
        count_only: Keep the totals alone.
        max_itemsets: Stop with `LimitError` past this many. By default a result of any size is returned,
            as it is held unexpanded, and listing it is refused past one billion.
        memory: Working memory for each rank, such as "512M". What does not fit goes to scratch space.
        threads: Threads for each rank; by default its cores.
        comm: An mpi4py communicator. The call is then collective, and every rank passes the same data.
    """
    keywords = dict(locals())
    job = Job.start(comm, threads, memory)
    with job.team.together():
        options = MiningOptions.among(keywords)
        return Itemsets(mine_result(job, data, options, reader_options))


def transactions_to_mine(
    job: Job, data: Any, options: MiningOptions, reader_options: dict[str, Any]
) -> Transactions:
    """The baskets, or the concentrator that stands in for them. Collective."""
    with job.journal.phase("loading"):
        if options.concentrator is None:
            return transactions_of(data, job, **reader_options)
        from parallel_mining.api.concentrator import concentrator_of

        return concentrator_of(data, options.concentrator, options.threshold, job, reader_options)


def mine_result(
    job: Job, data: Any, options: MiningOptions, reader_options: dict[str, Any], needs_digest: bool = True
) -> Result:
    """Collective. A digest is only worked out during the run if it is needed and the itemsets are not kept."""
    if options.negative_border is not None and job.team.is_root:
        check_counts_output(options.negative_border)
    transactions = transactions_to_mine(job, data, options, reader_options)
    catalogue = transactions.catalogue
    question = options.question(catalogue.n_rows)
    parameters = _parameters(transactions, options)
    require_same(job, (parameters | {"input": None}, options.settings, options.checkpoint is None))

    include = catalogue.labels.ids_of(options.include, "--include")
    exclude = catalogue.labels.ids_of(options.exclude, "--exclude")
    with_digest = options.count_only and needs_digest
    with _checkpoint(job, options, parameters, with_digest) as checkpoint:
        inquiry = Inquiry(job, transactions, options.target, include, exclude)
        if top_k := options.top_k:
            parameters["min_count"] = checkpoint.pinned(
                "min_count", lambda: top_count(inquiry, question, top_k)
            )
            question = question._replace(min_count=parameters["min_count"])
        collector, parameters["algorithm"], notes, problem = inquiry.answer(
            question,
            options.algorithm,
            options.settings,
            most_itemsets=None if options.count_only else options.max_itemsets,
            keep=not options.count_only,
            with_digest=with_digest,
            checkpoint=checkpoint,
        )
    result = collector.finish(catalogue.n_rows, parameters)
    result.transactions = transactions
    if problem.border and options.negative_border is not None:
        with job.journal.phase("writing the border"):
            Counts(job, catalogue.labels, catalogue.n_rows, problem.border.batches).save(
                options.negative_border
            )
    result.stats = stats_of(job, result, notes) | problem.details
    result.stats["commonest_items"] = commonest_items(catalogue.labels, catalogue.item_counts, parameters)
    return result


def _checkpoint(
    job: Job, options: MiningOptions, parameters: dict[str, Any], with_digest: bool
) -> AbstractContextManager[Checkpoint]:
    if options.checkpoint is None:
        return nullcontext(Checkpoint())
    from parallel_mining.export.checkpoint import checkpoint_in

    asked = parameters | options.settings._asdict()
    flags = {f"--{name.replace('_', '-')}": asked[name] for name in asked if name not in FREE_ON_RESUMING}
    identity = {"data": parameters["fingerprint"], **flags, "--stats with --count-only": with_digest}
    return checkpoint_in(options.checkpoint, job, identity)


def _parameters(transactions: Transactions, options: MiningOptions) -> dict[str, Any]:
    return {
        "input": transactions.name,
        "fingerprint": transactions.catalogue.fingerprint,
        "min_count": options.threshold.count_of(len(transactions)),
        "min_support": None if options.threshold.support is None else float(options.threshold.support),
        "top_k": options.top_k,
        "min_length": options.min_length,
        "max_length": options.max_length,
        "include": options.include or None,
        "exclude": options.exclude or None,
        "algorithm": options.algorithm,
        "target": options.target,
        "count_only": bool(options.count_only),
        "max_itemsets": options.max_itemsets,
    }


def stats_of(job: Job, result: Result, notes: list[LevelNote]) -> dict[str, Any]:
    totals = totals_by_length(result.shapes).items() if result.n_itemsets <= MOST_ITEMSETS_BY_LEVEL else None
    if notes and notes[-1].frequent is None and totals is not None:
        notes = _with_totals(notes, dict(totals), result.parameters.get("min_length") or 1)
    return {
        "transactions": result.n_rows // row_weight(result.parameters),
        "min_count": in_rows(result.parameters["min_count"], result.parameters),
        "itemsets": result.n_itemsets,
        "itemsets_by_length": list(map(list, totals or [])),
        "algorithm": result.parameters["algorithm"],
        "ranks": job.team.size,
        "threads": job.threads,
        "memory": job.memory,
        "passes": job.journal.passes,
        "levels": [note._asdict() for note in notes],
        "phases": job.journal.phases(),
    }


def _with_totals(notes: list[LevelNote], totals: dict[int, int], shortest: int) -> list[LevelNote]:
    """A miner that leaves perfect extensions unexpanded does not know the levels' sizes, or the last levels."""
    last = notes[-1]
    later = [last._replace(length=length, candidates=None) for length in totals if length > last.length]
    return [
        note._replace(frequent=totals.get(note.length, 0))
        if note.frequent is None and note.length >= shortest
        else note
        for note in (*notes, *later)
    ]
