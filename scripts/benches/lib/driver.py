"""Finds the benchmark modules, runs them, and keeps docs/figures.md."""

import argparse
import datetime
import importlib
import os
import pkgutil
import platform
import re
import sys
import tempfile
import textwrap
from pathlib import Path

from . import page
from .figures import Section, table_row
from .running import Bench, Unavailable, run

SOURCE = Path(__file__).resolve().parents[3]
FIGURES = SOURCE / "docs/figures.md"


def topics() -> list[str]:
    modules = pkgutil.iter_modules([str(SOURCE / "scripts/benches")])
    return sorted(module.name for module in modules if not module.ispkg)


def cpu_facts() -> dict[str, str]:
    lscpu = run(["env", "LC_ALL=C", "lscpu"]).stdout
    return dict(re.findall(r"^\s*([^:\n]+):[ \t]*(.*)$", lscpu, re.M))


def machine() -> str:
    facts = cpu_facts()
    kind = "virtual machine" if "Hypervisor vendor" in facts else "machine"
    pmus = Path("/sys/bus/event_source/devices")
    has_pmu = any(pmus.glob("cpu*")) or any(pmus.glob("armv*"))
    release = platform.release().split("-")[0]
    return (f"a {len(os.sched_getaffinity(0))}-CPU {kind} ({facts['Model name']}, model "
            f"{facts['Model']}, Linux {release}, {'with' if has_pmu else 'no'} hardware counters)")


def render(title: str, section: Section) -> str:
    prose = textwrap.fill(f"{section.method} On {machine()}.", 100, break_on_hyphens=False)
    return f"## {title}\n\n{section.table()}\n\n{prose}\n"


def store(key: str, title: str, section: Section) -> None:
    """Replaces the entry "TOPIC" or "TOPIC VENDOR"; drops those whose topic no longer exists."""
    entries = page.read(FIGURES.read_text()) if FIGURES.exists() else {}
    entries[key] = page.Entry(title, [table_row(each.cells()) for each in section.figures],
                              section.method, machine(), str(datetime.date.today()))
    FIGURES.write_text(page.write(
        {name: entry for name, entry in entries.items() if name.split()[0] in topics()}))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures pmubench beside its peers.",
        epilog="Exits with 1 if a target was missed, and 3 if a topic could not be measured.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"the topics to run (default: all of {', '.join(topics())})")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true",
                      help="small, rough runs that only show that each topic works")
    mode.add_argument("--write", action="store_true",
                      help="rewrite these topics' parts of docs/figures.md")
    options = parser.parse_args()
    for name in set(options.names) - set(topics()):
        parser.error(f"no topic {name}; there are {', '.join(topics())}")
    return options


def main() -> int:
    options = parse_options()
    build = Path(os.environ.get("PMUBENCH_BUILD", SOURCE / "build")).resolve()
    program = Path(os.environ.get("PMUBENCH", build / "pmubench"))
    if not program.exists():
        print(f"scripts/bench: {program} is not built; run scripts/quickstart", file=sys.stderr)
        return 3
    status = 0
    for topic in options.names or topics():
        module = importlib.import_module(f"benches.{topic}")
        try:
            with tempfile.TemporaryDirectory(prefix="pmubench-bench-") as work:
                section = module.measure(Bench(program, SOURCE, build, Path(work), options.quick))
        except (Unavailable, RuntimeError) as cause:
            print(f"scripts/bench: {topic} was not measured: {cause}", file=sys.stderr)
            status = 3
            continue
        key, title = topic, module.TITLE
        if getattr(module, "PER_VENDOR", False):
            vendor = cpu_facts()["Vendor ID"].removeprefix("Genuine").removeprefix("Authentic")
            key, title = f"{topic} {vendor}", f"{title}, on {vendor}"
        title += " (quick and rough)" if options.quick else ""
        print(render(title, section), flush=True)
        if options.write:
            store(key, title, section)
        if not options.quick and any(each.verdict() == "missed" for each in section.figures):
            status = max(status, 1)
    return status
