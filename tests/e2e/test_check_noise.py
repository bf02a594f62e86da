"""What `check` leaves out, and how it ends."""

import shlex

import pytest
from support import layouts

PASCAL = ["--gpu", "GTX 1080 Ti", "--driver", "535.54.03"]


@pytest.fixture
def wheels(tmp_path):
    """The arguments for a sound environment on an old card."""
    layouts.torch(layouts.venv(tmp_path / "my wheels"), "2.4.1+cu118", "11.8")
    return ["--python", tmp_path / "my wheels", *PASCAL]


@pytest.fixture
def cpu_build(tmp_path):
    layouts.torch(layouts.venv(tmp_path / "zhang san"), "2.4.1+cpu", None)
    return ["--python", tmp_path / "zhang san", *PASCAL]


@pytest.fixture
def useless_toolkit(tmp_path):
    root = layouts.toolkit(tmp_path / "cuda", "13.0.2", max_gcc=5)
    layouts.cudnn(root, "8.9.7", "8.6.0")
    return {"PATH": f"{root}/bin:/usr/bin:/bin", "CUDA_HOME": root}


def test_an_unused_toolkit_is_one_note_that_fix_leaves_alone(cudafit, wheels, useless_toolkit):
    run = cudafit("check", "--strict", "--json", *wheels, env=useless_toolkit)
    assert (run.status, run.ids(), run.findings()[0]["fixes"]) == (0, ["toolkit-too-new-for-gpu"], [])
    fix = cudafit("fix", "--dry-run", "--strict", *wheels, env=useless_toolkit)
    assert fix.status == 0 and "cudafit install" not in fix.out + fix.err


def test_compiling_shows_it_in_full(cudafit, wheels, useless_toolkit):
    run = cudafit("check", "--compiling", "--json", *wheels, env=useless_toolkit)
    assert {"toolkit-too-new-for-gpu", "driver-too-old", "host-compiler-unsupported"} <= set(run.ids("error"))


@pytest.mark.parametrize(
    "ignore",
    [
        ["--ignore", "cpu-only-build", "--ignore", "arch-list-mismatch"],
        ["--ignore", "cpu-only-build,arch-list-mismatch"],
        ["--ignore=CPU-only-build， arch-list-mismatch"],
    ],
)
def test_ignored_findings_do_not_count(cudafit, cpu_build, ignore):
    env = {"TORCH_CUDA_ARCH_LIST": "9.0"}
    assert cudafit("--json", *cpu_build, env=env).status == 1
    run = cudafit("--json", "--strict", *cpu_build, *ignore, env=env)
    assert (run.status, run.json["verdict"], run.ids("error") + run.ids("warning")) == (0, "ok", [])
    assert run.json["ignored"] == ["cpu-only-build", "arch-list-mismatch"]


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("cpu-only-biuld", "did you mean cpu-only-build"),
        ("cpu-only", "cpu-only-build"),
        ("zzz", "brackets"),
        (",", "--ignore"),
    ],
)
def test_an_unknown_id_is_bad_usage(cudafit, typed, hint):
    run = cudafit("check", "--ignore", typed)
    assert (run.status, run.out) == (2, "") and hint in run.err


def test_fixes_are_worded_for_a_mirror(cudafit, cpu_build):
    def commands(*more):
        return " ".join(cudafit("--json", *cpu_build, *more).findings("error")[0]["fixes"][0]["commands"])

    assert "aliyun" in commands("--mirror", "aliyun") and "aliyun" not in commands()
    assert cudafit("check", "--mirror", "nowhere").status == 2


def test_the_last_line_is_a_command_for_the_same_environment(cudafit, cpu_build):
    last = cudafit(*cpu_build).out.splitlines()[-1]
    assert shlex.split(last.partition(": ")[2]) == ["cudafit", "fix", *map(str, cpu_build)]


def test_a_report_for_sharing_does_not_repeat_the_typed_path(cudafit, tmp_path):
    home = tmp_path / "data/zhangsan"
    layouts.torch(layouts.venv(home / "env"), "2.4.1+cpu", None)
    text = cudafit("check", "--markdown", "--python", home / "env", *PASCAL, env={"HOME": home}).out
    assert "cudafit fix --python" in text and "zhangsan" not in text
