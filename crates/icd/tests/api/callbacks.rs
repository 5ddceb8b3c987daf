//! Callbacks never recurse on the application's stack, and never run under its locks.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use bulkhead_testkit::in_child;

use crate::support::*;

const CHAIN: usize = 100_000;

/// Each test has a process of its own, and so these too.
static CALLS: AtomicUsize = AtomicUsize::new(0);
static LOCK: Mutex<()> = Mutex::new(());

fn count_under_lock() {
    let _held = LOCK.lock().unwrap();
    CALLS.fetch_add(1, SeqCst);
}

extern "C" fn on_object(_: Raw, _: *mut c_void) {
    count_under_lock();
}

extern "C" fn on_event(_: Raw, _: cl_int, _: *mut c_void) {
    count_under_lock();
}

/// `body` makes one callback due, while it holds the lock that the callback takes.
fn check_under_lock(body: impl FnOnce(&Device)) {
    in_child(&[], || {
        // SAFETY: the call takes no memory. It turns a deadlock into a failure.
        unsafe { libc::alarm(120) };
        let (device, held) = (Device::open(), LOCK.lock().unwrap());
        body(&device);
        drop(held);
        eventually(|| CALLS.load(SeqCst) == 1);
    });
}

#[test]
fn a_callback_may_enqueue_the_next_command_for_ever() {
    extern "C" fn next(done: Raw, _: cl_int, queue: *mut c_void) {
        ok!(clReleaseEvent(done));
        if CALLS.fetch_add(1, SeqCst) + 1 < CHAIN {
            let event = after!([], clEnqueueMarkerWithWaitList(queue));
            ok!(clSetEventCallback(event, CL_COMPLETE, Some(next), queue));
        }
    }
    in_child(&[], || {
        let device = Device::open();
        next(user_event(&device), CL_COMPLETE, device.queue());
        eventually(|| CALLS.load(SeqCst) == CHAIN);
    });
}

#[test]
fn callbacks_may_set_a_chain_of_user_events_or_release_a_chain_of_buffers() {
    extern "C" fn set(_: Raw, status: cl_int, next: *mut c_void) {
        ok!(clSetUserEventStatus(next, status));
    }
    extern "C" fn release(_: Raw, next: *mut c_void) {
        ok!(clReleaseMemObject(next));
        CALLS.fetch_add(1, SeqCst);
    }
    in_child(&[], || {
        let device = Device::open();
        let events = Vec::from_iter((0..=CHAIN).map(|_| user_event(&device)));
        events.windows(2).for_each(|pair| ok!(clSetEventCallback(pair[0], CL_COMPLETE, Some(set), pair[1])));
        ok!(clSetUserEventStatus(events[0], -7));
        eventually(|| status_of(events[CHAIN]) == -7);

        let buffers = Vec::from_iter((0..=CHAIN).map(|_| buffer_with(&device, 0, 4).unwrap()));
        buffers
            .windows(2)
            .for_each(|pair| ok!(clSetMemObjectDestructorCallback(pair[0], Some(release), pair[1])));
        ok!(clReleaseMemObject(buffers[0]));
        eventually(|| CALLS.load(SeqCst) == CHAIN);
    });
}

#[test]
fn the_callback_of_an_event_may_take_a_lock_that_the_application_holds() {
    check_under_lock(|device| {
        let gate = user_event(device);
        let first = after!([gate], clEnqueueMarkerWithWaitList(device.queue()));
        ok!(clSetEventCallback(first, CL_COMPLETE, Some(on_event), null_mut()));
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(device.buffer(&[4]).read(), [4]);
        device.finish();
    });
    check_under_lock(|device| {
        let complete = after!([], clEnqueueMarkerWithWaitList(device.queue()));
        ok!(clSetEventCallback(complete, CL_COMPLETE, Some(on_event), null_mut()));
    });
    check_under_lock(|device| {
        let event = user_event(device);
        ok!(clSetEventCallback(event, CL_COMPLETE, Some(on_event), null_mut()));
        ok!(clSetUserEventStatus(event, CL_COMPLETE));
    });
}

#[test]
fn so_may_that_of_a_release_a_build_or_a_context() {
    extern "C" fn on_error(_: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        count_under_lock();
    }
    check_under_lock(|device| {
        let buffer = buffer_with(device, 0, 4).unwrap();
        ok!(clSetMemObjectDestructorCallback(buffer, Some(on_object), null_mut()));
        ok!(clReleaseMemObject(buffer));
    });
    check_under_lock(|device| {
        let program = source_program(device, "kernel void k() {}");
        ok!(clBuildProgram(program, 0, null(), null(), Some(on_object), null_mut()));
        ok!(clReleaseProgram(program));
    });
    check_under_lock(|device| {
        let context = create!(clCreateContext(null(), 1, &device.id(), Some(on_error), null_mut())).unwrap();
        assert_eq!(create!(clCreateProgramWithIL(context, input(&0), 4)), Err(CL_INVALID_VALUE));
    });
}

#[test]
fn a_blocked_callback_does_not_hold_back_one_that_the_application_waits_for() {
    extern "C" fn open(_: Raw, _: cl_int, gate: *mut c_void) {
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    check_under_lock(|device| {
        let (event, gate) = (user_event(device), user_event(device));
        ok!(clSetEventCallback(event, CL_COMPLETE, Some(on_event), null_mut()));
        ok!(clSetEventCallback(event, CL_COMPLETE, Some(open), gate));
        ok!(clSetUserEventStatus(event, CL_COMPLETE));
        ok!(clWaitForEvents(1, &gate));
    });
}

#[test]
fn a_forked_child_gets_its_own_callbacks() {
    let call_back = |device: &Device, total| {
        let complete = after!([], clEnqueueMarkerWithWaitList(device.queue()));
        ok!(clSetEventCallback(complete, CL_COMPLETE, Some(on_event), null_mut()));
        eventually(|| CALLS.load(SeqCst) == total && LOCK.try_lock().is_ok());
    };
    in_child(&[], || {
        let (device, mut status) = (Device::open(), -1);
        call_back(&device, 1);
        // SAFETY: the child only uses the driver, and never returns into the test harness.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(
                    thread::scope(|scope| scope.spawn(|| call_back(&device, 2)).join().is_err()).into(),
                ),
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert_eq!(status, 0);
    });
}
