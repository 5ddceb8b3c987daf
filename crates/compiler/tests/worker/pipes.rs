//! Pipes, from source, from a binary and from SPIR-V.

use std::ptr;

use bulkhead_testkit::{Device, cl, in_child, output_of};

use crate::compiled::in_every_form;

const FORMS: &[&str] = &["spirv", "spirv-O0"];
const SOURCE: &str = "
    typedef struct { int value; short twice; } Packet;
    kernel void produce(write_only pipe Packet to, global int *status, int base) {
        int i = get_global_id(0);
        Packet packet = {base + i, 2 * (base + i)};
        status[i] = i % 7 == 3 ? 1 : write_pipe(to, &packet);
    }
    kernel void consume(read_only pipe Packet from, global int *values) {
        Packet packet;
        bool has_read = read_pipe(from, &packet) == 0;
        values[get_global_id(0)] = has_read && packet.twice == (short)(2 * packet.value) ? packet.value : -1;
    }
    kernel void count(read_only pipe Packet from, global int *out) {
        out[0] = get_pipe_num_packets(from), out[1] = get_pipe_max_packets(from);
    }
    kernel void write_rows(write_only pipe int to, global int *status) {
        reserve_id_t id = work_group_reserve_write_pipe(to, get_local_size(0));
        int i = get_global_id(0);
        status[i] = is_valid_reserve_id(id) ? write_pipe(to, id, get_local_id(0), &i) : -2;
        if (is_valid_reserve_id(id))
            work_group_commit_write_pipe(to, id);
    }
    kernel void read_fours(read_only pipe int from, global int *values) {
        values += 4 * get_global_id(0);
        reserve_id_t id = reserve_read_pipe(from, 4);
        if (!is_valid_reserve_id(id))
            return;
        for (int i = 3; i >= 0; i--)
            read_pipe(from, id, i, &values[i]);
        int beyond;
        if (read_pipe(from, id, 4, &beyond) == 0)
            values[0] = -7;
        commit_read_pipe(from, id);
    }";

fn packets_arrive_once() {
    let device = Device::open();
    for (form, program) in in_every_form(&device, SOURCE, FORMS) {
        let (pipe, status, values) =
            (device.pipe::<[i32; 2]>(1000), device.buffer(&[0; 1400]), device.buffer(&[0; 1400]));
        // The later rounds wrap around the ring, and the last finds it full.
        for (round, items) in [700, 1001, 1400].into_iter().enumerate() {
            let base = 10_000 * round as i32;
            program.launch("produce", &[items], &[], &[&pipe, &status, &base]).unwrap();
            let written = Vec::from_iter(
                (base..)
                    .zip(&status.read()[..items])
                    .filter(|(_, status)| **status == 0)
                    .map(|(value, _)| value),
            );
            assert_eq!(written.len(), (0..items).filter(|item| item % 7 != 3).count().min(1000), "{form}");
            program.launch("count", &[1], &[], &[&pipe, &values]).unwrap();
            assert_eq!(values.read()[..2], [written.len() as i32, 1000], "{form}");
            program.launch("consume", &[1400], &[], &[&pipe, &values]).unwrap();
            let mut read = values.read();
            read.retain(|value| *value != -1);
            read.sort_unstable();
            assert_eq!(read, written, "{form}");
        }
    }
}

fn reservations_keep_their_order() {
    let device = Device::open();
    for (form, program) in in_every_form(&device, SOURCE, FORMS) {
        let (pipe, status, values) =
            (device.pipe::<i32>(70), device.buffer(&[0; 96]), device.buffer(&[-1; 96]));
        program.launch("write_rows", &[96], &[32], &[&pipe, &status]).unwrap();
        program.launch("read_fours", &[24], &[], &[&pipe, &values]).unwrap();
        let (status, values) = (status.read(), values.read());
        assert_eq!(status.iter().filter(|status| **status == -2).count(), 32, "{form}");
        let mut fours = Vec::from_iter(values.chunks(4).filter(|four| four[0] != -1));
        fours.sort_unstable();
        assert!(
            fours.concat().into_iter().eq((0..96).filter(|item| status[*item as usize] == 0)),
            "{form}: {values:?}"
        );
    }
}

#[test]
fn each_packet_arrives_once_and_a_full_or_empty_pipe_refuses() {
    in_child(&[("BULKHEAD_RUNG", "plain")], packets_arrive_once);
    packets_arrive_once();
}

#[test]
fn a_reservation_is_whole_and_in_order() {
    reservations_keep_their_order();
}

#[test]
fn the_checked_mode_finds_only_a_packet_outside_its_buffer() {
    let body = || {
        packets_arrive_once();
        reservations_keep_their_order();
        let device = Device::open();
        let source =
            "kernel void k(write_only pipe int to, global int *v) { write_pipe(to, &v[get_global_id(0)]); }";
        let (program, pipe) = (device.build(source, "-cl-std=CL2.0").unwrap(), device.pipe::<i32>(8));
        assert!(program.launch("k", &[5], &[], &[&pipe, &device.buffer(&[0; 4])]).is_err());
    };
    output_of(&[("BULKHEAD_CHECK", "all")], body, |printed| {
        assert!(
            printed.stderr.lines().count() == 1 && printed.stderr.contains("program.cl:1"),
            "{}",
            printed.stderr
        );
    });
}

#[test]
fn a_consumer_and_a_producer_may_wait_for_each_other() {
    let source = "
        kernel void produce(write_only pipe int to, int count) {
            for (int i = 1; i <= count; i++) while (write_pipe(to, &i)) {}
        }
        kernel void consume(read_only pipe int from, int count, global int *wrong) {
            for (int i = 1, got; i <= count; i++) { while (read_pipe(from, &got)) {} *wrong += got != i; }
        }
        kernel void null(global int *out) { *out = is_valid_reserve_id(CLK_NULL_RESERVE_ID); }";
    let device = Device::open();
    let (program, pipe, wrong) =
        (device.build(source, "-cl-std=CL3.0").unwrap(), device.pipe::<i32>(64), device.buffer(&[1]));
    program.launch("null", &[1], &[], &[&wrong]).unwrap();
    let mut producer = program.kernel("produce").unwrap();
    let (kernel, none) = (producer.set(&[&pipe, &2000]).unwrap().raw(), ptr::null());
    // SAFETY: the objects are live, and the range has one dimension.
    let enqueued = unsafe {
        let other = cl::clCreateCommandQueue(device.context(), device.id(), 0, ptr::null_mut());
        cl::clEnqueueNDRangeKernel(other, kernel, 1, none, &1, none, 0, ptr::null(), ptr::null_mut())
    };
    assert_eq!(enqueued, 0);
    program.launch("consume", &[1], &[], &[&pipe, &2000, &wrong]).unwrap();
    assert_eq!(wrong.read(), [0]);
}
