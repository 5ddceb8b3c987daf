//! Tries all 2^32 floats. The host would take minutes over each function, so the device sifts them first.

use bulkhead_testkit::Device;

use crate::Function;
use crate::reference::Sample;

const BLOCKS: usize = 1 << 16;

const SIFT: &str = "
    kernel void sift(global float *hardest) {
        double worst = -1;
        for (uint low = 0; low < 1 << 16; low++) {
            float x = as_float((uint)get_global_id(0) << 16 | low), got = FUNCTION(x);
            double truth = FUNCTION((double)x);
            double binade = fmax(as_double(as_ulong(truth) & 0x7ffUL << 52), (double)FLT_MIN);
            double error = fabs(got - truth) / binade;
            if (isnan(error) || signbit(got) != signbit(truth)) error = INFINITY;
            if (as_uint(got) == as_uint((float)truth) || (isnan(got) && isnan(truth))) error = 0;
            if (error > worst) {
                worst = error;
                hardest[get_global_id(0)] = x;
            }
        }
    }";

/// From each block of 65,536 floats, the one at which the function is furthest from its double-precision
/// form. There are none unless it is an inexact function of one argument that has such a form.
pub fn hardest_floats(device: &Device, function: &Function) -> Vec<Sample> {
    let name = function.reference;
    if function.expression != format!("{name}(x)") || function.bound < 1.0 {
        return Vec::new();
    }
    let hardest = device.buffer(&vec![0f32; BLOCKS]);
    let program = device.build(SIFT, &format!("-DFUNCTION={name}")).unwrap();
    program.launch("sift", &[BLOCKS], &[], &[&hardest]).unwrap();
    hardest.read().into_iter().map(|x| [x.into(), 0.0, 0.0, 0.0]).collect()
}
