//! Builds and runs the programs in `examples/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, at, command, root, run, target_directory};
use crate::{clients, packages};

pub fn run_all() -> Result {
    let folder = target_directory()?.join("examples");
    prepare(&folder)?;
    let on_driver = |program: &Path| -> Result<Command> {
        let mut bulkhead = Command::new(target_directory()?.join("release/bulkhead"));
        bulkhead.args(["run", "--"]).arg(program).current_dir(&folder).env("BULKHEAD_STRICT", "1");
        Ok(bulkhead)
    };
    for program in ["saxpy.cl", "saxpy.spv"] {
        run(on_driver("./saxpy".as_ref())?.arg(program))?;
    }
    run(on_driver(&packages::python_environment("pyopencl", &[clients::PYOPENCL])?)?.arg("histogram.py"))?;
    packages::install(&[&["libopenmpi-dev", "openmpi-bin"]])?;
    run(command("mpicc -Wall -Wextra -Werror -o ranks")
        .arg(source("ranks.c"))
        .arg("-lOpenCL")
        .current_dir(&folder))?;
    let binding = "--allow-run-as-root --oversubscribe -n 2 --map-by numa --bind-to numa ./ranks";
    run(on_driver("mpirun".as_ref())?.args(binding.split(' ')))?;
    let mut cargo = on_driver("cargo".as_ref())?;
    cargo.args(["run", "--quiet", "--locked", "--target-dir", ".", "--manifest-path"]);
    run(cargo.arg(source("mandelbrot/Cargo.toml")))
}

fn source(name: &str) -> PathBuf {
    root().join("examples").join(name)
}

/// Fills a folder with the C example's executable, the Python one, and their kernels as source and SPIR-V.
pub fn prepare(folder: &Path) -> Result {
    at(folder, fs::create_dir_all(folder))?;
    let inside = |line: &str| run(command(line).current_dir(folder));
    for name in ["saxpy.c", "saxpy.cl", "histogram.py", "histogram.cl"] {
        at(&source(name), fs::copy(source(name), folder.join(name)))?;
    }
    inside("cc -Wall -Wextra -Werror saxpy.c -lOpenCL -o saxpy")?;
    for kernel in ["saxpy", "histogram"] {
        inside(&format!(
            "clang-15 -c -emit-llvm -target spir64 -O1 -Xclang -no-opaque-pointers {kernel}.cl"
        ))?;
        inside(&format!("llvm-spirv-15 {kernel}.bc -o {kernel}.spv"))?;
    }
    Ok(())
}
