//! Crash reports: one file that holds all that it takes to make the compiler fail again, on any machine.

mod format;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bulkhead_os::files::create_private_directory;
use bulkhead_protocol::job::ModuleKind;
use bulkhead_protocol::memory::{self, OutOfMemory};
use bulkhead_settings::{BuildLimits, Settings};

use crate::cache::{Key, identify};
use crate::input::Origin;
use crate::target::Target;
use crate::worker::{Cause, Failure};
use crate::{Binary, files};

const EXTENSION: &str = "report";
/// The older ones in a directory are removed.
const MAX_REPORTS: usize = 50;

#[derive(Clone, Debug)]
pub struct Report {
    pub symptom: Symptom,
    /// Bulkhead's release, its compiler's identity and the system.
    pub versions: String,
    pub(crate) origin: Origin,
    pub(crate) output: ModuleKind,
    /// The attempt that failed, if the program itself was built.
    pub(crate) target: Option<Target>,
    /// The executable of that attempt, unless the input has been changed since.
    pub(crate) executable: Option<Binary>,
    pub(crate) limits: BuildLimits,
    /// The rules of `BULKHEAD_INJECT_FAULT` that caused the failure.
    pub(crate) injected: String,
}

/// How the compiler failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symptom {
    /// `crash`, `error`, `garbage`, `time`, `hang` or `memory`.
    pub cause: String,
    pub stage: String,
    /// The line that the build log has.
    pub summary: String,
    /// The compiler's last words and its backtrace.
    pub detail: String,
}

impl Symptom {
    pub(crate) fn of(failure: &Failure) -> Self {
        let stage = failure.stage.clone().unwrap_or_default();
        Self {
            cause: failure.cause.name().into(),
            stage,
            summary: failure.to_string(),
            detail: failure.detail.clone(),
        }
    }

    /// Whether two failures look like one bug, though they came from different inputs.
    pub fn resembles(&self, other: &Self) -> bool {
        (&self.cause, &self.stage, self.gist()) == (&other.cause, &other.stage, other.gist())
    }

    /// The first words of the message, up to where it starts to quote the program, and without its numbers.
    fn gist(&self) -> String {
        let line = self.detail.lines().next().unwrap_or_default();
        let wording = line.split(['%', '@', '\'', '`', '"', '=']).next().unwrap_or_default();
        wording.chars().filter(char::is_ascii_alphabetic).take(80).collect()
    }
}

impl Report {
    /// Writes a report on a failure, and returns the line for the build log that says where it is.
    pub(crate) fn file(
        (settings, compiler): (&Settings, &Path),
        failure: &Failure,
        origin: Result<Origin, OutOfMemory>,
        output: ModuleKind,
        kernel: Option<(Binary, Target)>,
    ) -> String {
        if matches!(failure.cause, Cause::NotStarted(_)) {
            return "note: `bulkhead doctor` checks the installation\n".into();
        }
        let executable_bytes = kernel.as_ref().map_or(0, |kernel| kernel.0.export().len());
        let origin = match origin.and_then(|origin| with_files(origin, executable_bytes)) {
            Ok(origin) => origin,
            Err(error) => return format!("note: no crash report could be written: {error}\n"),
        };
        let symptom = Symptom::of(failure);
        let injected = settings.injection.rules_for(&symptom.cause, &symptom.stage);
        let (executable, target) = kernel.unzip();
        let versions = versions(compiler);
        let report =
            Self { symptom, versions, origin, output, target, executable, limits: settings.limits, injected };
        let mut complaint = String::new();
        for directory in &settings.report_directories {
            match report.save_in(directory) {
                Ok(path) => {
                    return format!("note: `bulkhead replay` repeats this failure from {}\n", path.display());
                }
                Err(error) => complaint = format!("{}: {error}", directory.display()),
            }
        }
        format!("note: no crash report could be written: {complaint}\n")
    }

    fn save_in(&self, directory: &Path) -> io::Result<PathBuf> {
        create_private_directory(directory)?;
        // A failure that repeats replaces its report, although the addresses in its backtrace differ.
        let symptom = Symptom { detail: String::new(), ..self.symptom.clone() };
        let steady = Self { symptom, executable: None, ..self.clone() }.to_bytes();
        let key = Key::of(blake3::hash(&steady).as_bytes()).ok_or(io::ErrorKind::InvalidData)?;
        let path = directory.join(format!("bulkhead-{key:.16}.{EXTENSION}"));
        files::replace(&path, &self.to_bytes())?;
        remove_old_reports(directory);
        Ok(path)
    }
}

/// Adds the files that the build read, and checks that there is room to write the report.
fn with_files(mut origin: Origin, executable_bytes: usize) -> Result<Origin, OutOfMemory> {
    let size = |origin: &Origin| origin.units.iter().map(|unit| unit.size()).sum::<usize>();
    memory::check_room(size(&origin))?;
    for unit in origin.units.iter_mut().map(Arc::make_mut) {
        let paths = std::mem::take(&mut unit.paths).into_iter();
        unit.disk =
            Some(paths.filter_map(|path| files::read_include(&path).map(|text| (path, text))).collect());
    }
    // It is written twice, into buffers that double as they grow.
    memory::check_room(5 * (size(&origin) + executable_bytes))?;
    Ok(origin)
}

fn versions(compiler: &Path) -> String {
    let identity =
        identify(compiler).map(|identity| blake3::Hash::from(identity).to_hex()).unwrap_or_default();
    let (release, machine) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    format!(
        "Bulkhead {release}, compiler {identity:.16}, {} on {machine}",
        bulkhead_os::machine::system_version()
    )
}

/// Touches only files that are named as `save_in` names them: the user may keep others there.
fn remove_old_reports(directory: &Path) {
    let dated = |found: fs::DirEntry| {
        let name = found.file_name().into_string().ok()?;
        let key = name.strip_prefix("bulkhead-")?.strip_suffix(EXTENSION)?.strip_suffix('.')?;
        u64::from_str_radix(key, 16).ok().filter(|_| key.len() == 16)?;
        Some((found.metadata().ok()?.modified().ok()?, found.path()))
    };
    let mut reports: Vec<_> =
        fs::read_dir(directory).into_iter().flatten().flatten().filter_map(dated).collect();
    reports.sort_unstable();
    reports.iter().rev().skip(MAX_REPORTS).for_each(|(_, path)| _ = fs::remove_file(path));
}
