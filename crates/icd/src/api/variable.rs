//! `cl_intel_global_variable_access`: the host reaches a program's variables by name, as SYCL's `device_global` does.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::memory::{Transfer, Usage, View};
use bulkhead_runtime::{ComputeDevice, Error, Program, Result};
use opencl_sys::*;

use super::svm;
use crate::abi::entry::{command, look_up, plain};
use crate::abi::{Array, ArrayMut, Enqueue, Text};

pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    look_up! { name;
        clEnqueueReadGlobalVariableINTEL: command(read),
        clEnqueueWriteGlobalVariableINTEL: command(write),
        clGetDeviceGlobalVariablePointerINTEL: plain(find),
    }
}

fn named(name: &Text) -> Result<&[u8]> {
    name.bytes().ok_or_else(|| Error::new(CL_INVALID_VALUE, "the name is null"))
}

fn transfer(
    enqueue: &Enqueue,
    (command_type, arrange): (cl_command_type, fn(View, View) -> Transfer),
    program: &Program,
    name: Text,
    blocking: bool,
    (bytes, offset): (usize, usize),
    host: Array<c_void>,
) -> Result<()> {
    enqueue.queue.context.check_same(&program.context)?;
    let (variable, mut usage) = (program.variable(&enqueue.queue.device, named(&name)?)?, Usage::default());
    let other = svm::view(enqueue, host, bytes, &mut usage)?;
    enqueue.submit_using(command_type, blocking, usage, variable.transfer(offset, other, arrange)?)
}

fn read(
    enqueue: &Enqueue,
    program: Arc<Program>,
    name: Text,
    blocking: bool,
    bytes: usize,
    offset: usize,
    to: ArrayMut<c_void>,
) -> Result<()> {
    transfer(
        enqueue,
        (CL_COMMAND_READ_BUFFER, Transfer::new),
        &program,
        name,
        blocking,
        (bytes, offset),
        to.as_const(),
    )
}

fn write(
    enqueue: &Enqueue,
    program: Arc<Program>,
    name: Text,
    blocking: bool,
    bytes: usize,
    offset: usize,
    from: Array<c_void>,
) -> Result<()> {
    let arrange = |variable, host| Transfer::new(host, variable);
    transfer(enqueue, (CL_COMMAND_WRITE_BUFFER, arrange), &program, name, blocking, (bytes, offset), from)
}

fn find(
    device: Arc<ComputeDevice>,
    program: Arc<Program>,
    name: Text,
    bytes: ArrayMut<usize>,
    address: ArrayMut<*mut c_void>,
) -> Result<()> {
    let variable = program.variable(&device, named(&name)?)?;
    bytes.set(variable.bytes);
    address.set(variable.show(&program.context, &device) as *mut c_void);
    Ok(())
}
