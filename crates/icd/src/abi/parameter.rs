//! The types that the application's arguments arrive as.

use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Arc;

use bulkhead_runtime::memory::HostMemory;
use bulkhead_runtime::{Error, Memory, Object, Result, require};
use opencl_sys::*;
use smallvec::SmallVec;

use super::handle::{self, Handle};

/// A parameter of an entry point.
pub trait Parameter: Sized {
    /// Its type in C.
    type Raw;

    /// # Safety
    /// `raw` is what the specification lets an application pass, and the result does not outlive the call.
    unsafe fn accept(raw: Self::Raw) -> Result<Self>;
}

macro_rules! parameters {
    ($($([$($generics:tt)*])? for $type:ty: |$raw:ident: $raw_type:ty| $value:expr;)*) => {$(
        impl$(<$($generics)*>)? Parameter for $type {
            type Raw = $raw_type;

            #[inline]
            unsafe fn accept($raw: $raw_type) -> Result<Self> {
                $value
            }
        }
    )*};
}

parameters! {
    for cl_int: |raw: Self| Ok(raw);
    for cl_uint: |raw: Self| Ok(raw);
    for cl_ulong: |raw: Self| Ok(raw);
    for usize: |raw: Self| Ok(raw);
    for bool: |raw: cl_bool| Ok(raw != CL_FALSE);
    for Text: |raw: *const c_char| Ok(Self(raw));
    for UserData: |raw: *mut c_void| Ok(Self::new(raw));
    [T] for Array<T>: |raw: *const T| Ok(Self(raw));
    [T] for ArrayMut<T>: |raw: *mut T| Ok(Self(raw));
    [A] for Option<unsafe extern "C" fn(A)>: |raw: Self| Ok(raw);
    [A, B] for Option<unsafe extern "C" fn(A, B)>: |raw: Self| Ok(raw);
    [A, B, C] for Option<unsafe extern "C" fn(A, B, C)>: |raw: Self| Ok(raw);
    [A, B, C, D] for Option<unsafe extern "C" fn(A, B, C, D)>: |raw: Self| Ok(raw);
    for [usize; 3]: |raw: *const usize| Array(raw.cast()).first().ok_or_else(|| Error::new(CL_INVALID_VALUE, "an origin or a region is null"));
}

impl<T: Object> Parameter for Arc<T> {
    type Raw = Handle;

    #[inline]
    unsafe fn accept(raw: Handle) -> Result<Self> {
        // SAFETY: the application passes null or a live object.
        unsafe { handle::resolve(raw) }
    }
}

/// A handle that may be null.
impl<T: Object> Parameter for Option<Arc<T>> {
    type Raw = Handle;

    unsafe fn accept(raw: Handle) -> Result<Self> {
        // SAFETY: the application passes null or a live object.
        (!raw.is_null()).then(|| unsafe { handle::resolve(raw) }).transpose()
    }
}

/// A memory object that is not an image.
pub struct Buffer(pub Arc<Memory>);

impl Parameter for Buffer {
    type Raw = Handle;

    #[inline]
    unsafe fn accept(raw: Handle) -> Result<Self> {
        // SAFETY: the application passes null or a live object.
        let memory: Arc<Memory> = unsafe { handle::resolve(raw) }?;
        require(memory.is_buffer(), CL_INVALID_MEM_OBJECT, "an image or a pipe was given for a buffer")?;
        Ok(Self(memory))
    }
}

/// For a handle whose error has to wait for other checks.
impl<T: Object> Parameter for Result<Arc<T>> {
    type Raw = Handle;

    unsafe fn accept(raw: Handle) -> Result<Self> {
        // SAFETY: the application passes null or a live object.
        Ok(unsafe { handle::resolve(raw) })
    }
}

/// A pointer that is only passed back to the application, perhaps on another thread.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer as usize)
    }

    pub fn get(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

/// Null or a C string.
pub struct Text(*const c_char);

impl Text {
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: it was accepted as null or a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

/// # Safety
/// `start` is null, or `count` elements stay there for `'a`.
unsafe fn slice_at<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    let is_possible = !start.is_null() && start.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
    // SAFETY: the caller vouches for the elements.
    is_possible.then(|| unsafe { slice::from_raw_parts(start, count) })
}

/// Null, or elements that the application lets us read. Another argument says how many.
#[derive(Clone, Copy)]
pub struct Array<T>(*const T);

impl<T> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// `count` is the number that the application gave for this array.
    pub unsafe fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: the application has that many elements there.
        unsafe { slice_at(self.0, count) }
    }

    /// A list that has to be present and not empty.
    ///
    /// # Safety
    /// As for [`Self::slice`].
    pub unsafe fn required(&self, count: cl_uint) -> Result<&[T]> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.slice(count as usize) }.filter(|_| count != 0).ok_or_else(|| {
            Error::new(CL_INVALID_VALUE, "a list is null or empty, or its count disagrees with its pointer")
        })
    }
}

impl<T: Copy> Array<T> {
    /// For a parameter that points to a single value.
    pub fn first(&self) -> Option<T> {
        // SAFETY: it was accepted as null or readable.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

impl<T: Copy + Default + PartialEq> Array<T> {
    /// The list with its terminator, which is a zero at a multiple of `stride`. Null gives an empty list.
    ///
    /// # Safety
    /// The specification has the application end this list in that way.
    pub unsafe fn terminated(&self, stride: usize) -> &[T] {
        if self.is_null() {
            return &[];
        }
        // SAFETY: no element past the terminator is read.
        unsafe {
            let before = (0..).step_by(stride).take_while(|index| *self.0.add(*index) != T::default());
            slice::from_raw_parts(self.0, before.count() * stride + 1)
        }
    }
}

impl Array<c_void> {
    /// # Safety
    /// The specification has the application pass null or a `T` here.
    pub unsafe fn value<T: Copy>(&self) -> Option<T> {
        Array(self.0.cast()).first()
    }

    /// # Safety
    /// The application has said that `count` values of `T` are there.
    pub unsafe fn values<T>(&self, count: usize) -> Option<&[T]> {
        // SAFETY: the caller's promise is the same, and the memory outlives `self`.
        unsafe { slice_at(self.0.cast(), count) }
    }

    /// # Safety
    /// As for [`Self::slice`].
    pub unsafe fn bytes(&self, count: usize) -> Option<&[u8]> {
        // SAFETY: the application has that many bytes there.
        unsafe { self.values(count) }
    }

    pub fn address(&self) -> usize {
        self.0 as usize
    }

    /// For a parameter that points to the data of a command or of a memory object.
    pub fn host(&self) -> Result<HostMemory> {
        // SAFETY: the specification has the application keep such data until its user ends.
        unsafe { HostMemory::new(self.0) }
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the pointer to host memory is null"))
    }
}

impl Array<Handle> {
    /// A list that is null if, and only if, it is empty.
    ///
    /// # Safety
    /// As for [`Self::slice`].
    #[inline]
    pub unsafe fn objects<T: Object>(&self, count: cl_uint) -> Result<SmallVec<[Arc<T>; 4]>> {
        if self.is_null() && count == 0 {
            return Ok(SmallVec::new());
        }
        // SAFETY: the caller vouches for the count, and the application for the handles.
        unsafe { self.required(count)?.iter().map(|raw| handle::resolve(*raw)).collect() }
    }
}

/// Null, or elements that the application lets us write, or reads through a pointer that lacks `const`.
pub struct ArrayMut<T>(*mut T);

impl<T> ArrayMut<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn as_const(&self) -> Array<T> {
        Array(self.0)
    }

    /// For a parameter that points to a single result. Does nothing if it is null.
    pub fn set(&self, value: T) {
        // SAFETY: it was accepted as null or as room for a result.
        unsafe { self.fill([value]) }
    }

    /// Does nothing, and takes no value, if the array is null.
    ///
    /// # Safety
    /// The application has said that there is room for all the values.
    pub unsafe fn fill(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            // SAFETY: there is room.
            values
                .into_iter()
                .enumerate()
                .for_each(|(index, value)| unsafe { self.0.add(index).write_unaligned(value) });
        }
    }
}

impl ArrayMut<c_void> {
    /// # Safety
    /// As for [`Self::fill`].
    pub unsafe fn fill_bytes(&self, bytes: impl IntoIterator<Item = u8>) {
        // SAFETY: the caller's promise is the same.
        unsafe { ArrayMut(self.0.cast()).fill(bytes) }
    }
}
