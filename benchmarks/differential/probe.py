"""What a user's program does with each package. It runs inside the environment, as `main.py` in the current folder.

    python main.py cpu|gpu PART...

Without a GPU, a part computes on the CPU and loads the libraries that the first use of the GPU would load. A line
starting with MARK is printed after each part, so a crash loses only the part that was running.
"""

import ctypes
import glob
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

MARK = "probe-result"
CUDNN_PARTS = ("graph", "ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled")
PARTS: dict[str, Callable[[bool], None]] = {}


def part(function: Callable[[bool], None]) -> Callable[[bool], None]:
    PARTS[function.__name__.removeprefix("use_")] = function
    return function


def load(name: str) -> Any:
    return import_module(name)


def loaded(name: str) -> list[str]:
    """The files mapped into this process whose names start with `name`."""
    with open("/proc/self/maps") as maps:
        paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
    return sorted(path for path in paths if path.startswith("/") and os.path.basename(path).startswith(name))


def open_library(name: str, runpath: str = "") -> Any:
    """dlopen, as called from a library whose RUNPATH is the folders that match `runpath`."""
    folders = [*os.environ.get("LD_LIBRARY_PATH", "").split(":"), *sorted(glob.glob(runpath))]
    paths = [os.path.join(folder, name) for folder in folders if folder]
    return ctypes.CDLL(next(filter(os.path.exists, paths), name))


def open_cudnn_parts() -> None:
    for main in loaded("libcudnn.so.9"):
        for name in CUDNN_PARTS:
            open_library(f"libcudnn_{name}.so.9", os.path.dirname(main))


def stand_in_for_driver(libraries: list[str]) -> None:
    """Loads an empty libcuda, so that libraries that are linked to the driver can be loaded."""
    names: set[bytes] = set()
    for library in libraries:
        with open(library, "rb") as file:
            names.update(re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", file.read(8 << 20)))
    source = b"".join(b"int %s(void) { return 34; }\n" % name for name in names)
    with tempfile.NamedTemporaryFile(suffix=".so") as stub:
        options = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc", "-", "-o", stub.name]
        subprocess.run(["cc", *options], input=source, check=True)
        ctypes.CDLL(stub.name)


@part
def use_torch(gpu: bool) -> None:
    torch = load("torch")
    assert torch.version.cuda, "a build without CUDA"
    assert torch.backends.cudnn.version()
    x = torch.from_numpy(load("numpy").ones((1, 1, 8, 8), "float32")).to("cuda" if gpu else "cpu")
    assert torch.nn.functional.conv2d(x, x).item() == 64 and (x @ x).sum().item() == 512
    assert torch.fft.fft2(x).real.max().cpu().numpy() == 64
    assert torch.linalg.inv(torch.eye(4, device=x.device)).sum().item() == 4
    torch.optim.SGD([x.requires_grad_()], lr=0.1).step()
    if not gpu:
        open_cudnn_parts()
        ctypes.CDLL(os.path.join(torch.__path__[0], "lib", "libtorch_cuda_linalg.so"))
        if "PYTORCH_CUDA_ALLOC_CONF" in os.environ:  # parsed when the allocator starts
            torch.cuda.memory._set_allocator_settings(os.environ["PYTORCH_CUDA_ALLOC_CONF"])


@part
def use_triton(gpu: bool) -> None:
    if gpu:
        torch = load("torch")
        assert torch.compile(lambda x: (x * 2 + 1).sum())(torch.ones(64, device="cuda")).item() == 192
    else:
        assert load("triton.backends").backends["nvidia"] and load("triton.language").load
        load("torch._inductor.runtime.triton_heuristics")


@part
def use_torchvision(gpu: bool) -> None:
    torch, device = load("torch"), "cuda" if gpu else "cpu"
    boxes, scores = torch.tensor([[0.0, 0, 1, 1]], device=device), torch.ones(1, device=device)
    assert len(load("torchvision").ops.nms(boxes, scores, 0.5)) == 1
    assert load("torchvision.transforms").ToTensor()(load("PIL.Image").new("RGB", (2, 2))).shape == (3, 2, 2)


@part
def use_torchaudio(gpu: bool) -> None:
    signal = load("torch").ones(16, device="cuda" if gpu else "cpu")
    assert len(load("torchaudio").functional.resample(signal, 2, 1)) == 8


@part
def use_transformers(gpu: bool) -> None:
    transformers, device = load("transformers"), "cuda" if gpu else "cpu"
    assert transformers.AutoTokenizer and load("accelerate").Accelerator
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.AutoModelForCausalLM.from_config(transformers.LlamaConfig(vocab_size=8, **sizes)).to(device)
    assert model(load("torch").tensor([[1, 2]], device=device)).logits.shape == (1, 2, 8)


@part
def use_bitsandbytes(gpu: bool) -> None:
    package, cuda = load("bitsandbytes"), load("torch").version.cuda.split(".")
    assert package.nn.Linear4bit
    extension = load("bitsandbytes.cextension")
    if hasattr(extension, "get_cuda_bnb_library_path"):
        specs = load("bitsandbytes.cuda_specs").CUDASpecs((9, 0), "".join(cuda), tuple(map(int, cuda)))
        ctypes.CDLL(str(extension.get_cuda_bnb_library_path(specs)))
    else:
        ctypes.CDLL(os.path.join(package.__path__[0], f"libbitsandbytes_cuda{''.join(cuda)}.so"))


@part
def use_xformers(gpu: bool) -> None:
    assert load("xformers.ops").memory_efficient_attention
    failure = load("xformers._cpp_lib")._cpp_library_load_exception
    assert failure is None, failure


@part
def use_vllm(gpu: bool) -> None:
    vllm = load("vllm")
    assert vllm.LLM and vllm.SamplingParams(temperature=0.5)
    stand_in_for_driver(glob.glob(os.path.join(vllm.__path__[0], "**", "*.so"), recursive=True))
    load("vllm._C")
    load("vllm.v1.worker.gpu_worker")


@part
def use_jax(gpu: bool) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        jax = load("jax")
        x = jax.numpy.ones((8, 8))
        assert jax.jit(lambda x: (x @ x).sum())(x) == 512
    refusals = [str(warning.message) for warning in caught if "will not be used" in str(warning.message)]
    assert not refusals, refusals[0]
    if gpu:
        assert jax.default_backend() == "gpu", "fell back to the CPU"
        assert jax.lax.conv(x[None, None], x[None, None], (1, 1), "VALID").item() == 64
        assert jax.numpy.linalg.inv(jax.numpy.eye(4)).sum() == 4 and jax.numpy.fft.fft2(x).real.max() == 64
        return
    ctypes.CDLL(os.path.join(load("jax_plugins.xla_cuda12").__path__[0], "xla_cuda_plugin.so"))
    versions = load("jax_cuda12_plugin._versions")
    for library in ("cublas", "cufft", "cusolver", "cusparse", "cupti"):
        assert getattr(versions, f"{library}_get_version")()
    assert versions.cudnn_get_version() // 100 >= versions.cudnn_build_version() // 100, "XLA refuses an older cuDNN"
    open_cudnn_parts()


@part
def use_flax(gpu: bool) -> None:
    jax = load("jax")
    assert load("flax.linen").Dense(2).init(jax.random.PRNGKey(0), jax.numpy.ones(2))


@part
def use_optax(gpu: bool) -> None:
    assert load("optax").adam(0.1).init(load("jax").numpy.ones(2))


@part
def use_tensorflow(gpu: bool) -> None:
    tensorflow = load("tensorflow")
    assert tensorflow.test.is_built_with_cuda(), "a build without CUDA"
    x = tensorflow.ones((8, 8))
    assert tensorflow.reduce_sum(x @ x).numpy() == 512
    wheels = os.path.join(sysconfig.get_path("platlib"), "nvidia", "*", "lib")
    cudnn = tensorflow.sysconfig.get_build_info()["cudnn_version"]
    for name in ("cudart.so.12", "cublas.so.12", "cublasLt.so.12", "cufft.so.11", "cusolver.so.11", "cusparse.so.12"):
        open_library(f"lib{name}", wheels)
    open_library(f"libcudnn.so.{cudnn}", wheels)
    open_cudnn_parts()


@part
def use_keras(gpu: bool) -> None:
    assert load("keras").layers.Dense(2)(load("numpy").ones((1, 2), "float32")).shape == (1, 2)


@part
def use_onnxruntime(gpu: bool) -> None:
    runtime = load("onnxruntime")
    assert "CUDAExecutionProvider" in runtime.get_available_providers(), "a build without CUDA"
    model = load("onnxruntime.datasets").get_example("sigmoid.onnx")
    session = runtime.InferenceSession(model, providers=["CPUExecutionProvider"])
    assert session.run(None, {"x": load("numpy").zeros((3, 4, 5), "float32")})[0].max() == 0.5
    # The provider's constructors can crash where there is no GPU, so it is only bound, not started.
    provider = os.path.join(runtime.__path__[0], "capi", "libonnxruntime_providers_{}.so")
    assert ctypes.CDLL(provider.format("shared")).Provider_GetHost
    report = subprocess.run(["ldd", "-r", provider.format("cuda")], capture_output=True, text=True, check=True).stdout
    unbound = re.findall(r"\S+ => not found|undefined symbol: (?!Provider_GetHost)\S+", report)
    assert not unbound, unbound[0]
    assert "libcudnn" in report, "not the CUDA provider"
    open_library(re.findall(r"libcudnn\.so\.\d+", report)[0])
    open_cudnn_parts()


@part
def use_onnxruntime_gpu(gpu: bool) -> None:
    """For one who added that package: it must work for as long as it is installed."""
    if glob.glob(os.path.join(sysconfig.get_path("platlib"), "onnxruntime_gpu-*.dist-info")):
        use_onnxruntime(gpu)


@part
def use_cupy(gpu: bool) -> None:
    cupy = load("cupy")
    if gpu:
        x = cupy.ones((8, 8), "float32")
        assert (x @ x + 1).sum() == 576 and cupy.fft.fft2(x).real.max() == 64
        assert cupy.linalg.inv(cupy.eye(4)).sum() == 4 and cupy.random.rand(4).max() <= 1
        return
    for library in ("cublas", "curand", "cusolver", "cusparse"):
        load(f"cupy_backends.cuda.libs.{library}")
    load("cupy.cuda.cufft")
    nvrtc = load("cupy_backends.cuda.libs.nvrtc")
    program = nvrtc.createProgram("__global__ void mark(int* out) { *out = 1; }", "mark.cu", [], [])
    nvrtc.compileProgram(program, ["-arch=sm_90"])


@part
def use_numba(gpu: bool) -> None:
    assert load("numba").njit(lambda x: x[0] + 1)(load("numpy").ones(1)) == 2


def mark(out: Any) -> None:
    out[0] = 42


@part
def use_numba_cuda(gpu: bool) -> None:
    numba, cuda = load("numba"), load("numba.cuda")
    if gpu:
        out = cuda.to_device(load("numpy").zeros(1))
        cuda.jit(mark)[1, 1](out)
        assert out.copy_to_host()[0] == 42
    else:
        assert cuda.implementation == "NVIDIA", "Numba's built-in target does not use NVIDIA's wheels"
        assert ".entry" in cuda.compile_ptx(mark, (numba.float32[:],), cc=(9, 0))[0]
        load("numba.cuda.cudadrv.libs").open_cudalib("nvrtc")


@part
def use_ctranslate2(gpu: bool) -> None:
    ctranslate2 = load("ctranslate2")
    assert ctranslate2.get_supported_compute_types("cpu")
    assert ctranslate2.StorageView.from_array(load("numpy").ones(2, "float32")).shape == [2]
    release = tuple(map(int, ctranslate2.__version__.split(".")[:2]))
    open_library("libcublas.so.12" if release >= (4, 0) else "libcublas.so.11")
    for bundled in loaded("libcudnn-"):  # the wheel holds only cuDNN's entry library, which opens the rest by name
        if ".so.8" in bundled:
            open_library("libcudnn_ops_infer.so.8")
        else:
            for name in CUDNN_PARTS:
                open_library(f"libcudnn_{name}.so.9")


@part
def use_faster_whisper(gpu: bool) -> None:
    assert load("faster_whisper").WhisperModel
    with load("wave").open("silence.wav", "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(32000))
    audio = load("faster_whisper").decode_audio("silence.wav")
    assert load("faster_whisper.feature_extractor").FeatureExtractor()(audio).size
    assert load("faster_whisper.vad").get_speech_timestamps(audio) == []


@part
def use_cv2(gpu: bool) -> None:
    assert load("cv2").resize(load("numpy").ones((4, 4), "uint8"), (2, 2)).shape == (2, 2)


@part
def use_pandas(gpu: bool) -> None:
    assert load("pandas").DataFrame({"a": [1, 2]})["a"].sum() == 3


@part
def use_scipy(gpu: bool) -> None:
    assert load("scipy.linalg").det(load("numpy").eye(2)) == 1


def forget_vendored_packages() -> None:
    """Importing setuptools lends its own copies to the later parts, which a program of that part alone would lack."""
    lent = [folder for folder in sys.path if folder.endswith(os.path.join("setuptools", "_vendor"))]
    for folder in lent:
        sys.path.remove(folder)
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder):
                del sys.modules[name]


def main() -> None:
    for name in sys.argv[2:]:
        failure = ""
        try:
            if name in PARTS:
                PARTS[name](sys.argv[1] == "gpu")
            else:
                load(name)
        except (Exception, SystemExit) as error:
            failure = " ".join(f"{type(error).__name__}: {error}".split())[:400]
        print(f"\n{MARK} {name} {failure}", flush=True)
        forget_vendored_packages()
    os._exit(0)  # unloading a framework takes as long as some parts


if __name__ == "__main__":
    main()
