"""The public face of a mined result."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from parallel_mining.api.display import ROWS_SHOWN, View, itemsets_view, threshold_text
from parallel_mining.api.plots import Plottable
from parallel_mining.api.tabular import Tabular, label_tuples
from parallel_mining.api.thresholds import Share
from parallel_mining.errors import InputError, LimitError
from parallel_mining.export.itemsets import check_sort, itemsets_table, write_itemsets
from parallel_mining.export.outputs import suffix_of
from parallel_mining.export.report.excerpt import Excerpt, itemsets_excerpt
from parallel_mining.kernels.arrays import Array, Rows
from parallel_mining.kernels.listing import Batch, Style
from parallel_mining.patterns.listing import Expander
from parallel_mining.patterns.ordering import Naming, first_itemsets, natural_naming
from parallel_mining.patterns.result import DEFAULT_MOST_ITEMSETS, Result, too_many_itemsets
from parallel_mining.patterns.totals import totals_by_length
from parallel_mining.patterns.units import in_rows, row_weight

if TYPE_CHECKING:
    from parallel_mining.api.rules import Rules

ITERATION_BATCH = 4096


class Itemset(NamedTuple):
    items: tuple[str, ...]
    count: float  # type: ignore[assignment]  # hides tuple.count
    support: float


class Itemsets(Tabular, Plottable):
    """Frequent itemsets with their counts.

    With a communicator, every rank knows the totals. All else is collective, and tables arrive on rank 0.
    """

    def __init__(self, result: Result) -> None:
        self.result = result
        self._team = result.job.team

    @property
    def n_itemsets(self) -> int:
        return self.result.n_itemsets

    @property
    def n_transactions(self) -> int:
        return self.result.n_rows // row_weight(self.parameters)

    @property
    def min_count(self) -> float:
        return in_rows(self.parameters["min_count"], self.parameters)

    @property
    def parameters(self) -> dict[str, Any]:
        return self.result.parameters

    @property
    def stats(self) -> dict[str, Any]:
        return self.result.stats

    @property
    def totals_by_length(self) -> dict[int, int]:
        """How many itemsets there are of each length."""
        return totals_by_length(self.result.shapes)

    @property
    def digest(self) -> str:
        """Identifies the itemsets and their counts, whatever their order."""
        if self.result.known_digest is not None:
            return self.result.digest()
        self._require_kept()
        with self._team.together():
            return self.result.digest()

    def __len__(self) -> int:
        if self.n_itemsets > sys.maxsize:
            raise LimitError(f"len() cannot return {self.n_itemsets:,}; use .n_itemsets")
        return self.n_itemsets

    def __bool__(self) -> bool:
        return self.n_itemsets > 0

    def __repr__(self) -> str:
        return self._own_view().text()

    def _repr_html_(self) -> str:
        return self._own_view().html()

    def __iter__(self) -> Iterator[Itemset]:
        """Every rank is given all itemsets, in the same order."""
        self.require_listable(self.n_itemsets)
        return self._iterate()

    def __getitem__(self, itemset: Any) -> float:
        if not (count := self.counts_of([itemset])[0].item()):
            raise KeyError(itemset)
        return count

    def __contains__(self, itemset: Any) -> bool:
        return bool(self.counts_of([itemset])[0])

    def counts_of(self, itemsets: Iterable[Any]) -> Array:
        """The count of each itemset, or 0 if it is not in the result. A lone label is an itemset of one."""
        self._require_kept()
        with self._team.together():
            rows = [self._ids_of(itemset) for itemset in itemsets]
            lengths = np.fromiter(map(len, rows), np.int64)
            counts = self.result.counts_of(Rows.from_lengths(lengths, np.fromiter(chain(*rows), np.int32)))
        return in_rows(counts, self.parameters)

    def top(self, n: int = 10) -> list[Itemset]:
        """The first `n` by falling count, then length, then labels. The others are not expanded."""
        if n < 0:
            raise InputError(f"top takes a number of itemsets, not {n}")
        n = min(n, self.n_itemsets)
        self.require_listable(n)
        with self._team.together():
            return self._itemsets_in(first_itemsets(self.result, self._naming, n))

    def filter(self, **options: Any) -> Itemsets:
        """The itemsets within `min_support`, `min_count`, `min_length`, `max_length`, `include` and `exclude`."""
        from parallel_mining.api.itemset_filter import filtered

        self.require_listable(self.n_itemsets if options.get("include") or options.get("exclude") else 0)
        with self._team.together():
            return Itemsets(filtered(self.result, options))

    def view(self, n: int = ROWS_SHOWN) -> View:
        """The first `n` itemsets, ready to print."""
        lengths = list(self.totals_by_length)
        of_lengths = f" of length {'-'.join(map(str, sorted({lengths[0], lengths[-1]})))}" if lengths else ""
        title = f"Itemsets: {self.n_itemsets:,}{of_lengths}, {threshold_text(self)}"
        return itemsets_view(title, self.top(n) if n else [], self.n_itemsets)

    # Quoted, since a notebook's help evaluates the signature, and `Rules` is imported on first use.
    def rules(self, min_confidence: Share | None = None, **options: Any) -> "Rules":  # noqa: UP037
        """The association rules of these itemsets: the best supported first, unless `sort` says otherwise.

        Args:
            min_confidence: The least confidence, such as 0.8 or "80%".
            min_lift: Like any measure's name after `min_` or `max_`, an inclusive bound.
            max_consequent: The most items in a consequent; there is no limit by default.
            antecedent: An item, or several, that every antecedent must hold.
            consequent: The same for consequents.
            measures: Columns beyond count, support, confidence and lift: a list of names, or "all".
            significance: Keep the rules whose adjusted p in Fisher's test is at most this.
            adjust: "holm" (the default), "bonferroni" or "bh".
            non_redundant: Keep the rules that are more confident than all with a smaller antecedent.
            sort: A measure to order the rules by, best first.
            top: Keep this many from the start of the order.
            max_rules: Stop with `LimitError` past this many; one billion by default.
        """
        from parallel_mining.api.rule_making import rules_of
        from parallel_mining.api.rule_options import RuleOptions
        from parallel_mining.api.rules import Rules

        self._require_kept()
        with self._team.together():
            keywords = {"min_confidence": min_confidence, **options}
            return Rules(rules_of(self.result, RuleOptions.of(keywords, row_weight(self.parameters))))

    def to_arrow(self, sort: str | None = None) -> Any:
        """A table of `items`, `count` and `support`; None on ranks other than 0."""
        check_sort(sort)
        self.require_listable(self.n_itemsets)
        with self._team.together():
            return itemsets_table(self.result, self._naming, sort)

    def to_mlxtend(self) -> Any:
        """A frame of `support` and frozensets in `itemsets`, as mlxtend's `association_rules` takes it."""
        from parallel_mining.export.mlxtend import itemsets_frame

        return itemsets_frame(self.to_arrow())

    def save(self, path: str | os.PathLike[str], sort: str | None = None) -> None:
        """Write the format that the suffix names, or text to standard output for `-`."""
        check_sort(sort)
        with self._team.together():
            if suffix_of(path) == ".h5":
                from parallel_mining.export.result_file import save_result

                self._require_kept()
                save_result(self.result, path)
            elif suffix_of(path) == ".html":
                self._save_report(path)
            else:
                self.require_listable(self.n_itemsets)
                write_itemsets(self.result, self._naming, path, sort)

    @cached_property
    def _naming(self) -> Naming:
        return natural_naming(self.result)

    def _excerpt(self) -> Excerpt:
        self._require_kept()
        return itemsets_excerpt(self.result, self._naming)

    def _own_view(self) -> View:
        """One rank may print alone, so no rows are gathered from others."""
        has_rows = self._team.size == 1 and not self.parameters.get("count_only")
        return self.view(min(ROWS_SHOWN, self.parameters.get("max_itemsets") or ROWS_SHOWN) * has_rows)

    def _iterate(self) -> Iterator[Itemset]:
        with self._team.together():
            style = Style.plain(self._naming.new_ids)
        expander = Expander(self.result.segments, style, ITERATION_BATCH)
        while True:
            with self._team.together():
                batches = [batch for batch in self._team.gather(expander.next_batch()) if batch]
            if not batches:
                return
            for batch in batches:
                yield from self._itemsets_in(batch)

    def _itemsets_in(self, batch: Batch) -> list[Itemset]:
        items = label_tuples(batch.rows, self._naming.labels)
        counts, supports = in_rows(batch.counts, self.parameters), batch.counts / self.result.n_rows
        return list(map(Itemset, items, counts.tolist(), supports.tolist(), strict=True))

    def _ids_of(self, itemset: Any) -> list[int]:
        """Rising ids; none if a label is unknown, as no result holds the empty set."""
        labels = [itemset] if isinstance(itemset, str) or not isinstance(itemset, Iterable) else itemset
        known = self.result.labels.ids
        ids = {known.get(label, known.get(label.strip(), -1)) for label in map(str, labels)}
        return [] if -1 in ids else sorted(ids)

    def _require_kept(self) -> None:
        if self.parameters.get("count_only"):
            raise InputError("these itemsets were only counted; mine again without --count-only to get them")

    def require_listable(self, n_itemsets: int) -> None:
        self._require_kept()
        limit = self.parameters.get("max_itemsets")
        limit = DEFAULT_MOST_ITEMSETS if limit is None else limit
        if n_itemsets > limit:
            raise too_many_itemsets(limit)
