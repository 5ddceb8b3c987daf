use crate::support::*;

#[test]
fn allocations_check_their_flags_and_bounds() {
    let device = Device::open();
    let allocate = |flags, bytes, alignment| cl!(clSVMAlloc(device.context(), flags, bytes, alignment));
    assert_eq!([allocate(CL_MEM_SVM_ATOMICS, 4, 0), allocate(0, 0, 0), allocate(0, 4, 3)], [null_mut(); 3]);
    let memory = allocate(CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 1024);
    assert_eq!(memory as usize % 1024, 0);
    let fill = |bytes| enqueue!(clEnqueueSVMMemFill(device.queue(), memory, input(&7), 4, bytes));
    assert_eq!([fill(20), fill(16)], [CL_INVALID_VALUE, CL_SUCCESS]);
    let mut host = [0; 4];
    let copy = |to| enqueue!(clEnqueueSVMMemcpy(device.queue(), CL_TRUE, to, memory, 12));
    assert_eq!([copy(memory.wrapping_add(4)), copy(output(&mut host))], [CL_MEM_COPY_OVERLAP, CL_SUCCESS]);
    assert_eq!(host, [7, 7, 7, 0]);

    let wrap = |bytes| create!(clCreateBuffer(device.context(), CL_MEM_USE_HOST_PTR, bytes, memory));
    assert_eq!(wrap(17), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(info!(cl_bool, clGetMemObjectInfo(wrap(16).unwrap(), CL_MEM_USES_SVM_POINTER)), CL_TRUE);
}

#[test]
fn a_kernel_follows_pointers_through_the_hosts_memory() {
    let device = Device::open();
    let source = "struct node { global struct node *next; long value; };
        kernel void sum(global struct node *node, global long *total) {
            for (; node; node = node->next) *total += node->value;
        }";
    let program = device.build(source, "").unwrap();
    let (kernel, last, mut total) = (program.kernel("sum").unwrap(), [0usize, 30], [0u64]);
    let first = [input(&last) as usize, 12];
    ok!(clSetKernelArgSVMPointer(kernel.raw(), 0, input(&first)));
    ok!(clSetKernelArgSVMPointer(kernel.raw(), 1, output(&mut total)));
    kernel.launch(&[], &[1], &[]).unwrap();
    assert_eq!(total, [42]);
}
