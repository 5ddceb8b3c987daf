//! Launches through the whole driver: how they are shared out, and what they may not disturb.

use std::thread;

use bulkhead_testkit::{Device, for_each_isa, in_child, output_of};

const COUNT_VISITS: &str = "
    size_t flat_id(void) {
        size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
        size_t z = get_global_id(2) - get_global_offset(2);
        return (z * get_global_size(1) + y) * get_global_size(0) + x;
    }
    kernel void items(global int *visits) { visits[flat_id()] += 1; }
    kernel void groups(global int *visits) {
        local int one;
        if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) one = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        visits[flat_id()] += one;
    }";

fn every_item_runs_once() {
    let device = Device::open();
    let program = device.build(COUNT_VISITS, "").unwrap();
    let shapes: [(&[usize], &[usize], &[usize]); 6] = [
        (&[], &[1], &[]),
        (&[], &[100_003], &[]),
        (&[7], &[65_536], &[64]),
        (&[], &[3, 20_000], &[3, 5]),
        (&[1, 2], &[1001, 63], &[]),
        (&[], &[35, 33, 31], &[5, 3, 1]),
    ];
    for name in ["items", "groups"] {
        for (offset, global, local) in shapes {
            let count = global.iter().product();
            let visits = device.buffer(&vec![0; count + 100]);
            program.kernel(name).unwrap().set(&[&visits]).unwrap().launch(offset, global, local).unwrap();
            assert!(visits.read() == [vec![1; count], vec![0; 100]].concat(), "{name} {global:?}");
        }
    }
}

#[test]
fn every_item_runs_once_on_any_number_of_threads() {
    for threads in ["1", "2", "13"] {
        in_child(&[("BULKHEAD_THREADS", threads)], every_item_runs_once);
    }
}

#[test]
fn queues_on_threads_with_small_stacks_launch_side_by_side() {
    Device::open();
    let start = || thread::Builder::new().stack_size(256 << 10).spawn(every_item_runs_once).unwrap();
    for thread in [start(), start(), start()] {
        thread.join().unwrap();
    }
}

#[test]
fn calls_that_stand_in_for_instructions_are_resolved() {
    for_each_isa(|| {
        let device = Device::open();
        let source = "kernel void k(global float *v, global half *h, global double *d) {
            v[0] = fma(v[0], v[0], -v[1]);
            vstore_half(v[2], 0, h);
            v[1] = vload_half(1, h);
            d[0] = fma(d[0], d[0], d[1]);
        }";
        let floats = device.buffer(&[4097f32, 16_785_408.0, 1.5]);
        let (halves, doubles) = (device.buffer(&[0u16, 0xc100]), device.buffer(&[3.0, 4.0]));
        device.build(source, "").unwrap().launch("k", &[1], &[], &[&floats, &halves, &doubles]).unwrap();
        assert_eq!(
            (floats.read(), halves.read()[0], doubles.read()[0]),
            (vec![1.0, -2.5, 1.5], 0x3e00, 13.0)
        );
    });
}

#[test]
fn denormals_are_flushed_only_on_request() {
    let device = Device::open();
    let source = "kernel void halve(global float *v) { v[get_global_id(0)] *= 0.5f; }";
    for (options, expected) in [("-cl-denorms-are-zero", 0), ("", 1 << 22)] {
        let bits = device.buffer(&vec![f32::MIN_POSITIVE.to_bits(); 1 << 18]);
        device.build(source, options).unwrap().launch("halve", &[1 << 18], &[], &[&bits]).unwrap();
        assert!(bits.read().iter().all(|bits| *bits == expected), "{options}");
    }
}

#[test]
fn private_memory_past_the_machine_is_refused() {
    const OUT_OF_RESOURCES: i32 = -5;
    let device = Device::open();
    let source = "kernel void k(global long *v) {
        long table[SIZE];
        for (long i = 0; i < v[0]; i++) table[i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_global_id(0) == 0) v[1] = table[v[1]];
    }";
    let values = device.buffer(&[100_000i64, 99_999]);
    let launch = |size: &str, items| device.build(source, size)?.launch("k", &[items], &[items], &[&values]);
    assert_eq!(launch("-DSIZE=(1L<<33)", 4096).unwrap_err().code, OUT_OF_RESOURCES);
    launch("-DSIZE=100000", 4).unwrap();
    assert_eq!(values.read()[1], 99_999);
}

#[test]
fn printf_is_in_step_with_the_host_and_keeps_calls_whole() {
    let body = || {
        let device = Device::open();
        let source = r#"kernel void say(void) { printf("%05d %s %v2hlg\n", (int)get_global_id(0), "and", (float2)(1, .5f)); }"#;
        let program = device.build(source, "").unwrap();
        // SAFETY: the argument is a string. It stays in C's buffer, because the output is a pipe.
        unsafe { libc::puts(c"before".as_ptr()) };
        program.launch("say", &[80_000], &[], &[]).unwrap();
        println!("after");
    };
    output_of(&[], body, |printed| {
        let mut lines: Vec<_> = printed.stdout.lines().collect();
        assert_eq!((lines.remove(0), lines.pop()), ("before", Some("after")));
        lines.sort_unstable();
        assert!(lines.into_iter().eq((0..80_000).map(|id| format!("{id:05} and 1,0.5"))));
    });
}
