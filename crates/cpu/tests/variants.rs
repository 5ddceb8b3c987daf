//! Which variants get compiled, and that a launch never runs on code whose assumptions it breaks.

use bulkhead_testkit::{Device, Printed, Program, output_of};

const LOGGED: &[(&str, &str)] = &[("BULKHEAD_LOG", "compile"), ("BULKHEAD_CACHE", "0")];

fn compiles(printed: &Printed) -> usize {
    printed.stderr.lines().filter(|line| line.contains("compile: kernel ")).count()
}

#[test]
fn many_small_local_sizes_cost_two_compiles() {
    let body = || {
        let device = Device::open();
        let source =
            "kernel void k(global int *v) { v[get_global_id(0)] = get_local_size(0) - get_local_id(0); }";
        let (program, values) = (device.build(source, "").unwrap(), device.buffer(&[0; 80]));
        for local in 1..40 {
            program.launch("k", &[2 * local], &[local], &[&values]).unwrap();
            let expected = (0..2 * local).map(|id| (local - id % local) as i32);
            assert!(values.read().into_iter().take(2 * local).eq(expected));
        }
    };
    output_of(LOGGED, body, |printed| assert_eq!(compiles(&printed), 2, "{}", printed.stderr));
}

#[test]
fn a_kernel_that_ignores_groups_is_compiled_once_and_only_if_launched() {
    let body = || {
        let device = Device::open();
        let source = "kernel void k(global int *v) { v[get_global_id(0)]++; } kernel void unused(void) {}";
        let (program, values) = (device.build(source, "").unwrap(), device.buffer(&[0; 240]));
        for local in [1, 3, 16, 240] {
            program.launch("k", &[240], &[local], &[&values]).unwrap();
        }
        assert_eq!(values.read(), [4; 240]);
    };
    output_of(LOGGED, body, |printed| assert_eq!(compiles(&printed), 1, "{}", printed.stderr));
}

#[test]
fn buffers_may_begin_to_overlap() {
    let device = Device::open();
    let source = "kernel void k(global int *a, global int *b) { *a = 1; *b = 2; *a += 10; }";
    let (program, one, other) = (device.build(source, "").unwrap(), device.buffer(&[0]), device.buffer(&[0]));
    for (second, expected) in [(&other, 11), (&one, 12), (&other, 11)] {
        program.launch("k", &[1], &[], &[&one, second]).unwrap();
        assert_eq!(one.read(), [expected]);
    }
}

#[test]
fn a_hot_kernel_is_remade_and_its_constant_may_still_change() {
    let body = || {
        let device = Device::open();
        let source = "kernel void k(global uint *v, uint rounds) {
            uint x = get_global_id(0);
            for (uint i = 0; i < rounds; i++) x = (x ^ x >> 3) * 5 + i;
            v[get_global_id(0)] = x;
        }";
        let (program, values) = (device.build(source, "").unwrap(), device.buffer(&[0u32; 4096]));
        let check = |rounds: u32| {
            program.launch("k", &[4096], &[], &[&values, &rounds]).unwrap();
            let expected = (0..rounds).fold(77u32, |x, i| (x ^ x >> 3).wrapping_mul(5).wrapping_add(i));
            assert_eq!(values.read()[77], expected);
        };
        // The cache shows that the background compile has begun, but changes before its code is logged and in use.
        let entries = || files_under(std::env::var("BULKHEAD_CACHE_DIR").unwrap().as_ref());
        check(20_000);
        let before = entries();
        assert!((0..20_000).any(|_| {
            check(20_000);
            entries() > before
        }));
        while has_thread("bulkhead-tune") {
            std::thread::yield_now();
        }
        [20_000, 20_000, 20_000, 7, 20_000].into_iter().for_each(check);
    };
    let cache = format!("{}/hot-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    output_of(&[LOGGED[0], ("BULKHEAD_CACHE", "1"), ("BULKHEAD_CACHE_DIR", &cache)], body, |printed| {
        std::fs::remove_dir_all(&cache).unwrap();
        assert_eq!(compiles(&printed), 2, "{}", printed.stderr);
    });
}

/// Runs a body twice on one cache, and gives each run's log.
fn cold_then_warm(name: &str, cold: impl FnOnce(), warm: impl FnOnce(), check: impl FnOnce(&str, &str)) {
    let cache = format!("{}/{name}-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let variables = [
        ("BULKHEAD_LOG", "compile,worker"),
        ("BULKHEAD_THREADS", "2"),
        ("BULKHEAD_CACHE", "1"),
        ("BULKHEAD_CACHE_DIR", &cache),
    ];
    let mut first = String::new();
    output_of(&variables, cold, |printed| first = printed.stderr);
    output_of(&variables, warm, |printed| {
        std::fs::remove_dir_all(&cache).unwrap();
        check(&first, &printed.stderr);
    });
}

#[test]
fn plans_that_compete_give_one_result_and_a_warm_run_starts_hot() {
    let source = "kernel void k(global const uint *next, global uint *ends, uint stop) {
        uint at = get_global_id(0), sum = 0;
        for (uint n = 0; n < 300 && at % stop != 0; n++) sum += at = next[at];
        ends[get_global_id(0)] = sum;
    }";
    const ITEMS: u32 = 20_011;
    let next = Vec::from_iter((0..ITEMS).map(|at| (at * 7919 + 13) % ITEMS));
    let walk = |start: u32| {
        let visited = std::iter::successors(Some(start), |at| (at % 97 != 0).then(|| next[*at as usize]));
        visited.skip(1).take(300).sum::<u32>()
    };
    let run = |entries_to_come: usize| {
        let device = Device::open();
        let (program, links) = (device.build(source, "").unwrap(), device.buffer(&next));
        let expected = Vec::from_iter((0..ITEMS).map(walk));
        let check = || {
            let ends = device.buffer(&vec![0u32; next.len()]);
            program.launch("k", &[next.len()], &[], &[&links, &ends, &97u32]).unwrap();
            assert!(ends.read() == expected);
        };
        let entries = || files_under(std::env::var("BULKHEAD_CACHE_DIR").unwrap().as_ref());
        check();
        if entries_to_come > 0 {
            let wanted = entries() + entries_to_come;
            assert!((0..20_000).any(|_| {
                check();
                entries() >= wanted && !has_thread("bulkhead-tune")
            }));
            (0..20).for_each(|_| check());
        }
    };
    // The variant with its constant, the note of it, and its rival.
    cold_then_warm(
        "rivals",
        || run(3),
        || run(0),
        |cold, warm| {
            let kernels = |log: &str| {
                Vec::from_iter(
                    log.lines().filter_map(|line| Some(line.split_once("kernel k: ")?.1.to_owned())),
                )
            };
            let is_scalar = Vec::from_iter(kernels(cold).iter().map(|line| line.starts_with("width 1 ")));
            assert!(matches!(is_scalar[..], [_, hot, rival] if hot != rival), "{cold}");
            assert!(matches!(&kernels(warm)[..], [only] if only.ends_with("cached)")), "{warm}");
            assert!(!warm.contains("started"), "{warm}");
        },
    );
}

fn launch_a_long_kernel(launches: usize) {
    let steps = "x = (x ^ x >> 7) * 5 + y; y += x >> 3;".repeat(80);
    let source = format!(
        "kernel void k(global uint *v) {{ uint x = get_global_id(0), y = 1; {steps} v[get_global_id(0)] = x; }}"
    );
    let step = |(x, y): (u32, u32), _| {
        let x = (x ^ x >> 7).wrapping_mul(5).wrapping_add(y);
        (x, y.wrapping_add(x >> 3))
    };
    let device = Device::open();
    let program = device.build(&source, "").unwrap();
    for _ in 0..launches {
        let values = device.buffer(&[0u32; 200]);
        program.launch("k", &[200], &[], &[&values]).unwrap();
        assert_eq!(values.read(), Vec::from_iter((0..200).map(|id| (0..80).fold((id, 1), step).0)));
    }
}

#[test]
fn a_process_that_launches_once_leaves_nothing_for_the_next_to_compile() {
    let run = || launch_a_long_kernel(1);
    cold_then_warm("once", run, run, |cold, warm| {
        assert!(cold.contains("stopgap") && !warm.contains("started"), "{cold}{warm}")
    });
}

#[test]
fn a_long_kernel_starts_on_a_stopgap_once() {
    let run = || launch_a_long_kernel(2);
    cold_then_warm("stopgap", run, run, |cold, warm| {
        let first = cold.lines().find(|line| line.contains("kernel k: ")).unwrap();
        assert!(first.contains("stopgap") && cold.matches("stopgap").count() == 1, "{cold}");
        assert!(!warm.contains("stopgap") && !warm.contains("started"), "{warm}");
    });
}

#[test]
fn a_binary_that_the_application_has_kept_builds_without_a_worker() {
    let kept = || format!("{}/binary", std::env::var("BULKHEAD_CACHE_DIR").unwrap());
    let launch = |device: &Device, program: Program| {
        let values = device.buffer(&[0; 4]);
        program.launch("k", &[4], &[], &[&values]).unwrap();
        assert_eq!(values.read(), [3; 4]);
    };
    let cold = || {
        let device = Device::open();
        let program = device.build("kernel void k(global int *v) { v[get_global_id(0)] = 3; }", "").unwrap();
        std::fs::write(kept(), program.binary()).unwrap();
        launch(&device, program);
    };
    let warm = || {
        let device = Device::open();
        launch(&device, device.build_binary(&std::fs::read(kept()).unwrap(), "").unwrap());
    };
    cold_then_warm("binary", cold, warm, |cold, warm| {
        assert!(cold.contains("started") && !warm.contains("started"), "{cold}{warm}");
    });
}

fn has_thread(name: &str) -> bool {
    let mut threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    threads.any(|thread| {
        std::fs::read_to_string(thread.path().join("comm")).is_ok_and(|own| own.trim_end() == name)
    })
}

fn files_under(path: &std::path::Path) -> usize {
    path.read_dir().map_or(1, |entries| entries.flatten().map(|entry| files_under(&entry.path())).sum())
}
