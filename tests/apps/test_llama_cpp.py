"""conda-forge's CUDA build of llama.cpp, with every layer of SmolLM2-135M on the device."""

import re

import pytest

from tests.apps import subjects
from tests.apps.results import PATIENCE
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT


def llama(tool, *options, on_device=True):
    """It links the driver, so even its CPU back end needs the product, with no device in sight."""
    command = subjects.llama_cpp() / "bin" / tool, "--model", subjects.language_model(), *options
    hidden = {} if on_device else {"CUDA_VISIBLE_DEVICES": ""}
    process = run(ZLUDA_RUN, *command, env=hidden, timeout=PATIENCE)
    assert_passed(process)
    assert ("CUDA0 model buffer" in process.stderr) == on_device
    assert not on_device or "offloaded 31/31 layers" in process.stderr
    return process


def perplexity(*options, on_device=True):
    text = "--file", ROOT / "LICENSE", "--ctx-size", "128", "--chunks", "8"
    process = llama("llama-perplexity", *text, *options, on_device=on_device)
    return float(re.search(r"Final estimate: PPL = (\S+)", process.stderr)[1])


def test_it_completes_a_sentence():
    prompt = "--prompt", "The capital of France is", "-no-cnv", "--no-display-prompt"
    assert llama("llama-completion", *prompt, "-n", "8", "--temp", "0").stdout.startswith(" Paris")


@pytest.mark.parametrize(
    "options",
    [(), ("--flash-attn", "off"), ("--batch-size", "128", "--ubatch-size", "1")],
    ids=["tensor cores", "cuBLAS", "token by token"],
)
def test_perplexity_is_that_of_its_cpu_back_end(options):
    assert perplexity(*options) == pytest.approx(perplexity(*options, on_device=False), rel=0.01)
