//! The functions of [`bulkhead_protocol::abi::enqueue`], which pass a kernel's calls on to the runtime.
//!
//! Each has to be given the launch that is running, and pointers that are as OpenCL C demands.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use bulkhead_backend::local_size;
use bulkhead_protocol::abi::Launch;
use bulkhead_protocol::abi::enqueue::*;
use bulkhead_runtime::enqueuer::{Block, Enqueuer, EventCall, Refusal};

pub fn import(symbol: &str) -> Option<usize> {
    let function = match symbol {
        DEFAULT_QUEUE_SYMBOL => default_queue as *const (),
        COMMAND_SYMBOL => command as *const (),
        EVENT_SYMBOL => event as *const (),
        GROUP_ITEMS_SYMBOL => group_items as *const (),
        _ => return None,
    };
    Some(function as usize)
}

/// `None` after a panic, which must not unwind through a kernel.
fn ask<T>(launch: &Launch, call: impl FnOnce(&dyn Enqueuer) -> T) -> Option<T> {
    // SAFETY: the device points it at this field of the runtime's launch, which outlives the kernel.
    let enqueuer = unsafe { *launch.enqueuer.cast::<Option<&dyn Enqueuer>>() }?;
    catch_unwind(AssertUnwindSafe(|| call(enqueuer))).ok()
}

extern "C" fn default_queue(launch: &Launch) -> u64 {
    ask(launch, |enqueuer| enqueuer.default_queue()).unwrap_or(0)
}

unsafe extern "C" fn command(
    launch: &Launch,
    queue: u64,
    number: u32,
    range: *const Range,
    literal: *const u8,
    local_count: u32,
    local_bytes: *const usize,
    wait_count: u32,
    wait_list: *const u64,
    wants_event: u32,
) -> i64 {
    if wait_list.is_null() != (wait_count == 0) {
        return Refusal::InvalidWaitList as i64;
    }
    // SAFETY: the slice has the size of the literal that the compiler found at this call.
    let read_literal = |to: &mut [u8]| unsafe { literal.copy_to_nonoverlapping(to.as_mut_ptr(), to.len()) };
    // SAFETY: a block comes with a range, and each list has its count of elements.
    let (block, wait_list) = unsafe {
        let local_bytes =
            if local_count == 0 { &[] } else { slice::from_raw_parts(local_bytes, local_count as usize) };
        (
            (number != MARKER).then(|| Block {
                number,
                range: *range,
                read_literal: &read_literal,
                local_bytes,
            }),
            if wait_count == 0 { &[] } else { slice::from_raw_parts(wait_list, wait_count as usize) },
        )
    };
    let made = ask(launch, |enqueuer| enqueuer.enqueue(queue, block, wait_list, wants_event != 0));
    made.unwrap_or(Err(Refusal::OutOfResources)).map_or_else(|refusal| refusal as i64, |event| event as i64)
}

unsafe extern "C" fn event(launch: &Launch, operation: u32, event: u64, operand: u64) -> u64 {
    // SAFETY: the kernel gave the address of two `ulong`s in global memory, which lives as long as the host's launch.
    let store = move |times| unsafe { (operand as *mut [u64; 2]).write_unaligned(times) };
    let call = match operation {
        CREATE => return ask(launch, |enqueuer| enqueuer.create_user_event()).unwrap_or(0),
        IS_VALID => EventCall::IsValid,
        RETAIN => EventCall::Retain,
        RELEASE => EventCall::Release,
        SET_STATUS => EventCall::SetStatus(operand as i32),
        CAPTURE_TIMES => EventCall::CaptureTimes(Box::new(store)),
        _ => return 0,
    };
    ask(launch, |enqueuer| enqueuer.on_event(event, call)).map_or(0, u64::from)
}

extern "C" fn group_items(_: &Launch, range: &Range) -> u32 {
    let padded = |sizes: [usize; 3]| {
        [0, 1, 2].map(|axis| if axis < range.dimensions { sizes[axis as usize] as u64 } else { 1 })
    };
    let local = Some(padded(range.local)).filter(|local| !local.contains(&0));
    local.unwrap_or_else(|| local_size::choose(padded(range.global))).into_iter().fold(1, u64::wrapping_mul)
        as u32
}
