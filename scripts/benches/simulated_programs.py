"""The count and the time of `stat --simulate`, beside Cachegrind by itself."""

import random
import re

from .lib import Bench, Estimate, Figure, Section, at_most, interleave, run

TITLE = "Simulated programs, beside Cachegrind"
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"]


def measure(bench: Bench) -> Section:
    bench.need("valgrind", "gzip")
    text = bench.work / "text"
    count = bench.pick(40_000, 10_000)
    words = random.Random(1).choices([f"word{i}" for i in range(2000)], k=count)
    text.write_text(" ".join(words))
    command = ["gzip", "-9", "-k", "-f", str(text)]
    counts: dict[str, float] = {}

    def ours(*options: str) -> float:
        done = run([bench.pmubench, "stat", *options, "--format", "json", "--", *command])
        counts["ours"] = next(row["value"] for row in done.json()["rows"]
                              if (row["event"], row["mode"]) == ("sim.instructions", "user"))
        return done.seconds

    def theirs(caches: str) -> float:
        done = run(["valgrind", "--tool=cachegrind", f"--cache-sim={caches}", *CACHES,
                    f"--cachegrind-out-file={bench.work}/out", *command])
        counts["theirs"] = int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", ""))
        return done.seconds

    def beside(name: str, caches: str, *options: str) -> Figure:
        mine, peer = interleave(bench.pick(full=7, quick=1), lambda: ours(*options),
                                lambda: theirs(caches))
        return Figure.paired(name, "s", mine, "Cachegrind", peer, at_most(1.2))

    times = [beside("`stat --simulate`, with the caches", "yes", "--simulate"),
             beside("`stat -e sim.instructions`, without", "no", "-e", "sim.instructions")]
    gap = Estimate(100 * abs(counts["ours"] / counts["theirs"] - 1))
    return Section(
        f"`gzip -9`, which takes {counts['ours'] / 1e6:.0f} million instructions, in interleaved "
        "pairs with the same models on. pmubench's time includes its real rounds.",
        [Figure("Instructions, apart from Cachegrind's count by", "%", gap, at_most(0.1)), *times])
