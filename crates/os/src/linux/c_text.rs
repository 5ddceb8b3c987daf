//! Text as the C library makes and measures it, shielded from the application's locale and rounding mode.

use std::ffi::{CStr, c_int};
use std::{ptr, slice};

const TO_NEAREST: c_int = 0;

unsafe extern "C" {
    safe fn fegetround() -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(u64),
    Float(f64),
}

/// Gives the length of the whole text, which has been cut short if that is not less than the room.
///
/// # Safety
/// The format takes a width, a precision, and then a `long long` or a `double`, whichever the number is.
pub unsafe fn format(
    room: &mut [u8],
    format: &CStr,
    [width, precision]: [c_int; 2],
    number: Number,
) -> Option<usize> {
    let (text, bytes, format) = (room.as_mut_ptr().cast(), room.len(), format.as_ptr());
    // SAFETY: the caller's promise. The locale is this thread's alone, and is out of use when it is freed; were it
    // null, nothing would change.
    let length = unsafe {
        match number {
            Number::Integer(value) => libc::snprintf(text, bytes, format, width, precision, value),
            Number::Float(value) => {
                let plain = libc::newlocale(libc::LC_NUMERIC_MASK, c"C".as_ptr(), ptr::null_mut());
                let (locale, rounding) = (libc::uselocale(plain), fegetround());
                fesetround(TO_NEAREST);
                let length = libc::snprintf(text, bytes, format, width, precision, value);
                fesetround(rounding);
                libc::uselocale(locale);
                if !plain.is_null() {
                    libc::freelocale(plain);
                }
                length
            }
        }
    };
    length.try_into().ok()
}

/// # Safety
/// The string is readable up to its end or `most_bytes`, whichever comes first, and stays so.
pub unsafe fn bounded<'a>(string: *const u8, most_bytes: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(string, libc::strnlen(string.cast(), most_bytes)) }
}
