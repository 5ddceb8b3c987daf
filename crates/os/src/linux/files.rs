//! What it takes to use files without harm to the host, and without trusting other users.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// Whether a file may grow to this size. A write past the host's limit would kill it with `SIGXFSZ`.
pub fn allows_size(bytes: u64) -> bool {
    getrlimit(Resource::Fsize).current.is_none_or(|most| bytes <= most)
}

/// Whether only this user can have written it.
pub fn is_private(status: &Metadata) -> bool {
    status.uid() == super::process::user() && status.mode() & 0o022 == 0
}

fn not_private() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "it is not private to this user")
}

/// Opens a regular file that no other user can have written.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
    let file = options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let status = file.metadata()?;
    if status.is_file() && is_private(&status) { Ok((file, status)) } else { Err(not_private()) }
}

/// Creates a directory and its parents, or accepts one that only this user can write to.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    if is_private(&path.metadata()?) { Ok(()) } else { Err(not_private()) }
}

/// A path to an open file that has no character which a shell would treat specially, and that other processes can use.
pub fn plain_path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}
