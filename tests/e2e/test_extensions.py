"""`cudafit plan` for packages with compiled GPU code: which wheel it takes, and how it builds where there is none."""

import json
import shlex

import pytest
from support import layouts

ADA = "--gpu 4090 --driver 550.54.14 --os linux"
BLACKWELL = "--gpu 5090 --driver 580.95.05 --os linux"
WINDOWS = "--gpu 5090 --driver 576.88 --os windows11"
PASCAL = "--gpu 1060 --driver 536.23 --os windows10"

# How each comes on ADA, BLACKWELL, WINDOWS and PASCAL: a wheel, a wheel and a toolkit, compiled, or not at all.
WAYS = """
flash-attn wwc-  flash-attn-3 w---  flash-attn-4 -w--  xformers wwww  vllm ww--  sglang tt--  flashinfer-python tt--
bitsandbytes wwww  triton wwww  triton-windows --ww  sageattention ccc-  mmcv wccw  torch-scatter wwww
torch-sparse wwww  torch-cluster wwww  pytorch3d wccc  detectron2 wccc  mamba-ssm ww--  causal-conv1d ww--
deepspeed tt-w  llama-cpp-python tttt  spconv wwww  kaolin wwww  nvdiffrast cccc  gsplat wtt-  tinycudann cccc
natten wwcc  ctranslate2 tttt  tensorrt www-  faiss-gpu ww--
"""


@pytest.fixture
def plan(cudafit):
    return lambda line: cudafit("plan", "--json", *shlex.split(line))


def packages(run):
    return {package["name"]: package for package in run.json["plan"]["packages"]}


def torch(run):
    return "{version}+{variant}".format(**packages(run)["torch"])


def commands(run):
    return "\n".join(run.json["plan"]["commands"])


def way(run):
    if run.json["plan"] is None:
        assert run.status == 1 and run.findings()[0]["evidence"]
        return "-"
    if "--no-cache-dir" in commands(run):
        assert run.json["plan"]["toolkit"] and run.json["plan"]["tools"]["compiler"]
        return "c"
    assert "{" not in commands(run)
    return "t" if run.json["plan"]["toolkit"] else "w"


@pytest.mark.parametrize(("name", "expected"), list(zip(WAYS.split()[::2], WAYS.split()[1::2], strict=True)))
def test_each_package_on_four_machines(plan, name, expected):
    assert "".join(way(plan(f"{name} {machine}")) for machine in (ADA, BLACKWELL, WINDOWS, PASCAL)) == expected


def test_vllm_brings_its_own_torch_and_companions(plan):
    run = plan(f"vllm==0.8.5.post1 {ADA}")
    assert torch(run) == "2.6.0+cu124" and run.json["plan"]["python"] == "3.12"
    assert packages(run)["xformers"]["version"] == "0.0.29.post2" and "transformers" in packages(run)
    assert "download.pytorch.org" not in commands(run)


def test_vllm_keeps_to_the_cuda_of_the_driver(plan):
    assert packages(plan(f"vllm {ADA}"))["vllm"]["version"] == "0.19.1"
    assert packages(plan(f"vllm {BLACKWELL}"))["torch"]["variant"] == "cu130"


@pytest.mark.parametrize(
    ("wishes", "file"),
    [
        ("flash-attn torch==2.6.0", "flash_attn-2.7.4.post1+cu12torch2.6cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"),
        ("flash-attn torch==2.7.1", "flash_attn-2.8.3.post1+cu12torch2.7cxx11abiTRUE-cp311-cp311-linux_x86_64.whl"),
        ("flash-attn==2.5.8", "flash_attn-2.5.8+cu122torch2.3cxx11abiFALSE-cp311-cp311-linux_x86_64.whl"),
        ("mmcv", "cu121/torch2.4.0/mmcv-2.2.0-cp311-cp311-manylinux1_x86_64.whl"),
        ("torch-scatter torch==2.4.1", "torch-scatter==2.1.2+pt24cu124"),
    ],
)
def test_the_exact_wheel_is_named(plan, wishes, file):
    run = plan(f"{wishes} --python 3.11 {ADA}")
    assert file in commands(run).replace("%2B", "+") and run.json["plan"]["toolkit"] is None


def test_a_range_finds_its_wheel(plan):
    run = plan(f"'mmcv>=2.0.0rc1,<2.1.0' {ADA}")
    assert (torch(run), packages(run)["mmcv"]["version"], way(run)) == ("2.0.1+cu118", "2.0.1", "w")


def test_several_extensions_share_one_torch(plan):
    run = plan(f"mmcv torch-scatter pytorch3d {ADA}")
    assert (torch(run), run.json["plan"]["python"], way(run)) == ("2.4.1+cu121", "3.10", "w")


def test_others_wheels_are_offered_and_taken_only_on_request(plan):
    built = plan(f"flash-attn {WINDOWS}")
    assert "mjun0812" not in commands(built)
    assert any("mjun0812" in f["message"] and "--others-wheels" in f["message"] for f in built.findings())
    taken = plan(f"flash-attn {WINDOWS} --others-wheels")
    assert way(taken) == "w" and "mjun0812" in taken.findings("warning")[0]["message"]
    assert "Dao-AILab" in commands(plan(f"flash-attn {ADA} --others-wheels"))


def test_ctranslate2_gets_cublas_from_torch_or_a_toolkit(plan):
    beside = plan(f"torch ctranslate2 {BLACKWELL}")
    assert packages(beside)["torch"]["variant"].startswith("cu12") and way(beside) == "w"
    assert packages(beside)["ctranslate2"]["requirement"] == "ctranslate2>=4.6.3"
    alone = plan(f"ctranslate2==4.4.0 {ADA}").json["plan"]
    assert alone["toolkit"].startswith("12.") and alone["cudnn"].startswith("8.")


def test_a_git_address_is_compiled(plan):
    address = "git+https://github.com/Dao-AILab/flash-attention.git@v2.6.3"
    run = plan(f"{address} {ADA}")
    assert way(run) == "c" and torch(run).startswith("2.4.1")
    for part in (address, "FLASH_ATTENTION_FORCE_BUILD=TRUE", "FLASH_ATTN_CUDA_ARCHS=80", "--no-build-isolation"):
        assert part in commands(run)


@pytest.mark.parametrize(("gib", "cores", "jobs"), [(8, 16, 1), (64, 16, 7), (512, 12, 12)])
def test_jobs_fit_the_memory_and_the_cores(cudafit, plan, tmp_path, gib, cores, jobs):
    snapshot = json.loads(cudafit("snapshot", "-o", "-").out)
    snapshot["system"]["limits"] = {"memory_bytes": gib << 30, "cores": cores}
    (tmp_path / "machine.json").write_text(json.dumps(snapshot))
    run = plan(f"flash-attn torch==2.11.0 --from {tmp_path}/machine.json --gpu 4090 --driver 580.95.05")
    assert f"MAX_JOBS={jobs}\n" in commands(run)


@pytest.mark.parametrize("name", ["vllm", "sglang", "nvidia-nccl-cu12", "cuml-cu12"])
def test_what_windows_lacks_is_sent_to_wsl2(plan, name):
    run = plan(f"{name} {WINDOWS}")
    assert run.ids() == ["unsupported-on-this-os"] and "on WSL2" in run.findings()[0]["fixes"][0]["summary"]


def test_triton_on_windows_follows_torch(plan):
    assert packages(plan(f"torch==2.7.1 triton {WINDOWS}"))["triton-windows"]["requirement"].endswith(">=3.3,<3.4")


def test_a_card_that_is_too_old_for_flash_attention_2_is_named(plan):
    run = plan("torch flash-attn --gpu T4 --driver 470.256.02 --os linux")
    assert "needs compute capability 8.0" in packages(run)["flash-attn"]["reason"] and run.ids("warning") == [
        "untested"
    ]
    refused = plan("torch==2.6.0 flash-attn --gpu T4 --os linux")
    assert refused.ids("error") == ["gpu-too-old-for-build"] and "flash-attn 2" in str(
        refused.findings()[0]["evidence"]
    )


def test_a_cuda_version_chooses_torchs_build(plan):
    assert torch(plan(f"torch cuda==12.1 {ADA}")) == "2.5.1+cu121"


def test_torchtext_moves_with_torch_or_is_said_to_block(plan):
    assert packages(plan(f"torch==2.1.0 torchtext {ADA}"))["torchtext"]["version"] == "0.16.0"
    run = plan(f"torch==2.1.0 torchtext==0.16.0 {WINDOWS}")
    assert "without torchtext" in run.findings()[0]["fixes"][0]["summary"]
    assert plan(f"torchtext==0.6.0 {WINDOWS}").status == 0


def test_a_projects_own_cuda_sources_are_compiled_against_its_torch(cudafit, tmp_path):
    project = tmp_path / "project"
    layouts.write(project / "requirements.txt", "torch==2.4.1\n./ops\n")
    layouts.write(project / "ops" / "kernel.cu", "__global__ void kernel() {}\n")
    layouts.write(
        project / "ops" / "setup.py",
        "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n"
        "setup(name='ops', ext_modules=[CUDAExtension('ops', ['kernel.cu'])])\n",
    )
    run = cudafit("plan", "--json", str(project), *ADA.split())
    assert way(run) == "c" and run.json["plan"]["toolkit"] == "12.4"
    assert "TORCH_CUDA_ARCH_LIST=8.9" in commands(run) and "--no-build-isolation" in commands(run)


def test_an_editable_extension_is_built_beside_torch_by_every_pip(cudafit, tmp_path):
    (tmp_path / "ops/kernels").mkdir(parents=True)
    (tmp_path / "ops/kernels/add.cu").touch()
    (tmp_path / "ops/setup.py").write_text(
        "from setuptools import setup\nfrom torch.utils.cpp_extension import CUDAExtension\n"
        "setup(name='ops', install_requires=['torch'], ext_modules=[CUDAExtension('ops', ['kernels/add.cu'])])"
    )
    command = cudafit("plan", tmp_path / "ops", "--gpu", "8.6", "--os", "linux", "--json").json["plan"]["commands"][-1]
    assert {f"--editable={tmp_path}/ops", "--no-build-isolation", "--use-pep517"} <= set(command.split())
