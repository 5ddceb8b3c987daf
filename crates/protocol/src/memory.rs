//! Allocations whose size the application chooses. Rust aborts the process when an ordinary one fails.

use std::hint::black_box;
use std::{fmt, io};

/// Allocations up to this size need no care: the driver keeps a reserve for them.
pub const SMALL_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

impl fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the application's process has run out of memory")
    }
}

impl From<OutOfMemory> for io::Error {
    fn from(_: OutOfMemory) -> Self {
        io::ErrorKind::OutOfMemory.into()
    }
}

pub fn with_capacity(bytes: usize) -> Result<Vec<u8>, OutOfMemory> {
    let mut empty = Vec::new();
    empty.try_reserve_exact(bytes).or(Err(OutOfMemory))?;
    Ok(empty)
}

pub fn concat(parts: &[&[u8]]) -> Result<Vec<u8>, OutOfMemory> {
    let mut whole = with_capacity(parts.iter().fold(0, |sum, part| part.len().saturating_add(sum)))?;
    parts.iter().for_each(|part| whole.extend_from_slice(part));
    Ok(whole)
}

pub fn copy(bytes: &[u8]) -> Result<Vec<u8>, OutOfMemory> {
    concat(&[bytes])
}

/// Goes before code that allocates up to `bytes` in ways that cannot fail, such as a parser's. Prefer the functions
/// above, since another thread may take the room first.
#[inline]
pub fn check_room(bytes: usize) -> Result<(), OutOfMemory> {
    if bytes <= SMALL_BYTES { Ok(()) } else { with_capacity(bytes).map(black_box).map(drop) }
}

/// For `#[serde(with)]`: as `serde_bytes`, but running out of memory is an error.
pub(crate) mod bytes {
    use serde::de::{Deserialize, Deserializer, Error};
    pub use serde_bytes::serialize;

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        super::copy(<&[u8]>::deserialize(from)?).map_err(D::Error::custom)
    }
}
