//! Makes one run through the ICD loader, and compares every buffer with what the file says.

use bulkhead_testkit::{Buffer, Device, ImageShape, Local};

use crate::Result;
use crate::file::TestFile;
use crate::run::{Argument, Element, Run};

const R_SIGNED_INT32: [u32; 2] = [0x10b0, 0x10d9];
const ADDRESS_CLAMP_TO_EDGE: u32 = 0x1131;
const FILTER_NEAREST: u32 = 0x1140;

/// The bytes of a scalar argument.
struct Bytes(Vec<u8>);

impl bulkhead_testkit::Argument for Bytes {
    fn value(&self) -> (usize, *const u8) {
        (self.0.len(), self.0.as_ptr())
    }
}

enum Made {
    Buffer(Buffer<u8>),
    Alias(usize),
    Other(Box<dyn bulkhead_testkit::Argument>),
}

impl Made {
    fn new(device: &Device, argument: &Argument) -> bulkhead_testkit::Result<Self> {
        Ok(Self::Other(match argument {
            Argument::Buffer { element, before, .. } => {
                return Ok(Self::Buffer(device.buffer(&element.encode(before))));
            }
            Argument::Alias(index) => return Ok(Self::Alias(*index)),
            Argument::Scalar(element, value) => Box::new(Bytes(element.encode(&[*value]))),
            Argument::Local { bytes } => Box::new(Local(*bytes)),
            Argument::Image(pixels) => {
                let pixels = Vec::from_iter(pixels.iter().map(|pixel| *pixel as i32));
                Box::new(device.image(ImageShape::Line(pixels.len()), R_SIGNED_INT32, &pixels)?)
            }
            Argument::Sampler => Box::new(device.sampler(false, ADDRESS_CLAMP_TO_EDGE, FILTER_NEAREST)),
        }))
    }

    fn as_argument<'a>(&'a self, all: &'a [Self]) -> &'a dyn bulkhead_testkit::Argument {
        match self {
            Self::Buffer(buffer) => buffer,
            Self::Alias(index) => all[*index].as_argument(all),
            Self::Other(other) => &**other,
        }
    }
}

pub fn check(device: &Device, file: &TestFile, run: &Run) -> Result {
    let made = launch(device, file, run).map_err(|error| error.to_string())?;
    for ((name, argument), made) in run.arguments.iter().zip(&made) {
        if let (Argument::Buffer { element, after: Some(expected), .. }, Made::Buffer(buffer)) =
            (argument, made)
        {
            compare(name, *element, &buffer.read(), expected)?;
        }
    }
    Ok(())
}

fn launch(device: &Device, file: &TestFile, run: &Run) -> bulkhead_testkit::Result<Vec<Made>> {
    let made = run.arguments.iter().map(|(_, argument)| Made::new(device, argument));
    let made = made.collect::<bulkhead_testkit::Result<Vec<_>>>()?;
    let arguments = Vec::from_iter(made.iter().map(|argument| argument.as_argument(&made)));
    // A program of its own, so that this launch is the first, and gets code for all its facts.
    let program = device.build(&file.source, &file.options)?;
    program.kernel(&file.kernel)?.set(&arguments)?.launch(&run.offset, &run.global, &run.local)?;
    Ok(made)
}

fn compare(name: &str, element: Element, data: &[u8], expected: &[i64]) -> Result {
    let pairs = element.decode(data).into_iter().zip(expected).enumerate();
    let wrong = Vec::from_iter(pairs.filter(|(_, (got, expected))| *got != Ok(**expected)));
    let first = wrong.iter().take(4).map(|(index, (got, expected))| {
        let got = got.map_or_else(|float| float.to_string(), |whole| whole.to_string());
        format!("\n  {name}[{index}] is {got}, not {expected}")
    });
    match wrong.len() {
        0 => Ok(()),
        count => Err(format!("{count} of {} values are wrong:{}", expected.len(), String::from_iter(first))),
    }
}
