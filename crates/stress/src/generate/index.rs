//! Arithmetic on ids, in which a vectoriser looks for strides.
//!
//! Each expression is worked out here for every work-item. That shows whether it stays within a buffer, and
//! whether work-items can store through it without a race.

use std::collections::HashSet;

use super::Generator;
use crate::case::Range;

/// Signed results stay below this, so nothing overflows.
const LIMIT: i128 = 1 << 30;
const TRIES: usize = 30;
const CONSTANTS: [i128; 16] = [1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 15, 16, 31, 32, 63, 256];

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    signed: bool,
}

const fn integer(name: &'static str, bits: u32, signed: bool) -> Integer {
    Integer { name, bits, signed }
}

const WIDE: [Integer; 4] = [
    integer("int", 32, true),
    integer("uint", 32, false),
    integer("long", 64, true),
    integer("ulong", 64, false),
];
const NARROW: [Integer; 3] =
    [integer("char", 8, true), integer("uchar", 8, false), integer("ushort", 16, false)];

impl Integer {
    fn wrap(self, value: i128) -> i128 {
        let top = value << (128 - self.bits);
        if self.signed { top >> (128 - self.bits) } else { (top as u128 >> (128 - self.bits)) as i128 }
    }
}

/// An expression, and its value for each work-item.
struct Index {
    text: String,
    values: Vec<i128>,
}

impl Index {
    fn cast(mut self, to: Integer) -> Self {
        self.values.iter_mut().for_each(|value| *value = to.wrap(*value));
        Self { text: format!("({}){}", to.name, self.text), ..self }
    }
}

type Operation = fn(i128, i128) -> i128;

/// The operands are `A` and `B`.
const WITH_ANY: &[(&str, Operation)] = &[
    ("(A + B)", |a, b| a + b),
    ("(A + B)", |a, b| a + b),
    ("(A - B)", |a, b| a - b),
    ("(B - A)", |a, b| b - a),
    ("(A * B)", i128::wrapping_mul),
    ("(A & B)", |a, b| a & b),
    ("(A & ~B)", |a, b| a & !b),
    ("(A | B)", |a, b| a | b),
    ("(A ^ B)", |a, b| a ^ b),
    ("min(A, B)", i128::min),
    ("max(A, B)", i128::max),
    ("(A + (A > B))", |a, b| a + i128::from(a > b)),
    ("(A < B ? A : A - B)", |a, b| if a < b { a } else { a - b }),
];
const WITH_POSITIVE: &[(&str, Operation)] = &[
    ("(A / B)", |a, b| a / b),
    ("(A % B)", |a, b| a % b),
    ("(A >> (B & 7))", |a, b| a >> (b & 7)),
    ("(A << (B & 7))", |a, b| a << (b & 7)),
];

impl Range {
    /// Every work-item's global id in this dimension, less the offset.
    fn positions(&self, dimension: usize) -> impl Iterator<Item = usize> {
        let (inner, side) = (self.global[..dimension].iter().product::<usize>(), self.global[dimension]);
        (0..self.items()).map(move |item| item / inner % side)
    }
}

impl Generator {
    /// Subscripts of a buffer of this many words. If `distinct`, no two work-items get the same one.
    pub(super) fn subscript(&mut self, words: usize, distinct: bool) -> String {
        for _ in 0..TRIES {
            let (ty, depth) = (self.pick(&WIDE), 1 + self.below(4));
            let Some(Index { text, values }) = self.index(ty, depth) else { continue };
            // An unsigned index may have wrapped, and then wraps back when the shift is added.
            let values: Vec<_> =
                values.iter().map(|&value| Integer { signed: true, ..ty }.wrap(value)).collect();
            let (least, most) =
                values.iter().fold((0, 0), |(least, most), &at| (at.min(least), at.max(most)));
            if most - least < words as i128
                && (!distinct || HashSet::<_>::from_iter(&values).len() == values.len())
            {
                return if least == 0 { text } else { format!("{text} + {}", -least) };
            }
        }
        "item".into()
    }

    fn index(&mut self, ty: Integer, depth: usize) -> Option<Index> {
        if depth == 0 {
            return Some(self.id().cast(ty));
        }
        let kind = self.below(12);
        let inner = if kind == 0 { self.pick(&WIDE) } else { ty };
        let a = self.index(inner, depth - 1)?;
        let (operations, b) = match kind {
            0 => return Some(a.cast(ty)),
            1 => return Some(a.cast(self.pick(&NARROW)).cast(ty)),
            2..5 => (WITH_POSITIVE, self.positive().cast(ty)),
            5..8 => (WITH_ANY, self.index(ty, depth / 2)?),
            _ => (WITH_ANY, self.positive().cast(ty)),
        };
        let (pattern, operation) = self.pick(operations);
        let results = a.values.iter().zip(&b.values).map(|(&a, &b)| operation(a, b));
        let values = results.map(|value| (!ty.signed || value.abs() < LIMIT).then(|| ty.wrap(value)));
        Some(Index {
            text: pattern.replace('A', &a.text).replace('B', &b.text),
            values: values.collect::<Option<_>>()?,
        })
    }

    fn positive(&mut self) -> Index {
        let constant = self.pick(&CONSTANTS);
        let (text, value) = match self.below(8) {
            0 => ("medium".into(), self.medium as i128),
            1 => ("get_global_size(0)".into(), self.range.global[0] as i128),
            _ => (constant.to_string(), constant),
        };
        Index { text, values: vec![value; self.range.items()] }
    }

    fn id(&mut self) -> Index {
        let d = self.below(self.range.global.len()).min(self.below(3));
        let (kind, range) = (self.below(if self.grouped { 6 } else { 3 }), &self.range);
        let positions = range.positions(d);
        let (text, values): (_, Vec<_>) = match kind {
            0 => ("item".into(), (0..range.items()).collect()),
            1 | 2 => (format!("get_global_id({d})"), positions.map(|at| at + range.offset[d]).collect()),
            3 | 4 => (format!("get_local_id({d})"), positions.map(|at| at % range.local[d]).collect()),
            _ => (format!("get_group_id({d})"), positions.map(|at| at / range.local[d]).collect()),
        };
        Index { text, values: values.into_iter().map(|value| value as i128).collect() }
    }
}
