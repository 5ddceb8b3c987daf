use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bulkhead_builder::{Builder, Built, Error, Generated, Source};
use bulkhead_protocol::code::{Isa, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_settings::Settings;
use bulkhead_testkit::{Device, Program, built_file};

/// Define `SCALE`.
pub const AFFINE: &str =
    "kernel void k(global uint *v) { v[get_global_id(0)] = v[get_global_id(0)] * SCALE + 1; }";

/// A directory that stands for a user's home.
pub struct Home(tempfile::TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn files(&self, directory: &str) -> Vec<PathBuf> {
        files_in(&self.path(directory))
    }

    pub fn settings(&self, variables: &[(&str, &str)]) -> Settings {
        let settings = Settings::read(|name| match variables.iter().find(|variable| variable.0 == name) {
            Some((_, value)) => Some(OsString::from(value)),
            None if name == "BULKHEAD_COMPILER" => Some(built_file("bulkhead-compiler").into()),
            None if name == "BULKHEAD_CACHE_DIR" || name == "TMPDIR" => Some(self.0.path().into()),
            None => None,
        });
        assert_eq!(settings.complaints, [""; 0]);
        settings
    }

    pub fn builder(&self, variables: &[(&str, &str)]) -> Builder {
        Builder::new(self.settings(variables))
    }
}

pub fn files_in(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(directory).into_iter().flatten().map(|found| found.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn build(builder: &Builder, text: &str, options: &str) -> Result<Built, Error> {
    builder.build(Source::new(text.as_bytes()), options.as_bytes())
}

pub fn build_affine(builder: &Builder, scale: u32) -> Built {
    build(builder, AFFINE, &format!("-DSCALE={scale}")).unwrap()
}

pub fn generate(builder: &Builder, built: &Built) -> Result<Generated, Error> {
    builder.generate(&built.binary, &EntryPoint::Kernel("k".into()), Isa::Sse42, &Variant::default())
}

#[track_caller]
pub fn assert_mentions(log: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| log.contains(phrase)), "expected {phrases:?} in:\n{log}");
}

#[track_caller]
pub fn run_affine(device: &Device, program: &Program, scale: u32) -> bulkhead_testkit::Result<()> {
    let values = device.buffer(&(0..37).collect::<Vec<u32>>());
    program.launch("k", &[37], &[], &[&values])?;
    assert_eq!(values.read(), (0..37).map(|value| value * scale + 1).collect::<Vec<_>>());
    Ok(())
}

#[track_caller]
pub fn check_affine(device: &Device, scale: u32) {
    run_affine(device, &device.build(AFFINE, &format!("-DSCALE={scale}")).unwrap(), scale).unwrap();
}

/// The state letter and the parent of a process.
pub fn process_status(id: i32) -> Option<(char, u32)> {
    let status = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, fields.next()?.parse().ok()?))
}

/// The children of this process, zombies included. Only a test in a process of its own knows them all.
pub fn children() -> Vec<i32> {
    let ids =
        fs::read_dir("/proc").unwrap().filter_map(|found| found.ok()?.file_name().to_str()?.parse().ok());
    ids.filter(|id| process_status(*id).is_some_and(|(_, parent)| parent == std::process::id())).collect()
}

pub fn signal(id: i32, signal: i32) {
    // SAFETY: the call takes no memory.
    assert_eq!(unsafe { libc::kill(id, signal) }, 0);
}

/// The bound only keeps a failing test from hanging.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// Runs `body` in a forked child, and returns the child's id. The child exits with 0 unless it panics.
pub fn fork(body: impl FnOnce()) -> i32 {
    // SAFETY: callers are alone in their process, and the child never returns into the test harness.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).is_err().into()),
            child => child,
        }
    }
}

pub fn wait(child: i32) -> i32 {
    let mut status = -1;
    // SAFETY: the call writes only to `status`.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    status
}
