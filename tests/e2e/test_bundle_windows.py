"""A Windows target bundled on Linux and installed under Wine, and fix there. The Python is a real Windows one."""

import json
import shutil

import pytest
from support import real_packages, redist
from support.package_index import (
    PYTHON,
    contents,
    make_wheel,
    torch_files,
    uv_folder,
)
from support.wine import USER_VARIABLES, link_tree

pytestmark = pytest.mark.ci
GPU = ["--gpu", "GTX 1060", "--driver", "472.12"]
TAG = "cp38-cp38-win_amd64"


@pytest.fixture
def windows_python(wine):
    link_tree(
        real_packages.conda_prefix("python-3.8-windows", ["python=3.8"], platform="win-64"), wine.path("C:/Python38")
    )
    # Made on Linux, the prefix has a "lib" that would hide "Lib".
    for name in ("conda-meta", "lib", "bin"):
        shutil.rmtree(wine.path(f"C:/Python38/{name}"), ignore_errors=True)
    # conda keeps the libraries that Python's own modules need apart.
    wine.set_registry(USER_VARIABLES, {"Path": r"C:\Python38;C:\Python38\Library\bin"})
    return r"C:\Python38\python.exe"


def test_round_trip_from_linux_to_windows_7(wine, windows_python, cudafit, index, tmp_path):
    wine.set_version(7)
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(wine.cudafit("snapshot", *GPU).out)
    index.publish(real_packages.wheel("pip==24.0"))
    index.publish(real_packages.wheel("numpy==1.24.4", "windows", "3.8"))
    index.add("colorama", "0.4.6")
    requires = ["numpy", "colorama; sys_platform == 'win32'", "triton; sys_platform == 'linux'"]
    for variant, cuda in {"cu102": "10.2", "cu111": "11.1"}.items():
        files = torch_files(f"1.9.1+{variant}", cuda)
        index.add("torch", f"1.9.1+{variant}", index=variant, tag=TAG, files=files, requires=requires)
    env = index.env | {"PATH": f"{uv_folder(tmp_path)}:/usr/bin:/bin", "UV_PYTHON": PYTHON}
    arguments = ["--from", snapshot, "--mirror", index.url, "--installers", "none", "-o", wine.path("C:/U盘/torch")]
    made = cudafit("bundle", "torch==1.9.1", *arguments, env=env)
    assert made.status == 0, made.err

    index.requests.clear()
    run = wine.cudafit("install", "--from", r"C:\U盘\torch", "--python", r"C:\课程 env", "--yes", "--json", *GPU)
    assert run.json["applied"] and not index.requests, run.err
    code = "import colorama, numpy, pip, torch; print(torch.__version__[:8], numpy.arange(5).sum())"
    assert wine.run(r"C:\课程 env\Scripts\python.exe", "-B", "-c", code).out.strip() == "1.9.1+cu 10"
    assert wine.cudafit("fix", "--undo", "--yes").status == 0
    assert not wine.path("C:/课程 env").exists()


def test_a_toolkit_bundled_on_linux_becomes_the_users(wine, cudafit, index):
    redist.add_toolkit(index.folder, "12.4.1", redist.WINDOWS)
    redist.add_cudnn(index.folder, "9.1.1", [11, 12], redist.WINDOWS)
    arguments = ["--gpu", "RTX 3060", "--os", "windows10", "--mirror", index.url, "-o", wine.path("C:/usb")]
    assert cudafit("bundle", "cuda==12.4", "cudnn==9.1.1", *arguments, env=index.env).status == 0
    run = wine.cudafit("install", "--from", r"C:\usb", "--yes", "--json")
    assert run.json["applied"], run.err
    root = wine.path(wine.read_registry(USER_VARIABLES, "CUDA_PATH")[1])
    assert (root / "bin/cudnn64_9.dll").read_text() == "cuda12"
    assert wine.cudafit("fix", "--undo", "--yes").status == 0
    assert not root.exists() and wine.read_registry(USER_VARIABLES, "CUDA_PATH") is None


def test_a_missing_python_names_its_installer(wine, cudafit, index, tmp_path):
    index.publish(real_packages.wheel("pip==24.0"))
    index.add("sympy", "1.0")
    env = index.env | {"PATH": f"{uv_folder(tmp_path)}:/usr/bin:/bin", "UV_PYTHON": PYTHON}
    made = cudafit("bundle", "sympy", *GPU, "--os", "windows7", "-o", wine.path("C:/usb"), "--json", env=env)
    assert json.loads(made.out)["bundle"]["python"] == "3.8"
    run = wine.cudafit("install", "--from", r"C:\usb", "--yes")
    assert run.status == 2 and "python-3.8.10-amd64.exe" in run.err


def test_fix_and_undo(wine, windows_python, index):
    assert wine.run(windows_python, "-m", "venv", "--without-pip", r"C:\env").status == 0
    site = wine.path("C:/env/Lib/site-packages")
    torch = index.add("torch", "2.2.2+cu121", tag=TAG, files=torch_files("2.2.2+cu121", "12.1"))
    for wheel in (torch, make_wheel(index.files, "torchvision", "0.18.1+cu121", requires=["torch==2.3.1"])):
        shutil.unpack_archive(wheel, site, "zip")
    index.add("torchvision", "0.17.2+cu121", index="cu121", tag=TAG, requires=["torch==2.2.2"])
    before = contents(wine.path("C:/env"))
    wine.env |= index.env

    run = wine.cudafit("fix", "--python", r"C:\env", "--gpu", "RTX 3060", "--mirror", index.url, "--yes", "--json")
    assert run.json["applied"] and "companion-version-mismatch" not in run.ids(), run.err
    assert "0.17.2" in (site / "torchvision/__init__.py").read_text()
    assert wine.cudafit("fix", "--undo", "--yes").status == 0
    assert contents(wine.path("C:/env")) == before
