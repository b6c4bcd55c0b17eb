import contextlib
import tempfile
import unittest
from pathlib import Path

import tric

KERNELS = Path(__file__).with_name("kernels.tri")
EXAMPLES = Path(__file__).parents[3] / "share" / "tric" / "examples" / "kernels.tri"


class Case(unittest.TestCase):
    @contextlib.contextmanager
    def refuses(self, text, exception=tric.ArgumentError):
        with self.assertRaises(exception) as caught:
            yield
        self.assertIn(text, str(caught.exception))

    def folder(self):
        folder = tempfile.TemporaryDirectory(prefix=r"a $, a #, a : and a \ ")
        self.addCleanup(folder.cleanup)
        return Path(folder.name).resolve()

    def load_text(self, text, **options):
        path = self.folder() / "text.tri"
        path.write_text(text)
        return tric.load(path, **options)
