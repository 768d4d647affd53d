"""The precompiled applications that the tests and the benchmarks run, at their pinned versions."""

from pathlib import Path

from tests.apps import installs
from tests.emulation import prefixes
from tests.support.commands import assert_passed, run

PROGRAMS = Path(__file__).with_name("programs")
"""What runs inside an application's own interpreter."""

_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def llama_cpp() -> Path:
    return installs.from_conda("llama.cpp", "llama.cpp ==7880 cuda129*")


def pytorch() -> Path:
    return installs.from_conda("pytorch", "pytorch ==2.10.0 cuda129_mkl_py313*", "numpy")


def pytorch_without_ptx() -> Path:
    """PyPI's build, with what llama.cpp's converter imports."""
    pins = "torch==2.9.1", "transformers==4.57.*", "sentencepiece==0.2.*", "gguf==0.19.*"
    return installs.from_pypi("pytorch-pypi", *pins)


def xgboost() -> Path:
    return installs.from_pypi("xgboost", "xgboost==3.2.0")


def warp() -> Path:
    return installs.from_pypi("warp", "warp-lang==1.20.1")


def gfortran() -> Path:
    return installs.from_conda("gfortran", "gfortran 14.*")


def java() -> Path:
    return installs.from_conda("java", "openjdk 25.*")


def language_model() -> Path:
    """SmolLM2-135M with 8-bit weights, as llama.cpp's own converter writes it."""

    def convert(folder: Path) -> None:
        python, weights = pytorch_without_ptx() / "bin/python", folder / "weights"
        download = python.with_name("hf"), "download", _MODEL, "--local-dir", weights
        assert_passed(run(*download, "--include", "*.json", "model.safetensors", timeout=900))
        converter = llama_cpp() / "bin/convert_hf_to_gguf.py"
        options = "--outtype", "q8_0", "--outfile", folder / "model.gguf"
        assert_passed(run(python, converter, weights, *options, timeout=900))

    return prefixes.provide(installs.FOLDER / "smollm2", _MODEL, convert) / "model.gguf"
