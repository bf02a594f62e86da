"""`setup` with real Python, pip and uv, against hosts on loopback and the fake driver."""

import json
import os
import signal
import subprocess
import time

import pytest
from support import fake_driver, layouts, real_packages
from support.hosts import TORCH_BYTES, torch_wheel
from support.package_index import PYTHON, bundled_pip, contents, evaluate, make_environment, make_wheel, version_in

# Its torch is not the one on PyPI.
OLD_CARD = {"gpus": [{"name": "GeForce GTX 1060", "cc": "6.1"}], "driver": "570.86.10", "cuda": "12.8"}


class Person:
    """Has a Python with ensurepip, and nothing else."""

    def __init__(self, cudafit, hosts, tmp_path):
        self.cudafit, self.hosts = cudafit, hosts
        self.programs = tmp_path / "bin"
        self.programs.mkdir()
        (self.programs / "python3").symlink_to(PYTHON)
        cudafit.env |= hosts.env | fake_driver.env(**OLD_CARD) | {"PATH": str(self.programs)}
        # Where pip goes when it is given no index.
        cudafit.env["PIP_INDEX_URL"] = hosts.makers.simple
        self.plan = self("plan", "--json").json["plan"]
        self.environment = cudafit.home / ".virtualenvs/pytorch-gpu"
        self.store = cudafit.home / ".local/share/cudafit"
        self.kernel = cudafit.home / ".local/share/jupyter/kernels/pytorch-gpu/kernel.json"
        hosts.publish(bundled_pip())

    def __call__(self, *arguments, **options):
        return self.cudafit(*arguments, "--data", self.hosts.data, **options)

    def with_uv(self):
        (self.programs / "uv").symlink_to(real_packages._tool("uv"))

    def must_set_up(self, *arguments):
        run = self("setup", "--yes", "--json", *arguments)
        assert run.status == 0 and run.json["verdict"] == "ok", run.out[:1000] + run.err
        return run


@pytest.fixture
def person(cudafit, hosts, tmp_path):
    return Person(cudafit, hosts, tmp_path)


@pytest.fixture
def ready(person):
    person.hosts.publish_plan(person.plan)
    return person


def torch_requests(host):
    return [request for request in host.requests if "/torch-" in request.path and request.path.endswith(".whl")]


def files_in(home):
    return {path for path, (_, content) in contents(home).items() if content is not None and not path.endswith("lock")}


@pytest.mark.parametrize("uv", [False, True], ids=["by pip", "by uv"])
def test_it_ends_in_a_tested_environment_and_undo_takes_all_back(ready, uv, tmp_path):
    if uv:
        ready.with_uv()
    run = ready.must_set_up()
    assert ("Working out which files" in run.err) == uv
    assert version_in(ready.environment, "torch").endswith("+" + ready.plan["packages"][0]["variant"])
    assert version_in(ready.environment, "torchvision") and version_in(ready.environment, "torchaudio")
    assert json.loads(ready.kernel.read_text())["argv"] == [str(ready.environment / "bin/python")]
    assert run.json["kernel"] and run.json["environment"] == str(ready.environment)
    script = "\n".join([*run.json["activate"], "python -c 'import sys; print(sys.prefix)'"])
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == str(ready.environment)
    assert ready("test", "--python", "pytorch-gpu", env=fake_driver.toolkit(tmp_path)).status == 0
    assert ready("check", "--json").json["next"] == [f"cudafit test --python {ready.environment}"]

    again = ready.must_set_up()
    assert (again.json["applied"], again.json["environment"]) == (False, str(ready.environment))
    assert ready("fix", "--undo", "--yes").status == 0
    assert not ready.environment.exists()
    assert {
        path for path in files_in(ready.cudafit.home) if not path.startswith((".cache", ".local/share/cudafit/tools"))
    } == set()


def test_without_yes_a_script_is_asked_nothing_and_nothing_changes(ready):
    run = ready("setup", stdin="y\n")
    assert run.status == 1 and "[y/N]" not in run.out + run.err and "--yes" in run.err
    assert ready("setup", "--dry-run").status == 0
    assert not files_in(ready.cudafit.home) and not any(host.requests for host in ready.hosts.all)


def test_a_framework_that_fails_on_the_gpu_is_never_called_ready(ready):
    version = ready.hosts.torch.name.split("-")[1]
    tag = ready.hosts.torch.stem.split("-", 2)[2]
    for host in ready.hosts.all:
        for page in host.folder.glob("whl/*/torch"):
            page.unlink()
    ready.hosts.publish(torch_wheel(ready.hosts.folder / "built", version, None, tag), f"whl/{version.split('+')[1]}")
    run = ready("setup", "--yes")
    assert (
        run.status == 1
        and "[cpu-only-build]" in run.out
        and "Ready" not in run.out
        and "cudafit fix --python" in run.out
    )


def test_an_environment_of_that_name_which_is_the_persons_own_is_left_alone(ready):
    make_environment(ready.environment)
    before = contents(ready.environment)
    assert ready.must_set_up().json["environment"] == f"{ready.environment}-2"
    assert contents(ready.environment) == before


@pytest.mark.full
def test_name_may_be_a_name_or_a_folder(ready, tmp_path):
    assert ready.must_set_up("--name", "论文").json["environment"] == str(ready.environment.with_name("论文"))
    assert ready.must_set_up("--name", tmp_path / "disk d/env").json["environment"] == str(tmp_path / "disk d/env")
    for name, cause in {"base": "base environment", "a b": "cannot name"}.items():
        run = ready("setup", "--yes", "--name", name)
        assert run.status == 2 and cause in run.err


def test_a_project_folder_gives_its_requirements(ready, tmp_path):
    ready.hosts.publish(make_wheel(tmp_path, "notes", "1.0"))
    layouts.write(tmp_path / "项目/requirements.txt", "torch\nnotes\n")
    environment = ready.must_set_up(tmp_path / "项目").json["environment"]
    assert version_in(ready.environment, "notes") == "1.0" and environment == str(ready.environment)


def test_a_project_is_resolved_before_anything_changes_and_its_pins_move_only_on_request(ready, tmp_path):
    ready.with_uv()
    for version in ("1.0", "2.0"):
        ready.hosts.publish(make_wheel(tmp_path, "notes", version))
    project = tmp_path / "Field Notes"
    layouts.write(project / "requirements.txt", "torch\nnotes==1.5\n")
    refused = ready("setup", project, "--yes", "--json")
    assert (refused.status, refused.ids("error")) == (1, ["python-package-missing"])
    assert not ready.environment.parent.exists()

    run = ready.must_set_up(project, "--nearest")
    environment = ready.environment.with_name("field-notes-gpu")
    assert (run.json["environment"], run.json["plan"]["checked"]) == (str(environment), "resolved")
    assert version_in(environment, "notes") == "2.0"


def test_an_exact_set_is_installed_without_what_was_left_out(ready, tmp_path):
    ready.with_uv()
    ready.hosts.publish(make_wheel(tmp_path, "reader", "1.0", requires=["notes==1.0"]))
    for version in ("1.0", "2.0"):
        ready.hosts.publish(make_wheel(tmp_path, "notes", version))
    manifest = """
        [project]
        name = "demo"
        dependencies = ["torch", "reader"]
        [tool.uv]
        override-dependencies = ["notes==2.0"]
    """
    layouts.write(tmp_path / "demo/pyproject.toml", manifest)
    ready.must_set_up(tmp_path / "demo")
    assert version_in(ready.environment.with_name("demo-gpu"), "notes") == "2.0"


def test_an_index_without_ipykernel_costs_only_the_kernel(person):
    person.hosts.publish_plan(person.plan, kernel=False)
    run = person.must_set_up()
    assert not run.json["kernel"] and "kernel was not added" in run.err


@pytest.mark.parametrize("uv", [False, True], ids=["by pip", "by uv"])
def test_after_a_kill_the_next_run_resumes_the_download(ready, uv):
    if uv:
        ready.with_uv()
    makers = ready.hosts.makers
    makers.faults.matching, makers.faults.pause_after = "/torch-", TORCH_BYTES // 2
    command = [ready.cudafit.path, "setup", "--yes", "--mirror", "official", "--data", ready.hosts.data]
    with subprocess.Popen(
        command, env=ready.cudafit.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as first:
        deadline = time.monotonic() + 60
        while not any(part.stat().st_size > TORCH_BYTES // 3 for part in ready.store.glob("*/torch-*.part")):
            assert time.monotonic() < deadline and first.poll() is None
            time.sleep(0.02)
        first.send_signal(signal.SIGKILL)
    makers.faults.pause_after = None
    makers.faults.resume.set()
    makers.requests.clear()
    ready.must_set_up("--mirror", "official")
    assert torch_requests(makers)[-1].first_byte > TORCH_BYTES // 3
    assert ready("fix", "--undo", "--yes").status == 0 and not ready.environment.exists()


def test_a_kill_while_pip_installs_is_mended_by_the_next_run(ready):
    command = [ready.cudafit.path, "setup", "--yes", "--mirror", "official", "--data", ready.hosts.data]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=ready.cudafit.env, stdout=quiet, stderr=quiet, start_new_session=True) as first:
        while not any(ready.environment.glob("lib/*/site-packages/filelock")):
            assert first.poll() is None
            time.sleep(0.001)
        os.killpg(first.pid, signal.SIGKILL)
    ready.must_set_up("--mirror", "official")
    assert evaluate(ready.environment, "import torch, torchvision, filelock") == ""


def test_it_takes_the_fastest_mirror_and_passes_over_one_that_lacks_the_build(person):
    hosts = person.hosts
    hosts.publish_plan(person.plan, on=[hosts.makers, hosts.south])
    hosts.makers.faults.before = lambda: time.sleep(1)
    run = person.must_set_up("--lang", "zh")
    assert f"GPU 版 PyTorch：从 {hosts.south.url.removeprefix('http://')} 下载" in run.err
    assert len(torch_requests(hosts.makers)) == 1 and not torch_requests(hosts.north)


def test_in_english_quick_makers_leave_the_mirrors_unasked(ready):
    ready.must_set_up()
    assert not ready.hosts.north.requests and not ready.hosts.south.requests


@pytest.mark.full
def test_it_moves_on_when_a_mirror_stalls_and_keeps_what_has_come(ready):
    hosts = ready.hosts
    hosts.north.faults.matching, hosts.north.faults.pause_after = "/torch-", TORCH_BYTES * 2 // 3
    hosts.makers.faults.statuses = [503] * 99
    run = ready.must_set_up("--mirror", "north")
    assert "has stalled or failed; going on with " + hosts.south.url.removeprefix("http://") in run.err
    assert torch_requests(hosts.south)[-1].first_byte == TORCH_BYTES * 2 // 3


def test_a_broken_pip_is_not_blamed_on_the_mirrors(ready, tmp_path):
    cpu_torch = [torch_wheel(tmp_path, "2.8.0+cpu", None), make_wheel(tmp_path, "filelock", "3.0")]
    environment = make_environment(tmp_path / "env", [bundled_pip(), *cpu_torch])
    options = ["--python", environment, "--mirror", "auto"]
    ready.hosts.publish_plan(ready("fix", "--dry-run", "--json", *options).json["plan"])
    next(environment.rglob("pip/_internal/cli/spinners.py")).unlink()
    run = ready("fix", "--yes", *options)
    assert run.status == 2 and "No module named" in run.err, run.err
    assert "stalled" not in run.err and "--mirror" not in run.err
    assert version_in(environment, "torch") == "2.8.0+cpu"


def test_an_index_of_the_persons_own_stays_in_force(ready, index, tmp_path):
    index.publish(make_wheel(tmp_path, "notes", "1.0"))
    index.publish(make_wheel(tmp_path, "filelock", "3.0"))
    ready.cudafit.env["PIP_INDEX_URL"] = index.simple
    ready.must_set_up("torch", "notes", "--lang", "zh")
    assert not any(host.asked_for("/simple/") for host in ready.hosts.all)


def test_too_little_room_is_told_before_the_download(ready, tmp_path):
    with (ready.hosts.makers.files / "huge").open("wb") as file:
        file.truncate(1 << 43)
    served = ready.hosts.makers.files / ready.hosts.torch.name
    served.unlink()
    served.symlink_to("huge")
    run = ready("setup", "--yes", "--mirror", "official")
    assert run.status == 2 and "too full" in run.err and "--name FOLDER" in run.err
    assert not any(ready.store.glob("*/*.part"))


def test_a_driver_is_left_to_the_person_with_its_address_and_the_next_run_goes_on(ready):
    old = fake_driver.env(gpus=[{"name": "GeForce RTX 3060", "cc": "8.6"}], driver="460.91.03", cuda="11.2")
    run = ready("setup", "torch==2.8.0", "--yes", env=old)
    assert run.status == 1 and "again" in run.out
    assert "https://www.nvidia.com/drivers" in run.out or "apt install nvidia-driver" in run.out
    assert not files_in(ready.cudafit.home)
    ready.must_set_up()


def test_on_a_login_node_it_installs_and_does_not_claim_a_test(ready):
    arguments = ["--gpu", "GTX 1060", "--driver", "570.86.10", "--yes"]
    run = ready("setup", *arguments, env={"LD_LIBRARY_PATH": None})
    assert run.status == 0 and "no GPU here" in run.out and "Ready" not in run.out, run.out + run.err
    assert version_in(ready.environment, "torch")
