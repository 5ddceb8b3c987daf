//! `bulkhead reduce`: C-Vise shrinks source and llvm-reduce shrinks IR, with this command as their test.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bulkhead_builder::report::Report;
use bulkhead_builder::{Binary, Replayed, SourceFile};
use bulkhead_settings::Settings;
use serde_json::json;

use crate::outcome::{Outcome, Result, Status, at, count, read, write};
use crate::program;
use crate::replay::load;

/// The names under which each reducer may be installed, and its Debian package.
pub const C_VISE: (&[&str], &str) = (&["cvise"], "cvise");
pub const LLVM_REDUCE: (&[&str], &str) = (&["llvm-reduce-22", "llvm-reduce"], "llvm-22");

/// Paths come through the environment, so that the shell never reads them as code.
const TEST_SCRIPT: &str = "#!/bin/sh\nexec \"$REDUCE_COMMAND\" still-fails \"$REDUCE_REPORT\" \"$@\"\n";
const TEST_NAME: &str = "still-fails";
/// Its default passes take minutes on a few lines, and those that use Clang know no OpenCL.
const C_VISE_PASSES: &str = include_str!("cvise-passes.json");
const REPORT_NAME: &str = "reduced.report";

#[derive(clap::Args)]
pub struct Arguments {
    /// The file that the build log names
    report: PathBuf,
    /// Shrink the LLVM module even though the report has the source
    #[arg(long)]
    ir: bool,
    /// A new directory for the reduced files and their report [default: REPORT's name, with .reduced]
    #[arg(short, long, value_name = "DIRECTORY")]
    output: Option<PathBuf>,
}

fn invalid(message: impl std::fmt::Display) -> Outcome {
    Outcome::error(Status::Invalid, message)
}

fn fails_alike(candidate: &Report, settings: &Settings) -> bool {
    matches!(candidate.replay(settings), Replayed::Failed(symptom) if symptom.resembles(&candidate.symptom))
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result {
    let report = load(&arguments.report)?;
    let sources = if arguments.ir { Vec::new() } else { report.sources() };
    let module = report.module().filter(|_| sources.is_empty());
    let start = match &module {
        Some(module) => report.with_module(module),
        None if sources.is_empty() => {
            return Err(invalid("the report holds no source or LLVM module to reduce"));
        }
        None => report.with_sources(sources.iter().map(|source| source.text.clone())),
    };
    match start.replay(settings) {
        Replayed::Failed(symptom) if symptom.resembles(&report.symptom) => {}
        Replayed::Refused(error) => return Err(error.into()),
        _ => return Err(invalid("the failure does not happen here; `bulkhead replay` says what does")),
    }
    let name = Path::new(arguments.report.file_name().unwrap_or_default());
    let output = arguments.output.clone().unwrap_or_else(|| name.with_extension("reduced"));
    at(&output, fs::create_dir(&output))?;
    let reduced = Workshop::new(&output, &start).and_then(|workshop| match &module {
        Some(module) => workshop.reduce_module(&start, module, settings),
        None => workshop.reduce_source(&start, &sources, settings),
    });
    let (reduced, files) = reduced.inspect_err(|_| _ = fs::remove_dir(&output))?;

    write(&output.join(REPORT_NAME), &reduced.to_bytes())?;
    let files: Vec<_> = files.iter().filter(|file| !file.text.trim_ascii().is_empty()).collect();
    files.iter().try_for_each(|file| write(&output.join(&file.name), &file.text))?;
    if !fails_alike(&reduced, settings) {
        return Err(invalid(format_args!(
            "the failure comes and goes; the last state is in {}",
            output.display()
        )));
    }
    let lines: usize =
        files.iter().map(|file| file.text.trim_ascii().split(|byte| *byte == b'\n').count()).sum();
    let paths = files.iter().map(|file| &file.name[..]).chain([REPORT_NAME]);
    let paths: Vec<_> = paths.map(|name| output.join(name).display().to_string()).collect();
    let text = format!("Reduced to {}:\n  {}\n", count(lines, "line", "lines"), paths.join("\n  "));
    Ok(Outcome::success(text, json!({ "lines": lines, "files": paths })))
}

/// A directory in which a reducer works. It lies in the output, where programs are sure to be allowed to run.
struct Workshop {
    directory: tempfile::TempDir,
    test: PathBuf,
    report: PathBuf,
}

impl Workshop {
    fn new(output: &Path, report: &Report) -> Result<Self> {
        let directory = at(output, std::path::absolute(output).and_then(tempfile::tempdir_in))?;
        let [test, path] = [TEST_NAME, "start.report"].map(|name| directory.path().join(name));
        write(&path, &report.to_bytes())?;
        write(&test, TEST_SCRIPT.as_bytes())?;
        at(&test, fs::set_permissions(&test, Permissions::from_mode(0o700)))?;
        Ok(Self { directory, test, report: path })
    }

    fn reduce_source(
        &self,
        report: &Report,
        sources: &[SourceFile],
        settings: &Settings,
    ) -> Result<(Report, Vec<SourceFile>)> {
        let directory = self.directory.path();
        // C-Vise refuses an empty file, and reads the others as UTF-8.
        let filled: Vec<_> = sources.iter().filter(|source| !source.text.is_empty()).collect();
        for source in &filled {
            write(&directory.join(&source.name), String::from_utf8_lossy(&source.text).as_bytes())?;
        }
        // What the original already does wrong cannot be held against a candidate.
        if report.is_sensible(settings) == Some(true) {
            write(&self.report.with_extension("sensible"), b"")?;
        }
        write(&directory.join("passes.json"), C_VISE_PASSES.as_bytes())?;
        // C-Vise gives the test's path to a shell as it is, so the user's directory must not be part of it.
        let handle = at(directory, fs::File::open(directory))?;
        let test = format!("{}/{TEST_NAME}", bulkhead_os::files::plain_path_of(&handle));
        // The compiler's own limits end a test that hangs.
        let options =
            ["--pass-group-file", "passes.json", "--tidy", "--skip-key-off", "--timeout", "86400", &test];
        self.run(
            C_VISE,
            options.into_iter().chain(filled.iter().map(|source| &source.name[..])).map(OsString::from),
        )?;
        let reduced = with_sources_in(report, directory);
        let shrunk = reduced.sources();
        // It also exits with 0 when it could not run the test.
        if shrunk == sources {
            return Err(invalid("C-Vise could not make the program any smaller"));
        }
        Ok((reduced, shrunk))
    }

    fn reduce_module(
        &self,
        report: &Report,
        module: &[u8],
        settings: &Settings,
    ) -> Result<(Report, Vec<SourceFile>)> {
        write(&self.directory.path().join("start.bc"), module)?;
        let mut test = OsString::from("--test=");
        test.push(&self.test);
        self.run(LLVM_REDUCE, ["start.bc", "-o", "module.bc"].map(OsString::from).into_iter().chain([test]))?;
        let bitcode = read(&self.directory.path().join("module.bc"))?;
        let reduced = report.with_module(&bitcode);
        // The failure may be in the very stage that would give the text.
        let listed = Binary::from_spir(&bitcode)
            .and_then(|binary| program::builder(settings, true).compile_binary(&binary, b""));
        let source = match listed.ok().and_then(|mut built| built.listings.pop()) {
            Some(listing) => SourceFile { name: "module.ll".into(), text: listing.text.into() },
            None => SourceFile { name: "module.bc".into(), text: bitcode },
        };
        Ok((reduced, vec![source]))
    }

    /// The reducer shows its progress on standard error.
    fn run(
        &self,
        (names, package): (&[&str], &str),
        arguments: impl Iterator<Item = OsString>,
    ) -> Result<()> {
        let arguments: Vec<_> = arguments.collect();
        let own = at(Path::new("bulkhead"), std::env::current_exe())?;
        for name in names {
            let mut reducer = Command::new(name);
            reducer
                .args(&arguments)
                .current_dir(self.directory.path())
                .stdin(Stdio::null())
                .stdout(io::stderr());
            match reducer.env("REDUCE_COMMAND", &own).env("REDUCE_REPORT", &self.report).status() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Ok(status) if !status.success() => {
                    return Err(invalid(format_args!("{name} failed ({status})")));
                }
                status => return at(Path::new(name), status).map(drop),
            }
        }
        Err(invalid(format_args!("{} is not installed; on Debian: apt-get install {package}", names[0])))
    }
}

/// A file that is missing has been reduced to nothing.
fn with_sources_in(report: &Report, directory: &Path) -> Report {
    report.with_sources(
        report.sources().iter().map(|source| fs::read(directory.join(&source.name)).unwrap_or_default()),
    )
}

/// Succeeds if the candidate is valid and fails as the report says. C-Vise leaves it in the working directory.
pub fn still_fails(path: &Path, module: Option<&Path>, settings: &Settings) -> Result {
    let report = load(path)?;
    let candidate = match module {
        Some(module) => report.with_module(&read(module)?),
        None => with_sources_in(&report, Path::new(".")),
    };
    let must_be_sensible = path.with_extension("sensible").exists();
    let holds = fails_alike(&candidate, settings)
        && (!must_be_sensible || candidate.is_sensible(settings) == Some(true));
    let status = if holds { Status::Success } else { Status::Invalid };
    Ok(Outcome { status, ..Outcome::success(String::new(), json!({})) })
}
