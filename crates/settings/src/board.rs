//! What the driver tells `bulkhead run` about an application: which kernels are running, and what the checked
//! mode has found.
//!
//! The board is a file that the command and all the application's processes map. A launch only stores to memory,
//! and what it has stored outlives a crash, so no signal handler is needed. After a wild write in `blur`, the
//! command finds a slot that still says that `blur` is running.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bulkhead_os::{files, pages};

/// Holds the board's path.
pub const VARIABLE: &str = "BULKHEAD_RUN_BOARD";

const MAGIC: u64 = u64::from_le_bytes(*b"BHBOARD1");
/// Launches beyond this many at once go unnamed.
const SLOTS: usize = 128;
/// A flag that the launch is running, then the kernel's name, padded with zeros or cut.
const SLOT_WORDS: usize = 32;

/// The words ahead of the slots.
#[derive(Clone, Copy)]
enum Field {
    Magic,
    /// The number of the slot that was taken last, plus one.
    Latest,
    CheckedLaunches,
    FaultyLaunches,
    Reports,
}

const WORDS: usize = (1 + SLOTS) * SLOT_WORDS;

#[derive(Clone, Copy, Debug)]
pub struct Board(&'static [AtomicU64]);

/// The checked mode's counts, over all processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checked {
    pub launches: u64,
    pub faulty_launches: u64,
    pub reports: u64,
}

/// A kernel's name, ready to be put on a board.
pub struct Label {
    board: Board,
    words: Vec<u64>,
}

/// The kernel counts as running until this is dropped.
pub struct Running(&'static AtomicU64);

impl Board {
    /// Makes a board of an empty file. Its blocks are written now, since a store cannot report a full disk.
    pub fn create(mut file: &File) -> io::Result<Self> {
        if !files::allows_size(8 * WORDS as u64) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all(&[0; 8 * WORDS])?;
        let board = Self(pages::map_shared(file, WORDS)?);
        board.field(Field::Magic).store(MAGIC, Relaxed);
        Ok(board)
    }

    /// `None` if the file is no board, as when this process has outlived the command.
    pub(crate) fn open(path: &Path) -> Option<Self> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        Some(Self(pages::map_shared(&file, WORDS).ok()?)).filter(|board| board.read(Field::Magic) == MAGIC)
    }

    fn field(self, field: Field) -> &'static AtomicU64 {
        &self.0[field as usize]
    }

    fn read(self, field: Field) -> u64 {
        self.field(field).load(Relaxed)
    }

    fn slots(self) -> impl Iterator<Item = (&'static AtomicU64, &'static [AtomicU64])> {
        self.0[SLOT_WORDS..].chunks(SLOT_WORDS).filter_map(<[_]>::split_first)
    }

    pub fn label(self, kernel: &str) -> Label {
        let mut bytes = kernel.as_bytes().to_vec();
        bytes.resize((bytes.len() + 1).next_multiple_of(8), 0);
        Label { board: self, words: bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect() }
    }

    pub fn count_checked_launch(self, reports: usize) {
        self.field(Field::CheckedLaunches).fetch_add(1, Relaxed);
        self.field(Field::FaultyLaunches).fetch_add(u64::from(reports > 0), Relaxed);
        self.field(Field::Reports).fetch_add(reports as u64, Relaxed);
    }

    pub fn checked(self) -> Checked {
        Checked {
            launches: self.read(Field::CheckedLaunches),
            faulty_launches: self.read(Field::FaultyLaunches),
            reports: self.read(Field::Reports),
        }
    }

    /// The kernels with a launch that has begun and not ended, each once.
    pub fn running(self) -> Vec<String> {
        let busy = self.slots().filter(|(is_running, _)| is_running.load(Acquire) != 0);
        let mut names: Vec<String> = busy.map(|(_, name)| text(name)).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The kernel whose launch began last.
    pub fn latest(self) -> Option<String> {
        self.slots().nth(self.read(Field::Latest).checked_sub(1)? as usize).map(|(_, name)| text(name))
    }
}

fn text(words: &[AtomicU64]) -> String {
    let bytes = words.iter().flat_map(|word| word.load(Relaxed).to_ne_bytes());
    String::from_utf8_lossy(&Vec::from_iter(bytes.take_while(|byte| *byte != 0))).into_owned()
}

impl Label {
    pub fn show(&self) -> Option<Running> {
        let take = |flag: &AtomicU64| flag.compare_exchange(0, 1, Acquire, Relaxed).is_ok();
        let (number, (is_running, name)) = (1..).zip(self.board.slots()).find(|(_, (flag, _))| take(flag))?;
        name.iter().zip(&self.words).for_each(|(place, word)| place.store(*word, Relaxed));
        self.board.field(Field::Latest).store(number, Relaxed);
        Some(Running(is_running))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.store(0, Release);
    }
}
