//! Keeps the application alive when one of the driver's small allocations fails.
//!
//! Rust aborts then, and only large allocations are [made with care](bulkhead_protocol::memory). So the driver holds
//! a block that it never touches. A failed allocation frees that block and tries again, which lets the calls in
//! progress end. Calls that would keep more memory then return `CL_OUT_OF_HOST_MEMORY`, until the block can be had
//! again. Waits, queries and releases go on working, so the application can recover.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::thread;
use std::time::Duration;

use bulkhead_protocol::memory::{OutOfMemory, SMALL_BYTES};

/// A multiple of a small allocation, since a call makes several, and so may other threads.
const RESERVE: Layout = Layout::new::<[u8; 16 * SMALL_BYTES]>();
/// Gives another thread the time to finish freeing the reserve.
const PAUSE: Duration = Duration::from_millis(10);

static BLOCK: AtomicPtr<u8> = AtomicPtr::new(null_mut());

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

struct WithReserve;

/// Fails if memory has run out, and is still short.
#[inline]
pub fn check() -> Result<(), OutOfMemory> {
    if BLOCK.load(Relaxed).is_null() { refill() } else { Ok(()) }
}

#[cold]
fn refill() -> Result<(), OutOfMemory> {
    // SAFETY: the size is not zero.
    let block = unsafe { System.alloc(RESERVE) };
    if block.is_null() {
        return Err(OutOfMemory);
    }
    replace(block);
    Ok(())
}

/// Says whether there was a block to free.
fn replace(new: *mut u8) -> bool {
    let old = BLOCK.swap(new, AcqRel);
    if !old.is_null() {
        // SAFETY: `refill` allocated it with this layout, and the swap gave it to this thread alone.
        unsafe { System.dealloc(old, RESERVE) };
    }
    !old.is_null()
}

#[inline]
fn with_retry(bytes: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if !block.is_null() || bytes > RESERVE.size() / 2 {
        return block;
    }
    if !replace(null_mut()) {
        thread::sleep(PAUSE);
    }
    allocate()
}

// SAFETY: every block comes from the system's allocator and goes back to it. A failed `realloc` keeps the old block.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is the same.
        with_retry(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        with_retry(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        with_retry(bytes, || unsafe { System.realloc(block, layout, bytes) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
