"""`snapshot`, `check --from`, `check --markdown` and `compare`."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from support import fake_driver, layouts

SAVED = Path(__file__).parents[1] / "model/snapshots"


@pytest.fixture
def machine(tmp_path):
    """A broken machine whose user is called zhangsan."""
    home = tmp_path / "data/zhangsan"
    layouts.torch(layouts.venv(home / "env"), "2.4.1+cpu", None)
    layouts.toolkit(home / "cuda", "13.0.2")
    return {
        **fake_driver.env([{"name": "GeForce GTX 1080 Ti", "cc": "6.1"}]),
        "HOME": home,
        "PATH": f"{home}/env/bin:{home}/cuda/bin:/usr/bin:/mnt/c/Users/Li Si/bin:/scratch/{socket.gethostname()}",
        "CUDA_API_TOKEN": "hunter2",
    }


def test_a_snapshot_gives_the_same_findings_elsewhere(cudafit, machine):
    assert cudafit("snapshot", "--keep-names", "-o", "s.json", env=machine).status == 0
    here = cudafit("check", "--json", env=machine)
    assert here.ids("error") == ["cpu-only-build"]
    assert cudafit("check", "--json", "--from", "s.json").json == here.json
    anonymous = cudafit("snapshot", env=machine).out
    assert cudafit("check", "--json", "--from", "-", stdin=anonymous).ids() == here.ids()


@pytest.mark.parametrize("command", [["snapshot"], ["check", "--markdown"]])
def test_what_is_made_for_sharing_names_nobody(cudafit, machine, command):
    text = cudafit(*command, env=machine).out
    assert "2.4.1+cpu" in text and "/mnt/c/Users/user" in text
    for private in ["zhangsan", "Li Si", "hunter2"]:
        assert private not in text
    assert "zhangsan" in cudafit(*command, "--keep-names", env=machine).out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_snapshot_saved_by_powershell_or_notepad_reads_the_same(cudafit, machine, encoding):
    text = cudafit("snapshot", env=machine).out
    (cudafit.home / "s.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert cudafit("--from", "s.json").out == cudafit("--from", "-", stdin=text).out


def test_a_snapshot_copied_with_its_code_fence_reads_the_same(cudafit):
    saved = SAVED / "format-1-linux.json"
    pasted = cudafit("--from", "-", stdin=f"\n```json\n{saved.read_text()}\n```\n")
    assert (pasted.status, pasted.out) == (0, cudafit("--from", saved).out)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"snapshot_format": 1, "gpus": [{"na', "cut short"),
        ("", "not a snapshot"),
        ('{"name": "package.json"}', "no snapshot"),
        ('{"snapshot_format": 99}', "newer cudafit"),
        ('{"snapshot_format": 1, "gpus": [{"capability": "fast"}]}', "compute capability"),
        ("[" * 100000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_snapshot_is_refused_with_the_cause(cudafit, content, cause):
    (cudafit.home / "bad.json").write_text(content)
    run = cudafit("check", "--from", "bad.json")
    assert run.status == 2 and "bad.json" in run.err and cause in run.err


def test_a_fifo_is_refused_and_a_failed_save_leaves_nothing(cudafit):
    os.mkfifo(cudafit.home / "pipe")
    assert "pipe or device" in cudafit("check", "--from", "pipe", timeout=10).err
    run = cudafit("snapshot", "-o", "missing/s.json")
    assert run.status == 2 and "missing/s.json" in run.err and os.listdir(cudafit.home) == ["pipe"]


def test_flags_replace_the_saved_gpu_and_driver(cudafit, machine):
    cudafit("snapshot", "s.json", env=machine)
    assert "toolkit-too-new-for-gpu" in cudafit("--json", "--from", "s.json").ids()
    assert "toolkit-too-new-for-gpu" not in cudafit("--json", "--from", "s.json", "--gpu", "4090").ids()
    assert cudafit("--from", "s.json", "--driver", "12.4").status == 2


def test_compare_groups_alike_machines_and_shows_only_what_differs(cudafit, tmp_path, cuda_11):
    for name, driver, torch in [("a", "550.54.14", "cu121"), ("b", "550.54.14", "cu121"), ("c", "535.54.03", "cpu")]:
        site = layouts.venv(tmp_path / name)
        layouts.torch(site, f"2.4.1+{torch}", "12.1" if torch != "cpu" else None)
        layouts.package(site, "requests", f"2.{ord(name)}")
        cudafit(
            "snapshot",
            "--python",
            tmp_path / name,
            "-o",
            f"{name}.json",
            env=fake_driver.env(driver=driver, cuda="12.2"),
        )
    run = cudafit("compare", "a.json", "c.json", "b.json", "--json")
    assert [group["machines"] for group in run.json["groups"]] == [["a.json", "b.json"], ["c.json"]]
    assert {difference["fact"]: difference["values"] for difference in run.json["differences"]} == {
        "driver": ["550.54.14", "535.54.03"],
        "package:torch": ["2.4.1+cu121", "2.4.1+cpu"],
        "problems": [None, "cpu-only-build"],
    }
    alike = cudafit("compare", "a.json", "b.json")
    assert (run.status, alike.status) == (1, 0) and "alike" in alike.out


@pytest.mark.parametrize("saved", sorted(SAVED.glob("*.json")), ids=lambda path: path.name)
def test_snapshots_of_earlier_releases_open_whole(cudafit, saved):
    def holds(new, old):
        if isinstance(old, dict):
            return all(key in new and holds(new[key], value) for key, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    assert holds(cudafit("snapshot", "--keep-names", "--from", saved).json, json.loads(saved.read_text()))


@pytest.mark.parametrize(
    "line",
    [
        '"$0" check --from <(cat "$1")',
        '"$0" check --from <(sleep 2.5; cat "$1")',
        'cat "$1" | "$0" check --from /dev/stdin',
        'mkfifo pipe; (sleep 0.2; cat "$1" >pipe) & "$0" check --from pipe',
    ],
)
def test_a_snapshot_from_a_pipe_reads_the_same(cudafit, line):
    saved = SAVED / "format-1-linux.json"
    command = ["bash", "-c", line, cudafit.path, saved]
    piped = subprocess.run(command, cwd=cudafit.home, env=cudafit.env, capture_output=True, text=True, timeout=60)
    assert (piped.returncode, piped.stdout) == (0, cudafit("--from", saved).out)


def test_an_endless_pipe_and_a_device_are_refused(cudafit):
    command = ["bash", "-c", '"$0" check --from <(yes)', cudafit.path]
    endless = subprocess.run(command, env=cudafit.env, capture_output=True, text=True, timeout=60)
    assert endless.returncode == 2 and "64 MB" in endless.stderr
    assert "pipe or device" in cudafit("check", "--from", "/dev/zero").err


def test_requirements_come_from_a_pipe_too(cudafit):
    run = cudafit("plan", "-r", "/dev/stdin", "--gpu", "8.6", "--os", "linux", stdin="torch==2.3.1\n")
    assert run.status == 0 and "2.3.1+cu121" in run.out
