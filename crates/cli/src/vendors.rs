//! Makes the driver the only one that an application's ICD loader finds.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bulkhead_settings::Settings;

pub fn select(command: &mut Command, library: &Path, settings: &Settings) {
    match settings.cache_directory.as_deref().and_then(|cache| folder(cache, library)) {
        // Every loader takes a folder, though some only with a slash at its end.
        Some(folder) => command.env("OCL_ICD_VENDORS", folder.join("")).env_remove("OCL_ICD_FILENAMES"),
        // ocl-icd takes a library in the first variable, and Khronos' loader in the second. Late releases of
        // ocl-icd read both, and list the platform twice.
        None => command.env("OCL_ICD_VENDORS", library).env("OCL_ICD_FILENAMES", library),
    };
}

/// A folder whose one ICD file names the library. Each copy of the driver has its own.
fn folder(cache: &Path, library: &Path) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let folder = cache.join(format!("vendors/{:016x}", hasher.finish()));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    // Whoever can write here chooses what the application loads.
    let is_private = |path: &Path| path.metadata().is_ok_and(|own| bulkhead_os::files::is_private(&own));
    if !folder.ancestors().take(3).all(is_private) {
        return None;
    }
    let (file, line) = (folder.join("bulkhead.icd"), [library.as_os_str().as_bytes(), b"\n"].concat());
    if !fs::read(&file).is_ok_and(|content| content == line) {
        let mut fresh = tempfile::NamedTempFile::new_in(&folder).ok()?;
        fresh.write_all(&line).ok()?;
        fresh.persist(file).ok()?;
    }
    Some(folder)
}
