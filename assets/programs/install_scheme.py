"""Says where pip would put packages, and which wheel ensurepip would install. Must run in Python 3.5."""

import glob
import os
import site
import sys
import sysconfig


def say(name, value):
    sys.stdout.buffer.write(name + b"=" + os.fsencode(value) + b"\n")


def writable(folder):
    """os.access says yes to every folder on Windows, so writing is tried."""
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    trial = os.path.join(folder, ".cudafit-" + str(os.getpid()))
    try:
        os.mkdir(trial)
        os.rmdir(trial)
    except OSError:
        return False
    return True


paths = sysconfig.get_paths()
if writable(paths["purelib"]):
    for name in ("purelib", "platlib"):
        say(b"site", os.path.realpath(paths[name]))
elif site.ENABLE_USER_SITE:
    say(b"user", site.getusersitepackages())
folders = [os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled")]
if os.name == "posix":
    folders.insert(0, sysconfig.get_config_var("WHEEL_PKG_DIR") or "/usr/share/python-wheels")
for folder in folders:
    for wheel in glob.glob(os.path.join(glob.escape(folder), "pip-*.whl")):
        say(b"pip", wheel)
