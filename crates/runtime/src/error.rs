//! Errors, which are the specification's codes.

use opencl_sys::cl_int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub cl_int);

pub type Result<T> = std::result::Result<T, Error>;

/// Fails with `code` unless the condition holds.
#[inline]
pub fn require(condition: bool, code: cl_int) -> Result<()> {
    if condition { Ok(()) } else { Err(Error(code)) }
}
