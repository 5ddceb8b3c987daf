//! Addresses as sums, so that two can be compared. Sums hold in the low 32 bits, which within one
//! small object is all that there is to know.

use bulkhead_llvm::{Layout, Opcode::*, Value};

use super::shapes::Shapes;

const DEEPEST: u32 = 8;

/// `root + sum of terms + constant`, in bytes.
#[derive(Clone)]
pub struct Linear {
    pub root: Value,
    terms: Vec<(Value, i64)>,
    pub constant: i64,
}

impl Linear {
    pub fn of(pointer: Value, layout: Layout) -> Self {
        let mut sum = Self { root: pointer, terms: Vec::new(), constant: 0 };
        while sum.root.is(LLVMGetElementPtr) {
            let (terms, constant) = sum.root.offset_terms(layout);
            sum.constant = sum.constant.wrapping_add(constant);
            terms.into_iter().for_each(|(index, scale)| sum.add(index, scale, DEEPEST));
            sum.root = sum.root.operand(0);
        }
        sum.constant = (sum.constant as i32).into();
        sum
    }

    /// A sum of integers with weights. Its root means nothing.
    pub fn of_terms(weighted: &[(Value, i64)]) -> Self {
        let mut sum = Self { root: weighted[0].0, terms: Vec::new(), constant: 0 };
        weighted.iter().for_each(|(term, weight)| sum.add(*term, *weight, DEEPEST));
        Self { constant: (sum.constant as i32).into(), ..sum }
    }

    /// Those that have not cancelled.
    pub fn terms(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().filter(|term| term.1 != 0).map(|term| term.0)
    }

    fn add(&mut self, value: Value, scale: i64, depth: u32) {
        let operand = |index| value.operand(index);
        if let Some(constant) = value.as_int() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
        } else if depth > 0 && value.is(LLVMXor) && is_word(value) && operand(1).as_int() == Some(-1) {
            self.constant = self.constant.wrapping_sub(scale);
            self.add(operand(0), scale.wrapping_neg(), depth - 1);
        } else if let Some(factors) = factors(value).filter(|_| depth > 0) {
            (0..)
                .zip(factors)
                .for_each(|(index, factor)| self.add(operand(index), scale.wrapping_mul(factor), depth - 1));
        } else if let Some(term) = self.terms.iter_mut().find(|term| term.0 == value) {
            term.1 = term.1.wrapping_add(scale);
        } else {
            self.terms.push((value, scale));
        }
    }

    /// Whether the two differ by their constants alone.
    pub fn is_beside(&self, other: &Self) -> bool {
        let same_terms =
            self.terms.len() == other.terms.len() && self.terms.iter().all(|term| other.terms.contains(term));
        self.root == other.root && same_terms
    }
}

fn is_word(value: Value) -> bool {
    value.ty().is_integer() && value.ty().bits() >= 32
}

/// If an instruction is a weighted sum of its first operands: the weights.
fn factors(value: Value) -> Option<Vec<i64>> {
    Some(match value.opcode().filter(|_| is_word(value))? {
        LLVMAdd => vec![1, 1],
        LLVMOr if value.is_disjoint() => vec![1, 1],
        LLVMSub => vec![1, -1],
        LLVMMul => vec![value.operand(1).as_int()?],
        LLVMShl => vec![1 << value.operand(1).as_uint().filter(|count| *count < 32)?],
        LLVMSExt | LLVMZExt | LLVMTrunc if is_word(value.operand(0)) => vec![1],
        _ => return None,
    })
}

/// If an address or an integer is a sum of terms with constant weights, apart from a constant: those terms.
pub fn weighted_terms(value: Value, layout: Layout) -> Option<Vec<(Value, i64)>> {
    if value.is(LLVMGetElementPtr) {
        return Some(value.offset_terms(layout).0.into_iter().chain([(value.operand(0), 1)]).collect());
    }
    Some(value.operands().zip(factors(value)?).collect())
}

/// Whether neighbouring lanes are a fixed distance apart that only the running code knows, as with `a[id * n]`.
pub fn is_progression(pointer: Value, shapes: &Shapes) -> bool {
    fn holds(value: Value, shapes: &Shapes, depth: u32) -> bool {
        let (shape, operand) = (shapes.of(value), |index| value.operand(index));
        let inner = |value| depth > 0 && holds(value, shapes, depth - 1);
        if shape.has_base() {
            return shape.is_uniform() || is_word(value) || value.ty().is_pointer();
        }
        match value.opcode() {
            Some(LLVMGetElementPtr) => value.operands().all(inner),
            Some(LLVMMul) if is_word(value) => [(0, 1), (1, 0)]
                .into_iter()
                .any(|(a, b)| shapes.of(operand(a)).is_uniform() && inner(operand(b))),
            _ => factors(value).is_some_and(|factors| (0..factors.len() as u32).map(operand).all(inner)),
        }
    }
    shapes.is_into_small_object(pointer) && holds(pointer, shapes, 2 * DEEPEST)
}

/// Whether a value is a stride that the kernel reads from memory, as array libraries do. Most such strides are 1.
pub fn is_loaded_stride(mut factor: Value, shapes: &Shapes) -> bool {
    while factor.is(LLVMSExt) || factor.is(LLVMZExt) {
        factor = factor.operand(0);
    }
    factor.is(LLVMLoad) && shapes.of(factor).is_uniform()
}

/// Whether a term of an address is a multiple of such a stride.
pub fn has_loaded_stride(pointer: Value, shapes: &Shapes) -> bool {
    let (mut waiting, mut seen) = (vec![pointer], 0);
    while let Some(value) = waiting.pop().filter(|_| seen < 8 * DEEPEST) {
        seen += 1;
        if shapes.of(value).has_base() {
            continue;
        } else if value.is(LLVMMul) && value.operands().any(|factor| is_loaded_stride(factor, shapes)) {
            return true;
        } else if value.is(LLVMGetElementPtr) || value.is(LLVMMul) || factors(value).is_some() {
            waiting.extend(value.operands());
        }
    }
    false
}
