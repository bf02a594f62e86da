"""`flags`: the options, the refusals, and real builds from the printed commands."""

import json
import shlex
import subprocess

import pytest
from support import layouts, real_packages

KERNEL = "__global__ void twice(float* x) { *x *= 2; }\nint main() { twice<<<1, 1>>>(nullptr); }\n"
PROJECT = "cmake_minimum_required(VERSION 3.18)\nproject(main CUDA)\nadd_executable(main main.cu)\n"


@pytest.fixture
def flags(cudafit):
    return lambda *arguments, env=None: cudafit("flags", *arguments, "--json", env=env)


@pytest.fixture
def toolkit(tmp_path):
    def make(version, cudnn=None, max_gcc=99):
        root = layouts.toolkit(tmp_path / f"my cuda {version}", version, max_gcc)
        if cudnn:
            layouts.cudnn(root, cudnn, cudnn)
        return root

    return make


@pytest.fixture
def torch(tmp_path):
    def make(version, cuda):
        layouts.torch(layouts.venv(tmp_path / "env"), version, cuda)
        return tmp_path / "env"

    return make


@pytest.mark.parametrize(
    ("project", "option"),
    [
        ("nvcc", "-gencode=arch=compute_61,code=sm_61"),
        ("cmake", "-DCMAKE_CUDA_ARCHITECTURES=61;86"),
        ("llama.cpp", "-DGGML_CUDA=ON"),
        ("llama-cpp-python==0.2.57", "-DLLAMA_CUBLAS=ON"),
        ("llama_cpp_python==0.2.70", "-DLLAMA_CUDA=ON"),
        ("OpenCV", "-DCUDA_ARCH_BIN=6.1;8.6"),
    ],
)
def test_every_gpu_is_served_by_the_planners_toolkit(flags, project, option):
    run = flags(project, "--gpu", "rtx 3060", "--gpu", "1080ti", "--driver", "580.95", "--os", "linux")
    assert run.status == 0
    assert option in run.json["flags"]["options"]
    assert run.json["flags"]["toolkit"] == {"version": "12.9", "assumed": True}
    assert "toolkit-assumed" in run.ids("note")


def test_opencv_gets_the_paths_of_the_toolkit_and_its_cudnn(flags, toolkit):
    root = toolkit("12.4.1", cudnn="9.1.0")
    options = flags("opencv", "4.10", "--gpu", "8.9", env={"CUDA_HOME": root}).json["flags"]["options"]
    assert f"-DCUDA_TOOLKIT_ROOT_DIR={root}" in options
    assert f"-DCUDNN_INCLUDE_DIR={root}/include" in options
    assert any(option.startswith(f"-DCUDNN_LIBRARY={root}/lib64/libcudnn.so.9") for option in options)


def test_opencv_4_9_with_cudnn_9_is_refused_with_both_ways_out(cudafit, toolkit):
    run = cudafit("flags", "opencv==4.9.0.80", "--gpu", "8.6", env={"CUDA_HOME": toolkit("12.1.1", cudnn="9.1.0")})
    assert run.status == 1
    assert "error[cudnn-version-mismatch]" in run.out
    assert "OpenCV 4.10.0" in run.out
    assert "cudafit install cudnn 8.9" in run.out
    assert "cmake" not in run.out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("opencv 4.9 --cudnn 9 --gpu 8.6", "cudnn-version-mismatch"),
        ("opencv 4.9 --cuda 12.4 --gpu 8.6", "toolkit-framework-mismatch"),
        ("opencv 4.12 --cuda 13.0 --gpu 8.6", "toolkit-framework-mismatch"),
        ("opencv 4.8 --gpu 12.0", "toolkit-framework-mismatch"),
        ("opencv 4.2 --gpu 3.5", "gpu-too-old-for-build"),
        ("cmake --cuda 13.0 --gpu 6.1", "toolkit-too-new-for-gpu"),
        ("nvcc --cuda 12.4 --gpu 12.0", "toolkit-too-old-for-gpu"),
        ("nvcc --cuda 12.4 --gpu 8.6 --driver 470.82", "driver-too-old"),
        ("torch-extension 2.4.1+cu118 --cuda 12.4 --gpu 8.6", "toolkit-framework-mismatch"),
        ("torch-extension 2.5.1+cu121 --gpu 12.0", "gpu-too-new-for-build"),
        ("nvcc --gpu 12.0 --driver 535.104", "driver-too-old"),
        ("nvcc", "no-gpu"),
    ],
)
def test_a_pairing_known_not_to_build_is_refused(flags, arguments, expected):
    run = flags(*arguments.split(), "--os", "linux")
    assert (run.status, run.ids("error"), run.json["flags"]) == (1, [expected], None)


def test_an_old_opencv_gets_a_toolkit_and_cudnn_that_build_it(flags):
    chosen = flags("opencv", "4.9", "--gpu", "8.6", "--os", "linux").json["flags"]
    assert chosen["toolkit"]["version"] == "12.3"
    assert chosen["cudnn"]["version"].startswith("8.9")


@pytest.mark.parametrize("arguments", ["opencv 4.15 --cuda 13.3", "nvcc --cuda 15.0"])
def test_what_is_newer_than_the_tables_is_unknown(flags, arguments):
    run = flags(*arguments.split(), "--gpu", "8.6", "--os", "linux")
    assert (run.status, run.json["verdict"]) == (0, "unknown")


def test_another_installed_toolkit_is_taken_when_the_selected_one_cannot_serve(flags, toolkit):
    older = toolkit("12.6.3")
    run = flags("cmake", "--gpu", "6.1", env={"CUDA_HOME": toolkit("13.0.2"), "CUDA_PATH": older})
    assert f"-DCMAKE_CUDA_COMPILER={older}/bin/nvcc" in run.json["flags"]["options"]
    assert "other-toolkit-chosen" in run.ids("note")


def test_a_toolkit_from_before_the_gpu_builds_for_its_family(flags):
    run = flags("nvcc", "--gpu", "rtx 4090", "--cuda", "11.3", "--os", "linux")
    assert run.json["flags"]["options"] == ["-gencode=arch=compute_86,code=sm_86"]
    assert "built-for-family" in run.ids("note")


def test_an_accepted_host_compiler_is_named(flags, toolkit, tmp_path):
    layouts.program(tmp_path / "bin/g++-7")
    env = {"CUDA_HOME": toolkit("11.8.0", max_gcc=7), "PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    assert f"-ccbin={tmp_path}/bin/g++-7" in flags("nvcc", "--gpu", "8.6", env=env).json["flags"]["options"]
    run = flags("nvcc", "--gpu", "8.6", env={"CUDA_HOME": toolkit("11.7.1", max_gcc=6), "PATH": tmp_path / "bin"})
    assert (run.status, run.ids("error")) == (1, ["host-compiler-unsupported"])


def test_an_extension_gets_the_toolkit_of_its_torch_and_a_list_that_torch_reads(flags, toolkit, torch):
    matching = toolkit("11.8.0")
    env = {"CUDA_HOME": toolkit("12.4.1"), "CUDA_PATH": matching}
    variables = flags("torch-extension", "--gpu", "8.9", "--python", torch("1.13.1+cu117", "11.7"), env=env).json[
        "flags"
    ]["variables"]
    assert (variables["CUDA_HOME"], variables["TORCH_CUDA_ARCH_LIST"]) == (str(matching), "8.6")


def test_a_cpu_torch_cannot_be_extended(flags, torch):
    assert flags("torch-extension", "--gpu", "8.6", "--python", torch("2.4.1+cpu", None)).ids("error") == [
        "cpu-only-build"
    ]


def test_without_torch_the_planners_is_assumed_with_its_cuda(flags):
    chosen = flags("torch-extension", "--gpu", "6.1", "--driver", "580.95", "--os", "linux").json["flags"]
    assert chosen["torch"].endswith("+cu126")
    assert chosen["toolkit"]["version"] == "12.6"


def test_windows_gets_a_toolset_whose_library_takes_the_toolkit_and_the_import_library_of_cudnn(
    cudafit, flags, tmp_path
):
    cuda, cudnn = r"C:\CUDA\v12.1", r"C:\Program Files\NVIDIA\CUDNN\v9.5"
    toolsets = [
        {"version": "14.39.1", "compiler": r"C:\VS\39\cl.exe", "is_default": True, "min_cuda": "12.4"},
        {"version": "14.38.1", "compiler": r"C:\VS\38\cl.exe", "min_cuda": "11.6"},
    ]
    snapshot = json.loads(cudafit("snapshot").out) | {
        "system": {"os": "windows", "version": "11"},
        "toolkits": [{"root": cuda, "version": "12.1", "nvcc": rf"{cuda}\bin\nvcc.exe"}],
        "cudnns": [
            {
                "library": rf"{cudnn}\bin\12.6\cudnn64_9.dll",
                "library_version": "9",
                "header": rf"{cudnn}\include\12.6\cudnn_version.h",
                "header_version": "9.5.1",
            }
        ],
        "compilers": [
            {"family": "msvc", "version": "19.39", "path": toolsets[0]["compiler"], "is_default": True},
            {"family": "msvc", "version": "19.38", "path": toolsets[1]["compiler"]},
        ],
        "windows": {"visual_studios": [{"year": 2022, "vcvarsall": r"C:\VS\vcvarsall.bat", "toolsets": toolsets}]},
    }
    saved = layouts.write(tmp_path / "machine.json", json.dumps(snapshot))
    chosen = flags("opencv", "--from", saved, "--gpu", "8.6").json["flags"]
    assert chosen["commands"][0] == r"C:\VS\vcvarsall.bat x64 -vcvars_ver=14.38"
    assert "-DCUDNN_LIBRARY=C:/Program Files/NVIDIA/CUDNN/v9.5/lib/12.6/x64/cudnn.lib" in chosen["options"]


def test_windows_gets_commands_for_cmd(flags):
    chosen = flags("llama-cpp-python", "--gpu", "8.6", "--os", "windows11").json["flags"]
    assert 'set "CMAKE_ARGS=-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=86"' in chosen["commands"]
    assert "Native Tools" in chosen["instructions"][0]


@pytest.mark.parametrize(
    "arguments", ["tensorrt", "opencv>=4", "cmake 3.28", "nvcc --cuda 124", "nvcc --cuda 12.7", "nvcc --cudnn 9"]
)
def test_bad_usage(cudafit, arguments):
    run = cudafit("flags", *arguments.split(), "--gpu", "8.6")
    assert (run.status, run.out) == (2, "")
    assert run.err


def test_bare_output_is_only_options(cudafit):
    assert (
        cudafit("flags", "nvcc", "--bare", "--gpu", "7.5", "--os", "linux").out
        == "-gencode=arch=compute_75,code=sm_75\n"
    )


@pytest.mark.ci
@pytest.mark.parametrize(
    ("project", "program", "cards"),
    [
        ("nvcc", "main", {"GTX 1060": "61", "RTX 5090": "120"}),
        ("cmake", "build/main", {"RTX 4090": "89", "GTX 750 Ti": "50"}),
    ],
)
def test_the_printed_commands_build_native_code(cudafit, flags, tmp_path, project, program, cards):
    layouts.write(tmp_path / "main.cu", KERNEL)
    layouts.write(tmp_path / "CMakeLists.txt", PROJECT)
    gpus = [word for card in cards for word in ("--gpu", card)]
    commands = flags(project, *gpus, "--cuda", "12.9", env={"CUDA_HOME": real_packages.get("nvcc")}).json["flags"][
        "commands"
    ]
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=tmp_path, check=True)

    run = cudafit("inspect", tmp_path / program, *gpus, "--json")
    assert run.json["verdict"] == "ok"
    assert {image["arch"] for image in run.json["files"][0]["images"] if image["kind"] == "cubin"} == set(
        cards.values()
    )


@pytest.mark.parametrize(("max_gcc", "names_compiler"), [(99, False), (5, True)])
def test_plan_builds_llama_cpp_python_as_flags_does(cudafit, flags, toolkit, max_gcc, names_compiler):
    machine = {"env": {"CUDA_HOME": toolkit("12.4.1", max_gcc=max_gcc)}}
    variables = flags("llama-cpp-python", "--gpu", "8.6", **machine).json["flags"]["variables"]
    without_wheel = "llama-cpp-python==0.3.20"
    commands = cudafit("plan", without_wheel, "--gpu", "8.6", "--json", **machine).json["plan"]["commands"]
    exports = [shlex.split(command)[1] for command in commands if command.startswith("export ")]
    assert dict(export.split("=", 1) for export in exports) == variables
    assert "CUDACXX" in variables and ("++" in variables.get("CUDAHOSTCXX", "")) == names_compiler
