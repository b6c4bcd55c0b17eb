"""tric.load: its options, its errors and its cache."""

import contextlib
import copy
import io
import json
import os
import subprocess
import sys
import unittest
from unittest import mock

import numpy as np
import tric
from common import KERNELS, Case

MAIN = 'import "value.tri"\nkernel value[PLUS=0](out Y: i32[]):\n    grid(1)\n    Y[()] = VALUE + PLUS\n'


class Loading(Case):
    def test_entry_points(self):
        loaded = tric.load(KERNELS, kernels=["count", "scale"])
        self.assertEqual(list(loaded), ["scale", "count"])
        self.assertIs(loaded["scale"], loaded.scale)
        self.assertIs(copy.deepcopy(loaded).scale, loaded.scale)
        self.assertEqual(loaded.scale.__doc__, "Y = alpha X")
        self.assertEqual(repr(loaded.count), "<tric.Kernel count(Ids, BINS, *, Counts=None, N=None)>")
        with self.refuses("there is no entry point 'copy'; the file has scale, count", AttributeError):
            loaded.copy()

    def test_names_that_mean_something_to_c_or_python(self):
        loaded = self.load_text("kernel exp(self: i32, out Y: i32[]):\n    grid(1)\n    Y[()] = self\n")
        self.assertEqual(loaded.exp(self=5), 5)

    def test_compile_time_values(self):
        text = ('kernel f[T=f32, FLAG=False, NAME="", RATE=0.0](out Y: T[3]):\n'
                '    grid(1)\n    Y[0], Y[1], Y[2] = FLAG, NAME == "a b", RATE\n')
        y = self.load_text(text, T=np.float64, FLAG=True, NAME="a b", RATE=-1e-30).f()
        np.testing.assert_array_equal(y, np.array([1, 1, -1e-30]), strict=True)

    def test_the_library_is_found_by_name(self):
        x = np.ones((2, 3), np.float32)
        np.testing.assert_array_equal(tric.load("rows.tri", kernels="row_cumsum", BLOCK=32).row_cumsum(x), x.cumsum(1))

    def test_a_tuning_file_picks_the_winner(self):
        tuning = self.folder() / "tuning.json"
        results = [{"kernel": "f", "arch": 90, "problem": {"n": n}, "winner": {"B": b}} for n, b in ((1, 2), (1000, 3))]
        tuning.write_text(json.dumps({"format_version": 1, "results": results}))
        text = "@tune(B=[1, 2, 3])\nkernel f[B=1](n: int, out Y: i32[]):\n    grid(1)\n    Y[()] = B\n"
        for interpret in False, True:
            loaded = self.load_text(text, tuning=tuning, interpret=interpret)
            self.assertEqual([loaded.f(2), loaded.f(900)], [2, 3])

    def test_a_gpu_of_another_architecture_gets_its_own_code(self):
        path = self.folder() / "arch.tri"
        path.write_text("kernel f[EXTRA=0](out Y: i32[1 + EXTRA * target.arch]):\n    grid(1)\n    Y[0] = target.arch\n")
        with mock.patch("tric._native.arch_of", return_value=80):
            same, different = tric.load(path), tric.load(path, EXTRA=1)
        path.unlink()
        self.assertEqual(same.f()[0], 90)
        with self.refuses("the parameters differ on GPU 0", tric.CompileError):
            different.f()

    def test_errors(self):
        with self.refuses("text.tri:2:10: error: ", tric.CompileError):
            self.load_text("kernel f():\n    grid(missing)\n")
        with self.refuses("    grid(missing)\n", tric.CompileError):
            self.load_text("kernel f():\n    grid(missing)\n")
        with self.refuses("NOTHING", tric.CompileError):
            tric.load(KERNELS, NOTHING=1)
        with self.refuses("T must be a number", tric.CompileError):
            tric.load(KERNELS, T=np.complex64)
        with self.refuses("--nothing", tric.CompileError):
            tric.load(KERNELS, options="--nothing")
        with self.refuses("'--arch=sm_80' cannot be among the options", tric.CompileError):
            tric.load(KERNELS, options="--arch=sm_80")
        with self.refuses("'-I' cannot be among the options; use include=", tric.CompileError):
            tric.load(KERNELS, options=["-I", "."])
        with self.refuses("nothing.tri", FileNotFoundError):
            tric.load("nothing.tri")

    def test_an_import_by_an_absolute_path_stays_as_it_was_loaded(self):
        value = self.folder() / "value.tri"
        value.write_text("const VALUE = 1\n")
        main = self.folder() / "main.tri"
        main.write_text(MAIN.replace("value.tri", str(value)))
        loaded = tric.load(main, interpret=True)
        value.write_text("const VALUE = 2\n")
        self.assertEqual(loaded.value(), 1)

    def test_an_import_from_above_an_import_folder_is_interpreted(self):
        top, main = self.folder(), self.folder() / "main.tri"
        (top / "empty").mkdir()
        (top / "value.tri").write_text("const VALUE = 1\n")
        main.write_text(MAIN.replace("value.tri", "../value.tri"))
        self.assertEqual(tric.load(main, include=top / "empty", interpret=True).value(), 1)

    def test_a_report_does_not_stop_the_interpreter(self):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            loaded = self.load_text("kernel f(out Y: i32[]):\n    grid(1)\n    Y[()] = 3\n", options="--report", interpret=True)
        self.assertIn("variant 'general'", printed.getvalue())
        self.assertEqual(loaded.f(), 3)

    def test_warnings_come_from_the_cache_too(self):
        path = self.folder() / "warns.tri"
        path.write_text("kernel f(a: i32, b: i32, out Y: f32[N]):\n    grid(1)\n    Y[a * b] = 1\n")
        for _ in range(2):
            with self.assertWarnsRegex(tric.CompileWarning, "warns.tri:3:"):
                tric.load(path)

    def test_a_driver_that_is_named_must_open(self):
        done = subprocess.run([sys.executable, "-c", f"import tric; tric.load({str(KERNELS)!r})"], capture_output=True, text=True,
                              env=os.environ | {"TRIC_DRIVER": str(self.folder() / "absent.so")})
        self.assertIn("tric.DriverError: tric: cannot open the CUDA driver", done.stderr)

    def test_the_command(self):
        printed = subprocess.check_output([sys.executable, "-m", "tric", "--version"], text=True)
        self.assertEqual(printed, f"tric {tric.__version__}\n")


class Cache(Case):
    def setUp(self):
        self.sources, self.imports, self.cache = self.folder(), self.folder(), self.folder() / "cache"
        self.main = self.sources / "main.tri"
        self.main.write_text(MAIN)
        (self.imports / "value.tri").write_text("const VALUE = 1\n")
        patch = mock.patch.dict(os.environ, TRIC_CACHE_DIR=str(self.cache))
        patch.start()
        self.addCleanup(patch.stop)

    def load(self, **options):
        """The kernel's value, and whether the compiler ran."""
        with mock.patch("subprocess.run", wraps=subprocess.run) as run:
            loaded = tric.load(self.main, include=self.imports, **options)
        return loaded.value(), run.called

    def start(self, **variables):
        text = f"import tric; print(tric.load({str(self.main)!r}, include={str(self.imports)!r}).value())"
        return subprocess.Popen([sys.executable, "-c", text], stdout=subprocess.PIPE, env=os.environ | variables)

    def test_options_and_sources(self):
        self.assertEqual([self.load(), self.load()], [(1, True), (1, False)])
        self.assertEqual([self.load(PLUS=5), self.load(PLUS=5), self.load()], [(6, True), (6, False), (1, False)])
        self.assertEqual(self.load(options="-O0"), (1, True))
        self.main.write_text(MAIN.replace("PLUS=0", "PLUS=1"))
        self.assertEqual(self.load(), (2, True))

    def test_an_import_changes_but_not_its_size_or_time(self):
        self.load()
        value = self.imports / "value.tri"
        before = value.stat()
        value.write_text("const VALUE = 2\n")
        os.utime(value, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual([self.load(), self.load()], [(2, True), (2, False)])

    def test_a_new_file_takes_over_an_import(self):
        self.load()
        (self.sources / "value.tri").write_text("const VALUE = 3\n")
        self.assertEqual(self.load(), (3, True))
        (self.sources / "value.tri").unlink()
        self.assertEqual(self.load(), (1, True))

    def test_an_import_changes_during_the_compile(self):
        def run_then_edit(*arguments, run=subprocess.run, **options):
            done = run(*arguments, **options)
            (self.imports / "value.tri").write_text("const VALUE = 4\n")
            return done

        with mock.patch("subprocess.run", run_then_edit):
            tric.load(self.main, include=self.imports)
        self.assertEqual(self.load(), (4, True))

    def test_version_and_architecture(self):
        self.load()
        with mock.patch("tric._native.VERSION", "another"):
            self.assertEqual(self.load(), (1, True))
        self.assertEqual(self.start(TRIC_SIM_ARCH="80").communicate()[0], b"1\n")
        self.assertEqual(len(list(self.cache.iterdir())), 3)

    def test_damage(self):
        self.load()
        (entry,) = self.cache.iterdir()
        whole = entry.read_bytes()
        for damaged in b"", whole[:len(whole) // 2], whole[:-9] + b"?" + whole[-8:], b"\xff\n\xff\n":
            entry.write_bytes(damaged)
            self.assertEqual([self.load(), self.load()], [(1, True), (1, False)])

    def test_processes_at_once(self):
        processes = [self.start() for _ in range(4)]
        self.assertEqual([process.communicate()[0] for process in processes], [b"1\n"] * 4)
        self.assertEqual(len(list(self.cache.iterdir())), 1)
        self.assertEqual(self.load(), (1, False))

    def test_no_place_for_it(self):
        self.cache.write_text("a file")
        with self.assertWarnsRegex(UserWarning, "TRIC_CACHE_DIR"):
            self.assertEqual(self.load(), (1, True))


if __name__ == "__main__":
    unittest.main()
