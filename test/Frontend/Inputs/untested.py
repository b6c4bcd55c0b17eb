"""Fails if a diagnostic in a list is expected by no test in a folder: untested.py Diag.def folder"""

import re
import sys
from pathlib import Path

names = set(re.findall(r"^DIAG\((\w+)\)", Path(sys.argv[1]).read_text(), re.MULTILINE))
tests = [path for pattern in ["*.tri", "*.test"] for path in Path(sys.argv[2]).rglob(pattern)]
text = "\n".join(path.read_text(encoding="utf-8") for path in tests)
untested = names - set(re.findall(r"(?:error|warning): .* \[(\w+)\]$", text, re.MULTILINE))
if untested or not names:
    sys.exit(f"no test expects: {', '.join(sorted(untested))}")
