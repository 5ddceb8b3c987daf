//! Lists of names and values that end in a zero.

use bulkhead_runtime::{Result, require};
use opencl_sys::cl_int;

use crate::abi::Array;

/// With its terminator, or empty if the application passed null.
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy + Default + PartialEq> Properties<T> {
    /// Fails with `code` if a name is unknown or given twice.
    ///
    /// # Safety
    /// `list` is a property list.
    pub unsafe fn read(list: Array<T>, known: &[T], code: cl_int) -> Result<Self> {
        // SAFETY: a property list ends with a zero in the place of a name.
        let list = unsafe { list.terminated(2) };
        let found = known.iter().filter(|name| list.chunks_exact(2).any(|pair| pair[0] == **name));
        require(found.count() == list.len() / 2, code, "a property is unknown or given twice")?;
        Ok(Self(list.to_vec()))
    }

    pub fn get(&self, name: T) -> Option<T> {
        self.0.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1])
    }
}
