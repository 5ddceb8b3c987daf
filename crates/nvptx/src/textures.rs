//! The library's `__bh_texture`, which OpenCL C cannot declare as the intrinsic that it is.

use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Module};

pub const FETCH: &str = "__bh_texture";

/// Says whether the module filters by the texture units. To the optimiser, which is done, the call was a pure one.
pub fn lower(module: &Module) -> bool {
    let fetches = module.function(FETCH).map(calls::to).unwrap_or_default();
    for call in &fetches {
        let (builder, types) = (Builder::before(*call), module.types());
        let result = types.structure(&[types.float(); 4], false);
        let channels = builder.intrinsic(
            "llvm.nvvm.tex.unified.2d.v4f32.f32",
            result,
            &Vec::from_iter(call.arguments()),
        );
        let insert = |colour, index: u32| {
            builder.insert_lane(colour, builder.member(channels, index), types.i32(index.into()))
        };
        call.replace_with((0..4).fold(call.ty().poison(), insert));
    }
    !fetches.is_empty()
}
