"""However a program comes by one of NVIDIA's other libraries, its calls reach the runtime."""

import json
import sys

import pytest

from interceptor.stand_ins import file_names
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import PROGRAMS, build, host_library, source_file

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


def test_check_names_the_calls_that_a_library_would_refuse(fft_library):
    flags = ["-cudart=none", f"-Xlinker={fft_library}"]
    result = run(ZLUDA, "check", build(source_file(FFT_USER, "fft_user.cpp"), flags=flags))
    assert result.returncode == 1
    assert "cuFFT loads, but is not implemented" in result.stdout
    assert "cufftPlan1d" in result.stdout
    assert_passed(run(ZLUDA, "check", build(PROGRAMS / "library_blas_products.cu")))


def test_a_trace_shows_a_librarys_calls_and_kernels(tmp_path):
    trace = tmp_path / "trace.json"
    assert_passed(run(ZLUDA_RUN, "--trace", trace, build(PROGRAMS / "library_blas_products.cu")))
    events = json.loads(trace.read_text())["traceEvents"]
    products = [event["args"] for event in events if event["name"] == "cublasSgemm"]
    assert {"m": 70, "transa": "PLAIN", "result": "success"}.items() <= products[0].items()
    assert "cublas error 7" in {each["result"] for each in products}
    assert "openblas.multiply" in {event["name"] for event in events}


def test_a_product_cannot_write_outside_the_devices_memory():
    result = python("""
blas, runtime = ctypes.CDLL("libcublas.so.13"), ctypes.CDLL("libcudart.so.13")
handle, one, host = ctypes.c_void_p(), ctypes.byref(ctypes.c_float(1)), (ctypes.c_float * 1)(3)
blas.cublasCreate_v2(ctypes.byref(handle))
blas.cublasSgemm_v2(handle, 0, 0, 1, 1, 1, one, host, 1, host, 1, one, host, 1)
print(runtime.cudaDeviceSynchronize(), host[0])
""")
    assert result.stdout == "700 3.0\n"
