"""What the commands find out, as plain data. `--json` prints these fields under these names."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    """What `dump` is asked for."""

    kernel_limit: float = float("inf")
    """The kernels of a file with more bytes of device code than this are not listed."""
    pattern: str | None = None
    only: str | None = None
    folder: str | None = None
    contents: bool = False
    everything: bool = False


@dataclass(frozen=True)
class Parameter:
    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    name: str
    demangled: str
    parameters: list[Parameter]
    shared_bytes: int
    """Static shared memory."""
    registers: int | None
    """For each thread. Only a cubin gives them."""
    size: int
    """Bytes of PTX text or of machine code."""


@dataclass
class Entry:
    """A module's device code in one form, for one target."""

    kind: str
    """`ptx`, `cubin`, `lto` or `other`."""
    target: str
    """Such as `sm_90a`."""
    ptx_version: str | None
    compression: str
    """`none`, `lz4` or `zstd`."""
    offset: int
    stored_size: int
    size: int
    embedded: bool = False
    """It is PTX that was recovered from the line information of the cubin before it."""
    kernels: list[Kernel] | None = None
    """None if they were not asked for, or cannot be read."""
    file: str | None = None
    """Where it was written."""
    content: bytes | None = field(default=None, repr=False)
    """The decoded PTX or cubin, if that was asked for."""


@dataclass(frozen=True)
class Module:
    """One fatbin: usually the device code of one source file."""

    number: int
    offset: int
    entries: list[Entry]


@dataclass(frozen=True)
class File:
    path: str
    """A member of an archive or a wheel is written `libfoo.a(bar.o)`."""
    format: str
    modules: list[Module]
    problems: list[str]
    """What is damaged, and at which offset. Whatever is intact is in `modules` all the same."""
    modules_left_out: int = 0
    """Fatbins among ordinary data, beside those in the file's fatbin sections."""


@dataclass(frozen=True)
class Listing:
    """One kernel at one stage of its translation."""

    path: str
    name: str
    demangled: str
    text: str | None
    problem: str | None = None


@dataclass(frozen=True)
class Subject:
    """A kernel, function or library that a finding is about."""

    path: str
    name: str
    line: int | None = None
    instruction: str | None = None


@dataclass(frozen=True)
class Finding:
    """One cause of failure, and all that it affects."""

    kind: str
    """`no-ptx`, `instruction`, `call`, `library`, `platform`, `translator` or `unreadable`."""
    cause: str
    help: str
    subjects: list[Subject]


@dataclass(frozen=True)
class Verdict:
    """What `check` makes of a program."""

    path: str
    will_run: bool
    files: list[str]
    """The program, and those of its libraries that use CUDA."""
    kernels: int
    findings: list[Finding]
    notes: list[str]
    """What cannot be known without running it."""


@dataclass(frozen=True)
class Compilation:
    """What `compile` has put in the cache."""

    kernels: int
    files: list[str]
    """The binaries that were written, if a folder was given."""
    findings: list[Finding]
    """The kernels that could not be translated, and the files that could not be read."""


@dataclass(frozen=True)
class Device:
    name: str
    target: str
    """What `compile` and `show` call its instruction set."""
    multiprocessors: int
    memory_bytes: int
    driver: str
    """The vendor's software and its version, if it has any."""


@dataclass(frozen=True)
class Backend:
    name: str
    devices: list[Device]
    problem: str | None
    """Why it has no device, and how to mend that."""


@dataclass(frozen=True)
class SelfTestResult:
    device: int
    check: str
    problem: str | None


@dataclass(frozen=True)
class SelfTest:
    backend: str
    results: list[SelfTestResult]
    problem: str | None
    """Why it failed as a whole."""
    errors: str
    """What the run wrote to standard error."""
