//! Keeps each file's chunks under the hash of all that went into them.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, process};

use crate::chunks::Chunk;
use crate::{Result, SOURCES};

const RECIPE: [&str; 4] =
    [include_str!("cache.rs"), include_str!("chunks.rs"), include_str!("clang.rs"), include_str!("llvm.rs")];

pub struct Cache {
    directory: PathBuf,
    tools: DefaultHasher,
}

impl Cache {
    /// The cache lies in Cargo's target directory, where all profiles and Clippy share it.
    pub fn open(out: &Path, clang_version: &[u8]) -> Result<Self> {
        let target = out.ancestors().nth(4).filter(|target| target.join(".rustc_info.json").exists());
        let directory = target.unwrap_or(out).join("builtins-cache");
        fs::create_dir_all(&directory)?;
        let mut tools = DefaultHasher::new();
        (RECIPE, clang_version).hash(&mut tools);
        Ok(Self { directory, tools })
    }

    pub fn get_or_make(
        &self,
        source: &Path,
        make: impl FnOnce() -> Result<Vec<Chunk>>,
    ) -> Result<Vec<Chunk>> {
        let key = self.key(source)?;
        let entry = self.directory.join(format!("{key:016x}"));
        if let Some(chunks) = fs::read(&entry).ok().and_then(|bytes| decode(&bytes)) {
            return Ok(chunks);
        }
        let chunks = make()?;
        // A file that was saved meanwhile may not be the one that Clang read.
        if self.key(source)? == key {
            let draft = entry.with_extension(process::id().to_string());
            fs::write(&draft, encode(&chunks))?;
            fs::rename(draft, entry)?;
        }
        Ok(chunks)
    }

    fn key(&self, source: &Path) -> Result<u64> {
        let mut hasher = self.tools.clone();
        source.hash(&mut hasher);
        let mut seen = BTreeSet::new();
        let mut waiting = vec![source.to_owned()];
        while let Some(file) = waiting.pop() {
            if seen.insert(file.canonicalize()?) {
                let text = fs::read_to_string(&file)?;
                text.hash(&mut hasher);
                waiting.extend(includes(&file, &text));
            }
        }
        Ok(hasher.finish())
    }
}

/// The files that `#include "name"` lines lead to. Clang reports those that are missing.
fn includes(file: &Path, text: &str) -> impl Iterator<Item = PathBuf> {
    text.lines().filter_map(|line| line.trim_start().strip_prefix("#include")?.split('"').nth(1)).filter_map(
        |name| {
            [file.with_file_name(name), Path::new(SOURCES).join(name)].into_iter().find(|path| path.exists())
        },
    )
}

/// A line with the number of chunks. Then for each, a line with its size and names, and its bitcode.
fn encode(chunks: &[Chunk]) -> Vec<u8> {
    let mut bytes = format!("{}\n", chunks.len()).into_bytes();
    for chunk in chunks {
        bytes.extend(format!("{} {}\n", chunk.bitcode.len(), chunk.names.join(" ")).bytes());
        bytes.extend(&chunk.bitcode);
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> Option<Vec<Chunk>> {
    let count: usize = take_line(&mut bytes)?.parse().ok()?;
    (0..count)
        .map(|_| {
            let mut words = take_line(&mut bytes)?.split_whitespace();
            let size: usize = words.next()?.parse().ok()?;
            Some(Chunk {
                names: words.map(String::from).collect(),
                bitcode: bytes.split_off(..size)?.to_vec(),
            })
        })
        .collect()
}

fn take_line<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    Some(str::from_utf8(bytes.split_off(..=end)?).ok()?.trim_end())
}
