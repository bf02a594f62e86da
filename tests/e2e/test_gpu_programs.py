"""The embedded PTX against real assemblers, and the embedded Python against real frameworks."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import real_packages

ROOT = Path(__file__).parents[2]
KERNELS = sorted((ROOT / "assets/kernels").glob("*.ptx"))
FRAMEWORKS = ROOT / "assets/programs/frameworks.py"


def header(ptx):
    version, target = re.match(r"\.version (\S+)\n\.target sm_(\d+)\n", ptx.read_text()).groups()
    return version, int(target)


def test_the_baseline_needs_only_cuda_5_5_and_compute_capability_2_0():
    oldest = {ptx.stem for ptx in KERNELS if header(ptx) == ("3.2", 20)}
    assert oldest == {"probe", "checks", "gemm_baseline"}


@pytest.mark.ci
def test_the_committed_ptx_is_what_the_source_gives(tmp_path):
    subprocess.run([ROOT / "scripts/generate-ptx", tmp_path], check=True)
    stale = [ptx.name for ptx in KERNELS if ptx.read_text() != (tmp_path / ptx.name).read_text()]
    assert not stale, "run scripts/generate-ptx"


@pytest.mark.ci
@pytest.mark.parametrize("package", ["nvidia-cuda-nvcc-cu11==11.7.99", "nvidia-cuda-nvcc"], ids=["oldest", "newest"])
def test_ptxas_assembles_every_kernel_for_its_first_and_last_card(package, tmp_path):
    ptxas = next(real_packages.unpacked_wheel(package).rglob("ptxas"))
    ptxas.chmod(0o755)
    usage = subprocess.run([ptxas, "--help"], capture_output=True, text=True, check=True).stdout
    cards = sorted({int(number) for number in re.findall(r"'sm_(\d+)'", usage)})
    for ptx in KERNELS:
        for card in (next(card for card in cards if card >= header(ptx)[1]), cards[-1]):
            subprocess.run([ptxas, f"-arch=sm_{card}", ptx, "-o", tmp_path / "out.cubin"], check=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("environment", "module"),
    [
        ("torch-1.7", "torch"),
        ("torch-newest", "torch"),
        ("tensorflow", "tensorflow"),
        ("onnxruntime-gpu", "onnxruntime"),
        ("llama-cpu", "llama_cpp"),
    ],
)
def test_the_references_agree_with_a_real_framework_on_the_cpu(environment, module):
    python = real_packages.get(environment) / "bin/python"
    run = subprocess.run([python, "-c", FRAMEWORKS.read_text(), module, "-1"], capture_output=True, text=True)
    assert "\toutcome\tend=passed" in run.stdout, run.stdout + run.stderr


@pytest.mark.parametrize(("change", "end"), [("+ 0", "passed"), ("+ 1", "wrong-result"), ("* math.nan", "nan")])
def test_the_judge_can_fail(change, end):
    trial = f"y = references()['conv']; y[7] = y[7] {change}; print(judge({{'conv': y}})['end'])"
    source = f"__name__ = 'trial'\n{FRAMEWORKS.read_text()}\n{trial}"
    assert subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stdout.strip() == end
