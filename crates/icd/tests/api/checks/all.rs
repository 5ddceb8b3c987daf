//! The higher level finds the bugs in `unset.cl` and `races.cl`, and neither reports nor changes anything in
//! `shared.cl`.

use bulkhead_testkit::{Argument, Printed, Program, output_of};

use super::{BUGS, Handle, ITEMS, SOUND, check_sound, compare, kernels, launch_with, widths};
use crate::support::*;

const UNSET: &str = concat!(include_str!("preamble.cl"), include_str!("unset.cl"));
const RACES: &str = concat!(include_str!("preamble.cl"), include_str!("races.cl"));
const SHARED: &str = concat!(include_str!("preamble.cl"), include_str!("shared.cl"));
const CHECK_ALL: (&str, &str) = ("BULKHEAD_CHECK", "all");

fn new_buffer(device: &Device, bytes: usize) -> Handle {
    Handle(create!(clCreateBuffer(device.context(), 0, bytes, null_mut())).unwrap())
}

fn launch(device: &Device, program: &Program, name: &str) -> (bool, Vec<i32>) {
    launch_with(device, program, name, &new_buffer(device, 16 * ITEMS))
}

fn check_bugs(source: &str) {
    for width in widths() {
        let body = || {
            let device = Device::open();
            let program = device.build(source, "-cl-std=CL3.0").unwrap();
            kernels(source).for_each(|name| assert!(!launch(&device, &program, name).0, "{name}"));
        };
        output_of(&[CHECK_ALL, width], body, |printed| compare(source, printed));
    }
}

#[test]
fn each_unset_value_is_reported_at_the_line_that_first_reads_it() {
    check_bugs(UNSET);
}

#[test]
fn each_race_on_global_memory_is_reported_at_its_lines() {
    check_bugs(RACES);
}

#[test]
fn sound_kernels_get_no_report_and_the_results_of_unchecked_code() {
    check_sound(SOUND, CHECK_ALL, super::launch);
    check_sound(SHARED, CHECK_ALL, launch);
}

#[test]
fn the_bugs_of_the_lower_level_are_still_found_and_kept_from_memory() {
    let body = || {
        let device = Device::open();
        let program = device.build(BUGS, "-cl-std=CL3.0").unwrap();
        kernels(BUGS).for_each(|name| assert!(!super::launch(&device, &program, name).0, "{name}"));
    };
    output_of(&[CHECK_ALL], body, |Printed { stderr, .. }| super::find_marked(BUGS, &stderr));
}

#[test]
fn a_buffer_is_set_where_commands_and_kernels_have_written() {
    const SOURCE: &str = "kernel void set(global int *v) { v[get_global_id(0)] = 1; }
        kernel void get(global int *out, global int *v, int at) { *out = v[at]; }";
    const PART: usize = 128;
    let body = || {
        let device = Device::open();
        let (program, queue, data) = (device.build(SOURCE, "").unwrap(), device.queue(), [1; PART / 4]);
        let [buffer, source] = [(); 2].map(|()| new_buffer(&device, 10 * PART));
        let (no_events, none) = (std::ptr::null(), null_mut());
        let write = |to: &Handle, part: usize| {
            ok!(clEnqueueWriteBuffer(
                queue,
                to.0,
                CL_TRUE,
                part * PART,
                PART,
                input(&data),
                0,
                no_events,
                none
            ));
        };
        let map = |flags, part: usize| {
            let at = create!(clEnqueueMapBuffer(
                queue,
                buffer.0,
                CL_TRUE,
                flags,
                part * PART,
                PART,
                0,
                no_events,
                none
            ));
            ok!(clEnqueueUnmapMemObject(queue, buffer.0, at.unwrap(), 0, no_events, none));
        };
        write(&buffer, 1);
        ok!(clEnqueueFillBuffer(queue, buffer.0, input(&data), 4, 2 * PART, PART, 0, no_events, none));
        map(CL_MAP_WRITE, 3);
        map(CL_MAP_READ, 4);
        // The copy's second half takes back what this has set.
        write(&buffer, 6);
        write(&source, 0);
        ok!(clEnqueueCopyBuffer(queue, source.0, buffer.0, 0, 5 * PART, 2 * PART, 0, no_events, none));
        let region = [8 * PART, PART];
        let part = create!(clCreateSubBuffer(buffer.0, 0, CL_BUFFER_CREATE_TYPE_REGION, input(&region)));
        program.launch("set", &[PART / 4], &[], &[&Handle(part.unwrap())]).unwrap();

        let out = new_buffer(&device, 4);
        let is_set = |word: usize| program.launch("get", &[1], &[], &[&out, &buffer, &(word as i32)]).is_ok();
        for word in [0, PART / 4 - 1] {
            let set = Vec::from_iter((0..10).filter(|part| is_set(part * PART / 4 + word)));
            assert_eq!(set, [1, 2, 3, 5, 8]);
        }
    };
    output_of(&[CHECK_ALL], body, |printed| assert_eq!(printed.stderr.lines().count(), 10));
}

#[test]
fn a_race_is_found_through_two_arguments_and_named_by_ids_in_all_dimensions() {
    const SOURCE: &str = "kernel void k(global int *one, global int *other) {
            int id = get_global_id(0) * 100 + get_global_id(1) * 10 + get_global_id(2);
            if (id == 123) *one = 1;
            if (id == 567) *other = 2;
        }";
    let body = || {
        let device = Device::open();
        let (program, buffer) = (device.build(SOURCE, "-cl-std=CL3.0").unwrap(), device.buffer(&[0]));
        let mut kernel = program.kernel("k").unwrap();
        let arguments: [&dyn Argument; _] = [&buffer, &buffer];
        kernel.set(&arguments).unwrap().launch(&[1, 1, 1], &[5, 6, 7], &[2, 4, 3]).unwrap_err();
    };
    output_of(&[CHECK_ALL], body, |Printed { stderr, .. }| {
        let items = ["(1, 2, 3) of group (0, 0, 0)", "(5, 6, 7) of group (2, 1, 2)"];
        assert!(items.iter().all(|item| stderr.contains(item)), "{stderr}");
    });
}
