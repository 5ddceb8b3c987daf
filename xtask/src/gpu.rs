//! Tests of the GPU device: of its PTX on any machine, and of everything on one with a GPU.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, output, run, target_directory};
use crate::{cases, packages, with_built_driver};

/// The tests whose results hold for any device, each with the filters that choose them.
const ON_A_GPU: [&str; 6] = [
    "bulkhead-icd --test api -- gpu:: buffers:: images:: il:: variables:: command_buffers::",
    "bulkhead-cuda --test gpu",
    "bulkhead-builtins --test kernels",
    "bulkhead-spmd --test kernels --test files",
    "bulkhead-accuracy",
    "bulkhead-stress --test seeds",
];

/// The variable for each of NVIDIA's assemblers, its wheel, and its folder there. The older is that of driver 530.
const ASSEMBLERS: [(&str, &str, &str); 2] = [
    ("TESTKIT_PTXAS", "nvidia-cuda-nvcc==13.0.88", "cu13"),
    ("TESTKIT_OLDEST_PTXAS", "nvidia-cuda-nvcc-cu12==12.1.105", "cuda_nvcc"),
];

fn install_assemblers() -> Result<[(&'static str, PathBuf); 2]> {
    let python = packages::python_environment("ptxas", &["--no-deps", ASSEMBLERS[0].1, ASSEMBLERS[1].1])?;
    let site = output(Command::new(python).args(["-c", "import site; print(site.getsitepackages()[0])"]));
    let site = PathBuf::from(site.unwrap_or_default().trim_end());
    Ok(ASSEMBLERS.map(|(variable, _, folder)| (variable, site.join(format!("nvidia/{folder}/bin/ptxas")))))
}

/// Runs tests, and then has `ptxas` check the PTX of every program that they have built.
pub fn with_ptx_of(tests: [Command; 2]) -> Result {
    let (assemblers, kept) = (install_assemblers()?, target_directory()?.join("test-programs"));
    _ = fs::remove_dir_all(&kept);
    fs::create_dir(&kept).map_err(|error| format!("cannot create {}: {error}", kept.display()))?;
    for mut tests in tests {
        run(tests.envs(assemblers.clone()).env("TESTKIT_KEEP_PROGRAMS", &kept))?;
    }
    let mut check =
        with_built_driver("cargo test --release --workspace --test ptx the_programs_of_the_other_tests");
    run(check.envs(assemblers).env("TESTKIT_KEPT_PROGRAMS", kept))
}

pub fn test() -> Result {
    for tests in ON_A_GPU {
        run(with_built_driver(&format!("cargo test --release --package {tests}"))
            .env("TESTKIT_DEVICE", "gpu"))?;
    }
    run(cases()?.args(["--device-type", "gpu"]))
}
