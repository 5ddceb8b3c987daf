//! The few entry points of the ICD loader that this crate calls.

use std::ffi::{c_char, c_void};
use std::ptr;

use crate::{Error, Result};

/// Any OpenCL object.
pub type Raw = *mut c_void;

type Unused = *const c_void;

#[link(name = "libOpenCL.so.1", modifiers = "+verbatim")]
#[rustfmt::skip]
unsafe extern "C" {
    pub fn clGetPlatformIDs(room: u32, platforms: *mut Raw, count: *mut u32) -> i32;
    pub fn clGetDeviceIDs(platform: Raw, kind: u64, room: u32, devices: *mut Raw, count: *mut u32) -> i32;
    pub fn clGetDeviceInfo(device: Raw, name: u32, room: usize, value: *mut u8, size: *mut usize) -> i32;
    pub fn clCreateContext(properties: Unused, count: u32, devices: *const Raw, notify: Unused, data: Unused,
        status: *mut i32) -> Raw;
    pub fn clCreateCommandQueue(context: Raw, device: Raw, properties: u64, status: *mut i32) -> Raw;
    pub fn clCreateCommandQueueWithProperties(context: Raw, device: Raw, properties: *const u64, status: *mut i32) -> Raw;
    pub fn clCreatePipe(context: Raw, flags: u64, packet_bytes: u32, packets: u32, properties: Unused, status: *mut i32) -> Raw;
    pub fn clFlush(queue: Raw) -> i32;
    pub fn clFinish(queue: Raw) -> i32;

    pub fn clCreateBuffer(context: Raw, flags: u64, size: usize, host: *const u8, status: *mut i32) -> Raw;
    pub fn clCreateImage(context: Raw, flags: u64, format: *const [u32; 2], description: *const [usize; 9],
        host: *const u8, status: *mut i32) -> Raw;
    pub fn clCreateSampler(context: Raw, normalized: u32, addressing: u32, filter: u32, status: *mut i32) -> Raw;
    pub fn clEnqueueReadBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize, to: *mut u8,
        waits: u32, wait_list: Unused, event: *mut Raw) -> i32;
    pub fn clEnqueueWriteBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize,
        from: *const u8, waits: u32, wait_list: Unused, event: *mut Raw) -> i32;
    pub fn clEnqueueReadImage(queue: Raw, image: Raw, blocking: u32, origin: *const [usize; 3],
        region: *const [usize; 3], row_pitch: usize, slice_pitch: usize, to: *mut u8, waits: u32,
        wait_list: Unused, event: *mut Raw) -> i32;

    pub fn clCreateProgramWithSource(context: Raw, count: u32, strings: *const *const u8, lengths: *const usize,
        status: *mut i32) -> Raw;
    pub fn clCreateProgramWithBinary(context: Raw, count: u32, devices: *const Raw, lengths: *const usize,
        binaries: *const *const u8, statuses: *mut i32, status: *mut i32) -> Raw;
    pub fn clCreateProgramWithIL(context: Raw, il: *const u8, length: usize, status: *mut i32) -> Raw;
    pub fn clBuildProgram(program: Raw, count: u32, devices: Unused, options: *const c_char, notify: Unused,
        data: Unused) -> i32;
    pub fn clGetProgramInfo(program: Raw, name: u32, room: usize, value: *mut u8, size: *mut usize) -> i32;
    pub fn clGetProgramBuildInfo(program: Raw, device: Raw, name: u32, room: usize, value: *mut u8,
        size: *mut usize) -> i32;
    pub fn clCreateKernel(program: Raw, name: *const c_char, status: *mut i32) -> Raw;
    pub fn clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const u8) -> i32;
    pub fn clEnqueueNDRangeKernel(queue: Raw, kernel: Raw, dimensions: u32, offset: *const usize,
        global: *const usize, local: *const usize, waits: u32, wait_list: Unused, event: *mut Raw) -> i32;
    pub fn clWaitForEvents(count: u32, events: *const Raw) -> i32;

    pub fn clReleaseContext(context: Raw) -> i32;
    pub fn clReleaseCommandQueue(queue: Raw) -> i32;
    pub fn clReleaseMemObject(memory: Raw) -> i32;
    pub fn clReleaseSampler(sampler: Raw) -> i32;
    pub fn clReleaseProgram(program: Raw) -> i32;
    pub fn clReleaseKernel(kernel: Raw) -> i32;
    pub fn clReleaseEvent(event: Raw) -> i32;
}

pub(crate) fn check(call: &'static str, code: i32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error { call, code, log: String::new() }) }
}

/// Asks a `clGet*Info` function for the size of a value, then for the value.
pub(crate) fn query(call: &'static str, get: impl Fn(usize, *mut u8, *mut usize) -> i32) -> Result<Vec<u8>> {
    let mut size = 0;
    check(call, get(0, ptr::null_mut(), &mut size))?;
    let mut value = vec![0; size];
    check(call, get(size, value.as_mut_ptr(), ptr::null_mut()))?;
    Ok(value)
}

pub(crate) fn text(value: &[u8]) -> String {
    String::from_utf8_lossy(value).trim_end_matches('\0').into()
}

type Release = unsafe extern "C" fn(Raw) -> i32;

/// One reference to an object.
#[derive(Debug)]
pub(crate) struct Owned {
    pub raw: Raw,
    release: Release,
}

// SAFETY: OpenCL objects may be used from any thread. Kernels, which may not, need `&mut` to be changed.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Owned {
    pub fn create(
        call: &'static str,
        release: Release,
        create: impl FnOnce(*mut i32) -> Raw,
    ) -> Result<Self> {
        let mut status = i32::MIN;
        let raw = create(&mut status);
        check(call, status).map(|()| Self { raw, release })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creation gave.
        let status = unsafe { (self.release)(self.raw) };
        assert!(status == 0 || std::thread::panicking(), "a release returned {status}");
    }
}
