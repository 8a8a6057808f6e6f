"""Fuzzy itemsets and rules of a table with numeric columns."""

from typing import Any

from parallel_mining.api.fuzzy_options import FuzzyOptions
from parallel_mining.api.itemsets import Itemsets
from parallel_mining.api.load import require_same
from parallel_mining.api.mine import stats_of
from parallel_mining.api.rule_options import KEYWORDS, RuleOptions
from parallel_mining.api.thresholds import Share
from parallel_mining.cluster.job import Job
from parallel_mining.counting.byte_vectors import ByteVectors, Fuzzifier
from parallel_mining.data.c_means import fit_centres
from parallel_mining.data.fuzzy_sets import FuzzySets, named
from parallel_mining.data.labels import Labels
from parallel_mining.data.readers.options import ReaderOptions
from parallel_mining.data.readers.reading import listed, shown
from parallel_mining.data.split_table import SplitTable
from parallel_mining.errors import InputError
from parallel_mining.kernels.byte_tiles import FULL
from parallel_mining.miners.fuzzy import FuzzyProblem, mine
from parallel_mining.patterns.overview import commonest_items
from parallel_mining.patterns.result import Collector, Result


def fuzzy(
    table: Any,
    min_support: Share | None = None,
    min_confidence: Share | None = None,
    *,
    min_count: int | None = None,
    sets: int = 3,
    fuzzy_sets: Any = None,
    fuzziness: float | None = None,
    min_membership: Share = 0.1,
    t_norm: str = "min",
    algorithm: str = "armor",
    max_length: int | None = None,
    max_itemsets: int | None = None,
    count_only: bool = False,
    memory: str | int | None = None,
    threads: int | None = None,
    comm: Any = None,
    **options: Any,
) -> Any:
    """Find the `Itemsets`, or with `min_confidence` the `Rules`, among items such as `age=low`.

    A row belongs to each set of a numeric column in part, so a count is a number of rows with a fraction.
    The result's `parameters["fuzzy_sets"]` has the sets' names and centres.

    Args:
        table: A table's file, a frame, or a store made from one.
        min_support: The least mean membership of an itemset, such as 0.1 or "10%". Give this or `min_count`.
        min_confidence: Make the rules that reach this.
        min_count: The least sum of an itemset's memberships.
        sets: How many sets c-means fits to each numeric column.
        fuzzy_sets: Sets for some columns, as {"age": {"names": ["young", "old"], "centres": [25, 65]}} or
            {"age": [25, 65]}; a JSON file of the same; or an earlier result, saved or not. The rest are fitted.
        fuzziness: The exponent m of c-means: 2, or that of the earlier result. Near 1 the sets are crisp.
        min_membership: A membership below this counts as 0.
        t_norm: How an itemset's memberships are joined: "min", "product" or "lukasiewicz".
        algorithm: "armor", or "apriori" for the row-by-row baseline.
        max_length: The most items in an itemset; there is no limit by default.
        max_itemsets: Stop with `LimitError` past this many.
        count_only: Keep the totals alone.
        memory: Working memory for each rank, such as "512M". What does not fit goes to scratch space.
        threads: Threads for each rank; by default its cores.
        comm: An mpi4py communicator. The call is then collective, and every rank passes the same table.
        options: Those of `load` for a table, and those of `Itemsets.rules`.
    """
    keywords = dict(locals())
    job = Job.start(comm, threads, memory)
    with job.team.together():
        of_rules = rule_keywords(options | {"min_confidence": min_confidence})
        of_reader = {name: value for name, value in options.items() if name not in KEYWORDS}
        itemsets = Itemsets(fuzzy_result(job, table, FuzzyOptions.among(keywords), of_reader))
        return itemsets.rules(**of_rules) if of_rules else itemsets


def rule_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    """Those that ask for rules, checked."""
    given = {
        name: value
        for name, value in keywords.items()
        if name in KEYWORDS and name not in ("min_support", "min_count")
        if value is not None and value is not False
    }
    if given:
        RuleOptions.of(given, FULL).required_confidence()
    return given


def fuzzy_result(job: Job, source: Any, options: FuzzyOptions, reader_options: dict[str, Any]) -> Result:
    """Collective."""
    if (reading := ReaderOptions(**reader_options)).bins != ReaderOptions.bins:
        raise InputError("fuzzy mining makes sets of a numeric column, not ranges; use --sets for --bins")
    with job.journal.phase("loading"):
        table = SplitTable(source, reading, job)
    question, support = options.mining.question(table.n_rows, FULL), options.mining.threshold.support
    parameters = {
        "input": table.name,
        "min_count": question.min_count,
        "min_support": None if support is None else float(support),
        "max_length": options.mining.max_length,
        "max_itemsets": options.mining.max_itemsets,
        "algorithm": options.algorithm,
        "target": "all",
        "count_only": bool(options.count_only),
        "row_weight": FULL,
        "t_norm": options.t_norm,
        "min_membership": options.min_membership,
        "fuzziness": options.fuzziness,
    }
    require_same(job, (parameters, options.sets, options.fuzzy_sets))
    with job.journal.phase("fitting sets"):
        sets = parameters["fuzzy_sets"] = _sets_of(job, table, options)
    with job.journal.phase("memberships"):
        fuzzifier = Fuzzifier(sets, options.fuzziness, options.min_membership, options.t_norm)
        vectors = ByteVectors(job, table, fuzzifier, question.min_count, options.algorithm == "apriori")
    keep = not options.count_only
    most_itemsets = options.mining.max_itemsets if keep else None
    collector = Collector(job, vectors.labels, most_itemsets, keep, with_digest=not keep)
    problem = FuzzyProblem(job, vectors.weights, question, collector)
    mine(problem, vectors, table.n_rows, options.algorithm)
    result = collector.finish(FULL * table.n_rows, parameters)
    result.data_labels = Labels.joined([*table.nominal_columns.values(), *map(fuzzifier.labels_of, sets)])
    result.stats = stats_of(job, result, problem.notes) | problem.details
    result.stats |= {
        "commonest_items": commonest_items(vectors.labels, vectors.weights, parameters),
        "membership_bytes": vectors.n_vectors * table.n_rows,
        "membership_bytes_held": job.team.total(vectors.blocks.bytes_held),
        "membership_bytes_spilled": job.team.total(vectors.blocks.bytes_spilled),
    }
    return result


def _sets_of(job: Job, table: SplitTable, options: FuzzyOptions) -> FuzzySets:
    """Supplied or fitted, in the order of the columns. One that has no finite value has no sets."""
    numeric, supplied = table.numeric_columns, options.fuzzy_sets
    if unknown := [name for name in supplied if name not in numeric]:
        others = f"its numeric columns are {listed(numeric)}" if numeric else "it has none"
        raise InputError(f"--fuzzy-sets: {shown(unknown[0])} is no numeric column of {table.name}; {others}")
    unsupplied = [name for name in numeric if name not in supplied]
    fitted = fit_centres(job, table, unsupplied, options.sets, options.fuzziness)
    return {name: supplied.get(name) or named(fitted[name]) for name in numeric if fitted.get(name, True)}
