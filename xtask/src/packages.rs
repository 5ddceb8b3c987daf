//! Installs the Debian and Python packages that a chore needs and the machine lacks.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::llvm;
use crate::shell::{Result, command, output, run, target_directory};

const BUILD: &[&str] = &[
    "g++",
    "clang-22",
    "llvm-22-dev",
    "libclang-22-dev",
    "libzstd-dev",
    "zlib1g-dev",
    "spirv-tools",
    "ocl-icd-libopencl1",
];
pub const TEST: &[&str] =
    &["clang-15", "cvise", "llvm-22", "llvm-spirv-15", "ocl-icd-opencl-dev", "python3-numpy"];
pub const ARM: &[&str] = &["g++-aarch64-linux-gnu", "qemu-user"];
pub const BENCH: &[&str] = &["python3-numpy"];

/// Whether this system's packages have the names above.
fn is_debian_12() -> bool {
    fs::read_to_string("/etc/debian_version").is_ok_and(|version| version.starts_with("12."))
}

/// What the build needs, unless the user has brought an LLVM.
pub fn install_for_build() -> Result {
    if is_debian_12() && env::var_os(llvm::PREFIX).is_none() {
        install(&[BUILD])?;
    }
    llvm::llvm_config().map(drop).ok_or(llvm::ADVICE.into())
}

pub fn install(lists: &[&[&str]]) -> Result {
    let wanted = lists.concat();
    if wanted.is_empty() {
        return Ok(());
    } else if !is_debian_12() {
        eprintln!("note: this needs your system's equivalents of Debian's {}", wanted.join(" "));
        return Ok(());
    }
    let mut query = command("dpkg-query --show --showformat=${Package}=${db:Status-Status}\\n");
    let known = output(query.args(&wanted)).unwrap_or_default();
    let missing = missing(&wanted, &known);
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing missing packages: {}", missing.join(" "));
    let is_root = output(&mut command("id -u")).is_some_and(|id| id.trim() == "0");
    let sudo = if is_root { "" } else { "sudo " };
    let apt = |action| command(&format!("{sudo}env DEBIAN_FRONTEND=noninteractive apt-get -qq {action}"));
    // One unreachable source fails the update, though the others may well have what is needed.
    if let Err(why) = run(&mut apt("update")) {
        eprintln!("warning: {why}");
    }
    run(apt("install --yes --no-install-recommends").args(&missing))
        .map_err(|why| format!("{why}\nInstall these packages and try again: {}", missing.join(" ")))
}

/// Makes a Python environment with these packages in the target folder, and returns its interpreter.
pub fn python_environment(name: &str, requirements: &[&str]) -> Result<PathBuf> {
    let folder = target_directory()?.join("python").join(name);
    let interpreter = folder.join("bin/python");
    if !folder.join("bin/pip").exists() {
        install(&[&["python3-venv"]])?;
        run(command("/usr/bin/python3 -m venv").arg(folder))?;
    }
    run(Command::new(&interpreter).args(["-m", "pip", "install", "--quiet"]).args(requirements))?;
    Ok(interpreter)
}

fn missing<'a>(wanted: &[&'a str], known: &str) -> Vec<&'a str> {
    let is_installed =
        |package: &str| known.lines().any(|line| line.strip_suffix("=installed") == Some(package));
    wanted.iter().copied().filter(|package| !is_installed(package)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removed_and_unknown_packages_are_missing() {
        let known = "a=installed\nb=config-files\nc=not-installed\ndd=installed\n";
        assert_eq!(missing(&["a", "b", "c", "d"], known), ["b", "c", "d"]);
    }
}
