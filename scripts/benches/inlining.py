"""Whether `pmubench layout` blames inlining, on Lua at -O2 against -O3."""

import re
from pathlib import Path
from typing import Any

from .lib import Bench, Estimate, Figure, Section, Unavailable, at_most, run

TITLE = "Inlining is not a regression"
LEAST = 0.01  # of the run, as for a finding
WORKLOAD = """\
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
fib(27)
for round = 1, 6 do
  local t, list = {}, {}
  for i = 1, 20000 do t["k" .. i] = { i, tostring(i * 7919 % 10007) } end
  for k, v in pairs(t) do list[#list + 1] = v[2] .. k end
  table.sort(list)
  for word in table.concat(list, " "):gmatch("%d+k") do t[word] = #word end
end
"""


def inlined_pairs(binary: Path) -> set[tuple[str, str]]:
    """Each function and those inlined into it at any depth, by LLVM's reading of the DWARF."""
    pairs, host = set(), ""
    for entry in run(["llvm-dwarfdump", "--debug-info", binary]).stdout.split("\n\n"):
        name = re.search(r'DW_AT_(?:name|abstract_origin)\s+\([^"]*"(\w+)"', entry)
        if name and "DW_TAG_subprogram" in entry:
            host = name[1]
        elif name and "DW_TAG_inlined_subroutine" in entry:
            pairs.add((host, name[1]))
    return pairs


def figures(name: str, layout: Any, moves: set[tuple[str, str]]) -> list[Figure]:
    whole = layout["binaries"][0]["cost"]
    rows = {row["name"]: row for row in layout["functions"] if "library" not in row}

    def change(function: str) -> float:
        return float(rows.get(function, {}).get("change", {}).get("cost", 0) / whole)

    def allowed_for(host: str, guest: str) -> bool:
        of_host, of_guest = (rows[each].get("judged", {}) for each in (host, guest))
        if "leader" in of_host and of_host["leader"] == of_guest.get("leader"):
            return True
        return bool(layout["binaries"][1]["dwarf"] and of_host and of_guest)

    costly = [(host, guest) for host, guest in moves
              if change(host) >= LEAST and change(guest) <= -LEAST]
    if not costly:
        raise RuntimeError("-O3 should inline some costly function")
    missed = [pair for pair in costly if not allowed_for(*pair)]
    named = [re.search(r" in (\w+), (?!counting)(?!.*not counting)", finding["message"])
             for finding in layout["findings"] if finding["code"].startswith("cost-in")]
    named += [re.search(r"its group, (\w+) gained", finding["message"])
              for finding in layout["findings"] if finding["code"] == "excess-in-group"]
    blamed = [match for match in named if match and any(match[1] in pair for pair in costly)]
    rows_out = [
        Figure(f"{name}: costly functions inlined only at -O3, by caller", "",
               Estimate(len(costly))),
        Figure(f"{name}: of these, judged by symbol", "", Estimate(len(missed)), at_most(0)),
        Figure(f"{name}: findings that blame one of them, or its caller, by symbol", "",
               Estimate(len(blamed)), at_most(0))]
    if layout["binaries"][1]["dwarf"]:
        gone = [rows[guest] for guest in {guest for _, guest in costly}
                if rows[guest]["status"] == "removed" and rows[guest].get("judged", {}).get("cost")]
        ratio = (sum(row["judged"]["share"] for row in gone)
                 / sum(row["judged"]["old"]["share"] for row in gone)) if gone else 0
        rows_out.append(Figure(f"{name}: vanished functions' share of the run, new over old", "×",
                               Estimate(ratio)))
    return rows_out


def measure(bench: Bench) -> Section:
    bench.need("gcc", "objcopy", "llvm-dwarfdump", "apt-get")
    lua, script = bench.work / "lua", bench.work / "work.lua"
    if run([bench.source / "scripts/benches/fetch_lua", lua], statuses=(0, 1)).status:
        raise Unavailable("apt cannot fetch the sources of Debian's lua5.4")
    script.write_text(WORKLOAD)
    sources = [path for path in sorted(lua.glob("src/*.c")) if path.name != "luac.c"]
    old, new = builds = [bench.work / f"lua-O{level}" for level in (2, 3)]
    for build in builds:
        run(["gcc", build.name[3:], "-g", "-DLUA_USE_POSIX", *sources, "-lm", "-o", build])
    moves = inlined_pairs(new) - inlined_pairs(old)
    rows = []
    for name in ("With -g", "Without -g"):
        layout = run([bench.pmubench, "layout", old, new, "-r", str(bench.pick(full=15, quick=5)),
                      "--format", "json", "--", script]).json()
        rows += figures(name, layout, moves)
        for build in builds:
            run(["objcopy", "--strip-debug", build])
    return Section("`pmubench layout` on Debian's Lua 5.4, built by gcc at -O2 and at -O3. "
                   "llvm-dwarfdump says what was inlined where. A function is costly if it lost 1% "
                   "of the run under its symbol, and its caller gained as much.", rows)
