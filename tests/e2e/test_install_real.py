"""NVIDIA's real compilers of two CUDA majors, installed side by side from a loopback mirror."""

import shutil
from pathlib import Path

import pytest
from support import real_mirror
from support.file_server import FileServer
from support.program import Cudafit

pytestmark = pytest.mark.full

KERNEL = Path(__file__).parents[2] / "assets/programs/trial.cu"
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(finds CXX CUDA)
find_package(CUDAToolkit REQUIRED)
get_target_property(runtime CUDA::cudart IMPORTED_LOCATION)
message(STATUS "found ${CUDAToolkit_VERSION} ${CMAKE_CUDA_COMPILER} ${runtime}")
"""


@pytest.fixture(scope="module")
def with_both(build_folder, tmp_path_factory):
    cudafit = Cudafit(build_folder / "cudafit", tmp_path_factory.mktemp("real") / "home")
    with FileServer(real_mirror.folder()) as mirror:
        for version in real_mirror.RELEASES:
            run = cudafit("install", "cuda", version, "--yes", "--mirror", mirror.url, "--json")
            assert (run.status, run.json["test_kernel"]) in [(0, "compiled"), (0, "ran")], run.out
    yield cudafit
    shutil.rmtree(cudafit.home)


@pytest.mark.parametrize("version", real_mirror.RELEASES)
def test_each_compiles_a_kernel_that_finds_its_own_runtime(with_both, tmp_path, version):
    major, minor, _ = version.split(".")
    nvcc = ["exec", f"{major}.{minor}", "--", "nvcc"]
    assert f"V{real_mirror.RELEASES[version]}" in with_both(*nvcc, "--version").out
    built = with_both(*nvcc, "-arch=sm_90", "-cudart=shared", KERNEL, "-o", tmp_path / "kernel")
    assert built.status == 0, built.err
    assert with_both("inspect", tmp_path / "kernel", "--json").json["files"][0]["images"][0]["arch"] == "90"
    other = next(release for release in real_mirror.RELEASES if release != version)
    assert f"toolkits/{version}/lib" in with_both("exec", other, "--", "ldd", tmp_path / "kernel").out


@pytest.mark.parametrize("version", real_mirror.RELEASES)
def test_cmake_finds_each(with_both, tmp_path, version):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run = with_both("exec", version, "--", "cmake", "-B", "build", "-DCMAKE_CUDA_ARCHITECTURES=90", cwd=tmp_path)
    assert run.status == 0, run.out + run.err
    found, compiler, runtime = run.out.split("-- found ")[1].splitlines()[0].split()
    assert found == real_mirror.RELEASES[version]
    assert f"toolkits/{version}/bin" in compiler and f"toolkits/{version}/lib" in runtime
