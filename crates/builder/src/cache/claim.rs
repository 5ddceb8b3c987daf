//! The right to make one entry. The locked file is also the entry's draft.
//!
//! The system drops the lock with its holder, so a process that is killed blocks nobody.

use std::fs::{self, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bulkhead_os::channel::Descriptor;
use bulkhead_os::files::open_private;

use crate::files;

pub struct Claim {
    entry: PathBuf,
    /// Missing on a file system without locks, and once the entry is in place.
    draft: Option<Descriptor>,
}

fn draft_path(entry: &Path) -> PathBuf {
    entry.with_extension("part")
}

impl Claim {
    /// `None` while somebody else has the claim.
    pub fn attempt(entry: &Path) -> io::Result<Option<Self>> {
        let path = draft_path(entry);
        let (file, status) = open_private(&path, OpenOptions::new().write(true).create(true))?;
        let draft = Descriptor::new(file.into())?;
        let draft = match draft.with_file(|file| Ok(file.try_lock()))? {
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(_)) => {
                _ = fs::remove_file(&path);
                None
            }
            // The last holder may have renamed or removed the file since it was opened here.
            Ok(()) if fs::symlink_metadata(&path).is_ok_and(|now| now.ino() == status.ino()) => Some(draft),
            Ok(()) => return Ok(None),
        };
        Ok(Some(Self { entry: entry.to_owned(), draft }))
    }

    pub fn fulfil(mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(draft) = &self.draft else { return files::replace(&self.entry, bytes) };
        draft.with_file(|file| {
            // Truncating makes ext4 write the file out when it is closed, so only a dead holder's work is cut.
            if file.metadata()?.len() > 0 {
                file.set_len(0)?;
            }
            files::fill(file, bytes)
        })?;
        fs::rename(draft_path(&self.entry), &self.entry)?;
        self.draft = None;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.draft.as_ref().is_some_and(Descriptor::is_ours) {
            _ = fs::remove_file(draft_path(&self.entry));
        }
    }
}
