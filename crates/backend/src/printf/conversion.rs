//! One `%` directive of OpenCL C's `printf`.

/// No field is made wider than this, whatever the format asks.
const LONGEST_FIELD: u32 = 1 << 20;

#[derive(Debug)]
pub struct Conversion<'a> {
    pub flags: &'a [u8],
    pub width: u32,
    pub precision: Option<u32>,
    /// The `n` of `%vn`.
    pub lanes: Option<u32>,
    /// The size that the length modifier gives to an integer, if there is one.
    pub integer_bits: Option<u32>,
    pub letter: u8,
}

impl<'a> Conversion<'a> {
    /// Takes what follows a `%` from the front of `format`.
    pub fn parse(format: &mut &'a [u8]) -> Option<Self> {
        let flags = take_while(format, |byte| b"-+ #0".contains(byte));
        let width = number(format)?;
        let precision = if take(format, b".") { Some(number(format)?) } else { None };
        let lanes = if take(format, b"v") { Some(number(format)?) } else { None };
        let modifiers: [(&[u8], u32); 8] = [
            (b"hh", 8),
            (b"hl", 32),
            (b"h", 16),
            (b"ll", 64),
            (b"l", 64),
            (b"z", 64),
            (b"t", 64),
            (b"j", 64),
        ];
        let integer_bits = modifiers.into_iter().find(|(text, _)| take(format, text)).map(|(_, bits)| bits);
        let letter = *format.split_off_first()?;
        Some(Self { flags, width, precision, lanes, integer_bits, letter })
    }

    /// Appends `text`, padded with spaces to the width.
    pub fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let padding = std::iter::repeat_n(b' ', (self.width as usize).saturating_sub(text.len()));
        if self.flags.contains(&b'-') {
            out.extend(text.iter().copied().chain(padding));
        } else {
            out.extend(padding.chain(text.iter().copied()));
        }
    }
}

fn take(format: &mut &[u8], prefix: &[u8]) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

pub fn take_while<'a>(format: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = format.split_at(format.iter().take_while(|byte| wanted(byte)).count());
    *format = rest;
    taken
}

fn number(format: &mut &[u8]) -> Option<u32> {
    take_while(format, u8::is_ascii_digit).iter().try_fold(0, |number, digit| {
        Some(number * 10 + u32::from(digit - b'0')).filter(|number| *number <= LONGEST_FIELD)
    })
}
