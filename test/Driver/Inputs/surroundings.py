"""Runs tric where something around it goes wrong. The arguments are a source file and the real ptxas."""

import ctypes
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE, PTXAS = sys.argv[1:]


def obey_permissions():
    """Makes root, too, unable to write in a read-only folder. For other users it fails, and is not needed."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override)


def dump_no_core():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Surroundings(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        for name in ["out", "tmp", "cuda/bin", "cuda/nvvm/libdevice"]:
            os.makedirs(name)
        shutil.copy(SOURCE, "k.tri")
        self.earlier = {"k.cubin": b"the earlier cubin", "k.h": b"the earlier header"}
        for name, contents in self.earlier.items():
            Path("out", name).write_bytes(contents)

    def start(self, *options, temporaries="tmp", **settings):
        return subprocess.Popen(["tric", "k.tri", "-o", "out/k.cubin", *options], stderr=subprocess.PIPE, text=True,
                                env=os.environ | {"TMPDIR": temporaries}, **settings)

    def with_ptxas(self, script):
        Path("cuda/bin/ptxas").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod("cuda/bin/ptxas", 0o755)
        return "--cuda-path=cuda"

    def outputs(self):
        self.assertEqual(os.listdir("tmp"), [])
        return {file.name: file.read_bytes() for file in Path("out").iterdir()}

    def fails(self, tric, message, status=1):
        self.assertRegex(tric.communicate(timeout=120)[1], message)
        self.assertEqual(tric.returncode, status)
        self.assertEqual(self.outputs(), self.earlier)

    def test_a_read_only_folder(self):
        os.chmod("out", 0o555)
        self.fails(self.start(preexec_fn=obey_permissions), "cannot write 'out/k.cubin': Permission denied; choose a folder")

    def test_no_folder_for_temporary_files(self):
        self.fails(self.start(temporaries="absent"), "cannot write a temporary file: .*; set TMPDIR")

    def test_room_for_the_cubin_but_not_for_the_header(self):
        tric = self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
        self.fails(tric, "cannot write 'out/k.h': File too large; raise the limit")

    def test_too_little_memory(self):
        if "ASAN_OPTIONS" in os.environ:
            self.skipTest("a sanitizer's own tables take more address space")
        Path("k.tri").write_text("kernel k(n: int):\n    grid(1)\n" + "    n=n*n\n" * 1_600_000)
        tric = self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20)))
        self.fails(tric, "out of memory; run fewer jobs at once, raise the limit")

    def test_too_little_processor_time(self):
        tric = self.start(self.with_ptxas("kill -XCPU $PPID; sleep 60"))
        self.fails(tric, "out of processor time; raise the limit")

    def test_a_caller_that_ignores_its_children(self):
        tric = self.start(preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertEqual((tric.communicate()[1], tric.returncode), ("", 0))

    def test_ptxas_runs_out_of_room_and_reports_success(self):
        for size in ["0", "1000", "-1"]:
            toolkit = self.with_ptxas(f'{PTXAS} "$@" && truncate --size={size} "$5"')
            self.fails(self.start(toolkit), "did not write the whole cubin; set TMPDIR")

    def test_ptxas_complains_of_something_other_than_the_code(self):
        for complaint, message in {"Memory allocation failure": "ran out of memory; run fewer jobs",
                                   "Unknown option '-split-compile'": "is too old; tric needs CUDA",
                                   "Output file 'k.cubin' could not be opened": "temporary file; set TMPDIR"}.items():
            self.fails(self.start(self.with_ptxas(f'echo "ptxas fatal   : {complaint}"; exit 255')), message)

    def test_ptxas_is_no_program(self):
        Path("cuda/bin/ptxas").write_bytes(bytes(100))
        self.fails(self.start("--cuda-path=cuda"), "cannot be run: Permission denied; install")
        os.chmod("cuda/bin/ptxas", 0o755)
        self.fails(self.start("--cuda-path=cuda"), "cannot be run: Exec format error; install")

    def test_a_damaged_libdevice(self):
        Path("k.tri").write_text("kernel k(x: f32, out Y: f32[]):\n    grid(1)\n    Y[()] = tan(x)\n")
        for contents in [b"", b"BC\xc0\xde"]:
            Path("cuda/nvvm/libdevice/libdevice.10.bc").write_bytes(contents)
            self.fails(self.start("--cuda-path=cuda"), "cannot read libdevice from .*; install")

    def test_an_interrupt_stops_ptxas_too(self):
        os.mkfifo("alive")
        toolkit = self.with_ptxas('exec "{}" -c "{}" "$5" > alive'.format(
            sys.executable, "import sys, time; print(flush=True); time.sleep(60); open(sys.argv[1], 'w')"))
        for interrupt in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            tric = self.start(toolkit, preexec_fn=lambda interrupt=interrupt: signal.signal(interrupt, signal.SIG_DFL))
            with open("alive") as alive:
                alive.readline()
                tric.send_signal(interrupt)
                # The pipe ends when ptxas does.
                alive.read()
            self.fails(tric, "^tric: error: interrupted; .*run the command again\n$", status=-interrupt)

    def test_a_signal_that_the_caller_ignores_disturbs_nothing(self):
        toolkit = self.with_ptxas(f'kill -HUP $PPID; sleep 0.2; exec "{PTXAS}" "$@"')
        tric = self.start(toolkit, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.assertEqual((tric.communicate()[1], tric.returncode), ("", 0))

    def test_builds_that_write_one_output_leave_each_file_whole(self):
        builds, alone = [["--arch=sm_80"], ["--arch=sm_90"]], []
        for options in builds:
            self.assertEqual(self.start(*options).communicate()[1], "")
            alone.append(self.outputs())
        for tric in [self.start(*options) for options in builds * 2]:
            self.assertEqual((tric.communicate()[1], tric.returncode), ("", 0))
        self.assertEqual(self.outputs().keys(), self.earlier.keys())
        for name, contents in self.outputs().items():
            self.assertIn(contents, [outputs[name] for outputs in alone])

    def test_a_crash_names_the_source_line_and_asks_for_a_report(self):
        tric = self.start("-O0", "--llvm-passes=trigger-crash-module", preexec_fn=dump_no_core)
        self.fails(tric, r"(?s)internal error; please report it.*k\.tri:\d+:\d+: in LLVM", status=-signal.SIGABRT)

    def test_a_crash_in_the_front_end_or_in_a_pass_does_too(self):
        # Each prints more than a pipe holds, so tric's newest thread is asleep in that stage when it gets the signal.
        for statement, option, place in [("static_print('these lines will overfill it', i)", "-O0", "4:9: in the front end"),
                                         ("Y[i] = n * i", "--dump-ir=all", r"1:\d+: in ResolveHints")]:
            Path("k.tri").write_text("kernel k(n: int, out Y: i64[N]):\n    grid(1)\n    for i in static_range(4000):\n"
                                     f"        {statement}\n")
            tric = self.start(option, stdout=subprocess.PIPE, preexec_fn=dump_no_core)
            next(line for line in tric.stdout if "overfill" in line or "IR Dump After" in line)
            *_, worker = Path(f"/proc/{tric.pid}/task").iterdir()
            while ") S " not in (worker / "stat").read_text():
                time.sleep(0.01)
            ctypes.CDLL(None).tgkill(tric.pid, int(worker.name), signal.SIGABRT)
            self.fails(tric, rf"(?s)internal error; please report it.*k\.tri:{place}", status=-signal.SIGABRT)


unittest.main(argv=sys.argv[:1])
