//! Where this code was loaded from.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The library or program that holds this function, with symbolic links resolved.
pub fn own_file() -> Option<PathBuf> {
    let address = own_file as *const ();
    // A relative name is worthless once the application has changed its directory.
    let named = loaded_name(address).filter(|name| name.is_absolute());
    named.and_then(|name| name.canonicalize().ok()).or_else(|| mapped_file(address as usize))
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

fn mapped_file(address: usize) -> Option<PathBuf> {
    std::fs::read("/proc/self/maps").ok()?.split(|byte| *byte == b'\n').find_map(|line| {
        let (fields, path) = line.split_at(line.iter().position(|byte| *byte == b'/')?);
        let (start, end) = str::from_utf8(fields).ok()?.split(' ').next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then(|| Path::new(OsStr::from_bytes(path)).to_owned())
    })
}
