"""Intel's SYCL compiler and dpnp, in the folder that $SYCL names. Together they take about 6 GB."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FOLDER = Path(os.environ.get("SYCL") or HERE.parents[2] / "target/clients/sycl")
COMPILER = FOLDER / "icpx/bin/icpx"
PYTHON = FOLDER / "dpnp/bin/python"
# Without it, icpx's runtime lists only Intel's drivers.
ENVIRONMENT = {"SYCL_DEVICE_ALLOWLIST": "BackendName:opencl"}


def install() -> None:
    if not COMPILER.exists():
        if not shutil.which("micromamba"):
            sys.exit("cannot run: Intel's compiler comes from conda-forge, which takes micromamba")
        packages = ["dpcpp_impl_linux-64=2025.3.2", "gxx_linux-64=13"]
        subprocess.run(["micromamba", "create", "-y", "-p", FOLDER / "icpx", "-c", "conda-forge", *packages], check=True)
    if not any(FOLDER.glob("dpnp/lib/*/site-packages/dpnp")):
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "dpnp"], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "dpnp==0.20.0", "pytest"], check=True)


def build(source: Path, executable: Path, *flags: str) -> str:
    libraries = f"-Wl,-rpath,{FOLDER / 'icpx/lib'}"
    subprocess.run([COMPILER, "-fsycl", "-O2", "-w", *flags, source, "-o", executable, libraries], check=True)
    return str(executable)


def commands(prefix: str, program: list[str]) -> dict[str, list[str]]:
    """The command of each case, for a program that lists their names when it is given none."""
    names = subprocess.run(program, check=True, capture_output=True, text=True).stdout.split()
    return {f"{prefix}{name}": [*program, name] for name in names}


def programs(folder: Path, prefix: str, *flags: str) -> dict[str, list[str]]:
    return commands(prefix, [build(HERE / "programs.cpp", folder / prefix.strip("/_"), *flags)])


def array_operations(prefix: str) -> dict[str, list[str]]:
    return commands(prefix, [str(PYTHON), "-B", str(HERE / "arrays.py")])
