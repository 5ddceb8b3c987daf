//! Tests of the GPU device: on a GPU if `TESTKIT_DEVICE` is `gpu`, and otherwise on mocks of NVIDIA's libraries.

use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs, thread};

use crate::{built_file, in_child};

const MOCKS: [(&str, &str); 2] = [
    ("libcuda.so.1", include_str!("../mock/cuda.c")),
    ("libnvidia-ptxjitcompiler.so.1", include_str!("../mock/assembler.c")),
];

/// Whether [`crate::Device::open`] gives a GPU.
pub fn is_on_gpu() -> bool {
    env::var_os("TESTKIT_DEVICE").is_some_and(|device| device == "gpu")
}

/// Builds the mocks into a folder, for `LD_LIBRARY_PATH`. Their assembler runs the `ptxas` that is given.
pub fn build_mocks(folder: &Path, ptxas: Option<&Path>) {
    fs::create_dir_all(folder).expect("a folder for the mocks");
    // Tests in other processes may be using what is there.
    let draft = folder.join(process::id().to_string());
    for (name, source) in MOCKS {
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-x", "c", "-", "-o"]).arg(&draft).stdin(Stdio::piped());
        let mut compiler = compiler.spawn().expect("a C compiler");
        compiler.stdin.take().expect("a pipe").write_all(source.as_bytes()).expect("room in the pipe");
        assert!(compiler.wait().is_ok_and(|status| status.success()), "cannot build the mock of {name}");
        fs::rename(&draft, folder.join(name)).expect("a writable folder");
    }
    if let Some(ptxas) = ptxas {
        std::os::unix::fs::symlink(ptxas, &draft).expect("a writable folder");
        fs::rename(&draft, folder.join("ptxas")).expect("a writable folder");
    }
}

/// The variables that give a child the mocks, whose empty code must not reach the cache.
pub fn mock_environment() -> [(&'static str, &'static str); 4] {
    const BUILT: &str = "TESTKIT_MOCKS";
    static SEARCHED: LazyLock<String> = LazyLock::new(|| {
        env::var(BUILT).unwrap_or_else(|_| {
            let folder = built_file("mock-cuda");
            build_mocks(&folder, None);
            format!("{}:{}", folder.display(), env::var("LD_LIBRARY_PATH").unwrap_or_default())
        })
    });
    [("LD_LIBRARY_PATH", &SEARCHED), (BUILT, &SEARCHED), ("BULKHEAD_CACHE", "0"), ("BULKHEAD_GPU", "1")]
}

/// Runs `body` in a child that has GPUs, real or not. Its only kernel is the one that `mock/cuda.c` names.
#[track_caller]
pub fn with_gpus(body: impl FnOnce()) {
    if is_on_gpu() { in_child(&[], body) } else { in_child(&mock_environment(), body) }
}

/// Stores a program in the folder that `TESTKIT_KEEP_PROGRAMS` names, for the test of the PTX of all test kernels.
pub fn keep_for_ptxas(binary: impl FnOnce() -> Vec<u8>) {
    if let Some(folder) = env::var_os("TESTKIT_KEEP_PROGRAMS") {
        let (binary, mut hasher) = (binary(), DefaultHasher::new());
        hasher.write(&binary);
        let name = format!("{}-{:x}.bin", thread::current().name().unwrap_or_default(), hasher.finish());
        fs::write(Path::new(&folder).join(name), binary).expect("a folder for programs");
    }
}
