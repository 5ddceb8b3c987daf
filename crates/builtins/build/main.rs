//! Compiles every `cl/**/*.cl`, cuts the result into chunks, and writes the files that `src/lib.rs` embeds.

mod cache;
mod chunks;
mod clang;
mod llvm;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, fs, iter, thread};

use cache::Cache;
use chunks::Chunk;
use clang::Clang;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Relative to the package, which is a build script's working directory.
const SOURCES: &str = "cl";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed={SOURCES}");
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let clang = Clang::new(&out);
    let cache = Cache::open(&out, &Clang::version()?)?;
    let chunks = in_parallel(sources_under(Path::new(SOURCES))?, |source| {
        cache.get_or_make(source, || chunks::from_bitcode(&clang.compile(source)?))
    })?;
    let prefix = |source: &Path| if source.starts_with("cl/nvptx") { "nvptx/" } else { "" };
    let chunks = chunks.iter().flat_map(|(source, chunks)| iter::repeat(prefix(source)).zip(chunks));
    write_library(chunks, &out)
}

fn sources_under(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            sources.extend(sources_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            sources.push(path);
        }
    }
    Ok(sources)
}

fn in_parallel<T: Send>(
    sources: Vec<PathBuf>,
    work: impl Fn(&Path) -> Result<T> + Sync,
) -> Result<BTreeMap<PathBuf, T>> {
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    let waiting = Mutex::new(sources);
    let next = || waiting.lock().ok()?.pop();
    let worker = || -> Result<Vec<_>> {
        iter::from_fn(next).map(|source| work(&source).map(|made| (source, made))).collect()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(worker)).collect();
        let mut made = BTreeMap::new();
        for worker in workers {
            made.extend(worker.join().map_err(|_| "a build thread panicked")??);
        }
        Ok(made)
    })
}

/// Each chunk comes with what the index puts before its names.
fn write_library<'a>(chunks: impl Iterator<Item = (&'a str, &'a Chunk)>, out: &Path) -> Result<()> {
    let mut bitcode = Vec::new();
    let mut places = BTreeMap::new();
    for (prefix, chunk) in chunks {
        let place = [bitcode.len(), bitcode.len() + chunk.bitcode.len()];
        bitcode.extend(&chunk.bitcode);
        for name in &chunk.names {
            if places.insert(format!("{prefix}{name}"), place).is_some() {
                return Err(format!("{name} is defined in two files").into());
            }
        }
    }
    let mut names = String::new();
    let mut index = Vec::new();
    for (name, [start, end]) in places {
        for field in [names.len(), names.len() + name.len(), start, end] {
            index.extend(u32::try_from(field)?.to_le_bytes());
        }
        names.push_str(&name);
    }
    fs::write(out.join("bitcode"), bitcode)?;
    fs::write(out.join("names"), names)?;
    Ok(fs::write(out.join("index"), index)?)
}
