"""Mutations that leave the environment alone: stray files, variables and limits."""

from random import Random

from ..terminal import Terminal
from .common import Mutation, pick_package

Table = dict[str, dict[str, tuple[str, ...]]]

# What people call their own scripts.
SCRIPT_NAMES = ("random", "string", "logging", "copy", "queue", "token", "code", "json", "platform", "test", "utils")

# By the package that reads them ("" for any): values that guides give, and slips in copying them.
VARIABLES: Table = {
    "": {"OMP_NUM_THREADS": ("1", "4", ""), "PYTHONHOME": ("/usr/local/python",), "PYTHONNOUSERSITE": ("1",)},
    "torch": {
        "PYTORCH_CUDA_ALLOC_CONF": (
            *("expandable_segments:True", "max_split_size_mb:128", "garbage_collection_threshold:0.8"),
            *("expandable_segments:true", "max_split_size_mb=128", "max_split_size_mb:16", "expandable_segment:True"),
        ),
        "TORCH_LOGS": ("recompiles", "+dynamo", "1", "debug"),
        "TORCH_CUDA_ARCH_LIST": ("9.0", "8.0;9.0"),
    },
    "bitsandbytes": {"BNB_CUDA_VERSION": ("124", "12.4", "118")},
    "transformers": {"TRANSFORMERS_VERBOSITY": ("error", "quiet"), "USE_TORCH": ("1", "0")},
    "vllm": {"VLLM_LOGGING_LEVEL": ("DEBUG", "verbose")},
    "jax": {
        "XLA_FLAGS": ("--xla_gpu_autotune_level=0", "--xla_gpu_enable_async_all_gather=true", "xla_dump_to=dump"),
        "JAX_ENABLE_X64": ("1", "True", "enable"),
        "JAX_DEFAULT_MATMUL_PRECISION": ("highest", "float32", "fp32"),
        "JAX_TRACEBACK_FILTERING": ("off", "false"),
    },
    "tensorflow": {
        "TF_CPP_MIN_LOG_LEVEL": ("2", "3"),
        "TF_XLA_FLAGS": ("--tf_xla_auto_jit=2", "--tf_xla_autojit=2"),
        "TF_FORCE_GPU_ALLOW_GROWTH": ("true",),
    },
    "keras": {"KERAS_BACKEND": ("tensorflow", "torch", "tf")},
    "protobuf": {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": ("python", "cpp")},
    "numba": {"NUMBA_NUM_THREADS": ("2", "0"), "NUMBA_THREADING_LAYER": ("workqueue",)},
    "cupy-cuda12x": {"CUPY_ACCELERATORS": ("cub", "cub,cutensor", "CUB")},
    "ctranslate2": {"CT2_VERBOSE": ("1", "debug"), "CT2_USE_MKL": ("0",)},
}
# Those whose effect shows only on a GPU.
GPU_VARIABLES: Table = {
    "": {
        "CUDA_VISIBLE_DEVICES": ("0", "", "-1", "cuda:0", "0,7"),
        "CUDA_DEVICE_ORDER": ("PCI_BUS_ID", "pci_bus_id"),
        "CUDA_LAUNCH_BLOCKING": ("1",),
        "CUDA_MODULE_LOADING": ("LAZY",),
    },
    "triton": {"CC": ("gcc", "gcc-4.9", "/opt/rh/devtoolset-9/root/usr/bin/gcc"), "TRITON_PTXAS_PATH": ("/no/ptxas",)},
    "jax": {
        "JAX_PLATFORMS": ("cuda", "cuda,cpu", "cpu", "gpu", "tpu", "nvidia"),
        "XLA_PYTHON_CLIENT_MEM_FRACTION": (".05", "5%"),
        "XLA_PYTHON_CLIENT_ALLOCATOR": ("platform", "cuda"),
    },
    "numba-cuda": {"NUMBA_DISABLE_CUDA": ("0", "1")},
    "cupy-cuda13x": {"CUPY_GPU_MEMORY_LIMIT": ("50%", "2GB"), "CUPY_ACCELERATORS": ("cub", "CUB")},
}


def shadow(terminal: Terminal, random: Random) -> Mutation:
    if random.random() < 0.3:
        name = random.choice(SCRIPT_NAMES)
    else:
        package = pick_package(terminal.base, random, lambda candidate: bool(candidate.modules))
        name = random.choice([module for module in package.modules if module[0] != "_"] or package.modules)
    on_path = random.random() < 0.35
    folder = terminal.home / "scripts" if on_path else terminal.folder
    # A folder without __init__.py hides nothing.
    file = random.choices([f"{name}.py", f"{name}/__init__.py", f"{name}/notes.txt"], [6, 2, 1])[0]
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text("answer = 42\n")
    if on_path:
        terminal.variables["PYTHONPATH"] = str(folder)
    return Mutation(f"{file} {'on PYTHONPATH' if on_path else 'in the current folder'}", (name,))


def set_variable(terminal: Terminal, random: Random) -> Mutation:
    base = terminal.base
    if base.library_path and random.random() < 0.3:
        del terminal.variables["LD_LIBRARY_PATH"]
        return Mutation("unset LD_LIBRARY_PATH", ("LD_LIBRARY_PATH",))
    choices = [
        (name, value)
        for table in (VARIABLES, GPU_VARIABLES if base.gpu else {})
        for reader, variables in table.items()
        if not reader or reader in base.packages
        for name, values in variables.items()
        for value in values
    ]
    name, value = random.choice(choices)
    terminal.variables[name] = value
    return Mutation(f"export {name}='{value}'", (name,))


def limit_memory(terminal: Terminal, random: Random) -> Mutation:
    terminal.address_space = str(random.choice([4, 8, 16, 32, 64, 256, 1024]) << 20)
    return Mutation(f"ulimit -v {terminal.address_space}", ("ulimit", "RLIMIT_AS", "address space"), needs_gpu=True)
