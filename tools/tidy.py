"""Runs clang-tidy on a build's sources, but for those that passed it since they were last compiled: `tidy.py build`."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"


def passes(build: Path, command: dict[str, str]) -> bool:
    words = shlex.split(command["command"])
    compiled = Path(command["directory"], words[words.index("-o") + 1])
    # Ninja rewrites the object whenever the source, a header or a flag changes.
    stamp = compiled.with_suffix(".tidy")
    if stamp.exists() and stamp.stat().st_mtime > max(compiled.stat().st_mtime, CONFIG.stat().st_mtime):
        return True
    done = subprocess.run(["clang-tidy-22", "--quiet", "-p", build, command["file"]], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path) -> int:
    commands = [command for command in json.loads((build / "compile_commands.json").read_text())
                if not Path(command["file"]).resolve().is_relative_to(build.resolve())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda command: passes(build, command), commands))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
