"""Host programs in languages whose own run-time systems handle SIGSEGV."""

from pathlib import Path

import pytest

from tests.apps import subjects
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import TOOLKITS, build

pytestmark = pytest.mark.quick

HOSTS = Path(__file__).with_name("hosts")
SUM = f"sum {sum(n * n for n in range(1, 101))}"


def test_fortran_launches_kernels_and_survives_a_fault(tmp_path):
    kernels = build(HOSTS / "kernels.cu", flags=["-c"], name="kernels.o")
    libraries = TOOLKITS[13].libraries / "libcudart_static.a", "-lstdc++"
    gfortran, program = subjects.gfortran() / "bin/gfortran", tmp_path / "squares"
    assert_passed(run(gfortran, HOSTS / "squares.f90", kernels, *libraries, "-o", program))
    result = run(ZLUDA_RUN, program)
    assert_passed(result)
    assert result.stdout.splitlines() == [SUM, "fault 700", SUM]
    assert "square" in result.stderr


def test_java_launches_kernels_and_survives_a_fault(tmp_path):
    ptx = build(HOSTS / "kernels.cu", flags=["-ptx"], name="kernels.ptx")
    java = subjects.java() / "bin/java", "--enable-native-access=ALL-UNNAMED"
    result = run(ZLUDA_RUN, *java, HOSTS / "Squares.java", ptx, cwd=tmp_path)
    assert_passed(result)
    assert result.stdout.splitlines() == [SUM, "fault 700", "stack overflow caught", SUM]
    assert "square" in result.stderr
