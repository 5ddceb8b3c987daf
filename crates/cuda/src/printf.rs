//! Prints what a launch has left in its module's buffer.

use bulkhead_backend::printf::{Sink, render};
use bulkhead_protocol::abi::PrintfArgument;
use bulkhead_protocol::gpu::printed::TEXT;

/// The text that surely fits. The buffer is larger, as it holds formats and arguments.
pub const OFFERED_BYTES: u64 = 1 << 20;

/// Gives `None` at the end of a call, and at anything that makes no sense: a kernel may have overwritten it.
fn next_field<'a>(bytes: &mut &'a [u8]) -> Option<(PrintfArgument, &'a [u8])> {
    let head = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    let (kind, element_bytes, lanes) = (head as u16, (head >> 16) as u16, (head >> 32) as u32);
    let length = usize::from(element_bytes) * lanes as usize;
    let data = &bytes.split_off(..length.next_multiple_of(8))?[..length];
    let is_whole = lanes != 0 && (kind != TEXT || data.last() == Some(&0));
    is_whole.then_some((PrintfArgument { data: data.as_ptr(), kind, element_bytes, lanes }, data))
}

/// The text of the next call.
fn next_call(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let (_, format) = next_field(bytes).filter(|(field, _)| field.kind == TEXT)?;
    let fields: Vec<PrintfArgument> = std::iter::from_fn(|| Some(next_field(bytes)?.0)).collect();
    let on_the_host = |field: &PrintfArgument| match field.kind {
        TEXT => PrintfArgument {
            data: (&raw const field.data).cast(),
            kind: PrintfArgument::POINTER,
            element_bytes: 8,
            lanes: 1,
        },
        PrintfArgument::FLOAT => *field,
        // An address on the GPU must not be followed.
        _ => PrintfArgument { kind: PrintfArgument::INTEGER, ..*field },
    };
    let mut text = Vec::new();
    // SAFETY: each argument points to its elements, and the only pointers are to strings with their NUL.
    unsafe {
        render(&format[..format.len() - 1], &Vec::from_iter(fields.iter().map(on_the_host)), &mut text)
    };
    Some(text)
}

pub fn print(mut calls: &[u8]) {
    let sink = Sink::default();
    while let Some(text) = next_call(&mut calls) {
        sink.push(&text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(kind: u16, element_bytes: u16, data: &[u8]) -> Vec<u8> {
        let lanes = data.len() as u32 / u32::from(element_bytes);
        let mut bytes =
            [&kind.to_le_bytes()[..], &element_bytes.to_le_bytes(), &lanes.to_le_bytes(), data].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    }

    #[test]
    fn a_call_is_printed_and_no_part_of_one_is_trusted() {
        let pointer = field(PrintfArgument::POINTER, 8, &[8; 8]);
        let call = [
            field(TEXT, 1, b"%s=%v2hhd %s\0"),
            field(TEXT, 1, b"x\0"),
            field(PrintfArgument::INTEGER, 1, &[1, 255]),
            pointer,
            vec![0; 8],
        ]
        .concat();
        assert_eq!(next_call(&mut &call[..]).unwrap(), b"x=1,-1 %s");
        let mut texts = Vec::from_iter((0..call.len()).filter_map(|length| next_call(&mut &call[..length])));
        texts.dedup();
        assert_eq!(texts, [&b"%s=%v2hhd %s"[..], b"x=%v2hhd %s", b"x=1,-1 %s"]);
    }
}
