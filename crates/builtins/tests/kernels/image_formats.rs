//! Every advertised format is read and written as the specification says.

use bulkhead_protocol::features::IMAGE_FORMATS;
use bulkhead_testkit::{Device, ImageShape};

use crate::number::Type::{self, Float, Signed, Unsigned};
use crate::number::{Number, from_bytes, scramble, to_bytes};

const SOURCE: &str = "
    #define KERNELS(T, suffix) \\
        kernel void read_##T(read_only image2d_t image, global T##4 *out) { \\
            int i = get_global_id(0); \\
            out[i] = read_image##suffix(image, (int2)(i % 5, i / 5)); \\
        } \\
        kernel void write_##T(read_write image2d_t image, global T##4 *in) { \\
            int i = get_global_id(0); \\
            write_image##suffix(image, (int2)(i % 5, i / 5), in[i]); \\
            write_image##suffix(image, (int2)(i % 2 ? 5 : -1, i / 5), (T##4)1); \\
        }
    KERNELS(float, f) KERNELS(int, i) KERNELS(uint, ui)
    kernel void read_border(read_only image2d_t image, global float4 *out) {
        *out = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(-1, 0));
    }
    kernel void read_between(read_only image2d_t image, global float4 *out) {
        *out = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR, (float2)(1, 0.5f));
    }
    kernel void read_depth(read_only image2d_depth_t image, global float4 *out) {
        int i = get_global_id(0);
        out[i] = (float4)(read_imagef(image, (int2)(i % 5, i / 5)), 0, 0, 1);
    }
    kernel void write_depth(write_only image2d_depth_t image, global float4 *in) {
        int i = get_global_id(0);
        write_imagef(image, (int2)(i % 5, i / 5), in[i].x);
    }";
const PIXELS: usize = 5 * 7;
const DEPTH: u32 = 0x10BD;
const SRGB: [u32; 2] = [0x10C1, 0x10C2];
const RGB: u32 = 0x10B4;

/// For each stored channel, the parts of a colour that it holds.
fn channels(order: u32) -> &'static [&'static [usize]] {
    match order {
        0x10B0 | DEPTH => &[&[0]],
        0x10B1 => &[&[3]],
        0x10B2 => &[&[0], &[1]],
        0x10B3 => &[&[0], &[3]],
        0x10B5 => &[&[0], &[1], &[2], &[3]],
        0x10B6 => &[&[2], &[1], &[0], &[3]],
        0x10B7 => &[&[3], &[0], &[1], &[2]],
        0x10B8 => &[&[0, 1, 2, 3]],
        0x10B9 => &[&[0, 1, 2]],
        0x10C3 => &[&[3], &[2], &[1], &[0]],
        other => panic!("no reference for the order {other:#x}"),
    }
}

/// A channel's type in memory and in a kernel.
#[derive(Clone, Copy)]
struct Channel {
    stored: Type,
    seen: Type,
}

impl Channel {
    fn new(kind: u32) -> Self {
        let (stored, seen) = match kind - 0x10D0 {
            n @ 0..=1 => (Signed(8 << n), Float(32)),
            n @ 2..=3 => (Unsigned(8 << (n - 2)), Float(32)),
            n @ 7..=9 => (Signed(8 << (n - 7)), Signed(32)),
            n @ 10..=12 => (Unsigned(8 << (n - 10)), Unsigned(32)),
            n @ 13..=14 => (Float(16 << (n - 13)), Float(32)),
            _ => panic!("no reference for the type {kind:#x}"),
        };
        Self { stored, seen }
    }

    fn unit(self) -> f64 {
        self.stored.saturate(i128::MAX).integer() as f64
    }

    fn decode(self, stored: Number) -> Number {
        match (self.stored, self.seen) {
            (Float(_), _) => self.seen.nearest(stored.float()),
            (_, Float(_)) => self.seen.nearest((stored.integer() as f64 / self.unit()).max(-1.0)),
            _ => self.seen.wrap(stored.integer()),
        }
    }

    fn encode(self, seen: Number) -> Number {
        match (self.stored, self.seen) {
            (Float(_), _) => self.stored.nearest(seen.float()),
            (_, Float(_)) => {
                self.stored.saturate((seen.float() as f32 * self.unit() as f32).round_ties_even() as i128)
            }
            _ => self.stored.saturate(seen.integer()),
        }
    }

    /// A normalised value may be a last place off, but not at the ends of its range.
    fn reads_as(self, got: Number, wanted: Number) -> bool {
        let inexact = self.seen.is_float() && !self.stored.is_float() && wanted.float().fract() != 0.0;
        got.matches(wanted) || (inexact && got.bits.abs_diff(wanted.bits) == 1)
    }
}

/// Edges, and between them values that suit a normalised channel.
fn samples(of: Type, count: usize) -> Vec<Number> {
    let edges = of.edges();
    let pick = |place| match scramble(place) as usize {
        random if of.is_float() && place % 3 == 0 => of.nearest((random % 2001) as f64 / 1000.0 - 1.0),
        random => edges[random % edges.len()],
    };
    (0..count).map(pick).collect()
}

#[test]
fn every_format() {
    let device = Device::open();
    let program = device.build(SOURCE, "-cl-std=CL3.0").unwrap();
    for &format in
        IMAGE_FORMATS.iter().filter(|[order, kind]| !SRGB.contains(order) && fields(*kind).is_none())
    {
        let (channels, channel) = (channels(format[0]), Channel::new(format[1]));
        let kernel = if format[0] == DEPTH { "depth" } else { channel.seen.name() };
        let stored = samples(channel.stored, PIXELS * channels.len());
        let written = samples(channel.seen, PIXELS * 4);
        let image = device.image(ImageShape::Plane(5, 7), format, &to_bytes(&stored)).unwrap();
        let [read, input] = [(); 2].map(|()| device.buffer(&to_bytes(&written)));
        program.launch(&format!("read_{kernel}"), &[PIXELS], &[], &[&image, &read]).unwrap();
        program.launch(&format!("write_{kernel}"), &[PIXELS], &[], &[&image, &input]).unwrap();
        let (read, after) =
            (from_bytes(channel.seen, &read.read()), from_bytes(channel.stored, &image.read()));

        let one = if channel.seen.is_float() { channel.seen.nearest(1.0) } else { channel.seen.wrap(1) };
        for pixel in 0..PIXELS {
            let mut colour = [channel.seen.wrap(0); 4];
            colour[3] = one;
            for (place, parts) in (pixel * channels.len()..).zip(channels) {
                parts.iter().for_each(|&part| colour[part] = channel.decode(stored[place]));
                let (got, from) = (after[place], written[4 * pixel + parts[0]]);
                assert!(got.matches(channel.encode(from)), "{format:x?} stores {from:x?} as {got:x?}");
            }
            for (&got, wanted) in read[4 * pixel..].iter().zip(colour) {
                assert!(channel.reads_as(got, wanted), "{format:x?} reads {got:x?}, not {wanted:x?}");
            }
        }
    }
}

/// The lowest bit and the width of each channel of a packed type.
fn fields(kind: u32) -> Option<&'static [(u32, u32)]> {
    Some(match kind {
        0x10D4 => &[(11, 5), (5, 6), (0, 5)],
        0x10D5 => &[(10, 5), (5, 5), (0, 5)],
        0x10D6 => &[(20, 10), (10, 10), (0, 10)],
        0x10E0 => &[(22, 10), (12, 10), (2, 10), (0, 2)],
        _ => return None,
    })
}

#[test]
fn packed_formats() {
    let device = Device::open();
    let program = device.build(SOURCE, "-cl-std=CL3.0").unwrap();
    for (&format, fields) in IMAGE_FORMATS.iter().filter_map(|format| Some((format, fields(format[1])?))) {
        let bytes = if fields[0].1 == 5 { 2 } else { 4 };
        let words = Vec::from_iter(
            (0..PIXELS).map(|pixel| if pixel == 0 { u32::MAX } else { scramble(pixel) as u32 }),
        );
        let stored = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(bytes)));
        let written =
            Vec::from_iter(samples(Float(32), PIXELS * 4).iter().map(|sample| sample.float() as f32));
        let image = device.image(ImageShape::Plane(5, 7), format, &stored).unwrap();
        let [read, input, border] = [(); 3].map(|()| device.buffer(&written));
        program.launch("read_float", &[PIXELS], &[], &[&image, &read]).unwrap();
        program.launch("read_border", &[1], &[], &[&image, &border]).unwrap();
        program.launch("write_float", &[PIXELS], &[], &[&image, &input]).unwrap();
        assert_eq!(border.read()[..4], [0.0, 0.0, 0.0, f32::from(format[0] == RGB)], "{format:x?}");

        let (read, after) = (read.read(), image.read());
        assert_eq!(read[..4], [1.0; 4], "{format:x?}");
        for (pixel, word) in words.iter().enumerate() {
            let mut packed = 0;
            for (channel, (shift, width)) in (4 * pixel..).zip(fields) {
                let unit = (1 << width) - 1;
                let wanted = (word >> shift & unit) as f32 / unit as f32;
                assert!(
                    read[channel].to_bits().abs_diff(wanted.to_bits()) <= 1,
                    "{format:x?} reads {word:x}"
                );
                packed |=
                    ((written[channel].clamp(0.0, 1.0) * unit as f32).round_ties_even() as u32) << shift;
            }
            assert_eq!(after[pixel * bytes..][..bytes], packed.to_le_bytes()[..bytes], "{format:x?}");
        }
    }
}

#[test]
fn srgb_is_decoded_before_it_is_filtered_and_alpha_is_linear() {
    let device = Device::open();
    let program = device.build(SOURCE, "-cl-std=CL3.0").unwrap();
    let linear = |byte: u8| match f64::from(byte) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    };
    let pixels = Vec::from_iter((0..260).map(|pixel: u32| [1, 171, 77, 3].map(|step| (pixel * step) as u8)));
    for (order, [red, blue]) in SRGB.into_iter().zip([[0, 2], [2, 0]]) {
        let colour = |pixel: [u8; 4]| {
            [linear(pixel[red]), linear(pixel[1]), linear(pixel[blue]), f64::from(pixel[3]) / 255.0]
        };
        let image =
            device.read_only_image(ImageShape::Plane(5, 52), [order, 0x10D2], pixels.as_flattened()).unwrap();
        let read = device.buffer(&[0f32; 4 * 260]);
        let agrees = |wanted: &[f64]| {
            wanted
                .iter()
                .zip(read.read())
                .all(|(wanted, got)| (f64::from(got) - wanted).abs() <= wanted * 2e-7)
        };
        program.launch("read_float", &[260], &[], &[&image, &read]).unwrap();
        assert!(agrees(&Vec::from_iter(pixels.iter().copied().flat_map(colour))));
        program.launch("read_between", &[1], &[], &[&image, &read]).unwrap();
        assert!(agrees(&colour(pixels[1]).map(|channel| channel / 2.0)));
    }
}
