"""False alarms of `suite --against` on 20 unchanged benchmarks, and finds of two that regressed."""

import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

from .lib import Bench, Estimate, Figure, Section, at_least, at_most, median, run
from .lib.repository import HEADER, MAIN, MIX, STEPS

TITLE = "`suite --against`"
KERNELS, COMMANDS = 17, 3
SLOWER_STEPS = 210


@dataclass(frozen=True)
class Trial:
    status: int
    outcomes: dict[str, str]
    seconds: float

    def having(self, outcome: str) -> list[str]:
        return [name for name, its in self.outcomes.items() if its == outcome]


def git(project: Path, *arguments: str) -> None:
    run(["git", "-C", project, "-c", "user.name=bench", "-c", "user.email=bench@example.org",
         "-c", "commit.gpgSign=false", *arguments])


def write_kernel(bench: Bench, project: Path, index: int, steps: int) -> None:
    source = (bench.source / "scripts/benches/multiply_chain.c").read_text()
    (project / f"chain{index}.c").write_text(f"#define STEPS {steps}\n{source}")


def write_command(project: Path, index: int, steps: int) -> None:
    (project / f"mix{index}.c").write_text(MAIN + MIX % steps)


def make_project(bench: Bench) -> Path:
    """The build makes each kernel a shared object, so that trials need not compile them again."""
    project = bench.work / "project"
    project.mkdir()
    (project / "mix.h").write_text(HEADER)
    shutil.copytree(bench.source / "src/include", project / "include")
    text = ("[suite]\nbuild = for c in mix*.c; do cc -O2 $c -o ${c%.c} || exit; done; "
            "for k in chain*.c; do cc -O2 -Iinclude -shared -fPIC $k -o ${k%c}so || exit; done\n")
    for index in range(KERNELS):
        write_kernel(bench, project, index, STEPS)
        text += f"[kernel{index}]\nrun = chain{index}.so --variant Warm --size {4 + index}K\n"
    for index in range(COMMANDS):
        write_command(project, index, STEPS)
        text += f"[command{index}]\nstat = ./mix{index} {(index + 4) * 500_000}\n"
    (project / "pmubench.ini").write_text(text)
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-q", "-m", "Start")
    return project


def trial(bench: Bench, project: Path) -> Trial:
    done = run(["env", f"PMUBENCH_BUILD_CACHE={bench.work}", bench.pmubench, "suite", project,
                "--against", "HEAD", "--format", "json"], statuses=(0, 1, 3))
    outcomes = {entry["name"]: entry["outcome"] for entry in done.json()["suite"]}
    return Trial(done.status, outcomes, done.seconds)


def share(scale: int, outcomes: list[bool]) -> Estimate:
    return Estimate(scale * statistics.mean(outcomes))


def measure(bench: Bench) -> Section:
    bench.need("git")
    project = make_project(bench)
    count, planted = bench.pick(full=(50, 5), quick=(1, 1))
    same = [trial(bench, project) for _ in range(count)]
    write_kernel(bench, project, 0, SLOWER_STEPS)
    write_command(project, 0, SLOWER_STEPS)
    slower = [trial(bench, project) for _ in range(planted)]
    return Section(
        f"A suite of {KERNELS} kernels and {COMMANDS} commands of some milliseconds, with "
        f"default options: {count} trials of two builds of the same "
        f"sources, and {planted} in which a kernel and a command have {SLOWER_STEPS} "
        f"multiplications for {STEPS}. A trial without a verdict counts as one that does not pass.",
        [Figure("20 unchanged benchmarks: the suite does not pass", "in 50",
                share(50, [one.status != 0 for one in same]), at_most(1)),
         Figure("Of those, a regression (exit 1)", "in 50",
                share(50, [one.status == 1 for one in same])),
         Figure("Of those, no verdict (exit 3)", "in 50",
                share(50, [one.status == 3 for one in same])),
         Figure("It passes, but a benchmark is inconclusive", "in 50",
                share(50, [one.status == 0 and bool(one.having("inconclusive")) for one in same])),
         Figure("Two of 20 are 5% slower: just those regress", "in 5",
                share(5, [(one.status, one.having("regressed")) == (1, ["kernel0", "command0"])
                          for one in slower]), at_least(5)),
         Figure("Time to a verdict, with the builds kept", "s",
                median([one.seconds for one in same]))])
