"""Compiles each `python` block of some Markdown pages with tric."""

import re
import subprocess
import sys
from pathlib import Path

failures = 0
for page in sys.argv[1:]:
    examples = re.findall(r"^```python\n(.*?)^```", Path(page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    if not examples:
        sys.exit(f"{page} has no examples")
    for example in examples:
        result = subprocess.run(["tric", "-", "-Werror", "--dump-ir=tile"], input=example, capture_output=True, text=True)
        if result.returncode != 0 or "tile.kernel" not in result.stdout:
            failures += 1
            print(f"{page}:\n{example}\n{result.stderr}")
sys.exit(failures != 0)
