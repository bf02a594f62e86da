"""`devices`, and the survey that `check` shares with it, against the fake driver."""

import json
import os
import pty
import select
import subprocess

import pytest
from support import fake_driver

GTX_1060 = {"name": "GeForce GTX 1060 6GB", "cc": "6.1", "multiprocessors": 10, "memory_mb": 6144}


def devices(cudafit, variables=None, **machine):
    return cudafit("devices", "--json", env={**fake_driver.env(**machine), **(variables or {})})


@pytest.mark.parametrize(
    ("cc", "multiprocessors", "cores"), [("2.1", 2, 96), ("3.5", 2, 384), ("6.1", 10, 1280), ("12.0", 170, 21760)]
)
def test_counts_cuda_cores(cudafit, cc, multiprocessors, cores):
    run = devices(cudafit, gpus=[{"cc": cc, "multiprocessors": multiprocessors}])
    assert run.json["devices"][0]["cuda_cores"] == cores


def test_cores_of_an_unknown_architecture_are_not_guessed(cudafit):
    assert "cuda_cores" not in devices(cudafit, gpus=[{"cc": "19.0"}]).json["devices"][0]


def test_a_missing_sensor_is_absent_and_a_zero_is_shown(cudafit):
    card = {"fan": None, "power_w": None, "power_limit_w": None, "load": 0}
    readings = devices(cudafit, gpus=[card]).json["devices"][0]["readings"]
    assert readings["load_percent"] == 0
    assert not {"fan_percent", "power_mw", "ecc_enabled"} & set(readings)
    text = cudafit("devices", env=fake_driver.env([card])).out
    assert "Fan" not in text and "Power" not in text and "0%" in text


def test_shows_link_throttling_and_processes(cudafit):
    card = {"link_generation": 1, "link_width": 4, "throttle": 0x24, "processes": "41:train\x1b[2J:900|42:game:none"}
    text = cudafit("devices", env=fake_driver.env([card])).out
    assert "PCIe 1.0 x4 now · PCIe 4.0 x16 possible" in text
    assert "the power limit · temperature" in text
    assert "41 · 900 MB · train" in text and "42 · game" in text and "\x1b" not in text
    assert "当前 PCIe 1.0 x4" in cudafit("devices", "--lang", "zh", env=fake_driver.env([card])).out


def test_uncorrected_memory_errors_are_a_warning(cudafit):
    run = devices(cudafit, gpus=[{"ecc": 1, "ecc_corrected": 5, "ecc_uncorrected": 2}])
    assert (run.status, run.ids("warning")) == (0, ["gpu-memory-errors"])


@pytest.mark.parametrize("faults", [[], ["cuDeviceGetUuid=1"]], ids=["by-uuid", "by-address"])
def test_cuda_and_nvml_agree_on_reordered_and_hidden_gpus(cudafit, faults):
    gpus = [{"temperature": 40}, {"temperature": 41}, {"temperature": 42}]
    run = devices(cudafit, {"CUDA_VISIBLE_DEVICES": "2,0"}, gpus=gpus, faults=faults)
    found = [(gpu.get("ordinal"), gpu["visible"], gpu["readings"]["temperature_c"]) for gpu in run.json["devices"]]
    assert found == [(0, True, 42), (1, True, 40), (None, False, 41)]


def test_peer_access_is_listed(cudafit):
    run = devices(cudafit, gpus=[{}, {}, {"peer": 0}])
    assert run.json["devices"][0]["peer_access"] == {"1": True, "2": False}


@pytest.mark.parametrize("fault", ["nvmlInit=18", "nvmlInit=hang", "nvmlDeviceGetTemperature=crash"])
def test_cuda_s_facts_survive_a_broken_nvml(cudafit, fault):
    device = devices(cudafit, gpus=[GTX_1060], faults=[fault]).json["devices"][0]
    assert (device["name"], device["cuda_cores"], device["readings"]) == (GTX_1060["name"], 1280, {})


@pytest.mark.parametrize(("fault", "finding"), [("cuInit=hang", "driver-hung"), ("cuInit=crash", "driver-crashed")])
def test_nvml_s_facts_survive_a_broken_cuda(cudafit, fault, finding):
    run = devices(cudafit, gpus=[GTX_1060], faults=[fault])
    assert (run.status, run.ids("error")) == (1, [finding])
    assert "cuInit" in json.dumps(run.findings())
    assert run.json["devices"][0]["name"] == GTX_1060["name"]


def test_without_a_gpu_it_says_so_and_exits_0(cudafit):
    run = devices(cudafit, gpus=[])
    assert (run.status, run.json["verdict"], run.json["devices"]) == (0, "unknown", [])
    assert "no-gpu" in run.ids()


def kernel_runs(cudafit, **machine):
    return [gpu.get("test_kernel", {}) for gpu in cudafit("snapshot", env=fake_driver.env(**machine)).json["gpus"]]


@pytest.mark.parametrize(
    ("fault", "end", "call"),
    [
        ("probe=flip@1", "wrong_result", None),
        ("probe=skip@1", "wrong_result", None),
        ("cuCtxSynchronize=719@1", "failed", "cuCtxSynchronize"),
        ("cuCtxSynchronize=hang@1", "hung", "cuCtxSynchronize"),
        ("cuModuleLoadData=crash@1", "crashed", "cuModuleLoadData"),
    ],
)
def test_the_test_kernel_blames_only_the_faulty_gpu(cudafit, fault, end, call):
    runs = kernel_runs(cudafit, gpus=[{}, {}, {}], faults=[fault])
    assert [run["end"].replace("-", "_") for run in runs] == ["passed", end, "passed"]
    assert runs[1].get("call") == call


def test_a_driver_that_lacks_functions_leaves_the_test_kernel_unknown(cudafit):
    assert [run.get("end", "unknown") for run in kernel_runs(cudafit, kind="minimal")] == ["unknown"]


def test_watch_writes_a_line_a_round_when_redirected(cudafit):
    run = cudafit("devices", "--watch", "--count", "2", env=fake_driver.env([{"load": 60}]))
    assert run.status == 0
    assert [line.count("Load ███░░ 60%") for line in run.out.splitlines()] == [1, 1]
    run = cudafit("devices", "--count", "1", "--json", env=fake_driver.env([{"load": 60}]))
    assert run.json["devices"][0]["readings"]["load_percent"] == 60


def test_watch_redraws_a_terminal_with_history(cudafit):
    reader, terminal = pty.openpty()
    variables = {**cudafit.env, **fake_driver.env([{"load": 100}]), "TERM": "xterm", "NO_COLOR": "1"}
    subprocess.run([cudafit.path, "devices", "-w", "--count", "2"], stdout=terminal, env=variables, check=True)
    shown = b""
    while shown.count(b"\x1b[J") < 2:  # a terminal hands its bytes over in pieces
        assert select.select([reader], [], [], 30)[0]
        shown += os.read(reader, 65536)
    screens = shown.decode().split("\x1b[H")[1:]
    loads = [next(line for line in screen.splitlines() if "Load" in line) for screen in screens]
    assert [line.removesuffix("\x1b[K").split()[1:] for line in loads] == [["█" * 16, "100%", "█" * n] for n in (1, 2)]
