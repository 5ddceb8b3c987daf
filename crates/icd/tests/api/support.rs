use std::ffi::c_void;
use std::ptr::from_ref;
pub use std::ptr::{null, null_mut};
use std::sync::LazyLock;

pub use bulkhead_testkit::Device;
pub use bulkhead_testkit::cl::Raw;
use opencl_sys::cl_icd::cl_icd_dispatch;
pub use opencl_sys::*;

pub static TABLE: LazyLock<&cl_icd_dispatch> = LazyLock::new(|| {
    // SAFETY: every object starts with the address of the table, which is never unloaded.
    unsafe { *Device::open().id().cast() }
});

/// Calls an entry point.
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = TABLE.$name.unwrap();
        // SAFETY: tests pass valid memory, or something that the driver has to refuse without reading it.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a function of an extension, which has the type `$type`.
macro_rules! extension {
    ($name:literal as $type:ty, $($argument:expr),*) => {{
        let address = cl!(clGetExtensionFunctionAddress($name.as_ptr()));
        // SAFETY: the function has that type, and the tests pass valid memory.
        unsafe { std::mem::transmute::<Raw, $type>(address).unwrap()($($argument),*) }
    }};
}

/// Calls an entry point that has to succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(cl!($($call)*), CL_SUCCESS) };
}

/// Calls an entry point that ends with a status, and gives its result or that status.
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = i32::MAX;
        let made = cl!($name($($argument,)* &mut status));
        assert_eq!(made.is_null(), status != CL_SUCCESS);
        if made.is_null() { Err(status) } else { Ok(made) }
    }};
}

/// Enqueues a command with no wait list and no event, and gives the status.
macro_rules! enqueue {
    ($name:ident($($argument:expr),* $(,)?)) => { cl!($name($($argument,)* 0, null(), null_mut())) };
}

/// Enqueues a command after a list of events, and gives its own.
macro_rules! after {
    ($events:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let (events, mut event): (&[Raw], Raw) = (&$events, null_mut());
        let list = if events.is_empty() { null() } else { events.as_ptr() };
        ok!($name($($argument,)* events.len() as u32, list, &mut event));
        event
    }};
}

/// The answer to a query, as a list of `$type`.
macro_rules! list {
    ($type:ty, $name:ident($($argument:expr),*)) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, null_mut(), &mut size));
        assert_eq!(size % size_of::<$type>(), 0);
        let mut values = vec![<$type>::default(); size / size_of::<$type>()];
        ok!($name($($argument,)* size, values.as_mut_ptr().cast(), null_mut()));
        values
    }};
}

/// The answer to a query, which is one `$type`.
macro_rules! info {
    ($type:ty, $($call:tt)*) => { <[$type; 1]>::try_from(list!($type, $($call)*)).unwrap()[0] };
}

macro_rules! text {
    ($($call:tt)*) => { String::from_utf8(list!(u8, $($call)*).strip_suffix(&[0]).unwrap().to_vec()).unwrap() };
}

pub fn input<T: ?Sized>(value: &T) -> *mut c_void {
    from_ref(value).cast_mut().cast()
}

pub fn output<T>(values: &mut [T]) -> *mut c_void {
    values.as_mut_ptr().cast()
}

pub fn status_of(event: Raw) -> cl_int {
    info!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}

pub fn user_event(device: &Device) -> Raw {
    create!(clCreateUserEvent(device.context())).unwrap()
}

pub fn queue_with(device: &Device, modes: cl_command_queue_properties) -> Raw {
    create!(clCreateCommandQueue(device.context(), device.id(), modes)).unwrap()
}

pub fn buffer_with(device: &Device, flags: cl_mem_flags, bytes: usize) -> Result<Raw, cl_int> {
    create!(clCreateBuffer(device.context(), flags, bytes, null_mut()))
}

pub fn source_program(device: &Device, source: &str) -> Raw {
    create!(clCreateProgramWithSource(device.context(), 1, &mut source.as_ptr().cast(), &source.len()))
        .unwrap()
}

/// The value behind the data pointer of a callback.
pub fn data_of<'a, T>(data: *mut c_void) -> &'a T {
    // SAFETY: tests register a `T` that outlives the callback.
    unsafe { &*data.cast() }
}

/// The bound only keeps a failing test from hanging.
#[track_caller]
pub fn eventually(holds: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
