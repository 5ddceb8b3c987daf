//! The cache's directory as a whole: its size, its health, and the removal of old entries.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bulkhead_os::files::{create_private_directory, open_private};
use bulkhead_protocol::wire::MAX_MESSAGE_BYTES;
use bulkhead_settings::Settings;

use super::Key;
use crate::files;

/// Grows by a byte for each block that is stored, so that any number of processes count without a lock.
const LEDGER: &str = "ledger";
const BLOCK_BYTES: u64 = 4096;
/// A hit renews an entry's time only this often.
const RENEWAL: Duration = Duration::from_secs(600);

/// The entries on disk.
#[derive(Clone, Debug)]
pub struct Store {
    directory: PathBuf,
    most_bytes: u64,
}

/// A number of files, and the room that they take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: u64,
    pub bytes: u64,
}

struct Item {
    path: PathBuf,
    /// `None` for a draft.
    key: Option<Key>,
    used: SystemTime,
    blocks: u64,
}

fn usage<'a>(items: impl IntoIterator<Item = &'a Item>) -> Usage {
    items.into_iter().fold(Usage::default(), |sum, item| Usage {
        entries: sum.entries + u64::from(item.key.is_some()),
        bytes: sum.bytes.saturating_add(item.blocks.saturating_mul(BLOCK_BYTES)),
    })
}

impl Item {
    fn remove(&self) -> io::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) if error.kind() == ErrorKind::IsADirectory => fs::remove_dir(&self.path),
            removed => removed,
        }
    }
}

impl Store {
    /// The store that these settings name, whether or not they let builds use it.
    pub fn new(settings: &Settings) -> Option<Self> {
        Some(Self {
            directory: settings.cache_directory.as_ref()?.join("kernels"),
            most_bytes: settings.cache_bytes,
        })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn usage(&self) -> io::Result<Usage> {
        Ok(usage(&self.items()?))
    }

    /// Removes the entries that are damaged, and returns their paths.
    pub fn verify(&self) -> io::Result<Vec<PathBuf>> {
        let is_whole = |key: Key| self.read(key, false).is_ok_and(|entry| key.verify(&entry).is_some());
        let damaged = self.items()?.into_iter().filter(|item| item.key.is_some_and(|key| !is_whole(key)));
        damaged.map(|item| item.remove().map(|()| item.path)).collect()
    }

    /// Removes every entry, and says what went. Files that are not the cache's own stay.
    pub fn clear(&self) -> io::Result<Usage> {
        let items = self.items()?;
        items.iter().try_for_each(Item::remove)?;
        _ = fs::remove_file(self.directory.join(LEDGER));
        Ok(usage(&items))
    }

    /// Creates the directory if need be, and fails if entries could not be stored in it.
    pub fn prepare(&self) -> io::Result<()> {
        create_private_directory(&self.directory)?;
        let probe = self.directory.join("probe");
        files::replace(&probe, b"probe")?;
        _ = fs::remove_file(probe);
        Ok(())
    }

    pub(crate) fn has_been_used(&self) -> bool {
        self.directory.join(LEDGER).exists()
    }

    pub(crate) fn path(&self, key: Key) -> PathBuf {
        self.directory.join(key.to_string())
    }

    pub(crate) fn read(&self, key: Key, renew: bool) -> io::Result<Vec<u8>> {
        let (file, status) = open_private(&self.path(key), OpenOptions::new().read(true))?;
        if renew && !status.modified()?.elapsed().is_ok_and(|age| age < RENEWAL) {
            _ = file.set_modified(SystemTime::now());
        }
        files::read_all(&file, &status, MAX_MESSAGE_BYTES.into())
    }

    /// Counts an entry that is about to be stored, and removes the least recently used ones if it does not fit.
    pub(crate) fn make_room(&self, bytes: u64) -> io::Result<()> {
        let (blocks, most) = (bytes.div_ceil(BLOCK_BYTES), self.most_bytes / BLOCK_BYTES);
        if blocks > most {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let ledger = self.directory.join(LEDGER);
        let (mut file, status) = open_private(&ledger, OpenOptions::new().append(true).create(true))?;
        let mut counted = status.len();
        // An empty ledger may have been lost, so it is not believed.
        if counted == 0 || counted.saturating_add(blocks) > most {
            // Some slack keeps the next count far away.
            counted = self.shrink_to((most - most / 5).min(most - blocks))?;
        }
        if !bulkhead_os::files::allows_size(counted + blocks + BLOCK_BYTES) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        if counted != status.len() {
            file.set_len(counted)?;
        }
        file.write_all(&vec![0; blocks as usize])
    }

    /// Returns the blocks that remain.
    fn shrink_to(&self, most_blocks: u64) -> io::Result<u64> {
        let mut items = self.items()?;
        items.sort_unstable_by_key(|item| item.used);
        let mut blocks = usage(&items).bytes / BLOCK_BYTES;
        for item in items {
            let is_removable = match item.key {
                Some(_) => blocks > most_blocks,
                // A recent draft is somebody's claim.
                None => item.used.elapsed().is_ok_and(|age| age > RENEWAL),
            };
            if is_removable && item.remove().is_ok() {
                blocks = blocks.saturating_sub(item.blocks);
            }
        }
        Ok(blocks)
    }

    fn items(&self) -> io::Result<Vec<Item>> {
        let listing = match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let item = |found: fs::DirEntry| {
            let name = found.file_name().into_string().ok()?;
            let key = Key::from_name(&name);
            let is_draft =
                name.ends_with(".part") && name.split('.').next().and_then(Key::from_name).is_some();
            let status = found.metadata().ok().filter(|_| key.is_some() || is_draft)?;
            Some(Item {
                path: found.path(),
                key,
                used: status.modified().ok()?,
                blocks: status.len().div_ceil(BLOCK_BYTES),
            })
        };
        Ok(listing.flatten().filter_map(item).collect())
    }
}
