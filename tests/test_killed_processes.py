"""Whatever process is killed, at any moment: a right result or a clear error, and no trace."""

import signal
import sys

import pytest

from tests import subjects
from tests.support import saboteur
from tests.support.commands import ZLUDA_RUN, assert_passed, run

KILLED = 128 + signal.SIGKILL
INSUFFICIENT_DRIVER = 35

# Seconds of an idle machine for which each victim matters. Any moment must do, on any machine.
LIVES = {"attach": 0.1, "tracer": 0.01, "plan": 0.3, "translator.worker": 0.6, "self": 0.5}


@pytest.fixture
def outcome(tmp_path):
    """It comes only once every process has ended."""
    litter = tmp_path / "litter"
    litter.mkdir()

    def sabotage(victim, seconds, *words):
        needs_helpers = victim in ("plan", "translator.worker", "self")
        program = subjects.unseen_program(tmp_path) if needs_helpers else subjects.program()
        command = sys.executable, saboteur.__file__, victim, str(seconds), ZLUDA_RUN
        words = words or [program]
        return run(*command, *words, "squares", env={"TMPDIR": litter, "HOME": litter})

    run(ZLUDA_RUN, subjects.program(), "squares")  # The kit's builder is not among the victims.
    yield sabotage
    assert list(litter.iterdir()) == []


@pytest.fixture
def moments(request):
    count = 25 if request.config.getoption("--thorough") else 1
    return lambda victim: [LIVES[victim] * (step + 0.5) / count for step in range(count)]


def test_nobody(outcome):
    assert outcome("nobody", 0).stdout == "squares 0\n"


def _assert_outlived_the_attacher(result):
    # Frida's agent aborts if it hears of the death just before the request to open a session.
    if "assertion failed: (sessions.is_empty)" not in result.stderr:
        assert_passed(result)
        # An agent that takes seconds to notice that it is alone may still have its say first.
        assert "squares 0" in result.stdout.splitlines()


@pytest.mark.parametrize("victim", ["attach", "tracer"])
def test_the_attacher(victim, outcome, moments):
    for seconds in moments(victim):
        _assert_outlived_the_attacher(outcome(victim, seconds))


@pytest.mark.parametrize("victim", ["nobody", "attach", "tracer"])
def test_the_attacher_beside_a_thread_that_handles_its_own_faults(victim, outcome, moments):
    words = subjects.opener(), "keep-faulting", f"open={subjects.library()}"
    for seconds in moments(victim) if victim in LIVES else [0]:
        _assert_outlived_the_attacher(outcome(victim, seconds, *words))


def test_the_locator(outcome, moments):
    for seconds in moments("plan"):
        result = outcome("plan", seconds)
        refused = result.stdout == f"squares {INSUFFICIENT_DRIVER}\n"
        assert result.stdout == "squares 0\n" or (refused and "cannot take over" in result.stderr)


def test_the_translator(outcome, moments):
    for seconds in moments("translator.worker"):
        result = outcome("translator.worker", seconds)
        assert result.stdout == "squares 0\n" or "the translator stopped" in result.stderr


def test_the_application(outcome, moments):
    for seconds in moments("self"):
        assert outcome("self", seconds).returncode in (0, KILLED)
