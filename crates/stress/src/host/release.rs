//! Lets a polling kernel go on only once a kernel on another queue has ended.
//!
//! The host thread waits for that other kernel. If the driver has it help with the polling one meanwhile,
//! nobody is left to release it.

use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use bulkhead_testkit::Device;
use bulkhead_testkit::cl::{self, Raw};

use super::Trial;
use super::memory::check;
use crate::runner::Verdict;

const WORK: &str =
    "kernel void work(global uint *out, uint n) { uint x = 1; while (n--) x = x * x + n; *out = x; }";
/// About a tenth of a second.
const WORK_STEPS: u32 = 100_000_000;
const EVENT_STATUS: u32 = 0x11D3;
const RUNNING: i32 = 1;
/// Time for another thread to take up the polling kernel.
const HEAD_START: Duration = Duration::from_millis(20);

#[link(name = "libOpenCL.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn clFlush(queue: Raw) -> i32;
    fn clGetEventInfo(event: Raw, name: u32, room: usize, value: *mut u8, size: *mut usize) -> i32;
}

pub fn after_other_work(device: &Device, trial: &Trial) -> Result<(), Verdict> {
    let flag = trial.case.memory_named("go").map(|memory| trial.memories.address(memory));
    let flag =
        flag.filter(|flag| !flag.is_null()).ok_or(Verdict::Invalid("there is no SVM named `go`".into()))?;
    // SAFETY: it is SVM with atomics, which outlives this call.
    let flag = unsafe { AtomicU32::from_ptr(flag.cast()) };
    let released = flag.swap(0, SeqCst);

    let (program, out, range) = (device.build(WORK, "")?, device.buffer(&[0u32]), &trial.case.range);
    let mut work = program.kernel("work")?;
    work.set(&[&out, &WORK_STEPS])?;
    let (mut status, mut event) = (0, null_mut());
    // SAFETY: the objects are live, the range has one dimension, and a status takes four bytes.
    unsafe {
        let queue = cl::clCreateCommandQueue(device.context(), device.id(), 0, &mut status);
        check("clCreateCommandQueue", status)?;
        status = cl::clEnqueueNDRangeKernel(queue, work.raw(), 1, null(), &1, null(), 0, null(), &mut event);
        check("clEnqueueNDRangeKernel", status).and(check("clFlush", clFlush(queue)))?;
        status = i32::MAX;
        while status > RUNNING {
            thread::sleep(Duration::from_millis(1));
            check(
                "clGetEventInfo",
                clGetEventInfo(event, EVENT_STATUS, 4, (&raw mut status).cast(), null_mut()),
            )?;
        }
        trial.kernel.enqueue(&range.offset, &range.global, &range.local)?;
        check("clFlush", clFlush(device.queue()))?;
        thread::sleep(HEAD_START);
        status = cl::clWaitForEvents(1, &event);
        cl::clReleaseEvent(event);
        cl::clReleaseCommandQueue(queue);
    }
    flag.store(released, SeqCst);
    device.finish();
    check("clWaitForEvents", status)
}
