//! Entry points of features that are not advertised. Each returns `CL_INVALID_OPERATION`.

use std::ffi::c_void;

use bulkhead_runtime::Error;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

use super::entry::hand_over;

/// The type of a slot of the dispatch table.
pub trait Absent {
    const REFUSAL: Self;
}

pub const fn absent<T: Absent>() -> T {
    T::REFUSAL
}

macro_rules! refusals {
    () => {};
    ($First:ident $($P:ident)*) => {
        impl<$First, $($P),*> Absent for unsafe extern "C" fn($First, $($P),*) -> cl_int {
            const REFUSAL: Self = {
                extern "C" fn refuse<$First, $($P),*>(_: $First, $(_: $P),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                refuse
            };
        }

        impl<$($P),*> Absent for unsafe extern "C" fn($($P,)* *mut cl_int) -> *mut c_void {
            const REFUSAL: Self = {
                unsafe extern "C" fn refuse<$($P),*>($(_: $P,)* status: *mut cl_int) -> *mut c_void {
                    // SAFETY: the application passes a null or writable `status`.
                    unsafe { hand_over(Err::<(*mut c_void, _), _>(Error(CL_INVALID_OPERATION)), status) }
                }
                refuse
            };
        }

        refusals!($($P)*);
    };
}

refusals!(P0 P1 P2 P3 P4 P5 P6 P7 P8);
