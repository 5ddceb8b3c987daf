//! Tests of the GPU device: of its PTX on any machine, and of everything on one with a card.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, output, run, target_directory};
use crate::{cases, packages, with_built_driver};

/// The tests whose results hold for any device, each with the filters that choose them.
const ON_A_CARD: [&str; 5] = [
    "bulkhead-icd --test api -- gpu:: buffers:: images:: il::",
    "bulkhead-cuda --test card",
    "bulkhead-builtins --test kernels",
    "bulkhead-spmd --test kernels --test files",
    "bulkhead-accuracy",
];

/// Installs NVIDIA's assembler from its wheel.
fn ptxas() -> Result<PathBuf> {
    let python = packages::python_environment("ptxas", &["--no-deps", "nvidia-cuda-nvcc==13.0.88"])?;
    let folder = output(Command::new(python).args(["-c", "import site; print(site.getsitepackages()[0])"]));
    Ok(PathBuf::from(folder.unwrap_or_default().trim_end()).join("nvidia/cu13/bin/ptxas"))
}

/// Runs tests, and then has `ptxas` check the PTX of every program that they have built.
pub fn with_ptx_of(tests: [Command; 2]) -> Result {
    let (ptxas, kept) = (ptxas()?, target_directory()?.join("test-programs"));
    _ = fs::remove_dir_all(&kept);
    fs::create_dir(&kept).map_err(|error| format!("cannot create {}: {error}", kept.display()))?;
    for mut tests in tests {
        run(tests.env("TESTKIT_PTXAS", &ptxas).env("TESTKIT_KEEP_PROGRAMS", &kept))?;
    }
    let mut check =
        with_built_driver("cargo test --release --workspace --test ptx the_programs_of_the_other_tests");
    run(check.env("TESTKIT_PTXAS", ptxas).env("TESTKIT_KEPT_PROGRAMS", kept))
}

pub fn test() -> Result {
    for tests in ON_A_CARD {
        run(with_built_driver(&format!("cargo test --release --package {tests}"))
            .env("TESTKIT_DEVICE", "gpu"))?;
    }
    run(cases()?.args(["--device-type", "gpu"]))
}
