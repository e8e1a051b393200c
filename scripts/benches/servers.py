"""How closely `pmubench stat -p` agrees with `perf stat -p`, on Redis under load."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .lib import Bench, Figure, Section, Unavailable, run, within

TITLE = "`stat -p`, beside perf stat -p"
EVENT = "page-faults:u"


@contextmanager
def redis(socket: Path) -> Iterator[int]:
    """A server of our own with I/O threads, on a Unix socket and no port."""
    socket.unlink(missing_ok=True)
    command = ["redis-server", "--port", "0", "--unixsocket", str(socket), "--save", "",
               "--dir", str(socket.parent), "--io-threads", "2", "--io-threads-do-reads", "yes"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while not socket.exists():
                if server.poll() is not None:
                    raise Unavailable("redis-server does not start")
                time.sleep(0.01)
            time.sleep(0.2)  # for the last of its start-up
            yield server.pid
        finally:
            server.kill()


def both_counts(bench: Bench, requests: int, ours_outside: bool) -> tuple[float, float]:
    """One tool runs the other, which runs the load, so both see the same faults."""
    socket, ours, theirs = (bench.work / name for name in ("socket", "ours.json", "perf.csv"))
    with redis(socket) as pid:
        pmubench: list[str | Path | int] = [bench.pmubench, "stat", "-p", pid, "-e", EVENT,
                                            "-o", ours, "--"]
        perf: list[str | Path | int] = ["perf", "stat", "-x,", "-o", theirs, "-p", pid,
                                        "-e", EVENT, "--"]
        run([*(pmubench + perf if ours_outside else perf + pmubench),
             "redis-benchmark", "-s", socket, "-q", "-t", "set", "-n", requests, "-d", 1000,
             "-r", 10**8, "-P", 16])
    rows = json.loads(ours.read_text())["rows"]
    return (next(float(row["value"]) for row in rows if row["event"] == "page-faults"),
            float(theirs.read_text().splitlines()[-1].split(",")[0]))


def measure(bench: Bench) -> Section:
    bench.need("perf", "redis-server", "redis-benchmark")
    rounds = bench.pick(full=8, quick=1)
    requests = bench.pick(full=40_000, quick=5_000)
    ours, perf = zip(*(both_counts(bench, requests, turn % 2 == 0) for turn in range(rounds)))
    return Section(
        f"Medians of {rounds} fresh Redis servers with two I/O threads, each of which "
        f"redis-benchmark sends {requests:,} values of 1,000 bytes. Both tools count the same "
        "run, and take turns to be the outer one.",
        [Figure.paired("Page faults in user mode", "", ours, "perf stat -p", perf, within(0.01))])
