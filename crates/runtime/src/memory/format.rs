//! Image formats, and how the host stores a colour in each.

#![expect(non_upper_case_globals, reason = "the specification names the channel orders")]

use bulkhead_protocol::features::IMAGE_FORMATS;
use opencl_sys::*;

use super::ImageType;
use crate::{Error, Result, limits, require};

/// A channel order and a channel type that the specification allows together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub channel_type: cl_channel_type,
    pub pixel_bytes: usize,
}

const ALPHA: usize = 3;

/// Which of red, green, blue and alpha each stored channel holds. Padding takes the place of alpha.
fn components(order: cl_channel_order) -> Option<&'static [usize]> {
    Some(match order {
        CL_R | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => &[0],
        CL_A => &[3],
        CL_RG => &[0, 1],
        CL_RA | CL_Rx => &[0, 3],
        CL_RGB | CL_sRGB => &[0, 1, 2],
        CL_RGx => &[0, 1, 3],
        CL_RGBA | CL_sRGBA | CL_RGBx | CL_sRGBx => &[0, 1, 2, 3],
        CL_BGRA | CL_sBGRA => &[2, 1, 0, 3],
        CL_ARGB => &[3, 0, 1, 2],
        CL_ABGR => &[3, 2, 1, 0],
        _ => return None,
    })
}

/// The bits of each component, from the most significant, in the types that pack a pixel into one word.
fn packed_widths(channel_type: cl_channel_type) -> Option<&'static [u32]> {
    Some(match channel_type {
        CL_UNORM_SHORT_565 => &[5, 6, 5],
        CL_UNORM_SHORT_555 => &[5, 5, 5],
        CL_UNORM_INT_101010 => &[10, 10, 10],
        CL_UNORM_INT_101010_2 => &[10, 10, 10, 2],
        _ => return None,
    })
}

/// The size of a channel, or of a packed pixel.
fn word_bytes(channel_type: cl_channel_type) -> Option<usize> {
    Some(match channel_type {
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT | CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => 4,
        _ => return None,
    })
}

impl Format {
    pub fn new(order: cl_channel_order, channel_type: cl_channel_type) -> Result<Self> {
        let known = components(order).zip(word_bytes(channel_type));
        let (components, word_bytes) = known.ok_or_else(|| {
            Error::new(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the channel order or type is unknown")
        })?;
        let packed = packed_widths(channel_type).map(<[_]>::len);
        let allowed = match order {
            CL_RGB | CL_RGBx => packed == Some(3),
            CL_RGBA => packed != Some(3),
            _ => packed.is_none(),
        };
        require(
            allowed,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the channel order and type do not go together",
        )?;
        let words = if packed.is_some() { 1 } else { components.len() };
        Ok(Self { order, channel_type, pixel_bytes: words * word_bytes })
    }

    /// The formats that kernels can use in images of this type, with the access that `flags` asks for.
    pub fn supported(image_type: ImageType, flags: cl_mem_flags) -> impl Iterator<Item = Self> {
        let writes = flags & CL_MEM_READ_ONLY == 0;
        let offered = limits::has_images()
            && (flags & CL_MEM_KERNEL_READ_AND_WRITE == 0 || limits::offers("__opencl_c_read_write_images"))
            && (!writes || image_type != ImageType::Volume || limits::offers("cl_khr_3d_image_writes"));
        let has_depth = matches!(image_type, ImageType::Plane | ImageType::PlaneArray)
            && limits::offers("cl_khr_depth_images");
        let usable = move |format: &Self| {
            offered
                && match format.order {
                    CL_DEPTH => has_depth,
                    _ if format.is_srgb() => !writes,
                    _ => true,
                }
        };
        IMAGE_FORMATS.iter().filter_map(|&[order, kind]| Self::new(order, kind).ok()).filter(usable)
    }

    fn is_srgb(self) -> bool {
        [CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA].contains(&self.order)
    }

    /// Whether an image of this format may show the pixels of an image of the other.
    pub(super) fn can_reinterpret(self, other: Self) -> bool {
        let pairs = [[CL_BGRA, CL_sBGRA], [CL_RGBA, CL_sRGBA], [CL_RGB, CL_sRGB], [CL_R, CL_DEPTH]];
        let paired = pairs.iter().any(|pair| pair.contains(&self.order) && pair.contains(&other.order));
        self.channel_type == other.channel_type && (paired || self.order == other.order)
    }

    /// The pixel for a colour, whose components are floats or integers as the channel type implies.
    pub fn pack(self, colour: [u32; 4]) -> Vec<u8> {
        if let Some(widths) = packed_widths(self.channel_type) {
            let fields = widths.iter().zip(colour.map(f32::from_bits));
            let word = fields.fold(0, |word, (width, value)| word << width | scale(value, 0.0, *width));
            return word.to_le_bytes()[..self.pixel_bytes].to_vec();
        }
        let components = components(self.order).unwrap_or_default();
        let channel_bytes = self.pixel_bytes / components.len();
        let channels = components.iter().map(|&component| {
            let encoded = self.is_srgb() && component != ALPHA;
            let bits = if encoded {
                to_srgb(f32::from_bits(colour[component])).to_bits()
            } else {
                colour[component]
            };
            self.convert(bits, 8 * channel_bytes as u32)
        });
        channels.flat_map(|channel| channel.to_le_bytes().into_iter().take(channel_bytes)).collect()
    }

    fn convert(self, bits: u32, width: u32) -> u32 {
        match self.channel_type {
            CL_UNORM_INT8 | CL_UNORM_INT16 => scale(f32::from_bits(bits), 0.0, width),
            CL_SNORM_INT8 | CL_SNORM_INT16 => scale(f32::from_bits(bits), -1.0, width - 1),
            CL_SIGNED_INT8 | CL_SIGNED_INT16 => {
                (bits as i32).clamp(-1 << (width - 1), (1 << (width - 1)) - 1) as u32
            }
            CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 => bits.min((1 << width) - 1),
            CL_HALF_FLOAT => to_half(bits),
            _ => bits,
        }
    }
}

/// Clamps to `lowest..=1` and scales to an integer of `width` bits, rounding to even. NaN gives 0.
/// Every step is exact, so the application's rounding mode does not matter.
fn scale(value: f32, lowest: f32, width: u32) -> u32 {
    if value.is_nan() {
        return 0;
    }
    let exact = f64::from(value.clamp(lowest, 1.0)) * f64::from((1u32 << width) - 1);
    let (whole, fraction) = (exact.abs() as i32, exact.abs().fract());
    let rounded = whole + i32::from(fraction > 0.5 || (fraction == 0.5 && whole % 2 == 1));
    (if exact < 0.0 { -rounded } else { rounded }) as u32
}

fn to_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The bits of the half nearest to the float with these bits.
fn to_half(bits: u32) -> u32 {
    const INFINITY: u32 = 0x7c00;
    let (sign, exponent, fraction) = (bits >> 16 & 0x8000, bits >> 23 & 0xff, bits & 0x7f_ffff);
    if exponent == 0xff && fraction != 0 {
        return sign | INFINITY | 0x200 | fraction >> 13;
    }
    // Halves are normal from the float exponent 113 up, and lose one more bit for each step below it.
    let dropped = (13 + 113u32.saturating_sub(exponent)).min(25);
    let wide = (exponent.saturating_sub(113) << 23) + (1 << 23 | fraction);
    let rounded = (wide + (1 << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
    sign | rounded.min(INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack(order: cl_channel_order, channel_type: cl_channel_type, colour: [f32; 4]) -> Vec<u8> {
        Format::new(order, channel_type).unwrap().pack(colour.map(f32::to_bits))
    }

    #[test]
    fn normalised_channels_are_ordered_clamped_and_rounded_to_even() {
        assert_eq!(pack(CL_BGRA, CL_UNORM_INT8, [2.0, 0.5, f32::NAN, -1.0]), [0, 128, 255, 0]);
        assert_eq!(pack(CL_RG, CL_SNORM_INT8, [-2.0, -0.5, 0.0, 0.0]), [-127i8 as u8, -64i8 as u8]);
        assert_eq!(pack(CL_RGB, CL_UNORM_SHORT_565, [1.0, 0.0, 0.5, 0.0]), 0xf810u16.to_le_bytes());
        assert_eq!(pack(CL_sRGBA, CL_UNORM_INT8, [0.0, 0.5, 1.0, 0.5]), [0, 188, 255, 128]);
    }

    #[test]
    fn integers_saturate() {
        let colour = [300, -300i32 as u32, 5, 0];
        assert_eq!(Format::new(CL_RGBA, CL_SIGNED_INT8).unwrap().pack(colour), [127, 128, 5, 0]);
        assert_eq!(Format::new(CL_RGBA, CL_UNSIGNED_INT8).unwrap().pack(colour), [255, 255, 5, 0]);
    }

    #[test]
    fn halves_round_to_even_at_both_ends_of_their_range() {
        let least = 2f32.powi(-24);
        let values =
            [0.0, -1.0, 65519.0, 65520.0, f32::INFINITY, least, least / 2.0, least * 1.5, 2049.0, 1e-30];
        assert_eq!(
            values.map(|value| to_half(value.to_bits())),
            [0, 0xbc00, 0x7bff, 0x7c00, 0x7c00, 1, 0, 2, 0x6800, 0]
        );
    }
}
