//! Draws the Mandelbrot set in the terminal, and checks each point on the host.

use std::error::Error;
use std::ptr::null_mut;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const COLUMNS: usize = 80;
const ROWS: usize = 25;
const LIMIT: u32 = 200;
const SHADES: &[u8] = b"  .:-+*#";

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no OpenCL device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, include_str!("mandelbrot.cl"), "")?;
    let kernel = Kernel::create(&program, "mandelbrot")?;

    let mut steps = vec![0u32; COLUMNS * ROWS];
    // SAFETY: the arguments have the kernel's types, and the buffer and `steps` hold a value for each work-item.
    unsafe {
        let buffer = Buffer::<u32>::create(&context, CL_MEM_WRITE_ONLY, steps.len(), null_mut())?;
        let mut launch = ExecuteKernel::new(&kernel);
        launch.set_arg(&buffer).set_arg(&LIMIT).set_global_work_sizes(&[COLUMNS, ROWS]);
        launch.enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut steps, &[])?;
    }

    for row in steps.chunks(COLUMNS) {
        let shade = |count: &u32| char::from(SHADES[count.max(&1).ilog2() as usize]);
        println!("{}", row.iter().map(shade).collect::<String>());
    }
    if !(0..steps.len()).all(|index| steps[index] == steps_on_host(index % COLUMNS, index / COLUMNS)) {
        return Err("the device's picture differs from the host's".into());
    }
    println!("{}: all {} points are right", device.vendor()?, steps.len());
    Ok(())
}

fn steps_on_host(column: usize, row: usize) -> u32 {
    let c = (column as f32 * 0.03125 - 2.0, row as f32 * 0.09375 - 1.125);
    let (mut x, mut y, mut step) = (0f32, 0f32, 0);
    while step < LIMIT && x * x + y * y <= 4.0 {
        (x, y, step) = (x * x - y * y + c.0, 2.0 * x * y + c.1, step + 1);
    }
    step
}
