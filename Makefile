# Needs Python 3.11+ (with its shared library), make and g++. Everything else is installed into
# .venv/ and build/.

PYTHON ?= python3
BIN    := .venv/bin
PIP    := $(BIN)/python -m pip --quiet --disable-pip-version-check

# Each toolkit is NVIDIA's wheels, unpacked; tests/support/toolkit.py knows their layout. Only
# CUDA 13 has a compiler on PyPI, so the older ones bring their headers and their cudart.
CUDA_13 := nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88 \
           nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-cuobjdump==13.5.76 \
           nvidia-curand==10.4.0.35 nvidia-nvml-dev==13.0.87
CUDA_12 := nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-nvcc-cu12==12.9.86
CUDA_11 := nvidia-cuda-runtime-cu11==11.8.89 nvidia-cuda-nvcc-cu11==11.8.89

VENV     := .venv/.installed
NVCC     := build/cuda/13/.installed
TOOLKITS := $(NVCC) build/cuda/12/.installed build/cuda/11/.installed

.PHONY: demo test test-full test-apps test-install test-native lint bench setup clean

demo: $(VENV) $(NVCC)
	$(BIN)/python -m tests.support.toolkit examples/path_tracer.cu build/path_tracer
	$(BIN)/zluda-run build/path_tracer build/path_tracer.png

test: lint $(TOOLKITS)
	$(BIN)/pytest --numprocesses 2 --timeout 300

# Runs every program on every emulated GPU, where `make test` runs a sample.
test-full: lint $(TOOLKITS)
	$(BIN)/pytest --numprocesses auto --thorough

# Installs real applications, about 25 GB, and runs them. `make test` runs only the quick part.
test-apps: $(VENV) $(NVCC)
	$(BIN)/pytest tests/apps --apps

# Installs the last commit in each way and on each Python. Needs root and Debian's debootstrap.
test-install: $(VENV) $(NVCC)
	$(BIN)/pytest tests/installation.py

# On a machine with an NVIDIA GPU: holds the test programs to the real thing, and runs them
# through --backend cuda.
test-native: $(VENV) $(NVCC) build/cuda/13/.cublas
	$(BIN)/pytest --numprocesses auto tests/test_programs.py tests/test_programs_on_gpus.py --native

lint: $(VENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV) $(NVCC)
	$(BIN)/python -m bench.kernels --chart build/speed.svg
	$(BIN)/python -m bench.kernels --avx2
	$(BIN)/python -m bench.translation
	$(BIN)/python -m bench.scaling
	$(BIN)/python -m bench.overheads
	$(BIN)/python -m bench.start_up
	$(BIN)/python -m bench.calls
	$(BIN)/python -m bench.libraries

setup: $(VENV) $(TOOLKITS)

clean:
	rm -rf build

$(VENV): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) install --editable '.[dev]'
	touch $@

build/cuda/%/.installed: | $(VENV)
	$(PIP) install --no-deps --no-compile --upgrade --target $(@D) $(CUDA_$*)
	@# nvcc 13 passes this macro one argument more than older headers take.
	find $(@D) -name host_runtime.h -exec sed -i 's/define __cudaLaunch(fun)/define __cudaLaunch(fun, ...)/' {} +
	touch $@

# pip would replace the toolkit's folder, so cuBLAS is unpacked beside it and copied in.
build/cuda/13/.cublas: $(NVCC)
	$(PIP) install --no-deps --no-compile --upgrade --target build/cublas nvidia-cublas==13.1.2.11
	cp -rlf build/cublas/nvidia $(@D)
	touch $@
