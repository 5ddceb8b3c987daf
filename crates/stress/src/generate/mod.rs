//! Seeded kernels whose results the specification fixes to the last bit.
//!
//! - No race: a work-item writes only its own slots, or uses atomics whose order does not matter, and a local
//!   array is written only between two barriers, where nobody reads it.
//! - Every work-item of a group reaches the same barriers: see [`Scope`].
//! - Every loop has a counter of its own, which bounds it.
//! - Nothing is undefined: arithmetic is unsigned, indices are in range, and floating-point values are bounded.

mod control;
mod expression;
mod index;
mod range;
mod statement;

use fastrand::Rng;

use crate::draft::{Draft, optional};
use crate::launch::Launch;

const MOST_GROUP_ITEMS: usize = 256;
const VARIABLES: usize = 5;
const UNIFORM_VARIABLES: usize = 2;
const LOCAL_ARRAYS: [&str; 2] = ["first", "second"];

const OTHER_VARIABLES: &[&str] = &[
    "uchar tiny = v0;",
    "short narrow = v1;",
    "ulong wide = v2;",
    "float single = 0;",
    "double precise = 1;",
    "uint array[6] = {1, v0, 3, v1, 5, 6};",
    "uint4 q0 = (uint4)(v2, 1, v3, 2), q1 = 7;",
    "Record r0 = {1, 2, {3, 4, 5}, (uint2)(6, 7)}, r1 = {v4, v3};",
];

const PRELUDE: &str = include_str!("prelude.cl");

/// What is allowed at a place in the kernel.
#[derive(Clone, Default)]
struct Scope {
    depth: u32,
    /// The whole group gets here, equally often.
    convergent: bool,
    exits: Vec<Exit>,
    /// The counters of the loops around this place, and whether each is the same for the whole group.
    counters: Vec<(String, bool)>,
    /// The local array that is being written, and so must not be read.
    written: Option<&'static str>,
}

/// A statement that jumps out of an enclosing construct.
#[derive(Clone)]
struct Exit {
    statement: String,
    /// It may skip a barrier, so the whole group has to take it, or nobody.
    together: bool,
}

impl Scope {
    fn inner(&self, convergent: bool) -> Self {
        let mut inner = Self { depth: self.depth + 1, convergent, ..self.clone() };
        inner.exits.retain(|exit| convergent || !exit.together);
        inner
    }

    fn with_exit(mut self, statement: &str) -> Self {
        self.exits.retain(|exit| exit.statement != statement);
        self.exits.push(Exit { statement: statement.into(), together: self.convergent });
        self
    }
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    /// The kernel may know about groups. Drivers schedule the others more freely.
    grouped: bool,
    launch: Launch,
    /// A subscript of `scattered` that is different for each work-item.
    own_slot: String,
    counters: usize,
    labels: usize,
    statements_left: u32,
}

pub fn kernel(seed: u64) -> Draft {
    let mut rng = Rng::with_seed(seed);
    let grouped = rng.u32(0..5) < 3;
    let launch = range::launch(&mut rng, grouped);
    let words = launch.words();
    let mut generator = Generator { rng, grouped, launch, ..Generator::default() };
    generator.own_slot = generator.subscript(words, true);
    let (opening, body, closing) = (generator.opening(), generator.body(), generator.closing());
    let counters: String = (0..generator.counters).map(|n| format!(", i{n} = 0")).collect();
    Draft(format!(
        "{}\n#define INPUT_WORDS {words}u\n{PRELUDE}\
         kernel void generated(global const uint *in, global uint *columns, global uint *rows, \
         global uchar *packed, global uint *scattered, global uint *common, \
         uint small, uint medium, uint large) {{\n\
         uint t = 0{counters};\n{opening}{body}{closing}}}\n",
        generator.launch
    ))
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.usize(0..limit)
    }

    fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The linear form of an id that has a value in each dimension.
    fn linear(&self, id: impl Fn(usize) -> String, size: &str) -> String {
        (0..self.launch.global.len() - 1)
            .rev()
            .fold(id(self.launch.global.len() - 1), |outer, d| format!("({outer}) * {size}({d}) + {}", id(d)))
    }

    fn product(&self, size: &str) -> String {
        (0..self.launch.global.len()).map(|d| format!("{size}({d})")).collect::<Vec<_>>().join(" * ")
    }

    /// Declares the ids, which mean the same in each of the index types, and the variables.
    fn opening(&mut self) -> String {
        let index = self.pick(&["int", "int", "uint", "uint", "size_t"]);
        let id = |d| match self.launch.offset.get(d) {
            Some(1..) => format!("(get_global_id({d}) - get_global_offset({d}))"),
            _ => format!("get_global_id({d})"),
        };
        let (item, items) = (self.linear(id, "get_global_size"), self.product("get_global_size"));
        let mut declarations = vec![
            format!("const {index} item = {item}, items = {items};"),
            format!("const {index} x = {}, y = {}, width = get_global_size(0);", id(0), id(1)),
            "uint u0 = small, u1 = medium;".into(),
        ];
        if self.grouped {
            let lid = self.linear(|d| format!("get_local_id({d})"), "get_local_size");
            let group = self.linear(|d| format!("get_group_id({d})"), "get_num_groups");
            declarations.extend([
                format!("const {index} lid = {lid}, size = {};", self.product("get_local_size")),
                format!("const {index} group = {group};"),
                format!(
                    "local uint first[{MOST_GROUP_ITEMS}], second[{MOST_GROUP_ITEMS}];\n\
                     first[lid] = item;\nsecond[lid] = in[item];\nbarrier(CLK_LOCAL_MEM_FENCE);"
                ),
            ]);
        }
        for n in 0..VARIABLES {
            let start = self.pick(&["item", "x", "in[item]", "in[item] % 7", "small", "0", "item * 3 + y"]);
            declarations.push(format!("uint v{n} = {};", optional(start, "0")));
        }
        declarations.extend(OTHER_VARIABLES.iter().map(|&line| line.into()));
        // The reducer cannot drop one that is in use, since the kernel would no longer build.
        declarations.iter().map(|line| optional(&format!("{line}\n"), "")).collect()
    }

    /// A work-item may return on its own only after the last barrier.
    fn body(&mut self) -> String {
        let whole = Scope { convergent: true, ..Scope::default() };
        let parts = [
            whole.clone().with_exit("goto end;"),
            Scope::default().with_exit("goto end;").with_exit("return;"),
        ];
        let mut text = String::new();
        for scope in parts {
            if !scope.convergent && self.percent(40) {
                let guard = self.pick(&["x >= medium", "item >= items - #", "x < 1 || y > #", "@"]);
                text += &optional(&self.fill(&format!("if ({guard}) return;\n"), &scope, false), "");
            }
            // Drivers have special ways with short kernels on large ranges.
            let is_large = self.launch.items() >= range::LARGE;
            self.statements_left = self.pick(if is_large { &[0, 1, 3, 5] } else { &[3, 8, 15, 30] });
            while self.statements_left > 0 {
                text += &self.statement(&scope);
            }
        }
        text
    }

    /// Stores a digest of most variables. The others may die early.
    fn closing(&mut self) -> String {
        let fixed = "u0 u1 tiny narrow wide wide>>32 as_uint(single) as_ulong(precise)>>20 array[v0%6] array[2] \
                     q0.x^q0.z q0.y+q0.w q1.x-q1.y q1.z^q1.w digest(r0) digest(r1)";
        let numbered =
            (0..VARIABLES).map(|n| format!("v{n}")).chain((0..self.counters).map(|n| format!("i{n}")));
        let mut text = String::from("end:\nt = 0;\n");
        for value in fixed.split(' ').map(String::from).chain(numbered) {
            if self.percent(if value.starts_with('v') { 90 } else { 60 }) {
                text += &optional(&format!("t = t * 31 + (uint)({value});\n"), "");
            }
        }
        text + "columns[7 * items + item] = t;\n"
    }
}
