"""The supports of rules, counted in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arh_duckdb.counting.items import Items
from arh_duckdb.engine import arrow
from arh_duckdb.engine.sql import commas, step
from arh_duckdb.engine.tuning import grouping
from arh_duckdb.model.errors import ArhError
from arh_duckdb.model.rules import Rule
from arh_duckdb.model.thresholds import Thresholds
from arh_duckdb.progress import report

MAX_SENSITIVE_RULES = 100_000
MAX_SENSITIVE_ITEMS = 30_000
"""Planning keeps a bit for each of these items in each distinct basket."""

_MOST_MASKED_ITEMS = 500
"""Up to so many items, bit masks are the quicker way. Their cost is the number of items times that of the rules."""
_ANY_ITEM = -1
"""The number under which the SQL gives the count of baskets that hold any item."""


@dataclass(frozen=True)
class RuleCounts:
    """How many baskets hold each rule, and how many its left side."""

    baskets: int
    counts: dict[Rule, tuple[int, int]]

    def visible(self, thresholds: Thresholds) -> list[Rule]:
        bar = thresholds.bar(self.baskets)
        return [rule for rule, counts in self.counts.items() if bar.meets(*counts)]


def check_rule_limits(rules: Sequence[Rule]) -> None:
    """Refuse more sensitive rules, or more items in them, than one call takes."""
    advice = "Name fewer rules. To hide every rule with an item, leave that item out of the source."
    if len(rules) > MAX_SENSITIVE_RULES:
        raise ArhError(f"There are {len(rules):,} sensitive rules, and the limit is {MAX_SENSITIVE_RULES:,}. {advice}")
    named = len({name for rule in rules for name in rule.items})
    if named > MAX_SENSITIVE_ITEMS:
        raise ArhError(f"The sensitive rules name {named:,} items, and the limit is {MAX_SENSITIVE_ITEMS:,}. {advice}")


def count_rules(items: Items, rules: Sequence[Rule]) -> RuleCounts:
    report("Counting rules")
    codes = items.codes(name for rule in rules for name in rule.items)
    sides = dict.fromkeys(side for rule in rules for side in (rule.items, rule.lhs))
    present = [side for side in sides if all(name in codes for name in side)]
    itemsets = [{codes[name] for name in side} for side in present]
    count = _count_by_masks if len(codes) <= _MOST_MASKED_ITEMS else _count_by_rarest_item
    counts = count(items.nearby(), itemsets)
    found = {side: counts.get(number, 0) for number, side in enumerate(present)}
    return RuleCounts(counts[_ANY_ITEM], {rule: (found.get(rule.items, 0), found.get(rule.lhs, 0)) for rule in rules})


def _count_by_masks(items: Items, itemsets: Sequence[set[int]]) -> dict[int, int]:
    """The count of each itemset that occurs, by its place in `itemsets`."""
    marks = items.marks(code for itemset in itemsets for code in itemset)
    masks = np.array([marks.masks(itemset) for itemset in itemsets], np.int64).reshape(-1, len(marks.words))
    table = arrow.table(itemset=np.arange(len(itemsets)), **dict(zip(marks.words, masks.T, strict=True)))
    words = items.layout_for_joins.basket_words(marks)
    with grouping(items.db, items.occurrences):  # stored, since Spark would work out a CTE anew for each use
        kinds = items.engine.store("kinds", step("recount/basket_kinds", words=commas(marks.words), basket_words=words))
    rows = items.scan(
        "recount/rule_support",
        kinds=kinds,
        basket_count=items.layout.basket_count(marks),
        itemsets=items.engine.expose("itemsets", table),
        holds=" AND ".join(f"(kinds.{word} & itemsets.{word}) = itemsets.{word}" for word in marks.words),
    )
    return dict(rows)


def _count_by_rarest_item(items: Items, itemsets: Sequence[set[int]]) -> dict[int, int]:
    """The same counts by a join. The rarest item of an itemset has its highest code."""
    lengths = np.array([len(itemset) for itemset in itemsets], np.int64)
    members = np.array([code for itemset in itemsets for code in itemset], np.int32)
    table = arrow.table(
        itemset=np.arange(len(itemsets)),
        rarest=np.array([max(itemset) for itemset in itemsets], np.int32),
        members=arrow.lists(lengths, arrow.from_numpy(members)),
    )
    rows = items.scan(
        "recount/rule_support_by_item",
        wanted=items.engine.expose("wanted", arrow.table(code=np.unique(members))),
        itemsets=items.engine.expose("itemsets", table),
    )
    return dict(rows)
