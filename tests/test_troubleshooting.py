"""docs/troubleshooting.md lists the messages with which the product complains, and no others."""

import ast
import re

from tests.support.toolkit import ROOT

PACKAGES = ("zluda", "interceptor", "runtime")
SPEAKERS = {
    *("CacheError", "InterceptorError", "TranslationFailure", "Unavailable", "UsageError"),
    *("complain", "complain_in_lines", "say_once"),
}
"""The first argument of these is a message. What the translator and `fatbin` raise follows one."""
BLANK = "…"
NO_COMPLAINTS = {"wrote … to …"}


def spelled(node):
    """A string's text, with a blank for each part that varies."""
    match node:
        case ast.Constant(value=str() | bytes() as text):
            text = text.decode(errors="replace") if isinstance(text, bytes) else text
            return re.sub(r"%l*[sd]", BLANK, text)
        case ast.JoinedStr(values=parts):
            return "".join(map(spelled, parts))
        case ast.BinOp(left=left, right=right):
            return spelled(left) + spelled(right)
    return BLANK


def messages_of(path, package):
    speakers = SPEAKERS | ({"say"} if package == "runtime" else set())
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Call) and node.args:
            if getattr(node.func, "id", getattr(node.func, "attr", "")) in speakers:
                yield spelled(node.args[0])
        elif isinstance(node, ast.Constant | ast.JoinedStr):
            text = spelled(node)
            if text.startswith(("zluda: ", "cannot take over")):
                yield text.removeprefix("zluda: ")


def messages():
    """The first line of each, if that says anything of its own."""
    files = [(path, each) for each in PACKAGES for path in (ROOT / each).rglob("*.py")]
    lines = {text.partition("\n")[0] for file in files for text in messages_of(*file)}
    return sorted(line for line in lines - NO_COMPLAINTS if re.search("[a-z]{4}", line))


def listed():
    """The phrases in the first column."""
    cells = re.findall(r"^\| (.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    return [phrase for cell in cells for phrase in re.findall(r"`([^`]+)`", cell)]


def holds(text, phrase):
    return phrase in text


def test_every_message_is_listed():
    phrases = listed()
    assert [text for text in messages() if not any(holds(text, each) for each in phrases)] == []


def test_every_listed_message_is_still_said():
    folders = (*PACKAGES, "translator", "fatbin")
    files = [path for each in folders for path in (ROOT / each).rglob("*.py")]
    nodes = [node for path in files for node in ast.walk(ast.parse(path.read_bytes()))]
    texts = "\n".join(
        spelled(node) for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr)
    )
    assert [phrase for phrase in listed() if not holds(texts, phrase)] == []
