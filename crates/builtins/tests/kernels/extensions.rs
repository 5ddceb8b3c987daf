//! The small extensions: bfloat16, copies of boxes, and the clock.

use bulkhead_testkit::Device;

use crate::number::scramble;

#[test]
fn bfloat16_rounds_to_even_and_keeps_a_nan() {
    let source = "kernel void k(global float *v) {
        v += 4 * get_global_id(0);
        v[0] = intel_convert_as_bfloat16_float(intel_convert_bfloat16_as_ushort(v[0]));
        vstore3(intel_convert_as_bfloat163_float3(intel_convert_bfloat163_as_ushort3(vload3(0, v + 1))), 0, v + 1);
    }";
    let edges =
        [0x3f80_8000, 0x3f81_8000, 0x3f80_8001, 0x7f7f_ffff, 0xff80_0000, 0x7f80_0001, 0xffff_ffff, 0x8000];
    let inputs = Vec::from_iter(edges.into_iter().chain((0..1000).map(|place| scramble(place) as u32)));
    let device = Device::open();
    let values = device.buffer(&inputs);
    device.build(source, "").unwrap().launch("k", &[inputs.len() / 4], &[], &[&values]).unwrap();
    for (input, got) in inputs.into_iter().zip(values.read()) {
        let (high, low) = (input >> 16, input & 0xffff);
        match f32::from_bits(input).is_nan() {
            true => assert!(f32::from_bits(got).is_nan(), "{input:x}"),
            false => assert_eq!(
                got,
                (high + u32::from(low > 0x8000 || low == 0x8000 && high % 2 == 1)) << 16,
                "{input:x}"
            ),
        }
    }
}

#[test]
fn a_box_is_copied_in_and_after_a_fence_out() {
    let source = "kernel void k(global short *to, global const short *from) {
        local short box[2][3][5];
        event_t copied = async_work_group_copy_3D3D(box, 0, from, 1, 2, 5, 3, 2, 10, 40, 5, 15, 0);
        async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE);
        copied = async_work_group_copy_2D2D(to, 2, box, 1, 2, 4, 6, 5, 7, copied);
        wait_group_events(1, &copied);
    }";
    let device = Device::open();
    let (to, from) = (device.buffer(&[-1i16; 42]), device.buffer(&Vec::from_iter(0..80i16)));
    device.build(source, "").unwrap().launch("k", &[7], &[7], &[&to, &from]).unwrap();
    let wanted = (0..42)
        .map(|at| if (2..6).contains(&(at % 7)) { at / 21 * 40 + at / 7 % 3 * 10 + at % 7 } else { -1 });
    assert_eq!(to.read(), Vec::from_iter(wanted));
}

#[test]
fn the_clock_moves_on_where_there_is_one() {
    let source = "kernel void k(global ulong *out) {
        #ifdef cl_khr_kernel_clock
        out[0] = clock_read_device();
        while (clock_read_work_group() == out[0]) {}
        out[1] = as_ulong(clock_read_hilo_sub_group());
        #endif
    }";
    let device = Device::open();
    let times = device.buffer(&[0u64; 2]);
    device.build(source, "-cl-std=CL3.0").unwrap().launch("k", &[1], &[], &[&times]).unwrap();
    const EXTENSIONS: u32 = 0x1030;
    assert_eq!(
        times.read()[1] > times.read()[0],
        device.text_info(EXTENSIONS).contains("cl_khr_kernel_clock")
    );
}
