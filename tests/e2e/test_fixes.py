"""The fixes that `cudafit check` shows, for environments and toolkits made of their text files."""

import json
import shlex

import pytest
from support import fake_driver, layouts

GTX_1080 = [{"name": "GeForce GTX 1080", "cc": "6.1", "pci_id": "1b80"}]


@pytest.fixture
def site(tmp_path):
    return layouts.venv(tmp_path / "my env", "3.11.9")


@pytest.fixture
def check(cudafit, tmp_path):
    def run(*arguments, env=None):
        done = cudafit("check", "--json", "--python", tmp_path / "my env", *arguments, env=env)
        assert all(finding["fixes"] for finding in done.findings() if finding["severity"] != "note")
        return done

    return run


def fixes(run, cause):
    return next(finding for finding in run.findings() if finding["id"] == cause)["fixes"]


def pip_arguments(fix):
    return [" ".join(shlex.split(command)[3:]) for command in fix["commands"]]


def test_an_old_card_gets_another_build_of_the_same_release(check, site, tmp_path):
    layouts.torch(site, "2.9.1+cu130", "13.0")
    layouts.package(site, "torchvision", "0.24.1+cu130")
    fix = fixes(check(env=fake_driver.env(gpus=GTX_1080)), "gpu-too-old-for-build")[0]
    assert shlex.split(fix["commands"][-1])[0] == str(tmp_path / "my env/bin/python")
    assert pip_arguments(fix)[-1] == (
        "install torch==2.9.1+cu126 torchvision==0.24.1+cu126 --index-url https://download.pytorch.org/whl/cu126"
    )


def test_a_new_card_gets_the_nearest_release_that_knows_it(cudafit, check, site, tmp_path):
    layouts.torch(site, "2.5.1+cu124", "12.4")
    saved = json.loads(cudafit("snapshot", "--keep-names", "--python", tmp_path / "my env").out)
    saved["environments"][0]["packages"][0]["targets"] = ["sm_80", "sm_90"]
    file = layouts.write(tmp_path / "saved.json", json.dumps(saved))
    fix = fixes(check("--from", file, "--gpu", "5090", "--driver", "570.86.10"), "gpu-too-new-for-build")[0]
    assert pip_arguments(fix)[0].startswith("install torch==2.7.0+cu128 ")


def test_no_driver_is_advised_where_a_package_is_enough(check, site):
    layouts.torch(site, "2.11.0+cu130", "13.0")
    (package,) = fixes(check("--gpu", "3060", "--driver", "560.35.03"), "driver-too-old")
    assert pip_arguments(package)[-1].startswith("install torch==2.11.0+cu126 ")


def test_a_cpu_build_is_removed_before_the_cuda_build_comes(check, site):
    layouts.torch(site, "2.4.1+cpu", None)
    fix = fixes(check("--gpu", "3060", "--driver", "535.104.05"), "cpu-only-build")[0]
    assert pip_arguments(fix) == ["uninstall -y torch", "install torch==2.4.1"]


def test_what_conda_installed_is_removed_by_conda(check, site):
    layouts.torch(site, "2.4.1", None)
    layouts.write(site / "torch-2.4.1.dist-info/INSTALLER", "conda")
    removal = fixes(check("--gpu", "3060"), "cpu-only-build")[0]["commands"][0]
    assert removal.startswith("conda remove ") and removal.endswith(" pytorch")


def test_a_wrong_companion_moves_and_torch_stays(check, site):
    layouts.torch(site, "2.4.1+cu118", "11.8")
    layouts.package(site, "torchvision", "0.18.1+cu118", requires=["torch (==2.3.1)"])
    assert pip_arguments(fixes(check(), "companion-version-mismatch")[0]) == [
        "install torchvision==0.19.1+cu118 --index-url https://download.pytorch.org/whl/cu118"
    ]


def test_numpy_2_under_an_old_torch(check, site):
    layouts.torch(site, "2.2.2+cu121", "12.1")
    layouts.package(site, "numpy", "2.1.3")
    assert pip_arguments(fixes(check(), "numpy-abi-mismatch")[0]) == ["install numpy<2"]


def test_a_card_that_needs_another_python_gets_a_new_environment(check, site):
    layouts.torch(site, "2.4.1+cu121", "12.1")
    fix = fixes(check("--gpu", "3.5"), "gpu-too-old-for-build")[0]
    assert fix["commands"][0].startswith("python3.7 -m venv") and "torch==1.3.0" in fix["commands"][-1]


def test_a_card_without_any_build_is_told_what_is_left(check, site):
    layouts.torch(site, "2.4.1+cu121", "12.1")
    assert "CPU" in fixes(check("--gpu", "3.0"), "gpu-too-old-for-build")[0]["summary"]


def test_a_toolkit_that_dropped_the_card_is_replaced_by_the_last_that_has_it(check, site, tmp_path):
    root = layouts.toolkit(tmp_path / "cuda-13.0", "13.0.2")
    run = check("--gpu", "1080", "--driver", "580.95.05", env={"PATH": f"{root}/bin:/usr/bin:/bin"})
    assert fixes(run, "toolkit-too-new-for-gpu")[0]["commands"] == ["cudafit install cuda 12.9"]


def test_a_cudnn_that_dropped_the_card_is_replaced_by_the_last_that_has_it(check, site, tmp_path):
    root = layouts.toolkit(tmp_path / "cuda-12.6", "12.6.3")
    layouts.cudnn(root, "9.14.0", "9.14.0")
    run = check("--gpu", "1080", env={"PATH": f"{root}/bin:/usr/bin:/bin"})
    assert fixes(run, "gpu-too-old-for-build")[0]["commands"] == ["cudafit install cudnn 9.10.2 --cuda 12.6"]


def test_a_driver_that_dropped_the_card_goes_back_to_its_last_branch(check, site):
    fix = fixes(check("--gpu", "1080", "--driver", "590.44.01"), "driver-too-new-for-gpu")[0]
    assert "branch 580" in fix["steps"][0]
