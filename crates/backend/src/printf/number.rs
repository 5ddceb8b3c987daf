//! Numbers are formatted by the C library.

use std::ffi::{CString, c_int};

use bulkhead_os::c_text::{self, Number};

use super::conversion::Conversion;
use crate::float_state::FloatState;

/// Formats the low `bits` of `value`, if the conversion is one for integers.
pub fn integer(conversion: &Conversion, value: u64, bits: u32, out: &mut Vec<u8>) -> Option<()> {
    let unused = 64 - bits;
    let value = match conversion.letter {
        b'd' | b'i' => ((value << unused) as i64 >> unused) as u64,
        b'o' | b'u' | b'x' | b'X' => value << unused >> unused,
        _ => return None,
    };
    append(conversion, Number::Integer(value), out)
}

/// Formats `value`, if the conversion is one for floating point.
pub fn float(conversion: &Conversion, value: f64, out: &mut Vec<u8>) -> Option<()> {
    if !b"aAeEfFgG".contains(&conversion.letter) {
        return None;
    }
    // Setting the rounding mode also writes MXCSR, which has to go back to the kernel as it came.
    let _kernel_state = FloatState::enter(false);
    append(conversion, Number::Float(value), out)
}

/// The conversion's letter suits the number.
fn append(conversion: &Conversion, number: Number, out: &mut Vec<u8>) -> Option<()> {
    /// The digits of the greatest double, with room for a sign, a point and a default precision.
    const LONGEST_NUMBER: usize = 330;

    let modifier: &[u8] = if matches!(number, Number::Integer(_)) { b"ll" } else { b"" };
    let format =
        CString::new([b"%", conversion.flags, b"*.*", modifier, &[conversion.letter]].concat()).ok()?;
    let room = LONGEST_NUMBER + conversion.width as usize + conversion.precision.unwrap_or(0) as usize;
    let mut text = vec![0u8; room];
    let precision = conversion.precision.map_or(-1, |digits| digits as c_int);
    // SAFETY: the format was made for these arguments.
    let length =
        unsafe { c_text::format(&mut text, &format, [conversion.width as c_int, precision], number) }?;
    out.extend_from_slice(text.get(..length)?);
    Some(())
}

/// The value of a `half`, `float` or `double`. It is exact, whatever the kernel's denormal mode.
pub fn widen(bits: u64, bytes: usize) -> f64 {
    let (fraction_bits, exponent_bits) = match bytes {
        2 => (10, 5),
        4 => (23, 8),
        _ => return f64::from_bits(bits),
    };
    let (top, bias) = ((1 << exponent_bits) - 1, (1 << (exponent_bits - 1)) - 1);
    let (exponent, fraction) = (bits >> fraction_bits & top, bits & ((1 << fraction_bits) - 1));
    let magnitude = if exponent == top {
        f64::from_bits(0x7ff << 52 | fraction << (52 - fraction_bits))
    } else {
        let significand = fraction | u64::from(exponent != 0) << fraction_bits;
        significand as f64 * f64::from_bits((1023 + exponent.max(1) - bias - fraction_bits) << 52)
    };
    if bits >> (fraction_bits + exponent_bits) == 1 { -magnitude } else { magnitude }
}
