"""Apriori: join and prune a level into candidates, and count these in one scan of all the rows."""

from parallel_mining.counting.scans import ScanCounter
from parallel_mining.miners.levelwise import LevelCounter, can_grow, report, report_items
from parallel_mining.miners.problem import Problem


def mine(problem: Problem) -> None:
    job, frequent = problem.job, report_items(problem)
    levels = LevelCounter(job, problem.question.min_count)
    scans = ScanCounter(job, problem.transactions, problem.new_ids, len(problem.counts))
    while can_grow(frequent, problem):
        with job.journal.phase("counting"):
            frequent = (
                levels.count_pairs(scans) if frequent.length == 1 else levels.count_next(scans, frequent)
            )
            report(problem, frequent, "scans", levels.n_candidates, scans.n_rows)
