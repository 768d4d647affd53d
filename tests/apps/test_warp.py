import pytest

from tests.apps import subjects
from tests.apps.results import PATIENCE, results
from tests.support.commands import ZLUDA_RUN, assert_passed, run

FILES = 24
"""Of 234. Most of the time goes to Warp's own compiler, which takes a whole file at once."""


def test_a_simulation_agrees_with_its_cpu_back_end():
    python = subjects.warp() / "bin/python"
    found, expected = (results(python, "warp_simulation.py", on) for on in ("cuda", "cpu"))
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_sample_of_its_own_tests_passes():
    program = subjects.warp() / "bin/python", subjects.PROGRAMS / "warp_shipped.py"
    outcomes = []
    for module in run(*program).stdout.split()[:FILES]:
        process = run(ZLUDA_RUN, *program, module, timeout=PATIENCE)
        assert_passed(process)
        outcomes += [line for line in process.stdout.splitlines() if line.startswith("outcome")]
    print(*outcomes, sep="\n")
    assert not [line for line in outcomes if line.startswith("outcome failed")]
    assert sum(line.startswith("outcome passed") for line in outcomes) > 2 * FILES
