"""The cache when it is shared, damaged, full, read-only, open to others, or over its limit."""

import errno
import json
import mmap
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from interceptor import upkeep
from runtime import cache
from tests import subjects
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, failing, run
from tests.support.toolkit import ROOT

RENAME = 82
RIGHT = ("squares 0\n", "")
WEEK = 7 * 24 * 60 * 60


def squares(folder, *wrapper, program=None):
    settings = {"ZLUDA_CACHE_DIR": folder, "LC_ALL": "C"}
    result = run(*wrapper, ZLUDA_RUN, program or subjects.program(), "squares", env=settings)
    return result.stdout, result.stderr


def files_of(folder):
    return [path for path in folder.rglob("[!.]*") if path.is_file() and not path.is_symlink()]


def damage(path):
    """Changes a digit in the middle, so that a plan is still JSON."""
    data = path.read_bytes()
    place = next((at for at in range(len(data) // 2, len(data)) if data[at] in b"123456789"), 0)
    path.write_bytes(data[:place] + b"0" + data[place + 1 :])


def test_sixteen_first_runs_at_once_and_then_every_file_damaged(tmp_path):
    folder = tmp_path / "mon répertoire"
    programs = [subjects.program()] + [subjects.program(*subjects.SHARED)] * 15
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda each: squares(folder, program=each), programs)) == {RIGHT}
    (plan,) = folder.glob("gate/*/plans/*")
    intact = plan.read_bytes()
    for path in files_of(folder):
        damage(path)
    assert squares(folder) == RIGHT
    assert plan.read_bytes() == intact

    (library,) = folder.glob("gate/*/lib/libcuda.so.1")
    for path in (library, library.parent, folder / "gate"):
        path.chmod(0o777)
        assert "other users can write to" in squares(folder)[1]
        path.chmod(0o700)


@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_a_cache_that_takes_no_writes(error, tmp_path):
    stdout, stderr = squares(tmp_path / "empty", *failing(RENAME, error))
    assert stdout == ""
    assert f"{os.strerror(error)}\n  help: set ZLUDA_CACHE_DIR" in stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_with_a_kit_that_only_costs_time(tmp_path):
    folder = os.environ["ZLUDA_CACHE_DIR"]
    assert_passed(run(ZLUDA_RUN, "true"))
    program = subjects.unseen_program(tmp_path)
    assert squares(folder, *failing(RENAME, errno.ENOSPC), program=program) == RIGHT


def test_of_processes_that_want_the_same_answer_one_asks(tmp_path):
    script = """
import os, sys, time
from runtime.translation import Translator
from runtime.worker_protocol import encode

def ask(_):
    print("asked")
    time.sleep(0.2)
    return encode("answer")

assert Translator("0" * 32, ask).demangle("_Z1fv") == "answer"
"""
    settings = {"env": {"ZLUDA_CACHE_DIR": tmp_path}, "cwd": ROOT}
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: run(sys.executable, "-c", script, **settings), range(4)))
    assert "".join(each.stdout + each.stderr for each in results) == "asked\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ZLUDA_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_an_entry_that_others_can_write_is_not_used(folder):
    store = cache.Store("0" * 32)
    store.write("key", b"code")
    assert store.read("key") == b"code"
    next(folder.rglob("key")).chmod(0o666)
    assert store.read("key") is None


def test_the_entries_that_were_used_longest_ago_go(folder, monkeypatch):
    monkeypatch.setenv("ZLUDA_CACHE_LIMIT", "1M")
    old, new = cache.Store("1" * 32), cache.Store("2" * 32)
    for key in ("used", "unused"):
        old.write(key, bytes(40_000))
        os.utime(next(folder.rglob(key)), (0, time.time() - WEEK))
    for number in range(18):
        new.write(f"early{number}", bytes(40_000))
        os.utime(next(folder.rglob(f"early{number}")), (0, time.time() - WEEK / 2))
    assert old.read("used")
    for number in range(18):
        new.write(str(number), bytes(40_000))
        assert sum(path.stat().st_size for path in files_of(folder)) <= 1 << 20
    assert old.read("used")
    assert not old.read("unused")
    assert new.read("17")


def test_a_limit_that_is_no_size_is_refused():
    result = run(ZLUDA_RUN, "true", env={"ZLUDA_CACHE_LIMIT": "lots"})
    assert (result.returncode, "is not a size" in result.stderr) == (125, True)


def test_old_kits_go_unless_they_are_few_recent_or_in_use(folder):
    kits = [folder / "gate" / os.urandom(16).hex() for _ in range(12)]
    for age, kit in enumerate(kits):
        kit.mkdir(parents=True)
        shutil.copy(subjects.opener(), kit / "program")
        (kit / "finished").touch()
        os.utime(kit / "finished", (0, time.time() - age - (WEEK if age >= 9 else 0)))
    with open(kits[11] / "program", "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ):
        assert upkeep.abandoned() == {str(kits[9]), str(kits[10])}


def test_the_command_shows_the_limit(folder):
    result = run(ZLUDA, "cache", "--json", env={"ZLUDA_CACHE_LIMIT": "20g"})
    assert json.loads(result.stdout)["limit"] == 20 << 30
