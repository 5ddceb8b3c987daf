//! Every shape of image, under every addressing and filter mode.

use bulkhead_testkit::{Device, ImageShape};

use crate::number::scramble;

const R_FLOAT: [u32; 2] = [0x10B0, 0x10DE];
const CLAMP_TO_EDGE: u32 = 0x1131;
const CLAMP: u32 = 0x1132;
const REPEAT: u32 = 0x1133;
const MIRRORED_REPEAT: u32 = 0x1134;
const NEAREST: u32 = 0x1140;
const LINEAR: u32 = 0x1141;

struct Shape {
    shape: ImageShape,
    name: &'static str,
    /// The parts of a vector of four that make its coordinates.
    parts: &'static str,
    sizes: [i32; 3],
    layer_axis: Option<usize>,
}

const SHAPES: [Shape; 5] = [
    Shape { shape: ImageShape::Line(5), name: "image1d_t", parts: "x", sizes: [5, 1, 1], layer_axis: None },
    Shape {
        shape: ImageShape::LineArray(5, 3),
        name: "image1d_array_t",
        parts: "xy",
        sizes: [5, 3, 1],
        layer_axis: Some(1),
    },
    Shape {
        shape: ImageShape::Plane(5, 3),
        name: "image2d_t",
        parts: "xy",
        sizes: [5, 3, 1],
        layer_axis: None,
    },
    Shape {
        shape: ImageShape::PlaneArray(5, 3, 2),
        name: "image2d_array_t",
        parts: "xyzw",
        sizes: [5, 3, 2],
        layer_axis: Some(2),
    },
    Shape {
        shape: ImageShape::Volume(5, 3, 2),
        name: "image3d_t",
        parts: "xyzw",
        sizes: [5, 3, 2],
        layer_axis: None,
    },
];

#[derive(Clone, Copy, Debug)]
struct Mode {
    normalized: bool,
    addressing: u32,
    filter: u32,
}

impl Mode {
    /// The pixels along one axis that make up a sample, with their weights.
    fn taps(self, s: f32, size: i32) -> Vec<(i32, f32)> {
        let u = if self.normalized { s * size as f32 } else { s };
        let below = (u - 0.5).floor();
        let taps = match self.filter {
            NEAREST => vec![(u.floor() as i32, 1.0)],
            _ => vec![(below as i32, below + 1.5 - u), (below as i32 + 1, u - 0.5 - below)],
        };
        let address = |at: i32| match self.addressing {
            CLAMP_TO_EDGE => at.clamp(0, size - 1),
            REPEAT => at.rem_euclid(size),
            MIRRORED_REPEAT => at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size)),
            _ => at,
        };
        let inside = |&(at, _): &(i32, f32)| (0..size).contains(&at);
        taps.into_iter().map(|(at, weight)| (address(at), weight)).filter(inside).collect()
    }
}

impl Shape {
    fn pixels(&self) -> Vec<f32> {
        (0..self.sizes.iter().product()).map(|pixel: i32| (scramble(pixel as usize) % 100) as f32).collect()
    }

    fn sample(&self, mode: Mode, at: [f32; 4]) -> f32 {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| match self.sizes[axis] {
            1 => vec![(0, 1.0)],
            size if self.layer_axis == Some(axis) => {
                vec![((at[axis].round_ties_even() as i32).clamp(0, size - 1), 1.0)]
            }
            size => mode.taps(at[axis], size),
        });
        let (pixels, mut sum) = (self.pixels(), 0.0);
        for (z, depth_weight) in zs {
            for (y, row_weight) in &ys {
                for (x, weight) in &xs {
                    sum += pixels[((z * self.sizes[1] + y) * self.sizes[0] + x) as usize]
                        * weight
                        * row_weight
                        * depth_weight;
                }
            }
        }
        sum
    }
}

fn modes() -> impl Iterator<Item = Mode> {
    let clamped =
        [CLAMP_TO_EDGE, CLAMP].into_iter().flat_map(|addressing| [(false, addressing), (true, addressing)]);
    clamped.chain([(true, REPEAT), (true, MIRRORED_REPEAT)]).flat_map(|(normalized, addressing)| {
        [NEAREST, LINEAR].map(|filter| Mode { normalized, addressing, filter })
    })
}

#[test]
fn every_mode_in_every_shape() {
    let device = Device::open();
    // Odd multiples of 1/32 make exact sums, and never fall between two pixels.
    let coordinate =
        |seed, reach: u64| (2 * (scramble(seed) % (32 * reach)) + 1) as f32 / 32.0 - reach as f32 / 2.0;
    let places: Vec<_> =
        (0..300).map(|n| [0, 1, 2, 3].map(|axis| coordinate(4 * n + axis, 1 + n as u64 % 4))).collect();
    let wild = [f32::NAN, f32::INFINITY, -1e30, 3e9].map(|s| [s; 4]);
    let input = device.buffer(&[&places[..], &wild].concat());
    let out = device.buffer(&[0f32; 304]);
    for shape in &SHAPES {
        let Shape { name, parts, .. } = shape;
        let source = format!(
            "kernel void sample(read_only {name} image, sampler_t sampler, global float4 *at, global float *out) {{
                out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{parts}).x;
            }}"
        );
        let program = device.build(source, "").unwrap();
        let image = device.image(shape.shape, R_FLOAT, &shape.pixels()).unwrap();
        for mode in modes() {
            let sampler = device.sampler(mode.normalized, mode.addressing, mode.filter);
            program.launch("sample", &[304], &[], &[&image, &sampler, &input, &out]).unwrap();
            // The texture units round each of four weights to eight bits, and no pixel reaches 100.
            let is_by_texture =
                bulkhead_testkit::is_on_gpu() && *name == "image2d_t" && mode.filter == LINEAR;
            let bound = if is_by_texture { 2.0 * 100.0 / 512.0 } else { 0.0 };
            for (&at, got) in places.iter().zip(out.read()) {
                let exact = shape.sample(mode, at);
                assert!((got - exact).abs() <= bound, "{got}, not {exact}: {name} with {mode:x?} at {at:?}");
            }
        }
    }
}

#[test]
fn every_shape_is_written_and_knows_its_size() {
    let device = Device::open();
    for shape in &SHAPES {
        let Shape { name, parts, sizes: [width, height, _], .. } = shape;
        let last_size = match *name {
            "image1d_t" => "get_image_width(image)",
            "image2d_t" => "get_image_dim(image).y",
            "image3d_t" => "get_image_depth(image)",
            _ => "get_image_array_size(image)",
        };
        let source = format!(
            "kernel void fill(write_only {name} image) {{
                int i = get_global_id(0);
                int4 at = (int4)(i % get_image_width(image), i / {width} % {height}, i / {width} / {height}, 0);
                if (get_image_channel_order(image) == CLK_R && get_image_channel_data_type(image) == CLK_FLOAT)
                    write_imagef(image, at.{parts}, (float4)(i + 100 * {last_size}));
            }}"
        );
        let (pixels, last) = (shape.pixels(), shape.sizes.iter().rfind(|&&size| size > 1).unwrap());
        let image = device.image(shape.shape, R_FLOAT, &pixels).unwrap();
        device.build(source, "").unwrap().launch("fill", &[pixels.len()], &[], &[&image]).unwrap();
        assert_eq!(image.read(), (100 * last..).take(pixels.len()).map(|n| n as f32).collect::<Vec<_>>());
    }
}
