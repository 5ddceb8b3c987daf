//! Entry points of features that are not advertised. Each returns `CL_INVALID_OPERATION`.

use std::ffi::c_void;

use bulkhead_runtime::Error;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

use super::entry::{Name, hand_over, log_error};

/// The type of a slot of the dispatch table.
pub trait Absent<N> {
    const REFUSAL: Self;
}

pub const fn absent<N: Name, T: Absent<N>>(_: N) -> T {
    T::REFUSAL
}

fn refusal<N: Name>() -> Error {
    let error = Error::new(CL_INVALID_OPERATION, "no device has this feature");
    log_error(N::NAME, &error);
    error
}

macro_rules! refusals {
    () => {};
    ($First:ident $($P:ident)*) => {
        impl<N: Name, $First, $($P),*> Absent<N> for unsafe extern "C" fn($First, $($P),*) -> cl_int {
            const REFUSAL: Self = {
                extern "C" fn refuse<N: Name, $First, $($P),*>(_: $First, $(_: $P),*) -> cl_int {
                    refusal::<N>().code()
                }
                refuse::<N, $First, $($P),*>
            };
        }

        impl<N: Name, $($P),*> Absent<N> for unsafe extern "C" fn($($P,)* *mut cl_int) -> *mut c_void {
            const REFUSAL: Self = {
                unsafe extern "C" fn refuse<N: Name, $($P),*>($(_: $P,)* status: *mut cl_int) -> *mut c_void {
                    // SAFETY: the application passes a null or writable `status`.
                    unsafe { hand_over(Err::<(*mut c_void, _), _>(refusal::<N>()), status) }
                }
                refuse::<N, $($P),*>
            };
        }

        refusals!($($P)*);
    };
}

refusals!(P0 P1 P2 P3 P4 P5 P6 P7 P8);
