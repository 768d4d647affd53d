"""hashcat passes its self-test, runs its benchmark, and finds a word that the test has hashed."""

import hashlib
import re

import pytest

from tests.apps.compiling_subjects import HASHCAT_MODES, hashcat
from tests.apps.results import PATIENCE
from tests.support.commands import ZLUDA_RUN, assert_passed, run


def run_hashcat(algorithm, *arguments):
    """Every run begins with the self-test, and ends with an error if that fails."""
    program, environment = hashcat()
    options = "--backend-ignore-opencl", "--potfile-disable", f"--session={algorithm}"
    command = program, *options, "--hash-type", HASHCAT_MODES[algorithm], *arguments
    result = run(ZLUDA_RUN, *command, env=environment, timeout=PATIENCE)
    assert_passed(result)
    assert "self-test failed" not in result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("algorithm", HASHCAT_MODES)
def test_benchmark(algorithm):
    speed = re.search(r"Speed.#1\.*: +([\d.]+) .?H/s", run_hashcat(algorithm, "--benchmark"))
    assert float(speed[1]) > 0


@pytest.mark.parametrize("algorithm", HASHCAT_MODES)
def test_search(algorithm):
    digest = hashlib.new(algorithm, b"warp").hexdigest()
    output = run_hashcat(algorithm, "--attack-mode", "3", "-O", digest, "?l?l?l?l")
    assert f"{digest}:warp" in output
