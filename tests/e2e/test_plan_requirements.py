"""Requirements files through `cudafit plan`. Where it matters, the printed commands are run."""

import shlex
import subprocess
from urllib.parse import quote

import pytest
from support import fake_driver, layouts
from support.package_index import (
    PYTHON_VERSION,
    bundled_pip,
    evaluate,
    make_environment,
    make_wheel,
    torch_files,
    version_in,
)

MACHINE = ["--gpu", "RTX 3060", "--driver", "550.54", "--os", "linux"]
OFFICIAL = "https://download.pytorch.org/whl/cu118/"
LINUX_TORCH = OFFICIAL + "torch-2.3.1%2Bcu118-cp311-cp311-linux_x86_64.whl"
WINDOWS_TORCH = OFFICIAL + "torch-2.2.0%2Bcu118-cp311-cp311-win_amd64.whl"
OLD_VISION = OFFICIAL + "torchvision-0.16.0%2Bcu118-cp311-cp311-linux_x86_64.whl"


@pytest.fixture
def plan(cudafit):
    def run(text, *more, python="3.11", **options):
        layouts.write(cudafit.home / "r.txt", text)
        return cudafit(
            "plan", "--json", "-r", "r.txt", *MACHINE, *(["--python", python] if python else []), *more, **options
        )

    return run


def installs(run):
    """What follows `pip install` in each command."""
    assert run.status == 0, run.out + run.err
    commands = [shlex.split(command) for command in run.json["plan"]["commands"]]
    return [words[words.index("install") + 1 :] for words in commands if "install" in words]


def said(run, severity=None):
    return " ".join(finding["message"] for finding in run.findings(severity))


def test_a_marker_on_the_patch_release(plan):
    line = "torch==2.3.1 ; python_full_version >= '3.11.2'\n"
    other = "torch==2.2.0 ; python_full_version < '3.11.2'\n"
    assert installs(plan(line)) == installs(plan(line + other)) == [["torch==2.3.1"]]
    assert "taken to hold" in said(plan(line))
    assert installs(plan(other))[0][0] == installs(plan(line + other, python="3.11.1"))[0][0] == "torch==2.2.0"


@pytest.mark.parametrize(
    "marker",
    [
        "platform_python_implementation == 'PyPy'",
        "implementation_name != 'cpython'",
        "extra == 'tf'",
        "os.name == 'nt'",
    ],
)
def test_a_false_marker_takes_its_line_out(plan, marker):
    run = plan(f"torch==2.3.1\ntorch==2.2.0; {marker}\ntensorflow==2.10; {marker}")
    assert installs(run) == [["torch==2.3.1"]]
    assert said(run, "note").count("Python: tensorflow") == 1


def test_nothing_is_called_installed_because_its_marker_is_false(cudafit):
    run = cudafit("plan", "torch; sys_platform == 'darwin'", *MACHINE)
    assert "installed already" not in run.out and "markers do not hold" in run.out


def test_markers_are_read_for_the_python_that_the_plan_takes(plan):
    run = plan("torch==1.12.1\ntorchvision; python_version < '3.11'", python=None)
    assert run.json["plan"]["python"] == "3.10" and "torchvision" in installs(run)[0][1]


def test_constraints_limit_what_is_planned_and_ask_for_nothing(cudafit, plan):
    pins = layouts.write(cudafit.home / "c.txt", "torch==2.3.1+cu118\ntensorflow==2.16.1\nurllib3<2\n")
    first, second = installs(plan("-c c.txt\ntimm"))
    assert first[:2] == ["torch==2.3.1+cu118", "torchvision==0.18.1+cu118"]
    assert second == ["torch==2.3.1+cu118", "timm", f"--constraint={pins}"] and first[-1] == second[-1]


def test_a_file_may_be_both_constraints_and_requirements(cudafit, plan):
    layouts.write(cudafit.home / "c.txt", "torch==2.3.1\nrequests==2.31.0\n")
    assert installs(plan("-c c.txt\n-r c.txt"))[0][:2] == ["torch==2.3.1", "requests==2.31.0"]


@pytest.mark.parametrize("torch", ["torch==2.3.1", "torch==2.3.1+cu118"])
@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-f https://files.example/pytorch3d/a.html", ["--find-links=https://files.example/pytorch3d/a.html"]),
        ("--extra-index https://a.example/pytorch/simple", ["--extra-index-url=https://a.example/pytorch/simple"]),
        ("--no-index --trusted-host a.example --pre", ["--no-index", "--trusted-host=a.example", "--pre"]),
        ("-c https://a.example/c.txt", ["--constraint=https://a.example/c.txt"]),
    ],
)
def test_options_reach_every_command(plan, torch, line, options):
    assert installs(plan(f"{line}\n{torch}"))[0][-len(options) :] == options


@pytest.mark.parametrize("address", ["https://pypi.tuna.tsinghua.edu.cn/simple", "https://a.example/pytorch/pypi"])
@pytest.mark.parametrize(
    "text", ["-i {} --trusted-host a.example\ntorch==2.3.1", "torch==2.3.1 -i {} --trusted-host a.example"]
)
def test_an_index_counts_wherever_it_stands(plan, address, text):
    assert installs(plan(text.format(address))) == [
        ["torch==2.3.1", "--index-url", address, "--trusted-host=a.example"]
    ]


def test_a_private_index_outranks_a_mirror(plan):
    run = plan("-i https://a.example/simple\nours", "--mirror", "aliyun")
    assert installs(run) == [["ours", "--index-url", "https://a.example/simple"]]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (
            "--extra-index-url https://download.pytorch.org/whl/cpu\ntorch==2.3.1",
            "https://download.pytorch.org/whl/cpu",
        ),
        ("-i https://a.example/pypi\ntorch==2.3.1+cu118", "https://a.example/pypi"),
        ("torch==2.3.1\t--hash=sha256:aa", "--hash"),
        ("torch==2.3.1 --no-build-isolation", "--no-build-isolation"),
    ],
)
def test_what_is_left_out_is_named(plan, text, named):
    run = plan(text)
    assert named in said(run, "note") and named not in " ".join(installs(run)[0])


def test_torchs_index_stays_while_torch_is_not_planned(plan):
    assert installs(plan(f"--extra-index-url {OFFICIAL}\ntorchao")) == [["torchao", f"--extra-index-url={OFFICIAL}"]]


def test_variables_are_put_in_but_not_saved(cudafit, plan):
    text = "--extra-index-url https://${TOKEN}@a.example/simple\nfoo @ git+https://${TOKEN}@a.example/foo.git\n"
    assert installs(plan(text, "-o", "out.txt", env={"TOKEN": "s3cret"})) == [
        ["foo @ git+https://s3cret@a.example/foo.git", "--extra-index-url=https://s3cret@a.example/simple"]
    ]
    assert (cudafit.home / "out.txt").read_text().count("https://${TOKEN}@") == 2
    refused = plan(text)
    assert refused.status == 2 and "line 1" in refused.err and "TOKEN is not set" in refused.err


def test_one_address_for_each_system(plan):
    run = plan(f"torch @ {LINUX_TORCH} ; sys_platform == 'linux'\ntorch @ {WINDOWS_TORCH} ; sys_platform == 'win32'")
    assert installs(run) == [[LINUX_TORCH]]


def test_a_companions_address_says_which_torch(plan):
    assert installs(plan(f"torchvision @ {OLD_VISION}"))[0][:2] == ["torch==2.1.0+cu118", OLD_VISION]
    run = plan(f"torch==2.3.1\ntorchvision @ {OLD_VISION}")
    assert (run.status, run.ids()) == (1, ["companion-version-mismatch"])


def test_a_wheel_says_which_python(plan):
    assert plan(LINUX_TORCH, python=None).json["plan"]["python"] == "3.11"
    for run in (plan(LINUX_TORCH, python="3.12"), plan(WINDOWS_TORCH)):
        assert (run.status, run.json["plan"], run.ids()) == (1, None, ["wheel-platform-mismatch"])


@pytest.mark.parametrize(
    "own", ["./torch-2.3.0a0+git1a2b-cp311-cp311-linux_x86_64.whl", "torch @ git+https://a.example/pytorch.git"]
)
def test_a_build_outside_the_tables_is_installed_with_a_warning(plan, own):
    run = plan(f"{own}\ntorchvision\naccelerate")
    assert (installs(run), run.ids("warning")) == ([[own, "torchvision", "accelerate"]], ["untested"])


def test_what_pip_freeze_writes_under_conda(plan):
    numpy = "numpy @ file:///croot/numpy/work/dist/numpy-1.26.4-cp311-cp311-linux_x86_64.whl#sha256=aa"
    run = plan(f"torch @ file:///croot/pytorch_1699/work\n{numpy}")
    assert installs(run)[0][0].startswith("torch==2.") and installs(run)[0][1] == "numpy==1.26.4"
    assert "torch, numpy" in said(run, "note")


def test_unusual_versions_pass_through(plan):
    assert installs(plan("v==20240101120000\nbar==1!2.0")) == [["v==20240101120000", "bar==1!2.0"]]


def test_a_pipe_is_read(cudafit):
    run = cudafit("plan", "--json", "-r", "/dev/stdin", *MACHINE, "--python", "3.11", stdin="torch==2.3.1\n")
    assert installs(run) == [["torch==2.3.1"]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-r", "Pipfile"], "does not read"),
        (["requirements.in"], "requirements.in"),
        (["torch==2.3.1foo"], "not a package requirement"),
        (["torch==2.3.1;bogus"], "not a package requirement"),
    ],
)
def test_what_is_no_requirement_is_refused(cudafit, arguments, words):
    run = cudafit("plan", *arguments, *MACHINE)
    assert run.status == 2 and words in run.err


@pytest.mark.parametrize("variant", ["cpu", "rocm6.0"])
def test_a_build_for_other_hardware_is_not_taken_for_a_cuda_build(plan, variant):
    run = plan(f"torch==2.3.1+{variant}")
    assert (run.status, run.ids()) == (1, ["cpu-only-build"])
    assert run.json["nearest"]["packages"][0]["variant"] == "cu121"


def test_a_pin_that_contradicts_itself_gets_no_plan(plan):
    assert plan("torch==9.9.1,<2").json["plan"] is None


def torch_wheel(folder, version, maker):
    return make_wheel(
        folder, "torch", version, files=torch_files(version, "11.8") | {"torch/maker.py": f"name = {maker!r}"}
    )


@pytest.mark.parametrize(
    ("form", "version", "applies"),
    [
        ("path", "2.3.1+cu118", False),
        ("url", "2.3.1+cu118", False),
        ("path", "2.3.1+mine", False),
        ("path", "2.3.1+cu118", True),
        ("url", "2.3.1+mine", True),
    ],
)
def test_the_named_wheel_is_the_one_that_gets_installed(cudafit, index, tmp_path, form, version, applies):
    """The index and the environment both have another wheel of the very same name."""
    theirs = index.publish(torch_wheel(tmp_path / "theirs", version, "theirs"))
    prefix = make_environment(tmp_path / "env", [bundled_pip(), theirs])
    mine = torch_wheel(index.folder / "my wheels", version, "mine")
    address = mine if form == "path" else f"torch @ {index.url}/my%20wheels/{quote(mine.name)}"
    for name, release, requires in [("helper", "1.0", ["torch", "leaf"]), ("leaf", "2.0", [])]:
        index.add(name, release, requires=requires)
    make_wheel(cudafit.home / "sub dir/wheels", "leaf", "1.0")
    layouts.write(cudafit.home / "sub dir/c.txt", "leaf<2\nabsent==1\n")
    layouts.write(cudafit.home / "sub dir/r.txt", f"-c c.txt\n-f ./wheels\n{address}\nhelper\n")

    line = ["plan", "--json", "-r", "sub dir/r.txt", "-o", "out.txt", "--python", prefix]
    env = fake_driver.env(driver="560.35.03", cuda="12.6") | index.env
    run = cudafit(*line, *(["--apply", "--yes"] if applies else []), env=env)
    assert run.json["plan"]["python"] == PYTHON_VERSION
    commands = [*run.json["plan"]["commands"], f"{prefix}/bin/python -m pip install -r out.txt"]
    if not applies:
        subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=cudafit.home, env=cudafit.env | index.env, check=True)
    assert evaluate(prefix, "import torch.maker; print(torch.maker.name)") == "mine"
    assert version_in(prefix, "leaf") == "1.0"
