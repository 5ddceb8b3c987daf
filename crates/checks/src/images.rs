//! Finds reads without a sampler, and writes, that lie outside their image. The library leaves those undone
//! in any mode, so they are only reported.

use std::mem::offset_of;

use bulkhead_llvm::{Builder, IntPredicate::LLVMIntUGE, Value};
use bulkhead_protocol::abi::Image;
use bulkhead_protocol::check::{Check, Use};
use bulkhead_protocol::signature::{ArgumentKind, ImageKind, KernelSignature};

use super::faults::{Fault, Faults, rarely};
use super::objects::Objects;

/// Whether this is one of the library's image functions.
pub fn takes_an_image(function: Value) -> bool {
    let name = function.name();
    name.contains("ocl_image") && !name.ends_with(".cl")
}

fn use_of(function: Value) -> Option<Use> {
    let name = function.name();
    let kind =
        [("read_image", Use::Read), ("write_image", Use::Write)].into_iter().find(|at| name.contains(at.0));
    kind.filter(|_| takes_an_image(function) && !name.contains("ocl_sampler")).map(|(_, kind)| kind)
}

/// The fields of the descriptor that limit each coordinate.
fn limits(kind: ImageKind) -> &'static [usize] {
    const WIDTH: usize = offset_of!(Image, width);
    const HEIGHT: usize = offset_of!(Image, height);
    const DEPTH: usize = offset_of!(Image, depth);
    const LAYERS: usize = offset_of!(Image, layers);
    match kind {
        ImageKind::Line | ImageKind::LineBuffer => &[WIDTH],
        ImageKind::LineArray => &[WIDTH, LAYERS],
        ImageKind::Plane | ImageKind::DepthPlane => &[WIDTH, HEIGHT],
        ImageKind::PlaneArray | ImageKind::DepthPlaneArray => &[WIDTH, HEIGHT, LAYERS],
        ImageKind::Volume => &[WIDTH, HEIGHT, DEPTH],
    }
}

pub fn check(kernel: Value, signature: &KernelSignature, objects: &Objects, faults: &mut Faults) {
    for (image, argument) in kernel.parameters().zip(&signature.arguments) {
        let (ArgumentKind::Image(shape, _), Some(number)) = (argument.kind, objects.number_of(image)) else {
            continue;
        };
        for call in image.users() {
            let Some(kind) = call.callee().and_then(use_of) else { continue };
            let (builder, place, limits) = (Builder::before(call), call.operand(1), limits(shape));
            let (types, long) = (builder.types, builder.types.int(64));
            let (mut coordinates, mut is_outside) = ([types.i32(0); 3], types.int(1).zero());
            for (axis, field) in limits.iter().enumerate() {
                coordinates[axis] = if place.ty().is_vector() {
                    builder.extract(place, types.i32(axis as i64))
                } else {
                    place
                };
                let limit = builder.load(types.int(32), builder.offset_by(image, *field as i64));
                is_outside = builder.or(builder.compare(LLVMIntUGE, coordinates[axis], limit), is_outside);
            }
            let site = faults.site(call, Check::Pixel { kind, dimensions: limits.len() as u32 });
            rarely(call, is_outside, |builder| {
                let [x, y, z] = coordinates.map(|coordinate| builder.resize(coordinate, long, false));
                let offset = builder.or(x, builder.shl(y, long.constant(32)));
                faults.report(builder, Fault { site, object: types.i32(number as i64), offset, detail: z });
            });
        }
    }
}
