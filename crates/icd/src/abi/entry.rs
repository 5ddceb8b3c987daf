//! Makes C entry points of Rust functions, at compile time.
//!
//! An entry point accepts each [`Parameter`] in order, calls the function under a guard against panics,
//! and hands the result back. Its C type follows from the function's, so the compiler checks every slot of
//! the dispatch table. There is one form for each way in which the API's functions end:
//!
//! | Form | The function | C parameters that the form adds |
//! |---|---|---|
//! | [`plain`] | returns a status, a pointer or nothing | |
//! | [`creation`] | returns an object | the status, last |
//! | [`query`] | returns an [`Info`] | capacity, value and size, last |
//! | [`command`] | takes an [`Enqueue`] first | the queue, first; the wait list and the event, last |
//! | [`mapping`] | does too, and returns an address | as for a command, then the status |
//! | [`recorded`] | is that of a command | a command buffer, a queue and properties, first; synchronisation points and a handle, last |

use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{mem, ptr};

use bulkhead_runtime::{Error, Object, Result, callbacks};
use bulkhead_settings::Settings;
use bulkhead_settings::log::Topic;
use opencl_sys::*;

use super::parameter::Parameter;
use super::{Enqueue, Info, handle};
use crate::reserve;

/// A type that stands for an entry point's name in the log.
pub trait Name: Copy {
    const NAME: &str;
}

/// The entry point of a name, as in `entry!(clFinish: plain(queue::finish))`.
macro_rules! entry {
    ($name:ident: $form:ident($($function:expr)?)) => {{
        #[derive(Clone, Copy)]
        struct Named;
        impl $crate::abi::entry::Name for Named {
            const NAME: &str = stringify!($name);
        }
        $form(Named $(, $function)?)
    }};
}
pub(crate) use entry;

/// The address of the entry point that has the wanted name, if it is listed.
macro_rules! look_up {
    ($wanted:expr; $($name:ident: $form:ident $arguments:tt,)*) => {
        match $wanted {
            $(name if name == stringify!($name).as_bytes() => {
                Some($crate::abi::entry::entry!($name: $form $arguments) as *mut ::std::ffi::c_void)
            })*
            _ => None,
        }
    };
}
pub(crate) use look_up;

/// A function that can be an entry point of the form `Form`.
pub trait Entry<N, Form, Parameters> {
    type Pointer;
    const POINTER: Self::Pointer;
}

pub struct Plain<R>(PhantomData<R>);
pub struct Creation<R>(PhantomData<R>);
pub struct Query;
pub struct Command;
pub struct Mapping;
pub struct Recorded;

pub const fn plain<N: Name, F: Entry<N, Plain<R>, P> + Copy, R, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

pub const fn creation<N: Name, F: Entry<N, Creation<R>, P> + Copy, R, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

pub const fn query<N: Name, F: Entry<N, Query, P> + Copy, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

pub const fn command<N: Name, F: Entry<N, Command, P> + Copy, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

pub const fn mapping<N: Name, F: Entry<N, Mapping, P> + Copy, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

pub const fn recorded<N: Name, F: Entry<N, Recorded, P> + Copy, P>(_: N, _: F) -> F::Pointer {
    F::POINTER
}

/// The success of a [`plain`] function.
pub trait Returned: Sized {
    type Raw;

    fn raw(result: Result<Self>) -> Self::Raw;
}

impl Returned for () {
    type Raw = cl_int;

    fn raw(result: Result<()>) -> cl_int {
        result.map_or_else(|error| error.code(), |()| CL_SUCCESS)
    }
}

/// An error gives null.
impl Returned for *mut c_void {
    type Raw = Self;

    fn raw(result: Result<Self>) -> Self {
        result.unwrap_or(ptr::null_mut())
    }
}

/// The result of a C function that cannot tell of an error.
pub struct Void;

impl Returned for Void {
    type Raw = ();

    fn raw(_: Result<Self>) {}
}

/// The success of a [`creation`] or a [`mapping`].
pub trait Created {
    fn raw(self) -> (*mut c_void, Result<()>);
}

impl<T: Object> Created for Arc<T> {
    fn raw(self) -> (*mut c_void, Result<()>) {
        (handle::give(self), Ok(()))
    }
}

/// A pointer that may come with an error all the same.
impl Created for (*mut c_void, Result<()>) {
    fn raw(self) -> Self {
        self
    }
}

/// # Safety
/// `status` is null or writable.
pub(super) unsafe fn hand_over(made: Result<impl Created>, status: *mut cl_int) -> *mut c_void {
    let (pointer, outcome) = made.map_or_else(|error| (ptr::null_mut(), Err(error)), Created::raw);
    // SAFETY: the caller's promise.
    if let Some(status) = unsafe { status.as_mut() } {
        *status = Returned::raw(outcome);
    }
    pointer
}

/// Passes the function `F` to `call`. A panic is our bug: it becomes an error, and the application lives on.
#[inline]
fn guard<N: Name, F: Copy, T>(call: impl FnOnce(F) -> Result<T>) -> Result<T> {
    const { assert!(size_of::<F>() == 0, "an entry point needs a function item") };
    // SAFETY: `F` has no bytes, and the constructors above were given a value of it, which this copies.
    let function: F = unsafe { mem::zeroed() };
    let result = catch_unwind(AssertUnwindSafe(|| call(function)))
        .unwrap_or_else(|_| Err(Error::new(CL_OUT_OF_RESOURCES, "the driver had an internal error")));
    callbacks::end_call();
    result.inspect_err(|error| log_error(N::NAME, error))
}

/// As [`guard`], for a call that makes an object or a command.
#[inline]
fn guard_growth<N: Name, F: Copy, T>(call: impl FnOnce(F) -> Result<T>) -> Result<T> {
    guard::<N, F, T>(|function| {
        reserve::check()?;
        call(function)
    })
}

#[cold]
pub(super) fn log_error(function: &str, error: &Error) {
    Settings::get().log.print(Topic::Api, format_args!("{function} returns {error}"));
}

/// Implements [`Entry`] in one form for one list of parameters. `$body` runs with the application's promise
/// that all arguments are as the specification demands.
macro_rules! form {
    (
        $form:ty, [$($extra:ident: $bound:ident)?], [$($P:ident)*], Fn($($takes:ty),*) -> $gives:ty,
        fn($($name:ident: $raw:ty),*) -> $returned:ty $body:block
    ) => {
        impl<N: Name, F, $($extra: $bound,)? $($P: Parameter),*> Entry<N, $form, ($($P,)*)> for F
        where
            F: Fn($($takes),*) -> Result<$gives> + Copy,
        {
            type Pointer = unsafe extern "C" fn($($raw),*) -> $returned;
            const POINTER: Self::Pointer = {
                #[allow(unused_unsafe, reason = "an entry point without parameters has nothing to accept")]
                unsafe extern "C" fn entry<N: Name, F, $($extra: $bound,)? $($P: Parameter),*>($($name: $raw),*) -> $returned
                where
                    F: Fn($($takes),*) -> Result<$gives> + Copy,
                {
                    // SAFETY: the application passes what the specification demands.
                    unsafe { $body }
                }
                entry::<N, F, $($extra,)? $($P),*>
            };
        }
    };
}

/// Implements every form for these parameters, and for each shorter list.
macro_rules! forms {
    (@each $($p:ident: $P:ident)*) => {
        form!(Plain<R>, [R: Returned], [$($P)*], Fn($($P),*) -> R, fn($($p: $P::Raw),*) -> R::Raw {
            R::raw(guard::<N, F, _>(|function: F| function($($P::accept($p)?),*)))
        });
        form!(Creation<R>, [R: Created], [$($P)*], Fn($($P),*) -> R,
            fn($($p: $P::Raw,)* status: *mut cl_int) -> *mut c_void {
                hand_over(guard_growth::<N, F, _>(|function: F| function($($P::accept($p)?),*)), status)
            }
        );
        form!(Query, [], [$($P)*], Fn($($P),*) -> Info,
            fn($($p: $P::Raw,)* capacity: usize, value: *mut c_void, size: *mut usize) -> cl_int {
                Returned::raw(guard::<N, F, _>(|function: F| {
                    function($($P::accept($p)?),*)?.deliver(capacity, Parameter::accept(value)?, Parameter::accept(size)?)
                }))
            }
        );
        form!(Command, [], [$($P)*], Fn(&Enqueue $(, $P)*) -> (),
            fn(queue: cl_command_queue, $($p: $P::Raw,)* count: cl_uint, list: *const cl_event, event: *mut cl_event)
            -> cl_int {
                Returned::raw(guard_growth::<N, F, _>(|function: F| {
                    function(&Enqueue::accept(queue, count, list, event)? $(, $P::accept($p)?)*)
                }))
            }
        );
        form!(Recorded, [], [$($P)*], Fn(&Enqueue $(, $P)*) -> (),
            fn(
                buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr,
                $($p: $P::Raw,)* count: cl_uint, list: *const cl_sync_point_khr, point: *mut cl_sync_point_khr,
                handle: *mut cl_mutable_command_khr
            ) -> cl_int {
                Returned::raw(guard_growth::<N, F, _>(|function: F| {
                    let recording = Enqueue::accept_recording(buffer, queue, properties, (count, list), point, handle)?;
                    function(&recording $(, $P::accept($p)?)*)
                }))
            }
        );
        form!(Mapping, [], [$($P)*], Fn(&Enqueue $(, $P)*) -> usize,
            fn(
                queue: cl_command_queue, $($p: $P::Raw,)* count: cl_uint, list: *const cl_event,
                event: *mut cl_event, status: *mut cl_int
            ) -> *mut c_void {
                let address = guard_growth::<N, F, _>(|function: F| {
                    function(&Enqueue::accept(queue, count, list, event)? $(, $P::accept($p)?)*)
                });
                hand_over(address.map(|address| (address as *mut c_void, Ok(()))), status)
            }
        );
    };
    () => {
        forms!(@each);
    };
    ($first:ident: $First:ident $($p:ident: $P:ident)*) => {
        forms!(@each $first: $First $($p: $P)*);
        forms!($($p: $P)*);
    };
}

forms!(p0: P0 p1: P1 p2: P2 p3: P3 p4: P4 p5: P5 p6: P6 p7: P7 p8: P8 p9: P9);
