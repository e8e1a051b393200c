"""A generated git repository of a small C project, with a change planted in one commit."""

import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .running import run

COMMITS = 32
STEPS = 200  # multiplications for each line; the time is proportional to it

HEADER = "#include <stddef.h>\nunsigned long mix(const void *data, size_t size);\n"
MIX = """\
unsigned long mix(const void *data, size_t size)
{
    unsigned long x = (unsigned long)data;
    for (size_t line = 0; line < size; line += 64)
        for (int i = 0; i < %d; i++) {
            x *= x;
            __asm__ volatile("" : "+r"(x));
        }
    return x;
}
"""
MAIN = """\
#include "mix.h"
#include <stdlib.h>
int main(int argc, char **argv)
{
    return mix(argv, strtoul(argv[argc - 1], NULL, 0)) == 2;
}
"""


@dataclass(frozen=True)
class Repository:
    folder: Path
    commits: list[str]  # oldest first
    planted: str


def generate(folder: Path, suite: str, planted: int, steps: int, seed: int) -> Repository:
    """From commit number `planted` on, mix() takes `steps` steps for each line.

    Every commit also adds a comment, some text, or a function that moves the code behind it.
    `suite` is the text of pmubench.ini.
    """
    chance = random.Random(seed)
    files = {"pmubench.ini": suite, "mix.h": HEADER, "main.c": MAIN, "README": "A project.\n"}
    preamble = '#include "mix.h"\n'
    stream = ""
    for number in range(COMMITS):
        function = f"int helper{number}(int x) {{ return x * {chance.randrange(3, 9999)} ^ x; }}\n"
        subject, name, text = chance.choice([
            ("Comment on mix", "mix.c", f"/* Remark {number}. */\n"),
            ("Add a helper before mix", "mix.c", function),
            ("Add a helper to main", "main.c", function),
            ("Extend the README", "README", f"Paragraph {number}.\n")])
        if name == "mix.c":
            preamble += text
        else:
            files[name] += text
        files["mix.c"] = preamble + MIX % (steps if number >= planted else STEPS)
        stream += (f"commit refs/heads/main\ncommitter Bench <bench@example.org> "
                   f"{1_700_000_000 + number} +0000\ndata {len(subject)}\n{subject}\n")
        for path, content in files.items():
            stream += f"M 100644 inline {path}\ndata {len(content)}\n{content}\n"
    run(["git", "init", "-q", "-b", "main", folder])
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream, text=True,
                   check=True)
    run(["git", "-C", folder, "reset", "-q", "--hard"])
    commits = run(["git", "-C", folder, "rev-list", "--reverse", "main"]).stdout.split()
    return Repository(folder, commits, commits[planted])
