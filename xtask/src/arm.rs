//! Cross-builds the driver for aarch64, and tests it under QEMU.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, at, root, run, target_directory};
use crate::target::Target;
use crate::{foreign, package};

const EMULATOR: &str = "qemu-aarch64";
const GUEST_LIBRARIES: &str = "usr/lib/aarch64-linux-gnu";

const TESTS: [&str; 2] = [
    "-p bulkhead-backend -p bulkhead-cpu -p bulkhead-icd -p bulkhead-stress -p bulkhead-accuracy --tests",
    "-p bulkhead-cpu --test built_ins --test vectoriser --test vectoriser_files",
];
/// The tests that the emulator cannot run, and why.
const SKIPPED: [(&str, &str); 4] = [
    ("a_forked_child_works_while_its_parent_has_work_in_flight", NO_THREAD_AFTER_FORK),
    ("a_forked_child_gets_its_own_callbacks", NO_THREAD_AFTER_FORK),
    ("memory_limit::", "QEMU ignores a limit on the address space"),
    ("gpu::", "the mocks of CUDA are libraries for this machine"),
];
const NO_THREAD_AFTER_FORK: &str = "QEMU 7.2 fails an assertion when a forked child starts a thread";
/// These run on the tarball, with its own worker. Each starts Python, which takes seconds under QEMU, so only those run that add most to the tests above.
const CASES: &str = "seed_headers_1x|seed_spir_odd|argument_small_structs|host_rounding_mode";

pub fn test() -> Result {
    let (target, guest) = (Target::new("aarch64")?, foreign::arm64_root()?);
    let cargo = |action: &str| -> Result<Command> {
        let mut cargo = on_guest(target.cargo(action)?, &guest)?;
        cargo.env(target.setting("RUNNER"), EMULATOR).env("TESTKIT_CC", target.c_compiler());
        Ok(cargo)
    };
    let package = package::unpacked_tarball(&target, &guest.with_file_name("package"))?.join("lib/bulkhead");
    for tests in TESTS {
        let skips = SKIPPED.iter().flat_map(|&(name, _)| ["--skip", name]);
        run(cargo(&format!("test --no-fail-fast {tests}"))?.arg("--").args(skips))?;
    }
    for (name, reason) in SKIPPED {
        println!("Skipped {name} because {reason}");
    }
    let python = emulated(
        &guest.join("python"),
        "PYTHONHOME=$QEMU_LD_PREFIX/usr",
        "-0 \"$0\" \"$QEMU_LD_PREFIX/usr/bin/python3\"",
    )?;
    // The cases write no bytecode, and each would compile these again.
    run(on_guest(Command::new(&python), &guest)?
        .args(["-c", "import json, numpy, subprocess, tempfile, traceback"]))?;
    // A worker has no environment, so its script finds all by its own path.
    let own = "-L \"${0%/*}/../../../root\" \"${0%/*}/bulkhead-compiler\"";
    let worker = emulated(&package.join("emulated-compiler"), "", own)?;
    let mut cases = on_guest(Command::new(python), &guest)?;
    cases.arg(root().join("tests/cases/run")).args(["--only", CASES, "--timeout", "300"]);
    cases.env("OCL_ICD_VENDORS", package.join("libbulkhead.so")).env("BULKHEAD_COMPILER", worker);
    run(cases.env("BULKHEAD_LIMIT_TIME", "200s").env("BULKHEAD_STRICT", "1"))
}

/// Writes a script that stands for an emulated program, since no other can start one.
fn emulated(script: &Path, variables: &str, words: &str) -> Result<PathBuf> {
    at(script, fs::write(script, format!("#!/bin/sh\n{variables} exec {EMULATOR} {words} \"$@\"\n")))?;
    at(script, fs::set_permissions(script, fs::Permissions::from_mode(0o755)))?;
    Ok(script.into())
}

/// Most tests use this machine's own worker, which is many times faster than an emulated one.
fn on_guest(mut command: Command, guest: &Path) -> Result<Command> {
    // Only an installation would make the links to these two.
    let libraries = format!("LD_LIBRARY_PATH=/{GUEST_LIBRARIES}/blas:/{GUEST_LIBRARIES}/lapack");
    command.env("QEMU_LD_PREFIX", guest).env("QEMU_SET_ENV", libraries);
    command.env("TESTKIT_BUILT", "1").env("TESTKIT_RUNNER", EMULATOR);
    command.env("BULKHEAD_COMPILER", target_directory()?.join("release/bulkhead-compiler"));
    Ok(command)
}
