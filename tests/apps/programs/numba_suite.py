"""Runs the tests that numba-cuda ships, and goes on past crashes, hangs and broken contexts.

    numba_suite.py JOURNAL [FILE or TEST...]

Each outcome is added to the journal, and a test that is already there is not run again.
"""

import faulthandler
import json
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

SUITE = Path(find_spec("numba_cuda").origin).with_name("numba") / "cuda/tests"
LEFT_OUT = "benchmarks", "cudadrv/test_managed_alloc.py"  # The second takes a tenth of all memory.
PATIENCE_SECONDS = 900


def outcomes(journal):
    """By test. A later line replaces an earlier one."""
    lines = journal.read_text().splitlines() if journal.exists() else []
    return {entry["test"]: entry["outcome"] for entry in map(json.loads, lines)}


class Journal:
    """A plugin for pytest."""

    def __init__(self, path):
        self.path = path

    def note(self, test, outcome, detail=""):
        with self.path.open("a") as file:
            print(json.dumps({"test": test, "outcome": outcome, "detail": detail}), file=file)

    @pytest.fixture(scope="class")
    def initialize_from_pytest_config(self, request):
        """The wheel lacks the conftest.py that has this."""
        request.cls._dump_failed_filechecks = False

    def pytest_collectreport(self, report):
        if report.failed:
            self.note(report.nodeid, "failed", report.longreprtext)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        done = outcomes(self.path)
        items[:] = [item for item in items if item.nodeid not in done]

    def pytest_runtest_logstart(self, nodeid):
        self.note(nodeid, "crashed")
        self.outcome, self.detail = "passed", ""
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.outcome, self.detail = "failed", report.longreprtext + report.capstderr
        elif report.skipped and self.outcome == "passed" and type(report) is pytest.TestReport:
            self.outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            self.detail = report.longreprtext[-200:]

    def pytest_runtest_logfinish(self, nodeid):
        self.note(nodeid, self.outcome, self.detail)
        if self.outcome == "failed" and not context_works():
            pytest.exit("a kernel's fault has ended the context")


def context_works():
    from numba import cuda

    try:
        cuda.synchronize()
    except Exception:
        return False
    return True


def run_some(journal, *parts):
    ignored = (f"--ignore={SUITE / name}" for name in LEFT_OUT)
    chosen = (str(SUITE / part) for part in parts or ["."])
    settings = "-o", "consider_namespace_packages=true", "-p", "no:cacheprovider", "-c", "/dev/null"
    quiet = "-q", "--tb=short", "--no-summary", "--disable-warnings", "--assert=plain"
    arguments = [*settings, *quiet, f"--rootdir={SUITE}", "--continue-on-collection-errors"]
    return pytest.main([*arguments, *ignored, *chosen], [Journal(journal)])


def run_all(journal, *parts):
    count = None
    while count != (count := len(outcomes(journal))):
        command = sys.executable, __file__, "--some", journal, *parts
        if subprocess.run(command).returncode == pytest.ExitCode.OK:
            break
    print(json.dumps(Counter(outcomes(journal).values())))


if __name__ == "__main__":
    if sys.argv[1] == "--some":
        sys.exit(run_some(Path(sys.argv[2]), *sys.argv[3:]))
    run_all(Path(sys.argv[1]).resolve(), *sys.argv[2:])
