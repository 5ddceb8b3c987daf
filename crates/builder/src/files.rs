//! Reading and writing files without harm to the host, whatever stands at their paths.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bulkhead_os::files::{allows_size, open_private};

/// Reads a file as the compiler would: only a regular one counts, since a pipe or a device could block.
pub fn read_include(path: &[u8]) -> Option<Vec<u8>> {
    let path = Path::new(OsStr::from_bytes(path));
    fs::metadata(path).ok().filter(Metadata::is_file)?;
    fs::read(path).ok()
}

/// Reads the whole of a file whose status is known.
pub fn read_all(mut file: &File, status: &Metadata, most_bytes: u64) -> io::Result<Vec<u8>> {
    if status.len() > most_bytes {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(status.len() as usize)?;
    bytes.resize(status.len() as usize, 0);
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Writes to an empty file.
pub fn fill(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    if allows_size(bytes.len() as u64) { file.write_all(bytes) } else { Err(ErrorKind::FileTooLarge.into()) }
}

/// Writes a file that appears whole or not at all.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.part", unique_word()));
    let (file, _) = open_private(&draft, OpenOptions::new().write(true).create_new(true))?;
    fill(&file, bytes).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Differs between calls, also between processes on several machines.
fn unique_word() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
