//! Installs real applications, and runs their tests on the built driver.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::packages;
use crate::shell::{Result, at, fresh_folder, library, python, run, target_directory};

pub const PYOPENCL: &str = "pyopencl==2026.1.5";

/// Each runner in `tests/clients`, and its Debian packages.
const CLIENTS: &[(&str, &[&str])] = &[
    ("clblas", &["python3-pyopencl"]),
    ("clblast", &["clblast-tests"]),
    ("clfft", &["libclfft2", "python3-pyopencl"]),
    ("darktable", &["darktable", "python3-numpy"]),
    ("ffmpeg", &["ffmpeg"]),
    ("hashcat", &["hashcat"]),
    ("opencv", &["python3-opencv"]),
    ("piglit", &["piglit"]),
    ("pygpu", &["python3-pygpu", "python3-pytest", "python3-scipy", "libclblast-dev", "ocl-icd-opencl-dev"]),
    ("pyopencl", &[]),
    ("sycl", &[]),
];

/// `words` are a client's name and its runner's options.
pub fn check(words: &[OsString]) -> Result {
    let named = CLIENTS.iter().find(|(name, _)| words.first().is_some_and(|word| word == name));
    let Some((name, packages)) = named else {
        let names: Vec<_> = CLIENTS.iter().map(|(name, _)| *name).collect();
        return Err(format!("name a client: {}", names.join(", ")));
    };
    packages::install(&[packages])?;

    // Every ICD loader takes a folder, and PyOpenCL brings its own.
    let home = target_directory()?.join("clients");
    let (vendors, cache) = (home.join("vendors"), home.join(format!("cache-{name}")));
    let entry = [library()?.as_os_str().as_encoded_bytes(), b"\n"].concat();
    [&vendors, &cache].into_iter().try_for_each(|folder| fresh_folder(folder))?;
    at(&vendors, fs::write(vendors.join("bulkhead.icd"), entry))?;

    let mut runner = python(&format!("tests/clients/run-{name}"));
    if *name == "pyopencl" {
        install_pyopencl(&home, &mut runner)?;
    }
    run(runner.args(&words[1..]).env("OCL_ICD_VENDORS", vendors).env("XDG_CACHE_HOME", cache))
}

/// Its tests ship only with its source, so this takes the wheel and the source of one release.
fn install_pyopencl(home: &Path, runner: &mut Command) -> Result {
    let source = PYOPENCL.replace("==", "-");
    let interpreter = packages::python_environment("pyopencl", &[PYOPENCL, "pytest", "mako"])?;
    let tests = home.join(&source).join("test");
    if !tests.is_dir() {
        let download = ["-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "pyopencl", PYOPENCL];
        run(Command::new(&interpreter).args(download).current_dir(home))?;
        run(Command::new("tar").arg("xf").arg(format!("{source}.tar.gz")).current_dir(home))?;
    }
    runner.arg("--python").arg(interpreter).arg("--tests").arg(tests);
    Ok(())
}
