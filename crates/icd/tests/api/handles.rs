use std::ffi::c_void;
use std::sync::Mutex;

use crate::support::*;

#[test]
fn every_slot_of_the_table_is_filled() {
    const SLOTS: usize = size_of::<cl_icd::cl_icd_dispatch>() / size_of::<usize>();
    assert!(!data_of::<[usize; SLOTS]>(input(*TABLE)).contains(&0));
}

#[test]
fn a_handle_of_the_wrong_kind_gets_the_code_of_the_right_one() {
    let device = Device::open();
    let foreign = [input(&0usize); 4];
    for wrong in [null_mut(), 3 as Raw, 64 as Raw, device.id(), input(&foreign)] {
        assert_eq!(cl!(clRetainContext(wrong)), CL_INVALID_CONTEXT);
        assert_eq!(cl!(clFinish(wrong)), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(cl!(clReleaseMemObject(wrong)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clReleaseSampler(wrong)), CL_INVALID_SAMPLER);
        assert_eq!(cl!(clRetainProgram(wrong)), CL_INVALID_PROGRAM);
        assert_eq!(create!(clCloneKernel(wrong)), Err(CL_INVALID_KERNEL));
        assert_eq!(cl!(clWaitForEvents(1, &wrong)), CL_INVALID_EVENT);
        assert_eq!(
            cl!(clEnqueueMarkerWithWaitList(device.queue(), 1, &wrong, null_mut())),
            CL_INVALID_EVENT_WAIT_LIST
        );
    }
}

#[test]
fn absent_features_are_refused() {
    let device = Device::open();
    assert_eq!(create!(clCreateFromGLBuffer(device.context(), 0, 1)), Err(CL_INVALID_OPERATION));
    assert_eq!(enqueue!(clEnqueueAcquireGLObjects(device.queue(), 0, null())), CL_INVALID_OPERATION);
}

#[test]
fn a_query_needs_room_for_its_whole_answer() {
    let (device, mut name) = (Device::open(), [0xffu8; 9]);
    assert_eq!(
        cl!(clGetDeviceInfo(device.id(), CL_DEVICE_VENDOR, 8, output(&mut name), null_mut())),
        CL_INVALID_VALUE
    );
    assert_eq!(name, [0xff; 9]);
    ok!(clGetDeviceInfo(device.id(), CL_DEVICE_VENDOR, 9, output(&mut name), null_mut()));
    assert_eq!(&name, b"Bulkhead\0");
    ok!(clGetDeviceInfo(device.id(), CL_DEVICE_VENDOR, 1, null_mut(), null_mut()));
}

#[test]
fn an_object_lives_while_another_needs_it_and_then_runs_its_destructors_in_reverse() {
    extern "C" fn note<const MARK: u8>(_: Raw, marks: *mut c_void) {
        data_of::<Mutex<Vec<u8>>>(marks).lock().unwrap().push(MARK);
    }
    let (device, marks) = (Device::open(), Mutex::new(Vec::<u8>::new()));
    let context = create!(clCreateContext(null(), 1, &device.id(), None, null_mut())).unwrap();
    let buffer = create!(clCreateBuffer(context, 0, 4, null_mut())).unwrap();
    ok!(clSetContextDestructorCallback(context, Some(note::<0>), input(&marks)));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note::<1>), input(&marks)));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note::<2>), input(&marks)));
    assert_eq!(info!(cl_uint, clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT)), 1);
    ok!(clReleaseContext(context));
    assert_eq!(cl!(clReleaseContext(context)), CL_INVALID_CONTEXT);
    assert_eq!(info!(Raw, clGetMemObjectInfo(buffer, CL_MEM_CONTEXT)), context);
    assert_eq!(*marks.lock().unwrap(), []);
    ok!(clReleaseMemObject(buffer));
    eventually(|| marks.lock().unwrap().len() == 3);
    assert_eq!(*marks.lock().unwrap(), [2, 1, 0]);
}
