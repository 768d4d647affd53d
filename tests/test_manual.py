"""What the README and docs/ show is there: their commands run, and their links lead somewhere."""

import re
import shlex
import shutil
import sys
from importlib.util import find_spec

import pytest

from tests.support import tools
from tests.support.commands import ZLUDA, assert_passed, run
from tests.support.fatbins import TWO_KERNELS
from tests.support.toolkit import ROOT, build, source_file

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PLACEHOLDER = re.compile(r"\[|\.\.\.|\b(PID|COMMAND|PATH|FILE|DIR)\b|attach \d")
NEEDS_A_GPU = re.compile(r"--verify|--backend (rocm|level-zero|cuda)")
LAUNCHER_OPTION_WITH_VALUE = re.compile(r"(--[\w-]+) [A-Z]")


def shown_commands():
    """The lines of shell blocks, or in a transcript those behind a prompt."""
    for page in PAGES:
        for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
            lines = re.findall(r"^\$ (.*)", text, re.M) or text.replace("\\\n", "").splitlines()
            if language in ("", "sh", "console"):
                yield from (re.split(r"\s+# | {3,}| [>|] ", line)[0] for line in lines)


COMMANDS = sorted(set(shown_commands()))
OURS = sorted(
    {
        match[1]
        for line in COMMANDS
        if (match := re.search(r"(?:^|-- |/bin/|-n \d+ )(zluda(?:-run)? .*)", line))
    }
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the files that the manual's examples speak of."""
    path = tmp_path_factory.mktemp("manual")
    shutil.copy(build(source_file(TWO_KERNELS.replace("scale", "saxpy"))), path / "app")
    (path / "train.py").write_text("import os; os.execv('./app', ['app'])")
    (path / "start.sh").write_text("#!/bin/sh\n./app")
    (path / "start.sh").chmod(0o755)
    (path / "bin").mkdir()
    (path / "bin/gdb").symlink_to(tools.gdb())
    return path


def help_for(words):
    return run(ZLUDA, words[1] if words[0] == "zluda" else "run", "--help").stdout


@pytest.mark.parametrize("line", OURS)
def test_command(line, folder):
    words = shlex.split(line)
    if PLACEHOLDER.search(line) or needs_other_files(words, folder):
        own = words if words[0] == "zluda" else launcher_part(words)
        usage = help_for(words)
        assert [word for word in re.findall(r"--[\w-]+", " ".join(own)) if word not in usage] == []
        return
    search_path = f"{ZLUDA.parent}:{folder}/bin:/usr/bin:/bin"
    result = run(*words, cwd=folder, env={"PATH": search_path})
    if result.returncode and NEEDS_A_GPU.search(line):
        assert re.search(r"GPU|HIP|Level Zero|driver|device", result.stderr)
    else:
        assert_passed(result)


def launcher_part(words):
    """`zluda-run` with its own options."""
    valued, length = LAUNCHER_OPTION_WITH_VALUE.findall(help_for(words)), 1
    while words[length:] and words[length].startswith(("-", "[")):
        length += 2 if words[length] in valued else 1
    return words[:length]


def needs_other_files(words, folder):
    """Real applications have tests of their own."""
    is_plain = words[:2] in (["zluda", "devices"], ["zluda", "cache"])
    return not is_plain and not any((folder / word).is_file() for word in words)


def test_make_targets_and_modules_exist():
    text = "\n".join(page.read_text() for page in PAGES)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)(?:`| +#|$)", text, re.M)) <= set(targets)
    modules = set(re.findall(r"python -m ((?:bench|tests|runtime|translator)[\w.]*\w)", text))
    assert [module for module in modules if not find_spec(module)] == []


def test_the_python_example(folder):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.S)
    shutil.copy(folder / "app", folder / "libfoo.so")
    result = run(sys.executable, "-c", example, cwd=folder)
    assert_passed(result)
    assert "saxpy" in result.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
    tops = "bench|examples|fatbin|hooks|interceptor|runtime|tests|translator|zluda"
    paths = re.findall(rf"`((?:{tops})/[\w./*-]+)`", text)
    assert [path for path in paths if not any(ROOT.glob(path.rstrip("/")))] == []
