//! Runs Clang's front end on one file of the library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use crate::{Result, SOURCES};

static CLANG: LazyLock<PathBuf> = LazyLock::new(bulkhead_toolchain::clang);

const ARGUMENTS: &[&str] = &[
    "-cc1",
    "-triple=spir64-unknown-unknown",
    "-cl-std=CL3.0",
    // OpenCL C 1.2 has an overload for each address space where later versions have a generic one.
    "-D__opencl_c_named_address_space_builtins=1",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-ffp-contract=off",
    // Real kernels break the type-aliasing rules.
    "-relaxed-aliasing",
    // Without a level Clang forbids inlining. The passes are chosen in `chunks`.
    "-O2",
    "-disable-llvm-passes",
    "-discard-value-names",
    "-fno-ident",
    "-Wall",
    "-Wno-unused-function",
    "-ferror-limit",
    "5",
];

pub struct Clang {
    /// The declarations of all built-ins, precompiled. `-fdeclare-opencl-builtins` will not do: there,
    /// defining one overload hides the others.
    declarations: PathBuf,
    precompiled: OnceLock<std::result::Result<(), String>>,
}

impl Clang {
    pub fn new(out: &Path) -> Self {
        Self { declarations: out.join("opencl-c.pch"), precompiled: OnceLock::new() }
    }

    pub fn version() -> Result<Vec<u8>> {
        run(Command::new(&*CLANG).arg("--version"))
    }

    /// Unoptimised bitcode.
    pub fn compile(&self, source: &Path) -> Result<Vec<u8>> {
        self.precompiled.get_or_init(|| self.precompile().map_err(|error| error.to_string())).clone()?;
        run(Command::new(&*CLANG)
            .args(ARGUMENTS)
            .args(["-I", SOURCES, "-emit-llvm-bc", "-o", "-", "-include-pch"])
            .args([&self.declarations, source]))
    }

    fn precompile(&self) -> Result<()> {
        let resources = String::from_utf8(run(Command::new(&*CLANG).arg("-print-resource-dir"))?)?;
        let header = Path::new(resources.trim_end()).join("include/opencl-c.h");
        run(Command::new(&*CLANG)
            .args(ARGUMENTS)
            .args(["-w", "-x", "cl", "-emit-pch", "-o"])
            .args([&self.declarations, &header]))?;
        Ok(())
    }
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| format!("cannot run Clang: {error}"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("Clang failed ({}):\n{log}", output.status).into());
    }
    for line in log.lines() {
        println!("cargo::warning={line}");
    }
    Ok(output.stdout)
}
