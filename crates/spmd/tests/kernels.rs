//! Kernels whose results depend on the vectoriser's less travelled paths, on every instruction set.

use std::fmt::Write;

use bulkhead_testkit::{Device, for_each_plan, for_each_plan_applying};

/// Runs `k` on a buffer of `0..count`, in groups of `group`.
fn run(source: &str, count: usize, group: usize, argument: u32) -> Vec<u32> {
    let device = Device::open();
    let values = device.buffer(&(0..count as u32).collect::<Vec<_>>());
    let program = device.build(source, "").unwrap();
    program.launch("k", &[count], &[group], &[&values, &argument]).unwrap();
    values.read()
}

#[test]
fn functions_too_big_to_inline_run_under_masks() {
    const DEPTH: usize = 14;
    let mut source = "typedef struct { uint add, history[4]; } State;
        uint f0(uint x, State by_value, uint *calls) {
            by_value.history[x % 4] += x;
            *calls += 1;
            return x * 3 + by_value.add + by_value.history[1];
        }"
    .to_owned();
    for level in 1..=DEPTH {
        let below = level - 1;
        let body = format!(
            "if (x % 5 == 0) return x + 1; x = f{below}(x, s, c); return x & 8 ? f{below}(x >> 1, s, c) : x;"
        );
        write!(source, "uint f{level}(uint x, State s, uint *c) {{ {body} }}").unwrap();
    }
    write!(
        source,
        "kernel void k(global uint *v, uint add) {{
            uint calls = 0, x = v[get_global_id(0)];
            State state = {{add, {{1, 2, 3, 4}}}};
            x = f{DEPTH}(x, state, &calls);
            v[get_global_id(0)] = x ^ calls << 16;
        }}"
    )
    .unwrap();

    fn model(level: usize, x: u32, calls: &mut u32) -> u32 {
        if level == 0 {
            *calls += 1;
            return x.wrapping_mul(3).wrapping_add(7 + 2).wrapping_add(if x % 4 == 1 { x } else { 0 });
        } else if x.is_multiple_of(5) {
            return x.wrapping_add(1);
        }
        let x = model(level - 1, x, calls);
        if x & 8 != 0 { model(level - 1, x >> 1, calls) } else { x }
    }
    let expected = |x: u32| {
        let mut calls = 0;
        model(DEPTH, x, &mut calls) ^ calls << 16
    };
    for_each_plan_applying("vector-calls", || {
        assert_eq!(run(&source, 75, 25, 7), (0..75).map(expected).collect::<Vec<_>>())
    });
}

#[test]
fn items_that_return_before_a_barrier_stay_away() {
    let source = "kernel void k(global uint *v, uint n) {
        local uint board[24];
        uint id = get_global_id(0), own = v[id];
        if (id >= n) return;
        board[get_local_id(0)] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        v[id] = own * 100 + board[0];
    }";
    let expected: Vec<u32> = (0..48).map(|id| if id < 37 { id * 100 + id / 24 * 24 } else { id }).collect();
    for_each_plan(|| assert_eq!(run(source, 48, 24, 37), expected));
}

#[test]
fn an_idle_lane_whose_index_wraps_moves_no_access() {
    let source = "kernel void k(global uint *v, uint back) {
        uint id = get_local_id(0), sum = 0;
        if (id >= back) sum += v[id - back];
        if (id >= 3) sum += 100 * v[(size_t)(id - back + 2) + (size_t)back - 5];
        barrier(CLK_GLOBAL_MEM_FENCE);
        v[id] = sum;
    }";
    let expected: Vec<u32> =
        (0..32).map(|id: u32| id.saturating_sub(5) + 100 * id.saturating_sub(3)).collect();
    for_each_plan_applying("small-buffers", || assert_eq!(run(source, 32, 32, 5), expected));
}

#[test]
fn a_spin_lock_is_released() {
    let source = "kernel void k(global uint *v, uint step) {
        while (atomic_cmpxchg(v, 0, 1) != 0) {}
        ((volatile global uint *)v)[1] += step;
        atomic_xchg(v, 0);
    }";
    for_each_plan(|| assert_eq!(run(source, 256, 64, 3)[..2], [0, 1 + 3 * 256]));
}

#[test]
fn lanes_that_share_a_counter_get_distinct_tickets() {
    let source = "kernel void k(global uint *v, uint step) {
        local uint counter;
        counter = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        size_t id = get_global_id(0);
        v[id] = id % 3 ? atomic_add(&counter, step) : UINT_MAX;
    }";
    for_each_plan_applying("local-atomics", || {
        let mut tickets: Vec<u32> =
            run(source, 45, 45, 2).into_iter().filter(|ticket| *ticket != u32::MAX).collect();
        tickets.sort_unstable();
        assert_eq!(tickets, (0..30).map(|ticket| 2 * ticket).collect::<Vec<_>>());
    });
}

#[test]
fn rows_of_any_length_are_summed_in_order() {
    let source = "kernel void k(global uint *v, uint n) {
        uint id = get_local_id(0), sum = 0;
        if (id < 37)
            for (uint j = 0; j < n; j++) sum = sum * 3 + v[id * (n + 2) + j];
        barrier(CLK_GLOBAL_MEM_FENCE);
        v[id] = sum;
    }";
    for_each_plan_applying("row-walks", || {
        for n in [0, 3, 4, 11] {
            let row = |id: u32| (0..n).filter(|_| id < 37).fold(0, |sum, j| sum * 3 + id * (n + 2) + j);
            assert_eq!(run(source, 512, 512, n), (0..512).map(row).collect::<Vec<_>>(), "{n}");
        }
    });
}

#[test]
fn long_division_is_exact_for_small_and_large_operands() {
    let source = "kernel void k(global uint *v, uint shift) {
        size_t id = get_global_id(0);
        long a = ((long)v[id] - 3) * (1L << shift) + 1, b = id % 5 + 2;
        v[id] = a / b + (ulong)a % (ulong)b * 1000;
    }";
    for_each_plan_applying("float-division", || {
        for shift in [0, 24, 25, 55] {
            let model = |id: i64| {
                let (a, b) = (((id - 3) << shift) + 1, id % 5 + 2);
                ((a / b) as u64).wrapping_add(a as u64 % b as u64 * 1000) as u32
            };
            assert_eq!(run(source, 96, 32, shift), (0..96).map(model).collect::<Vec<_>>(), "{shift}");
        }
    });
}

#[test]
fn a_long_row_of_optional_barriers_builds() {
    const STAGES: u32 = 300;
    let mut source = "kernel void k(global uint *v, uint on) {
        local uint board[8];
        uint me = get_local_id(0), x = v[me];"
        .to_owned();
    for stage in 0..STAGES {
        let exchange = "board[me] = x; barrier(CLK_LOCAL_MEM_FENCE); x = x * 3 + board[7 - me];";
        let step = if stage % 100 == 0 { exchange } else { "barrier(CLK_LOCAL_MEM_FENCE); x += me;" };
        write!(source, "if ((on + {stage}) % 7 < 5) {{ {step} }}").unwrap();
    }
    source += "v[me] = x; }";
    let mut expected: Vec<u32> = (0..8).collect();
    for stage in (0..STAGES).filter(|stage| (1 + stage) % 7 < 5) {
        let next = |me: usize| {
            if stage % 100 == 0 { expected[me] * 3 + expected[7 - me] } else { expected[me] + me as u32 }
        };
        expected = (0..8).map(next).collect();
    }
    for_each_plan_applying("cut-joins", || assert_eq!(run(&source, 8, 8, 1), expected));
}

#[test]
fn a_web_of_gotos_is_followed() {
    let check = |states: u32| {
        let state = |at: u32| {
            format!(
                "L{at}: x = x * 5 + {at}; if (!fuel--) goto end; if (x & 16) goto L{};",
                (at * 7 + 3) % states
            )
        };
        let body: String = (0..states).map(state).collect();
        let source = format!(
            "kernel void k(global uint *v, uint fuel) {{ uint x = v[get_global_id(0)]; {body} end: v[get_global_id(0)] = x; }}"
        );
        let model = |mut x: u32| {
            let (mut at, mut steps) = (0, 0);
            while at < states && steps <= 50 {
                x = x.wrapping_mul(5).wrapping_add(at);
                (at, steps) = (if x & 16 != 0 { (at * 7 + 3) % states } else { at + 1 }, steps + 1);
            }
            x
        };
        assert_eq!(run(&source, 64, 16, 50), (0..64).map(model).collect::<Vec<_>>(), "{states}");
    };
    for_each_plan(|| [10, 23].into_iter().for_each(check));
}

#[test]
fn a_long_program_on_one_line_is_right() {
    let steps = 0..3000u32;
    let body: String =
        steps.clone().map(|at| format!("x = x * {}u ^ x >> {};", 2 * at + 1, at % 31 + 1)).collect();
    let source = format!(
        "kernel void k(global uint *v, uint add) {{ uint x = v[get_global_id(0)] + add; {body} v[get_global_id(0)] = x; }}"
    );
    let model = |id: u32| steps.clone().fold(id + 9, |x, at| x.wrapping_mul(2 * at + 1) ^ x >> (at % 31 + 1));
    assert_eq!(run(&source, 32, 16, 9), (0..32).map(model).collect::<Vec<_>>());
}

/// Inlined, the leaf would have 2^20 copies. Few of them run.
fn call_tree(leaf: &str) -> String {
    let mut source = format!("uint f0(uint x, global uint *v) {{ {leaf} }}");
    for level in 1..=20 {
        let below = level - 1;
        let body = format!("return x & 1 ? f{below}(x * 3 >> 1, v) + 1 : f{below}(x / 2 + 5, v) * 3;");
        write!(source, "uint f{level}(uint x, global uint *v) {{ {body} }}").unwrap();
    }
    source
}

fn climb(level: u32, x: u32, leaf: &dyn Fn(u32) -> u32) -> u32 {
    match (level, x & 1) {
        (0, _) => leaf(x),
        (_, 1) => climb(level - 1, (x * 3) >> 1, leaf).wrapping_add(1),
        _ => climb(level - 1, x / 2 + 5, leaf).wrapping_mul(3),
    }
}

#[test]
fn a_call_tree_too_big_to_inline_knows_its_work_item() {
    let source = call_tree(
        "return x + get_global_id(0) + 100 * get_local_id(0) + 10000 * get_group_id(0) + get_num_groups(0);",
    ) + "kernel void k(global uint *v, uint add) { v[get_global_id(0)] = f20(v[get_global_id(0)] + add, v); }";
    let model = |id: u32| climb(20, id + 7, &|x| x + id + 100 * (id % 20) + 10000 * (id / 20) + 3);
    for_each_plan(|| assert_eq!(run(&source, 60, 20, 7), (0..60).map(model).collect::<Vec<_>>()));
}

#[test]
fn a_call_tree_too_big_to_inline_may_take_a_lock() {
    let source =
        call_tree("while (atomic_cmpxchg(v, 0, 1)); atomic_add(v + 1, x); atomic_xchg(v, 0); return x;")
            + "kernel void k(global uint *v, uint add) { f20(get_global_id(0) + add, v); }";
    let sum = std::cell::Cell::new(1);
    (0..32).for_each(|id| _ = climb(20, id + 7, &|x| sum.replace(sum.get() + x)));
    for_each_plan(|| assert_eq!(run(&source, 32, 16, 7)[..2], [0, sum.get()]));
}
