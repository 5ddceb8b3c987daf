//! Reading, writing and asking about images.

use bulkhead_llvm::{IntPredicate, Type, Value};
use spirv::{Dim, ImageOperands, Op};

use super::builtins::{Argument, Sign, shaped};
use super::reader::{Id, Instruction};
use super::{Made, Translator};
use crate::progress::Result;

/// SPIR-V counts channel orders and types from 0, where OpenCL starts at these.
const FIRST_ORDER: i64 = 0x10B0;
const FIRST_TYPE: i64 = 0x10D0;
/// `CLK_SIGNED_INT8`, which 16 and 32 follow.
const FIRST_SIGNED_TYPE: i64 = 0x10D7;

pub struct Image {
    /// As in OpenCL C, without `_t`.
    pub name: &'static str,
    /// The queries that give its size.
    extents: &'static [&'static str],
    /// Read, write or both.
    access: usize,
}

impl Image {
    pub fn of(ty: &Instruction) -> Result<Self> {
        let [_, dimensions, depth, arrayed, multisampled, ..] = ty.words[..] else {
            return ty.unsupported("this image");
        };
        let (name, extents): (_, &[_]) =
            match (Dim::from_u32(dimensions), depth == 1, arrayed == 1, multisampled) {
                (Some(Dim::Dim1D), false, false, 0) => ("image1d", &["width"]),
                (Some(Dim::Dim1D), false, true, 0) => ("image1d_array", &["width", "array_size"]),
                (Some(Dim::DimBuffer), false, false, 0) => ("image1d_buffer", &["width"]),
                (Some(Dim::Dim2D), false, false, 0) => ("image2d", &["width", "height"]),
                (Some(Dim::Dim2D), true, false, 0) => ("image2d_depth", &["width", "height"]),
                (Some(Dim::Dim2D), false, true, 0) => ("image2d_array", &["width", "height", "array_size"]),
                (Some(Dim::Dim2D), true, true, 0) => {
                    ("image2d_array_depth", &["width", "height", "array_size"])
                }
                (Some(Dim::Dim3D), false, false, 0) => ("image3d", &["width", "height", "depth"]),
                _ => return ty.unsupported("this kind of image"),
            };
        Ok(Self { name, extents, access: ty.words.get(7).map_or(0, |access| *access as usize) })
    }

    pub fn access_name(&self) -> &'static str {
        ["read_only", "write_only", "read_write"][self.access]
    }

    pub fn argument(&self, value: Value) -> Argument {
        Argument::named(value, &format!("ocl_{}_{}", self.name, ["ro", "wo", "rw"][self.access]))
    }
}

impl Translator<'_> {
    pub(super) fn image(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let (builder, words, types) = (&self.builder, &instruction.words, self.builder.types);
        let (operand, ty) = (|index| self.operand(instruction, index), || self.ty(instruction.ty));
        let query = |name| self.ask_image(&self.image_of(words[0])?, operand(0)?, name);
        Ok(Some(Made::Value(match instruction.op {
            Op::SampledImage => self.assemble(ty()?, &[operand(0)?, operand(1)?]),
            Op::Image => builder.member(operand(0)?, 0),
            Op::ImageQueryFormat => builder.sub(query("channel_data_type")?, types.i32(FIRST_TYPE)),
            Op::ImageQueryOrder => builder.sub(query("channel_order")?, types.i32(FIRST_ORDER)),
            Op::ImageQueryLevels => ty()?.constant(1),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let (ty, extents) = (ty()?, self.image_of(words[0])?.extents);
                let sizes =
                    extents.iter().map(|extent| Ok(builder.resize(query(extent)?, ty.scalar(), false)));
                self.assemble(ty, &sizes.collect::<Result<Vec<_>>>()?)
            }
            Op::ImageRead | Op::ImageSampleExplicitLod | Op::ImageWrite => self.access_image(instruction)?,
            _ => return Ok(None),
        })))
    }

    fn image_of(&self, value: Id) -> Result<Image> {
        let ty = self.spirv.type_of(value);
        Image::of(if ty.op == Op::TypeSampledImage { self.spirv.definition(ty.words[0]) } else { ty })
    }

    fn ask_image(&self, kind: &Image, image: Value, question: &str) -> Result<Value> {
        let answer = self.builder.types.int(if question == "array_size" { 64 } else { 32 });
        self.built_in(&format!("get_image_{question}"), answer, &[kind.argument(image)], Sign::Either)
    }

    fn access_image(&self, instruction: &Instruction) -> Result<Value> {
        let (builder, types, kind) =
            (&self.builder, self.builder.types, self.image_of(instruction.words[0])?);
        let (mut image, mut arguments) = (self.operand(instruction, 0)?, Vec::new());
        if instruction.op == Op::ImageSampleExplicitLod {
            arguments.push(Argument::named(builder.member(image, 1), "ocl_sampler"));
            image = builder.member(image, 0);
        }
        arguments.insert(0, kind.argument(image));
        let place = self.operand(instruction, 1)?;
        let element = place.ty().scalar();
        let place_type = [element, element.vector(2), element.vector(4)][kind.extents.len() - 1];
        arguments.push(Argument::Number(self.assemble(place_type, &self.lanes(place))));

        let written = (instruction.op == Op::ImageWrite).then(|| self.operand(instruction, 2)).transpose()?;
        let texel = written.map_or_else(|| self.ty(instruction.ty), |texel| Ok(texel.ty()))?;
        // OpenCL C has four channels of 32 bits, or of 16 for `half`, but just one for depth.
        let channel = if texel.scalar().is_integer() { types.int(32) } else { texel.scalar() };
        let colour = if kind.name.ends_with("depth") { channel } else { channel.vector(4) };
        let access = |suffix: &str| {
            let signed = suffix != "ui";
            let Some(written) = written else {
                let read = self.built_in(&format!("read_image{suffix}"), colour, &arguments, Sign::Signed)?;
                return Ok(self.reshape(read, texel, signed));
            };
            let colour = self.reshape(written, colour, signed);
            let colour = if signed { Argument::Number(colour) } else { Argument::unsigned(colour) };
            self.built_in(
                &format!("write_image{suffix}"),
                types.void(),
                &[&arguments[..], &[colour]].concat(),
                Sign::Signed,
            )
        };
        let flags = instruction.words.get(2 + usize::from(written.is_some())).copied().unwrap_or_default();
        match ImageOperands::from_bits_truncate(flags) {
            _ if !channel.is_integer() => access(if channel == types.half() { "h" } else { "f" }),
            flags if flags.contains(ImageOperands::SIGN_EXTEND) => access("i"),
            flags if flags.contains(ImageOperands::ZERO_EXTEND) => access("ui"),
            _ => {
                let past_first = builder
                    .sub(self.ask_image(&kind, image, "channel_data_type")?, types.i32(FIRST_SIGNED_TYPE));
                let is_signed = builder.compare(IntPredicate::LLVMIntULT, past_first, types.i32(3));
                self.either(is_signed, |signed| access(if signed { "i" } else { "ui" }))
            }
        }
    }

    fn reshape(&self, colour: Value, to: Type, signed: bool) -> Value {
        let resized = match to.scalar().is_integer() {
            true => self.builder.resize(colour, shaped(to.scalar(), colour.ty()), signed),
            false => colour,
        };
        if resized.ty() == to { resized } else { self.assemble(to, &self.lanes(resized)) }
    }
}
