"""Runs a file of unittest cases, and fails if any fails or is skipped.

mpi4py skips its one-sided tests when it cannot make a window, and still exits with 0.
"""

import argparse
import importlib
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path


def cases_of(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from cases_of(test)
        else:
            yield test


def load_cases(file: Path) -> Iterator[unittest.TestCase]:
    sys.path.insert(0, str(file.parent))
    module = importlib.import_module(file.stem)
    return cases_of(unittest.defaultTestLoader.loadTestsFromModule(module))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--without", metavar="CLASS", help="leave out this class of tests")
    options = parser.parse_args()

    cases = [case for case in load_cases(options.file) if type(case).__name__ != options.without]
    # After a failure the ranks are out of step, and the next collective would hang.
    result = unittest.TextTestRunner(failfast=True).run(unittest.TestSuite(cases))
    for case, reason in result.skipped:
        print(f"skipped {case.id()}: {reason}")
    # One write, so that the lines of two ranks do not mix.
    sys.stdout.write(f"{result.testsRun} tests ran, {len(result.skipped)} skipped\n")
    sys.stdout.flush()
    return 0 if cases and result.wasSuccessful() and not result.skipped else 1


if __name__ == "__main__":
    sys.exit(main())
