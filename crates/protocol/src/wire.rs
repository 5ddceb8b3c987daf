//! Framing: a little-endian 32-bit length, then that many bytes of postcard.

use std::io::{self, Read};

use postcard::ser_flavors::Size;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::memory;

/// No honest message is longer.
pub const MAX_MESSAGE_BYTES: u32 = 1 << 30;

fn invalid(why: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.to_string())
}

/// The bytes to send for one message.
pub fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let size = postcard::serialize_with_flavor(message, Size::default()).map_err(invalid)?;
    let length = u32::try_from(size).ok().filter(|length| *length <= MAX_MESSAGE_BYTES);
    let length = length.ok_or_else(|| invalid("the message is too long"))?;
    let mut bytes = memory::with_capacity(4 + size)?;
    bytes.extend(length.to_le_bytes());
    postcard::to_extend(message, bytes).map_err(invalid)
}

/// Reads one message. Memory grows with the bytes that arrive, not with the length that is claimed.
pub fn read<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    if length > MAX_MESSAGE_BYTES {
        return Err(invalid("the message is too long"));
    }
    let mut bytes = Vec::with_capacity(memory::SMALL_BYTES.min(length as usize));
    if from.take(length.into()).read_to_end(&mut bytes)? != length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    parse(&bytes)
}

/// Decodes a message without its length.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    memory::check_room(bytes.len())?;
    match postcard::take_from_bytes(bytes).map_err(invalid)? {
        (message, []) => Ok(message),
        _ => Err(invalid("the message has trailing bytes")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_survives_and_every_truncation_is_an_error() {
        let bytes = frame(&("stage", 7u64)).unwrap();
        assert_eq!(read::<(String, u64)>(&mut &bytes[..]).unwrap(), ("stage".into(), 7));
        for length in 0..bytes.len() {
            assert!(read::<(String, u64)>(&mut &bytes[..length]).is_err());
        }
    }

    #[test]
    fn an_absurd_length_is_refused() {
        assert_eq!(read::<u8>(&mut &[0xff; 8][..]).unwrap_err().kind(), io::ErrorKind::InvalidData);
    }
}
