//! Answers to queries. Size checks and copying are written here, once.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_protocol::memory;
use bulkhead_runtime::{Object, Result, require};
use opencl_sys::*;

use super::{ArrayMut, handle};

pub struct Info(Vec<u8>);

/// An integer that can be part of an answer.
pub trait Scalar: Copy {
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            fn bytes(self) -> impl IntoIterator<Item = u8> {
                self.to_ne_bytes()
            }
        }
    )*};
}
scalars!(u8, i32, u32, u64, isize, usize);

impl Info {
    pub fn of<T: Scalar>(value: T) -> Self {
        Self::list([value])
    }

    pub fn list<T: Scalar>(values: impl IntoIterator<Item = T>) -> Self {
        Self(values.into_iter().flat_map(T::bytes).collect())
    }

    pub fn flag(value: bool) -> Self {
        Self::of::<cl_bool>(value.into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), &[0]].concat())
    }

    /// For an answer whose size the application chooses.
    pub fn joined(parts: &[&[u8]]) -> Result<Self> {
        Ok(Self(memory::concat(parts)?))
    }

    pub fn handle<T: Object>(object: &Arc<T>) -> Self {
        Self::handles([object])
    }

    pub fn handle_or_null<T: Object>(object: Option<&Arc<T>>) -> Self {
        object.map_or(Self::of(0usize), Self::handle)
    }

    pub fn handles<'a, T: Object>(objects: impl IntoIterator<Item = &'a Arc<T>>) -> Self {
        Self::list(objects.into_iter().map(|object| handle::lend(object) as usize))
    }

    pub fn reference_count(object: &impl Object) -> Self {
        Self::of::<cl_uint>(object.header().count())
    }

    /// A list of `cl_name_version`.
    pub fn versions<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        Self::list(entries.into_iter().flat_map(|(name, version)| {
            let padded = name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE);
            version.to_ne_bytes().into_iter().chain(padded)
        }))
    }

    /// # Safety
    /// `value` is null or has room for `capacity` bytes.
    pub unsafe fn deliver(
        self,
        capacity: usize,
        value: ArrayMut<c_void>,
        size: ArrayMut<usize>,
    ) -> Result<()> {
        require(
            value.is_null() || capacity >= self.0.len(),
            CL_INVALID_VALUE,
            format_args!("the answer takes {} bytes, and there is room for {capacity}", self.0.len()),
        )?;
        size.set(self.0.len());
        // SAFETY: the room was checked above.
        unsafe { value.fill_bytes(self.0) };
        Ok(())
    }
}
