//! The code behind this crate's intrinsics.

use std::mem::offset_of;

use bulkhead_kernel_ir::intrinsics::{Intrinsic, Query};
use bulkhead_llvm::{IntPredicate::*, Opcode::*, Value};
use bulkhead_protocol::abi::{Claim, Launch, Scratch};

use super::body::{Body, Lanes, Part};
use super::wide::Wide;
use crate::target::RsqrtEstimate;

impl Body<'_> {
    pub fn intrinsic(&self, kind: Intrinsic, call: Value, part: Part) -> Lanes {
        let (wide, tile, ty) = (self.wide, self.tile, call.ty());
        let is_uniform = self.shapes.of(call).is_uniform();
        let either = if is_uniform { Lanes::uniform } else { Lanes::varying };
        let argument = |index| self.narrowest(call.operand(index), part.index);
        match kind {
            Intrinsic::Query(query, dimension) => self.query(query, dimension, call, part.index),
            Intrinsic::LocalLinearId => self.query(Query::LocalId, 0, call, part.index),
            Intrinsic::WorkDim => {
                Lanes::uniform(wide.resize(tile.launch_field(offset_of!(Launch, work_dim)), ty, false))
            }
            Intrinsic::OwnsTallies => {
                Lanes::uniform(wide.resize(tile.launch_field(offset_of!(Launch, owns_tallies)), ty, false))
            }
            Intrinsic::Launch => Lanes::uniform(wide.in_space(tile.launch, ty)),
            Intrinsic::GroupScratch => Lanes::uniform(tile.group_scratch),
            Intrinsic::IsLocal => either(self.lies_in(argument(0), &[offset_of!(Scratch, local)])),
            Intrinsic::IsPrivate => {
                either(self.lies_in(argument(0), &[offset_of!(Scratch, private), offset_of!(Scratch, stack)]))
            }
            Intrinsic::Lane => Lanes::varying(self.lane_numbers(self.shapes.premises.sub_group_size - 1)),
            Intrinsic::Ballot => either(self.ballot(call, part)),
            Intrinsic::Shuffle => either(self.sub_group_shuffle(call, part.index)),
            Intrinsic::Least if wide.width == 1 => Lanes::uniform(argument(0)),
            Intrinsic::Least => {
                let values = self.vector(call.operand(0), part.index);
                let active = wide.blend(part.mask, values, values.ty().constant(-1));
                Lanes::uniform(wide.intrinsic("llvm.vector.reduce.umin", ty, &[active]))
            }
            Intrinsic::IsOwnValue => {
                self.claim(Claim::KeptOnce, call, part.mask, self.vector(call.operand(0), part.index));
                Lanes::default()
            }
            Intrinsic::RsqrtEstimate => either(self.rsqrt_estimate(argument(0))),
            Intrinsic::Private => self.private(call, part.index),
            Intrinsic::Carried => {
                let [slot, is_written] =
                    [0, 1].map(|index| call.operand(index).as_uint().unwrap_or(0) as usize);
                Lanes::uniform(tile.carried[slot][is_written])
            }
            // The lanes of a sub-group run in step, and regions hold no other barrier.
            Intrinsic::Barrier | Intrinsic::SubGroupBarrier => Lanes::default(),
        }
    }

    /// The position of a part's first item.
    pub fn position_of(&self, dimension: usize, part: usize) -> Value {
        let (spread, start) = (self.shapes.spread, self.position[dimension]);
        let distance =
            if dimension == spread.part_dimension { part as u32 * spread.part_distance() } else { 0 };
        self.tile.advance(start, start.ty().constant(distance.into()))
    }

    fn query(&self, query: Query, dimension: usize, call: Value, part: usize) -> Lanes {
        let (wide, tile, ty) = (self.wide, self.tile, call.ty());
        let field = |offset: usize| tile.launch_field(offset + 8 * dimension);
        let fitted = |value| wide.resize(value, ty, false);
        let is_across = self.shapes.premises.across_groups.is_some();
        let first = fitted(match query {
            Query::GroupId if is_across => self.position_of(dimension, part),
            Query::LocalId if is_across => tile.item_in_groups.get()[dimension],
            Query::GlobalId if is_across => {
                let before =
                    wide.mul(fitted(self.position_of(dimension, part)), fitted(tile.local_size[dimension]));
                let own = tile.advance(before, fitted(tile.item_in_groups.get()[dimension]));
                tile.advance(fitted(tile.origin[dimension]), own)
            }
            Query::LocalId => self.position_of(dimension, part),
            Query::GlobalId => {
                tile.advance(fitted(tile.origin[dimension]), fitted(self.position_of(dimension, part)))
            }
            Query::GroupId => tile.group_id[dimension],
            Query::LocalSize => tile.local_size[dimension],
            Query::EnqueuedLocalSize => field(offset_of!(Launch, local_size)),
            Query::GlobalSize => field(offset_of!(Launch, global_size)),
            Query::GlobalOffset => field(offset_of!(Launch, global_offset)),
            Query::NumGroups => field(offset_of!(Launch, num_groups)),
        });
        let stride = self.shapes.of(call).exact_stride().filter(|by| *by != 0);
        Lanes {
            base: Some(first),
            vector: stride.map(|by| wide.add(wide.broadcast(first), wide.ramp(ty, by))),
        }
    }

    /// Where a part's private rows start.
    pub fn private_memory(&self, part: usize) -> Value {
        let (wide, tile, long) = (self.wide, self.tile, self.wide.types.int(64));
        let items_before = match tile.keeps_private_memory {
            false => long.constant(part as i64 * i64::from(wide.width)),
            true => {
                super::loop_order(self.shapes.spread).into_iter().fold(long.zero(), |outer, dimension| {
                    let mut extent = tile.extent[dimension];
                    if dimension == self.shapes.spread.lane_dimension {
                        let spare = extent.ty().constant(i64::from(wide.width) - 1);
                        extent = wide.and(wide.add(extent, spare), wide.not(spare));
                    }
                    let own = wide.resize(self.position_of(dimension, part), long, true);
                    wide.add(wide.mul(outer, wide.resize(extent, long, true)), own)
                })
            }
        };
        wide.index(self.bytes(tile.private_bytes as i64), tile.arena, &[items_before])
    }

    fn private(&self, call: Value, part: usize) -> Lanes {
        let (wide, shape) = (self.wide, self.shapes.of(call));
        let rows = wide.index(
            self.bytes(wide.width.into()),
            self.private_memory(part),
            &[self.narrowest(call.operand(0), part)],
        );
        let own = || wide.offset(rows, wide.ramp(wide.types.int(64), call.operand(1).as_int().unwrap_or(0)));
        Lanes { base: shape.has_base().then_some(rows), vector: (!shape.is_uniform()).then(own) }
    }

    /// Whether an address is in one of the blocks of `Scratch`, each a pointer followed by a size.
    fn lies_in(&self, address: Value, blocks: &[usize]) -> Value {
        let wide = Wide { width: address.ty().lanes(), ..self.wide };
        let field = |offset: usize| {
            wide.broadcast(wide.load(wide.types.int(64), wide.offset_by(self.tile.scratch, offset as i64)))
        };
        let inside =
            |block: &usize| wide.compare(LLVMIntULT, wide.sub(address, field(*block)), field(block + 8));
        let any = wide.union(&blocks.iter().map(inside).collect::<Vec<_>>());
        wide.cast(LLVMZExt, any, wide.ty(wide.types.int(32)))
    }

    /// Every width uses the same approximation, so that all rungs give the same results.
    fn rsqrt_estimate(&self, x: Value) -> Value {
        let (wide, lanes, (instruction, most)) =
            (self.wide, x.ty().lanes(), self.options.target.rsqrt_estimate());
        let register = lanes.clamp(4, most);
        let ty = wide.types.float().vector(register);
        let estimate = |x: Value| match (instruction, register) {
            (RsqrtEstimate::Neon, _) => {
                // One of Newton's steps doubles the instruction's 8 bits. At 0 it gives NaN, as the caller allows.
                let rough = wide.intrinsic("llvm.aarch64.neon.frsqrte", ty, &[x]);
                let root = wide.binary(LLVMFMul, x, rough);
                wide.binary(LLVMFMul, rough, wide.intrinsic("llvm.aarch64.neon.frsqrts", ty, &[root, rough]))
            }
            (RsqrtEstimate::Avx512, _) => {
                let name = format!("llvm.x86.avx512.rsqrt14.ps.{}", 32 * register);
                wide.intrinsic(&name, ty, &[x, ty.zero(), wide.types.int(register.max(8)).constant(-1)])
            }
            (RsqrtEstimate::Sse, 8) => wide.intrinsic("llvm.x86.avx.rsqrt.ps.256", ty, &[x]),
            (RsqrtEstimate::Sse, _) => wide.intrinsic("llvm.x86.sse.rsqrt.ps", ty, &[x]),
        };
        if !x.ty().is_vector() {
            return wide.extract(estimate(wide.splat(x, register)), wide.types.i32(0));
        }
        let piece =
            |first: u32| estimate(wide.pick(x, (first..first + register).map(|at| (at % lanes) as i32)));
        let pieces: Vec<Value> = (0..lanes).step_by(register as usize).map(piece).collect();
        wide.pick(wide.concatenate(&pieces), 0..lanes as i32)
    }
}
