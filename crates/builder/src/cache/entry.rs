//! One file of the cache: a checksum of its key and its content, then one message.
//!
//! Every key covers the compiler's identity, so no release reads another's entries and they need no version.

use std::fmt;
use std::io;

use bulkhead_protocol::{memory, wire};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(blake3::Hash);

impl Key {
    pub fn of(facts: &impl Serialize) -> Option<Self> {
        wire::frame(facts).ok().map(|bytes| Self(blake3::hash(&bytes)))
    }

    pub fn from_name(name: &str) -> Option<Self> {
        blake3::Hash::from_hex(name).ok().map(Self)
    }

    fn checksum(self, message: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), message)
    }

    pub fn seal(self, value: &impl Serialize) -> io::Result<Vec<u8>> {
        let message = wire::frame(value)?;
        Ok(memory::concat(&[self.checksum(&message).as_bytes(), &message])?)
    }

    /// The message of an entry that is whole and belongs to this key.
    pub fn verify(self, entry: &[u8]) -> Option<&[u8]> {
        let (checksum, message) = entry.split_first_chunk()?;
        (self.checksum(message) == *checksum).then_some(message)
    }

    pub fn open<T: DeserializeOwned>(self, entry: &[u8]) -> Option<T> {
        let (_length, message) = self.verify(entry)?.split_first_chunk::<4>()?;
        wire::parse(message).ok()
    }
}

/// The entry's file name. A precision shortens it.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.to_hex())
    }
}
