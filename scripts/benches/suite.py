"""False alarms of `suite --against` on 20 unchanged benchmarks, and finds of one that regressed."""

import os
import shutil
import statistics
from pathlib import Path

from .lib import Bench, Estimate, Figure, Section, at_least, at_most, median, run

TITLE = "`suite --against`"
KERNELS = COMMANDS = 10
STEPS = 200
SLOWER_STEPS = 210
COMMAND_THRESHOLD = "10%"  # at 1%, so short a command needs seconds of pairs
SECONDS = 3  # at most, for each benchmark


def git(project: Path, *arguments: str) -> None:
    run(["git", "-C", project, "-c", "user.name=bench", "-c", "user.email=bench@example.org",
         "-c", "commit.gpgSign=false", *arguments])


def write_kernel(bench: Bench, project: Path, index: int, steps: int) -> None:
    source = (bench.source / "scripts/benches/multiply_chain.c").read_text()
    (project / f"chain{index}.c").write_text(f"#define STEPS {steps}\n{source}")


def make_project(bench: Bench) -> Path:
    """The build makes each kernel a shared object, so that trials need not compile them again."""
    project = bench.work / "project"
    project.mkdir()
    shutil.copy(bench.source / "tests/tools/workload.c", project)
    shutil.copytree(bench.source / "src/include", project / "include")
    text = ("[suite]\nbuild = cc -O2 -pthread workload.c -o workload && for k in chain*.c; do "
            "cc -O2 -Iinclude -shared -fPIC $k -o ${k%c}so || exit; done\n")
    for index in range(KERNELS):
        write_kernel(bench, project, index, STEPS)
        text += f"[kernel{index}]\nrun = chain{index}.so --variant Warm --size {4 + index}K\n"
    for index in range(COMMANDS):
        text += (f"[command{index}]\nstat = ./workload spin {(index + 5) * 50_000}\n"
                 f"threshold = {COMMAND_THRESHOLD}\n")
    (project / "pmubench.ini").write_text(text)
    git(project, "init", "-q")
    git(project, "add", ".")
    git(project, "commit", "-q", "-m", "Start")
    return project


def trial(bench: Bench, project: Path) -> tuple[int, list[str], float]:
    """The exit status, the benchmarks that regressed, and the time."""
    done = run(["env", f"XDG_CACHE_HOME={bench.work / 'cache'}", bench.pmubench, "suite", project,
                "--against", "HEAD", "--max-time", SECONDS, "--format", "json",
                "-C", max(os.sched_getaffinity(0))], statuses=(0, 1, 3))
    regressed = [entry["name"] for entry in done.json()["suite"] if entry["outcome"] == "regressed"]
    return done.status, regressed, done.seconds


def share(scale: int, outcomes: list[bool]) -> Estimate:
    return Estimate(scale * statistics.mean(outcomes))


def measure(bench: Bench) -> Section:
    bench.need("git")
    project = make_project(bench)
    count, planted = bench.pick(full=(50, 5), quick=(2, 1))
    same = [trial(bench, project) for _ in range(count)]
    write_kernel(bench, project, 0, SLOWER_STEPS)
    slower = [trial(bench, project) for _ in range(planted)]
    return Section(
        f"A suite of {KERNELS} kernels at the default threshold, and {COMMANDS} commands of about "
        f"a millisecond at {COMMAND_THRESHOLD}, each sampled until its verdict or `--max-time "
        f"{SECONDS}`: {count} trials of two builds of the same sources, and {planted} in which one "
        f"kernel has {SLOWER_STEPS} multiplications for {STEPS}.",
        [Figure("20 unchanged benchmarks: the suite does not pass", "in 50",
                share(50, [status != 0 for status, _, _ in same]), at_most(1)),
         Figure("Of those, as a regression", "in 50",
                share(50, [status == 1 for status, _, _ in same])),
         Figure("One of 20 is 5% slower: it alone regresses", "in 5",
                share(5, [(status, names) == (1, ["kernel0"]) for status, names, _ in slower]),
                at_least(5)),
         Figure("Time to a verdict, with the builds kept", "s",
                median([seconds for _, _, seconds in same]))])
