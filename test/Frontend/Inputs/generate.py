"""Writes sources that are too long, or too oddly encoded, to keep as files: generate.py folder"""

import sys
from pathlib import Path

HEAD = "kernel k(n: int, out Y: i64[1]):\n    grid(1)\n"


def nested_ifs(depth: int) -> str:
    lines = "".join(f"{' ' * (4 + i)}if n > {i}:\n" for i in range(depth))
    return f"{HEAD}{lines}{' ' * (4 + depth)}Y[0] = 1\n"


def helpers(depth: int, body: str = "    return f{}(x) + 1\n") -> str:
    chain = "".join(f"def f{i}(x):\n{body.format(i + 1)}" for i in range(1, depth))
    return f"{HEAD}    Y[0] = f1(n)\n{chain}def f{depth}(x):\n    return x\n"


def elifs(count: int) -> str:
    branches = "".join(f"    {'elif' if i else 'if'} n == {i}:\n        y = {3 * i}\n" for i in range(count))
    return f"{HEAD}{branches}    else:\n        y = -1\n    Y[0] = y\n"


SOURCES = {
    "brackets": f"{HEAD}    Y[0] = {'(' * 250}n{')' * 250}\n",
    "brackets_past": f"{HEAD}    Y[0] = {'(' * 100000}n{')' * 100000}\n",
    "signs_past": f"{HEAD}    Y[0] = {'-' * 100000}n\n",
    "methods_past": f"{HEAD}    Y[0] = n{'.to(int)' * 100000}\n",
    "blocks": nested_ifs(250),
    "blocks_past": nested_ifs(300),
    "sum": f"{HEAD}    Y[0] = {' + '.join(['n'] * 4096)}\n",
    "sum_past": f"{HEAD}    Y[0] = {' + '.join(['n'] * 4097)}\n",
    "elifs": elifs(4096),
    "elifs_past": elifs(4097),
    "returns": HEAD + "".join(f"    if n == {i}:\n        Y[0] = {2 * i}\n        return\n" for i in range(2000)),
    "helpers": helpers(256),
    "helpers_past": helpers(257),
    "regions_past": helpers(250, "    for i in range(x):\n      for j in range(x):\n        while x:\n          f{}(x)\n"),
    "literal": f"{HEAD}    Y[0] = {2**4095} % 7 + n\n",
    "literal_past": f"{HEAD}    Y[0] = {'9' * 2000} % 7\n",
    "steps_past": f"{HEAD}    for i in static_range(10 ** 9):\n        pass\n",
    "tuples_past": f"{HEAD}    t = (1, 1)\n    for i in static_range(100):\n        t = (t, t)\n",
    "elements": f"{HEAD}    Y[0] = sum(arange(2 ** 17)) + n\n",
    "elements_past": f"{HEAD}    Y[0] = sum(arange(2 ** 17 + 1)) + n\n",
    "arguments": f"kernel k(out Y: i64[1], {', '.join(f'a{i}: int' for i in range(511))}):\n    grid(1)\n    Y[0] = a1 - a510\n",
    "arguments_past": f"kernel k({', '.join(f'a{i}: int' for i in range(513))}):\n    grid(1)\n",
    "file": f"{HEAD}    Y[0] = n\n".ljust(2**24, "#"),
    "file_past": HEAD + "#" * 2**24,
}
PLAIN = HEAD + "    Y[0] = n + \\\n        1  # é\n"
BYTES = {
    "bom_crlf": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "cr_tabs": PLAIN.replace("\n", "\r").replace("    ", "\t").encode().rstrip(b"\r"),
    "utf16": PLAIN.encode("utf-16"),
    "latin1": PLAIN.encode("latin-1"),
}

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, data in ({name: text.encode() for name, text in SOURCES.items()} | BYTES).items():
    (folder / f"{name}.tri").write_bytes(data)
