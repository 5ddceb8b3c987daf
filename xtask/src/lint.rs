//! Formatting, lints, and the rule that one crate talks to the system.

use std::fs;
use std::process::Command;

use crate::packages;
use crate::shell::{Result, at, command, output, root, run};

pub fn run_all() -> Result {
    packages::install_for_build()?;
    only_os_uses_libc()?;
    run(&mut command("cargo fmt --all --check"))?;
    run(&mut command("cargo fmt --check --manifest-path examples/mandelbrot/Cargo.toml"))?;
    run(&mut command("cargo clippy --workspace --all-targets -- -D warnings"))?;
    let tools = packages::python_environment("lint", &["ruff==0.17.8", "mypy==2.5.0", "numpy==2.4.6"])?;
    for check in [
        "ruff check .",
        "mypy --disallow-untyped-defs --ignore-missing-imports bench",
        "mypy --disallow-untyped-defs --ignore-missing-imports examples packaging tests/clients/sycl",
    ] {
        run(Command::new(&tools).arg("-m").args(check.split(' ')).current_dir(root()))?;
    }
    Ok(())
}

/// Crates that are never shipped.
const FOR_TESTS: [&str; 3] = ["accuracy", "stress", "testkit"];
const SYSTEM_CRATES: [&str; 3] = ["libc", "nix", "rustix"];

/// Tests may use it as a development dependency.
fn only_os_uses_libc() -> Result {
    let crates = root().join("crates");
    for name in
        at(&crates, fs::read_dir(&crates))?.flatten().filter_map(|entry| entry.file_name().into_string().ok())
    {
        if name != "os" && !FOR_TESTS.contains(&name.as_str()) {
            let tree =
                format!("cargo tree -p bulkhead-{name} --edges=normal --target=all --depth=1 --prefix=none");
            check_dependencies(&name, &output(&mut command(&tree)).unwrap_or_default())?;
        }
    }
    Ok(())
}

fn check_dependencies(name: &str, tree: &str) -> Result {
    let mut names = tree.lines().filter_map(|line| line.split(' ').next());
    names.next().ok_or_else(|| format!("cannot list what crates/{name} depends on"))?;
    match names.find(|dependency| SYSTEM_CRATES.contains(dependency)) {
        Some(found) => Err(format!("crates/{name} uses {found}, which only crates/os may")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libc_is_refused_and_so_is_a_listing_that_failed() {
        let trees = ["bulkhead-cpu v0.1.0\nlibc v0.2.1\n", "", "bulkhead-cpu v0.1.0\nlibloading v0.8.0\n"];
        assert_eq!(trees.map(|tree| check_dependencies("cpu", tree).is_ok()), [false, false, true]);
    }
}
