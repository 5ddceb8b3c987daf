//! `cargo xtask demo`: multiplies two matrices on the device, and checks the product on the host.

use std::error::Error;
use std::time::Instant;

use bulkhead_testkit::Device;

const DEVICE_NAME: u32 = 0x102b;
const DEVICE_VENDOR: u32 = 0x102c;
const N: usize = 1024;

const SOURCE: &str = "
    #define TILE 16
    kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
        local float left[TILE][TILE], right[TILE][TILE];
        int x = get_local_id(0), y = get_local_id(1);
        int column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int start = 0; start < n; start += TILE) {
            left[y][x] = a[row * n + start + x];
            right[y][x] = b[(start + y) * n + column];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        c[row * n + column] = sum;
    }";

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::open();
    println!("device: {} ({})", device.text_info(DEVICE_NAME), device.text_info(DEVICE_VENDOR));

    // Small whole numbers keep every sum exact, so the two products have to be equal.
    let matrix = |period: usize| (0..N * N).map(|index| (index % period) as f32 - 5.0).collect::<Vec<_>>();
    let (a, b) = (matrix(11), matrix(13));
    let buffers = [&a, &b, &vec![0.0; N * N]].map(|values| device.buffer(values));

    let start = Instant::now();
    let program = device.build(SOURCE, "")?;
    let mut kernel = program.kernel("multiply")?;
    kernel.set(&[&buffers[0], &buffers[1], &buffers[2], &(N as i32)])?.launch(&[], &[N, N], &[16, 16])?;
    println!("build and first run: {:.1?}", start.elapsed());

    let start = Instant::now();
    kernel.launch(&[], &[N, N], &[16, 16])?;
    let time = start.elapsed();
    let rate = 2.0 * (N * N * N) as f64 / time.as_secs_f64() / 1e9;
    println!("{N} x {N} matrix product: {time:.1?} ({rate:.0} GFLOP/s)");

    let mut expected = vec![0.0; N * N];
    for (sums, factors) in expected.chunks_mut(N).zip(a.chunks(N)) {
        for (factor, row) in factors.iter().zip(b.chunks(N)) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    if buffers[2].read() != expected {
        return Err("the device's product differs from the host's".into());
    }
    println!("checked: all {} elements equal the host's", N * N);
    Ok(())
}
