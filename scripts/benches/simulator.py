"""How long a simulated run takes, beside Cachegrind on the same loops."""

import os
import platform
import shutil
from pathlib import Path
from typing import Any

from .lib import Bench, Estimate, Figure, Section, Unavailable, at_most, interleave, median, run

TITLE = "The simulator, beside Cachegrind"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
GUEST = CACHE / f"pmubench/simulator/vmlinuz-{platform.machine()}"
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=/dev/null",
              "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]


def simulator_condition(bench: Bench) -> Any:
    report = run([bench.pmubench, "doctor", "-r", 1, "--format", "json"], (0, 1)).json()
    return next(each for each in report["conditions"] if each["name"] == "simulator")


def measure(bench: Bench) -> Section:
    bench.need("valgrind")
    if (condition := simulator_condition(bench))["status"] != "ok":
        raise Unavailable(f"{condition['detail']}; {condition['remedy']}")
    bare = bench.compile(bench.source / "scripts/benches/bare_loops.c")
    simulate = [str(bench.pmubench), "run", "--simulate"]
    large, small = bench.pick(64 << 20, 1 << 20), 16 << 10
    version = run([*simulate, "--size", small, "--format", "json"]).json()["simulation"]["version"]

    def beside_cachegrind(name: str, size: int, seconds: float | None, *more: str) -> Figure:
        ours, theirs = interleave(bench.pick(full=11, quick=1),
                                  lambda: run([*simulate, "--size", size, *more]).seconds,
                                  lambda: run([*CACHEGRIND, bare, size, 1]).seconds)
        if seconds:
            return Figure(name, "s", median(ours), at_most(seconds), "Cachegrind", median(theirs))
        return Figure.paired(name, "s", ours, "Cachegrind", theirs, None)

    def without_snapshot() -> float:
        shutil.rmtree(bench.work / "pmubench", ignore_errors=True)
        return run(["env", f"XDG_CACHE_HOME={bench.work}", *simulate, "--size", small,
                    "--sim-kernel", GUEST]).seconds

    return Section(
        f"Whole runs of `pmubench run --simulate` with QEMU {version}, which include the real "
        "rounds, in interleaved pairs. Cachegrind runs the same mappings and loops once, in a bare "
        "C program; it simulates user mode only, with two cache levels and no TLB. The peak memory "
        "is that of the largest process, which is QEMU.",
        [beside_cachegrind("The main job", large, None),
         beside_cachegrind("The same with one real round", large, None, "-r", "1", "-e", "time"),
         beside_cachegrind("A 16 KiB job", small, 1.5),
         Figure("The same when it must boot the guest", "s",
                median([without_snapshot() for _ in range(bench.pick(7, 1))])),
         Figure("Peak memory of the main job", "MiB",
                Estimate(bench.peak_mib([*simulate, "--size", large])), at_most(512))])
