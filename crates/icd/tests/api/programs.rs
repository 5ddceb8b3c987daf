use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bulkhead_testkit::in_child;

use crate::support::*;

fn build(program: Raw, options: &CStr) -> cl_int {
    cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn object(device: &Device, source: &str) -> Raw {
    let (program, header) = (source_program(device, source), source_program(device, "int answer(void);"));
    ok!(clCompileProgram(
        program,
        0,
        null(),
        null(),
        1,
        &header,
        &mut c"in/answer.h".as_ptr(),
        None,
        null_mut()
    ));
    program
}

fn link(device: &Device, options: &CStr, inputs: &[Raw]) -> (Raw, cl_int) {
    let (count, mut status) = (inputs.len() as u32, i32::MAX);
    let program = cl!(clLinkProgram(
        device.context(),
        0,
        null(),
        options.as_ptr(),
        count,
        inputs.as_ptr(),
        None,
        null_mut(),
        &mut status
    ));
    (program, status)
}

fn log(device: &Device, program: Raw) -> String {
    text!(clGetProgramBuildInfo(program, device.id(), CL_PROGRAM_BUILD_LOG))
}

#[test]
fn strings_are_joined_without_their_counted_terminators() {
    let (device, mut strings) =
        (Device::open(), [c"kernel void ".as_ptr(), c"k()!".as_ptr(), c"{}".as_ptr()]);
    let program =
        create!(clCreateProgramWithSource(device.context(), 3, strings.as_mut_ptr(), [13, 3, 0].as_ptr()))
            .unwrap();
    assert_eq!(text!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)), "kernel void k(){}");
}

#[test]
fn a_failed_build_calls_back_and_can_be_repeated() {
    extern "C" fn count(_: Raw, calls: *mut c_void) {
        data_of::<AtomicU32>(calls).fetch_add(1, Relaxed);
    }
    let (device, calls) = (Device::open(), AtomicU32::new(0));
    let program = source_program(&device, "kernel void k(global int *v) { *v = MISSING; }");
    assert_eq!(
        cl!(clBuildProgram(program, 0, null(), null(), Some(count), input(&calls))),
        CL_BUILD_PROGRAM_FAILURE
    );
    assert_eq!(calls.load(Relaxed), 1);
    assert!(log(&device, program).contains("MISSING"));
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(program, c"-no-such-option"), CL_INVALID_BUILD_OPTIONS);

    assert_eq!(build(program, c"-DMISSING=1"), CL_SUCCESS);
    assert_eq!(create!(clCreateKernel(program, c"other".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
    let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    assert_eq!(build(program, c"-DMISSING=2"), CL_INVALID_OPERATION);
    ok!(clReleaseKernel(kernel));
    assert_eq!(build(program, c"-DMISSING=2"), CL_SUCCESS);
}

#[test]
fn objects_and_libraries_link_and_the_kernel_outlives_its_program() {
    let device = Device::open();
    let user = object(&device, "#include \"in/answer.h\"\nkernel void k(global int *v) { *v = answer(); }");
    let (broken, status) = link(&device, c"", &[user]);
    assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
    assert!(log(&device, broken).contains("answer"));

    let (library, _) =
        link(&device, c"-create-library", &[object(&device, "int answer(void) { return 42; }")]);
    let (program, _) = link(&device, c"", &[user, library]);
    let types = [user, library, program]
        .map(|it| info!(u32, clGetProgramBuildInfo(it, device.id(), CL_PROGRAM_BINARY_TYPE)));
    assert_eq!(
        types,
        [
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            CL_PROGRAM_BINARY_TYPE_LIBRARY,
            CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        ]
    );
    assert_eq!(link(&device, c"", &[program]), (null_mut(), CL_INVALID_OPERATION));

    let (mut kernel, value) = (null_mut(), device.buffer(&[0]));
    ok!(clCreateKernelsInProgram(program, 1, &mut kernel, null_mut()));
    ok!(clReleaseProgram(program));
    ok!(clSetKernelArg(kernel, 0, 8, input(&value.raw())));
    after!([], clEnqueueTask(device.queue(), kernel));
    assert_eq!(value.read(), [42]);
}

#[test]
fn a_binary_gives_kernels_without_a_build_and_a_damaged_one_is_refused() {
    let device = Device::open();
    let binary = device.build("kernel void k() {}", "").unwrap().binary();
    let load = |bytes: &[u8], status: &mut cl_int| {
        create!(clCreateProgramWithBinary(
            device.context(),
            1,
            &device.id(),
            &bytes.len(),
            &mut bytes.as_ptr(),
            status
        ))
    };
    let mut status = i32::MAX;
    assert_eq!((load(&binary[1..], &mut status), status), (Err(CL_INVALID_BINARY), CL_INVALID_BINARY));
    let program = load(&binary, &mut status).unwrap();
    assert_eq!(status, CL_SUCCESS);
    assert!(create!(clCreateKernel(program, c"k".as_ptr())).is_ok());
}

#[test]
fn a_failure_to_make_machine_code_reaches_the_enqueue_the_log_and_the_context() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        HEARD.lock().unwrap().push_str(unsafe { CStr::from_ptr(message) }.to_str().unwrap());
    }
    in_child(&[("BULKHEAD_CACHE", "0"), ("BULKHEAD_INJECT_FAULT", "crash@emit")], || {
        let device = Device::open();
        let context = create!(clCreateContext(null(), 1, &device.id(), Some(hear), null_mut())).unwrap();
        let queue = create!(clCreateCommandQueue(context, device.id(), 0)).unwrap();
        let source = c"kernel void doomed() {}";
        let program = create!(clCreateProgramWithSource(context, 1, &mut source.as_ptr(), null())).unwrap();
        assert_eq!(build(program, c""), CL_SUCCESS);
        let kernel = create!(clCreateKernel(program, c"doomed".as_ptr())).unwrap();
        assert_eq!(enqueue!(clEnqueueTask(queue, kernel)), CL_OUT_OF_RESOURCES);
        assert!(HEARD.lock().unwrap().contains("doomed") && log(&device, program).contains("doomed"));
        ok!(clFinish(queue));
    });
}
