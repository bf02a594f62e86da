"""What `check` foresees of an import, against what a real Python does with the same files."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from support import layouts
from support.binaries import build
from support.layouts import write

TORCH = {
    "torch/__init__.py": '"""import absent"""\nimport tempfile\nfrom helper import Feature\nfrom . import nn\n'
    "try:\n    import optional\nexcept ImportError:\n    pass\n",
    "torch/nn/__init__.py": "from .linear import (\n    Linear,\n)\n",
    "torch/nn/linear.py": "import google.protobuf\nclass Linear:\n    pass\n",
    "torch/later.py": "import lazy\n",
    "torch/include/torch.h": "//\n",
    "torch/version.py": "__version__ = '2.6.0+cu124'\ncuda = '12.4'\n",
}


class Environment:
    def __init__(self, cudafit, prefix):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
        self.cudafit, self.prefix = cudafit, prefix
        (self.site,) = prefix.glob("lib/python*/site-packages")
        layouts.package(self.site, "torch", "2.6.0", TORCH, requires=["helper>=2", "lazy", "protobuf"])
        layouts.package(self.site, "helper", "2.0", {"helper.py": "class Feature: ...\n"})
        layouts.package(self.site, "lazy", "1.0", {"lazy.py": ""})
        layouts.package(self.site, "protobuf", "5.0", {"google/protobuf/__init__.py": "\n"})

    def uninstall(self, name):
        (info,) = self.site.glob(f"{name}-*.dist-info")
        for line in (info / "RECORD").read_text().splitlines():
            path = self.site / line.split(",")[0]
            path.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)
        shutil.rmtree(info)

    def runs(self, **env):
        code = "import torch; torch.nn.Linear()"
        variables = {**self.cudafit.env, "PYTHONDONTWRITEBYTECODE": "1", **env}
        command = ["sh", "-c", '"$0" -c "$1"', self.prefix / "bin/python", code]
        return subprocess.run(command, env=variables, cwd=self.cudafit.home, capture_output=True).returncode == 0

    def check(self, *more, **env):
        return self.cudafit("check", "--json", "--gpu", "RTX 4090", "--python", self.prefix, *more, env=env)

    def faults(self, **env):
        found = [finding for finding in self.check(**env).findings() if finding["severity"] != "note"]
        return [f"{finding['severity']} {finding['id']} {finding['subject']}" for finding in found]

    def follow_first_fix(self, **env):
        commands = self.check(**env).findings()[0]["fixes"][0]["commands"]
        subprocess.run(["bash", "-ec", "\n".join(commands)], check=True, capture_output=True)


@pytest.fixture
def env(cudafit, tmp_path, cuda_11):
    return Environment(cudafit, tmp_path / "我的 env")


def lower_helper(env, version):
    env.uninstall("helper")
    layouts.package(env.site, "helper", version, {"helper.py": "class Older: ...\n"})


CHANGES = {
    "nothing": (lambda env: None, None),
    "a dependency removed": (lambda env: env.uninstall("helper"), "error python-package-missing torch"),
    "a lazy dependency removed": (lambda env: env.uninstall("lazy"), "warning python-package-missing torch"),
    "a namespace's package removed": (lambda env: env.uninstall("protobuf"), "error python-package-missing torch"),
    "a dependency lowered": (lambda env: lower_helper(env, "1.0"), "error python-package-conflict torch"),
    "a name dropped by an allowed release": (
        lambda env: lower_helper(env, "3.0"),
        "error python-package-conflict torch",
    ),
    "only a record deleted": (lambda env: shutil.rmtree(env.site / "helper-2.0.dist-info"), None),
    "the folder deleted": (lambda env: shutil.rmtree(env.site / "torch"), "error package-damaged torch"),
    "a module deleted": (lambda env: (env.site / "torch/nn/linear.py").unlink(), "error package-damaged torch"),
    "__init__.py deleted": (lambda env: (env.site / "torch/__init__.py").unlink(), "error package-damaged torch"),
    "a dependency's file deleted": (lambda env: (env.site / "helper.py").unlink(), "error package-damaged helper"),
    "an unused module deleted": (lambda env: (env.site / "torch/later.py").unlink(), "warning package-damaged torch"),
    "headers deleted": (lambda env: shutil.rmtree(env.site / "torch/include"), None),
    "a file cut": (
        lambda env: write(env.site / "torch/nn/__init__.py", "from .linear import (\n"),
        "error package-damaged torch",
    ),
    "a file emptied": (lambda env: write(env.site / "torch/nn/linear.py"), "error package-damaged torch"),
    "a file edited": (lambda env: write(env.site / "torch/nn/linear.py", "class Linear: ...\n"), None),
    "torch.py here": (lambda env: write(env.cudafit.home / "torch.py"), "error package-shadowed torch"),
    "a torch package here": (lambda env: write(env.cudafit.home / "torch/__init__.py"), "error package-shadowed torch"),
    "a folder of data named torch": (lambda env: write(env.cudafit.home / "torch/model.pt"), None),
    "helper.py here": (lambda env: write(env.cudafit.home / "helper.py"), "error package-shadowed helper"),
    "random.py here": (lambda env: write(env.cudafit.home / "random.py"), "error package-shadowed random"),
    "random.py here, once a start-up hook has led to Python's": (
        lambda env: [
            write(env.cudafit.home / "random.py"),
            write(env.site / "hook.pth", "import hook\n"),
            write(env.site / "hook.py", "from tempfile import mkdtemp\n"),
        ],
        None,
    ),
    "test.py and time.py here": (lambda env: [write(env.cudafit.home / name) for name in ["test.py", "time.py"]], None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_there_is_an_error_exactly_when_the_program_fails(env, change):
    apply, fault = CHANGES[change]
    apply(env)
    assert env.faults() == ([fault] if fault else [])
    assert env.runs() == (not (fault or "").startswith("error"))


def test_a_module_that_a_later_release_dropped_brings_an_earlier_one(env):
    code = "__import__('pkg_resources').declare_namespace(__name__)\n"
    layouts.package(env.site, "trainer", "1.9", {"trainer/__init__.py": code}, requires=["torch"])
    layouts.package(env.site, "setuptools", "84.0.0", {"setuptools/__init__.py": "\n"})
    (finding,) = env.check().findings("error")
    assert "imports pkg_resources, which setuptools 84.0.0 does not have" in finding["message"]
    assert "'setuptools<81'" in finding["fixes"][0]["commands"][-1]


def test_triton_alone_failing_is_a_warning_until_another_package_imports_it(env):
    env.uninstall("torch")
    layouts.package(env.site, "torch", "2.6.0", TORCH, requires=["helper>=2", "triton"])
    files = {f"triton/{folder}__init__.py": "\n" for folder in ["", "backends/", "backends/nvidia/"]}
    layouts.package(env.site, "triton", "3.2.0", files | {"triton/backends/nvidia/driver.py": "import setuptools\n"})
    assert "warning python-package-missing triton" in env.faults()
    code = "if not is_triton_available():\n    pass\nelse:\n    import triton.ops\n"
    for version, fails in [("0.44.1", True), ("0.45.2", False)]:
        layouts.package(env.site, "bitsandbytes", version, {"bitsandbytes/__init__.py": code}, requires=["torch"])
        assert ("error python-package-conflict bitsandbytes" in env.faults()) == fails
        env.uninstall("bitsandbytes")


def test_a_fork_stands_in_for_its_original(env):
    layouts.package(env.site, "vision", "1.0", {"vision.py": "import PIL\n"}, requires=["torch", "Pillow"])
    assert env.faults() == ["error python-package-missing vision"]
    layouts.package(env.site, "Pillow-SIMD", "9.5.0", {"PIL/__init__.py": "\n"})
    assert env.faults() == []


def test_a_saved_snapshot_gives_the_same_findings(env, cudafit, tmp_path):
    env.uninstall("helper")
    (env.site / "torch/later.py").unlink()
    saved = write(tmp_path / "saved.json", cudafit("snapshot", "--python", env.prefix).out)
    assert cudafit("check", "--json", "--gpu", "RTX 4090", "--from", saved).ids() == env.check().ids()


def test_a_missing_package_is_installed_as_all_its_users_need_it(env):
    layouts.package(env.site, "trainer", "1.0", {"trainer.py": "import torch\n"}, requires=["torch", "helper<3,>=1"])
    env.uninstall("helper")
    (finding,) = env.check().findings("error")
    assert "helper>=2,<3" in finding["fixes"][0]["commands"][-1] and finding["fixes"][0]["proof"] == "proved"


def test_the_package_that_asks_too_much_moves_when_the_others_hold_the_release(env):
    layouts.package(env.site, "trainer", "5.0", {"trainer.py": "import torch\n"}, requires=["torch", "helper<2"])
    (finding,) = env.check().findings("warning")
    assert "trainer>5.0" in finding["fixes"][0]["commands"][-1] and finding["fixes"][0]["proof"] == "unproved"


def test_nothing_is_installed_by_the_name_of_a_module(env):
    write(env.site / "torch/__init__.py", "import unheard_of\n")
    (finding,) = env.check().findings("error")
    assert "unheard_of" in finding["message"] and "unheard" not in json.dumps(finding["fixes"])


def test_the_printed_renaming_ends_a_shadow(env):
    write(env.cudafit.home / "torch.py")
    env.follow_first_fix()
    assert env.runs() and env.faults() == []


def test_a_shadow_on_pythonpath_goes_with_the_entry(env, tmp_path):
    folder = str(write(tmp_path / "old/torch/__init__.py").parents[1])
    assert not env.runs(PYTHONPATH=folder)
    (finding,) = env.check(PYTHONPATH=folder).findings("error")
    assert finding["fixes"][0]["commands"] == ["unset PYTHONPATH"] and finding["fixes"][0]["proof"] == "proved"


def test_a_dangling_interpreter_is_attached_again(env):
    for link in env.prefix.glob("bin/python*"):
        link.unlink()
        link.symlink_to("/no/such/python")
    assert not env.runs() and env.faults() == ["error environment-broken python"]
    env.follow_first_fix()
    assert env.runs() and env.faults() == []


def test_an_interrupted_pip_is_told_from_an_empty_environment(env):
    for name in ["torch", "torch-2.6.0.dist-info"]:
        (env.site / name).rename(env.site / f"~{name[1:]}")
    (finding,) = env.check().findings("error")
    assert finding["id"] == "package-damaged" and "torch==2.6.0" in finding["fixes"][0]["commands"][-1]


HOOKS = {
    "path": {"_torch.pth": "{root}\n"},
    "setuptools": {
        "__editable__.torch-2.6.0.pth": "import __editable___torch_finder; __editable___torch_finder.install()\n",
        "__editable___torch_finder.py": "MAPPING: dict[str, str] = {{'torch': '{root}/torch'}}\n",
    },
    "editables": {"_torch.pth": "import _impl\n", "_impl.py": "F.map_module('torch', '{root}/torch/__init__.py')\n"},
}


@pytest.mark.parametrize("style", HOOKS)
def test_an_editable_install_is_judged_where_its_code_is(env, tmp_path, style):
    root = tmp_path / "checkout"
    root.mkdir()
    (env.site / "torch").rename(root / "torch")
    files = {name: text.format(root=root) for name, text in HOOKS[style].items()}
    layouts.package(env.site, "torch", "2.6.0", files, requires=["helper"])
    direct = {"dir_info": {"editable": True}, "url": root.as_uri()}
    write(env.site / "torch-2.6.0.dist-info/direct_url.json", json.dumps(direct))
    assert env.faults() == []
    assert env.check("--driver", "520.61").status == 1
    env.uninstall("helper")
    assert env.faults() == ["error python-package-missing torch"]
    layouts.package(env.site, "helper", "2.0", {"helper.py": "class Feature: ...\n"})
    shutil.rmtree(root)
    assert env.faults() == ["error package-damaged torch"]


def test_a_password_in_a_packages_address_is_not_saved(env, cudafit):
    write(
        env.site / "helper-2.0.dist-info/direct_url.json", '{"url": "https://me:secret@example.org/h.whl?token=secret"}'
    )
    saved = cudafit("snapshot", "--python", env.prefix).out
    assert "example.org/h.whl" in saved and "secret" not in saved


def test_the_microsoft_stores_python_has_its_packages_in_a_folder_of_its_own(cudafit, tmp_path):
    family = "PythonSoftwareFoundation.Python.3.11_qbz5n2kfra8p0"
    aliases = tmp_path / "Microsoft/WindowsApps"
    for alias in ["python.exe", f"{family}/python.exe"]:
        write(aliases / alias)
    layouts.torch(tmp_path / f"Packages/{family}/LocalCache/local-packages/Python311/site-packages", "2.4.1+cpu", None)
    run = cudafit("--json", "--gpu", "RTX 3060", env={"LOCALAPPDATA": tmp_path, "PATH": aliases})
    (finding,) = run.findings("error")
    assert finding["id"] == "cpu-only-build" and f"{aliases}/python.exe" in finding["fixes"][0]["commands"][0]


# With PyModuleDef spelled out, so that no Python.h is needed.
EMPTY_MODULE = """
struct { long head[5]; char* name; long rest[7]; } definition = {{1}, "NAME"};
void* PyModule_Create2(void*, int);
void* PyInit_NAME(void) { return PyModule_Create2(&definition, 3); }
"""


@pytest.mark.parametrize(("module", "severity"), [("fast", "error"), ("spare", "warning")])
@pytest.mark.parametrize("harm", ["cut", "overwritten", "cut at its very end"])
def test_a_damaged_extension_is_an_error_only_if_it_is_imported(env, tmp_path, module, severity, harm):
    def extension(name):
        return env.site / "helper" / f"{name}{sysconfig.get_config_var('EXT_SUFFIX')}"

    env.uninstall("helper")
    layouts.package(env.site, "helper", "2.0", {"helper/__init__.py": "from . import fast\nclass Feature: ...\n"})
    with (env.site / "helper-2.0.dist-info/RECORD").open("a") as record:
        for name in ["fast", "spare"]:
            build(extension(name), source=EMPTY_MODULE.replace("NAME", name))
            record.write(f"{extension(name).relative_to(env.site)},,{extension(name).stat().st_size}\n")
    assert env.runs() and env.faults() == []
    other = build(tmp_path / "libother.so").read_bytes()
    whole = extension(module).read_bytes()
    extension(module).write_bytes(
        {"cut": whole[:5000], "overwritten": other, "cut at its very end": whole[:-100]}[harm]
    )
    if harm == "cut at its very end":
        severity = "warning"
    assert env.faults() == [f"{severity} library-corrupt helper"]
    assert env.runs() == (severity == "warning")


def test_an_extension_copied_over_a_library_that_an_import_loads(env, tmp_path):
    env.uninstall("helper")
    layouts.package(env.site, "helper", "2.0", {"helper/__init__.py": "from . import fast\nclass Feature: ...\n"})
    library, extension = env.site / "helper/libsums.so", env.site / "helper/fast.abi3.so"
    compile_c = ["gcc", "-shared", "-fPIC", "-xc", "-"]
    subprocess.run([*compile_c, "-o", library], input="int sum;", text=True, check=True)
    source = EMPTY_MODULE.replace("NAME", "fast") + "extern int sum; int* total = &sum;"
    linking = [f"-L{library.parent}", "-lsums", "-Wl,-rpath,$ORIGIN"]
    subprocess.run([*compile_c, "-o", extension, *linking], input=source, text=True, check=True)
    with (env.site / "helper-2.0.dist-info/RECORD").open("a") as record:
        record.writelines(f"{path.relative_to(env.site)},,{path.stat().st_size}\n" for path in (library, extension))
    assert env.runs() and env.faults() == []
    build(library, source=EMPTY_MODULE.replace("NAME", "other"))
    assert not env.runs() and [fault.split()[0] for fault in env.faults()] == ["error"]


def test_packages_away_from_the_gpu_get_one_line(env):
    for name in ["plots", "tables"]:
        layouts.package(env.site, name, "1.0", {f"{name}.py": ""}, requires=[f"{name}-data", "helper<1"])
    assert [finding["severity"] for finding in env.check().findings() if "package" in finding["id"]] == ["note"]
    for name in ["plots", "tables"]:
        write(env.site / f"{name}.py", f"import {name}_data\n")
    assert [finding["severity"] for finding in env.check().findings() if "package" in finding["id"]] == ["warning"]


def test_a_module_that_a_pth_file_has_imported_is_not_shadowed_here(env):
    write(env.site / "early.pth", "import early\n")
    write(env.site / "early.py", "import helper\n")
    write(env.cudafit.home / "helper.py")
    assert env.runs() and env.faults() == []
