"""What the missed objectives add to the energy that annealing lowers."""

from typing import NamedTuple

import numpy as np

from arh_duckdb.algorithms.optimize.draws import signed
from arh_duckdb.algorithms.optimize.jit import helper
from arh_duckdb.algorithms.optimize.objectives import Objectives, slacks
from arh_duckdb.model.arrays import Floats, Ints, offsets_of


class Index(NamedTuple):
    """The `members` with the key `k` lie from `first[k]` up to `first[k + 1]`."""

    first: Ints
    members: Ints

    @classmethod
    def of(cls, keys: Ints, members: Ints, size: int) -> "Index":
        ordered = members[np.argsort(keys, kind="stable")]
        return cls(offsets_of(np.bincount(keys, minlength=size)), ordered.astype(np.uint32))


class Charges(NamedTuple):
    """Each objective's charge, and what it takes to keep it current."""

    by_itemset: Index
    """The objectives that each itemset is a side of."""
    penalty: Floats
    """For each secret, the charge for each basket by which it is visible."""
    charge: Floats
    log_objective: Ints
    log_charge: Floats
    """The charges that the change under trial replaced, so that it can be undone."""

    @classmethod
    def of(cls, objectives: Objectives, itemsets: int, penalty: Floats) -> "Charges":
        size = len(objectives.whole)
        sides = np.append(objectives.whole, objectives.lhs)
        return cls(
            by_itemset=Index.of(sides, np.tile(np.arange(size), 2), itemsets),
            penalty=penalty,
            charge=np.zeros(size),
            log_objective=np.zeros(size, np.uint32),
            log_charge=np.zeros(size),
        )


class Effect(NamedTuple):
    """What a change does to the energy, the damage and the number of visible secrets."""

    energy: float
    damage: float
    visible: int
    logged: int
    """How many charges it replaced."""
    work: int


@helper
def charge_of(
    objectives: Objectives, drop: Floats, charges: Charges, objective: int, step: float, near: float
) -> float:
    """Nothing while the objective is met. A rule that is only just missed costs `step`.

    That rises toward 1 with the violation, and is halfway there at a violation of `near` baskets.
    """
    support, confidence = slacks(objectives, objective, drop)
    violation = objectives.side[objective] * min(support, confidence)
    if violation < 0:
        return 0.0
    if objective < objectives.secrets:
        return charges.penalty[objective] * (violation + 0.5)
    return objectives.weight[objective] * (step + (1 - step) * violation / (violation + near))


@helper
def recharge(objectives: Objectives, drop: Floats, charges: Charges, nodes: Ints, step: float, near: float) -> Effect:
    """Update the charges of the objectives of these itemsets, and log the old ones."""
    energy = 0.0
    damage = 0.0
    visible = 0
    logged = 0
    work = 0
    first, members = charges.by_itemset
    for node in nodes:
        work += 5 + 3 * (first[node + 1] - first[node])
        for member in members[first[node] : first[node + 1]]:
            objective = signed(member)  # as its other callers have it, so that `charge_of` is compiled once
            old = charges.charge[objective]
            new = charge_of(objectives, drop, charges, objective, step, near)
            if new != old:
                charges.log_objective[logged] = objective
                charges.log_charge[logged] = old
                logged += 1
                charges.charge[objective] = new
                newly_missed = (new > 0) - (old > 0)
                energy = energy + new - old
                damage += objectives.weight[objective] * newly_missed
                visible += newly_missed * (objective < objectives.secrets)
    return Effect(energy, damage, visible, logged, work)


@helper
def restore(charges: Charges, effect: Effect) -> None:
    """Undo the `recharge` that had this effect."""
    for at in range(effect.logged):
        charges.charge[charges.log_objective[at]] = charges.log_charge[at]
