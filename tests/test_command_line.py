"""Options, help, the cache and devices commands, and a user's own modules of the same names."""

import json
import os
import pty
import stat
import sys

import pytest

from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.fatbins import SCALE, ptx, two_kernels
from zluda.cli import COMMANDS


@pytest.mark.parametrize("command", [(), ("run",), *zip(COMMANDS)], ids=str)
def test_help_has_examples(command):
    result = run(ZLUDA, *command, "--help")
    assert_passed(result)
    assert "\n  zluda" in result.stdout.partition("examples:")[2]


@pytest.mark.parametrize("launcher", [[ZLUDA_RUN], [ZLUDA, "run"]], ids=["zluda-run", "zluda run"])
def test_options_reach_the_environment_and_the_rest_reach_the_program(launcher):
    script = 'echo "$ZLUDA_BACKEND $ZLUDA_COMPUTE_CAPABILITY $*"'
    options = ("--backend", "cpu", "--compute-capability=7.5", "--")
    result = run(*launcher, *options, "sh", "-c", script, "sh", "--help", "--backend")
    assert result.stdout == "cpu 7.5 --help --backend\n"


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        ([], {}, "no program"),
        (["--backend"], {}, "needs a value"),
        (["--fast", "true"], {}, "unknown option"),
        (["true"], {"ZLUDA_BACKEND": "metal"}, "ZLUDA_BACKEND: unknown back end"),
        (["--compute-capability", "86", "true"], {}, "X.Y"),
        (["--trace", "/no/such/folder/t.json", "true"], {}, "cannot write"),
        (["--trace", "/dev/null", "true"], {}, "not a regular file"),
    ],
)
def test_a_bad_setting_stops_before_the_program_starts(words, env, cause):
    result = run(ZLUDA_RUN, *words, env=env)
    assert result.returncode == 2
    assert result.stderr.startswith("zluda: ")
    assert cause in result.stderr


def test_a_trace_starts_afresh_but_not_under_a_nested_run(tmp_path):
    trace = tmp_path / "trace.json"
    trace.write_text("left over")
    script = ("sh", "-c", '"$0" && "$1" "$0"', two_kernels(), ZLUDA_RUN)
    assert_passed(run(ZLUDA_RUN, "--trace", trace.name, *script, cwd=tmp_path))
    events = json.loads(trace.read_text())["traceEvents"]
    assert [event["name"] for event in events].count("cudaMalloc") == 2


def test_a_trace_never_overwrites_a_program(tmp_path):
    (tmp_path / "app").write_text("#!/bin/sh\n")
    assert run(ZLUDA_RUN, "--trace", tmp_path / "app", "true").returncode == 2
    assert (tmp_path / "app").read_text() == "#!/bin/sh\n"


def test_devices_lists_the_cpu():
    backends = {each["name"]: each for each in json.loads(run(ZLUDA, "devices", "--json").stdout)}
    [device] = backends["cpu"]["devices"]
    assert device["name"] in run(ZLUDA, "devices").stdout
    assert 1 <= device["multiprocessors"] <= os.cpu_count()


def test_the_cache_is_private_and_clearing_spares_other_files(tmp_path):
    env = {"ZLUDA_CACHE_DIR": "", "XDG_CACHE_HOME": tmp_path}
    (tmp_path / "k.ptx").write_bytes(ptx())
    assert_passed(run(ZLUDA, "check", tmp_path / "k.ptx", env=env))
    assert stat.S_IMODE((tmp_path / "zluda").stat().st_mode) == 0o700
    (tmp_path / "zluda/kernels/mine.cu").write_text("mine")
    assert json.loads(run(ZLUDA, "cache", "--json", env=env).stdout)["kernels"]["files"] > 0
    assert_passed(run(ZLUDA, "cache", "clear", env=env))
    assert [path.name for path in (tmp_path / "zluda/kernels").iterdir()] == ["mine.cu"]


def test_a_cache_that_others_can_write_is_refused(tmp_path):
    tmp_path.chmod(0o777)
    for command in ([ZLUDA_RUN, "true"], [ZLUDA, "cache"]):
        result = run(*command, env={"ZLUDA_CACHE_DIR": tmp_path})
        assert result.returncode != 0
        assert "other users can write" in result.stderr
    assert not list(tmp_path.iterdir())


def test_colour_on_a_terminal():
    ours, theirs = pty.openpty()
    assert_passed(
        run("sh", "-c", f'"$0" cache > {os.ttyname(theirs)}', ZLUDA, env={"NO_COLOR": ""})
    )
    assert b"\x1b[" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.fixture
def own_modules(tmp_path):
    (tmp_path / "runtime").mkdir()
    for name in ("runtime/__init__", "hooks", "fatbin", "translator", "interceptor"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    return tmp_path


def test_commands_ignore_a_users_modules_of_the_same_names(own_modules):
    place = {"env": {"PYTHONPATH": own_modules}, "cwd": own_modules}
    for command in ([ZLUDA, "dump"], [ZLUDA, "check"], [ZLUDA_RUN]):
        assert_passed(run(*command, two_kernels(), **place))
    result = run(ZLUDA_RUN, sys.executable, "-c", "import hooks; print(hooks.OWNER)", **place)
    assert result.stdout == "user\n"


def test_the_python_api_lives_beside_a_users_modules(own_modules):
    script = (
        "import sys, runtime, zluda\n"
        "[listing] = zluda.show(sys.argv[1], kernel='scale')\n"
        "import fatbin\n"
        "print(runtime.OWNER, fatbin.OWNER, listing.demangled)"
    )
    result = run(sys.executable, "-c", script, two_kernels(), cwd=own_modules)
    assert result.stdout == f"user user {SCALE}\n"
