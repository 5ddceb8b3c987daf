//! Statements that change variables and memory.

use super::pattern::Pattern;
use super::{Generator, LOCAL_ARRAYS, Scope, UNIFORM_VARIABLES};
use crate::draft::optional;

const DEEPEST: u32 = 5;
const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";

/// Besides the gaps of an expression's pattern, `V` stands for a variable and `SLOT` for `own_slot`.
const ASSIGNMENTS: &[&str] = &["V = $;", "V += $;", "V ^= $;", "V = V * 5 + $;", "V = #;", "V++;"];

const PRIVATE_UPDATES: &[&str] = &[
    "tiny += $;",
    "narrow = $;",
    "wide = wide * 77 + $;",
    "single = single * 0.5f + ($ & 255);",
    "precise = precise * 0.25 + ($ & 65535);",
    "f0 = f0.yzwx * 0.5f + (float)($ & 255);",
    "array[$ % 6] = $;",
    "array[# % 6] += $;",
    "q0 += (uint4)($, #, $, V);",
    "q0.xz = q1.wy + $;",
    "q1 = q0.wzyx ^ (q1 >> 1);",
    "q1 = select(q0, q1 + $, q0 > q1);",
    "q0.xyz += vload3(item, in);",
    "q1 = vload4($ % 1000, in + 1);",
    "q1 += convert_uint4(as_uchar4($));",
    "q0.lo = as_uint2(wide + $);",
    "r0.value += $;",
    "r0.parts[$ % 3] = $;",
    "r1.tag = $;",
    "r1.pair += (uint2)($, V);",
    "r0 = r1;",
    "r1 = ((global const Record *)in)[$ % 1000];",
    "(@ ? &r0 : &r1)->value ^= $;",
    "*(@ ? &V : &array[$ % 6]) += $;",
    "order(&V, &V);",
];

const STORES: &[&str] = &[
    "columns[item] = $;",
    "columns[# % 7 * items + item] += $;",
    "columns[# % 7 * items + item] ^= $;",
    "columns[$ % 7 * items + item] += $;",
    "scattered[SLOT] = $;",
    "scattered[SLOT] += $;",
    "scattered[SLOT] ^= $;",
    "rows[item * 8 + # % 8] = $;",
    "rows[item * 8 + $ % 8] += $;",
    "vstore4(q0, item * 2 + 1, rows);",
    "vstore3(q1.xyz, 0, rows + item * 8 + 1);",
    "*(global Triple *)(rows + item * 8 + # % 6) = ((global const Triple *)in)[$ % 1000];",
    "((global Row *)rows)[item] = ((global const Row *)in)[@ ? item : $ % 1000];",
    "packed[item] += $;",
    "packed[2 * items - 1 - item] = $;",
    "((global ushort *)packed)[items + item] = $;",
    "((global uint2 *)packed)[items + item] += q0.xy;",
    "((global uint *)packed)[4 * items + 2 * item + ($ & 1)] = $;",
    "((global uint *)packed)[6 * items + x * (items / width) + item / width] += $;",
    "if (item == medium) common[0] += $;",
    "if (item == items - 1) common[1 + small] = $;",
    "atomic_add(&common[8 + $ % 8], $);",
    "atomic_inc(&common[8]);",
    "atomic_max(&common[16 + # % 2], $);",
    "atomic_xor(&common[18 + x % 4], $);",
];

impl Generator {
    pub(super) fn block(&mut self, scope: &Scope) -> String {
        (0..1 + self.below(3)).map(|_| self.statement(scope)).collect()
    }

    pub(super) fn statement(&mut self, scope: &Scope) -> String {
        let fits = |pattern: &Pattern| pattern.has("anywhere") || pattern.has("together") && scope.convergent;
        if let Some(text) = self.percent(20).then(|| self.place_pattern(scope, fits)).flatten() {
            return text;
        }
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = self.statements_left > 0 && scope.depth < DEEPEST;
        let may_wait = scope.convergent && self.grouped;
        let text = match self.below(20) {
            0..7 if may_nest => self.construct(scope),
            7..9 if scope.depth > 0 && !scope.exits.is_empty() => self.exit(scope),
            9..12 if may_wait => self.synchronised(scope),
            9..13 if scope.written.is_some() => self.local_store(scope),
            12 if scope.convergent => {
                let pattern = format!("u{} += $;\n", self.below(UNIFORM_VARIABLES));
                self.fill(&pattern, scope, true)
            }
            _ => self.simple(scope),
        };
        optional(&text, "")
    }

    fn simple(&mut self, scope: &Scope) -> String {
        let patterns = self.pick(&[ASSIGNMENTS, ASSIGNMENTS, PRIVATE_UPDATES, STORES]);
        let pattern = format!("{}\n", self.pick(patterns));
        self.complete(&pattern, scope)
    }

    fn local_store(&mut self, scope: &Scope) -> String {
        // Plain and atomic writes would race if they met, so they have an array each.
        let patterns: &[&str] = if scope.written == Some(LOCAL_ARRAYS[0]) {
            &["first[lid] = $;\n", "first[lid] += $;\n"]
        } else {
            &[
                "atomic_add(&second[$ % size], $);\n",
                "atomic_inc(&second[0]);\n",
                "atomic_sub(&second[lid], $);\n",
            ]
        };
        let pattern = self.pick(patterns);
        self.fill(pattern, scope, false)
    }

    fn synchronised(&mut self, scope: &Scope) -> String {
        let array = self.pick(&LOCAL_ARRAYS);
        let writing = Scope { written: Some(array), ..scope.inner(false) };
        match self.below(8) {
            0 => BARRIER.into(),
            1 => self.fill("if (lid == 0) common[32 + group] += $;\n", scope, false),
            2 => {
                let step = self.counter();
                format!(
                    "{BARRIER}for ({step} = 128; {step} > 0; {step} >>= 1) {{\n\
                     if (lid < {step} && lid + {step} < size) {array}[lid] += {array}[lid + {step}];\n{BARRIER}}}\n"
                )
            }
            3 => {
                let step = self.counter();
                format!(
                    "for ({step} = 1; {step} < size; {step} *= 2) {{\nt = lid >= {step} ? {array}[lid - {step}] : 0;\n\
                     {BARRIER}{array}[lid] += t;\n{BARRIER}}}\n"
                )
            }
            4 => {
                let value = self.fill("$", &writing, false);
                let slot = self.pick(&["lid", "size - 1 - lid", "(lid + small) % size"]);
                format!("{BARRIER}{array}[{slot}] = {value};\n{BARRIER}")
            }
            _ => format!("{BARRIER}{}{}{BARRIER}", self.block(&writing), self.local_store(&writing)),
        }
    }
}
