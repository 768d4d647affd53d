"""However a program comes by one of NVIDIA's other libraries, its calls reach the runtime."""

import sys

import pytest

from interceptor.stand_ins import file_names
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import build, host_library, source_file

# Like NVIDIA's in what matters: versioned symbols, and constructors that would start its cudart.
FFT_LIBRARY = """
#include <stdlib.h>
__attribute__((constructor)) static void start(void) { abort(); }
__attribute__((destructor)) static void end(void) { abort(); }
int cufftPlan1d(int *plan, int size, int type, int batch) { return *plan * size + type / batch; }
int cufftDestroy(int plan) { return 0; }
int cufftOfTomorrow(void) { return 0; }
"""
FFT_USER = """
#include <cstdio>
extern "C" int cufftPlan1d(int *, int, int, int), cufftDestroy(int);
int main() {
    int plan = 0;
    for (int i = 0; i < 2; i++) printf("%d ", cufftPlan1d(&plan, 8, 41, 1));
    printf("%d", cufftDestroy(plan));
}
"""
CUFFT_NOT_SUPPORTED = 16


def refusals(*names):
    return "".join(f"zluda: {name} is not implemented\n" for name in names)


def python(script, *arguments):
    result = run(ZLUDA_RUN, sys.executable, "-Sc", f"import ctypes, sys\n{script}", *arguments)
    assert_passed(result)
    return result


@pytest.fixture(scope="module")
def fft_library():
    source = source_file(FFT_LIBRARY, "fft.c")
    linking = "-Wl,-soname,libcufft.so.11,--default-symver"
    return host_library(source, "-falign-functions=16", linking)


@pytest.mark.parametrize("search", ["", "--disable-new-dtags,-rpath,{}", "-rpath,{}"])
def test_a_linked_library_refuses_each_call_by_name(fft_library, search):
    installed = fft_library.with_name("libcufft.so.11")
    if not installed.exists():
        installed.symlink_to(fft_library)
    options = ",".join(filter(None, ["-z,now", search.format(fft_library.parent)]))
    flags = ["-cudart=none", f"-Xlinker={fft_library},{options}"]
    result = run(ZLUDA_RUN, build(source_file(FFT_USER, "fft_user.cpp"), flags=flags))
    assert_passed(result)
    assert result.stdout.split() == [str(CUFFT_NOT_SUPPORTED)] * 3
    assert result.stderr == refusals("cufftPlan1d", "cufftDestroy")


def test_a_library_opened_by_path_refuses_functions_that_no_list_has(fft_library):
    result = python("print(ctypes.CDLL(sys.argv[1]).cufftOfTomorrow())", fft_library)
    assert int(result.stdout) == CUFFT_NOT_SUPPORTED
    assert result.stderr == refusals("cufftOfTomorrow")


def test_each_library_refuses_with_its_own_code():
    calls = {
        ("libcudnn.so.9", "cudnnConvolutionForward"): 3000,
        ("libcufft.so.12", "cufftCreate"): CUFFT_NOT_SUPPORTED,
        ("libcusolver.so.11", "cusolverDnCreate"): 9,
        ("libcusparse.so", "cusparseCreate"): 10,
        ("libnccl.so.2", "ncclCommInitAll"): 5,
        ("libcublas.so.13", "cublasXtCreate"): 15,
    }
    result = python(f"print([ctypes.CDLL(file)[name](0) for file, name in {list(calls)}])")
    assert result.stdout.strip() == str(list(calls.values()))
    assert result.stderr == refusals(*(name for _, name in calls))


def test_a_library_that_only_loads_has_a_version_and_describes_its_error():
    result = python("""
cudnn = ctypes.CDLL("libcudnn.so.9")
cudnn.cudnnGetErrorString.restype = ctypes.c_char_p
print(cudnn.cudnnGetVersion() // 10000, cudnn.cudnnGetErrorString(3000).decode())
""")
    assert (result.stdout, result.stderr) == ("9 zluda does not implement cuDNN\n", "")


def test_every_stand_in_loads():
    result = python(
        "print(len({ctypes.CDLL(name)._handle for name in sys.argv[1:]}))", *file_names()
    )
    assert int(result.stdout) == len(file_names())
