//! `narrow-indices`: the addresses of a gather as one pointer plus an `int` for each lane.
//!
//! Condition: each `getelementptr` on the way stays inside one object that is smaller than an `int`'s range.
//! The difference of any two of those pointers then fits, but a sum that skips a step need not. In
//! `text + start[id] - back + skip[id]`, `start[id] + skip[id]` may overflow, so `back` has to join them.

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_llvm::{Opcode::*, Value};

use super::shapes::Shapes;
use super::strides::SLACK_BYTES;

/// An index, and the bytes by which it is scaled.
pub type Term = (Value, i64);

/// Lane `n` is at `root + fixed + constant + scale * index`, where `index` is a wrapping sum of `int`s:
/// `(n * root_stride + moving + wrapping) / scale`.
pub struct Indexing {
    /// A pointer with an exact stride, or `None` for the start of the vector's private memory.
    pub root: Option<Value>,
    pub root_stride: i64,
    pub fixed: Vec<Term>,
    pub constant: i64,
    pub moving: Vec<Term>,
    pub wrapping: i64,
    pub scale: i64,
}

impl Indexing {
    pub fn of(pointer: Value, shapes: &Shapes) -> Option<Self> {
        let width = shapes.spread.width;
        let (mut at, mut terms, mut constants) = (pointer, Vec::new(), Vec::new());
        // Offsets that are not each small still add up to a small one from the start of the object.
        let mut from_object = false;
        let (root, root_stride) = loop {
            if let Some(stride) =
                shapes.of(at).exact_stride().filter(|_| !(from_object && at.is_instruction()))
            {
                break (Some(at), stride);
            } else if !shapes.is_into_small_object(at) {
                return None;
            } else if Intrinsic::of_call(at) == Some(Intrinsic::Private) {
                terms.push((at.operand(0), width.into()));
                break (None, at.operand(1).as_int()?);
            } else if !at.is(LLVMGetElementPtr) {
                return None;
            }
            from_object |= !at.is_in_bounds();
            let (more, offset) = at.offset_terms(shapes.premises.layout);
            terms.extend(more.into_iter().rev());
            constants.push(offset);
            at = at.operand(0);
        };
        // What the lanes' own stride and the constants add has to fit the slack above the largest object.
        let is_slight = |bytes: u64| bytes < SLACK_BYTES / 2;
        if !is_slight(root_stride.unsigned_abs().saturating_mul(width.into())) {
            return None;
        }
        let is_constant_slight =
            is_slight(constants.iter().map(|at| at.unsigned_abs()).fold(0, u64::saturating_add));
        let sum = constants.into_iter().fold(0, i64::wrapping_add);
        let (constant, wrapping) = if is_constant_slight && !from_object { (sum, 0) } else { (0, sum) };

        // Only the steps before the first moving one and after the last may be taken by the root.
        let moves = |term: &Term| from_object || !is_constant_slight || !shapes.of(term.0).is_uniform();
        let end = terms.iter().rposition(moves).map_or(0, |last| last + 1);
        let moving: Vec<Term> = terms.drain(terms.iter().position(moves).unwrap_or(0)..end).collect();
        let scale =
            1 << moving.iter().fold(root_stride | wrapping | 8, |all, term| all | term.1).trailing_zeros();
        Some(Self { root, root_stride, fixed: terms, constant, moving, wrapping, scale })
    }
}
