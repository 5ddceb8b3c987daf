//! Builds the driver, which `cargo test` does not, and points the ICD loader at it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// Set by whoever has built the driver already.
const BUILT: &str = "TESTKIT_BUILT";

/// The folder of the running test's profile, such as `target/debug`.
fn profile_directory() -> PathBuf {
    let test = env::current_exe().expect("the test's own path");
    test.ancestors().nth(2).expect("a test under target/PROFILE/deps").into()
}

/// A file that is built beside the library, such as `bulkhead-compiler`.
pub fn built_file(name: &str) -> PathBuf {
    install();
    profile_directory().join(name)
}

/// Makes the driver this process's only platform. Call it before any OpenCL function; `Device::open` does.
///
/// The driver gets `BULKHEAD_STRICT=1` and a cache under the target folder, unless a parent test has
/// already made these choices.
pub fn install() {
    static DONE: OnceLock<Result<(), String>> = OnceLock::new();
    if let Err(why) = DONE.get_or_init(set_up) {
        panic!("{why}");
    }
}

fn set_up() -> Result<(), String> {
    const INSTALLED: &str = "TESTKIT_INSTALLED";
    if env::var_os(INSTALLED).is_some() {
        return Ok(());
    }
    let directory = profile_directory();
    let other_driver = env::var_os("TESTKIT_ICD");
    if other_driver.is_none() && env::var_os(BUILT).is_none() {
        build(&directory)?;
    }
    // SAFETY: the only C code in a test that reads the environment is the loader and the driver, and
    // every thread passes through `install` before it calls them.
    unsafe {
        env::set_var("OCL_ICD_VENDORS", other_driver.unwrap_or(directory.join("libbulkhead.so").into()));
        env::set_var("XDG_CACHE_HOME", directory.join("test-cache"));
        env::set_var("BULKHEAD_STRICT", "1");
        env::set_var("BULKHEAD_GPU", if crate::is_on_gpu() { "1" } else { "0" });
        env::set_var(INSTALLED, "1");
    }
    Ok(())
}

fn build(directory: &Path) -> Result<(), String> {
    let profile = directory.file_name().and_then(|name| name.to_str()).filter(|name| *name != "debug");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "-p", "bulkhead-icd", "-p", "bulkhead-compiler"]);
    cargo.args(["--profile", profile.unwrap_or("dev"), "--target-dir"]).args(directory.parent());
    // These describe the test's package. Build scripts that watch them would run again.
    let is_the_tests = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_the_tests)) {
        cargo.env_remove(name);
    }
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().map_err(|error| error.to_string())?;
    let failure = || format!("cannot build the driver:\n{}", String::from_utf8_lossy(&output.stderr));
    output.status.success().then_some(()).ok_or_else(failure)
}
