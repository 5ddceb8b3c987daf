//! Work-item functions, vector loads, stores and shuffles, and address spaces.

use bulkhead_testkit::{Device, Local};

use crate::number::Type::Float;
use crate::number::{Number, Rounding};

/// Runs the kernel `test(global int *out)` in one group, and gives what it left in a buffer of -1s.
fn run(source: &str, items: usize, results: usize) -> Vec<i32> {
    let device = Device::open();
    let out = device.buffer(&vec![-1; results]);
    device.build(source, "-cl-std=CL3.0").unwrap().launch("test", &[items], &[items], &[&out]).unwrap();
    out.read()
}

#[test]
fn work_item_functions_take_any_dimension() {
    let device = Device::open();
    let source = "kernel void ask(global ulong8 *out) {
        uint d = get_global_linear_id() % 5;
        out[get_global_linear_id()] = (ulong8)(get_global_id(d), get_local_id(d), get_group_id(d),
            get_global_offset(d), get_global_size(d), get_local_size(d), get_enqueued_local_size(d), get_num_groups(d));
    }";
    let (offset, global, local) = ([10, 200, 0], [7, 6, 1], [4, 3, 1]);
    let out = device.buffer(&[[0usize; 8]; 42]);
    let program = device.build(source, "-cl-std=CL3.0").unwrap();
    program
        .kernel("ask")
        .unwrap()
        .set(&[&out])
        .unwrap()
        .launch(&offset[..2], &global[..2], &local[..2])
        .unwrap();
    for (item, got) in out.read().into_iter().enumerate() {
        let d = (item % 5).min(2);
        let (id, offset, global, local) = ([item % 7, item / 7, 0][d], offset[d], global[d], local[d]);
        let here = local.min(global - id / local * local);
        assert_eq!(
            got,
            [id + offset, id % local, id / local, offset, global, here, local, global.div_ceil(local)]
        );
    }
}

#[test]
fn vectors_need_only_the_alignment_of_an_element() {
    let source = "constant int table[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
        kernel void test(global int *out) {
            local int shared[9];
            int own[9];
            vstore8(vload8(0, table + 1), 0, shared + 1);
            vstore4(vload4(1, shared + 1), 0, own + 1);
            vstore3(vload3(0, own + 2), 1, out - 2);
        }";
    assert_eq!(run(source, 1, 5), [-1, 6, 7, 8, -1]);
}

#[test]
fn halves_are_stored_in_each_rounding_mode() {
    let device = Device::open();
    let source = "kernel void store(global double *in, global half *out, global float *back) {
        double3 x = vload3(0, in);
        vstore_half3_rte(x, 0, out);
        vstore_half3_rtz(x, 1, out);
        vstorea_half3_rtp(x, 2, out);
        vstore_half_rtn((float)x.z, 6, out);
        vstore3(vloada_half3(2, out), 0, back);
    }";
    let values = [1.0 + 0.5f64.powi(11) + 0.5f64.powi(40), -1e9, -1e-9];
    let (out, back) = (device.buffer(&[0u16; 12]), device.buffer(&[0f32; 3]));
    device
        .build(source, "")
        .unwrap()
        .launch("store", &[1], &[], &[&device.buffer(&values), &out, &back])
        .unwrap();
    let [nearest, zero, up, down] = [Rounding::Nearest, Rounding::Zero, Rounding::Up, Rounding::Down]
        .map(|mode| values.map(|value| Float(16).round(value, mode)));
    let bits = |halves: [Number; 3]| halves.map(|half| half.bits as u16);
    assert_eq!(out.read(), [&bits(nearest)[..], &bits(zero), &[bits(down)[2], 0], &bits(up), &[0]].concat());
    assert_eq!(back.read(), up.map(|half| half.float() as f32));
}

#[test]
fn shuffles_use_the_low_bits_of_the_mask() {
    let source = "kernel void test(global int *out) {
        uint i = get_global_id(0);
        int4 x = (int4)(0, 1, 2, 3);
        vstore2(shuffle(x, (uint2)(i, ~i)), 2 * i, out);
        vstore2(shuffle2(x, x + 4, (uint8)(i + 64, ~i, (uint2)0, (uint4)0)).s01, 2 * i + 1, out);
    }";
    let wanted: Vec<_> = (0..11).flat_map(|i| [i & 3, !i & 3, i & 7, !i & 7]).collect();
    assert_eq!(run(source, 11, 44), wanted);
}

#[test]
fn any_and_all_read_the_sign_bits() {
    let source = "kernel void test(global int *out) {
        int i = get_global_id(0);
        short3 x = (short3)(i << 15, i << 14, i << 13);
        out[i] = any(x) + 2 * all(x) + 4 * any((long16)((long8)1, (long4)1, 1, 1, 1, x.z));
    }";
    assert_eq!(run(source, 8, 8), [0, 1, 1, 1, 5, 5, 5, 7]);
}

#[test]
fn generic_pointers_know_their_space() {
    let source = "global int variable;
        int space_of(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }
        kernel void test(global int *out) {
            local int shared;
            int own = 0, i = get_local_id(0);
            int *pointers[] = {out, &variable, &shared, &own, NULL};
            out[i] = i < 5 ? space_of(pointers[i]) : get_fence(pointers[i - 4]);
        }";
    assert_eq!(run(source, 7, 7), [1, 1, 2, 4, 0, 2, 1]);
}

#[test]
fn asynchronous_copies_are_whole_after_the_wait() {
    let device = Device::open();
    let source = "kernel void spread(global short3 *in, global short3 *out, local short3 *shared) {
        prefetch(in, 25);
        event_t event = async_work_group_copy(shared, in + 25 * get_group_id(0), 25, 0);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(out + get_group_id(0), shared, 25, 2, 0);
        wait_group_events(1, &event);
    }";
    let values: Vec<_> = (0..50i16).map(|i| [i, -i, 2 * i, 0]).collect();
    let (input, out) = (device.buffer(&values), device.buffer(&[[0i16; 4]; 50]));
    device
        .build(source, "")
        .unwrap()
        .launch("spread", &[6, 3], &[3, 3], &[&input, &out, &Local(200)])
        .unwrap();
    assert_eq!(out.read(), (0..50).map(|i| values[i % 2 * 25 + i / 2]).collect::<Vec<_>>());
}
