//! The edges of optimisations that do something other than the source says, on every instruction set.

use bulkhead_testkit::{Device, for_each_plan, for_each_plan_applying};

#[test]
fn tallies_add_to_what_the_buffer_held_whatever_its_size() {
    let source = "kernel void k(global int *bins, global uint *odd, uint count, uint rounds) {
        uint id = get_global_id(0);
        for (uint round = 0; round < rounds; round++) {
            atomic_add(bins + (id * 7 + round) % count, id);
            if (id % 3 == 0) atomic_dec(bins + id % count);
        }
        if (id & 1) atomic_inc(odd);
    }";
    const ITEMS: u32 = 50_001;
    const ROUNDS: u32 = 3;
    for_each_plan_applying("tallies", || {
        let device = Device::open();
        let program = device.build(source, "").unwrap();
        // Threads get copies of all but the last, which is too big for that.
        for count in [1u32, 1000, 300_000] {
            let mut expected: Vec<u32> = (0..count).collect();
            let (bins, odd) = (device.buffer(&expected), device.buffer(&[5u32]));
            program.launch("k", &[ITEMS as usize], &[], &[&bins, &odd, &count, &ROUNDS]).unwrap();
            for (id, round) in (0..ITEMS).flat_map(|id| (0..ROUNDS).map(move |round| (id, round))) {
                let mut add = |bin: u32, amount| {
                    expected[(bin % count) as usize] = expected[(bin % count) as usize].wrapping_add(amount);
                };
                add(id * 7 + round, id);
                add(id, if id % 3 == 0 { u32::MAX } else { 0 });
            }
            assert!(bins.read() == expected, "{count} bins");
            assert_eq!(odd.read(), [5 + ITEMS / 2]);
        }
    });
}

#[test]
fn minima_and_flags_return_the_old_value_whether_or_not_they_change_it() {
    let source = "kernel void k(global int *low, global uint *flags, global int *old) {
        int id = get_global_id(0);
        old[id] = atomic_min(low + id, id - 40) + 1000 * atomic_or(flags + id, id & 3);
        atomic_min(low + 100, -id);
        atomic_max(flags + 100, (uint)id << 25);
    }";
    for_each_plan_applying("futile-atomics", || {
        let device = Device::open();
        let (low, flags, old) =
            (device.buffer(&[-7; 101]), device.buffer(&[1u32; 101]), device.buffer(&[0; 100]));
        device.build(source, "").unwrap().launch("k", &[100], &[], &[&low, &flags, &old]).unwrap();
        assert_eq!(old.read(), [993; 100]);
        assert_eq!(low.read(), Vec::from_iter((0..100).map(|id| (id - 40).min(-7)).chain([-99])));
        assert_eq!(flags.read(), Vec::from_iter((0..100).map(|id| id & 3 | 1).chain([99 << 25])));
    });
}

#[test]
fn a_shared_divisor_gives_exact_quotients_next_to_every_multiple() {
    let source = "kernel void k(global uint *v, global uint *out, uint d) {
        size_t id = get_global_id(0);
        uint x = v[id];
        out[6 * id] = x / d;
        out[6 * id + 1] = x % d;
        out[6 * id + 2] = (int)x / (int)d;
        out[6 * id + 3] = (int)x % (int)d;
        out[6 * id + 4] = (ushort)x / (ushort)(d | 1);
        out[6 * id + 5] = (ulong)(x >> 1) % (ulong)as_uint(d);
    }";
    for_each_plan_applying("float-division", || {
        let device = Device::open();
        let program = device.build(source, "").unwrap();
        for d in [1u32, 3, 7, 49, 641, 65_535, 65_537, 0x7fff_ffff, 0x8000_0000, 0xffff_fffd] {
            let times = [0, 1, 2, 1000, 65_535 / d, 0x7fff_ffff / d, u32::MAX / d, u32::MAX / d / 3];
            let multiples =
                times.into_iter().flat_map(|n| [n.wrapping_mul(d), n.wrapping_mul(d).wrapping_neg()]);
            let values: Vec<u32> =
                multiples.flat_map(|x| [x.wrapping_sub(1), x, x.wrapping_add(1)]).collect();
            let (input, out) = (device.buffer(&values), device.buffer(&vec![0u32; 6 * values.len()]));
            program.launch("k", &[values.len()], &[], &[&input, &out, &d]).unwrap();
            let results = |&x: &u32| {
                let (signed, divisor, short) = (x as i32, d as i32, x as u16 / (d | 1) as u16);
                [
                    x / d,
                    x % d,
                    (signed / divisor) as u32,
                    (signed % divisor) as u32,
                    short.into(),
                    (x >> 1) % d,
                ]
            };
            assert_eq!(out.read(), Vec::from_iter(values.iter().flat_map(results)), "divided by {d}");
        }
    });
}

#[test]
fn tables_of_bytes_and_shorts_may_start_anywhere_and_be_long() {
    let source = "kernel void k(global uint *v, constant uchar *table, uint start, uint length) {
        size_t id = get_global_id(0);
        constant uchar *bytes = table + start;
        constant short *shorts = (constant short *)table + start;
        if (id % 5) v[id] = bytes[id * 11 % length] + 256 * shorts[id * 7 % length];
    }";
    let table: Vec<u8> = (0..1000u32).map(|at| (at * at / 3) as u8).collect();
    for_each_plan_applying("tables", || {
        let device = Device::open();
        let (program, stored) = (device.build(source, "").unwrap(), device.buffer(&table));
        for (start, length) in [(0, 256), (1, 256), (2, 100), (3, 5), (7, 400)] {
            let values = device.buffer(&[0u32; 300]);
            program.launch("k", &[300], &[], &[&values, &stored, &(start as u32), &(length as u32)]).unwrap();
            let expected = |id: usize| {
                let at = 2 * (start + id * 7 % length);
                let short = i32::from(i16::from_le_bytes([table[at], table[at + 1]]));
                (i32::from(table[start + id * 11 % length]) + 256 * short) as u32
                    * u32::from(!id.is_multiple_of(5))
            };
            assert_eq!(values.read(), Vec::from_iter((0..300).map(expected)), "{length} from {start}");
        }
    });
}

#[test]
fn a_loop_with_more_sums_than_registers_makes_them_all() {
    const SUMS: u32 = 40;
    let source = "kernel void k(global uint *v, uint steps) {
        uint id = get_global_id(0), sum[40], before = 0;
        _Pragma(\"unroll\") for (uint j = 0; j < 40; j++) sum[j] = j;
        for (uint i = 0; i < steps + id % 3; i++) {
            before = sum[39];
            _Pragma(\"unroll\") for (uint j = 0; j < 40; j++) sum[j] = (sum[j] ^ id) + i;
        }
        _Pragma(\"unroll\") for (uint j = 0; j < 40; j++) before = before * 31 + sum[j];
        v[id] = before;
    }";
    for_each_plan_applying("fission", || {
        let device = Device::open();
        let program = device.build(source, "").unwrap();
        for steps in [0, 9] {
            let sum = |id: u32, j, count| (0..count).fold(j, |sum, i| (sum ^ id) + i);
            let expected = |id: u32| {
                let count: u32 = steps + id % 3;
                let before = count.checked_sub(1).map_or(0, |fewer| sum(id, SUMS - 1, fewer));
                (0..SUMS).fold(before, |all, j| all.wrapping_mul(31).wrapping_add(sum(id, j, count)))
            };
            let values = device.buffer(&[0u32; 70]);
            program.launch("k", &[70], &[], &[&values, &steps]).unwrap();
            assert_eq!(values.read(), Vec::from_iter((0..70).map(expected)));
        }
    });
}

#[test]
fn many_items_that_each_wait_for_the_one_before_run_in_order() {
    let source = "kernel void k(volatile global uint *turn, global uint *seen) {
        uint id = get_global_id(0);
        while (atomic_cmpxchg(turn, id, id + 1) != id) {}
        seen[id] = id;
    }";
    const ITEMS: u32 = 40_000;
    for_each_plan(|| {
        let device = Device::open();
        let (turn, seen) = (device.buffer(&[0u32]), device.buffer(&vec![0u32; ITEMS as usize]));
        device.build(source, "").unwrap().launch("k", &[ITEMS as usize], &[], &[&turn, &seen]).unwrap();
        assert_eq!(turn.read(), [ITEMS]);
        assert!(seen.read().into_iter().eq(0..ITEMS));
    });
}
