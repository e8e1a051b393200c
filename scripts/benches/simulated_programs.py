"""The count and the time of `stat --simulate`, beside Cachegrind by itself."""

import random
import re
import shutil

from .lib import Bench, Estimate, Figure, Section, at_most, interleave, run

TITLE = "Simulated programs, beside Cachegrind"
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"]
INSTRUCTIONS = ["-e", "sim.instructions"]


def gzip_command(bench: Bench, words: int) -> list[str]:
    text = bench.work / f"text{words}"
    text.write_text(" ".join(random.Random(1).choices([f"word{i}" for i in range(2000)], k=words)))
    return ["gzip", "-9", "-k", "-f", str(text)]


def measure(bench: Bench) -> Section:
    bench.need("valgrind", "gzip")
    large, small = gzip_command(bench, bench.pick(40_000, 3000)), gzip_command(bench, 1700)
    forking = ["sh", "-c", '"$@"; exit', "sh", *large]

    def ours(command: list[str], *options: str) -> tuple[float, float]:
        """The instructions and the seconds, as from `theirs`."""
        done = run([bench.pmubench, "stat", *options, "--format", "json", "--", *command])
        return next(row["value"] for row in done.json()["rows"]
                    if (row["event"], row["mode"]) == ("sim.instructions", "user")), done.seconds

    def theirs(command: list[str], *options: str, path: str = "valgrind") -> tuple[float, float]:
        done = run([path, "--tool=cachegrind", *CACHES, "--cache-sim=no", *options,
                    f"--cachegrind-out-file={bench.work}/out.%p", *command])
        return int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", "")), done.seconds

    def gap(name: str, mine: float, peer: float) -> Figure:
        return Figure(f"{mine / 1e6:.0f} million instructions, apart from {name} by", "%",
                      Estimate(100 * abs(mine / peer - 1)), at_most(0.1))

    def time(name: str, command: list[str], mine: list[str], *peers: str) -> Figure:
        own, peer = interleave(bench.pick(full=25, quick=1), lambda: ours(command, *mine)[1],
                               lambda: theirs(command, *peers)[1])
        return Figure.paired(name, "s", own, "Cachegrind", peer, at_most(1.2))

    few = ours(small, *INSTRUCTIONS)[0]
    unchased = theirs(small, "--vex-guest-chase=no",
                      path=shutil.which("valgrind.bin") or "valgrind")[0]
    return Section(
        "`gzip -9` on a large input and a small one. As it comes, Cachegrind also counts some "
        "instructions that a branch skipped, and what Debian's wrapper script costs the loader. "
        "That shows in a small program; the corrected Cachegrind has `--vex-guest-chase=no` and no "
        "script. Times are of the large input, in interleaved pairs with the same models on, and "
        "pmubench's include its real rounds. A command that forks needs the slower Callgrind, "
        "since Cachegrind counts the work before a fork twice.",
        [gap("Cachegrind", ours(large, *INSTRUCTIONS)[0], theirs(large)[0]),
         gap("Cachegrind", few, theirs(small)[0]),
         gap("the corrected Cachegrind", few, unchased),
         time("`stat --simulate`, with the caches", large, ["--simulate"], "--cache-sim=yes"),
         time("`stat -e sim.instructions`, without", large, INSTRUCTIONS),
         time("The same, started by a shell that forks", forking, INSTRUCTIONS,
              "--trace-children=yes")])
