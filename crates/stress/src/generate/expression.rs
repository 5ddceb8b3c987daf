//! Expressions of type `uint`, which have no side effects.

use super::{Generator, LOCAL_ARRAYS, Scope, UNIFORM_VARIABLES, VARIABLES};
use crate::draft::optional;

/// In a pattern, `$` stands for an expression, `@` for a condition and `#` for a digit.
const OPERATIONS: &[&str] = &[
    "($ + $)",
    "($ + $)",
    "($ + #u)",
    "($ - $)",
    "($ * $)",
    "($ * #u)",
    "($ ^ $)",
    "($ & $)",
    "($ | $)",
    "bitselect($, $, $)",
    "majority($, $, ~$)",
    "($ << #)",
    "($ >> #)",
    "($ >> $)",
    "($ / (#u + 1))",
    "($ % (#u + 2))",
    "($ % ($ | 1))",
    "quotient($, $ & 3)",
    "(uint)((int)$ >> #)",
    "(uint)((int)$ / (int)($ % 9 + 1))",
    "(uint)(uchar)$",
    "(uint)(char)$",
    "(uint)(short)$",
    "(uint)((ulong)$ * $ >> 20)",
    "(uint)((long)(int)$ + # >> 31)",
    "(uint)((float)($ & 1023) * 0.37f)",
    "min($, $)",
    "(uint)max((int)$, (int)$)",
    "rotate($, $)",
    "popcount($)",
    "clz($)",
    "mul_hi($, $)",
    "(uint)(@)",
    "(@ ? $ : $)",
    "(@ ? $ : $)",
    "in[$ % INPUT_WORDS]",
    "in[(uchar)$]",
    "in[200 + (char)$]",
    "SHORT_TABLE[$ % 7]",
    "LONG_TABLE[$ % 27]",
    "((constant uint *)(@ ? SHORT_TABLE : LONG_TABLE))[$ % 7]",
    "guarded(in, $)",
    "search(in, $, $)",
];

const VARYING_OPERATIONS: &[&str] = &[
    "array[$ % 6]",
    "(uint)r0.parts[$ % 3]",
    "digest(@ ? r0 : r1)",
    "shuffle(q0, (uint2)($)).x",
    "in[item + $ % 16]",
    "columns[$ % 7 * items + item]",
    "rows[item * 8 + $ % 8]",
];

const UNIFORM_LEAVES: &[&str] = &[
    "#u",
    "#u",
    "small",
    "medium",
    "large",
    "0x9e3779b9u",
    "0x7ffffffcu",
    "(uint)width",
    "in[#]",
    "in[small]",
];

const VARYING_LEAVES: &[&str] = &[
    "(uint)item",
    "(uint)item",
    "(uint)x",
    "(uint)y",
    "(uint)get_global_id(0)",
    "(uint)get_global_id(1)",
    "(uint)(get_global_id(0) >> 31)",
    "in[(uchar)(item + medium)]",
    "in[200 + (char)(item + large)]",
    "in[tiny]",
    "(uint)tiny",
    "(uint)narrow",
    "(uint)(wide >> #)",
    "(uint)single",
    "(uint)precise",
    "array[3]",
    "q0.y",
    "q1.w",
    "r0.value",
    "r1.pair.y",
];

/// Addresses that are consecutive or strided, and some that look so but wrap.
const LOADS: &[&str] = &[
    "in[item]",
    "in[item + #]",
    "in[item * 2 + #]",
    "in[item * 3 + 1]",
    "in[item * 4 + #]",
    "in[item * small]",
    "in[items - 1 - item]",
    "in[item / 2]",
    "in[item & 15]",
    "in[item ^ 1]",
    "in[item % medium]",
    "in[x * 5 + y]",
    "in[y]",
    "in[y * width + clamp((int)x - 1, 0, (int)width - 1)]",
    "(x + 1 < width ? in[item + 1] : 0)",
    "in[(uchar)(item + 250)]",
    "in[200 + (char)(item + 120)]",
    "in[(ushort)(item + large) % INPUT_WORDS]",
    "in[(uint)item + large + 40]",
    "in[50 + (long)(int)((uint)item + large)]",
    "guarded(in, item + large)",
    "guarded(in, item - medium)",
    "guarded(in, get_global_id(0))",
    "(uint)((global const uchar *)in)[item + #]",
    "(uint)((global const short *)in)[item * 2]",
    "(uint)(((global const ulong *)in)[item] >> 16)",
    "((global const uint2 *)in)[item].y",
    "vload3(item, in).z",
];

const CONDITIONS: &[&str] = &[
    "$ < $",
    "$ >= $",
    "(int)$ < (int)$",
    "($ & 1) != 0",
    "($ & 4) == 0",
    "$ % 3 == 0",
    "$ % 5 != 1",
    "$ % 16 == #",
    "(@ && @)",
    "(@ || @)",
    "!(@)",
    "small > 2",
];

const VARYING_CONDITIONS: &[&str] = &[
    "x < medium",
    "item < items - #",
    "item >= #",
    "x > 0",
    "y == 1",
    "item == #",
    "any(q0 < q1)",
    "single > 90",
];

const GROUPED_CONDITIONS: &[&str] =
    &["lid == 0", "lid < #", "lid < size / 2", "lid >= small", "lid + 1 < size"];

impl Generator {
    /// Fills a pattern's gaps. If `uniform`, each is the same for the whole group.
    pub(super) fn fill(&mut self, pattern: &str, scope: &Scope, uniform: bool) -> String {
        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        self.fill_to(pattern, scope, uniform, depth)
    }

    fn fill_to(&mut self, pattern: &str, scope: &Scope, uniform: bool, depth: u32) -> String {
        let mut text = String::new();
        for c in pattern.chars() {
            let uniform = uniform || self.percent(10);
            match c {
                '$' => text += &optional(&self.expression(scope, uniform, depth), "1u"),
                '@' => text += &optional(&self.condition(scope, uniform, depth), "1"),
                '#' => text += &self.below(10).to_string(),
                _ => text.push(c),
            }
        }
        text
    }

    fn expression(&mut self, scope: &Scope, uniform: bool, depth: u32) -> String {
        let pattern = match self.below(10) {
            _ if depth == 0 => self.leaf(scope, uniform),
            0..3 => self.leaf(scope, uniform),
            3 if !uniform => self.pick(VARYING_OPERATIONS).into(),
            _ => self.pick(OPERATIONS).into(),
        };
        self.fill_to(&pattern, scope, uniform, depth.saturating_sub(1))
    }

    fn condition(&mut self, scope: &Scope, uniform: bool, depth: u32) -> String {
        let patterns = match self.below(10) {
            0..2 if !uniform => VARYING_CONDITIONS,
            2 if !uniform && self.grouped => GROUPED_CONDITIONS,
            _ => CONDITIONS,
        };
        let pattern = self.pick(patterns);
        self.fill_to(pattern, scope, uniform, depth.saturating_sub(1))
    }

    fn leaf(&mut self, scope: &Scope, uniform: bool) -> String {
        let counters: Vec<_> = scope.counters.iter().filter(|counter| counter.1 || !uniform).collect();
        let kind = if uniform { self.below(7) } else { self.below(27) };
        match kind {
            0..2 if !counters.is_empty() => self.pick(&counters).0.clone(),
            2 if self.grouped => self.pick(&["(uint)group", "(uint)size", "in[group]"]).into(),
            3 if self.grouped => self.local_load(scope, &["0", "size - 1", "small % size"]),
            4 => format!("u{}", self.below(UNIFORM_VARIABLES)),
            0..7 => self.pick(UNIFORM_LEAVES).into(),
            7 if self.grouped => {
                self.pick(&["(uint)lid", "(uint)get_local_id(0)", "(uint)get_local_id(1)"]).into()
            }
            8..10 if self.grouped => {
                self.local_load(scope, &["lid", "size - 1 - lid", "(lid + 1) % size", "lid / 2", "$ % size"])
            }
            // Also after its loop, which work-items have left at different times.
            10 if self.counters > 0 => format!("i{}", self.below(self.counters)),
            7..13 => self.pick(VARYING_LEAVES).into(),
            13..16 => self.pick(LOADS).into(),
            16..19 => format!("in[{}]", self.subscript(self.words(), false)),
            _ => format!("v{}", self.below(VARIABLES)),
        }
    }

    fn local_load(&mut self, scope: &Scope, indices: &[&str]) -> String {
        let readable: Vec<_> =
            LOCAL_ARRAYS.into_iter().filter(|array| scope.written != Some(array)).collect();
        format!("{}[{}]", self.pick(&readable), self.pick(indices))
    }
}
