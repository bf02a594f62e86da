"""What earlier releases wrote opens in this one. support/write_formats.py made the folders, which never change."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import redist
from support.package_index import PYTHON_VERSION, make_environment
from support.store_fixtures import contents
from support.windows_machines import TOOLKITS
from support.wine import USER_VARIABLES, Expandable
from support.write_formats import SAVED_HOME, add_other_toolkit, copy_home, use_saved_store

SAVED = Path(__file__).parents[1] / "apply/format-1"


@pytest.fixture
def home(cudafit):
    """11.8 as the default, with a cuDNN, and one for someone else's 11.7. Then the bundle, then a variable's fix."""
    copy_home(SAVED / "home", cudafit.home, SAVED_HOME, cudafit.home)
    add_other_toolkit(cudafit.home)
    use_saved_store(cudafit)
    return cudafit.home


def ours(cudafit):
    listed = cudafit("list", "--json").json["toolkits"]
    return {one["version"]: (one["cudnn"], one["components"], one["default"]) for one in listed if one["ours"]}


def in_new_terminal(cudafit, variable):
    script = f'CUDA_VISIBLE_DEVICES=3; . ~/.bashrc; echo "${variable}"'
    return subprocess.check_output(["bash", "-c", script], env=cudafit.env, text=True).strip()


def test_a_store_is_listed_and_used(cudafit, home):
    components = ["cublas", "cudart", "nvcc"]
    assert ours(cudafit) == {"11.8.0": ("8.9.7", components, False), "12.4.1": ("8.9.7", components, True)}
    assert "release 12.4" in cudafit("exec", "--", "nvcc").out
    assert cudafit("exec", home / "cuda-11.7", "--", "sh", "-c", 'cat "$CUDNN_PATH/lib/libcudnn.so.8"').out == "cuda11"
    assert cudafit("use", "--undo").status == 0
    assert "CUDA_HOME" not in (home / ".bashrc").read_text()


def test_a_store_is_added_to_and_emptied(cudafit, home, mirror):
    redist.add_cudnn(mirror.folder, "9.1.1", [11])
    assert cudafit("install", "cudnn", "9.1.1", "--cuda", "11.8", "--yes", "--mirror", mirror.url).status == 0
    assert sorted(path.name for path in home.glob("store/toolkits/11.8.0/lib/libcudnn*")) == [
        "libcudnn.so.9",
        "libcudnn.so.9.1.1",
    ]
    for words in (["11.8"], ["12.4"], ["cudnn"]):
        assert cudafit("remove", *words).status == 0
    assert not [path for shelf in ("toolkits", "cudnn", "kept") for path in home.glob(f"store/{shelf}/*")]


def test_recorded_changes_are_undone(cudafit, home):
    assert in_new_terminal(cudafit, "CUDA_VISIBLE_DEVICES") != "3"
    assert cudafit("fix", "--undo", "--yes").status == 0
    assert in_new_terminal(cudafit, "CUDA_VISIBLE_DEVICES") == "3" and "12.4.1" in ours(cudafit)

    assert cudafit("fix", "--undo", "--yes").status == 0
    (site,) = home.glob("env/lib/*/*")
    assert sorted(path.name for path in site.iterdir()) == ["notes", "notes-1.0.dist-info"]
    assert contents(site / "notes") == {"text": b"old", "dropped": b"dropped"}
    assert [path.name for path in home.glob("store/toolkits/*")] == ["11.8.0"]
    assert in_new_terminal(cudafit, "LD_LIBRARY_PATH") == f"{home}/store/toolkits/11.8.0/lib64"
    assert "nothing to undo" in cudafit("fix", "--undo", "--yes").err


def test_a_bundle_is_installed(cudafit, tmp_path):
    use_saved_store(cudafit)
    manifest = shutil.copytree(SAVED / "bundle", tmp_path / "usb") / "cudafit-bundle.json"
    # Its wheels suit whichever Python runs the tests.
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"python": PYTHON_VERSION}))
    prefix = make_environment(tmp_path / "env")
    run = cudafit("install", "--from", tmp_path / "usb", "--python", prefix, "--yes")
    assert run.status == 0, run.err
    assert next(prefix.rglob("notes/text")).read_text() == "new"
    assert ours(cudafit) == {"12.4.1": ("8.9.7", ["cublas", "cudart", "nvcc"], True)}


@pytest.mark.ci
def test_a_default_in_the_registry_is_undone(wine):
    """cudafit.exe wrote this record under Wine, for `use 12.5 --default`."""
    shutil.copytree(SAVED / "windows-store", wine.path("C:/store"))
    wine.env["CUDAFIT_HOME"] = r"C:\store"
    root = rf"{TOOLKITS}\v12.5"
    wine.set_registry(USER_VARIABLES, {"CUDA_HOME": root, "CUDA_PATH": root})
    wine.set_registry(USER_VARIABLES, {"Path": Expandable(rf"{root}\bin;%USERPROFILE%\bin")})
    assert wine.cudafit("use", "--undo").status == 0
    restored = [wine.read_registry(USER_VARIABLES, name) for name in ("CUDA_HOME", "CUDA_PATH", "Path")]
    assert restored == [("REG_SZ", r"C:\earlier"), None, ("REG_EXPAND_SZ", r"%USERPROFILE%\bin")]


def facts_in(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {fact for key, item in items for fact in facts_in(item, (*path, key))}


@pytest.mark.parametrize(("system", "errors"), [("linux", []), ("windows", ["cpu-only-build"])])
def test_a_snapshot_keeps_every_fact_and_its_verdict(cudafit, system, errors):
    """cudafit.exe wrote the Windows one under Wine, on the tests' Windows 11 machine."""
    saved = Path(__file__).parents[1] / f"model/snapshots/format-1-{system}.json"
    written = json.loads(saved.read_text())
    del written["schema"], written["snapshot_format"]
    assert facts_in(written) - facts_in(cudafit("snapshot", "--from", saved, "--keep-names").json) == set()
    assert cudafit("check", "--from", saved, "--json").ids("error") == errors
