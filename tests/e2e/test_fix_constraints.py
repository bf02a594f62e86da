"""The printed command of `check`, run by real pip and uv against an index whose newest releases would do harm."""

import os
import shlex
import subprocess

import pytest
from support.package_index import (
    bundled_pip,
    make_environment,
    make_wheel,
    torch_files,
    uv_folder,
    version_in,
)


@pytest.mark.parametrize("installer", ["uv", pytest.param("pip", marks=pytest.mark.ci)])
def test_the_installer_moves_the_package_at_fault_and_nothing_else(cudafit, index, tmp_path, installer):
    private = tmp_path / "not on the index"
    wheels = [
        make_wheel(private, "torch", "2.6.0+cu124", files=torch_files("2.6.0+cu124", "12.4")),
        make_wheel(private, "trainer", "1.0", requires=["numpy>=2", "codec<2"]),
        index.add("numpy", "2.2.6"),
        index.add("codec", "1.0"),
        index.add("opencv-python", "4.9.0.80", requires=["numpy", "codec", "torch"]),
    ]
    index.add("opencv-python", "4.11.0", requires=["numpy", "codec", "torch"])
    for minor, harm in enumerate(["numpy>=2.3", "codec>=2", "torch>=2.7"], 12):
        index.add("opencv-python", f"4.{minor}.0", requires=[harm])
    for name, version in [("numpy", "2.3.0"), ("codec", "2.0"), ("torch", "2.7.0")]:
        index.add(name, version)
    prefix = make_environment(tmp_path / "env", wheels + ([bundled_pip()] if installer == "pip" else []))
    env = index.env | {"PATH": f"{uv_folder(tmp_path)}:/usr/bin:/bin"}

    def errors():
        done = cudafit("check", "--json", "--python", prefix, "--gpu", "3060", "--driver", "570.133.20", env=env)
        return [finding for finding in done.findings() if finding["severity"] == "error"]

    (finding,) = errors()
    own = {"HOME": str(tmp_path), "PIP_CONFIG_FILE": os.devnull, "UV_DEFAULT_INDEX": index.simple}
    for command in finding["fixes"][0]["commands"]:
        subprocess.run(shlex.split(command), env=env | own, check=True)
    versions = [version_in(prefix, name) for name in ("opencv_python", "numpy", "codec", "torch")]
    assert versions == ["4.11.0", "2.2.6", "1.0", "2.6.0+cu124"]
    assert not errors()
