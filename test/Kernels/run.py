#!/usr/bin/env python3
"""Checks the kernel library against NumPy. The cases are in cases/, in a module for each file of the library.

    run.py build/bin/tric --on gpu --jobs 16
    run.py build/bin/tric --on sim linear softmax_backward -- --arch sm_80
"""

import argparse
import importlib
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checks import LIBRARY, Check


def checks_of(file: Path) -> list[Check]:
    """Those of each function in the file's module whose name starts with `check_`."""
    entry_points = set(re.findall(r"^(?:kernel|export) (\w+)", file.read_text(), re.MULTILINE))
    if not entry_points:
        return []
    module = importlib.import_module(f"cases.{file.stem}")
    checks = [check for name, function in vars(module).items() if name.startswith("check_") for check in function()]
    if untested := entry_points - {check.kernel for check in checks}:
        sys.exit(f"{file.name} has no case for {', '.join(sorted(untested))}")
    return checks


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tric")
    parser.add_argument("names", nargs="*", metavar="NAME", help="files of the library, or kernels (default: all)")
    parser.add_argument("--on", choices=["interp", "sim", "gpu"], required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--tuned", action="store_true", help="build with the library's tuning files")
    parser.add_argument("--sanitize", metavar="TOOL", help="run under this compute-sanitizer tool, such as memcheck")
    chosen = parser.parse_intermixed_args(words[:split])
    work = [(file, check) for file in sorted(LIBRARY.glob("*.tri")) for check in checks_of(file)
            if not chosen.names or {file.stem, check.kernel} & set(chosen.names)]
    if unknown := set(chosen.names) - {name for file, check in work for name in (file.stem, check.kernel)}:
        parser.error(f"no file or kernel is called '{min(unknown)}'")

    wrapper = ["compute-sanitizer", "--error-exitcode", "3", "--tool", chosen.sanitize] if chosen.sanitize else []

    def passes(file: Path, check: Check) -> bool:
        tuning = file.with_suffix(".tuning.json")
        options = [f"--tuning={tuning}"] * (chosen.tuned and f'"kernel":"{check.kernel}"' in tuning.read_text().replace(" ", ""))
        fault = check.fault([*wrapper, chosen.tric, "run", str(file), "--on", chosen.on, *options, *words[split + 1:]])
        if fault:
            print(f"FAILED {check.describe()}: {fault}", flush=True)
        return not fault

    with ThreadPoolExecutor(chosen.jobs) as pool:
        passed = sum(pool.map(lambda each: passes(*each), work))
    print(f"{passed} of {len(work)} checks passed")
    return int(passed != len(work))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
