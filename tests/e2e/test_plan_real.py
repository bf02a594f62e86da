"""The planner's tables and commands against real packages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import real_packages

pytestmark = pytest.mark.full

TORCH_TABLE = Path(__file__).parents[2] / "data/builds/torch.tsv"


def table_targets(cudafit, wish, system="linux"):
    planned = cudafit("plan", wish, "--gpu", "7.5", "--os", system, "--json").json["plan"]["packages"][0]
    return set(planned["targets"])


def python_says(prefix, code):
    done = subprocess.run([prefix / "bin/python", "-c", code], capture_output=True, text=True, check=True)
    return set(re.findall(r"(?:sm|compute)_\d+[af]?", done.stdout))


def shell_environment(*folders):
    path = os.pathsep.join([*map(str, folders), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, "UV_NATIVE_TLS": "1", "UV_PYTHON_DOWNLOADS": "never"}


@pytest.mark.parametrize(("name", "wish"), [("torch-1.7", "torch==1.7.1+cu102"), ("torch-2.4", "torch==2.4.1+cu121")])
def test_the_table_lists_what_torch_itself_lists(cudafit, name, wish):
    listed = python_says(real_packages.get(name), "import torch; print(torch._C._cuda_getArchFlags())")
    assert table_targets(cudafit, wish) == listed


def test_the_table_lists_what_tensorflow_itself_lists(cudafit):
    record = real_packages.site_packages(real_packages.get("tensorflow")) / "tensorflow/python/platform/build_info.py"
    listed = set(re.findall(r"(?:sm|compute)_\d+", record.read_text()))
    # TensorFlow's compute_XY stands for both kinds of code.
    assert table_targets(cudafit, "tensorflow==2.19.0") == listed | {name.replace("compute", "sm") for name in listed}


@pytest.mark.parametrize(("system", "wheel_system"), [("linux", "linux"), ("windows10", "windows")])
def test_the_table_lists_the_code_in_onnxruntime(cudafit, system, wheel_system):
    if wheel_system == "windows":
        site = real_packages.unpacked_wheel("onnxruntime-gpu==1.22.0", "windows")
    else:
        site = real_packages.site_packages(real_packages.get("onnxruntime-gpu"))
    provider = next(site.glob("onnxruntime/capi/*providers_cuda.*"))
    images = cudafit("inspect", provider, "--json").json["files"][0]["images"]
    found = {("sm_" if image["kind"] == "cubin" else "compute_") + image["arch"] for image in images}
    assert table_targets(cudafit, "onnxruntime-gpu==1.22.0", system) == found


def test_the_row_derived_from_a_wheel_is_the_tables(cudafit):
    header, *rows = (line.split("\t") for line in TORCH_TABLE.read_text().splitlines())
    run = cudafit("torch-row", real_packages.wheel("torch==2.2.2"), "--pythons", "3.8-3.12")
    derived = dict(zip(header, run.out.rstrip("\n").split("\t"), strict=True))
    row = next(row for row in rows if "2.2.2" in row[0].split() and row[1:3] == ["cu121", "linux"])
    different = {column for column, cell in zip(header, row, strict=True) if derived[column] != cell}
    assert different <= {"versions", "known", "source", "numpy"}
    assert (derived["versions"], derived["known"]) == ("2.2.2", "binary")


def test_no_row_is_derived_from_a_cpu_wheel(cudafit):
    run = cudafit("torch-row", real_packages.wheel("torch==2.4.1", "windows"))
    assert run.status == 2 and "no CUDA build" in run.err


@pytest.mark.parametrize(
    ("wishes", "python", "installer", "gpu", "driver", "refused_gpu"),
    [
        ("torch<2.5 torchvision", "3.12", "uv", "GTX 1060", "535.104.05", "RTX 5090"),
        ("torch<1.8 torchvision", "3.8", "pip", "Tesla K80", "440.33.01", "3.5"),
        ("tensorflow<2.19.1", "3.12", "uv", "GTX 1080", "575.57.08", "5.0"),
    ],
)
def test_printed_commands_install_what_check_accepts(
    cudafit, tmp_path, wishes, python, installer, gpu, driver, refused_gpu
):
    target = ["--gpu", gpu, "--driver", driver, "--json"]
    plan = cudafit("plan", *wishes.split(), "--python", python, "--installer", installer, *target).json["plan"]
    folder = tmp_path / "work"
    folder.mkdir()
    try:
        variables = shell_environment(real_packages.python(python).parent)
        subprocess.run(["bash", "-ec", "\n".join(plan["commands"])], cwd=folder, env=variables, check=True)
        interpreter = folder / plan["interpreter"]
        run = cudafit("check", "--python", interpreter, *target)
        in_environment = [f["id"] for f in run.findings("warning") if "environment" in f]
        assert (run.status, run.json["verdict"], in_environment) == (0, "ok", []), run.out
        assert cudafit("check", "--python", interpreter, "--gpu", refused_gpu, "--json").json["verdict"] == "broken"
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    "line",
    [
        "torch torchvision torchaudio ultralytics --gpu 4090 --driver 580.95.05",
        "torch==2.8.0 xformers jax onnxruntime-gpu --gpu 4090 --driver 570.86.10",
        "torch==2.7.1 tensorflow cupy --gpu 1080 --driver 560.35.03",
        "tensorflow jax onnxruntime-gpu cupy --gpu 1080",
        "jax onnxruntime-gpu cupy --gpu 5090 --driver 580.95.05",
        "torch torchvision torchaudio jax onnxruntime-gpu cupy timm --gpu 5090",
        "tensorflow==2.15.* --gpu 3060 --python 3.11",
    ],
)
def test_a_real_resolver_accepts_the_plan(cudafit, line):
    requirements = cudafit("plan", *line.split(), "--os", "linux", "-o", "-").out
    python = re.search(r"# Python (\S+)", requirements)[1]
    command = ["uv", "pip", "compile", "-", "--python-version", python, "--python-platform", "x86_64-manylinux_2_35"]
    done = subprocess.run(
        command, input=requirements, env=shell_environment(), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, requirements + done.stderr


def test_fixes_for_real_environments(cudafit):
    for name, gpu, change in [
        ("torch-2.4", "RTX 5090", "torch==2.7.0+cu128 torchvision==0.22.0+cu128"),
        ("torch-newest", "GTX 1080 Ti", "+cu126"),
        ("tensorflow", "GTX 750 Ti", "tensorflow[and-cuda]==2.16.2"),
    ]:
        prefix = real_packages.get(name)
        run = cudafit("check", "--python", prefix, "--gpu", gpu, "--driver", "580.95.05", "--json")
        command = run.findings("error")[0]["fixes"][0]["commands"][-1]
        assert change in command and str(prefix / "bin/python") in command


def test_the_solvers_properties_hold_over_many_more_cases(build_folder):
    command = [build_folder / "cudafit_tests", "--gtest_filter=SolverProperties.*"]
    done = subprocess.run(command, env={"CUDAFIT_TEST_EFFORT": "10"}, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "PASSED  ] 4 tests" in done.stdout, done.stdout


def test_the_commands_agree_on_the_whole_catalog(build_folder):
    command = [build_folder / "cudafit_tests", "--gtest_filter=Agreement.*"]
    done = subprocess.run(command, env={"CUDAFIT_TEST_STRIDE": "1"}, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "PASSED  ] 4 tests" in done.stdout, done.stdout
