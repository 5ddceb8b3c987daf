//! What is known about the stack of any thread.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

pub use bulkhead_runtime::threads::spawn_with;

/// What a kernel's spills and small variables may need. Big arrays live in scratch memory.
const KERNEL_STACK_BYTES: usize = 512 << 10;

/// The addresses of this thread's stack; empty if the system does not tell.
pub fn stack() -> Range<usize> {
    thread_local!(static KNOWN: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let (start, bytes) = KNOWN.get().unwrap_or_else(ask_for_stack);
    KNOWN.set(Some((start, bytes)));
    start..start + bytes
}

fn ask_for_stack() -> (usize, usize) {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut bytes) = (ptr::null_mut(), 0);
    // SAFETY: `attributes` is used and destroyed only once it has been initialised.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    (start.addr(), bytes)
}

/// False near the end of a stack, and on a coroutine's, whose size cannot be known.
pub fn has_room_for_a_kernel() -> bool {
    let stack = stack();
    let here = ptr::from_ref(&stack).addr();
    stack.contains(&here) && here - stack.start >= KERNEL_STACK_BYTES
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn only_a_big_stack_has_room() {
        let small = thread::Builder::new().stack_size(128 << 10).spawn(has_room_for_a_kernel);
        assert!(!small.unwrap().join().unwrap());
        assert!(spawn_with("test", |builder| builder.spawn(has_room_for_a_kernel)).unwrap().join().unwrap());
    }
}
