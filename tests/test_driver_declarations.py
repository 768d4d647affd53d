"""Our table for HIP agrees with AMD's bindings of HIP 6 and 7, and that for CUDA with cuda.h."""

import ast
import re
import sys

import pytest

from runtime.backends import cuda, rocm
from runtime.backends.contract import Access
from runtime.backends.gpu.driver import table
from runtime.backends.gpu.driver.table import Call, RowCopy, Side
from runtime.native import sizeof
from runtime.status import Status
from tests.emulation import prefixes
from tests.support.commands import assert_passed, run
from tests.support.toolkit import CUDA_HOME, build, source_file

_BINDINGS = {
    6: ("hip", "hip/chip.pxd", "hip-python==6.4.4.555.40"),
    7: (
        *("rocm.bindings", "rocm/bindings/cyhip.pxd"),
        *("rocm-bindings-hip==10.0.0.0.1.2", "rocm-bindings-core==10.0.0.0.1.2"),
    ),
}
_NARROW = r"(?i)(cu)?uint32_t|(unsigned ?)?(int|short|char)?"
_NARROW += r"|(hip|cu)(device|limit|memcpyKind|\w+attribute)(_t)?"
_ROW_FIELDS = {
    "srcXInBytes": 1,
    "srcY": 2,
    "srcDevice": 3,
    "srcPitch": 4,
    "dstXInBytes": 5,
    "dstY": 6,
    "dstDevice": 7,
    "dstPitch": 8,
    "WidthInBytes": 9,
    "Height": 10,
}


def row_copy(kind):
    """Our layout, with the values of `_ROW_FIELDS`."""
    return bytes(RowCopy(Side(1, 2, kind, 0, 3, 0, 4), Side(5, 6, kind, 0, 7, 0, 8), 9, 10))


class Bindings:
    def __init__(self, release):
        self._package, declarations, *wheels = _BINDINGS[release]
        pip = sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", *wheels
        self._folder = prefixes.provide(
            f"hip-bindings-{release}",
            wheels,
            lambda folder: assert_passed(run(*pip, "--target", folder, timeout=600)),
        )
        self.declarations = (self._folder / declarations).read_text()

    def evaluate(self, expression):
        code = f"import ctypes; from {self._package} import hip; print(repr(({expression})))"
        result = run(sys.executable, "-c", code, env={"PYTHONPATH": self._folder})
        assert_passed(result)
        return ast.literal_eval(result.stdout)


@pytest.fixture(scope="module", params=_BINDINGS, ids=lambda release: f"hip{release}")
def hip(request):
    return Bindings(request.param)


def parameter_widths(text, function):
    """Whether each parameter is a whole word. cuda.h declares `name_v2` under its plain name."""
    plain = function.removesuffix("_v2")
    listed = re.search(rf"(?:CUDAAPI|^cdef hipError_t) {plain} ?\((.*?)\)", text, re.M | re.S)[1]
    kinds = (re.sub(r"\w+$", "", each.strip()).strip() for each in listed.split(","))
    return [not re.fullmatch(_NARROW, kind) for kind in kinds]


def test_hip_functions_take_the_parameters_of_cudas(hip):
    header = (CUDA_HOME / "include/cuda.h").read_text()
    expected = {call: parameter_widths(header, cuda.TABLE.names[call]) for call in Call}
    expected[Call.SELECT] = [False]  # An ordinal, where CUDA has a context.
    expected[Call.ENABLE_PEER_ACCESS][0] = False
    expected[Call.COPY].insert(-1, False)  # The direction.
    found = {call: parameter_widths(hip.declarations, rocm.TABLE.names[call]) for call in Call}
    assert found == expected


def test_hip_numbers(hip):
    errors = {
        "InvalidValue": Status.INVALID_VALUE,
        "OutOfMemory": Status.OUT_OF_MEMORY,
        "Deinitialized": Status.UNLOADING,
        "InvalidPitchValue": Status.INVALID_PITCH,
        "NoDevice": Status.NO_DEVICE,
        "InvalidDevice": Status.INVALID_DEVICE,
        "NotReady": Status.NOT_READY,
        "IllegalAddress": Status.ILLEGAL_ADDRESS,
        "HostMemoryAlreadyRegistered": Status.ALREADY_REGISTERED,
        "PeerAccessAlreadyEnabled": table.PEER_ACCESS_ALREADY_ENABLED,
        "LaunchFailure": Status.LAUNCH_FAILED,
        "CooperativeLaunchTooLarge": Status.COOPERATIVE_LAUNCH_TOO_LARGE,
    }
    ours = {
        "hipStreamNonBlocking": table.NON_BLOCKING_STREAM,
        "hipEventDisableTiming": table.UNTIMED_EVENT,
        "hipHostMallocPortable | hip.hipHostMallocMapped": table.PORTABLE_AND_MAPPED,
        "hipHostRegisterPortable | hip.hipHostRegisterMapped": table.PORTABLE_AND_MAPPED,
        "hipHostMallocPortable | hip.hipHostMallocNonCoherent": rocm.TABLE.cached_pinned,
        "hipMemAttachGlobal": table.ATTACH_GLOBAL,
        "hipIpcMemLazyEnablePeerAccess": table.LAZY_PEER_ACCESS,
        "HIP_IPC_HANDLE_SIZE": table.SHARED_HANDLE_BYTES,
        "hipMemAllocationType.hipMemAllocationTypePinned": table.PINNED_ALLOCATION,
        "hipMemLocationType.hipMemLocationTypeDevice": table.ON_DEVICE,
        "hipMemAccessFlags.hipMemAccessFlagsProtRead": Access.READ,
        "hipMemAccessFlags.hipMemAccessFlagsProtReadWrite": Access.READ_WRITE,
        "hipLimit_t.hipLimitStackSize": table.STACK_LIMIT,
        "hipMemcpyKind.hipMemcpyDefault": rocm.TABLE.copy_direction,
        **{f"hipError_t.hipError{name}": status for name, status in errors.items()},
        **{
            f"hipDeviceAttribute_t.hipDeviceAttribute{name}": number
            for number, name in rocm.ATTRIBUTES.values()
        },
    }
    assert (
        hip.evaluate(f"{{name: int(eval('hip.' + name)) % 2**32 for name in {list(ours)}}}") == ours
    )


def test_hip_layouts(hip):
    content = "ctypes.string_at((it := {}).as_c_void_p().value, it.c_sizeof())".format
    unified = "hip.hipMemoryType.hipMemoryTypeUnified"
    rows = f"hip.hip_Memcpy2D(srcMemoryType={unified}, dstMemoryType={unified}, **{_ROW_FIELDS})"
    assert hip.evaluate(content(rows)) == row_copy(rocm.TABLE.unified_memory)

    place = f"(it := hip.hipDeviceProp_t()).as_c_void_p().value + {rocm.ARCHITECTURE_OFFSET}"
    _, size, name = hip.evaluate(
        f"ctypes.memmove({place}, b'gfx', 3), it.c_sizeof(), it.gcnArchName"
    )
    assert size == rocm.PROPERTIES_BYTES
    assert name[:3] in ("gfx", b"gfx")


def test_cuda_names_numbers_and_layouts():
    # A function has the name that cuda.h gives it, unless a later one exists only in CUDA 13.
    names = set(cuda.TABLE.names.values()) - {"cuEventElapsedTime"}
    fields = "".join(f"rows.{name} = {value};" for name, value in _ROW_FIELDS.items())
    text = f"""
        #include <cstdio>
        #include <cuda.h>
        #include <string_view>
        #define QUOTE(name) #name
        #define NAME(name) std::string_view(QUOTE(name))
        {"".join(f'static_assert(NAME({n.removesuffix("_v2")}) == "{n}");' for n in sorted(names))}
        static_assert(CU_STREAM_NON_BLOCKING == {table.NON_BLOCKING_STREAM});
        static_assert(CU_EVENT_DISABLE_TIMING == {table.UNTIMED_EVENT});
        static_assert(CU_MEMHOSTALLOC_PORTABLE + CU_MEMHOSTALLOC_DEVICEMAP
                      == {table.PORTABLE_AND_MAPPED});
        static_assert(CU_MEM_ATTACH_GLOBAL == {table.ATTACH_GLOBAL});
        static_assert(CU_LIMIT_STACK_SIZE == {table.STACK_LIMIT});
        static_assert(sizeof(CUipcMemHandle) == {table.SHARED_HANDLE_BYTES});
        static_assert(sizeof(CUmemAllocationProp) == {sizeof(table.MemoryProperties)});
        static_assert(sizeof(CUmemAccessDesc) == {sizeof(table.Grant)});
        int main() {{
            static CUDA_MEMCPY2D rows;
            rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
            {fields}
            for (size_t i = 0; i < sizeof rows; i++) printf("%02x", ((unsigned char *)&rows)[i]);
        }}
    """
    result = run(build(source_file(text, "declarations.cpp"), flags=["-cudart=none"]))
    assert bytes.fromhex(result.stdout) == row_copy(cuda.TABLE.unified_memory)
