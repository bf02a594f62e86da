"""The files of `plan -o`, installed by the tools that they are for from an index on loopback."""

import json
import os
import re
import shutil
import subprocess

import pytest
import tomllib
from support import layouts
from support.package_index import (
    PYTHON,
    PYTHON_VERSION,
    bundled_pip,
    evaluate,
    make_environment,
    make_wheel,
    torch_files,
    uv_folder,
    version_in,
)

MACHINE = ["--gpu", "RTX 4090", "--driver", "550.120", "--os", "linux"]
PROJECT = (
    '# Ours.\n[project]\nname = "ours"  # keep\nversion = "1"\ndependencies = ["models"]\n\n[tool.ruff]\nfix = true'
)


@pytest.fixture
def printed(cudafit):
    def run(form, *words, machine=MACHINE, **options):
        done = cudafit("plan", *words, *machine, "--format", form, **options)
        assert done.status == 0, done.out + done.err
        return done.out

    return run


@pytest.fixture
def write(cudafit, index, tmp_path):
    """Writes a locked plan. Afterwards the index gets newer releases, which nothing may take."""
    cudafit.env |= index.env | {"PATH": f"{uv_folder(tmp_path)}:/usr/bin:/bin", "UV_PYTHON": str(PYTHON)}
    cudafit.env |= {"UV_DEFAULT_INDEX": index.simple, "UV_PYTHON_DOWNLOADS": "never"}
    (index.folder / "whl").mkdir()
    index.add("torch", "2.4.1", requires=["sympy"], files=torch_files("2.4.1", "12.1"))
    index.add("torch", "2.4.1+cu124", "whl/cu124", requires=["sympy"], files=torch_files("2.4.1+cu124", "12.4"))
    for place in ("simple", "whl/cu124"):
        index.add("sympy", "1.0", place)
    index.add("models", "1.0", requires=["torch", "leaf", "fast; extra == 'fast'"])
    for name in ("leaf", "fast"):
        index.add(name, "1.0")

    def run(name, *words):
        options = ["--online", "--python", PYTHON_VERSION, "--mirror", f"{index.url}/whl", "-o", name]
        done = cudafit("plan", "torch==2.4.1+cu124", *words, *MACHINE, *options)
        assert done.status == 0, done.out + done.err
        for package in ("models", "leaf", "sympy", "fast"):
            index.add(package, "2.0")
        return (cudafit.home / name).read_text()

    return run


def shell(cudafit, script, folder=None, **variables):
    env = cudafit.env | variables
    done = subprocess.run(["sh", "-ec", script], cwd=folder or cudafit.home, env=env, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def assert_as_planned(prefix):
    assert version_in(prefix, "torch") == "2.4.1+cu124"
    assert {version_in(prefix, name) for name in ("models", "leaf", "sympy")} == {"1.0"}


def instructions(dockerfile, word):
    return re.findall(rf"(?m)^{word} (.*)", dockerfile.replace("\\\n", ""))


def in_quotes(environment):
    return [json.loads(item) for item in re.findall(r'(?m)^ {6}- (".*)', environment)]


def test_pip_installs_the_locked_requirements(cudafit, write, tmp_path):
    assert "# Locked" in write("locked.txt", "models[fast]>=0.5")
    prefix = make_environment(tmp_path / "env", [bundled_pip()])
    shell(cudafit, f"{prefix}/bin/python -m pip install -r locked.txt")
    assert_as_planned(prefix)
    assert version_in(prefix, "fast") == "1.0"


def test_uv_syncs_a_new_pyproject(cudafit, write, index):
    wheel = make_wheel(cudafit.home / "my wheels", "own", "3.0")
    tables = tomllib.loads(write("pyproject.toml", "models", wheel))
    assert tables["tool"]["uv"]["sources"]["own"] == {"path": f"./my wheels/{wheel.name}"}
    assert "leaf==1.0" not in tables["project"]["dependencies"]
    shell(cudafit, "uv sync")
    assert_as_planned(cudafit.home / ".venv")
    assert version_in(cudafit.home / ".venv", "own") == "3.0"


def test_uv_syncs_a_pyproject_that_was_there(cudafit, write):
    layouts.write(cudafit.home / "pyproject.toml", PROJECT)
    text = write("pyproject.toml", "models")
    assert text.startswith(PROJECT + "\n\n")
    shell(cudafit, "\n".join(re.findall(r"(?m)^#   (uv .*)", text)))
    assert_as_planned(cudafit.home / ".venv")


@pytest.mark.full
def test_the_lines_of_a_dockerfile_install_the_plan(cudafit, write, tmp_path):
    """No Docker engine takes part: sh runs the RUN lines in a copy of the folder."""
    wheel = make_wheel(cudafit.home / "context/it's $HOME", "own", "3.0")
    text = write("context/Dockerfile", "models", wheel)
    assert instructions(text, "FROM") == [f"python:{PYTHON_VERSION}-slim"]
    assert text.index("torch==") < text.index("COPY . .") < text.index(wheel.name)
    app = shutil.move(cudafit.home / "context", tmp_path / "app")
    prefix = make_environment(tmp_path / "env", [bundled_pip()])
    lines = [line for line in instructions(text, "RUN") if "pip install" in line]
    shell(cudafit, "\n".join(lines), app, PATH=f"{prefix}/bin:/usr/bin:/bin")
    assert_as_planned(prefix)
    assert version_in(prefix, "own") == "3.0"


@pytest.mark.full
def test_micromamba_creates_the_environment(cudafit, write, tmp_path):
    wheel = make_wheel(cudafit.home / "context/a: #b", "own", "3.0")
    write("context/environment.yml", "models", wheel)
    prefix = tmp_path / "env"
    outside = {name: value for name, value in os.environ.items() if re.search("(?i)proxy|_CERT|_CA_|SSL", name)}
    command = f"{shutil.which('micromamba')} create -y -r {tmp_path}/root -p {prefix} -f context/environment.yml"
    shell(cudafit, command, **{"https_proxy": "", "HTTPS_PROXY": ""} | outside)
    assert_as_planned(prefix)
    assert evaluate(prefix, "import own, sys; print(*sys.version_info[:2], sep='.')") == PYTHON_VERSION


def test_pins_that_belong_to_another_build_of_torch_are_left_out(cudafit, index, tmp_path):
    index.add("torch", "2.4.1", requires=["nvidia-cublas-cu12==12.1.3.1", "sympy"])
    index.add("nvidia-cublas-cu12", "12.1.3.1")
    index.add("sympy", "1.0")
    env = index.env | {"PATH": f"{uv_folder(tmp_path)}:/usr/bin:/bin", "UV_PYTHON": str(PYTHON)}
    text = cudafit("plan", "torch==2.4.1+cu118", "--online", *MACHINE, "-o", "-", env=env).out
    index.strays.clear()  # torch's own index, which is out of reach
    assert "\nsympy==1.0\n" in text and "cublas" not in text and "could not be read" in text


def test_a_plan_from_the_tables_is_not_called_locked(printed):
    words = ["torch==2.4.1+cu118", "einops", "--python", "3.11"]
    index = "https://download.pytorch.org/whl/cu118"
    plain = printed("requirements", *words).splitlines()
    assert plain == ["# Python 3.11", f"--extra-index-url {index}", "torch==2.4.1+cu118", "einops"]
    assert in_quotes(printed("environment", *words)) == plain[1:]
    for form in ("environment", "pyproject", "dockerfile"):
        assert re.search("# Not locked.*--online", printed(form, *words))


def test_what_compiles_has_a_step_of_its_own(printed):
    words = ["torch", "llama-cpp-python==0.3.20"]
    environment = printed("environment", *words)
    assert not any("llama" in line for line in in_quotes(environment))
    assert re.search(r"#   export CMAKE_ARGS=.*=89'\n#   python -m pip install llama-cpp-python", environment)
    uv = tomllib.loads(printed("pyproject", *words))["tool"]["uv"]
    assert "-DGGML_CUDA=ON" in uv["extra-build-variables"]["llama-cpp-python"]["CMAKE_ARGS"]
    dockerfile = printed("dockerfile", *words)
    assert "-devel-" in instructions(dockerfile, "FROM")[0] and "cudafit exec" not in dockerfile
    assert re.match("export +CMAKE_ARGS=.*allow-shlib-undefined.*llama-cpp-python", instructions(dockerfile, "RUN")[-1])


def test_a_page_of_links_is_a_flat_index(printed):
    old = ["--gpu", "RTX 2080", "--driver", "550.120", "--os", "windows11"]
    uv = tomllib.loads(printed("pyproject", "torch==1.7.1+cu110", "--python", "3.8", machine=old))["tool"]["uv"]
    [page] = uv["index"]
    assert (page["format"], page["explicit"], uv["sources"]["torch"]) == ("flat", True, {"index": page["name"]})
    assert uv["environments"] == ["sys_platform == 'win32' and platform_machine == 'AMD64' and python_version == '3.8'"]


@pytest.mark.parametrize(
    ("words", "image", "has", "lacks"),
    [
        ("torch opencv-python --python 3.12", "python:3.12-slim", "libgl1", "conda-forge"),
        ("torch git+https://example.invalid/clip --python 3.12", "python:3.12-slim", " git ", "libgl1"),
        ("onnxruntime-gpu==1.17.1 --python 3.10", "nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04", "-venv", "conda-"),
        ("tensorflow==2.10 --python 3.9", "nvidia/cuda:11.2.2-cudnn8-devel-ubuntu20.04", "python=3.9", "python3-venv"),
        ("cuda==12.4", "nvidia/cuda:12.4.1-devel-ubuntu22.04", "WORKDIR", "NVIDIA_DISABLE_REQUIRE"),
        ("cuda==12.4 cudnn==8.9.7", "nvidia/cuda:12.4.1-devel-ubuntu22.04", "libcudnn8=8.9.7.*", "python"),
        ("cuda==12.6 cupy --python 3.12", "nvidia/cuda:12.6.3-devel-ubuntu24.04", "NVIDIA_DISABLE_REQUIRE", "conda-"),
    ],
)
def test_the_base_image(printed, words, image, has, lacks):
    text = printed("dockerfile", *words.split(), machine=["--gpu", "RTX 3090", *MACHINE[2:]])
    assert instructions(text, "FROM") == [image]
    assert has in text and lacks not in text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("torch --gpu 4090 --os windows11 -o Dockerfile", "--os wsl2"),
        ("cuda==10.2 --gpu 2080 --os linux -o Dockerfile", "no nvidia/cuda image"),
        ("torch ../elsewhere/x-1-py3-none-any.whl --gpu 4090 --os linux -o Dockerfile", "elsewhere"),
        ("cuda --gpu 4090 --os linux -o environment.yml", "no Python package"),
        ("torch --gpu 4090 --os linux -o pylock.toml", "--format"),
    ],
)
def test_what_cannot_be_written_is_refused(cudafit, line, words):
    run = cudafit("plan", *line.split())
    assert run.status == 2 and words in run.err
    assert not (cudafit.home / line.split()[-1]).exists()


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("Dockerfile", "FROM scratch\n", []),
        ("environment.yml", "name: ours\n", []),
        ("pyproject.toml", PROJECT + "\n[tool.uv]\npackage = false\n", []),
        ("pyproject.toml", 'tool = { ruff = {} }\n[project]\nname = "ours"\n', []),
        ("pyproject.toml", "[tool.poetry]\n", []),
        ("pyproject.toml", "[project\n", []),
        ("pyproject.toml", PROJECT, ["--format", "requirements"]),
        ("notes.md", "ours\n", ["--format", "dockerfile"]),
    ],
)
def test_what_a_person_wrote_is_never_lost(cudafit, name, text, options):
    layouts.write(cudafit.home / name, text)
    run = cudafit("plan", "torch", *MACHINE, "-o", name, *options)
    assert run.status == 2 and "-o -" in run.err
    assert (cudafit.home / name).read_text() == text


@pytest.mark.parametrize(
    ("name", "own"), [("Dockerfile", ""), ("environment.yml", ""), ("pyproject.toml", ""), ("pyproject.toml", PROJECT)]
)
def test_its_own_text_is_replaced_until_someone_edits_it(cudafit, name, own):
    path = cudafit.home / name
    path.write_text(own)
    for version in ("2.3.1", "2.4.1"):
        assert cudafit("plan", f"torch=={version}", *MACHINE, "-o", name).status == 0
        written = path.read_text()
        path.write_text(written, newline="\r\n")
    assert written.startswith(own) and "2.4.1" in written and "2.3.1" not in written
    for edited in (written.replace("2.4.1", "2.4.0"), written + "# mine\n"):
        path.write_text(edited)
        assert cudafit("plan", "torch", *MACHINE, "-o", name).status == 2
        assert path.read_text() == edited


def test_a_file_that_was_read_is_not_overwritten(cudafit):
    layouts.write(cudafit.home / "project/requirements.txt", "torch\n")
    run = cudafit("plan", "project", *MACHINE, "-o", "project/../project/requirements.txt")
    assert run.status == 2 and "was made from" in run.err
    assert (cudafit.home / "project/requirements.txt").read_text() == "torch\n"


def test_a_password_stays_out_of_every_format(cudafit, printed):
    layouts.write(cudafit.home / "r.txt", "--extra-index-url https://me:${TOKEN}@example.invalid/simple\neinops\n")
    forms = ("requirements", "environment", "pyproject", "dockerfile")
    texts = {form: printed(form, "-r", "r.txt", env={"TOKEN": "s3cret"}) for form in forms}
    assert not any("s3cret" in text for text in texts.values())
    assert tomllib.loads(texts["pyproject"])["tool"]["uv"]["index"][0]["url"] == "https://example.invalid/simple"
    mount, command = instructions(texts["dockerfile"], "RUN")[-1].split(" ", 1)
    assert mount.endswith("id=TOKEN")
    words = shell(cudafit, 'cat() { echo "a b"; }; python() { printf "%s\\n" "$@"; }; ' + command)
    assert "--extra-index-url=https://me:a b@example.invalid/simple" in words.splitlines()

    layouts.write(cudafit.home / "r.txt", "--extra-index-url ${INDEX}\neinops\n")
    env = {"INDEX": "https://me:s3cret@example.invalid/simple"}
    assert "s3cret" not in printed("dockerfile", "-r", "r.txt", env=env)
    assert "INDEX" in cudafit("plan", "-r", "r.txt", *MACHINE, "--format", "pyproject", env=env).err


def test_a_name_stays_text(cudafit, printed):
    wheel = make_wheel(cudafit.home / ("a \"b\" 'c' $(touch d) #e: \\f" + " g" * 60), "own", "1.0")
    path = f"./{wheel.relative_to(cudafit.home)}"
    assert tomllib.loads(printed("pyproject", wheel))["tool"]["uv"]["sources"]["own"] == {"path": path}
    command = instructions(printed("dockerfile", wheel), "RUN")[-1]
    assert shell(cudafit, 'python() { printf "%s\\n" "$@"; }; ' + command).splitlines()[-1] == path
