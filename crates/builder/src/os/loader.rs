//! What the dynamic loader has loaded, and where it looks.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The library or program that holds this function, with symbolic links resolved.
pub fn own_file() -> Option<PathBuf> {
    let address = own_file as *const ();
    // A relative name is worthless once the application has changed its directory.
    let named = loaded_name(address).filter(|name| name.is_absolute());
    named.and_then(|name| name.canonicalize().ok()).or_else(|| {
        mapped_files().find(|(range, _)| range.contains(&(address as usize))).map(|(_, file)| file)
    })
}

fn loaded_name(address: *const ()) -> Option<PathBuf> {
    // SAFETY: zero is valid for all of `Dl_info`; the name that `dladdr` gives lives as long as this code.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address.cast(), &mut info) == 0 || info.dli_fname.is_null() {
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

/// Loads a library for a moment, to learn which file the loader takes for its name.
pub fn locate(name: &str) -> Option<PathBuf> {
    let (name, mut map) = (CString::new(name).ok()?, std::ptr::null::<[*const c_char; 2]>());
    // SAFETY: the second word of a `link_map` is the file's name, which lives until the library is closed.
    unsafe {
        let library =
            Some(libc::dlopen(name.as_ptr(), libc::RTLD_LAZY)).filter(|handle| !handle.is_null())?;
        let has_map = libc::dlinfo(library, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0;
        let path = has_map.then(|| OsStr::from_bytes(CStr::from_ptr((*map)[1]).to_bytes()).into());
        libc::dlclose(library);
        path
    }
}

/// The folders in which a loaded library's own `dlopen` would look, its `RUNPATH` included.
pub fn search_path_of(name: &CStr) -> Vec<PathBuf> {
    // A `Dl_serinfo` is its size and its count, then a name and flags for each folder, then the names.
    let mut head = [0usize; 4];
    // SAFETY: the buffer has the size that the loader asks for, and holds the names that it points to.
    unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return Vec::new();
        }
        let ask =
            |request, words: &mut [usize]| libc::dlinfo(library, request, words.as_mut_ptr().cast()) == 0;
        let is_sized = ask(libc::RTLD_DI_SERINFOSIZE, &mut head);
        let mut words = head.to_vec();
        words.resize(head[0] / size_of::<usize>() + head.len(), 0);
        let count =
            if is_sized && ask(libc::RTLD_DI_SERINFO, &mut words) { head[1] as u32 as usize } else { 0 };
        libc::dlclose(library);
        let folder = |index: usize| CStr::from_ptr(words[2 + 2 * index] as *const c_char).to_bytes();
        (0..count).map(|index| OsStr::from_bytes(folder(index)).into()).collect()
    }
}
