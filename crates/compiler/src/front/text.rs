//! Undoes what editors, operating systems and file readers do to a text.

use memchr::{memchr_iter, memmem};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const END_OF_FILE_MARK: u8 = 0x1a;

type ByteOrder = fn([u8; 2]) -> u16;

/// The text with an encoding that Clang reads, and a NUL after it.
pub fn for_clang(mut text: Vec<u8>) -> Vec<u8> {
    decode_utf16(&mut text);
    tidy(&mut text);
    turn_backslashes_in_includes(&mut text);
    text.push(0);
    text
}

/// Where UTF-16 begins, and how to read it. An application may have put some lines of its own before the file.
fn find_utf16(text: &[u8]) -> Option<(usize, ByteOrder)> {
    let line_starts = [0].into_iter().chain(memchr_iter(b'\n', text).map(|at| at + 1));
    { line_starts }.find_map(|at| match (at, &text[at..]) {
        (_, [0xff, 0xfe, _, 0, ..]) | (0, [1..=127, 0, 1..=127, 0, ..]) => {
            Some((at, u16::from_le_bytes as ByteOrder))
        }
        (_, [0xfe, 0xff, 0, _, ..]) | (0, [0, 1..=127, 0, 1..=127, ..]) => {
            Some((at, u16::from_be_bytes as ByteOrder))
        }
        _ => None,
    })
}

fn decode_utf16(text: &mut Vec<u8>) {
    let Some((start, read)) = find_utf16(text) else { return };
    let encoded = text.split_off(start);
    let units = Vec::from_iter(encoded.chunks(2).map(|unit| read([unit[0], *unit.get(1).unwrap_or(&0)])));
    text.extend(String::from_utf16_lossy(&units).as_bytes());
}

/// Removes what editors and applications leave at the ends of a text. A program may be many such texts joined.
fn tidy(text: &mut Vec<u8>) {
    while text.pop_if(|last| matches!(*last, 0 | END_OF_FILE_MARK)).is_some() {}
    let marks: Vec<usize> = memmem::find_iter(text, BYTE_ORDER_MARK).collect();
    for at in marks {
        if at > 0 && matches!(text[at - 1], 0 | b'\n' | b'\r' | b';' | b'}') {
            text[at..][..BYTE_ORDER_MARK.len()].fill(b' ');
        }
    }
    // Clang finds columns on an unfinished last line by searching, which is quadratic in one-line programs.
    if !text.ends_with(b"\n") && !text.ends_with(b"\\") {
        text.push(b'\n');
    }
}

/// In the text and not when the file is opened, since Clang takes a header's own folder from its name.
fn turn_backslashes_in_includes(text: &mut [u8]) {
    for line in text.split_mut(|byte| *byte == b'\n') {
        let is_blank = |byte: &&u8| **byte <= b' ' || BYTE_ORDER_MARK.contains(byte);
        let directive =
            line[line.iter().take_while(is_blank).count()..].strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let operand = directive.and_then(|rest| rest.strip_prefix(b"include")).map(<[u8]>::trim_ascii_start);
        let Some([b'"' | b'<', rest @ ..]) = operand else { continue };
        let Some(length) = rest.iter().position(|byte| matches!(byte, b'"' | b'>')) else { continue };
        let start = line.len() - rest.len();
        line[start..][..length].iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    }
}

/// The text up to a NUL, if what follows looks like the rest of a buffer and not like more of the program.
///
/// A file that is read with CR LF translated is shorter by a byte for each line than the length on disk.
pub fn before_rubbish(text: &[u8]) -> Option<&[u8]> {
    if find_utf16(text).is_some() {
        return None;
    }
    let is_utf8 = str::from_utf8(text).is_ok();
    // NULs may stand between the strings of a program.
    let is_printable =
        |byte: u8| matches!(byte, 0 | b' '..=b'~' | b'\t'..=b'\r') || is_utf8 && !byte.is_ascii();
    let (mut lines, mut unprintable) = (0, text.iter().filter(|byte| !is_printable(**byte)).count());
    for (at, byte) in text.iter().enumerate() {
        lines += usize::from(*byte == b'\n');
        unprintable -= usize::from(!is_printable(*byte));
        let rest = text.len() - at - 1;
        if *byte == 0 && rest > 0 && (rest <= lines || 4 * unprintable > rest) {
            return Some(&text[..at]);
        }
    }
    None
}
