//! Runs a function on the device, and finds its worst error.

use bulkhead_testkit::{Device, Program};

use crate::reference::{self, Sample};
use crate::{Format, Function};

#[derive(Clone, Copy, Debug, Default)]
pub struct Worst {
    pub error: f64,
    /// The arguments and the result.
    pub sample: Sample,
}

impl Worst {
    pub fn or(self, other: Self) -> Self {
        if other.error > self.error { other } else { self }
    }
}

/// A function, built as a kernel that fills in the results of samples.
pub struct Probe<'a> {
    device: &'a Device,
    function: &'a Function,
    format: Format,
    program: Program,
}

impl<'a> Probe<'a> {
    pub fn new(device: &'a Device, function: &'a Function, format: Format) -> Self {
        let (Format { name: real, word, .. }, expression) = (format, &function.expression);
        let source = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
             #define AS_WORD as_{word}
             kernel void probe(global double *samples) {{
                 global double *sample = samples + 4 * get_global_id(0);
                 {real} x = sample[0], y = sample[1], z = sample[2], other[1];
                 int n = convert_int_sat(sample[1]), count[1];
                 sample[3] = {expression};
             }}"
        );
        Self { device, function, format, program: device.build(source, "").unwrap() }
    }

    pub fn results(&self, samples: &[Sample]) -> Vec<Sample> {
        let buffer = self.device.buffer(samples);
        self.program.launch("probe", &[samples.len()], &[], &[&buffer]).unwrap();
        buffer.read()
    }

    pub fn worst(&self, samples: &[Sample]) -> Worst {
        let samples = self.results(samples);
        let errors = reference::errors(self.function.reference, self.format, &samples);
        let judged = samples.into_iter().zip(errors).filter(|(sample, _)| self.is_bounded(sample));
        judged.map(|(sample, error)| Worst { error, sample }).fold(Worst::default(), Worst::or)
    }

    fn is_bounded(&self, &[x, y, _, result]: &Sample) -> bool {
        match self.function.reference {
            // Either zero will do.
            "fmax" | "fmin" | "maxmag" | "minmag" => x != 0.0 || y != 0.0 || result != 0.0,
            // It is a difference here, and has zeros, near which only its absolute error is small.
            "lgamma" => !(x < -2.0 && result.abs() < 2.0),
            _ => true,
        }
    }
}
