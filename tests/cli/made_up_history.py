"""Writes the folder of a history that nothing measured: made_up_history.py FOLDER [COMMITS]

Of the commits 0 to 59, `parse` steps by 30% at 10 and by 2% at 40, and spikes at 50. `crc` does not
run before 5, gains 6% at 21, and creeps from 30 to 55. 19 and 20 do not build. The machine drifts
by 20% throughout. More commits stretch all that.
"""
import hashlib
import json
import math
import random
import sys
from pathlib import Path
from typing import Any

SUBJECTS = {
    10: "Check every token's bounds",
    40: "=1+1 <script>alert(1)</script> `touch gnuplot` '\" %s | *x* \x1b[31m",
    50: "Log each token",
}
MACHINE = {"cpu": "Made-up CPU", "cpu_id": "MadeUp-1", "host": "here", "kernel": "6.1"}


def commit(index: int) -> str:
    return hashlib.sha1(str(index).encode()).hexdigest()


def parse(at: float) -> float:
    return 52e6 * (1.3 if at >= 10 else 1) * (1.02 if at >= 40 else 1) * (1.08 if at == 50 else 1)


def crc(at: float) -> float:
    return 900 * (0.94 if at >= 21 else 1) * (1 + 0.002 * (min(max(at, 30), 55) - 30))


def row(benchmark: str, event: str, old: float, ratio: float, reach: float) -> dict[str, Any]:
    return {
        "benchmark": benchmark, "params": {}, "variant": None, "phase": "main", "thread": None,
        "event": event, "mode": "all", "unit": "ns" if reach else "events", "per": "run",
        "better": "lower", "old": old, "new": old * ratio, "ratio": ratio,
        "low": ratio * (1 - reach), "high": ratio * (1 + reach), "verdict": "inconclusive",
        "gated": True, "method": "paired" if reach else "exact",
    }


def entry(index: int, count: int, draw: random.Random) -> dict[str, Any]:
    at, drift = index * 60 / count, 1.1 + 0.1 * math.sin(index / 7)
    rows, failures = [], []
    suite = [{"name": name, "command": f"stat ./{name}", "threshold": 0.01, "outcome": "unchanged"}
             for name in ("parse", "crc")]
    if at in (19, 20):
        message = "the build failed:\ncrc.c:3:1: error: expected ';'\nmake: *** Error 1"
        failures = [{"code": "build-failed", "message": message}]
    else:
        for name, truth in (("parse", parse), ("crc", crc))[: 1 if at < 5 else 2]:
            ratio = truth(at) / truth(60) * draw.gauss(1, 0.0015)
            rows.append(row(name, "time", truth(60) * drift, ratio, draw.uniform(0.004, 0.005)))
            rows.append(row(name, "page-faults", 64, 1, 0))
        if at < 5:
            suite[1].update(outcome="failed", reason="./crc: not found")
    return {
        "format": "pmubench-comparison", "version": 1, "machine": MACHINE, "failures": failures,
        "revision": {"commit": commit(index), "subject": SUBJECTS.get(int(at), f"Change {index}")},
        "old_revision": {"commit": commit(count - 1)}, "suite": suite, "rows": rows,
        "history": {"position": index - count + 1, "build": "make"},
    }


def main(folder: Path, count: int) -> None:
    draw = random.Random(1)
    folder.mkdir()
    for index in range(count):
        (folder / f"{commit(index)[:16]}.json").write_text(json.dumps(entry(index, count, draw)))


main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 60)
