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
    for &format in IMAGE_FORMATS {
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
