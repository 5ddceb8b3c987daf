//! The shape of an instruction, from the shapes of its operands. [`super::strides`] has the rules for integers.

use super::linear::is_loaded_stride;
use bulkhead_kernel_ir::inline::outlined_callee;
use bulkhead_kernel_ir::intrinsics::{Intrinsic, NO_STRIDE, Query, calls_llvm};
use bulkhead_kernel_ir::objects::object_behind;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_kernel_ir::space;
use bulkhead_kernel_ir::{is_atomic, is_atomic_or_volatile};
use bulkhead_llvm::{Opcode, Opcode::*, Value};

use super::shape::{Certainty::*, Shape, Stride};
use super::shapes::Shapes;
use super::strides::{Operand, Operation, Rules};

const UNKNOWN: Shape = Shape { stride: None, per_part: true, zeros: 0 };

/// What an instruction on integers does, if the rules know it.
pub fn operation(instruction: Value) -> Option<Operation> {
    let nsw = || instruction.has_no_signed_wrap();
    Some(match instruction.opcode().filter(|_| instruction.ty().is_integer())? {
        LLVMAdd => Operation::Add { nsw: nsw() },
        LLVMSub => Operation::Sub { nsw: nsw() },
        LLVMMul => Operation::Mul { nsw: nsw() },
        LLVMShl => Operation::Shl { nsw: nsw() },
        LLVMAnd => Operation::And,
        LLVMOr => Operation::Or { disjoint: instruction.is_disjoint() },
        LLVMXor => Operation::Xor,
        LLVMLShr => Operation::LShr,
        LLVMAShr => Operation::AShr,
        LLVMUDiv => Operation::UDiv,
        LLVMSDiv => Operation::SDiv,
        LLVMURem => Operation::URem,
        LLVMSRem => Operation::SRem,
        LLVMSExt => Operation::SExt,
        LLVMZExt => Operation::ZExt { nneg: instruction.is_non_negative() },
        LLVMTrunc => Operation::Trunc,
        _ => return None,
    })
}

impl Shapes {
    pub(super) fn transfer(&self, instruction: Value) -> Shape {
        let opcode = instruction.opcode().expect("only instructions are analysed");
        if let Some(shape) =
            Intrinsic::of_call(instruction).and_then(|kind| self.intrinsic(kind, instruction))
        {
            return shape;
        }
        let runs_for_each_item = match opcode {
            _ if self.whole_group.as_ref().is_some_and(|changing| changing.contains(&instruction)) => true,
            LLVMCall => instruction.may_write() || outlined_callee(instruction).is_some(),
            LLVMAlloca => true,
            LLVMFence => false,
            LLVMLoad if self.whole_group.is_some() => is_atomic_or_volatile(instruction),
            _ => is_atomic(instruction),
        };
        if runs_for_each_item {
            return UNKNOWN;
        }
        let (mut uniform, mut per_part) = (true, false);
        for shape in instruction.operands().map(|operand| self.of(operand)) {
            uniform &= shape.is_uniform();
            per_part |= shape.per_part;
        }
        let ty = instruction.ty();
        let stride = if uniform {
            Some(Stride::UNIFORM)
        } else if opcode == LLVMLoad {
            self.remembered_stride(instruction.operand(0))
        } else if ty.is_pointer() {
            self.pointer_stride(opcode, instruction)
        } else if ty.is_integer() && (8..=64).contains(&ty.bits()) {
            self.integer_stride(opcode, instruction)
        } else {
            None
        };
        let zeros = if ty.is_integer() { self.zeros(instruction) } else { 0 };
        Shape { stride, per_part, zeros }
    }

    /// `None` for those that act like arithmetic.
    fn intrinsic(&self, kind: Intrinsic, call: Value) -> Option<Shape> {
        let spread = self.spread;
        let id = |dimension: usize, multiple: u32| {
            let on_lanes = dimension == spread.lane_dimension;
            Shape {
                stride: Some(Stride::exact(on_lanes.into())),
                per_part: dimension == spread.part_dimension,
                zeros: if on_lanes { (spread.width | multiple).trailing_zeros() } else { 0 },
            }
        };
        let shape = match kind {
            Intrinsic::Query(query, dimension) if let Some(size) = self.premises.across_groups => {
                let group = id(dimension, 0);
                match query {
                    Query::GroupId => group,
                    Query::GlobalId => Shape {
                        stride: group.stride.map(|at| at.times(size[dimension].into())),
                        zeros: 0,
                        ..group
                    },
                    _ => Shape::SAME,
                }
            }
            Intrinsic::Query(Query::GlobalId, dimension) => {
                id(dimension, self.premises.origin_multiple[dimension])
            }
            Intrinsic::Query(Query::LocalId, dimension) => id(dimension, 0),
            Intrinsic::LocalLinearId => id(0, 0),
            Intrinsic::Private => {
                let granule = call.operand(1).as_int().map(Stride::exact);
                Shape { stride: granule.filter(|_| self.of(call.operand(0)).is_uniform()), ..UNKNOWN }
            }
            Intrinsic::Ballot | Intrinsic::Shuffle => {
                let agreed = kind == Intrinsic::Ballot || self.of(call.operand(1)).is_uniform();
                let uniform = agreed && spread.width == self.premises.sub_group_size;
                Shape { stride: uniform.then_some(Stride::UNIFORM), ..UNKNOWN }
            }
            Intrinsic::Lane => Shape { per_part: false, ..UNKNOWN },
            Intrinsic::Least => Shape { stride: Some(Stride::UNIFORM), ..UNKNOWN },
            Intrinsic::IsOwnValue => UNKNOWN,
            Intrinsic::Barrier | Intrinsic::SubGroupBarrier => return Some(Shape::SAME),
            _ => return None,
        };
        Some(if self.whole_group.is_some() { UNKNOWN } else { shape })
    }

    /// The stride that a value had when it was saved at a barrier.
    fn remembered_stride(&self, address: Value) -> Option<Stride> {
        let is_saved =
            Intrinsic::of_call(address) == Some(Intrinsic::Private) && self.spread.lane_dimension == 0;
        is_saved
            .then(|| address.operand(2).as_int())
            .flatten()
            .filter(|by| *by != NO_STRIDE)
            .map(Stride::likely)
    }

    pub fn rules(&self) -> Rules {
        Rules::new(self.spread.width)
    }

    fn operand(&self, value: Value) -> Operand {
        Operand { shape: self.of(value), bits: value.ty().bits(), constant: value.as_int() }
    }

    /// The first and the last, which for a cast are the same.
    pub fn operands(&self, instruction: Value) -> [Operand; 2] {
        [0, instruction.operand_count() - 1].map(|index| self.operand(instruction.operand(index)))
    }

    fn zeros(&self, instruction: Value) -> u32 {
        let of = |index| self.of(instruction.operand(index));
        if let Some(operation) = operation(instruction) {
            let [a, b] = self.operands(instruction);
            self.rules().zeros(operation, instruction.ty().bits(), a, b)
        } else if instruction.is(LLVMSelect) && of(0).is_uniform() {
            of(1).zeros.min(of(2).zeros)
        } else {
            0
        }
    }

    fn choice(&self, select: Value) -> Option<Stride> {
        let [condition, then, otherwise] = [0, 1, 2].map(|index| self.of(select.operand(index)));
        match condition.is_uniform() {
            true => then.join(otherwise).stride,
            false if select.ty().is_pointer() => Stride::guess_pointer(then.stride, otherwise.stride),
            false => Stride::guess_either(then.stride, otherwise.stride),
        }
    }

    fn integer_stride(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        let stride = |index| self.of(instruction.operand(index)).stride;
        if let Some(operation) = operation(instruction) {
            let [a, b] = self.operands(instruction);
            let proved = self.rules().stride(operation, instruction.ty().bits(), a, b);
            return proved.or_else(|| self.guess_for_product(instruction));
        }
        match opcode {
            LLVMFreeze => stride(0),
            LLVMSelect => self.choice(instruction),
            LLVMCall if calls_llvm(instruction, &["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]) => {
                Stride::guess_either(stride(0), stride(1))
            }
            LLVMCall if calls_llvm(instruction, &["llvm.usub.sat", "llvm.abs"]) => {
                Stride::guess_either(stride(0), Some(Stride::UNIFORM))
            }
            _ => None,
        }
    }

    /// In `id % width * strides[0]`, the stride is taken to be 1.
    fn guess_for_product(&self, product: Value) -> Option<Stride> {
        let side =
            (0..2).find(|side| product.is(LLVMMul) && is_loaded_stride(product.operand(*side), self))?;
        self.of(product.operand(1 - side)).stride.filter(|stride| stride.certainty == Likely)
    }

    /// Whether all that a pointer can reach lies within an `int`'s range of the start of its object.
    pub fn is_into_small_object(&self, pointer: Value) -> bool {
        let premises = self.premises;
        match pointer.ty().address_space() {
            space::LOCAL => true,
            space::PRIVATE => premises.small_frames,
            space::GLOBAL | space::CONSTANT if premises.small_buffers => true,
            _ if premises.small_buffers && premises.small_frames => true,
            _ => object_behind(pointer).is_some_and(|object| Fact::Small.holds_of(object)),
        }
    }

    /// The stride of one of a `getelementptr`'s indices, and whether its base has to be taken by its low word.
    pub fn index_of(&self, pointer: Value, index: Value) -> Option<(Stride, bool)> {
        let is_small = pointer.is_in_bounds() && self.is_into_small_object(pointer);
        match self.of(index).is_uniform() {
            true => Some((Stride::UNIFORM, false)),
            false => self.rules().index(self.operand(index), is_small),
        }
    }

    fn pointer_stride(&self, opcode: Opcode, instruction: Value) -> Option<Stride> {
        match opcode {
            LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze => self.of(instruction.operand(0)).stride,
            LLVMSelect => self.choice(instruction),
            LLVMGetElementPtr => {
                let mut sum = self.of(instruction.operand(0)).stride?;
                for (index, scale) in instruction.offset_terms(self.premises.layout).0 {
                    sum = sum.plus(self.index_of(instruction, index)?.0.times(scale));
                }
                // Within one small object, a stride that holds in the low word holds among the active lanes.
                let fits = i32::try_from(sum.by).is_ok() && sum.by != 0;
                let is_trusted = sum.certainty == Exact || fits && self.is_into_small_object(instruction);
                Some(if is_trusted { sum } else { sum.at_most(Likely) })
            }
            _ => None,
        }
    }
}
