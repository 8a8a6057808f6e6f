"""Rules, their measures and recommendations, straight from the definitions."""

import itertools
import math
import random
from fractions import Fraction

from tests.naive import frequent_itemsets


def subsets(items, sizes):
    return (frozenset(subset) for size in sizes for subset in itertools.combinations(items, size))


def all_rules(baskets, min_count, min_confidence, max_consequent=None):
    """{(antecedent, consequent): (count, antecedent's count, consequent's count, improvement)}."""
    counts = frequent_itemsets(baskets, min_count) | {frozenset(): len(baskets)}
    rules = {}
    for itemset, count in counts.items():
        for right in subsets(itemset, range(1, min(len(itemset) - 1, max_consequent or 99) + 1)):
            left = itemset - right
            if (confidence := Fraction(count, counts[left])) >= Fraction(str(min_confidence)):
                best = max(counts[less | right] / counts[less] for less in subsets(left, range(len(left))))
                rules[left, right] = (count, counts[left], counts[right], float(confidence) - best)
    return rules


def sides_of(rules):
    return [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in rules]


def counts_in(rules):
    """The three counts of each rule, checking that none is listed twice."""
    rules = rules.filter(measures="antecedent_count,consequent_count")
    counts = [(rule.count, rule.antecedent_count, rule.consequent_count) for rule in rules]
    found = dict(zip(sides_of(rules), counts, strict=True))
    assert len(found) == len(rules)
    return found


def fisher_p(both, left, right, n):
    tables = sum(
        math.comb(right, k) * math.comb(n - right, left - k) for k in range(both, min(left, right) + 1)
    )
    return tables / math.comb(n, left)


def measures(both, left, right, n):
    def over(top, bottom):
        return float(top / bottom) if bottom else math.copysign(math.inf, top) if top else math.nan

    pxy, px, py = Fraction(both, n), Fraction(left, n), Fraction(right, n)
    leverage, confidence, spread = pxy - px * py, pxy / px, px * py * (1 - px) * (1 - py)
    return {
        "support": float(pxy),
        "coverage": float(px),
        "confidence": float(confidence),
        "lift": over(confidence, py),
        "leverage": float(leverage),
        "conviction": over(1 - py, 1 - confidence),
        "jaccard": over(pxy, px + py - pxy),
        "cosine": over(pxy, math.sqrt(px * py)),
        "kulczynski": float(pxy / px + pxy / py) / 2,
        "imbalance": over(abs(px - py), px + py - pxy),
        "certainty": over(confidence - py, 1 - py),
        "zhang": over(leverage, max(pxy * (1 - px), px * (py - pxy))),
        "odds_ratio": over(pxy * (1 - px - py + pxy), (px - pxy) * (py - pxy)),
        "phi": over(leverage, math.sqrt(spread)),
        "chi_squared": over(n * leverage**2, spread),
        "fisher_p": fisher_p(both, left, right, n),
    }


def recommended(rules, basket, top):
    """(item, confidence, lift) for a list of rules in their order."""
    best = {}
    for rule in sorted(rules, key=lambda rule: (-rule.confidence, -rule.lift)):
        if set(rule.antecedent) <= set(basket):
            for item in rule.consequent:
                if item not in basket:
                    best.setdefault(
                        item, (item, rule.antecedent, rule.consequent, rule.confidence, rule.lift)
                    )
    return list(best.values())[:top]


def rules_case(seed):
    """Baskets with planted patterns, a minimum count and a minimum confidence."""
    rng = random.Random(seed)
    items = [f"i{item}" for item in range(rng.choice([3, 7, 11]))]
    patterns = [rng.sample(items, rng.randint(1, 3)) for _ in range(4)]
    always = ["always"] * (seed % 4 == 0)
    baskets = [
        sorted({*rng.choice(patterns), *rng.sample(items, rng.randint(0, 3)), *always})
        for _ in range(rng.choice([5, 40, 150]))
    ]
    return baskets, rng.choice([1, 2, 4]), rng.choice([0, 0.25, 0.5, 0.8, 1])
