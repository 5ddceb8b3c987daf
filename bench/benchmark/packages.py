"""The Python environment of the third-party applications, in the folder that $APPS names."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .platforms import ROOT
from .results import SetupError

FOLDER = Path(os.environ.get("APPS") or Path.home() / ".cache/bulkhead-apps").absolute()
PYTHON = FOLDER / "venv/bin/python"
BYTECODE, REFERENCES = FOLDER / "pycache", FOLDER / "refs"
REQUIREMENTS = ROOT / "applications/requirements.txt"
INSTALLER = "uv==0.13.15"


def install() -> None:
    """Do nothing if the environment was made from today's requirements."""
    receipt, wanted = FOLDER / "installed.txt", REQUIREMENTS.read_bytes()
    if PYTHON.exists() and receipt.exists() and receipt.read_bytes() == wanted:
        return
    if not (shutil.which("gcc") and shutil.which("g++") and Path("/usr/include/CL/cl.h").exists()):
        raise SetupError("installing the applications needs gcc, g++ and Debian's ocl-icd-opencl-dev")
    print(f"installing the applications into {FOLDER}", file=sys.stderr)
    receipt.unlink(missing_ok=True)
    try:
        synchronize()
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"cannot install the applications: {error}") from None
    # Otherwise the first driver's first call would pay for the modules that it imports.
    # Packages ship files that are not valid Python, so the status means nothing.
    compile_all: list[str | Path] = [PYTHON, "-m", "compileall", "-qq", "-j0", FOLDER / "venv/lib"]
    subprocess.run(compile_all, env=os.environ | {"PYTHONPYCACHEPREFIX": str(BYTECODE)}, check=False)
    shutil.rmtree(REFERENCES, ignore_errors=True)
    receipt.write_bytes(wanted)


def synchronize() -> None:
    with tempfile.TemporaryDirectory() as tools:
        env = {"UV_CACHE_DIR": f"{tools}/cache", **os.environ}
        env |= {"VKFFT_BACKEND": "opencl", "UV_SYSTEM_CERTS": "1", "UV_LINK_MODE": "copy"}

        def run(*command: str | Path) -> None:
            subprocess.run(command, env=env, stdout=sys.stderr, check=True)

        run(sys.executable, "-m", "venv", tools)
        run(f"{tools}/bin/pip", "install", "--quiet", INSTALLER)
        if not PYTHON.exists():
            run(sys.executable, "-m", "venv", "--clear", "--without-pip", FOLDER / "venv")
        run(f"{tools}/bin/uv", "pip", "sync", "--python", PYTHON, REQUIREMENTS)
