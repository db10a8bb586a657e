"""Times every function through SQL, Python and the command line beside the peers, with peak memory.

    python -m benchmarks.speed FOLDER [PART ...]

FOLDER has the public data sets in `data/`. The parts are `headline`, which is the table in docs/performance.md, the
workloads' names, `draws`, `functions`, `scaling`, `start` and `huge`; by default all run. Rules are hidden at the
default margin unless a row says otherwise. The output is Markdown. It needs Linux and the extra `bench`.
"""

import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.datasets import draw_rules
from benchmarks.measure import in_process, whole_process
from benchmarks.workloads import HUGE, WORKLOADS, Workload

ARH = [str(Path(sys.executable).with_name("arh"))]
COMMANDS = {
    "mine_rules": "mine",
    "mine_itemsets": "itemsets",
    "rule_exposure": "exposure",
    "hide_rules": "hide",
    "verify_rules": "verify",
    "suggest_rules": "suggest",
    "compare_algorithms": "compare",
}
TAKE_RULES = "hide_rules", "verify_rules", "sanitized", "compare_algorithms"
MLXTEND = "groceries", "retail", "quest-1M"  # it needs minutes and many gigabytes beyond these
HYBRID, OPTIMIZE = ({"algorithm": name, "replace": True} for name in ("affinity_hybrid", "optimize"))
MAIN_WORK = [
    ("mine", "mine_rules", {}),
    ("hide, `affinity_hybrid`", "hide_rules", HYBRID),
    ("hide, `optimize`", "hide_rules", OPTIMIZE),
    ("verify", "verify_rules", {}),
]
HEADLINE_WORK = [
    ("`mine_rules`", "mine_rules", {}),
    ("`verify_rules`", "verify_rules", {}),
    ("`hide_rules`, `affinity_hybrid`, margin 0", "hide_rules", HYBRID | {"margin": 0}),
    ("`hide_rules`, `affinity_hybrid`", "hide_rules", HYBRID),
    ("`hide_rules`, `optimize`, margin 0", "hide_rules", OPTIMIZE | {"margin": 0}),
    ("`hide_rules`, `optimize`", "hide_rules", OPTIMIZE),
]
OTHER_PARTS = ["headline", "draws", "functions", "scaling", "start", "huge"]
OTHER_WORK = [
    ("`sanitized`, `affinity_hybrid`", "sanitized", {"algorithm": "affinity_hybrid"}),
    ("`item_affinity`", "item_affinity", {}),
    ("`suggest_rules`", "suggest_rules", {}),
    ("`compare_algorithms`, all", "compare_algorithms", {}),
]


@dataclass
class Bench:
    workload: Workload
    folder: Path
    path: Path

    def __post_init__(self):
        with duckdb.connect(self.path) as con:
            con.execute("SET enable_progress_bar = false")
            self.workload.build(con, self.folder)

    @cached_property
    def drawn(self):
        with duckdb.connect(self.path) as con:
            return draw_rules(con, "sales", 1000, **self.workload.arguments)

    def peer(self, name):
        workload = self.workload
        return in_process(
            database=str(self.path), function=name, baskets=workload.baskets, arguments=workload.arguments
        )

    @cached_property
    def pyfim(self):
        return self.peer("pyfim")

    def ours(self, function, interface, extra, rules=7, draw=0, **task):
        rules = self.drawn[draw * rules :][:rules] if function in TAKE_RULES else None
        arguments = self.workload.arguments | extra
        if function == "item_affinity":
            del arguments["min_confidence"]
        if interface == "command":
            return self._command(function, rules, arguments) if function in COMMANDS else None
        task |= {"function": function, "interface": interface, "rules": rules, "arguments": arguments}
        return in_process(database=str(self.path), **task)

    def _command(self, function, rules, arguments):
        fresh = self.path.with_name("fresh.duckdb")
        flags = [f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in arguments.items()]
        command = [*ARH, COMMANDS[function], str(fresh), *flags, *(f"--rule={rule}" for rule in rules or ())]
        return whole_process(command, repeats=2, before=lambda: shutil.copy(self.path, fresh))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def cell(measurement, baseline=None):
    if measurement is None:
        return ""
    ratio = f"**{measurement.seconds / baseline.seconds:.2f}**, " if baseline else ""
    return f"{ratio}{measurement.seconds:.2f} s, {measurement.megabytes:,.0f} MB"


def beside_pyfim(name, bench, work):
    for label, function, extra in work:
        if bench.workload.hides or function == "mine_rules":
            results = [bench.ours(function, interface, extra) for interface in ("python", "sql", "command")]
            differing = {result.rules for result in results if result} - {None, bench.pyfim.rules}
            note = f" ({differing.pop():,} rules, not {bench.pyfim.rules:,})" if differing else ""
            row(name, label + note, *(cell(result, bench.pyfim) for result in results))


def headline(bench):
    """CPU time comes first, since a busy machine changes it least."""

    def show(label, result):
        ratio = result.cpu_seconds / bench.pyfim.cpu_seconds
        note = "" if result.rules in (None, bench.pyfim.rules) else f" ({result.rules:,} rules)"
        figures = f"{result.cpu_seconds:.2f}", f"{ratio:.2f}", f"{result.seconds:.2f}", f"{result.megabytes:,.0f}"
        row(label + note, *figures)

    heading("`retail-10M` (Python)", "Work", "CPU seconds", "Times pyfim's", "Clock seconds", "Peak MB")
    show(f"pyfim from the table, {bench.pyfim.rules:,} rules", bench.pyfim)
    show("A plain copy", bench.peer("copy"))
    for label, function, extra in HEADLINE_WORK:
        show(label, bench.ours(function, "python", extra))


def draws(benches):
    heading("Hiding other draws of 7 rules with `affinity_hybrid` (SQL)", "Table", "Least", "Median", "Most")
    for name in (name for name in WORKLOADS if "10M" in name):
        bench = benches(name)
        times = sorted(bench.ours("hide_rules", "sql", HYBRID, draw=n).seconds for n in range(1, 6))
        row(name, *(f"{seconds / bench.pyfim.seconds:.2f}" for seconds in times[::2]))


def scaling(benches):
    heading("Scaling (SQL)", "Work", "1M rows", "10M rows", "1 rule", "10 rules", "100 rules", "1,000 rules")
    small, large = benches("quest-1M"), benches("quest-10M")
    for label, function, extra in MAIN_WORK:
        by_rows = [bench.ours(function, "sql", extra) for bench in (small, large)]
        by_rules = [small.ours(function, "sql", extra, n) for n in (1, 10, 100, 1000) if function in TAKE_RULES]
        row(label, *(f"{result.seconds:.2f} s" for result in by_rows + by_rules), *[""] * (4 - len(by_rules)))


def start(folder, scratch):
    heading("Start-up (whole process)", "Command", "Time", "Baseline", "Its time")
    hide = ["hide", str(folder / "data" / "groceries.csv"), "--layout=baskets", "--rule=curd, whole milk => yogurt"]
    hide += ["--min-support=0.005", "--min-confidence=0.25", "--replace", f"--output={scratch / 'out.csv'}"]
    for label, arguments, imports in [
        ("`arh --help`", ["--help"], "click"),
        (
            "`arh hide groceries.csv`, `affinity_hybrid`",
            [*hide, "--algorithm=affinity_hybrid"],
            "duckdb, pyarrow, numpy",
        ),
        ("`arh hide groceries.csv`, `optimize`", hide, "duckdb, pyarrow, numpy"),
    ]:
        baseline = whole_process([sys.executable, "-c", f"import {imports}"], repeats=10)
        row(label, cell(whole_process([*ARH, *arguments], repeats=10), baseline), f"`import {imports}`", cell(baseline))


def huge(benches):
    heading("In a file, with a `memory_limit` of 2 GB (SQL)", "Work", "10M rows", "100M rows, as a multiple of that")
    for label, function, extra in MAIN_WORK:
        small, large = (
            benches(name).ours(function, "sql", extra, memory_limit="2GB") for name in ("quest-10M", "huge")
        )
        row(label, cell(small), cell(large, small))


def main(folder, *parts):
    folder = Path(folder)
    parts = parts or [*WORKLOADS, *OTHER_PARTS]
    built = {}
    with TemporaryDirectory() as scratch:

        def benches(name):
            if name not in built:
                built[name] = Bench(WORKLOADS.get(name, HUGE), folder, Path(scratch) / f"{name}.duckdb")
            return built[name]

        if "headline" in parts:
            headline(benches("retail-10M"))
        if names := [name for name in parts if name in WORKLOADS]:
            heading("Peers", "Table", "Rules", "pyfim from the table", "mlxtend", "A plain copy")
            for name in names:
                bench = benches(name)
                mlxtend = bench.peer("mlxtend") if name in MLXTEND else None
                row(name, f"{bench.pyfim.rules:,}", cell(bench.pyfim), cell(mlxtend), cell(bench.peer("copy")))
            heading("Beside pyfim from the table", "Table", "Work", "Python", "SQL", "Command")
            for name in names:
                beside_pyfim(name, benches(name), MAIN_WORK)
        if "draws" in parts:
            draws(benches)
        if "functions" in parts:
            heading("The other functions", "Table", "Work", "Python", "SQL", "Command")
            beside_pyfim("quest-1M", benches("quest-1M"), OTHER_WORK)
            beside_pyfim("retail-10M", benches("retail-10M"), OTHER_WORK[:-1])
        if "scaling" in parts:
            scaling(benches)
        if "start" in parts:
            start(folder, Path(scratch))
        if "huge" in parts:
            huge(benches)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
