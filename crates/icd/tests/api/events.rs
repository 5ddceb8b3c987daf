use std::ffi::c_void;
use std::sync::mpsc::{self, Sender};
use std::sync::{Barrier, Condvar, Mutex};
use std::thread;

use bulkhead_testkit::in_child;

use crate::support::*;

const OUT_OF_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn marker(queue: Raw, events: &[Raw]) -> Raw {
    after!(*events, clEnqueueMarkerWithWaitList(queue))
}

/// Enqueues a native kernel that calls `call`.
fn native<F: Fn() + Sync>(queue: Raw, events: &[Raw], call: &F) -> Raw {
    extern "C" fn run<F: Fn()>(arguments: *mut c_void) {
        data_of::<&F>(arguments)();
    }
    after!(
        *events,
        clEnqueueNativeKernel(queue, Some(run::<F>), input(&call), size_of::<&F>(), 0, null(), null_mut())
    )
}

#[test]
fn an_in_order_queue_holds_everything_behind_a_blocked_command() {
    let device = Device::open();
    let (queue, gate, values) = (device.queue(), user_event(&device), device.buffer(&[0]));
    after!([gate], clEnqueueFillBuffer(queue, values.raw(), input(&1), 4, 0, 4));
    let second = after!([], clEnqueueFillBuffer(queue, values.raw(), input(&2), 4, 0, 4));
    assert_eq!(status_of(second), CL_QUEUED);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(values.read(), [2]);
}

#[test]
fn an_out_of_order_queue_is_ordered_only_by_events_and_barriers() {
    let device = Device::open();
    let (queue, gate, open) = (queue_with(&device, OUT_OF_ORDER), user_event(&device), user_event(&device));
    ok!(clSetUserEventStatus(open, CL_COMPLETE));
    marker(queue, &[gate]);
    let after_all = marker(queue, &[]);
    ok!(clWaitForEvents(1, &marker(queue, &[open])));
    ok!(clEnqueueBarrier(queue));
    let fenced = marker(queue, &[open]);
    assert_eq!([after_all, fenced].map(status_of), [CL_QUEUED; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(queue));
    assert_eq!([after_all, fenced].map(status_of), [CL_COMPLETE; 2]);
}

#[test]
fn out_of_order_commands_overlap_while_nobody_waits() {
    in_child(&[("BULKHEAD_THREADS", "2")], || {
        let (queue, meeting) = (queue_with(&Device::open(), OUT_OF_ORDER), Barrier::new(3));
        let meet = || _ = meeting.wait();
        let events = [native(queue, &[], &meet), native(queue, &[], &meet)];
        meet();
        ok!(clWaitForEvents(2, events.as_ptr()));
    });
}

#[test]
fn a_failure_spreads_through_wait_lists_and_spares_the_queue() {
    let device = Device::open();
    let (queue, gate, values, mut host) = (device.queue(), user_event(&device), device.buffer(&[7]), [0]);
    let fill = after!([gate], clEnqueueFillBuffer(queue, values.raw(), input(&1), 4, 0, 4));
    let later = marker(queue_with(&device, 0), &[fill]);
    ok!(clSetUserEventStatus(gate, -1000));
    assert_eq!(cl!(clWaitForEvents(1, &later)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    let read =
        cl!(clEnqueueReadBuffer(queue, values.raw(), CL_TRUE, 0, 4, output(&mut host), 1, &fill, null_mut()));
    assert_eq!((read, host), (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, [0]));
    assert_eq!(values.read(), [7]);
}

#[test]
fn callbacks_come_once_for_each_status_even_if_the_event_was_released() {
    extern "C" fn send(_: Raw, status: cl_int, sender: *mut c_void) {
        data_of::<Sender<cl_int>>(sender).send(status).unwrap();
    }
    let (device, (sender, statuses)) = (Device::open(), mpsc::channel::<cl_int>());
    let (gate, sender) = (user_event(&device), input(Box::leak(Box::new(sender))));
    let event = native(device.queue(), &[gate], &|| ());
    for status in [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED] {
        ok!(clSetEventCallback(event, status, Some(send), sender));
    }
    ok!(clReleaseEvent(event));
    assert!(statuses.try_recv().is_err());
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(Vec::from_iter(statuses.iter().take(3)), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);
    ok!(clSetEventCallback(gate, CL_COMPLETE, Some(send), sender));
    assert_eq!(statuses.recv(), Ok(CL_COMPLETE));
    assert!(statuses.try_recv().is_err());
}

#[test]
fn a_user_event_may_be_set_under_a_lock_that_a_later_callback_takes() {
    static CALLED: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());
    extern "C" fn signal(_: Raw, _: cl_int, _: *mut c_void) {
        *CALLED.0.lock().unwrap() = true;
        CALLED.1.notify_one();
    }
    let device = Device::open();
    let (gate, called) = (user_event(&device), CALLED.0.lock().unwrap());
    ok!(clSetEventCallback(marker(device.queue(), &[gate]), CL_COMPLETE, Some(signal), null_mut()));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert!(*CALLED.1.wait_while(called, |called| !*called).unwrap());
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let chain = || {
        let device = Device::open();
        let (queue, gate) = (queue_with(&device, OUT_OF_ORDER), user_event(&device));
        let last = (0..30_000).fold(marker(queue, &[gate]), |earlier, _| {
            let next = marker(queue, &[earlier]);
            ok!(clReleaseEvent(earlier));
            next
        });
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        ok!(clWaitForEvents(1, &last));
        ok!(clReleaseEvent(last));
    };
    bulkhead_testkit::install();
    thread::Builder::new().stack_size(128 << 10).spawn(chain).unwrap().join().unwrap();
}

#[test]
fn threads_that_share_an_in_order_queue_never_overlap() {
    let (device, count) = (Device::open(), Mutex::new(0));
    let program = device.build("kernel void k(global int *v) { *v += 1; }", "").unwrap();
    let (mut kernel, total) = (program.kernel("k").unwrap(), device.buffer(&[0]));
    let kernel = &*kernel.set(&[&total]).unwrap();
    let alone = || *count.try_lock().unwrap() += 1;
    let work = || {
        for round in 0..500 {
            kernel.enqueue(&[], &[1], &[]).unwrap();
            match round % 50 {
                0 => ok!(clReleaseEvent(native(device.queue(), &[], &alone))),
                25 => device.finish(),
                _ => {}
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    assert_eq!((total.read()[0], *count.lock().unwrap()), (2000, 40));
}

#[test]
fn profiling_times_rise_on_the_hosts_clock() {
    let device = Device::open();
    let now = || {
        let mut time = 0;
        ok!(clGetHostTimer(device.id(), &mut time));
        time
    };
    let queue = queue_with(&device, CL_QUEUE_PROFILING_ENABLE);
    let start = now();
    let events = [marker(queue, &[]), native(queue, &[], &|| ())];
    ok!(clFinish(queue));
    for event in events {
        let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE;
        let times = names.map(|name| info!(u64, clGetEventProfilingInfo(event, name)));
        assert!([start].into_iter().chain(times).chain([now()]).is_sorted());
    }
    let untimed = marker(device.queue(), &[]);
    let status = cl!(clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!(status, CL_PROFILING_INFO_NOT_AVAILABLE);
}

#[test]
fn fences_in_an_out_of_order_queue_take_memory_in_proportion() {
    let peak_kibibytes = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
    };
    in_child(&[], || {
        let device = Device::open();
        let (queue, gate) = (queue_with(&device, OUT_OF_ORDER), user_event(&device));
        let (values, before) = (device.buffer(&[0]), peak_kibibytes());
        marker(queue, &[gate]);
        for round in 1..=4000 {
            marker(queue, &[]);
            ok!(clEnqueueBarrier(queue));
            after!([], clEnqueueFillBuffer(queue, values.raw(), input(&round), 4, 0, 4));
        }
        let last = marker(queue, &[]);
        assert_eq!(status_of(last), CL_QUEUED);
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        ok!(clWaitForEvents(1, &last));
        assert_eq!(values.read(), [4000]);
        // A link from each fence to all before it would take over 700 MiB.
        assert!(peak_kibibytes() - before < 64 << 10);
    });
}
