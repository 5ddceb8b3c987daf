//! Cross-builds the driver for aarch64, and tests it under QEMU with this machine's own worker.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, at, command, output, root, run, target_directory};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const C_COMPILER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
/// What the tests need of an arm64 system.
const GUEST_PACKAGES: &str = "libgomp1 ocl-icd-libopencl1 python3-numpy";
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
/// Each case starts Python, which takes seconds under QEMU, so only those run that add most to the tests above.
const CASES: &str = "seed_headers_1x|seed_spir_odd|argument_small_structs|host_rounding_mode";

pub fn test() -> Result {
    if !output(&mut command("rustup target list --installed")).is_some_and(|list| list.contains(TARGET)) {
        run(command("rustup target add").arg(TARGET))?;
    }
    let guest = guest_system()?;
    let cargo = |action: &str| -> Result<Command> {
        let mut cargo = on_guest(command(&format!("cargo {action} --release --target {TARGET}")), &guest)?;
        let setting = |name| format!("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{name}");
        cargo.env(setting("LINKER"), C_COMPILER).env(setting("RUNNER"), EMULATOR);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("-L{}", guest.join(GUEST_LIBRARIES).display()));
        Ok(cargo)
    };
    run(&mut cargo("build -p bulkhead-icd -p bulkhead-cli")?)?;
    for tests in TESTS {
        let skips = SKIPPED.iter().flat_map(|&(name, _)| ["--skip", name]);
        run(cargo(&format!("test --no-fail-fast {tests}"))?.arg("--").args(skips))?;
    }
    for (name, reason) in SKIPPED {
        println!("Skipped {name} because {reason}");
    }
    let library = target_directory()?.join(TARGET).join("release/libbulkhead.so");
    let mut cases = on_guest(Command::new(guest.join("python")), &guest)?;
    cases.arg(root().join("tests/cases/run")).args(["--only", CASES, "--timeout", "300"]);
    run(cases.env("OCL_ICD_VENDORS", &library).env("BULKHEAD_STRICT", "1"))?;
    println!("The aarch64 driver is {}", library.display());
    Ok(())
}

fn on_guest(mut command: Command, guest: &Path) -> Result<Command> {
    // Only an installation would make the links to these two.
    let libraries = format!("LD_LIBRARY_PATH=/{GUEST_LIBRARIES}/blas:/{GUEST_LIBRARIES}/lapack");
    command.env("QEMU_LD_PREFIX", guest).env("QEMU_SET_ENV", libraries);
    command.env("TESTKIT_BUILT", "1").env("TESTKIT_RUNNER", EMULATOR).env("TESTKIT_CC", C_COMPILER);
    command.env("BULKHEAD_COMPILER", target_directory()?.join("release/bulkhead-compiler"));
    Ok(command)
}

/// Unpacks Debian's arm64 packages in the target folder. The system's own lists of packages are not touched.
fn guest_system() -> Result<PathBuf> {
    let home = target_directory()?.join("arm64");
    let (guest, archives) = (home.join("root"), home.join("archives"));
    let (python, unpacked) = (guest.join("python"), home.join("packages"));
    if fs::read_to_string(&unpacked).is_ok_and(|packages| packages == GUEST_PACKAGES) {
        return Ok(guest);
    }
    for folder in [home.join("lists/partial"), archives.join("partial")] {
        at(&folder, fs::create_dir_all(&folder))?;
    }
    let apt = |action: &str| {
        let mut apt = command("apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64");
        for folder in ["Dir::State", "Dir::Cache"] {
            apt.arg("-o").arg(format!("{folder}={}", home.display()));
        }
        let options = "-o Dir::State::status=/dev/null -o Debug::NoLocking=1";
        run(apt.args(options.split(' ')).args(action.split(' ')))
    };
    apt("update")?;
    apt(&format!("install --yes --download-only --no-install-recommends {GUEST_PACKAGES}"))?;
    run(command("find . -name *.deb -exec dpkg-deb --extract {} ../root ;").current_dir(archives))?;
    // The script takes the interpreter's name, so that Python's children go through it too.
    let script = format!(
        "#!/bin/sh\nusr=$(dirname \"$0\")/usr\nPYTHONHOME=$usr exec {EMULATOR} -0 \"$0\" \"$usr/bin/python3\" \"$@\"\n"
    );
    at(&python, fs::write(&python, script))?;
    at(&python, fs::set_permissions(&python, fs::Permissions::from_mode(0o755)))?;
    // The cases write no bytecode, and each would compile these again.
    run(on_guest(Command::new(python), &guest)?
        .args(["-c", "import json, numpy, subprocess, tempfile, traceback"]))?;
    at(&unpacked, fs::write(&unpacked, GUEST_PACKAGES))?;
    Ok(guest)
}
