//! Where LLVM is. `xtask` has this file too, so it uses only the standard library.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// As the `llvm-sys` crate names it.
pub const PREFIX: &str = "LLVM_SYS_221_PREFIX";
pub const ADVICE: &str = "Bulkhead needs LLVM 22, Clang 22 and SPIRV-Tools: \
    micromamba create -y -p ~/llvm -c conda-forge llvmdev=22 clangdev=22 gxx spirv-tools zlib zstd-static ocl-icd \
    && export LLVM_SYS_221_PREFIX=~/llvm";

pub fn llvm_config() -> Option<PathBuf> {
    let candidates = match env::var_os(PREFIX) {
        Some(prefix) => vec![PathBuf::from(prefix).join("bin/llvm-config")],
        None => vec!["llvm-config-22".into(), "llvm-config".into()],
    };
    let version = |program: &PathBuf| Command::new(program).arg("--version").output().ok();
    candidates
        .into_iter()
        .find(|program| version(program).is_some_and(|said| said.stdout.starts_with(b"22.")))
}
