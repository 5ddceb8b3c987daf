//! Where the worker finds NVIDIA's assembler. It has no environment, so the application's search path is used here.

use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::settings::Settings;

const LIBRARY: &str = "libnvidia-ptxjitcompiler.so.1";

/// A name for `dlopen`.
pub fn library(settings: &Settings) -> Vec<u8> {
    let mut candidates = settings.library_directories.iter().map(|directory| directory.join(LIBRARY));
    candidates
        .find(|path| path.exists())
        .unwrap_or_else(|| PathBuf::from(LIBRARY))
        .into_os_string()
        .into_vec()
}

/// Tells releases of NVIDIA's driver apart, since one need not load another's code.
pub fn release() -> Vec<u8> {
    std::fs::read("/sys/module/nvidia/version").unwrap_or_default()
}
