"""Builds the driver for the wheel, whether pip was started by `cargo xtask package` or by a user."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The ICD loader in PyOpenCL's wheels reads .icd files here, and finds the libraries that they name here too.
DRIVERS = "pyopencl/.libs"


class DriverHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # `cargo xtask package wheel` has built the files already, for other machines too.
        tree = Path(os.environ.get("WHEEL_TREE") or self.build_for_this_machine())
        build_data["force_include"] |= {
            str(tree / "lib" / "bulkhead"): DRIVERS,
            "packaging/wheel.icd": f"{DRIVERS}/bulkhead.icd",
            str(tree / "share" / "doc" / "bulkhead" / "licences"): "bulkhead_opencl/licences",
        }
        build_data["tag"] = "py3-none-" + os.environ.get("WHEEL_PLATFORM", f"linux_{platform.machine()}")
        build_data["pure_python"] = False

    def build_for_this_machine(self) -> Path:
        if not shutil.which("cargo"):
            raise RuntimeError("building Bulkhead needs Rust, and cargo is not on the path")
        subprocess.run(["cargo", "xtask", "package", "tree"], cwd=self.root, check=True)
        metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=self.root)
        return Path(json.loads(metadata)["target_directory"]) / "release" / "tree"
