"""Rules against their definitions, the known traps, and arules' and Weka's answers."""

import csv
import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest

import parallel_mining as pm
from parallel_mining.kernels.arrays import Rows
from parallel_mining.kernels.rules import RuleBatch
from parallel_mining.patterns import count_table, rule_order
from parallel_mining.patterns import rules as making
from parallel_mining.patterns.measures import FORMULAS, Bound, Contingency, measure_named, measured
from tests import naive_rules
from tests.naive_rules import all_rules, counts_in, rules_case, sides_of

SEEDS = range(24)


def rules_in(text, min_count, min_confidence=0, **options):
    return pm.mine_rules(
        [list(word) for word in text.split()], None, min_confidence, min_count=min_count, **options
    )


def names(rules):
    return ["".join(rule.antecedent) + ">" + "".join(rule.consequent) for rule in rules]


def three_counts(rules):
    return {sides: numbers[:3] for sides, numbers in rules.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_and_measures_match_the_definitions(seed):
    baskets, min_count, confidence = rules_case(seed)
    longest = [None, 1, 2][seed % 3]
    expected = all_rules(baskets, min_count, confidence, longest)
    rules = pm.mine(baskets, min_count=min_count).rules(confidence, max_consequent=longest, measures="all")
    assert counts_in(rules) == three_counts(expected)
    for sides, rule in list(zip(sides_of(rules), rules, strict=True))[::5]:
        *counts, improvement = expected[sides]
        wanted = naive_rules.measures(*counts, len(baskets))
        assert {name: getattr(rule, name) for name in wanted} == pytest.approx(wanted, 1e-11, 0, nan_ok=True)
        assert rule.improvement == pytest.approx(improvement)


@pytest.mark.parametrize("seed", SEEDS)
def test_significance_and_then_redundancy(seed):
    baskets, min_count, confidence = rules_case(seed)
    expected, itemsets = all_rules(baskets, min_count, confidence), pm.mine(baskets, min_count=min_count)
    improving = {sides for sides, numbers in expected.items() if numbers[3] > 0}
    plain = itemsets.rules(confidence, non_redundant=True, measures="improvement")
    assert dict(zip(sides_of(plain), (rule.improvement for rule in plain), strict=True)) == pytest.approx(
        {sides: expected[sides][3] for sides in improving}
    )
    alpha, n = 0.0437, len(expected)
    chances = {sides: naive_rules.fisher_p(*numbers[:3], len(baskets)) for sides, numbers in expected.items()}
    rising = sorted(chances, key=chances.get)
    n_passing = {
        "bonferroni": sum(chance * n <= alpha for chance in chances.values()),
        "holm": next((i for i, sides in enumerate(rising) if chances[sides] * (n - i) > alpha), n),
        "bh": max((i for i, sides in enumerate(rising, 1) if chances[sides] * n <= alpha * i), default=0),
    }
    for adjust, n_kept in n_passing.items():
        options = {"significance": alpha, "adjust": adjust}
        assert set(sides_of(itemsets.rules(confidence, **options))) == set(rising[:n_kept])
        both = itemsets.rules(confidence, non_redundant=True, **options)
        assert set(sides_of(both)) == set(rising[:n_kept]) & improving


@pytest.mark.parametrize("seed", SEEDS)
def test_constraints_filter_the_whole_answer(seed):
    baskets, min_count, confidence = rules_case(seed)
    first, *_, last = sorted({item for basket in baskets for item in basket})
    expected = all_rules(baskets, min_count, confidence)
    itemsets = pm.mine(baskets, min_count=min_count)
    for left, right in [({first}, set()), (set(), {last}), ({last}, {first}), (set(), {first, last})]:
        wanted = {
            sides: numbers for sides, numbers in expected.items() if left <= sides[0] and right <= sides[1]
        }
        options = {"antecedent": left, "consequent": right}
        rules = pm.mine_rules(
            baskets, None, confidence, min_count=min_count, measures="improvement", **options
        )
        assert counts_in(rules) == three_counts(wanted) == counts_in(itemsets.rules(confidence, **options))
        assert [rule.improvement for rule in rules] == pytest.approx([wanted[s][3] for s in sides_of(rules)])
        if wanted:
            assert counts_in(itemsets.rules(confidence).filter(**options)) == three_counts(wanted)
    rules = pm.mine(baskets, min_count=min_count, min_length=3, max_length=4, exclude=first).rules(confidence)
    assert counts_in(rules) == three_counts(
        {
            (a, c): numbers
            for (a, c), numbers in expected.items()
            if 3 <= len(a | c) <= 4 and first not in a | c
        }
    )


@pytest.mark.parametrize("seed", SEEDS[:12])
@pytest.mark.parametrize("target", ["closed", "maximal", "generators"])
def test_rules_of_condensed_itemsets(seed, target, monkeypatch):
    monkeypatch.setattr("parallel_mining.api.subset_counts.MINED_PER_WANTED", seed % 4)
    baskets, min_count, confidence = rules_case(seed)
    longest, include = [None, 1, 1][seed % 3], baskets[0][: seed % 2]
    itemsets = pm.mine(baskets, min_count=min_count, target=target, include=include)
    listed = {frozenset(itemset.items) for itemset in itemsets}
    expected = three_counts(all_rules(baskets, min_count, confidence, longest))
    assert counts_in(itemsets.rules(confidence, max_consequent=longest)) == {
        (left, right): counts for (left, right), counts in expected.items() if left | right in listed
    }


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_filtered_itemsets_are_those_mined_with_the_same_options(seed, tmp_path):
    baskets, min_count, confidence = rules_case(seed)
    items = {"include": baskets[0][0], "exclude": set(baskets[1][-1:]) - set(baskets[0][:1])}
    options = [{"min_length": 2}, {"max_length": 3} | items, items][seed % 3] | {"min_count": min_count + 1}
    direct, narrowed = pm.mine(baskets, **options), pm.mine(baskets, min_count=min_count).filter(**options)
    narrowed.save(tmp_path / "narrowed.h5")
    assert narrowed.digest == direct.digest == pm.open_result(tmp_path / "narrowed.h5").digest
    assert narrowed.top(5) == direct.top(5) and all(narrowed[items] == count for items, count, _ in direct)
    assert list(narrowed.rules(confidence)) == list(direct.rules(confidence))


def test_condensed_rules_need_no_list_of_all_itemsets(tmp_path):
    assert [rule.confidence for rule in rules_in("ab ab a", 2, target="maximal")] == [1, 2 / 3]
    closed = pm.mine([range(40)], min_count=1, target="closed")
    wholes = [
        sorted(map(int, rule.antecedent + rule.consequent)) for rule in closed.rules(1, max_consequent=1)
    ]
    assert wholes == [list(range(40))] * 40
    with pytest.raises(pm.LimitError):
        closed.rules(1)
    closed.save(tmp_path / "closed.h5")
    with pytest.raises(pm.InputError, match="--target closed, so it lacks the counts"):
        pm.open_result(tmp_path / "closed.h5").rules(1, max_consequent=1)


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_evaluating_on_other_baskets(seed, tmp_path):
    baskets, min_count, confidence = rules_case(seed)
    other = [set(basket) for basket in rules_case(seed + 50)[0]]
    rules = pm.mine(baskets, min_count=min_count).rules(confidence, measures="all")
    rules.evaluate(other).save(tmp_path / "again.h5")
    again = pm.open_result(tmp_path / "again.h5")
    assert sides_of(again) == sides_of(rules) and again.n_transactions == len(other)
    assert counts_in(again) == {
        (left, right): tuple(
            sum(itemset <= basket for basket in other) for itemset in (left | right, left, right)
        )
        for left, right in sides_of(rules)
    }


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_top_rules_are_the_best_supported_with_ties(seed, monkeypatch):
    monkeypatch.setattr("parallel_mining.api.mine_rules.FIRST_ITEMSETS", 2)
    baskets, _, confidence = rules_case(seed)
    expected = three_counts(all_rules(baskets, 1, confidence))
    falling = sorted((counts[0] for counts in expected.values()), reverse=True)
    for n in (1, 7, 10**6):
        least = falling[n - 1] if n <= len(falling) else 1
        found = counts_in(pm.mine_rules(baskets, min_confidence=confidence, top_rules=n))
        assert found == {sides: counts for sides, counts in expected.items() if counts[0] >= least}


@pytest.mark.parametrize("seed", [2, 4, 9, 17])
def test_order_is_the_same_in_small_batches_and_scratch_space(seed, monkeypatch):
    baskets, *_ = rules_case(seed)
    options = {"non_redundant": seed % 2, "max_consequent": 1 if seed in (4, 17) else None}
    usual = list(pm.mine(baskets, min_count=1, threads=1).rules(0.2, **options))
    assert [rule.count for rule in usual] == sorted((rule.count for rule in usual), reverse=True)
    monkeypatch.setattr(making, "BATCH_RULES", 7)
    monkeypatch.setattr(rule_order, "BATCH_RULES", 5)
    monkeypatch.setattr(count_table, "LARGEST_PART_BYTES", 200)
    monkeypatch.setattr("parallel_mining.patterns.rule_set.RULES_SHARE", 0)
    rules = pm.mine(baskets, min_count=1, threads=3).rules(0.2, **options)
    assert list(rules) == usual and rules.rule_set.batches.bytes_spilled
    by_lift = sorted(usual, key=lambda rule: -rule.lift)
    assert list(rules.sort("lift")) == by_lift
    assert list(rules.top(9, by="lift")) == by_lift[:9] and list(rules.top(9)) == usual[:9]
    assert list(rules.filter(min_lift=1.5, max_count=3)) == [
        r for r in usual if r.lift >= 1.5 and r.count <= 3
    ]


@pytest.mark.parametrize("memo_bytes", [0, 320, 1 << 20])
def test_improvements_do_not_depend_on_what_is_remembered(memo_bytes, monkeypatch):
    monkeypatch.setattr(making, "LARGEST_MEMO_BYTES", memo_bytes)
    baskets, *_ = rules_case(2)
    rules = pm.mine(baskets, min_count=2, threads=3).rules(0.5, measures="improvement")
    expected = all_rules(baskets, 2, 0.5)
    assert [rule.improvement for rule in rules] == pytest.approx([expected[s][3] for s in sides_of(rules)])


def test_keys_that_collide_are_drawn_again(monkeypatch):
    random_keys = count_table.random_keys
    monkeypatch.setattr(
        count_table, "random_keys", lambda seed, n: random_keys(seed, n) & (-1 if seed else 1)
    )
    baskets, *_ = rules_case(2)
    assert counts_in(pm.mine(baskets, min_count=2).rules(0.5)) == three_counts(all_rules(baskets, 2, 0.5))


def test_known_traps():
    assert len(rules_in("abc abc", 2)) == 12 and len(rules_in("abc abc", 2, max_consequent=1)) == 9
    assert not rules_in("ab a a c", 2, 0.3)
    assert names(rules_in("ab " * 4 + "a c c", 1, 0.8)) == ["b>a", "a>b"]
    assert names(rules_in("ab " * 4 + "a c c", 1, "0.8000000000000000000000001")) == ["b>a"]
    assert len(rules_in("ab " * 4 + "a c c", 1, "0.7999999999999999999999999")) == 2
    rules = rules_in("ab ab a c", 1, measures="all")
    assert (rules["a", "b"].conviction, rules["b", "a"].conviction) == (1.5, math.inf)
    assert rules_in("ab " * 15 + "a " + "c " * 6, 1, measures="all")["a", "b"].odds_ratio == math.inf
    kept = names(rules_in("abc abc ac b", 1, non_redundant=True))
    assert "a>c" in kept and "ab>c" not in kept
    assert rules_in("a b", 2, measures="all").to_arrow().column_names[-1] == "improvement"


def test_sorting_puts_low_p_first_and_nan_last():
    rules = rules_in("abz abz az cz cz", 1, measures="all")
    phis = [rule.phi for rule in rules.sort("phi")]
    numbers = [phi for phi in phis if not math.isnan(phi)]
    assert phis[: len(numbers)] == sorted(numbers, reverse=True) and len(numbers) < len(phis)
    chances = [rule.fisher_p for rule in rules.sort("fisher_p")]
    assert chances == sorted(chances)


def test_too_many_rules_are_refused_at_once():
    with pytest.raises(pm.LimitError, match="--max-rules"):
        pm.mine([range(28)], min_count=1).rules(0.9)
    assert len(rules_in("ab ab a b", 1, max_rules=2)) == 2
    with pytest.raises(pm.LimitError, match="more than 1 rules"):
        rules_in("ab ab a b", 1, max_rules=1)


def test_counts_beyond_32_bits():
    n = 255 * (2**31 - 1)
    counts = np.array(
        [(n // 5, n // 3, n // 2), (7, 9, 11), (n // 15, n // 3, n // 5), (n // 15 + 1, n // 3, n // 5)]
    )
    sides = Rows.from_lengths(np.ones(4), np.zeros(4))
    table = Contingency(RuleBatch(sides, sides, *counts.T.copy(), np.zeros(4)), n)
    exact = [Fraction(both * n - left * right, n * n) for both, left, right in counts.tolist()]
    assert measured("leverage", table) == pytest.approx(exact, 1e-14, 0) and exact[2] == 0
    assert Bound("lift", Fraction(1), False).is_met(table).tolist() == [False, False, True, False]
    chances = measured("fisher_p", table)
    assert chances[1] == pytest.approx(
        sum(math.comb(9, k) * math.perm(11, k) / n**k for k in (7, 8, 9)), 1e-8, 0
    )
    assert chances[2] + chances[3] == pytest.approx(1, abs=1e-5) and chances[2] > 0.5 > chances[3]


def test_looking_up_and_printing():
    rules = pm.mine([["<b>", "x\x1b"]] * 3 + [["<b>"]], min_count=1).rules(0)
    assert (
        rules[0] == rules[-2] == rules["x\x1b", {"<b>"}]
        and rules[1] in rules
        and list(rules[1:]) == [rules[1]]
    )
    assert ("<b>", "nothing") not in rules and (["<b>", "x\x1b"], "<b>") not in rules
    with pytest.raises(KeyError):
        rules["<b>", "<b>"]
    with pytest.raises(IndexError):
        rules[2]
    assert repr(rules).splitlines()[-1] == '    3   75.00%      75.00%  1.000  {<b>} => {"x\\u001b"}'
    for shown in (rules, pm.mine([["<b>"]], min_count=1), rules.recommend([["x\x1b"]])):
        assert (
            "&lt;b&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_() and "{<b>}" in repr(shown)
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_confidence": None}, "give --min-confidence"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"min_lfit": 2}, "no option 'min_lfit'"),
        ({"sort": "luck"}, "no measure 'luck'"),
        ({"adjust": "bh"}, "needs --significance"),
        ({"significance": 5}, "at most 1"),
        ({"antecedent": "milk", "consequent": "milk"}, "both name 'milk'"),
        ({"consequent": "Milk"}, "did you mean 'milk'"),
        ({"min_count": 1}, "made with --min-count 2"),
        ({"top": 0}, "at least 1"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(pm.InputError, match=words):
        pm.mine([["milk", "tea"]] * 2, min_count=2).rules(**{"min_confidence": 0.5} | options)


def test_groceries_as_arules_has_them(public_data):
    baskets = pm.load(public_data / "files" / "groceries.csv")
    itemsets = pm.mine(baskets, 0.001)
    assert [len(itemsets.rules(confidence, max_consequent=1)) for confidence in (0.8, 0.5)] == [410, 5668]
    rules = pm.mine(baskets, 0.006).rules(0.25, max_consequent=1, measures="all")
    assert [len(rules.filter(significance=0.01, adjust=name)) for name in ("bonferroni", "bh")] == [410, 453]
    with (public_data.parent / "reference" / "groceries_rules_arules.csv").open() as file:
        reference = list(csv.DictReader(file))
    assert len(rules) == len(reference) == 463
    for row in reference:
        rule = rules[re.split(r"[,;|]", row.pop("antecedent")), row.pop("consequent")]
        found = [getattr(rule, measure_named(name)) for name in row]
        assert found == pytest.approx(list(map(float, row.values())), 1e-9, 0)
    assert set(FORMULAS) - set(map(measure_named, reference[0])) == {"zhang", "improvement"}


@pytest.mark.parametrize(
    ("run", "data", "min_count"),
    [
        ("apriori_weather", "weather.nominal", 2),
        ("apriori_vote", "vote", 196),
        ("apriori_supermarket", "supermarket", 694),
        ("fpgrowth_supermarket", "supermarket", 694),
    ],
)
def test_best_rules_where_weka_stopped(public_data, run, data, min_count):
    def items(text):
        return frozenset(re.findall(r"[^ ,\[][^=]*=[^ ,\]]+", text))

    report = (public_data.parent / "reference" / "weka" / f"{run}.txt").read_text()
    listed = re.findall(r"\d+\. (.*?):? (\d+) ==> (.*?):? (\d+) +<?conf", report)
    theirs = {
        (items(left), items(right)): (int(count), int(covered)) for left, covered, right, count in listed
    }
    algorithm = run.split("_")[0]
    itemsets = pm.mine(public_data / "files" / f"{data}.arff", min_count=min_count, algorithm=algorithm)
    if levels := re.findall(r"L\((\d)\): (\d+)", report):
        assert itemsets.totals_by_length == {int(length): int(total) for length, total in levels}
    ours = {sides: counts[:2] for sides, counts in counts_in(itemsets.rules(0.9, sort="confidence")).items()}
    assert len(theirs) == 10 and theirs.items() <= ours.items()
    assert list(ours.values())[:10] == list(theirs.values())


@pytest.mark.parametrize("length", [16, 17, 18, 40, 260])
def test_rules_of_an_itemset_longer_than_a_vector(length):
    items = [str(item) for item in range(length)]
    rules = pm.mine([items, items, items[1:]], min_count=2, target="maximal").rules(0, max_consequent=1)
    assert {(rule.antecedent, rule.consequent, rule.confidence) for rule in rules} == {
        ((*items[:gap], *items[gap + 1 :]), (items[gap],), 1 if gap else 2 / 3) for gap in range(length)
    }


def test_rules_can_be_pickled():
    rules = list(rules_in("ab ab ac", 1))
    assert (
        [rule._asdict() for rule in pickle.loads(pickle.dumps(rules))]
        == [rule._asdict() for rule in rules]
        != []
    )
