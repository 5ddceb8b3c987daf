//! Tries each package as a new user would: away from the checkout, and with no tool or setting in sight.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use crate::foreign::GLIBC;
use crate::shell::{Result, at, command, fresh_folder, output, run};
use crate::target::Target;
use crate::{examples, packages};

pub fn try_all(target: &Target, folder: &Path) -> Result {
    packages::install(&[packages::TEST])?;
    let home = Home(env::temp_dir().join(format!("bulkhead's trial {}", process::id())));
    fresh_folder(&home.0)?;
    examples::prepare(&home.0)?;

    run(command("tar --extract --file")
        .arg(package(folder, &format!("{}-linux.tar.gz", target.architecture))?)
        .current_dir(&home.0))?;
    home.try_command(&format!("{}/bin/bulkhead", super::tarball_name(target)))?;

    // Unpacked, not installed: a test leaves the system alone.
    run(command("dpkg-deb --extract")
        .arg(package(folder, if target.architecture == "aarch64" { "arm64.deb" } else { "amd64.deb" })?)
        .arg(home.0.join("deb")))?;
    home.try_command("deb/usr/bin/bulkhead")?;
    let entry = home.0.join("deb/etc/OpenCL/vendors/bulkhead.icd");
    let library = home.0.join(format!("deb{}", at(&entry, fs::read_to_string(&entry))?.trim()));
    run(home.start("saxpy").arg("saxpy.cl").env("OCL_ICD_VENDORS", library))?;

    let wheel = package(folder, &format!("{}.whl", target.architecture))?;
    if target.old_root.is_some() {
        audit(&wheel)?;
    }
    run(command("/usr/bin/python3 -m venv").arg(home.0.join("python")))?;
    let mut pip = Command::new(home.0.join("python/bin/python"));
    run(pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]).arg(&wheel))?;
    for program in ["histogram.cl", "histogram.spv"] {
        run(home.start("python/bin/python").args(["histogram.py", program]))?;
    }
    home.try_command("python/bin/bulkhead")
}

/// The wheel holds the same programs as the other packages.
fn audit(wheel: &Path) -> Result {
    let mut auditor = Command::new(packages::python_environment("auditwheel", &["auditwheel==6.4.2"])?);
    let report = output(auditor.args(["-m", "auditwheel", "show"]).arg(wheel)).unwrap_or_default();
    let minor = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
    match report.split("\"manylinux_2_").nth(1).and_then(minor) {
        Some(needed) if Some(needed) <= minor(&GLIBC[2..]) && report.contains("consistent") => Ok(()),
        _ => Err(format!("the wheel does not keep to glibc {GLIBC}:\n{report}")),
    }
}

/// The newest file of this kind.
fn package(folder: &Path, ending: &str) -> Result<PathBuf> {
    let files = at(folder, fs::read_dir(folder))?.flatten().map(|entry| entry.path());
    let files = files.filter(|file| file.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()));
    let newest = files.max_by_key(|file| file.metadata().and_then(|status| status.modified()).ok());
    newest.ok_or_else(|| format!("no .{ending} file was made"))
}

/// Removed when it is dropped.
struct Home(PathBuf);

impl Home {
    fn start(&self, program: &str) -> Command {
        let mut command = Command::new(self.0.join(program));
        command.current_dir(&self.0).env_clear().env("HOME", &self.0).env("PATH", "/nowhere");
        command
    }

    fn try_command(&self, bulkhead: &str) -> Result {
        run(self.start(bulkhead).args(["build", "saxpy.cl", "-o", "saxpy.bin"]))?;
        for program in ["saxpy.cl", "saxpy.spv", "saxpy.bin"] {
            run(self.start(bulkhead).args(["run", "--", "./saxpy", program]))?;
        }
        // The next package has to compile for itself.
        fresh_folder(&self.0.join(".cache"))
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
