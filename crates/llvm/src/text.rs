//! Strings on their way to and from LLVM.

use std::ffi::{CStr, CString, c_char};

use llvm_sys::core::LLVMDisposeMessage;

pub const UNNAMED: *const c_char = c"".as_ptr();

/// Cut at the first NUL, which C could not see past either.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).expect("no NUL is left")
}

/// Copies and frees a message that LLVM allocated.
pub fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = llvm!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

/// Copies text that LLVM lends.
pub fn copy(text: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(llvm!(std::slice::from_raw_parts(text.cast(), length))).into_owned()
}

/// A name that is not mangled comes back as it is.
pub fn demangle(name: &str) -> String {
    let mut readable = [0; 512];
    let bytes =
        llvm!(crate::shim::bh_demangle(name.as_ptr(), name.len(), readable.as_mut_ptr(), readable.len()));
    String::from_utf8_lossy(&readable[..bytes]).into_owned()
}
