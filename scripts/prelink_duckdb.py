"""Copies DuckDB's library, with its references to its own symbols bound: SOURCE TARGET.

The library is linked without -Bsymbolic, so the loader would search for some 20,000 of its symbols
at each start, which is a quarter of a short command's time. Nothing of ours replaces one of them.
"""

import re
import sys
from pathlib import Path

from packager.elf import Elf

# What it holds of the C++ library must stay one with the rest of the process's.
OWN_SYMBOL = re.compile(rb"duckdb|icu_\d")


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    elf = Elf(source.read_bytes())
    elf.bind_symbols(OWN_SYMBOL)
    # A running process may have the old file mapped.
    unfinished = target.with_suffix(".part")
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    unfinished.write_bytes(elf.data)
    unfinished.replace(target)


if __name__ == "__main__":
    main()
