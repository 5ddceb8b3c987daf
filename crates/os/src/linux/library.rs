//! What the dynamic loader has loaded, and where it looks.

use std::ffi::{CStr, OsStr, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LAZY};

/// Loads nothing, so no foreign code runs.
pub(super) fn if_loaded(name: &str) -> Option<Library> {
    // SAFETY: its initialisers have run already.
    unsafe { Library::open(Some(name), RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()
}

/// The library or program that holds this function, with symbolic links resolved.
pub fn own_file() -> Option<PathBuf> {
    let address = own_file as *const c_void;
    // A relative name is worthless once the application has changed its directory.
    let named = loaded_name(address).filter(|name| name.is_absolute());
    named
        .and_then(|name| name.canonicalize().ok())
        .or_else(|| mapped_files().find(|(range, _)| range.contains(&address.addr())).map(|(_, file)| file))
}

fn loaded_name(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: zero is valid for all of `Dl_info`; the name that `dladdr` gives lives as long as that code.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        Some(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

pub fn mapped_files() -> impl Iterator<Item = (Range<usize>, PathBuf)> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let mapping = |line: &[u8]| {
        let (fields, path) = line.split_at(line.iter().position(|byte| *byte == b'/')?);
        let (start, end) = str::from_utf8(fields).ok()?.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        Some((range, Path::new(OsStr::from_bytes(path)).to_owned()))
    };
    Vec::from_iter(maps.split(|byte| *byte == b'\n').filter_map(mapping)).into_iter()
}

/// Loads a library for a moment, to learn which file the loader takes for its name. It has to define the function.
pub fn locate(name: &str, function: &str) -> Option<PathBuf> {
    // SAFETY: the library is one that is made to be loaded, and the function is not called.
    unsafe {
        let library = Library::new(name).ok()?;
        loaded_name(*library.get::<*const c_void>(function.as_bytes()).ok()?)
    }
}

/// The folders in which a loaded library's own `dlopen` would look, its `RUNPATH` included.
#[cfg(target_env = "gnu")]
pub fn search_path_of(name: &str) -> Vec<PathBuf> {
    let Some(library) = if_loaded(name).map(Library::into_raw) else { return Vec::new() };
    // A `Dl_serinfo` is its size and its count, then a name and flags for each folder, then the names.
    let mut head = [0usize; 4];
    // SAFETY: the buffer has the size that the loader asks for, and holds the names that it points to.
    unsafe {
        let ask =
            |request, words: &mut [usize]| libc::dlinfo(library, request, words.as_mut_ptr().cast()) == 0;
        let is_sized = ask(libc::RTLD_DI_SERINFOSIZE, &mut head);
        let mut words = head.to_vec();
        words.resize(head[0] / size_of::<usize>() + head.len(), 0);
        let count =
            if is_sized && ask(libc::RTLD_DI_SERINFO, &mut words) { head[1] as u32 as usize } else { 0 };
        drop(Library::from_raw(library));
        let folder = |index: usize| CStr::from_ptr(words[2 + 2 * index] as *const _).to_bytes();
        (0..count).map(|index| OsStr::from_bytes(folder(index)).into()).collect()
    }
}

/// Only glibc tells.
#[cfg(not(target_env = "gnu"))]
pub fn search_path_of(_: &str) -> Vec<PathBuf> {
    Vec::new()
}
