"""Reads the dynamic sections of loaded modules, to tell which of them hold NVIDIA's code."""

from typing import Annotated

from interceptor.gate.entries import LIBRARY_ENTRY, SLOTS_SYMBOL
from runtime import libc
from runtime.libraries.catalog import LIBRARIES
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    call,
    i32,
    load,
    local,
    native,
    record,
    sizeof,
    static,
    u8,
    u16,
    u32,
    u64,
)

_PT_LOAD, _PT_DYNAMIC = 1, 2
_DT_PLTRELSZ, _DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_SONAME = 2, 5, 6, 7, 8, 14
_DT_JMPREL, _DT_INIT_ARRAY, _DT_INIT_ARRAYSZ, _DT_RELACOUNT = 23, 25, 27, 0x6FFFFFF9
_TAG_LIMIT = 32
_PAGE_MASK = -4096

# Every cudart imports these three, and next to nothing else imports them all.
_DLVSYM, _MKFIFO, _SHM_OPEN = 1, 2, 4
_STAND_IN = 8
_SLOTS_NAME, _ENTRY_NAME = SLOTS_SYMBOL.encode(), LIBRARY_ENTRY.symbol.encode()
_STEMS = b"".join(each.stem.encode() + b"\0" for each in LIBRARIES.values())
_DOT, _HYPHEN = b".-"


@record
class _FileHeader(Record):
    before: Annotated[Array[u64], 4]
    segments_offset: int
    between: Annotated[Array[u64], 2]
    segment_count: u16


@record
class _Segment(Record):
    kind: u32
    flags: u32
    offset: int
    address: int
    rest: Annotated[Array[u64], 4]


@record
class _Symbol(Record):
    name: u32
    kind: u16
    section: u16
    rest: Annotated[Array[u64], 2]


@record
class _Relocation(Record):
    offset: int
    kind: u32
    symbol: u32
    addend: int


@record
class _Module(Record):
    """Begins as `dl_phdr_info` does."""

    bias: int
    path: int
    segments: int
    segment_count: u16


@record
class _Dynamic(Record):
    bias: int
    relative_count: int
    values: Annotated[Array[int], _TAG_LIMIT]


@record
class Arguments(Record):
    """What the loader passes to an initializer."""

    count: int
    values: int
    environment: int


@record
class _Untouched(Record):
    thread: int
    bias: int


_UNTOUCHED = static(_Untouched, "zluda.untouched")


@native
def _open_untouched(path: int, flags: i32) -> int:
    _UNTOUCHED.thread = libc.pthread_self()
    handle = libc.dlmopen(libc.LM_ID_BASE, path, flags)
    _UNTOUCHED.bias = load(u64, handle) if handle != 0 else 0  # A handle is a `link_map`.
    _UNTOUCHED.thread = 0
    return handle


OPEN_UNTOUCHED = Routine("zluda.open_untouched", "jmp {ours}", ours=_open_untouched)
"""`dlopen` for the one real driver that a back end itself runs on, which must not be patched."""


@native
def any_holds_cuda() -> bool:
    return libc.dl_iterate_phdr(address(_visit_for_cuda), 0) != 0


@native
def holds_cuda(base: int) -> i32:
    """Whether the module whose first page is at `base` has a cudart, or is taken over whole."""
    header = _FileHeader.at(base)
    module = local(_Module)
    module.segments, module.segment_count = base + header.segments_offset, header.segment_count
    module.bias = base - (_segment_address(module, _PT_LOAD) & _PAGE_MASK)
    return _visit_for_cuda(module)


@native
def initialize_libc(arguments: Arguments) -> None:
    """Frida's `dlopen` would otherwise do it, with no arguments and no environment."""
    libc.dl_iterate_phdr(address(_visit_for_libc), arguments)


@native
def _visit_for_libc(module: _Module, size: int, arguments: Arguments) -> i32:
    dynamic = local(_Dynamic)
    if not _read_dynamic(module, dynamic) or libc.strcmp(_soname(dynamic), b"libc.so.6") != 0:
        return 0
    for offset in range(0, dynamic.values[_DT_INIT_ARRAYSZ], 8):
        initializer = load(u64, _pointer(dynamic, _DT_INIT_ARRAY) + offset)
        call(initializer, arguments.count, arguments.values, arguments.environment)
    return 1


@native
def _visit_for_cuda(module: _Module) -> i32:
    is_untouched = module.bias != 0 and module.bias == _UNTOUCHED.bias
    if is_untouched or _UNTOUCHED.thread == libc.pthread_self():
        return 0
    dynamic = local(_Dynamic)
    if not _read_dynamic(module, dynamic):
        return 0
    # Relocations name the imports. The symbol table does too, but nothing gives its length.
    marks = _marks(dynamic, _DT_JMPREL, _DT_PLTRELSZ, 0)
    marks |= _marks(dynamic, _DT_RELA, _DT_RELASZ, dynamic.relative_count)
    if marks & _STAND_IN:
        return 0
    return i32(_is_taken_over(_soname(dynamic)) or marks == _DLVSYM | _MKFIFO | _SHM_OPEN)


@native
def _is_taken_over(soname: int) -> bool:
    """A little looser than the plan, which has the last word."""
    stem = address(_STEMS)
    while load(u8, stem) != 0:
        length = libc.strlen(stem)
        if libc.strncmp(soname, stem, length) == 0 and load(u8, soname + length) in (_DOT, _HYPHEN):
            return True
        stem += length + 1
    return libc.strcmp(soname, b"libcuda.so.1") == 0


@native
def _marks(dynamic: _Dynamic, table_tag: int, size_tag: int, first: int) -> int:
    marks = 0
    table, symbols = _pointer(dynamic, table_tag), _pointer(dynamic, _DT_SYMTAB)
    for offset in range(first * sizeof(_Relocation), dynamic.values[size_tag], sizeof(_Relocation)):
        symbol = _Symbol.at(symbols + sizeof(_Symbol) * _Relocation.at(table + offset).symbol)
        if symbol.section == 0:
            marks |= _mark(_pointer(dynamic, _DT_STRTAB) + symbol.name)
    return marks


@native
def _mark(name: int) -> int:
    if libc.strcmp(name, b"dlvsym") == 0:
        return _DLVSYM
    if libc.strcmp(name, b"mkfifo") == 0:
        return _MKFIFO
    if libc.strcmp(name, b"shm_open") == 0:
        return _SHM_OPEN
    is_ours = libc.strcmp(name, _SLOTS_NAME) == 0 or libc.strcmp(name, _ENTRY_NAME) == 0
    return _STAND_IN if is_ours else 0


@native
def _read_dynamic(module: _Module, dynamic: _Dynamic) -> bool:
    start = _segment_address(module, _PT_DYNAMIC)
    if start == 0:
        return False
    dynamic.bias = module.bias
    entry = module.bias + start
    while load(u64, entry) != 0:
        tag, value = load(u64, entry), load(u64, entry + 8)
        if tag < _TAG_LIMIT:
            dynamic.values[tag] = value
        elif tag == _DT_RELACOUNT:
            dynamic.relative_count = value
        entry += 16
    return True


@native
def _segment_address(module: _Module, kind: int) -> int:
    for index in range(module.segment_count):
        segment = _Segment.at(module.segments + index * sizeof(_Segment))
        if segment.kind == kind:
            return segment.address
    return 0


@native
def _pointer(dynamic: _Dynamic, tag: int) -> int:
    """The loader has added the bias to some entries, and to none of a read-only section."""
    value = dynamic.values[tag]
    return value + dynamic.bias if value < dynamic.bias else value


@native
def _soname(dynamic: _Dynamic) -> int:
    return _pointer(dynamic, _DT_STRTAB) + dynamic.values[_DT_SONAME]
