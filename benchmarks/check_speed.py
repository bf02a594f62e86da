"""Times `cudafit check` of an environment on a GPU, in turns with a program that only opens a CUDA context.

python benchmarks/check_speed.py CUDAFIT ENVIRONMENT [--runs 15]

Exits with 1 if the median of `check` is more than 1.25 times that of the bare program.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LIMIT_RATIO = 1.25
# The driver frees a context after its process has ended, and the next start would wait for that.
PAUSE_SECONDS = 0.5


def seconds_of(command: list[str]) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cudafit")
    parser.add_argument("environment")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bare = str(Path(work) / "bare")
        subprocess.run(["cc", "-O2", Path(__file__).with_name("bare_context.c"), "-ldl", "-o", bare], check=True)
        check = [options.cudafit, "check", "--python", options.environment]
        commands = {"bare context": [bare], "check": check, "check, files alone": [*check, "--gpu", "H100"]}
        rounds = [[seconds_of(command) for command in commands.values()] for _ in range(options.runs + 1)]
    medians = []
    for name, (first, *rest) in zip(commands, zip(*rounds, strict=True), strict=True):
        medians.append(statistics.median(rest))
        print(f"{name:20} median {medians[-1]:.3f} s, from {min(rest):.3f} to {max(rest):.3f}; first run {first:.3f}")
    ratio = medians[1] / medians[0]
    print(f"check takes {ratio:.2f} times as long as the bare context")
    return int(ratio > LIMIT_RATIO)


if __name__ == "__main__":
    sys.exit(main())
