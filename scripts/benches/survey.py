"""The time that `survey` takes, and its inner caches' sizes against the reported ones."""

from .lib import Bench, Estimate, Figure, Section, at_most, run, within

TITLE = "Survey"
CACHES = {"L1d": 1, "L2": 2}


def measure(bench: Bench) -> Section:
    rounds = ["-r", "3"] if bench.quick else []
    done = run([bench.pmubench, "survey", *rounds, "--format", "json"])
    result = done.json()
    reported = {cache["level"]: cache["size"] for cache in result["machine"]["caches"]
                if cache["type"] != "instruction"}
    figures = [Figure("Whole survey", "s", Estimate(done.seconds), at_most(15))]
    for row in result["rows"]:
        size = reported.get(CACHES.get(row["benchmark"]))
        if row["event"] == "capacity" and size:
            name = f"{row['benchmark']} size"
            if row["reason"]:
                name += f", not found ({row['reason']['code']})"
            found = row["value"] or 0
            figures.append(Figure(name, "KiB", Estimate(found / 1024), within(0.25), "reported",
                                  Estimate(size / 1024), Estimate(found / size)))
    return Section("One run of `pmubench survey`. Its curve has four sizes to an octave.", figures)
