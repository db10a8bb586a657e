"""Gathers what the audit keeps of a run."""

import dataclasses
import uuid
from typing import Any

import numpy as np
import pyarrow as pa

from arh_duckdb import __version__
from arh_duckdb.audit.run import AuditRun, RunDetails
from arh_duckdb.counting.naming import ItemsetNames
from arh_duckdb.counting.supports import RuleCounts
from arh_duckdb.engine import arrow
from arh_duckdb.engine.sql import step
from arh_duckdb.model.rules import Rule
from arh_duckdb.model.summary import Summary
from arh_duckdb.model.thresholds import as_plain
from arh_duckdb.outputs.destination import Destination
from arh_duckdb.planning.lift import Contingency
from arh_duckdb.steps.depths import earlier_depths
from arh_duckdb.steps.goals import Goals
from arh_duckdb.steps.plan import Plan
from arh_duckdb.steps.read import Task
from arh_duckdb.steps.release import Release


def new_run(goals: Goals, summary: Summary, destination: Destination, release: Release) -> AuditRun:
    """The run's row in the audit."""
    task = goals.task
    earlier = task.history.latest_run if task.history else None
    return AuditRun(
        run_id=str(uuid.uuid4()),
        version=__version__,
        source=destination.source,
        output=destination.output,
        view=destination.view,
        settings=_settings(task) | _concealment(goals),
        summary=dataclasses.asdict(summary),
        source_fingerprint=task.transactions.fingerprint(),
        job=destination.job or (earlier.job if earlier else None),  # a job's release stays that job's
        ledger=release.ledger,
        batch=release.batch,
    )


def run_details(goals: Goals, plan: Plan, release: Release) -> RunDetails:
    """Its rows in the audit's other tables."""
    task = goals.task
    names = task.items.engine.borrow(task.items.db, f"SELECT DISTINCT code, item FROM {task.items.table}")
    return RunDetails(
        repair_edits=plan.solution.repair_edits,
        notes=plan.solution.notes,
        baskets_before=task.transactions.size,
        baskets_after=release.counts.baskets,
        engine=task.items.engine,
        edits=step("audit/edits", edits=release.edits, names=names),
        items=_changed_items(task, plan),
        side_effects=[_sensitive_rules(goals, plan, release.counts), _other_rules(task, plan)],
    )


def _settings(task: Task) -> dict[str, Any]:
    """The arguments that repeat the run, with what was detected or taken from the rules filled in."""
    settings = dataclasses.asdict(task.options) | task.layout.arguments
    settings |= {"min_support": task.thresholds.support, "min_confidence": task.thresholds.confidence}
    if not settings.get("append"):
        settings.pop("on_changed", None)
        settings.pop("on_new_rule", None)
    settings["rules"] = [str(rule) for rule in task.given.given]
    settings |= _vocabulary(task)
    return {name: as_plain(value) for name, value in settings.items()}


def _vocabulary(task: Task) -> dict[str, Any]:
    """The members and the ids behind the secrets' words, so that the copy can be checked without `item_table`."""
    given = task.given
    categories = {name: given.categories[name].members for rule in given.given for name in given.categories_in(rule)}
    found: dict[str, Any] = {"categories": categories} if categories else {}
    if task.layout.vocabulary.names:
        used = {name for rule in (*given.given, *task.fitted) for name in rule.items}.union(*categories.values())
        pairs = task.items.db.rows(f"SELECT {task.layout.spelling('value')}, item FROM {task.items.table}")
        found["item_names"] = {spelling: name for spelling, name in sorted(pairs) if name in used}
    return found


def _concealment(goals: Goals) -> dict[str, Any]:
    """What the next batch of `append` must keep to."""
    task = goals.task
    if not task.options.hides_more:
        return {}
    depths = {str(rule): float(depth) for rule, depth in goals.depths.items()} if task.options.has_depths else {}
    since_batch = task.history.first_concealed_batch if task.history else 1
    return {"concealment": {"depths": earlier_depths(task) | depths, "since_batch": since_batch}}


def _changed_items(task: Task, plan: Plan) -> pa.Table:
    edits = plan.edits
    codes, which = np.unique(edits.item, return_inverse=True)
    return arrow.table(
        item=arrow.texts(task.items.names(codes)),
        count_before=task.transactions.item_counts[codes],
        removed=np.bincount(which[~edits.added], minlength=len(codes)),
        added=np.bincount(which[edits.added], minlength=len(codes)),
    )


def _sensitive_rules(goals: Goals, plan: Plan, recounted: RuleCounts) -> pa.Table:
    """The named rules, those that fit a pattern, and those between categories."""
    task = goals.task

    def columns(named: RuleCounts, wide: dict[Rule, Contingency]) -> Any:
        of_wide = [(one.count, one.count if rule.is_itemset else one.lhs_count) for rule, one in wide.items()]
        return np.array([named.counts[rule] for rule in task.rules] + of_wide, np.int64).reshape(-1, 2).T

    wide_before = goals.counts_of_wide_rules()
    rules = [*task.rules, *wide_before]
    count_before, lhs_count_before = columns(task.rule_counts(), wide_before)
    count_after, lhs_count_after = columns(recounted, goals.counts_of_wide_rules(plan.edits))
    was_visible = task.bar.meets(count_before, lhs_count_before)
    is_visible = task.thresholds.bar(recounted.baskets).meets(count_after, lhs_count_after)
    kinds = np.where(is_visible, 2, was_visible)  # only where a secret is hidden from some batch on
    return arrow.table(
        kind=arrow.texts(["already_hidden", "hidden", "shown_earlier"], kinds.astype(np.int8)),
        lhs=arrow.text_lists([rule.lhs for rule in rules]),
        rhs=arrow.text_lists([rule.rhs for rule in rules]),
        count_before=count_before,
        count_after=count_after,
        lhs_count_before=lhs_count_before,
        lhs_count_after=lhs_count_after,
    )


def _other_rules(task: Task, plan: Plan) -> pa.Table:
    change = plan.side_effects.change
    rules = plan.side_effects.rules
    names = ItemsetNames(change.itemsets, task.items)
    kinds = np.select([plan.side_effects.lost, plan.side_effects.longer_form], [1, 2]).astype(np.int8)
    return arrow.table(
        kind=arrow.texts(["ghost", "lost", "longer_form"], kinds),
        lhs=names.of(rules.lhs),
        rhs=names.of(rules.rhs),
        count_before=change.before[rules.whole],
        count_after=change.after[rules.whole],
        lhs_count_before=change.before[rules.lhs],
        lhs_count_after=change.after[rules.lhs],
    )
