"""The same facts, given to several commands, get the same answer. The inputs hold only the facts that matter."""

import shlex
from pathlib import Path

import pytest

INPUTS = Path(__file__).parents[1] / "disagreements"
RTX_3090 = "--gpu 8.6 --driver 550.54.14 --os linux"


@pytest.fixture
def ask(cudafit):
    return lambda line: cudafit(*shlex.split(line), "--json", cwd=INPUTS)


def fix_commands(finding):
    return [" ; ".join(fix["commands"]) for fix in finding["fixes"]]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("check --from old-ptx.json", "gpu-too-new-for-build"),
        ("plan torch==1.5.1+cu102 --from old-ptx.json", "gpu-too-new-for-build"),
        ("flags torch-extension --from old-ptx.json", "gpu-too-new-for-build"),
        ("explain old-ptx.log", "gpu-too-new-for-build"),
        ("explain old-ptx-failed.log", "gpu-too-new-for-build"),
        ("check --from new-ptx.json", "ptx-too-new-for-driver"),
        ("explain new-ptx.log", "ptx-too-new-for-driver"),
        ("check --from b200.json", "gpu-too-old-for-build"),
        ("flags torch-extension --from b200.json", "gpu-too-old-for-build"),
        ("explain b200.log --from b200.json", "gpu-too-old-for-build"),
        ("explain b200.log", "gpu-too-old-for-build"),
        ("explain b200-llama.log", "gpu-too-old-for-build"),
        ("explain toolkit.log --from toolkit.json", "toolkit-too-old-for-gpu"),
        ("plan cuda==12.8 --from glibc.json", "glibc-too-old"),
        ("check --from glibc-torch.json", "glibc-too-old"),
        ("flags torch-extension --from glibc-torch.json", "glibc-too-old"),
        ("plan torch==2.7.0+cu128 --from glibc-torch.json", "glibc-too-old"),
        ("check --from driver-after-gpu.json", "driver-too-new-for-gpu"),
        ("flags nvcc --from driver-after-gpu.json", "driver-too-new-for-gpu"),
        ("check --from numpy.json", "numpy-abi-mismatch"),
        ("plan torch==2.2.2 jax==0.8.0 --from numpy.json", "numpy-abi-mismatch"),
        ("check --from numpy-after.json", "python-package-conflict"),
        ("check --from torch-scatter-after.json", "gpu-too-old-for-build"),
        ("check --from marker-none.json", "companion-version-mismatch"),
        ("check --from marker.json", "companion-version-mismatch"),
    ],
)
def test_every_command_names_the_same_error(ask, line, error):
    run = ask(line)
    assert (run.status, run.ids("error")) == (1, [error])


@pytest.mark.parametrize(
    "line",
    [
        "check --from forward-compat.json",
        "explain forward-compat.log",
        "check --from driver-floor.json",
        "flags nvcc --from driver-floor.json",
        "explain driver-floor.log",
        "explain driver-floor-working.log",
        "check --from driver-floor-12.0.json",
        "flags nvcc --from driver-floor-12.0.json",
    ],
)
def test_what_runs_for_one_command_runs_for_all(ask, line):
    run = ask(line)
    assert (run.status, run.json["verdict"], run.ids("warning")) == (0, "ok", [])


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("check --from toolkit.json", "toolkit-too-old-for-gpu"),
        ("check --from glibc.json", "glibc-too-old"),
        ("flags nvcc --from glibc.json", "glibc-too-old"),
    ],
)
def test_an_installed_toolkit_that_still_serves_is_a_warning(ask, line, warning):
    run = ask(line)
    assert (run.status, run.ids("warning")) == (0, [warning])


@pytest.mark.parametrize(
    "line", ["check --from new-ptx.json", "plan tensorflow==2.15.1 --from new-ptx.json", "explain new-ptx.log"]
)
def test_new_ptx_takes_the_same_driver(ask, line):
    assert "535.54.03" in ask(line).out


@pytest.mark.parametrize("line", ["plan torch==2.5.1+cu124", "plan torch", "flags torch-extension", "flags nvcc"])
def test_a_compat_package_counts_and_is_noted(ask, line):
    run = ask(f"{line} --from forward-compat.json")
    assert run.status == 0 and "forward-compat-in-use" in run.ids("note")
    assert "+cu118" not in run.out and "Install NVIDIA driver" not in run.out


def test_the_driver_just_below_the_documented_floor_stays(ask):
    run = ask("plan torch==2.3.1+cu121 --from driver-floor.json")
    assert run.status == 0 and "minor-version-compatibility" in run.ids("note")
    assert "Install NVIDIA driver" not in run.out


@pytest.mark.parametrize("line", ["explain b200.log", "explain b200-llama.log", "check --from b200.json"])
def test_code_for_a_sibling_is_not_called_older(ask, line):
    finding = ask(line).findings("error")[0]
    assert "no code for" in finding["message"] and "older" not in finding["message"]
    assert "10.0" in str(finding)


@pytest.mark.parametrize(
    "line",
    [
        "check --from toolkit.json",
        "plan cuda --from toolkit.json",
        "explain toolkit.log --from toolkit.json",
        "explain toolkit.log --gpu 'RTX 4090' --driver 550.54.14 --os linux",
    ],
)
def test_the_toolkit_to_install_is_the_newest_that_the_driver_supports(ask, line):
    assert "cudafit install cuda 12.4" in ask(line).out


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("flags nvcc --from toolkit.json", "-gencode=arch=compute_86,code=sm_86"),
        ("flags cmake --cuda 11.7 --gpu 'RTX 4090' --os linux", "-DCMAKE_CUDA_ARCHITECTURES=86"),
    ],
)
def test_a_desktop_gpu_is_not_compiled_for_as_a_jetson(ask, line, option):
    assert option in ask(line).json["flags"]["options"]


def test_a_plan_replaces_a_driver_that_dropped_the_gpu(ask):
    assert "590.44.01 no longer supports" in ask("plan cuda --from driver-after-gpu.json").out


def test_a_fix_does_not_break_another_package(ask):
    fixes = fix_commands(ask("check --from numpy.json").findings("error")[0])
    assert fixes and all("jax" in fix or ("torch==" in fix and "numpy<2" not in fix) for fix in fixes)


def test_a_fault_that_another_fix_leaves_stands_by_itself(ask):
    errors = ask("check --from torch-scatter.json").findings("error")
    assert sorted(error["subject"] for error in errors) == ["pointops", "torch", "torch-scatter"]
    assert all(error["fixes"] for error in errors)


@pytest.mark.parametrize("variant", ["cpu", "rocm6.0", "cu999"])
def test_another_build_is_not_planned_as_asked(ask, variant):
    run = ask(f"plan torch==2.3.1+{variant} {RTX_3090}")
    assert run.status == 1 and "as asked" not in run.json["findings"][0]["message"]
    assert [package["variant"] for package in run.json["nearest"]["packages"]] == ["cu121"]


@pytest.mark.parametrize("text", ["torch==2.3.1foo", "torch==2.3.1;bogus"])
def test_what_pip_would_refuse_is_bad_usage(ask, text):
    assert ask(f"plan '{text}' {RTX_3090}").status == 2


@pytest.mark.parametrize(
    "line",
    [
        "explain b200-llama.log --data broken-signatures",
        f"plan torch {RTX_3090} --data old-tables",
        "--version --data old-tables",
    ],
)
def test_broken_or_undated_data_is_refused(ask, line):
    assert ask(line).status == 2
