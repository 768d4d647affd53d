"""The one error that the translator raises about its input."""


class TranslationError(Exception):
    """PTX that is malformed, or that asks for something unsupported.

    `message` names the cause and not the place, so that equal causes can be grouped. `line` counts
    from 1 in the module's text, and is 0 when no one line is at fault.
    """

    def __init__(self, message: str, line: int = 0, instruction: str = "", help: str = "") -> None:
        super().__init__(message, line, instruction, help)
        self.message = message
        self.line = line
        self.instruction = instruction
        self.help = help

    def at(self, line: int, instruction: str = "") -> "TranslationError":
        """The same error with a place, unless it already has one."""
        if self.line:
            return self
        return TranslationError(self.message, line, instruction, self.help)

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


def excerpt(source: str) -> str:
    """A piece of PTX as one short line of printable ASCII, safe to put in a message."""
    text = " ".join(source[:400].split()).encode("unicode_escape").decode()
    return text if len(text) <= 100 else text[:97] + "..."
