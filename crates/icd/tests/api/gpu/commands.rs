use std::ffi::c_void;
use std::fs;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use bulkhead_testkit::{built_file, in_child, is_on_gpu, with_gpus};

use super::*;

#[test]
fn queues_of_a_gpu_wait_for_each_other_and_for_the_host() {
    with_gpus(|| {
        let machine = Machine::open();
        let (source, target) = (machine.buffer(&[1; 4]), machine.buffer(&[0; 4]));
        let (second, gate) = (machine.gpu_queue(0), create!(clCreateUserEvent(machine.context)).unwrap());
        let first = machine.add(machine.gpu, source, 4, 1, &[]);
        let early = after!([first], clEnqueueCopyBuffer(second, source, target, 0, 0, 8));
        let held = machine.add(machine.gpu, source, 4, 1, &[gate, early]);
        assert_eq!(read(second, target, 4), [2, 2, 0, 0]);
        assert_eq!([first, early, held].map(status_of), [CL_COMPLETE, CL_COMPLETE, CL_QUEUED]);
        after!([held], clEnqueueCopyBuffer(second, source, target, 0, 8, 8));
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(read(second, target, 4), [2, 2, 3, 3]);
    });
}

#[test]
fn a_command_that_nobody_waits_for_ends_and_has_times() {
    extern "C" fn tell(_: cl_event, status: cl_int, sender: *mut c_void) {
        data_of::<Sender<cl_int>>(sender).clone().send(status).unwrap();
    }
    with_gpus(|| {
        let (machine, (sender, receiver)) = (Machine::open(), channel::<cl_int>());
        let (queue, buffer) = (machine.gpu_queue(CL_QUEUE_PROFILING_ENABLE), machine.buffer(&[0; 4]));
        let events = [1, 2].map(|addend| machine.add(queue, buffer, 4, addend, &[]));
        ok!(clSetEventCallback(events[1], CL_COMPLETE, Some(tell), input(&sender)));
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(CL_COMPLETE));
        let [first, second] = events.map(|event| {
            let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END;
            Vec::from_iter(names.map(|name| info!(u64, clGetEventProfilingInfo(event, name))))
        });
        assert!(first.is_sorted() && second.is_sorted() && first[3] <= second[2], "{first:?} {second:?}");
    });
}

#[test]
fn a_failed_wait_list_skips_one_command_and_the_stream_goes_on() {
    with_gpus(|| {
        let machine = Machine::open();
        let (buffer, gate) = (machine.buffer(&[0]), create!(clCreateUserEvent(machine.context)).unwrap());
        let skipped = machine.add(machine.gpu, buffer, 1, 1000, &[gate]);
        machine.set(buffer, 1);
        for _ in 0..200 {
            assert_eq!(
                enqueue!(clEnqueueNDRangeKernel(machine.gpu, machine.kernel, 1, null(), &1, null())),
                0
            );
        }
        ok!(clSetUserEventStatus(gate, -1));
        assert_eq!(read(machine.gpu, buffer, 1), [200]);
        assert!(status_of(skipped) < 0);
    });
}

#[test]
fn after_a_kernels_fault_the_gpu_gives_errors_and_the_cpu_works() {
    with_gpus(|| {
        let machine = Machine::open();
        let [shared, stranded] = [[1], [2]].map(|values| machine.buffer(&values));
        after!([], clEnqueueCopyBuffer(machine.gpu, shared, stranded, 0, 0, 4));
        let fault = machine.add(machine.gpu, null_mut(), 1, 1, &[]);
        assert_eq!(
            (cl!(clFinish(machine.gpu)), status_of(fault)),
            (CL_OUT_OF_RESOURCES, CL_OUT_OF_RESOURCES)
        );
        machine.set(shared, 1);
        assert_eq!(
            enqueue!(clEnqueueNDRangeKernel(machine.gpu, machine.kernel, 1, null(), &1, null())),
            CL_OUT_OF_RESOURCES
        );
        assert_eq!(
            create!(clCreateCommandQueue(machine.context, machine.devices[1], 0)),
            Err(CL_OUT_OF_RESOURCES)
        );
        assert_eq!(info!(cl_bool, clGetDeviceInfo(machine.devices[1], CL_DEVICE_AVAILABLE)), CL_FALSE);

        machine.add(machine.cpu, shared, 1, 10, &[]);
        assert_eq!(read(machine.cpu, shared, 1), [11]);
        assert_eq!(
            enqueue!(clEnqueueReadBuffer(machine.cpu, stranded, CL_TRUE, 0, 4, output(&mut [0]))),
            CL_OUT_OF_RESOURCES
        );
        after!([], clEnqueueWriteBuffer(machine.cpu, stranded, CL_TRUE, 0, 4, input(&5)));
        assert_eq!(read(machine.cpu, stranded, 1), [5]);
    });
}

fn with_a_gpu<'a>(variables: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    if is_on_gpu() { variables.to_vec() } else { [&mock_environment()[..], variables].concat() }
}

#[test]
fn a_trace_has_the_commands_of_a_gpu() {
    let file = built_file("gpu-trace.json");
    let work = || {
        _ = fs::remove_file(&file);
        let machine = Machine::open();
        let buffer = machine.buffer(&[1]);
        machine.add(machine.gpu, buffer, 1, 1, &[]);
        assert_eq!(read(machine.gpu, buffer, 1), [2]);
        ok!(clFinish(machine.gpu));
    };
    output_of(&with_a_gpu(&[("BULKHEAD_TRACE", file.to_str().unwrap())]), work, |_| {
        let trace = fs::read_to_string(&file).unwrap();
        let commands = [r#""add","cat":"kernel""#, r#""read buffer","cat":"transfer""#];
        assert_eq!(commands.map(|command| trace.matches(command).count()), [1, 1], "{trace}");
    });
}

#[test]
fn the_checked_mode_says_once_that_it_leaves_a_gpu_out() {
    let work = || {
        let machine = Machine::open();
        let buffer = machine.buffer(&[1]);
        (0..2).for_each(|_| _ = machine.add(machine.gpu, buffer, 1, 1, &[]));
        assert_eq!(read(machine.gpu, buffer, 1), [3]);
    };
    output_of(&with_a_gpu(&[("BULKHEAD_CHECK", "1")]), work, |printed| {
        assert_eq!(printed.stderr.matches("are not checked").count(), 1, "{printed:?}");
    });
}

#[test]
fn a_crash_of_the_assembler_costs_a_rung_and_leaves_a_report() {
    let reports = built_file("gpu-reports");
    let own = [
        ("BULKHEAD_INJECT_FAULT", "crash@assemble,rung=full"),
        ("BULKHEAD_STRICT", "0"),
        ("BULKHEAD_CACHE", "0"),
        ("BULKHEAD_REPORT_DIR", reports.to_str().unwrap()),
    ];
    in_child(&with_a_gpu(&own), || {
        let machine = Machine::open();
        let buffer = machine.buffer(&[1]);
        machine.add(machine.gpu, buffer, 1, 1, &[]);
        assert_eq!(read(machine.gpu, buffer, 1), [2]);
        let program = info!(usize, clGetKernelInfo(machine.kernel, CL_KERNEL_PROGRAM)) as Raw;
        let log = text!(clGetProgramBuildInfo(program, machine.devices[1], CL_PROGRAM_BUILD_LOG));
        assert!(log.contains("fell back") && log.contains("gpu-reports"), "{log}");
    });
}

#[test]
fn commands_without_events_end_even_if_their_queue_is_released() {
    extern "C" fn tell(_: cl_mem, sender: *mut c_void) {
        data_of::<Sender<()>>(sender).clone().send(()).unwrap();
    }
    with_gpus(|| {
        let (machine, (sender, receiver)) = (Machine::open(), channel::<()>());
        let (queue, source, target) = (machine.gpu_queue(0), machine.buffer(&[0]), machine.buffer(&[0]));
        ok!(clSetMemObjectDestructorCallback(source, Some(tell), input(&sender)));
        machine.set(source, 1);
        for _ in 0..300 {
            assert_eq!(enqueue!(clEnqueueNDRangeKernel(queue, machine.kernel, 1, null(), &1, null())), 0);
        }
        assert_eq!(enqueue!(clEnqueueCopyBuffer(queue, source, target, 0, 0, 4)), 0);
        ok!(clReleaseMemObject(source));
        ok!(clReleaseCommandQueue(queue));
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(()));
        assert_eq!(read(machine.cpu, target, 1), [300]);
    });
}

#[test]
fn a_command_buffer_is_one_graph_that_sees_what_happens_between_its_replays() {
    let work = || {
        let mut machine = Machine::open();
        let (values, copy) = (machine.buffer(&[1, 2]), machine.buffer(&[0, 0]));
        let commands = extension!(
            c"clCreateCommandBufferKHR" as clCreateCommandBufferKHR_t,
            1,
            &machine.gpu,
            null(),
            null_mut()
        );
        let (kernel, none) = (machine.kernel, null_mut());
        for addend in [10, 100] {
            machine.set(values, addend);
            let status = extension!(
                c"clCommandNDRangeKernelKHR" as clCommandNDRangeKernelKHR_t,
                commands,
                none,
                null(),
                kernel,
                1,
                null(),
                &2,
                null(),
                0,
                null(),
                null_mut(),
                null_mut()
            );
            assert_eq!(status, CL_SUCCESS);
        }
        let status = extension!(
            c"clCommandCopyBufferKHR" as clCommandCopyBufferKHR_t,
            commands,
            none,
            null(),
            values,
            copy,
            0,
            0,
            8,
            0,
            null(),
            null_mut(),
            null_mut()
        );
        assert_eq!(
            [status, extension!(c"clFinalizeCommandBufferKHR" as clFinalizeCommandBufferKHR_t, commands)],
            [0, 0]
        );
        for expected in [[111, 112], [1221, 1222]] {
            let status = extension!(
                c"clEnqueueCommandBufferKHR" as clEnqueueCommandBufferKHR_t,
                1,
                &mut machine.gpu,
                commands,
                0,
                null(),
                null_mut()
            );
            assert_eq!([status, cl!(clFinish(machine.gpu))], [0, 0]);
            assert_eq!(read(machine.cpu, copy, 2), expected);
            machine.add(machine.cpu, values, 2, 1000, &[]);
            ok!(clFinish(machine.cpu));
        }
    };
    output_of(&with_a_gpu(&[]), work, |printed| {
        assert_eq!(printed.stderr.matches("a graph is launched").count(), if is_on_gpu() { 0 } else { 2 });
    });
}
