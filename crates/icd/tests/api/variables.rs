use std::ffi::{CStr, c_char};

use crate::support::*;

type Transfer = Option<
    unsafe extern "C" fn(
        Raw,
        Raw,
        *const c_char,
        cl_bool,
        usize,
        usize,
        Raw,
        u32,
        *const Raw,
        *mut Raw,
    ) -> cl_int,
>;
type Find = Option<unsafe extern "C" fn(Raw, Raw, *const c_char, *mut usize, *mut Raw) -> cl_int>;

#[test]
fn the_host_reads_and_writes_variables_by_name() {
    let device = Device::open();
    let source = "global char first = 1; global int table[4] = {1, 2, 3, 4}; static global int hidden;
        kernel void k(void) { table[0] = table[2] + first + hidden++; }";
    let program = device.build(source, "-cl-std=CL3.0").unwrap();
    let (queue, raw) = (device.queue(), program.raw());
    let read = |name: &CStr, offset, to: &mut [i32]| {
        extension!(
            c"clEnqueueReadGlobalVariableINTEL" as Transfer,
            queue,
            raw,
            name.as_ptr(),
            CL_TRUE,
            size_of_val(to),
            offset,
            output(to),
            0,
            null(),
            null_mut()
        )
    };
    let mut table = [0; 4];
    assert_eq!((read(c"table", 0, &mut table), table), (CL_SUCCESS, [1, 2, 3, 4]));
    let name = c"table".as_ptr();
    assert_eq!(
        extension!(
            c"clEnqueueWriteGlobalVariableINTEL" as Transfer,
            queue,
            raw,
            name,
            CL_FALSE,
            4,
            8,
            input(&40),
            0,
            null(),
            null_mut()
        ),
        CL_SUCCESS
    );
    program.launch("k", &[1], &[], &[]).unwrap();
    assert_eq!((read(c"table", 0, &mut table), table), (CL_SUCCESS, [41, 2, 40, 4]));

    assert_eq!(
        [read(c"table", 4, &mut table), read(c"table", usize::MAX, &mut table)],
        [CL_INVALID_VALUE; 2]
    );
    assert_eq!(
        [read(c"hidden", 0, &mut table[..1]), read(c"k", 0, &mut table[..1])],
        [CL_INVALID_ARG_VALUE; 2]
    );

    let (mut bytes, mut address) = (0, null_mut());
    assert_eq!(
        extension!(
            c"clGetDeviceGlobalVariablePointerINTEL" as Find,
            device.id(),
            raw,
            name,
            &mut bytes,
            &mut address
        ),
        CL_SUCCESS
    );
    assert_eq!(enqueue!(clEnqueueSVMMemcpy(queue, CL_TRUE, output(&mut table), address, 16)), CL_SUCCESS);
    assert_eq!((bytes, table), (16, [41, 2, 40, 4]));
}
