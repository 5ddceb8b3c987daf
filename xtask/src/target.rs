//! Builds for other machines: for an old glibc, and perhaps for another architecture.

use std::env::consts::ARCH;
use std::path::PathBuf;
use std::process::Command;

use crate::foreign::{self, GLIBC};
use crate::packages;
use crate::shell::{Result, command, output, run, target_directory};

pub struct Target {
    pub architecture: &'static str,
    /// Holds the C library that it is linked against, unless that is this machine's.
    pub old_root: Option<PathBuf>,
}

pub fn add_to_rust(triple: &str) -> Result {
    match output(&mut command("rustup target list --installed")).is_none_or(|list| list.contains(triple)) {
        true => Ok(()),
        false => run(command("rustup target add").arg(triple)),
    }
}

impl Target {
    pub fn new(architecture: &'static str) -> Result<Self> {
        let target = Self { architecture, old_root: foreign::old_root(architecture)? };
        if target.old_root.is_none() {
            eprintln!(
                "warning: this build needs this machine's glibc. With micromamba installed, {GLIBC} would do."
            );
        }
        if target.is_foreign() {
            packages::install(&[packages::ARM])?;
            add_to_rust(&target.triple())?;
        }
        Ok(target)
    }

    pub fn is_foreign(&self) -> bool {
        self.architecture != ARCH
    }

    pub fn triple(&self) -> String {
        format!("{}-unknown-linux-gnu", self.architecture)
    }

    pub fn c_compiler(&self) -> String {
        if self.is_foreign() { format!("{}-linux-gnu-gcc", self.architecture) } else { "cc".into() }
    }

    /// Where its programs appear.
    pub fn directory(&self) -> Result<PathBuf> {
        Ok(target_directory()?.join(self.triple()).join("release"))
    }

    /// The name of one of Cargo's settings for it.
    pub fn setting(&self, name: &str) -> String {
        format!("CARGO_TARGET_{}_{name}", self.triple().to_uppercase().replace('-', "_"))
    }

    pub fn cargo(&self, action: &str) -> Result<Command> {
        let mut cargo = command(&format!("cargo {action} --release --target {}", self.triple()));
        let mut words = Vec::new();
        if let Some(root) = &self.old_root {
            let stand_ins = target_directory()?.join(format!("old-{}/old_glibc.o", self.architecture));
            let compile = format!(
                "{} -O2 -fPIC -fvisibility=hidden -ffunction-sections -c packaging/old_glibc.c -o",
                self.c_compiler()
            );
            run(command(&compile).arg(&stand_ins))?;
            let root = root.display();
            words.extend([
                format!("--sysroot={root}"),
                format!("-B{root}/usr/lib64"),
                format!("-L{root}/usr/lib64"),
            ]);
            // The compiler's `libgcc_s` is made for a later glibc than the one that the program will find.
            words.extend(["-Wl,--allow-shlib-undefined".into(), stand_ins.display().to_string()]);
        }
        if self.is_foreign() {
            let root = foreign::arm64_root()?;
            words.push(format!("-L{}/usr/lib/{}-linux-gnu", root.display(), self.architecture));
            cargo.env("TARGET_ROOT", root).env(self.setting("LINKER"), self.c_compiler());
        }
        let flags = Vec::from_iter(words.iter().map(|word| format!("-Clink-arg={word}")));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(cargo)
    }

    pub fn build(&self) -> Result {
        run(&mut self.cargo("build -p bulkhead-icd -p bulkhead-cli -p bulkhead-compiler")?)
    }
}
