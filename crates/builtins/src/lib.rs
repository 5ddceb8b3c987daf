//! The built-in functions of OpenCL C, as spir64 bitcode made at build time from `cl/`.
//!
//! The library is cut into small modules, so that a build reads only what its kernels call. A chunk
//! defines a few functions with external linkage. It may call functions of other chunks, which [`find`]
//! also knows, and the `__bh_*` functions of `cl/intrinsics.h` and `cl/image/descriptor.h`, which it does not.

#![forbid(unsafe_code)]

/// OpenCL C that declares the built-ins that Clang does not know.
pub const FURTHER_DECLARATIONS: &str = include_str!("../cl/further_declarations.h");

static NAMES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/names"));
static BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bitcode"));
static INDEX: &[Record] = include_bytes!(concat!(env!("OUT_DIR"), "/index")).as_chunks().0;

/// Before the names of the functions of `cl/nvptx/`.
const GPU_PREFIX: &[u8] = b"nvptx/";

/// Where a function's name starts and ends in `NAMES`, then its chunk in `BITCODE`, as little-endian
/// `u32`s. Records are sorted by name.
type Record = [u8; 16];

/// One module of the library. Two functions of one module have equal chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chunk {
    start: usize,
    end: usize,
}

impl Chunk {
    pub fn bitcode(self) -> &'static [u8] {
        &BITCODE[self.start..self.end]
    }
}

/// The chunk that defines a function, given its mangled name.
pub fn find(name: impl AsRef<[u8]>) -> Option<Chunk> {
    let place = INDEX.binary_search_by(|record| name_of(record).cmp(name.as_ref())).ok()?;
    Some(Chunk { start: field(&INDEX[place], 2), end: field(&INDEX[place], 3) })
}

/// The chunk that replaces a function on an NVIDIA GPU, or defines one that only that has.
pub fn find_for_gpu(name: impl AsRef<[u8]>) -> Option<Chunk> {
    find([GPU_PREFIX, name.as_ref()].concat())
}

/// The mangled name of every function, in order.
pub fn names() -> impl Iterator<Item = &'static [u8]> {
    INDEX.iter().map(name_of).filter(|name| !name.starts_with(GPU_PREFIX))
}

fn name_of(record: &Record) -> &'static [u8] {
    &NAMES[field(record, 0)..field(record, 1)]
}

fn field(record: &Record, number: usize) -> usize {
    u32::from_le_bytes(record.as_chunks().0[number]) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_leads_to_bitcode() {
        assert!(names().any(|name| name == b"_Z13get_global_idj"));
        for name in names() {
            assert!(find(name).unwrap().bitcode().starts_with(b"BC\xc0\xde"));
        }
    }

    #[test]
    fn other_names_are_not_found() {
        for name in ["", "_Z13get_global_id", "__bh_barrier", "~"] {
            assert_eq!(find(name), None);
        }
    }
}
