//! The files that Clang sees. Relative paths name the source and its embedded headers; only absolute
//! paths reach the disk, and each is noted for the cache.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use bulkhead_protocol::job::{Compile, FileUse, Reply, SourceBounds};
use memchr::memmem;

use super::{prelude, text};

pub const SOURCE_NAME: &str = "program.cl";

pub struct Files<'a> {
    /// Each ends in a NUL. An index is the file's identity, by which `#pragma once` goes.
    texts: Vec<Vec<u8>>,
    by_path: HashMap<PathBuf, Option<usize>>,
    by_inode: HashMap<(u64, u64), usize>,
    /// Stands in for the disk when a failure is replayed.
    saved_disk: Option<&'a [(Vec<u8>, Vec<u8>)]>,
    pub announce: &'a mut dyn FnMut(Reply),
    pub used: Vec<FileUse>,
    pub bounds: SourceBounds,
}

impl<'a> Files<'a> {
    pub fn new(job: &'a Compile, announce: &'a mut dyn FnMut(Reply)) -> Self {
        let (by_path, by_inode) = Default::default();
        let saved_disk = job.disk.as_deref();
        let mut files = Self {
            saved_disk,
            texts: Vec::new(),
            by_path,
            by_inode,
            announce,
            used: Vec::new(),
            bounds: job.bounds,
        };
        let prelude = prelude::text(job.capabilities);
        let own = [(SOURCE_NAME, &job.source[..]), (prelude::NAME, prelude.as_bytes())];
        // Of several headers with one name, the first counts.
        for (name, text) in
            own.into_iter().chain(job.headers.iter().map(|(name, text)| (&name[..], &text[..])))
        {
            let identity = files.keep(text.to_vec());
            files.by_path.entry(simplified(Path::new(name))).or_insert(Some(identity));
        }
        files
    }

    /// The file's identity and its text, which a NUL follows in memory.
    pub fn open(&mut self, path: &[u8]) -> Option<(usize, &[u8])> {
        let path = Path::new(OsStr::from_bytes(path));
        let identity = if path.is_relative() {
            *self.by_path.get(&simplified(path))?
        } else if let Some(known) = self.by_path.get(path) {
            *known
        } else {
            let identity = self.read(path);
            self.by_path.insert(path.to_owned(), identity);
            identity
        }?;
        self.texts[identity].split_last().map(|(_, text)| (identity, text))
    }

    pub fn replace_source(&mut self, source: &[u8]) {
        self.texts[0] = text::for_clang(source.to_vec());
    }

    pub fn mention_the_clock(&self) -> bool {
        self.texts.iter().any(|text| mentions_the_clock(text))
    }

    fn read(&mut self, path: &Path) -> Option<usize> {
        let found = match self.saved_disk {
            Some(saved) => read_saved_file(saved, path),
            None => read_regular_file(path),
        };
        let path = path.as_os_str().as_bytes();
        let hash = found.as_ref().map(|(_, text)| *blake3::hash(text).as_bytes());
        self.used.push(FileUse { path: path.to_vec(), hash });
        let (inode, text) = found?;
        (self.announce)(Reply::Reading(path.to_vec()));
        if let Some(identity) = self.by_inode.get(&inode) {
            return Some(*identity);
        }
        let identity = self.keep(text);
        self.by_inode.insert(inode, identity);
        Some(identity)
    }

    fn keep(&mut self, text: Vec<u8>) -> usize {
        self.texts.push(text::for_clang(text));
        self.texts.len() - 1
    }
}

/// A pipe or a device could block, or never end.
fn read_regular_file(path: &Path) -> Option<((u64, u64), Vec<u8>)> {
    let status = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut text = Vec::new();
    File::open(path).ok()?.read_to_end(&mut text).ok()?;
    Some(((status.dev(), status.ino()), text))
}

fn read_saved_file(saved: &[(Vec<u8>, Vec<u8>)], path: &Path) -> Option<((u64, u64), Vec<u8>)> {
    let wanted = simplified(path);
    let index =
        saved.iter().position(|(name, _)| simplified(Path::new(OsStr::from_bytes(name))) == wanted)?;
    Some(((0, index as u64), saved[index].1.clone()))
}

pub fn mentions_the_clock(text: &[u8]) -> bool {
    ["__DATE__", "__TIME__", "__TIMESTAMP__"].iter().any(|name| memmem::find(text, name.as_bytes()).is_some())
}

fn simplified(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}
