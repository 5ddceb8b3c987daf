//! Whether a thread's stack can hold a kernel.

use std::ptr;

use bulkhead_os::threads::stack;

/// What a kernel's spills and small variables may need. Big arrays live in scratch memory.
const KERNEL_STACK_BYTES: usize = 512 << 10;

/// False near the end of a stack, and on a coroutine's, whose size cannot be known.
pub fn has_room_for_a_kernel() -> bool {
    let stack = stack();
    let here = ptr::from_ref(&stack).addr();
    stack.contains(&here) && here - stack.start >= KERNEL_STACK_BYTES
}

#[cfg(test)]
mod tests {
    use std::thread;

    use bulkhead_os::threads::spawn_with;

    use super::*;

    #[test]
    fn only_a_big_stack_has_room() {
        let small = thread::Builder::new().stack_size(128 << 10).spawn(has_room_for_a_kernel);
        assert!(!small.unwrap().join().unwrap());
        assert!(spawn_with("test", |builder| builder.spawn(has_room_for_a_kernel)).unwrap().join().unwrap());
    }
}
