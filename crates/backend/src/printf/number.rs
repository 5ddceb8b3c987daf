//! Numbers are formatted by the C library, shielded from the application's locale and rounding mode.

use std::ffi::{c_char, c_int};
use std::ptr;

use super::conversion::Conversion;
use crate::float_state::FloatState;

const TO_NEAREST: c_int = 0;

unsafe extern "C" {
    safe fn fegetround() -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
}

/// Formats the low `bits` of `value`, if the conversion is one for integers.
pub fn integer(conversion: &Conversion, value: u64, bits: u32, out: &mut Vec<u8>) -> Option<()> {
    let unused = 64 - bits;
    let value = match conversion.letter {
        b'd' | b'i' => ((value << unused) as i64 >> unused) as u64,
        b'o' | b'u' | b'x' | b'X' => value << unused >> unused,
        _ => return None,
    };
    append(conversion, b"ll", out, |text, room, format, width, precision| {
        // SAFETY: `text` has `room` bytes, and the format takes two `int`s and a `long long`.
        unsafe { libc::snprintf(text, room, format, width, precision, value) }
    })
}

/// Formats `value`, if the conversion is one for floating point.
pub fn float(conversion: &Conversion, value: f64, out: &mut Vec<u8>) -> Option<()> {
    if !b"aAeEfFgG".contains(&conversion.letter) {
        return None;
    }
    // `fesetround` also writes MXCSR, which has to go back to the kernel as it came.
    let _kernel_state = FloatState::enter(false);
    append(conversion, b"", out, |text, room, format, width, precision| {
        let rounding = fegetround();
        fesetround(TO_NEAREST);
        // SAFETY: `text` has `room` bytes, and the format takes two `int`s and a `double`. The locale is
        // this thread's alone, and is out of use when it is freed; were it null, nothing would change.
        let length = unsafe {
            let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), ptr::null_mut());
            let previous = libc::uselocale(plain);
            let length = libc::snprintf(text, room, format, width, precision, value);
            libc::uselocale(previous);
            if !plain.is_null() {
                libc::freelocale(plain);
            }
            length
        };
        fesetround(rounding);
        length
    })
}

fn append(
    conversion: &Conversion,
    modifier: &[u8],
    out: &mut Vec<u8>,
    print: impl FnOnce(*mut c_char, usize, *const c_char, c_int, c_int) -> c_int,
) -> Option<()> {
    /// The digits of the greatest double, with room for a sign, a point and a default precision.
    const LONGEST_NUMBER: usize = 330;

    let format = [b"%", conversion.flags, b"*.*", modifier, &[conversion.letter, 0]].concat();
    let room = LONGEST_NUMBER + conversion.width as usize + conversion.precision.unwrap_or(0) as usize;
    let mut text = vec![0u8; room];
    let precision = conversion.precision.map_or(-1, |digits| digits as c_int);
    let length =
        print(text.as_mut_ptr().cast(), room, format.as_ptr().cast(), conversion.width as c_int, precision);
    out.extend_from_slice(text.get(..usize::try_from(length).ok()?)?);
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
