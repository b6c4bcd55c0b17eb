"""Runs one program in the interpreter and in another way, and compares what they write."""

import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from elements import Array
from program import Parameter, Program


@dataclass(frozen=True)
class Finding:
    # Findings of one kind probably have one cause.
    kind: str
    detail: str

    @property
    def excused(self) -> bool:
        """A program may be too large for the GPU, if the compiler says so."""
        return self.kind.startswith("too large")


@dataclass(frozen=True)
class Runner:
    tric: str
    on: str
    # The words before tric's on the command line that is compared with the interpreter, and those after its options.
    wrapper: tuple[str, ...]
    options: tuple[str, ...]
    seconds: int

    def command(self, program: Program, on: str, is_reference: bool) -> list[str]:
        words = [self.tric, "run", "fuzzed.tri", "--on", on]
        for p in program.parameters():
            if p.value is not None:
                words.append(f"{p.name}={p.name}.npy" if isinstance(p.value, np.ndarray) else f"{p.name}={p.value}")
            words += [f"{name}={size}" for name, size in p.sizes.items()]
            words += ["--save", f"{p.name}={p.name}.{on}.npy"] if p.written else []
        if is_reference:
            return words
        # An option that the user gives takes the place of the program's own.
        own = [word for option in program.options if option.split()[0] not in self.options for word in option.split()]
        return [*self.wrapper, *words, *own, *self.options, *self.tilings(program, [*own, *self.options])]

    def tilings(self, program: Program, options: list[str]) -> list[str]:
        """Options that pick one candidate for each of a comprehension's groups. If that fails, so will the run."""
        if program.tiling is None:
            return []
        try:
            dump = subprocess.run([self.tric, "-", "--dump-ir=schedule", *options], input=program.source(),
                                  capture_output=True, text=True, timeout=self.seconds).stdout
        except subprocess.TimeoutExpired:
            return []
        groups: dict[str, list[str]] = {}
        for label in re.findall(r"candidate for tuning '(.*)'", dump):
            groups.setdefault(label.partition(":")[0], []).append(label)
        return [f"-Dtiles={labels[int(program.tiling * len(labels))]}" for labels in groups.values()]

    def write(self, program: Program, folder: Path) -> None:
        """The source, the inputs, and a script with the two commands."""
        folder.mkdir(parents=True, exist_ok=True)
        write_inputs(program, folder)
        settings = "".join(f"{name}={value} " for name, value in program.environment.items())
        (folder / "run.sh").write_text(f'cd "$(dirname "$0")"\n{shlex.join(self.command(program, "interp", True))}\n'
                                       f"{settings}{shlex.join(self.command(program, self.on, False))}\n")

    def check(self, program: Program) -> Finding | None:
        return self.check_each([program])[0]

    def check_each(self, programs: list[Program]) -> list[Finding | None]:
        """The programs differ only in their options, so the interpreter runs once."""
        with tempfile.TemporaryDirectory(prefix="tric-fuzz-") as name:
            folder = Path(name)
            write_inputs(programs[0], folder)
            finding = self.run(programs[0], folder, "interp", True)
            return [finding if finding or self.on == "interp" else self.compare(program, folder) for program in programs]

    def compare(self, program: Program, folder: Path) -> Finding | None:
        if finding := self.run(program, folder, self.on, False):
            return finding
        for parameter in program.parameters():
            if parameter.written:
                expected, got = (np.load(folder / f"{parameter.name}.{on}.npy") for on in ("interp", self.on))
                if text := difference(parameter, expected, got):
                    return Finding("wrong result", text)
        return None

    def run(self, program: Program, folder: Path, on: str, is_reference: bool) -> Finding | None:
        try:
            result = subprocess.run(self.command(program, on, is_reference), cwd=folder, capture_output=True, text=True,
                                    errors="replace", env=os.environ | program.environment, timeout=self.seconds)
        except subprocess.TimeoutExpired:
            return Finding(f"{on}: no answer", f"no answer in {self.seconds} s")
        if result.returncode == 0:
            return None
        said = result.stderr + "".join(line for line in result.stdout.splitlines(True) if line.startswith("====="))
        return Finding(kind_of(on, result.returncode, said), said.strip())


def write_inputs(program: Program, folder: Path) -> None:
    (folder / "fuzzed.tri").write_text(program.source())
    for parameter in program.parameters():
        if isinstance(parameter.value, np.ndarray):
            np.save(folder / f"{parameter.name}.npy", parameter.value)


def kind_of(on: str, status: int, said: str) -> str:
    """The first error's words, without the numbers, names and types that vary from program to program."""
    errors = re.findall(r"(?:error: |Assertion |ERROR: |={9} (?!COMPUTE-SANITIZER))(.+)", said)
    frames = re.findall(r"#\d+ 0x\w+ (?:\S+ )?(tric::(?:\(anonymous namespace\)|[\w:])+)", said)
    message = errors[0] if errors else f"crash in {frames[0]}" if frames else f"exit status {status}"
    if status == 1 and not message.startswith("internal") and re.search(r"needs .* shared memory", message):
        return "too large for shared memory"
    return f"{on}: " + re.sub(r"0x[0-9a-f]+|%\w+|\b[A-Za-z]{0,2}-?\d\w*|\[[^\]]*\]|<[^>]*>", "_", message)[:120]


def difference(parameter: Parameter, expected: Array, got: Array) -> str | None:
    if expected.shape != got.shape:
        return f"{parameter.name} has shape {got.shape}, not {expected.shape}"
    same = expected == got
    if expected.dtype.kind == "f":
        with np.errstate(all="ignore"):
            if parameter.tolerance:
                same = np.isclose(got, expected, rtol=parameter.tolerance, atol=0)
            elif parameter.signed_zeros:
                same &= np.signbit(expected) == np.signbit(got)
            same |= np.isnan(expected) & np.isnan(got)
    if np.all(same):
        return None
    at = tuple(int(i) for i in np.argwhere(~same)[0])
    return f"{parameter.name}{list(at)} is {got[at]}, not {expected[at]} ({np.sum(~same)} of {same.size} differ)"
