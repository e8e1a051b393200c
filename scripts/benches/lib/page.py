"""Reads and writes docs/figures.md: one table, then each topic's method, then the machines."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_uppercase

from .figures import HEADINGS, table_row

PREFACE = """\
# Figures

`scripts/bench --write` measures these and writes this page, losses included. A ratio is pmubench
over what stands beside it, taken in interleaved runs. Values are medians. Each topic has its
[method](#methods) below, under its name in `scripts/bench`.
"""


@dataclass(frozen=True)
class Entry:
    """One topic's part of the page."""

    title: str
    rows: list[str]  # in Markdown
    method: str
    machine: str
    date: str


def list_item(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ",
                         break_on_hyphens=False, break_long_words=False)


def write(entries: Mapping[str, Entry]) -> str:
    """A key is a topic, perhaps followed by a CPU's vendor."""
    keys = sorted(entries)
    letters = dict(zip(dict.fromkeys(entries[key].machine for key in keys), ascii_uppercase))
    lines = [PREFACE, table_row(HEADINGS), "|---" * len(HEADINGS) + "|"]
    for key in keys:
        entry = entries[key]
        heading = f"**{entry.title}** (`{key}`; machine {letters[entry.machine]}, {entry.date})"
        lines += [table_row([heading] + [""] * (len(HEADINGS) - 1)), *entry.rows]
    lines += ["", "## Methods", ""] + [list_item(f"`{key}`: {entries[key].method}") for key in keys]
    lines += ["", "## Machines", ""] + [list_item(f"{letter}: {machine}.")
                                        for machine, letter in letters.items()]
    return "\n".join(lines) + "\n"


def read(page: str) -> dict[str, Entry]:
    page = page.replace("\n  ", " ")
    methods = dict(re.findall(r"^- `([^`]+)`: (.*)$", page, re.M))
    machines = dict(re.findall(r"^- ([A-Z]): (.*)\.$", page, re.M))
    topics = re.findall(r"^\| \*\*(.+)\*\* \(`([^`]+)`; machine ([A-Z]), (\S+)\) .*\n"
                        r"((?:\| (?!\*\*).*\n)*)", page, re.M)
    return {key: Entry(title, rows.splitlines(), methods[key], machines[letter], date)
            for title, key, letter, date, rows in topics}
