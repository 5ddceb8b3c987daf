use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

const WITH_ADDRESS: [cl_mem_properties; 3] = [0x5000, 1, 0];

#[test]
fn a_kernel_reaches_a_buffer_by_its_address_and_keeps_it_alive() {
    static IS_FREED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_freed(_: Raw, _: Raw) {
        IS_FREED.store(true, SeqCst);
    }
    type SetAddress = Option<unsafe extern "C" fn(Raw, u32, u64) -> cl_int>;

    let device = Device::open();
    let program =
        device.build("kernel void k(global int *to, global int *from) { *to = *from; }", "").unwrap();
    let (mut kernel, result) = (program.kernel("k").unwrap(), device.buffer(&[0]));
    assert_eq!(
        cl!(clGetMemObjectInfo(result.raw(), CL_MEM_DEVICE_ADDRESS_EXT, 0, null_mut(), &mut 0)),
        CL_INVALID_OPERATION
    );
    let buffer = create!(clCreateBufferWithProperties(
        device.context(),
        WITH_ADDRESS.as_ptr(),
        CL_MEM_COPY_HOST_PTR,
        12,
        input(&[4, 5, 6])
    ))
    .unwrap();
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note_freed), null_mut()));
    let (address, kernel) = (
        info!(u64, clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT)),
        kernel.set(&[&result]).unwrap().raw(),
    );
    assert_eq!(
        extension!(c"clSetKernelArgDevicePointerEXT" as SetAddress, kernel, 1, address + 8),
        CL_SUCCESS
    );

    let gate = user_event(&device);
    after!([gate], clEnqueueTask(device.queue(), kernel));
    ok!(clReleaseMemObject(buffer));
    assert!(!IS_FREED.load(SeqCst));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(result.read(), [6]);
    eventually(|| IS_FREED.load(SeqCst));
}
