//! Finds NVIDIA's assembler where NVIDIA's own library would. The worker has no environment, so it is told the path.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bulkhead_os::library;
use bulkhead_settings::Settings;
use serde::Serialize;

pub const LIBRARY: &str = "libnvidia-ptxjitcompiler.so.1";

/// Its size and time tell releases of NVIDIA's driver apart, since one need not load another's code.
#[derive(Clone, Debug, Serialize)]
pub struct Assembler {
    #[serde(serialize_with = "as_bytes")]
    pub path: PathBuf,
    bytes: u64,
    modified: i64,
}

fn as_bytes<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(path.as_os_str().as_encoded_bytes())
}

fn at(path: PathBuf) -> Option<Assembler> {
    let file = fs::metadata(&path).ok()?;
    Some(Assembler { path, bytes: file.len(), modified: file.mtime() })
}

/// CUDA should have been started. On WSL2, `libcuda` then has loaded another of its name, which lies beside the assembler.
pub fn find(settings: &Settings) -> Option<Assembler> {
    let is_cuda = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libcuda.so"))
    };
    let cudas = library::mapped_files().map(|(_, file)| file).filter(is_cuda);
    let homes = Vec::from_iter(cudas.filter_map(|file| Some(file.parent()?.to_owned())));
    let searched = library::search_path_of("libcuda.so.1");
    let mut folders = settings.library_directories.iter().chain(&homes).chain(&searched);
    folders
        .find_map(|folder| at(folder.join(LIBRARY)))
        .or_else(|| at(library::locate(LIBRARY, "nvPTXCompilerCreate")?))
        .or_else(|| newest_in_driver_store(homes.first()?))
}

/// WSL2 has `lib/libcuda.so.1`, and a folder under `drivers/` for each release that Windows has kept.
fn newest_in_driver_store(home: &Path) -> Option<Assembler> {
    let releases = fs::read_dir(home.with_file_name("drivers")).ok()?.flatten();
    releases.filter_map(|release| at(release.path().join(LIBRARY))).max_by_key(|found| found.modified)
}
