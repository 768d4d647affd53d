"""Gathers what will fail, grouped by cause."""

from runtime.translation import Failure, TranslationFailure
from zluda.reports import Finding, Subject

_KINDS = {
    Failure.INVALID_IMAGE: "unreadable",
    Failure.NO_PTX: "no-ptx",
    Failure.INVALID_PTX: "instruction",
    Failure.NO_TRANSLATOR: "translator",
}


class Findings:
    def __init__(self) -> None:
        self._groups: dict[tuple[str, str, str], dict[Subject, None]] = {}
        self.notes: list[str] = []

    def add(self, kind: str, cause: str, advice: str, subject: Subject) -> None:
        self._groups.setdefault((kind, cause, advice), {})[subject] = None

    def add_unreadable(self, path: str, problem: object) -> None:
        self.add("unreadable", str(problem), "", Subject(path, ""))

    def add_failure(self, failure: TranslationFailure, path: str, name: str) -> None:
        _, cause, advice, line, instruction = failure.refusal
        subject = Subject(path, name, line or None, instruction or None)
        self.add(_KINDS[failure.kind], cause, advice, subject)

    def grouped(self) -> list[Finding]:
        """The causes that affect the most come first."""
        findings = [Finding(*group, list(subjects)) for group, subjects in self._groups.items()]
        return sorted(findings, key=lambda finding: -len(finding.subjects))
