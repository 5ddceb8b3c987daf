use bulkhead_testkit::Device;

use crate::number::Type::{self, Signed, Unsigned};
use crate::number::{Number, from_bytes, scramble, to_bytes};

const ITEMS: usize = 60 * 17;
const TYPES: [Type; 4] = [Signed(32), Unsigned(32), Signed(64), Unsigned(64)];

type Combine = fn(i128, i128) -> i128;

const FETCHES: [(&str, Combine); 7] = [
    ("add", |a, b| a + b),
    ("sub", |a, b| a - b),
    ("min", i128::min),
    ("max", i128::max),
    ("and", |a, b| a & b),
    ("or", |a, b| a | b),
    ("xor", |a, b| a ^ b),
];

/// Each work-item runs every statement, on a cell `p` of its own and the item's value `x`: first in global
/// memory, then in local memory. `@` stands for the type.
fn check(of: Type, cell: &str, statements: &[(String, Combine)]) {
    let count = statements.len();
    let body = |space: &str, cells: &str| -> String {
        let scope = |(n, (statement, _)): (_, &(String, _))| {
            format!("{{ {space} {cell} *p = {cells} + {n}; {statement}; }}\n")
        };
        statements.iter().enumerate().map(scope).collect()
    };
    let (in_global, in_local) = (body("global", "cells"), body("local", "shared"));
    let source = format!(
        "kernel void update(global @ *values, global {cell} *cells, global @ *groups) {{
            local {cell} shared[{count}];
            size_t i = get_local_id(0);
            @ x = values[get_global_id(0)];
            if (i < {count}) ((local @ *)shared)[i] = 0x5555;
            barrier(CLK_LOCAL_MEM_FENCE);
            {in_global} {in_local}
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i < {count}) groups[{count} * get_group_id(0) + i] = ((local @ *)shared)[i];
        }}"
    );
    let device = Device::open();
    let start = of.wrap(0x5555);
    let values: Vec<_> = (0..ITEMS).map(|item| of.wrap((scramble(item) & !0x30 | 0x11).into())).collect();
    let [input, cells, groups] = [&values, &vec![start; count], &vec![start; count * 17]]
        .map(|numbers| device.buffer(&to_bytes(numbers)));
    let program = device.build(source.replace('@', of.name()), "-cl-std=CL3.0").unwrap();
    program.launch("update", &[ITEMS], &[60], &[&input, &cells, &groups]).unwrap();
    let results = from_bytes(of, &[cells.read(), groups.read()].concat());
    for (results, values) in results.chunks(count).zip([&values[..]].into_iter().chain(values.chunks(60))) {
        for (got, (statement, combine)) in results.iter().zip(statements) {
            let step = |cell: Number, x: &Number| of.wrap(combine(cell.integer(), x.integer()));
            assert_eq!(got.bits, values.iter().fold(start, step).bits, "{statement} on {of:?}");
        }
    }
}

#[test]
fn legacy_functions_lose_no_update() {
    for (of, prefix) in TYPES.into_iter().zip(["atomic", "atomic", "atom", "atom"]) {
        let mut statements =
            FETCHES.map(|(name, combine)| (format!("{prefix}_{name}(p, x)"), combine)).to_vec();
        statements.push((format!("{prefix}_inc(p)"), |a, _| a + 1));
        statements.push((format!("{prefix}_dec(p)"), |a, _| a - 1));
        statements.push((format!("{prefix}_xor(p, {prefix}_xchg(p, x))"), |a, b| a ^ b));
        let retry = format!(
            "@ seen = 0, old; do old = seen; while ((seen = {prefix}_cmpxchg(p, old, old ^ x)) != old)"
        );
        statements.push((retry, |a, b| a ^ b));
        check(of, "volatile @", &statements);
    }
}

#[test]
fn c11_functions_lose_no_update() {
    let forms = [
        "(p, x)",
        "_explicit(p, x, memory_order_relaxed)",
        "_explicit(p, x, memory_order_acq_rel, memory_scope_device)",
    ];
    for (turn, of) in TYPES.into_iter().enumerate() {
        let call = |(n, (name, combine))| (format!("atomic_fetch_{name}{}", forms[(n + turn) % 3]), combine);
        let mut statements: Vec<_> = FETCHES.into_iter().enumerate().map(call).collect();
        statements.push(("atomic_fetch_xor(p, atomic_exchange(p, x))".into(), |a, b| a ^ b));
        let retry = "@ seen = atomic_load(p); while (!atomic_compare_exchange_weak(p, &seen, seen ^ x))";
        statements.push((retry.into(), |a, b| a ^ b));
        statements.push(("atomic_store_explicit(p, 9, memory_order_release)".into(), |_, _| 9));
        check(of, "atomic_@", &statements);
    }
}

#[test]
fn a_flag_guards_a_plain_counter() {
    let source = "kernel void count(global atomic_flag *lock, global int *counter) {
        while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire)) {}
        ++*counter;
        atomic_flag_clear_explicit(lock, memory_order_release);
    }";
    let device = Device::open();
    let (lock, counter) = (device.buffer(&[0]), device.buffer(&[0]));
    device
        .build(source, "-cl-std=CL3.0")
        .unwrap()
        .launch("count", &[ITEMS], &[60], &[&lock, &counter])
        .unwrap();
    assert_eq!(counter.read(), [ITEMS as i32]);
}

#[test]
fn floats_are_added_and_compared_atomically() {
    let source = "kernel void k(global atomic_T *cells, global float *out) {
        local atomic_T own[2];
        uint i = get_global_id(0), l = get_local_id(0);
        if (l < 2) atomic_store(own + l, (T)0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(own + l % 2, (T)0.5f);
        out[i] = atomic_fetch_add_explicit(cells, (T)1, memory_order_relaxed);
        if (i % 3) atomic_fetch_sub(cells + 1, (T)2);
        atomic_fetch_min(cells + 2, i == 5 ? (T)NAN : (T)(7.0f - i));
        atomic_fetch_max(cells + 3 + i % 2, (T)i);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 1) atomic_fetch_add(cells + 5, atomic_exchange(own + l, (T)0));
    }
    kernel void widen(global T *cells, global float *out) { out[get_global_id(0)] = cells[get_global_id(0)]; }";
    let device = Device::open();
    for name in ["half", "float", "double"] {
        let program =
            device.build(source, &format!("-cl-std=CL3.0 -DT={name} -Datomic_T=atomic_{name}")).unwrap();
        let (cells, out) = (device.buffer(&[0u64; 6]), device.buffer(&[0f32; 600]));
        program.launch("k", &[600], &[20], &[&cells, &out]).unwrap();
        let mut found = out.read();
        found.sort_by(f32::total_cmp);
        assert_eq!(found, Vec::from_iter((0..600).map(|n| n as f32)), "{name}");
        program.launch("widen", &[6], &[], &[&cells, &out]).unwrap();
        assert_eq!(out.read()[..6], [600.0, -800.0, -592.0, 598.0, 599.0, 150.0], "{name}");
    }
}
