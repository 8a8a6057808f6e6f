"""CBA: level-wise on the concentrator's bit vectors, skipping the clusters whose rows are too short."""

import logging

from parallel_mining.counting.bit_vectors import BitCounter
from parallel_mining.counting.clusters import Clusters, concentrate
from parallel_mining.counting.tallies import Tallies
from parallel_mining.miners.dci_plan import BITS_SHARE
from parallel_mining.miners.levelwise import LevelCounter, can_grow, report, report_items
from parallel_mining.miners.problem import Problem

log = logging.getLogger("parallel_mining")


def mine(problem: Problem) -> None:
    job, n_items, min_count = problem.job, len(problem.counts), problem.question.min_count
    if not can_grow(frequent := report_items(problem), problem):
        return
    levels = LevelCounter(job, min_count)
    with job.journal.phase("concentrating"):
        rows = concentrate(job, problem.transactions.read(job), problem.new_ids, min_count)
    if not (n_rows := job.team.total(rows.n_rows)):
        return
    if frequent.length == 1:
        with job.journal.phase("counting"):
            frequent = levels.count_pairs(rows, Tallies.of_held(job, rows, problem.counts))
            report(problem, frequent, "direct", levels.n_candidates, n_rows)
    if not can_grow(frequent, problem):
        return

    with job.journal.phase("clustering"):
        clusters = Clusters(job, rows.blocks.drain())
        longest = clusters.predict_size(n_items, min_count)
        vectors = BitCounter(
            job, clusters.longest_first(), frequent.live_items(n_items), n_items, int(job.memory * BITS_SHARE)
        )
    log.info(
        "Baskets in the concentrator: %s; most items that a frequent itemset can have: %s",
        f"{n_rows:,}",
        longest,
    )
    method = "bit vectors" if problem.settings.no_clusters else "clustered bit vectors"
    while can_grow(frequent, problem) and frequent.length < longest:
        if not problem.settings.no_clusters:
            vectors.n_rows = clusters.n_rows_from(frequent.length + 1)
        with job.journal.phase("intersecting"):
            frequent = levels.count_next(vectors, frequent)
            report(problem, frequent, method, levels.n_candidates, job.team.total(vectors.n_rows))
