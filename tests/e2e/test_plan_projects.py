"""Projects, as folders and as files, through `cudafit plan`."""

import shlex
from textwrap import dedent

import pytest

MACHINE = ["--gpu", "RTX 3060", "--driver", "550.54", "--os", "linux"]
BUILT = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


class Planned:
    def __init__(self, run):
        assert run.status == 0, run.out + run.err
        self.plan = run.json["plan"]
        self.requirements = {package["requirement"] for package in self.plan["packages"]}
        self.names = {package["name"] for package in self.plan["packages"]}
        self.versions = {package["name"]: package.get("version") for package in self.plan["packages"]}
        self.words = [word for command in self.plan["commands"] for word in shlex.split(command)]
        self.notes = " | ".join(finding["message"] for finding in run.findings())
        self.warnings = str(run.findings("warning"))


@pytest.fixture
def folder(cudafit):
    return cudafit.home / "demo"


@pytest.fixture
def run(cudafit, folder):
    def write_and_plan(files, *arguments):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(dedent(text).encode() if isinstance(text, str) else text)
        return cudafit("plan", "--json", *(arguments or ["demo"]), *MACHINE)

    return write_and_plan


@pytest.fixture
def plan(run):
    return lambda *arguments: Planned(run(*arguments))


def pyproject(*dependencies, more=""):
    return f'[project]\nname = "demo"\nversion = "1"\ndependencies = {list(dependencies)}\n{dedent(more)}'


LISTS = pyproject(
    "torch==2.3.1",
    more="""
    [project.optional-dependencies]
    Web_UI = ["flask"]
    all = ["demo[web-ui]; os_name == 'posix'", "rich", "demo[all]"]
    [dependency-groups]
    dev = ["pytest", {include-group = "lint"}]
    lint = ["ruff", {include-group = "dev"}]
    train = ["wandb"]
    [tool.uv]
    default-groups = ["dev", "train"]
    """,
)


@pytest.mark.parametrize("arguments", [["demo"], ["demo/pyproject.toml"], ["-r", "demo/pyproject.toml"]])
def test_a_lone_pyproject_gives_its_dependencies_and_default_groups(plan, arguments):
    planned = plan({"pyproject.toml": LISTS + BUILT}, *arguments)
    assert planned.requirements == {"torch==2.3.1", "wandb"}
    assert "extras are left out: all, web-ui" in planned.notes


def test_extras_and_groups_may_name_each_other(plan):
    planned = plan({"pyproject.toml": LISTS}, "demo", "--extra", "all", "--group", "dev")
    assert planned.names == {"torch", "flask", "rich", "pytest", "ruff", "wandb"}
    assert "flask; os_name == 'posix'" in planned.requirements


def test_an_unknown_extra_is_refused_with_those_that_there_are(run):
    refused = run({"pyproject.toml": LISTS}, "demo", "--extra", "gui")
    assert refused.status == 2 and "all, web-ui" in refused.out + refused.err


def test_dynamic_dependencies_come_from_their_file(plan):
    text = '[project]\nname = "x"\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies.file = "a/b.txt"'
    planned = plan({"pyproject.toml": text, "a/b.txt": "six"})
    assert planned.requirements == {"six"} and "demo/a/b.txt" in planned.notes


def test_uvs_sources_and_indexes(plan, folder):
    more = """
    [tool.uv]
    constraint-dependencies = ["torch<2.4"]
    [tool.uv.sources]
    torch = {index = "cpu"}
    clip = {git = "https://example.org/clip", tag = "v1", subdirectory = "py"}
    part = {workspace = true}
    own = {index = "own"}
    [tool.uv.workspace]
    members = ["libs/*"]
    [[tool.uv.index]]
    name = "cpu"
    url = "https://download.pytorch.org/whl/cpu"
    explicit = true
    [[tool.uv.index]]
    name = "own"
    url = "https://example.org/simple"
    explicit = true
    """
    member = '[project]\nname = "part"\n'
    planned = plan(
        {"pyproject.toml": pyproject("torch", "clip", "part", "own", more=more), "libs/p/pyproject.toml": member}
    )
    assert planned.versions["torch"] == "2.3.1"
    assert {"clip @ git+https://example.org/clip@v1#subdirectory=py", f"--editable={folder}/libs/p"} < set(
        planned.words
    )
    assert "https://example.org/simple" in " ".join(planned.words) and "whl/cpu" not in " ".join(planned.words)


@pytest.mark.parametrize(
    ("written", "requirement"),
    [
        ('"^1.2.3"', "a>=1.2.3,<2"),
        ('"^0.2.3"', "a>=0.2.3,<0.3"),
        ('"^0.0"', "a>=0.0,<0.1"),
        ('"~1.2"', "a>=1.2,<1.3"),
        ('"~1"', "a>=1,<2"),
        ('"1.2.*"', "a==1.2.*"),
        ('">= 1.2 < 2"', "a>=1.2,<2"),
        ('"^2.0 || ^1.5"', "a>=1.5,<3"),
        ('{version = "*", extras = ["b"], platform = "linux"}', "a[b]; sys_platform == 'linux'"),
        ('[{version = "1", python = ">=3.8"}]', "a==1; python_version >= '3.8'"),
        ('{git = "git@example.org:o/a.git", rev = "f00"}', "a @ git+ssh://git@example.org/o/a.git@f00"),
    ],
)
def test_poetrys_constraints(plan, written, requirement):
    text = f"""
    [tool.poetry.dependencies]
    python = "^3.9"
    a = {written}
    unasked = {{version = "*", optional = true}}
    [tool.poetry.group.test.dependencies]
    pytest = "*"
    """
    assert plan({"pyproject.toml": text}).requirements == {requirement}


CONDA = """\
name: demo  # 环境
channels: [pytorch, defaults]
dependencies:
  - python=3.9.12
  - pip=20.3
  - pytorch::pytorch=1.12.1=py3.9_cuda11.3_cudnn8.3.2_0
  - cudatoolkit=11.3.1
  - py-opencv 4.5.5
  - scipy >= 1.5, <2
  - pillow=9
  - tqdm=4.60.0
  - librosa
  - libgcc=7.2
  - unheard-of=1.0=h7b6447c_0
  - ffmpeg=4.3
  - bioconda::muscle
  - pip:
      - tqdm==4.64.0
      - -r more.txt
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_conda_file_becomes_pips_requirements(plan, encoding):
    planned = plan({"environment.yml": CONDA.replace("\n", "\r\n").encode(encoding), "more.txt": "six"})
    assert planned.versions["torch"] == "1.12.1"
    passed = {text for text in planned.requirements if not text.startswith(("torch", "numpy"))}
    assert passed == {"opencv-python==4.5.5.*", "scipy>=1.5,<2", "pillow==9.*", "tqdm==4.64.0", "librosa", "six"}
    assert "conda install -c pytorch ffmpeg=4.3 bioconda::muscle" in planned.warnings
    assert "libgcc" not in planned.notes


def test_condas_compiler_package_means_a_toolkit(plan):
    planned = plan({"environment.yml": "dependencies: [nvidia/label/cuda-11.8.0::cuda-toolkit]"})
    assert planned.plan["toolkit"] == "11.8"


def locked(name, version, *edges, source='registry = "https://pypi.org/simple"', more=""):
    listed = ", ".join(f"{{{edge}}}" if "=" in edge else f'{{name = "{edge}"}}' for edge in edges)
    wheels = 'wheels = [\n    { url = "https://example.org/a.whl" },\n]\n'
    head = f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = {{{source}}}\n'
    return f"{head}dependencies = [{listed}]\n{wheels}{more}"


UV_LOCK = 'version = 1\nrequires-python = ">=3.10"\n' + "".join(
    [
        locked(
            "demo",
            "1",
            "torch",
            'name = "a", extra = ["x"], marker = "sys_platform == \'linux\'"',
            'name = "mac", marker = "sys_platform == \'darwin\'"',
            source='virtual = "."',
            more='[package.optional-dependencies]\nui = [{name = "ui"}]\n'
            '[package.dev-dependencies]\ndev = [{name = "lint"}]\n',
        ),
        locked("torch", "2.3.1+cpu", source='registry = "https://download.pytorch.org/whl/cpu"'),
        locked(
            "a",
            "1",
            'name = "fork", version = "1", marker = "python_full_version < \'3.11\'"',
            'name = "fork", version = "2", marker = "python_full_version >= \'3.11\'"',
            more='[package.optional-dependencies]\nx = [{name = "git"}]\ny = [{name = "lint"}]\n',
        ),
        locked("fork", "1", "a"),
        locked("fork", "2"),
        locked("git", "1", source='git = "https://example.org/g?rev=main#f00"'),
        locked("ui", "3", 'name = "lint", marker = "extra != \'extra-4-demo-ui\'"'),
        *(locked(name, "1") for name in ("mac", "lint")),
    ]
)


def test_a_lock_gives_what_the_project_reaches_and_where(plan):
    files = {"uv.lock": UV_LOCK, "pyproject.toml": pyproject("torch"), "requirements.txt": "six"}
    planned = plan(files, "demo", "--extra", "ui")
    assert planned.requirements == {
        "torch==2.3.1",
        "ui==3",
        "a==1; sys_platform == 'linux'",
        "fork==1; sys_platform == 'linux' and python_version < '3.11'",
        "fork==2; sys_platform == 'linux' and python_version >= '3.11'",
        "git @ git+https://example.org/g@f00 ; sys_platform == 'linux'",
    }


def test_a_lock_that_the_project_has_outgrown_is_passed_over(plan):
    planned = plan({"uv.lock": UV_LOCK, "pyproject.toml": pyproject("torch==2.4.0")})
    assert planned.versions == {"torch": "2.4.0"} and "no longer matches" in planned.notes


def test_pylock(plan):
    text = """
    lock-version = "1.0"
    extras = ["ui", "other"]
    packages = [
      {name = "six", version = "1.16.0"},
      {name = "flask", version = "3.0.0", marker = "'ui' in extras"},
      {name = "rich", version = "13.0", marker = "'other' in extras"},
      {name = "g", vcs = {type = "git", url = "https://example.org/g", commit-id = "f00"}},
    ]
    """
    planned = plan({"pylock.toml": text}, "demo", "--extra", "ui")
    assert planned.requirements == {"six==1.16.0", "flask==3.0.0", "g @ git+https://example.org/g@f00"}


def test_setup_cfg(plan):
    text = """
    [options]
    install_requires =
        six>=1.1  # why
        rich; os_name == "posix"
    [options.extras_require]
    ui = flask; click
    """
    assert plan({"setup.cfg": text}, "demo", "--extra", "ui").names == {"six", "rich", "flask", "click"}


@pytest.mark.parametrize(
    ("script", "requirements"),
    [
        ("setup(install_requires=['a>=1',  # why\n 'b' '==2'])", {"a>=1", "b==2"}),
        ("A = ['a']\nA += ['b']\nkw = dict(install_requires=A + ['c'])\nsetup(**kw)", {"a", "b", "c"}),
        ("with open('deps.txt') as f: A = [x.strip() for x in f if x]\nsetup(install_requires=A)", {"six"}),
        ("def r(n='deps.txt'):\n  return (HERE / n).read_text().split()\nsetup(install_requires=r())", {"six"}),
        (
            "A = []\nif sys.platform == 'linux':\n  A.append('a')\nelif os.getenv('X'):\n  A.append('b')\n"
            "if __name__ == '__main__':\n  setup(install_requires=A)",
            {"a; sys_platform == 'linux'"},
        ),
    ],
)
def test_setup_py_is_read_and_never_run(plan, folder, script, requirements):
    start = f"from setuptools import setup\nopen({str(folder / 'ran')!r}, 'w')\n"
    assert plan({"setup.py": start + script, "deps.txt": "six"}).requirements == requirements
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["requirements.txt", "requirements-dev.txt", "requirements_versions.txt"], "requirements_versions.txt"),
        (["requirements.txt", "requirements.in", "requirements-gpu.txt"], "requirements.txt"),
        (["requirements/docs.txt", "requirements/runtime.txt"], "requirements/runtime.txt"),
        (["requirements-amd.txt", "requirements-app.txt", "requirements-cuda.txt"], "requirements-cuda.txt"),
        (["requirements-test.txt", "mminstall.txt"], "mminstall.txt"),
    ],
)
def test_the_list_that_a_newcomer_wants(plan, names, chosen):
    files = {name: f"package{place}" for place, name in enumerate(names)}
    planned = plan(files | {"pyproject.toml": "[tool.ruff]\nline-length = 99"})
    assert planned.requirements == {files[chosen]}
    assert f"read from demo/{chosen}" in planned.notes
    assert all(name in planned.notes.split("passed over")[1] for name in names if name != chosen)


def test_a_package_is_installed_with_its_list_unless_they_disagree(plan, folder):
    files = {"pyproject.toml": pyproject("six>=1.10", "rich", more=BUILT), "demo/__init__.py": ""}
    agreeing = plan(files | {"requirements.txt": "six==1.16.0"})
    assert agreeing.requirements == {"six==1.16.0", "rich", f"--editable={folder}"}
    disagreeing = plan(files | {"requirements.txt": "six==1.9.0"})
    assert disagreeing.requirements == {"six==1.9.0"} and "is not installed" in disagreeing.notes


def test_a_list_that_names_the_project_chooses_its_extras(plan, folder):
    planned = plan({"pyproject.toml": LISTS + BUILT, "demo.py": "", "requirements.txt": "-e .[web-ui]"})
    assert planned.requirements == {"torch==2.3.1", "flask", "wandb", f"--editable={folder}[web-ui]"}


def test_a_broken_pyproject_does_not_stop_a_list(plan):
    planned = plan({"pyproject.toml": "[oops", "requirements.txt": "six"})
    assert planned.requirements == {"six"} and "not valid TOML" in planned.warnings


def test_a_dropped_folder_or_file_is_planned(cudafit, plan):
    plan({"environment.yml": "dependencies: [six]"})
    assert all("cudafit plan" in (run := cudafit(path)).out + run.err for path in ("demo", "demo/environment.yml"))


def test_local_folders_and_empty_submodules(plan, folder):
    (folder / "sub/empty").mkdir(parents=True)
    (folder / "vendor").mkdir()
    planned = plan(
        {
            "requirements.txt": "sub/full\nsub/empty\n-e ./sub/absent",
            "sub/full/setup.py": "",
            ".gitmodules": '[submodule "v"]\n\tpath = vendor\n',
        }
    )
    assert planned.requirements == {f"{folder}/sub/full"}
    assert "vendor, sub/empty, sub/absent" in planned.warnings
    assert "git -C demo submodule update --init --recursive" in planned.warnings


def test_cuda_sources_mean_a_toolkit_unless_they_are_an_environments(plan):
    files = {"requirements.txt": "torch", "env/pyvenv.cfg": "", "env/a.cu": "", "build/a.cu": ""}
    assert not plan(files).plan.get("toolkit")
    planned = plan({"ops/src/a.cu": ""})
    assert planned.plan["toolkit"] and "CUDA sources in ops/src" in planned.notes


def test_the_framework_that_the_code_imports_is_added(plan):
    code = {"a.py": "import torch", "m/b.py": "from torchvision import io", "convert.py": "import tensorflow"}
    assert plan(code | {"requirements.txt": "six"}).names == {"six", "torch", "torchvision"}
    assert "torch" not in plan({"requirements.txt": "tensorflow-cpu"}).names


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("pyproject.toml", "[project]\nname = 'a'\ndependencies = [\n'torch=?'\n]", "line 4"),
        ("pyproject.toml", "[project]\n\nname = ", "line 3: this is not valid TOML"),
        ("pyproject.toml", "[project]\ndependencies = 'torch'", "line 2: dependencies must be a list"),
        ("pyproject.toml", "a." * 100 + "a = 1", "64 levels"),
        ("pyproject.toml", "[tool.black]", "lists no packages"),
        ("environment.yml", "dependencies:\n  - a\n - b", "line 3: this is not valid YAML"),
        ("environment.yml", "dependencies:\n  - a\n  - pip:\n    - b\n    - c=?", "line 5"),
        ("environment.yml", "[" * 100, "64 levels"),
        ("setup.py", "x = [1]\n" + "x = [x, x]\n" * 200 + "(" * 5000, "lists no packages"),
        ("Pipfile", "", "does not read"),
    ],
    ids=range(10),
)
def test_a_fault_is_named_with_its_file(run, name, text, words):
    refused = run({name: text}, f"demo/{name}")
    assert refused.status == 2 and f"demo/{name}" in refused.out + refused.err and words in refused.out + refused.err
