"""The API table, the signatures and the numbers, against NVIDIA's headers and libraries."""

import ctypes
import re

import pytest
from elftools.elf.elffile import ELFFile

from runtime.api import structures
from runtime.api.calls import IMPLEMENTATIONS
from runtime.api.error_names import error_description, error_name
from runtime.api.parameters import BY_VALUE
from runtime.api.signature import parameters_of
from runtime.api.table import CUDA, CUDART, EXPORTS, driver_variant, exports
from runtime.backends.attributes import Attribute
from runtime.libraries.catalog import library_of
from tests.support.commands import run
from tests.support.toolkit import CUDA_HOME, TOOLKITS, build, source_file

INCLUDE = CUDA_HOME / "include"
VERSIONS = {11: 11080, 12: 12090, 13: 13000}

STRUCTURES = {
    "cudaLaunchConfig_t": structures.RuntimeLaunchConfig,
    "CUlaunchConfig": structures.DriverLaunchConfig,
    "cudaLaunchAttribute": structures.LaunchAttribute,
    "cudaMemcpy3DParms": structures.RuntimeCopy3D,
    "cudaMemcpy3DPeerParms": structures.RuntimePeerCopy3D,
    "CUDA_MEMCPY2D": structures.DriverCopy2D,
    "CUDA_MEMCPY3D": structures.DriverCopy3D,
    "CUDA_MEMCPY3D_PEER": structures.DriverCopy3D,
    "CUmemAllocationProp": structures.MemoryProperties,
    "CUmemAccessDesc": structures.AccessDescription,
    "cudaKernelNodeParams": structures.KernelNode,
    "cudaMemsetParams": structures.FillNode,
    "cudaHostNodeParams": structures.HostNode,
    "cudaMemAllocNodeParams": structures.AllocationNode,
    "cudaIpcMemHandle_t": structures.InterprocessHandle,
    "CUstreamBatchMemOpParams": structures.ValueOperation,
    "CUDA_BATCH_MEM_OP_NODE_PARAMS": structures.BatchNode,
}

SIZE_PRINTER = """
#include <cstdio>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <initializer_list>
template <class R, class... P> void show(const char *name, R (*)(P...)) {
    printf(sizeof(R) > 16 ? "%s 8" : "%s", name);  // A large result has a hidden parameter.
    for (size_t size : {size_t(0), sizeof(P)...}) if (size) printf(" %zu", size);
    puts("");
}
#define TEXT(name) #name
#define SHOW(name) show(TEXT(name), decltype(&name)());
#define SIZE(type) printf(#type " %zu\\n", sizeof(type));
"""


def header(name, major=13):
    folder = INCLUDE if major == 13 else TOOLKITS[major].libraries.parent / "include"
    return re.sub(r"/\*.*?\*/", "", (folder / name).read_text(), flags=re.DOTALL)


def enumerators(name, prefix):
    return {int(n): word for word, n in re.findall(rf"\b({prefix}\w+)\s*=\s*(\d+)", header(name))}


@pytest.fixture(scope="module", params=VERSIONS)
def sizes(request):
    """The release, and what its compiler says of each function's parameters and each structure."""
    major = request.param
    public = [
        header("cuda.h", major).partition("#if defined(__CUDA_API_VERSION_INTERNAL)\n    #undef")[
            0
        ],
        header("cuda_runtime_api.h", major).partition("#undef cudaMemcpy")[0],
    ]
    names = sorted(set(re.findall(r"CUDA(?:RT)?API\s+(cu\w+)\s*\(", "".join(public))))
    lines = [*(f"SHOW({name})" for name in names), *(f"SIZE({name})" for name in STRUCTURES)]
    text = SIZE_PRINTER + f"int main() {{ {' '.join(lines)} }}"
    source = source_file(text, "sizes.cpp")
    program = build(source, cuda=major, flags=["-cudart=none", "-w"])
    rows = map(str.split, run(program).stdout.splitlines())
    return VERSIONS[major], {name: list(map(int, numbers)) for name, *numbers in rows}


@pytest.mark.parametrize("major", VERSIONS)
def test_every_function_of_cudart_has_a_slot(major):
    with TOOLKITS[major].shared_cudart.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        defined = {
            symbol.name
            for symbol in symbols
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_shndx"] != "SHN_UNDEF"
        }
    assert len(defined) > 350
    assert defined - exports(CUDART, VERSIONS[major]).keys() == set()


def test_every_revision_of_a_driver_function_is_found_from_its_version():
    typedefs = re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})(_pt..)?\)", header("cudaTypedefs.h"))
    assert len(typedefs) > 600
    for name, version, suffix in typedefs:
        export = driver_variant(name, int(version), bool(suffix))
        assert export.symbol.endswith(suffix), name
        assert suffix or export.since == int(version), name


@pytest.mark.parametrize("major", VERSIONS)
def test_a_lookup_gives_the_symbol_that_the_header_would(major):
    text = header("cuda.h", major)
    release = int(re.search(r"#define CUDA_VERSION (\d+)", text)[1])
    renames = re.findall(r"^#define (cu\w+) +(?:__CUDA_API_PT..\()?(cu\w+_v\d)\b", text, re.M)
    assert len(renames) > 50
    for name, symbol in renames:
        # Until CUDA 13 the headers keep to old revisions of these two, though there are newer.
        if name not in (symbol, "cuCtxCreate", "cuStreamGetCaptureInfo"):
            assert driver_variant(name, release, per_thread=False).symbol == symbol


def test_every_implementation_is_of_a_known_function():
    names = {name for name in IMPLEMENTATIONS if not library_of(name)}
    assert names - {export.meaning for export in EXPORTS} == set()


def test_parameters_have_the_sizes_that_the_headers_give(sizes):
    version, expected = sizes
    known = exports(CUDA) | exports(CUDART, version)
    compared = 0
    for symbol in expected.keys() & known.keys():
        if function := IMPLEMENTATIONS.get(known[symbol].meaning):
            declared = [size_of(each) for each in parameters_of(function) if not each.is_implied]
            # A function may leave out its last parameters, and take a narrow value as a `u32`.
            wanted = [max(size, 4) for size in expected[symbol]]
            assert declared == wanted[: len(declared)], symbol
            compared += 1
    assert compared > 350


def size_of(parameter):
    if BY_VALUE in parameter.marks:
        return ctypes.sizeof(parameter.kind)
    return 8 if parameter.is_indirect else ctypes.sizeof(parameter.word)


def test_structures_have_the_sizes_that_the_headers_give(sizes):
    assert {name: [ctypes.sizeof(kind)] for name, kind in STRUCTURES.items()} == {
        name: sizes[1][name] for name in STRUCTURES
    }


def test_attributes_have_their_numbers():
    text = header("cuda.h")
    for attribute in Attribute:
        assert re.search(rf"CU_DEVICE_ATTRIBUTE_{attribute.name}\s*=\s*{attribute.value}\b", text)


@pytest.mark.parametrize(
    ("name", "prefix", "driver"),
    [("driver_types.h", "cudaError", False), ("cuda.h", "CUDA_ERROR_", True)],
)
def test_every_error_has_its_name_and_a_description(name, prefix, driver):
    errors = enumerators(name, prefix)
    assert len(errors) > 90
    assert {code: error_name(code, driver) for code in errors} == errors
    assert all(error_description(code, driver) for code in errors)
