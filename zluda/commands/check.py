"""Say whether a program will run, without running it.

It follows the program's libraries, and tries every kernel and every CUDA call that they hold,
whether or not a given run would reach it. Exit status: 0 if it will run; 1 if it will not;
2 if something is unreadable.
"""

from argparse import ArgumentParser, Namespace

from translator.errors import excerpt
from zluda import settings, terminal
from zluda.reports import Finding, Subject, Verdict
from zluda.terminal import count, say

EXAMPLES = """
zluda check ./app
zluda check foo.whl                 the libraries of a Python package
zluda check ./app --json | jq '.[].findings[].cause'
"""

_SUBJECTS_SHOWN = 10
_NOUNS = {"call": "function", "library": "use", "platform": "file", "unreadable": "file"}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH")
    add("--json", action="store_true", help="print JSON")
    add("--all", action="store_true", help="list every name for a cause, at full length")
    add("--backend", metavar="B", help=", ".join(settings.BACKENDS))
    add("--compute-capability", metavar="X.Y", help="as it will be given to zluda-run")


def main(arguments: Namespace) -> int:
    backend = settings.backend(arguments.backend)
    capability = settings.capability(arguments.compute_capability)
    from zluda.checking import check

    verdicts = []
    for verdict in check(arguments.paths, backend, capability):
        verdicts.append(verdict)
        if not arguments.json:
            _print_verdict(verdict, arguments.all)
        complain_of_unreadable(verdict.findings)
    if arguments.json:
        terminal.print_json(verdicts)
    return status([finding for verdict in verdicts for finding in verdict.findings])


def status(findings: list[Finding]) -> int:
    return max((2 if finding.kind == "unreadable" else 1 for finding in findings), default=0)


def complain_of_unreadable(findings: list[Finding]) -> None:
    for finding in findings:
        for subject in finding.subjects if finding.kind == "unreadable" else ():
            terminal.complain(f"{subject.path}: {finding.cause}")


def print_findings(findings: list[Finding], in_full: bool) -> None:
    for finding in findings:
        if finding.kind == "unreadable":
            continue
        amount = count(len(finding.subjects), _NOUNS.get(finding.kind, "kernel"))
        say()
        say(f"  {finding.cause} ({amount})", terminal.YELLOW)
        shown = finding.subjects if in_full else finding.subjects[:_SUBJECTS_SHOWN]
        for subject in shown:
            say(f"    {_describe(subject, in_full)}")
        if hidden := len(finding.subjects) - len(shown):
            say(f"    and {hidden:,} more, which --all lists", terminal.DIM)
        if finding.help:
            say(f"    help: {finding.help}")


def _print_verdict(verdict: Verdict, in_full: bool) -> None:
    if verdict.will_run:
        scope = f"{count(verdict.kernels, 'kernel')} in {count(len(verdict.files), 'file')}"
        say(f"{verdict.path}: will run ({scope})", terminal.GREEN)
    elif any(finding.kind != "unreadable" for finding in verdict.findings):
        say(f"{verdict.path}: will not run", terminal.RED)
    print_findings(verdict.findings, in_full)
    for note in verdict.notes:
        say(f"  note: {note}", terminal.DIM)


def _describe(subject: Subject, in_full: bool) -> str:
    name = subject.name if in_full else excerpt(subject.name)  # A template's may fill a screen.
    place = f"{subject.path}, PTX line {subject.line}" if subject.line else subject.path
    return f"{name} in {place}" if name else place
