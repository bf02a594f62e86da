"""python3 benchmarks/differential --help"""

import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parents[2]
    sys.path[:1] = [str(root / "benchmarks"), str(root / "tests" / "e2e")]
    from differential.command_line import main

    main()
