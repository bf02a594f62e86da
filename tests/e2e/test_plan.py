"""`cudafit plan` for machines described by flags, and for environments made of their text files."""

import shlex
import subprocess
from pathlib import Path

import pytest
from support import fake_driver, layouts

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def plan(cudafit):
    return lambda line, *more, **options: cudafit("plan", "--json", *shlex.split(line), *more, **options)


def builds(run, key="plan"):
    return {p["name"]: f"{p['version']}+{p['variant']}" for p in run.json[key]["packages"] if p["variant"]}


def commands(run):
    return "\n".join(run.json["plan"]["commands"])


def steps(run):
    return "\n".join(line for stage in run.json["plan"]["stages"] for line in [stage["summary"], *stage["steps"]])


def test_gtx_1060_on_windows_7(plan):
    run = plan("torch torchvision --gpu 'GTX 1060' --os windows7 --driver 431.60")
    assert builds(run) == {"torch": "1.8.1+cu101", "torchvision": "0.9.1+cu101"}
    assert (run.status, run.json["plan"]["python"], run.json["plan"]["toolkit"]) == (0, "3.8", None)
    assert run.json["plan"]["packages"][0]["wheel"] == "torch-1.8.1+cu101-cp38-cp38-win_amd64.whl"
    assert run.json["plan"]["commands"][0] == "py -3.8 -m venv cuda-py38"
    assert "1.10.2+cu102" in next(f["message"] for f in run.findings() if f["id"] == "driver-update")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("torch --gpu 3.5 --os windows10", "1.3.0+cu92"),
        ("torch --gpu 3.5 --os linux", "1.3.0+cu101"),
        ("torch --gpu k80 --os linux", "2.7.1+cu118"),
        ("torch --gpu 1080ti --driver 580.95.05 --os linux", "2.14.1+cu126"),
        ("torch --gpu 1080ti --gpu 4090 --driver 580.95.05 --os linux", "2.14.1+cu126"),
        ("torch --gpu 1080ti --gpu 5090 --driver 580.88 --os windows11", "2.8.0+cu128"),
        ("torch --gpu 5090 --driver 572.61 --os windows11", "2.11.0+cu128"),
        ("torch --gpu 4090 --driver 580.95.05 --os linux", "2.14.1+cu130"),
        ("torch --gpu 4090 --driver 595.58.03 --os linux", "2.14.1+cu132"),
        ("torch --gpu 4090 --driver 615.71.09 --os linux", "2.16.0+cu132"),
        ("torch --gpu 4090 --driver 581.29 --os wsl2", "2.16.0+cu132"),
        ("torch --gpu 4090 --os windows11", "2.14.1+cu132"),
        ("torch --gpu 4090 --os linux --python 3.10", "2.14.1+cu132"),
        ("torch --gpu gh200 --os linux-aarch64", "2.16.0+cu132"),
        ("torch xformers --gpu 5090 --os linux", "2.14.1+cu130"),
        ("torch --gpu 4090 --driver 550.54.14 --os linux --glibc 2.17", "2.6.0+cu124"),
        ("torch --gpu 4090 --driver 580.95.05 --os linux --python 3.8", "2.4.1+cu124"),
        ("torch --gpu gh200 --driver 570.86.10 --os linux-aarch64", "2.14.1+cu126"),
        ("torch --gpu 3060 --os windows7", None),
        ("torch==1.10.2 --gpu 3060 --os windows7", "1.10.2+cu111"),
        ("torch==2.3.1 --gpu 3060 --driver 522.06 --os wsl2", "2.3.1+cu118"),
        ("torch==2.8.0 --gpu 'gtx 1060' --os windows10", "2.8.0+cu128"),
        ("torch==2.4.1+cu118 --gpu 4090 --os linux", "2.4.1+cu118"),
        ("torchvision==0.15.2 --gpu 3060 --os linux", "2.0.1+cu118"),
        ("torch<2.5 ultralytics --gpu 3060 --os windows10 --python 3.8", "2.4.1+cu124"),
        ("torch<=2.4.0 ultralytics --gpu 3060 --os windows10", "2.3.1+cu121"),
        ("torch cuda 11.8 --gpu 3060 --os linux", "2.7.1+cu118"),
        ("torch tensorflow --gpu 3060 --os linux", "2.14.1+cu126"),
        ("flash-attn --gpu a100 --driver 560.35.03 --os linux", "2.9.1+cu126"),
    ],
)
def test_the_torch_that_is_chosen(plan, line, expected):
    run = plan(line)
    assert (builds(run)["torch"] if run.json["plan"] else None) == expected
    assert run.status == (0 if expected else 1)


@pytest.mark.parametrize(
    ("line", "cause", "facts", "nearest"),
    [
        ("torch==2.5.* --gpu 5090 --os linux", "gpu-too-new-for-build", ["torch==2.5.*", "5090"], "2.7.0+cu128"),
        ("torch==1.6.0 --gpu 3.5 --os windows10", "gpu-too-old-for-build", ["1.6.0", "3.5"], "1.3.0+cu92"),
        ("ultralytics --gpu 3.5 --os linux", "gpu-too-old-for-build", ["ultralytics", "3.5"], "1.3.0+cu101"),
        ("torch==2.8.0+cu128 --gpu 1080 --os linux", "gpu-too-old-for-build", ["cu128", "6.1"], "2.8.0+cu126"),
        ("torch==2.2.2 --python 3.13 --gpu 3060 --os linux", "wheel-platform-mismatch", ["3.13"], "2.5.0+cu124"),
        ("torch==2.8.0 --glibc 2.17 --gpu 3060 --os linux", "glibc-too-old", ["glibc 2.17"], "2.6.0+cu124"),
        (
            "torch==2.5.1 torchvision==0.19.1 --gpu 3060 --os linux",
            "companion-version-mismatch",
            ["torch==2.5.1", "torchvision==0.19.1"],
            "2.5.1+cu124",
        ),
        ("torch==2.2.2 numpy>=2 --gpu 3060 --os linux", "numpy-abi-mismatch", ["numpy>=2"], "2.2.2+cu121"),
        ("torch --gpu 3.5 --gpu 4090 --os linux", "driver-missing", ["3.5", "4090"], "2.16.0+cu132"),
    ],
)
def test_a_refusal_names_its_facts_and_the_nearest_plan(plan, line, cause, facts, nearest):
    run = plan(line)
    assert (run.status, run.json["plan"], run.json["verdict"], run.ids()[0]) == (1, None, "broken", cause)
    assert all(fact in run.findings()[0]["message"] for fact in facts)
    assert builds(run, "nearest")["torch"] == nearest


def test_a_conflict_leaves_out_the_facts_that_play_no_part(plan):
    message = plan("torch==2.5.1 cupy requests --python 3.11 --gpu 5090 --gpu 4090 --os windows11").findings()[0][
        "message"
    ]
    assert message == "no plan: torch==2.5.1 and GeForce RTX 5090 (compute capability 12.0) do not go together"


@pytest.mark.parametrize(("capability", "toolkit"), [("3.0", "10.2"), ("2.1", "8.0")])
def test_a_card_without_an_official_build_learns_what_is_left(plan, capability, toolkit):
    run = plan(f"torch --gpu {capability} --os linux")
    left = " ".join(fix["summary"] for fix in run.findings()[0]["fixes"])
    assert run.status == 1
    assert "CPU" in left and "from source" in left and f"CUDA {toolkit}" in left
    assert plan(f"cuda --gpu {capability} --os linux").json["plan"]["toolkit"] == toolkit


@pytest.mark.parametrize("wishes", ["ultralytics", "yolov5 torchaudio flash-attn"])
def test_what_stands_on_torch_is_refused_with_it(plan, wishes):
    run = plan(f"{wishes} --gpu 3.0 --os linux", timeout=30)
    assert (run.status, run.ids()) == (1, ["gpu-too-old-for-build"])


def test_native_windows_is_sent_to_wsl2_for_jax(plan):
    run = plan("jax --gpu 4090 --os windows11")
    assert run.status == 1
    assert "on WSL2" in run.findings()[0]["fixes"][0]["summary"]


def test_tensorflow_on_windows_needs_a_toolkit_and_cudnn(plan):
    chosen = plan("tensorflow --gpu 3060 --os windows10").json["plan"]
    assert (chosen["packages"][0]["version"], chosen["toolkit"], chosen["cudnn"]) == ("2.10.1", "11.2", "8.1.1")
    assert chosen["python"] == "3.10"


def test_pip_is_kept_from_a_cudnn_that_dropped_the_card(plan):
    assert "nvidia-cudnn-cu12<9.11" in commands(plan("tensorflow jax --gpu 1070 --os linux"))
    assert "nvidia-cudnn" not in commands(plan("tensorflow jax --gpu 2070 --os linux"))


def test_onnxruntime_follows_the_cuda_of_the_torch_beside_it(plan):
    assert builds(plan("torch==2.3.1 onnxruntime-gpu --gpu 3060 --os windows10")) == {
        "torch": "2.3.1+cu121",
        "onnxruntime-gpu": "1.32.0+cu130",
    }
    assert builds(plan("torch==2.8.0 onnxruntime-gpu --gpu 3060 --os linux"))["onnxruntime-gpu"] == "1.26.0+cu128"


def test_source_builds_get_a_toolkit_a_compiler_and_their_variables(plan):
    run = plan("llama-cpp-python==0.3.20 --gpu 1080 --gpu 3060 --driver 550.54.14 --os linux")
    assert (run.json["plan"]["toolkit"], run.json["plan"]["tools"]["compiler"]["version"]) == ("12.4", "13")
    assert "CMAKE_ARGS='-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=61;86'" in commands(run)
    assert "-DLLAMA_CUBLAS=ON" in commands(plan("llama-cpp-python==0.2.20 --gpu 3060 --os linux"))
    opencv = plan("opencv==4.9.0 --gpu 3060 --os linux").json["plan"]
    assert (opencv["toolkit"], opencv["cudnn"]) == ("12.3", "8.9.7")
    assert plan("flash-attn==2.8.3 --gpu 2080 --os linux").ids("error") == ["gpu-too-old-for-build"]


def test_minor_version_compatibility_is_said_only_when_relied_on(plan):
    assert "minor-version-compatibility" in plan("torch --gpu 3060 --driver 535.104.05 --os linux").ids()
    assert "minor-version-compatibility" not in plan("torch --gpu 3060 --driver 560.35.03 --os linux").ids()


def test_doubtful_builds_are_taken_only_by_name_and_with_a_warning(plan):
    run = plan("torch==2.15.0 --gpu 4090 --os windows11")
    assert (run.status, run.ids("warning")) == (0, ["untested"])
    assert plan("torch==2.15.0 --gpu 4090 --os windows11 --strict").status == 1


@pytest.mark.parametrize(
    "line", ["torch==9.0.0 --gpu 4090", "torch>=9 --gpu 1080", "torch --gpu sm_150", "cuda==19.0 --gpu 4090"]
)
def test_what_is_newer_than_the_tables_is_unknown(plan, line):
    run = plan(line + " --os linux")
    assert (run.json["verdict"], run.ids("error")) == ("unknown", [])


def test_a_newer_torch_is_asked_of_pip_as_written(plan):
    assert "install torch==9.0.0 torchvision" in commands(plan("torch==9.0.0 torchvision --gpu 4090 --os windows11"))


def test_the_driver_is_changed_only_if_it_must_be(plan):
    wsl = plan("torch==2.8.0 --gpu 3060 --driver 516.94 --os wsl2")
    assert wsl.json["plan"]["tools"]["driver"]["install"] is True
    assert "no driver inside WSL2" in steps(wsl)
    assert "open kernel module" in steps(plan("torch --gpu 5090 --driver 550.54.14 --os linux"))
    assert "branch 580" in steps(plan("torch --gpu 1080 --driver 590.44.01 --os linux"))


def test_nvidias_installer_is_named_for_an_old_toolkit(plan):
    text = steps(plan("cuda --gpu 1060 --driver 431.60 --os windows7"))
    assert "cuda_10.1.243_426.00_windows.exe" in text and "untick the bundled display driver" in text


def test_a_wheel_without_a_suffix_is_installed_by_its_address(plan):
    text = commands(plan("torch==1.7.1+cu102 --gpu 1060 --os windows10 --python 3.7"))
    assert "https://download.pytorch.org/whl/cu102/torch-1.7.1-cp37-cp37m-win_amd64.whl" in text.replace('"^%"', "%")


@pytest.mark.parametrize(
    ("mirror", "expected"),
    [
        ("nju", "--index-url https://mirrors.nju.edu.cn/pytorch/whl/cu126"),
        ("aliyun", "--find-links https://mirrors.aliyun.com/pytorch-wheels/cu126/"),
        ("https://mirrors.aliyun.com/pytorch-wheels", "--find-links https://mirrors.aliyun.com/pytorch-wheels/cu126/"),
        ("清华", "--index-url https://mirrors.nju.edu.cn/pytorch/whl/cu126"),
        ("https://wheels.example/whl/cu118/", "--index-url https://wheels.example/whl/cu126"),
        ("https://wheels.example/simple", "requests --index-url https://wheels.example/simple"),
    ],
)
def test_each_mirror_is_used_its_own_way(plan, mirror, expected):
    assert expected in commands(plan("torch requests --gpu 1080 --os linux --mirror", mirror))


def test_later_commands_hold_torch_in_place(plan):
    first, second = plan("ultralytics tqdm --gpu 1080 --os linux --python 3.11").json["plan"]["commands"]
    assert "--index-url" in first and "tqdm" not in first
    assert second == "python -m pip install torch==2.14.1+cu126 ultralytics tqdm"


@pytest.mark.parametrize(
    ("installer", "first"), [("uv", "uv venv --python 3.13"), ("conda", "conda create"), ("pip", "python3.13 -m venv")]
)
def test_installers(plan, installer, first):
    assert commands(plan("torch --gpu 3060 --os linux --installer", installer)).startswith(first)


def test_the_present_environment_is_kept_and_its_cpu_build_replaced(plan, tmp_path):
    prefix = tmp_path / "my env 环境"
    site = layouts.venv(prefix, "3.9.1")
    layouts.torch(site, "2.8.0+cpu", None)
    layouts.package(site, "torchaudio", "2.8.0+cpu")
    run = plan("torch --python", prefix, env=fake_driver.env(driver="560.35.03", cuda="12.6"))
    removal, installation = (shlex.split(command) for command in run.json["plan"]["commands"])
    assert removal == [str(prefix / "bin/python"), "-m", "pip", "uninstall", "-y", "torch", "torchaudio"]
    assert installation[4:6] == ["torch==2.8.0+cu126", "torchaudio==2.8.0+cu126"]


def test_a_python_without_wheels_gives_way_to_a_new_environment(plan, tmp_path):
    layouts.venv(tmp_path / "env", "3.12.1")
    chosen = plan("torch --gpu 3.5 --python", tmp_path / "env").json["plan"]
    assert (chosen["python"], chosen["new_environment"]) == ("3.7", True)


def test_why(plan):
    verdicts = plan("torch --gpu 1080ti --os linux --why torch==2.8.0").json["why"]
    assert [(v["build"], v["fits"]) for v in verdicts][:2] == [
        ("torch 2.8.0+cu126", True),
        ("torch 2.8.0+cu128", False),
    ]
    assert "7.0" in verdicts[1]["reason"] and "6.1" in verdicts[1]["reason"]
    assert (
        "needs driver" in plan("--gpu 1060 --os windows10 --driver 431.60 --why torch==1.9.0").json["why"][0]["reason"]
    )


REQUIREMENTS = """# 训练
--extra-index-url https://download.pytorch.org/whl/cu117
-r more/base.txt
Torch == 2.3.1 ; sys_platform == "win32" or (os_name == 'posix' and python_version >= "3.9") \\
    --hash=sha256:00
torch==1.13.1; sys_platform == "darwin"
tqdm>=4.0  # progress
-e ./local
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("gbk", "\r\n")])
def test_a_requirements_file_goes_in_and_out(cudafit, plan, tmp_path, encoding, newline):
    layouts.write(tmp_path / "more/base.txt", "torchvision\n-r ../in.txt\n")
    layouts.write(tmp_path / "local/setup.py", "")
    (tmp_path / "in.txt").write_text(REQUIREMENTS, encoding=encoding, newline=newline)
    target = "--gpu 3060 --driver 522.06 --os windows10 --python 3.11"
    first = plan(f"-r {tmp_path}/in.txt -o out.txt {target}")
    assert (cudafit.home / "out.txt").read_text().splitlines() == [
        "# Python 3.11",
        "--extra-index-url https://download.pytorch.org/whl/cu118",
        "torch==2.3.1+cu118",
        "torchvision==0.18.1+cu118",
        "numpy<2",
        "tqdm>=4.0",
        f"--editable={tmp_path}/local",
    ]
    assert commands(plan(f"-r out.txt {target}")) == commands(first)


def test_what_passes_through_stays_one_argument(plan, tmp_path):
    text = "./a b/$(touch x)'`id`.whl"
    command = plan("--gpu 3060 --os linux --python 3.11", text).json["plan"]["commands"][0]
    shown = subprocess.run(["bash", "-c", "printf '%s\\n' " + command], capture_output=True, cwd=tmp_path, check=True)
    assert shown.stdout.decode().splitlines()[-1] == text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("torch --gpu 'GT 730'", ["2.1", "3.0", "3.5", "1287", "lspci"]),
        ("torch --gpu 'rtx 4065'", ["RTX 4060"]),
        ("'torch=>2' --gpu 3060", ["not a package requirement"]),
        ("requirements.txt --gpu 3060", ["requirements.txt does not exist"]),
        ("-r absent.txt --gpu 3060", ["absent.txt"]),
        ("torch --gpu 3060 --mirror moon", ["aliyun"]),
    ],
)
def test_bad_input_is_named(plan, line, words):
    run = plan(line)
    assert run.status == 2
    assert all(word in run.err for word in words), run.err


def test_each_variant_of_an_ambiguous_name_has_its_line(plan):
    assert sum(line.startswith("  GeForce GT 730") for line in plan("torch --gpu gt730").err.splitlines()) == 3


def test_without_a_gpu_it_asks_for_one(plan):
    run = plan("torch --os linux")
    assert (run.status, run.json["verdict"], run.ids()) == (1, "unknown", ["no-gpu"])


def test_both_languages_give_the_same_commands(cudafit):
    line = ["plan", "tensorflow", "flash-attn", "--gpu", "3060", "--os", "linux", "--driver", "470.57.02"]
    english, chinese = (cudafit(*line, "--lang", language).out for language in ("en", "zh"))
    assert "驱动" in chinese and "{" not in english + chinese
    pasted = [[row.strip() for row in text.splitlines() if " -m pip " in row] for text in (english, chinese)]
    assert pasted[0] and pasted[0] == pasted[1]


def test_a_tensorflow_whose_pins_clash_with_torchs_takes_a_toolkit_instead(plan):
    alone = plan("tensorflow==2.16.2 --gpu 3060 --os linux")
    assert alone.json["plan"]["toolkit"] is None and "tensorflow[and-cuda]==2.16.2" in commands(alone)
    together = plan("tensorflow==2.16.2 torch==2.4.1 --gpu 3060 --os linux")
    assert together.json["plan"]["toolkit"] == "12.3" and "and-cuda" not in commands(together)


@pytest.mark.parametrize(
    ("line", "name", "expected"),
    [
        ("tensorflow --gpu 4090 --os linux --python 3.14", "tensorflow", "2.22.0+cu125"),
        ("torch tensorflow --gpu 4090 --os linux", "tensorflow", "2.21.0+cu125"),
        ("tensorflow numpy==1.23.5 --gpu 4090 --os linux", "tensorflow", "2.17.1+cu123"),
        ("jax --gpu 5090 --os linux", "jax", "0.12.1+cu13"),
        ("onnxruntime-gpu --gpu 12.1 --os linux-aarch64", "onnxruntime-gpu", "1.32.0+cu130"),
        ("onnxruntime-gpu<1.32 --gpu gh200 --os linux-aarch64", "onnxruntime-gpu", "1.31.1+cu130"),
        ("cupy --gpu 1080 --os windows10", "cupy-cuda12x", "14.3.0+cu12"),
    ],
)
def test_the_newest_releases_of_the_other_frameworks(plan, line, name, expected):
    assert builds(plan(line))[name] == expected


def test_a_pinned_cudnn_that_wants_a_newer_driver_is_taken_only_by_name(plan):
    target = "--gpu 4090 --driver 580.95.05 --os linux"
    update = next(f["message"] for f in plan(f"torch {target}").findings() if f["id"] == "driver-update")
    assert "driver 615" in update and "2.16.0+cu132" in update
    named = plan(f"torch==2.16.0 {target}")
    assert (named.status, named.json["plan"]["tools"]["driver"]["install"]) == (0, False)
    assert "cuDNN 9.28" in named.findings("warning")[0]["message"]


def test_a_companion_on_the_stable_abi_serves_other_torches(plan):
    run = plan("torch==2.14.1 torchvision==0.29.2 torchaudio==2.11.1 --gpu 4090 --os linux")
    assert builds(run) == {"torch": "2.14.1+cu132", "torchvision": "0.29.2+cu132", "torchaudio": "2.11.1+cu132"}
    assert run.json["plan"]["packages"][1]["wheel"] == "torchvision-0.29.2+cu132-py3-none-manylinux_2_28_x86_64.whl"
    assert plan("torch==2.13.0 torchvision==0.29.2 --gpu 4090 --os linux").ids() == ["companion-version-mismatch"]


def test_an_unlisted_variant_is_unknown_only_where_the_list_is_partial(plan):
    assert plan("torch==2.16.0+cu134 --gpu 4090 --os linux").json["verdict"] == "unknown"
    assert plan("torch==2.16.0+cu126 --gpu 4090 --os linux").json["verdict"] == "broken"
    assert plan("torch==2.5.1+cu128 --gpu 4090 --os linux").json["verdict"] == "broken"


def test_an_xformers_without_kernels_comes_with_a_warning(plan):
    run = plan("torch==2.16.0 xformers --gpu 4090 --os linux")
    assert "xformers==0.0.36" in commands(run) and "mslk" in run.findings("warning")[0]["message"]


def test_cupy_gets_the_library_that_torch_no_longer_brings(plan):
    assert commands(plan("torch cupy --gpu 4090 --os linux")).endswith("cupy-cuda13x==14.2.0 nvidia-curand")


def test_a_build_for_cuda_11_0_takes_no_later_toolkit(plan):
    """cuSOLVER has another name from 11.1 on."""
    assert plan("tensorflow==2.4.0 --gpu 2080 --os windows10").json["plan"]["toolkit"] == "11.0"
    by_family = plan("tensorflow==2.4.0 --gpu 3060 --os windows10").json
    assert by_family["plan"]["toolkit"] == "11.0"
    assert ("toolkit-too-old-for-gpu", "warning") in [(f["id"], f["severity"]) for f in by_family["findings"]]
    assert builds(plan("tensorflow==2.4.0 --gpu h100 --os windows10"), "nearest") == {"tensorflow": "2.5.0+cu112"}


@pytest.mark.parametrize(
    ("wishes", "planned"),
    [
        ("timm", ["torch", "torchvision"]),
        ("transformers[sklearn,torch]", ["torch"]),
        ("transformers", []),
        ("'timm; sys_platform == \"darwin\"'", []),
    ],
)
def test_what_stands_on_torch_gets_one_that_suits_the_card(plan, wishes, planned):
    chosen = builds(plan(f"{wishes} --gpu 1080 --os linux"))
    assert list(chosen) == planned and all(build.endswith("+cu126") for build in chosen.values())


def test_gpu_packages_that_have_no_code_for_the_card_are_refused(plan):
    assert plan("vllm --gpu 1080 --os linux").ids("error") == ["gpu-too-old-for-build"]
    assert plan("tensorrt --gpu 1080 --os linux").ids("error") == ["gpu-too-old-for-build"]
    assert plan("requests --gpu 1080 --os linux").ids() == []


def test_the_cuda_packages_of_a_frozen_environment_give_way_to_torchs_own(plan, tmp_path):
    frozen = "nvidia-cublas-cu12==12.1.3.1\nnvidia-ml-py==12.560.30\ntorch==2.4.1\ntriton==3.0.0\n"
    layouts.write(tmp_path / "frozen.txt", frozen)
    run = plan(f"-r {tmp_path}/frozen.txt --gpu 3060 --driver 522.06 --os windows10 --python 3.11")
    assert run.json["plan"]["commands"][-1] == "python -m pip install torch==2.4.1+cu118 nvidia-ml-py==12.560.30"
    assert any("nvidia-cublas-cu12, triton" in finding["message"] for finding in run.findings())
    assert "triton==3.0.0" in commands(plan("triton==3.0.0 --gpu 3060 --os linux"))


def test_condas_words_do_not_reach_pip(plan):
    run = plan("pytorch=1.12.1 cudatoolkit=11.3 python=3.9 --gpu 3060 --os linux")
    assert run.json["plan"]["python"] == "3.9"
    assert [package["name"] for package in run.json["plan"]["packages"]] == ["torch", "numpy"]
    assert plan("cudatoolkit=11.3 --gpu 3060 --os linux").json["plan"]["toolkit"] == "11.3"


@pytest.mark.parametrize(
    ("numpy", "python"),
    [
        ("==1.19.5", "3.9"),
        ("==1.23.0", "3.10"),
        ("==1.23.*", "3.11"),
        (">1.24,<1.25", "3.11"),
        ("<2", "3.12"),
        ("==9.0", "3.13"),
    ],
)
def test_the_python_has_wheels_of_the_numpy_that_is_asked_for(plan, numpy, python):
    assert plan(f"torch numpy{numpy} --gpu 3060 --os linux").json["plan"]["python"] == python


def test_a_numpy_without_wheels_for_the_python_is_named(plan):
    finding = plan("torch numpy==1.19.5 --python 3.11 --gpu 3060 --os linux").findings()[0]
    assert finding["message"] == "no plan: numpy==1.19.5 and Python 3.11 do not go together"
    assert "with another NumPy" in finding["fixes"][0]["summary"]


@pytest.mark.parametrize(
    ("board", "jetpack", "cuda"),
    [("Nano", "4.6", "10.2"), ("TX2", "4.6", "10.2"), ("Xavier NX", "5.1", "11.4"), ("Orin Nano", "6.2", "12.6")],
)
def test_a_jetson_is_sent_to_its_jetpack(cudafit, plan, board, jetpack, cuda):
    target = ["--gpu", f"Jetson {board}", "--os", "linux-aarch64"]
    run = plan("torch", *target)
    assert (run.status, run.json["plan"], run.json["verdict"]) == (1, None, "unknown")
    fix = run.findings()[0]["fixes"][0]
    assert f"JetPack {jetpack} brings CUDA {cuda}" in fix["summary"]
    assert ("jp6/cu126" in " ".join(fix["steps"])) == (board == "Orin Nano")
    flags = cudafit("flags", "opencv", *target)
    assert flags.status == 0 and f"CUDA      {cuda}" in flags.out and "nvidia-jetpack" in flags.out
    assert "cudafit install" not in flags.out and "driver-assumed" not in flags.out


def test_an_old_jetson_takes_no_cuda_beyond_its_last_jetpack(cudafit):
    run = cudafit("flags", "nvcc", "--gpu", "Jetson Nano", "--os", "linux-aarch64", "--cuda", "11.8", "--json")
    assert (run.status, run.ids()) == (1, ["toolkit-too-new-for-gpu"])


@pytest.mark.parametrize("target", ["--os linux", "--os linux-aarch64 --driver 580.00"])
def test_thor_keeps_the_driver_of_its_jetpack(plan, target):
    run = plan(f"torch --gpu 'Jetson AGX Thor' {target}")
    assert run.json["plan"]["packages"][0]["wheel"] == "torch-2.14.1+cu130-cp313-cp313-manylinux_2_28_aarch64.whl"
    assert (run.json["plan"]["tools"]["driver"]["install"], run.ids()) == (False, [])
