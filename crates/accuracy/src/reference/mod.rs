//! The errors of results, as the C code beside this file measures them.

use std::ffi::{CString, c_char};

use crate::Format;

/// Three arguments and a result.
pub type Sample = [f64; 4];

#[repr(C)]
struct Sizes {
    digits: i32,
    max_exponent: i32,
}

unsafe extern "C" {
    fn measure_errors(
        name: *const c_char,
        sizes: Sizes,
        samples: *const Sample,
        errors: *mut f64,
        count: usize,
    ) -> bool;
}

/// In units in the last place. A wrong zero, infinity, NaN or sign has an infinite error.
pub fn errors(name: &str, format: Format, samples: &[Sample]) -> Vec<f64> {
    let mut errors = vec![0.0; samples.len()];
    let sizes = Sizes { digits: format.digits, max_exponent: format.max_exponent };
    let text = CString::new(name).expect("a name without a NUL");
    // SAFETY: the name is a string, and both arrays have this length.
    let known =
        unsafe { measure_errors(text.as_ptr(), sizes, samples.as_ptr(), errors.as_mut_ptr(), errors.len()) };
    assert!(known, "{name} has no reference");
    errors
}
