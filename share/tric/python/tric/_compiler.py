"""Runs the `tric` program that the package carries. A process of its own keeps its LLVM apart from any other."""

import os
import re
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _native

EXECUTABLE = str((Path(__file__).parent / "bin" / "tric").resolve())
LIBRARY = str(Path(EXECUTABLE).parents[1] / "share" / "tric" / "kernels")


def environment() -> dict[str, str]:
    """The toolkit of NVIDIA's Python packages comes after any that the environment names."""
    folders = [Path(folder, "nvidia", "cu13", "bin") for folder in [*site.getsitepackages(), *sys.path]]
    fallback = [str(folder) for folder in folders if os.path.isfile(folder / "ptxas")][:1]
    return {**os.environ, "PATH": os.pathsep.join([os.environ.get("PATH", os.defpath), *fallback])}


def identity() -> list[object]:
    """All that decides which compiler and which toolkit run."""
    variables = environment()
    roots = [variables.get(name) for name in ("CUDA_PATH", "CUDA_HOME")]
    programs = [EXECUTABLE, shutil.which("ptxas", path=variables["PATH"]), *(f"{root}/bin/ptxas" for root in roots if root)]
    found = [(path, os.stat(path)) for path in programs if path and os.path.isfile(path)]
    return [_native.VERSION, *((path, status.st_size, status.st_mtime_ns) for path, status in found)]


def run(arguments: Sequence[str], **variables: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([EXECUTABLE, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                          errors="replace", env=environment() | variables)
    if done.returncode < 0:
        done.stderr += f"tric: error: the compiler was stopped by signal {-done.returncode}\n"
    return done


def read_depfile(path: Path) -> list[str]:
    """The files that a compile read, one on each line after the target's."""
    lines = os.fsdecode(path.read_bytes()).removesuffix("\n").split(" \\\n  ")[1:]
    # Backslashes are doubled only before a blank.
    return [re.sub(r"(\\*)\1\\([ \t])|\\([#:])|\$(\$)", r"\1\2\3\4", line) for line in lines]


@dataclass(frozen=True)
class Source:
    """A file and how to compile it. The paths are absolute."""

    path: str
    kernels: tuple[str, ...]
    import_folders: tuple[str, ...]
    tuning_files: tuple[str, ...]
    options: tuple[str, ...]

    def arguments(self, root: str = "") -> list[str]:
        """With `root`, they name the copies that `copy_files` put there."""
        folders = [*self.import_folders, LIBRARY] if root else self.import_folders
        return [root + self.path, *(word for folder in folders for word in ("-I", root + folder)),
                *(word for file in self.tuning_files for word in ("--tuning", root + file)),
                *(word for name in self.kernels for word in ("--kernel", name)), *self.options]


def copy_files(files: Mapping[str, bytes], root: str) -> None:
    for path, contents in files.items():
        # A path with ".." needs the folders that it passes through.
        for folder in Path(path).parents:
            os.makedirs(root + os.path.abspath(folder), exist_ok=True)
        copy = Path(root + os.path.abspath(path))
        # An import by an absolute path must find the copy too.
        copy.write_bytes(re.sub(rb"\bimport[\s\\]*[\"'](?=/)", lambda found: found[0] + os.fsencode(root), contents))
