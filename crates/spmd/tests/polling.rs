//! A thread that waits for one kernel must not help with another that polls, since only that thread can release it.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use bulkhead_testkit::{Device, fail_on_hang, in_child};

const ITEMS: usize = 4096;
/// Enough for the host to start waiting while the first kernel runs. A right driver passes however long they take.
const STEPS: i32 = 300_000_000;

const WORK: &str = "
    kernel void work(global uint *out, ulong started, int steps) {
        atomic_store_explicit((global atomic_int *)started, 1, memory_order_release, memory_scope_all_svm_devices);
        uint x = 1;
        while (steps--) x = x * x + steps;
        out[0] = x;
    }";

/// `wait` leaves in `seen` what `LOOK` gave once that was not 0.
fn is_released_after_a_wait_for_other_work(wait: &str) {
    let source = format!(
        "#define LOOK atomic_load_explicit((global atomic_int *)go, memory_order_acquire, memory_scope_all_svm_devices)
        kernel void poll(global int *out, ulong go, global int *relay) {{
            local int shared;
            int seen;
            {wait}
            out[get_global_id(0)] = seen;
        }}"
    );
    let test = || {
        let (first, second, started, go) =
            (Device::open(), Device::open(), AtomicI32::new(0), AtomicI32::new(1));
        let [work, poll] = [(&first, WORK), (&second, &source)]
            .map(|(device, source)| device.build(source, "-cl-std=CL3.0").unwrap());
        let (mut work, mut poll) = (work.kernel("work").unwrap(), poll.kernel("poll").unwrap());
        let (result, out, relay) =
            (first.buffer(&[0]), second.buffer(&[0; ITEMS]), second.buffer(&[0; ITEMS]));
        // The first launch makes the code, so that the second is ready at once.
        poll.set(&[&out, &(go.as_ptr() as u64), &relay]).unwrap().launch(&[], &[ITEMS], &[8]).unwrap();
        go.store(0, SeqCst);

        work.set(&[&result, &(started.as_ptr() as u64), &STEPS]).unwrap().enqueue(&[], &[1], &[]).unwrap();
        first.flush();
        while started.load(SeqCst) == 0 {
            thread::sleep(Duration::from_millis(1));
        }
        poll.enqueue(&[], &[ITEMS], &[8]).unwrap();
        second.flush();
        thread::sleep(Duration::from_millis(50));
        first.finish();
        go.store(7, SeqCst);
        assert!(out.read() == [7; ITEMS]);
    };
    in_child(&[("BULKHEAD_THREADS", "2")], || fail_on_hang(test));
}

#[test]
fn a_leader_polls_for_its_group_through_local_memory() {
    is_released_after_a_wait_for_other_work(
        "do {
            if (get_local_id(0) == 0) shared = LOOK;
            barrier(CLK_LOCAL_MEM_FENCE);
            seen = shared;
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (!seen);",
    );
}

#[test]
fn a_leader_polls_for_its_group_through_global_memory() {
    is_released_after_a_wait_for_other_work(
        "do {
            if (get_local_id(0) == 0) relay[get_group_id(0)] = LOOK;
            barrier(CLK_GLOBAL_MEM_FENCE);
            seen = relay[get_group_id(0)];
            barrier(CLK_GLOBAL_MEM_FENCE);
        } while (!seen);",
    );
}

#[test]
fn a_group_polls_through_a_collective() {
    is_released_after_a_wait_for_other_work("do seen = work_group_reduce_min(LOOK); while (!seen);");
}

#[test]
fn an_item_polls_through_its_own_word_of_a_buffer() {
    is_released_after_a_wait_for_other_work(
        "size_t id = get_global_id(0);
        relay[id] = 0;
        while (!(seen = relay[id])) relay[id ^ (go & 1)] = LOOK;",
    );
}
