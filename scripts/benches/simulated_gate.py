"""Whether the simulated gate catches one more instruction per line, and nothing else."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from .lib import Bench, Estimate, Figure, Section, Unavailable, at_least, at_most, run
from .simulator import simulator_condition

TITLE = "The simulated gate"
LENGTHS = (1, 10, 100, 400)  # of a line's work, in no-ops
STORE = "*(volatile char *)begin = 1;"


def write_kernel(bench: Bench, nops: int) -> Path:
    path = bench.work / f"nops{nops}.c"
    path.write_text("void kernel(char *begin, char *end, long stride) {\n"
                    f"    for (; begin < end; begin += stride) {{ {STORE}\n"
                    f'        __asm__ volatile(".rept {nops}; nop; .endr"); }}\n}}\n')
    return path


def build_program(bench: Bench, folder: str, *flags: str) -> Path:
    (bench.work / folder).mkdir()
    program = bench.compile(bench.source / "tests/fixtures/counted.c", "-pthread", *flags)
    return Path(shutil.move(program, bench.work / folder))


def figures(what: str, slower: Sequence[int], same: Sequence[int]) -> list[Figure]:
    """From the exit statuses of both kinds of trial."""
    return [Figure(f"{what}: caught, of {len(slower)}", "", Estimate(slower.count(1)),
                   at_least(len(slower))),
            Figure(f"{what}: identical sides that did not pass, of {len(same)}", "",
                   Estimate(len(same) - same.count(0)), at_most(0))]


def measure(bench: Bench) -> Section:
    bench.need("valgrind")
    if (condition := simulator_condition(bench))["status"] != "ok":
        raise Unavailable(f"{condition['detail']}; {condition['remedy']}")

    def gate(*arguments: str | Path) -> int:
        return run([bench.pmubench, "ab", "--simulate", *arguments], (0, 1, 3)).status

    cases = bench.pick([(nops, size) for nops in LENGTHS for size in ("16K", "256K")], [(1, "16K")])
    kernels = [[gate(write_kernel(bench, nops), write_kernel(bench, nops + more), "--size", size)
                for nops, size in cases] for more in (1, 0)]

    olds = [build_program(bench, "old"), build_program(bench, "a-much-longer-name")]
    new = build_program(bench, "new", "-DEXTRA")
    ways = bench.pick(["", "", "sweep", "thread", "fork"], [""])
    programs = [[gate("--cmd", f"{olds[trial % 2]} {way}", f"{other} {way}")
                 for trial, way in enumerate(ways)] for other in (new, olds[0])]
    return Section(
        "`ab --simulate` with its default gate and threshold, where the new side has one more "
        f"instruction per line. The kernels have {LENGTHS[0]} to {LENGTHS[-1]} no-ops and a store "
        "in each line. The program has 400 instructions in each, runs alone, with a thread or with "
        "a child, and has paths of different lengths in every other trial.",
        figures("Kernels", *kernels) + figures("Programs", *programs))
