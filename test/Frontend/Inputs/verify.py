"""Compares tric's messages for a file with the `#!` comments in it.

    verify.py [--update] file.tri [tric's options]

The comments under a source line give each message for that line: its column, text and name, then
its hints and notes. A note says how many lines away it points. `--update` rewrites the comments.
"""

import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

MESSAGE = re.compile(r"(?:(?P<file>[^ :]+):(?P<line>\d+):(?P<column>\d+): |tric: )?(?P<text>(error|warning|note|hint): .*)")


def annotated(path: Path, options: list[str]) -> list[str]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#!")]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / path.name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        (Path(folder) / "Inputs").symlink_to(path.parent.resolve() / "Inputs")
        result = subprocess.run(["tric", path.name, "--dump-ir=tile", *options], cwd=folder, capture_output=True,
                                encoding="utf-8", env=os.environ | {"TRIC_DIAGNOSTIC_NAMES": "1"})
    if result.returncode != (1 if "error: " in result.stderr else 0):
        sys.exit(f"tric ended with status {result.returncode}:\n{result.stderr}")

    comments, owner = defaultdict(list), len(lines)
    for message in filter(None, map(MESSAGE.fullmatch, result.stderr.splitlines())):
        here, text = message["file"] == path.name, message["text"]
        place = f"{message['file']}:{message['line']}:{message['column']}: " if message["file"] else ""
        if text.startswith(("error", "warning")):
            owner = int(message["line"]) if here else len(lines)
            comments[owner].append(f"#! {message['column'] + ': ' if here else place}{text}")
        else:
            place = f"{int(message['line']) - owner:+}:{message['column']}: " if here else place
            comments[owner].append(f"#!   {place}{text}")
    return [text for number, line in enumerate(lines, 1) for text in [line, *comments[number]]]


def main(words: list[str]) -> int:
    update = words[0] == "--update"
    path = Path(words[update])
    actual = annotated(path, words[update + 1:])
    if update:
        path.write_text("\n".join(actual) + "\n", encoding="utf-8")
    difference = list(difflib.unified_diff(path.read_text(encoding="utf-8").splitlines(), actual, "expected", "actual"))
    print("\n".join(difference), end="")
    return int(bool(difference))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
