"""How often `bisect` pins a planted 2% slowdown on its commit, idle and busy."""

import random
from dataclasses import dataclass

from .lib import Bench, Estimate, Figure, Section, at_least, at_most, median, run, within
from .lib.repository import COMMITS, STEPS, generate
from .lib.trials import CPU, load

TITLE = "`bisect`"
SLOWDOWN = 0.02
SUITES = {
    "A call": "[suite]\nbuild = cc -O2 -fPIC -c mix.c\n[mix]\n"
              "run = --call 'mix(src, n)' --include mix.h --libs mix.o --size 16K\n",
    "A command with --duet": "[suite]\nbuild = cc -O2 -o mix main.c mix.c\n[mix]\n"
                             "stat = --duet -- ./mix 5000000\n",
}


@dataclass(frozen=True)
class Trial:
    pinned: bool
    wrong: bool  # it named another commit, or gave a range without the planted one
    slowdown: float | None  # between the ends
    seconds: float


def trial(bench: Bench, name: str, suite: str, planted: int) -> Trial:
    folder = bench.work / f"{name} {planted}"
    repository = generate(folder / "project", suite, planted, round(STEPS * (1 + SLOWDOWN)),
                          random.getrandbits(32))
    done = run(["env", "-C", repository.folder, f"XDG_CACHE_HOME={folder / 'cache'}",
                "taskset", "-c", CPU, bench.pmubench, "bisect", repository.commits[0], "HEAD",
                "--format", "json"], statuses=(0, 1, 3))
    found = done.json()
    missed = any(repository.planted not in [commit["commit"] for commit in step["commits"]]
                 for step in found["steps"])
    return Trial(found["first_bad"] == repository.planted,
                 missed or found["first_bad"] not in (None, repository.planted),
                 found["regressed"][0]["ratio"] - 1 if found["regressed"] else None, done.seconds)


def figures(bench: Bench, name: str, suite: str, busy: bool) -> list[Figure]:
    with load(busy):
        trials = [trial(bench, name, suite, planted)
                  for planted in random.sample(range(1, COMMITS), bench.pick(full=20, quick=1))]
    slowdown = median([100 * each.slowdown for each in trials if each.slowdown] or [0])
    count = len(trials)
    return [Figure(f"{name}: pinned on its commit", f"in {count}",
                   Estimate(sum(each.pinned for each in trials)), at_least(count - count // 20)),
            Figure(f"{name}: put down to another", f"in {count}",
                   Estimate(sum(each.wrong for each in trials)), at_most(0)),
            Figure(f"{name}: the slowdown", "%", slowdown, within(0.15), "planted",
                   Estimate(100 * SLOWDOWN), Estimate(slowdown.value / (100 * SLOWDOWN))),
            Figure(f"{name}: time", "s", median([each.seconds for each in trials]))]


def measure(bench: Bench) -> Section:
    bench.need("git", "taskset")
    return Section(
        f"`pmubench bisect GOOD BAD` with no options, on {bench.pick(full=20, quick=1)} generated "
        f"repositories of {COMMITS} commits for each case. One commit, a different one each time, "
        "lengthens a chain of multiplications by 2%; the others add comments, text, or functions "
        "that move the chain. The suite file has a `--call`, or a command of about 20 ms with "
        "`--duet` in its `stat` line, which runs the two sides at once and follows their CPU "
        "time. Busy means a busy loop on the one CPU that pmubench has. Times include the builds.",
        [figure for busy in (False, True) for kind, suite in SUITES.items()
         for figure in figures(bench, f"{kind}, {'busy' if busy else 'idle'}", suite, busy)])
