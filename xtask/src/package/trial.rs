//! Tries each package as a new user would: away from the checkout, and with no tool or setting in sight.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use crate::shell::{Result, at, command, fresh_folder, run};
use crate::{examples, packages};

pub fn try_all(folder: &Path) -> Result {
    packages::install(&[packages::TEST])?;
    let home = Home(env::temp_dir().join(format!("bulkhead's trial {}", process::id())));
    fresh_folder(&home.0)?;
    examples::prepare(&home.0)?;

    run(command("tar --extract --file").arg(package(folder, "tar.gz")?).current_dir(&home.0))?;
    home.try_command(&format!("{}/bin/bulkhead", super::tarball_name()))?;

    // Unpacked, not installed: a test leaves the system alone.
    run(command("dpkg-deb --extract").arg(package(folder, "deb")?).arg(home.0.join("deb")))?;
    home.try_command("deb/usr/bin/bulkhead")?;
    let entry = home.0.join("deb/etc/OpenCL/vendors/bulkhead.icd");
    let library = home.0.join(format!("deb{}", at(&entry, fs::read_to_string(&entry))?.trim()));
    run(home.start("saxpy").arg("saxpy.cl").env("OCL_ICD_VENDORS", library))?;

    run(command("/usr/bin/python3 -m venv").arg(home.0.join("python")))?;
    let mut pip = Command::new(home.0.join("python/bin/python"));
    run(pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]).arg(package(folder, "whl")?))?;
    for program in ["histogram.cl", "histogram.spv"] {
        run(home.start("python/bin/python").args(["histogram.py", program]))?;
    }
    home.try_command("python/bin/bulkhead")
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
