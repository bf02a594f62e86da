"""Keeps src/core pure, and each folder to those that CMakeLists.txt says it uses.

python3 scripts/check_layout.py ROOT [LIBRARY...]     LIBRARY: the compiled core, whose outside symbols are checked too
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# <mutex> only guards caches against the callers' threads.
PURE_HEADERS = re.compile(
    r"algorithm|array|bit|bitset|cctype|charconv|climits|cmath|compare|concepts|cstddef|cstdint|cstdlib|cstring|deque"
    r"|exception|functional|initializer_list|iterator|limits|list|map|memory|mutex|numeric|optional|queue|ranges|set|span"
    r"|stdexcept|string|string_view|tuple|type_traits|unordered_map|unordered_set|utility|variant|vector"
    r"|fmt/(format|ranges)\.h|nlohmann/json(_fwd)?\.hpp|re2/\w+\.h|tl/expected\.hpp|toml\+\+/toml\.h|"
    r"(lz4|yaml|zlib|zstd)\.h"
)
# Headers bring more than they are included for, so the symbols have the last word.
PURE_C_SYMBOLS = re.compile(
    r"(__isoc\d+_|__)?(b?cmp|mem[a-z]+|str(n?cmp|r?chr|len|str|to[a-z]+)|v?snprintf)(_chk)?|is[a-z]{5}|isxdigit|to(lower|upper)"
    r"|abs|ceil[fl]?|floor[fl]?|l?l?round|pow|log\d*|abort|localeconv|LZ4_\w+|ZSTD_\w+|inflate\w*|yaml_\w+"
    r"|pthread_(mutex_(un)?lock|once)|_Unwind_\w+|__cxa_\w+|__gxx_personality_v0|__dso_handle|__dynamic_cast|__ctype_\w+"
    r"|__(assert_fail|errno_location|libc_single_threaded|once_proxy|stack_chk_\w+|tls_get_addr)|__\w+[dt]i[234]"
    r"|__aarch64_\w+|_GLOBAL_OFFSET_TABLE_"
)
IMPURE_CXX_SYMBOLS = re.compile(
    r"cudafit::|std::(filesystem|thread|this_thread|chrono|random_device|condition_variable|__future_base|c(in|out|err|log)$"
    r"|__basic_file|basic_(filebuf|[io]?fstream))"
)


def declared_uses(root: Path) -> dict[str, set[str]]:
    """For each library's folder under src/, the folders that it may include: its own, and what it uses at any depth."""
    folders: dict[str, str] = {}
    uses: dict[str, set[str]] = {}
    for call in re.findall(r"^\s*cudafit_library\((.*)\)", (root / "CMakeLists.txt").read_text(), re.MULTILINE):
        folder, *names = call.split()
        folders[Path(folder).name] = folder
        uses[folder] = {folder}.union(*(uses[folders[name]] for name in names if name in folders))
    return uses


def include_faults(root: Path) -> Iterator[str]:
    uses = declared_uses(root)

    def owner(name: str) -> str:
        return max((folder for folder in uses if name.startswith(f"{folder}/")), key=len, default=name)

    for path in sorted((root / "src").rglob("*.[ch]pp")):
        name = path.relative_to(root / "src").as_posix()
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            include = re.match(r'\s*#\s*include\s*([<"])(.*?)[>"]', line)
            if not include:
                continue
            opening, header = include.groups()
            pure = (
                PURE_HEADERS.fullmatch(header) if opening == "<" else header.startswith("core/") and ".." not in header
            )
            if name.startswith("core/") and not pure:
                yield f"src/{name}:{number}: core/ may not include {header}"
            elif opening == '"' and owner(name) in uses and owner(header) not in uses[owner(name)]:
                yield f"src/{name}:{number}: CMakeLists.txt does not let {owner(name)} use {owner(header)}"


def symbol_faults(libraries: list[str]) -> Iterator[str]:
    listing = subprocess.check_output(["nm", "--demangle", "--print-file-name", *libraries], text=True)
    symbols = re.findall(r"^(.*?): *[0-9a-f]* ([A-Za-z]) (.*)$", listing, re.MULTILINE)
    defined = {name for _, kind, name in symbols if kind != "U"}
    for place, _, name in symbols:
        if name in defined:
            continue
        if not PURE_C_SYMBOLS.fullmatch(name) if name.isidentifier() else IMPURE_CXX_SYMBOLS.search(name):
            yield f"{Path(place).name}: core/ may not use {name}"


def main() -> int:
    faults = list(include_faults(Path(sys.argv[1])))
    if sys.argv[2:]:
        faults += symbol_faults(sys.argv[2:])
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
