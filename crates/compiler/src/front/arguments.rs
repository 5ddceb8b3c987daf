//! Clang's command line: the device's part, then the application's.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use bulkhead_protocol::capabilities::Capability;
use bulkhead_protocol::features::{language_extensions, language_features};
use bulkhead_protocol::job::Compile;

use super::{files, prelude};
use crate::portable;
use crate::progress::{Result, Stop};

const ALWAYS: &[&str] = &[
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    // Below level 1, Clang forbids inlining and drops the bodies of plain `inline` functions.
    "-O2",
    "-debug-info-kind=line-tables-only",
    "-dwarf-version=4",
    "-fdebug-compilation-dir=.",
    "-nostdsysteminc",
    "-nobuiltininc",
    // A loop without side effects may be waiting for another work-item.
    "-fno-finite-loops",
    // OpenCL reserves the type, but constants such as `3.14L` get pasted from host code.
    "-mlong-double-64",
    "-ferror-limit",
    "20",
];

/// What compilers used to let pass, so that real kernels still do it.
const LENIENCY: &[&str] = &[
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-Wno-error=return-mismatch",
    "-Wno-null-character",
    "-Wno-invalid-source-encoding",
];

/// Clang does not know this version, which adds to 3.0 only extensions that every version gets.
const STANDARD_3_1: &[u8] = b"-cl-std=CL3.1";

/// The options that may stand for the language, in the order in which to try them.
///
/// A program that names none is OpenCL C 1.2. But other drivers take it for 3.0, and authors rely on that.
pub fn languages(job: &Compile) -> &'static [&'static [&'static str]] {
    match job.arguments.iter().rfind(|argument| argument.starts_with(b"-cl-std=")).map(Vec::as_slice) {
        None => &[&["-cl-std=CL1.2"], &["-cl-std=CL3.0", "-cl-uniform-work-group-size"]],
        Some(STANDARD_3_1) => &[&["-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"]],
        Some(_) => &[&[]],
    }
}

pub fn command_line(job: &Compile, language: &[&str]) -> Result<Vec<CString>> {
    let given = |start: &str| job.arguments.iter().any(|argument| argument.starts_with(start.as_bytes()));
    let extensions: String = language_extensions(job.capabilities)
        .chain(language_features(job.capabilities))
        .flat_map(|name| [",+", name])
        .collect();
    let extensions = format!("-cl-ext=-all{extensions}");
    // The directory `.` holds the embedded headers, which come before all others.
    let mut words = vec!["-triple", portable::TRIPLE, &extensions, "-include", prelude::NAME, "-I."];
    let nesting = job.bounds.nesting.to_string();
    words.extend(["-fbracket-depth", &nesting]);
    words.extend(ALWAYS.iter().chain(LENIENCY).chain(language));
    if !given("-debug-info-kind=") {
        // Columns would make several times as many locations.
        words.push("-gno-column-info");
    }
    if !given("-cl-strict-aliasing") {
        words.push("-relaxed-aliasing");
    }
    if job.capabilities.has(Capability::NvidiaDialect) {
        words.push("-ffp-contract=fast-honor-pragmas");
    }
    let is_cpp =
        job.arguments.iter().any(|argument| argument.to_ascii_lowercase().starts_with(b"-cl-std=clc++"));
    if is_cpp {
        words.extend(["-fno-threadsafe-statics", "-fc++-static-destructors=none"]);
    }
    words.extend(["-x", if is_cpp { "clcpp" } else { "cl" }, files::SOURCE_NAME]);

    let mut line: Vec<Vec<u8>> = words.into_iter().map(Vec::from).collect();
    let directory = Path::new("/").join(OsStr::from_bytes(&job.directory));
    let include =
        |path: &[u8]| [b"-I".to_vec(), directory.join(OsStr::from_bytes(path)).into_os_string().into_vec()];
    let mut arguments = job.arguments.iter().map(Vec::as_slice);
    while let Some(argument) = arguments.next() {
        match argument {
            b"-I" => line.extend(include(arguments.next().unwrap_or_default())),
            [b'-', b'I', path @ ..] => line.extend(include(path)),
            b"-D" | b"-U" => line.extend([argument, arguments.next().unwrap_or_default()].map(Vec::from)),
            STANDARD_3_1 => line.push(b"-cl-std=CL3.0".to_vec()),
            // Clang would warn that it is deprecated.
            b"-cl-strict-aliasing" => {}
            _ => line.push(argument.to_vec()),
        }
    }
    if !job.directory.is_empty() {
        line.extend(include(b""));
    }
    let line: std::result::Result<_, _> = line.into_iter().map(CString::new).collect();
    line.map_err(|_| Stop::rejected("an option contains a NUL"))
}
