//! Seeded kernels whose results are fixed to the last bit: random statements, with a few aimed patterns among them.
//!
//! - No race: a work-item writes only its own slots, or uses atomics whose order does not matter, and a local
//!   array is written only between two barriers, where nobody reads it.
//! - Every work-item of a group that has not returned reaches the same barriers: see [`Scope`].
//! - Every loop has a counter of its own, which bounds it, or waits for what has to come.
//! - Nothing is undefined: indices are in range, and signed and floating-point values are bounded.

mod assembly;
mod control;
mod expansion;
mod expression;
mod index;
mod pattern;
mod range;
mod statement;

use fastrand::Rng;

use crate::case::Range;
use crate::draft::{Draft, optional};
use expansion::Sections;
use pattern::{Choice, Pattern};

const VARIABLES: usize = 5;
const UNIFORM_VARIABLES: usize = 2;
const LOCAL_ARRAYS: [&str; 2] = ["first", "second"];
const WORDS_PER_ITEM: usize = 8;
const LEAST_WORDS: usize = 8192;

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
    choice: Choice,
    /// The patterns that have no place yet.
    pending: Vec<&'static Pattern>,
    placed: Vec<Sections>,
    bindings: Vec<(&'static str, String)>,
    /// The kernel may know about groups. Drivers schedule the others more freely.
    grouped: bool,
    range: Range,
    /// The value of the argument of this name.
    medium: usize,
    own_slot: Option<String>,
    counters: usize,
    labels: usize,
    statements_left: usize,
}

pub fn kernel(seed: u64) -> Draft {
    let mut rng = Rng::with_seed(seed);
    let choice = Choice::new(&mut rng);
    let grouped = choice.has("groups") || !choice.has("ungrouped") && rng.u32(0..5) < 2;
    let range = range::range(&mut rng, grouped, &choice);
    let (medium, pending) = (rng.usize(1..range.global[0] + 8), choice.0.clone());
    let mut generator = Generator { rng, choice, pending, grouped, range, medium, ..Generator::default() };
    generator.bindings = generator.common_bindings();
    let body = generator.body();
    generator.assemble(&body)
}

/// The names of the aimed patterns.
pub fn patterns() -> impl Iterator<Item = &'static str> {
    pattern::AIMED.iter().map(Pattern::name)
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

    /// The length of each common buffer.
    fn words(&self) -> usize {
        LEAST_WORDS.max(WORDS_PER_ITEM * self.range.items())
    }

    /// A subscript of `scattered` that is different for each work-item.
    fn own_slot(&mut self) -> String {
        let slot = self.own_slot.take().unwrap_or_else(|| self.subscript(self.words(), true));
        self.own_slot.insert(slot).clone()
    }

    /// Writes out the first pattern that has no place yet and fits this one.
    fn place_pattern(&mut self, scope: &Scope, fits: impl Fn(&Pattern) -> bool) -> Option<String> {
        let pattern = self.pending.remove(self.pending.iter().position(|pattern| fits(pattern))?);
        let sections = self.expand(pattern, scope);
        let text = optional(&format!("{{\n{}}}\n", sections.body), "");
        self.placed.push(sections);
        Some(text)
    }

    fn statements(&mut self, scope: &Scope, count: usize) -> String {
        self.statements_left = count;
        std::iter::from_fn(|| (self.statements_left > 0).then(|| self.statement(scope))).collect()
    }

    /// Outside a pattern, a work-item may return on its own only after the last barrier.
    fn body(&mut self) -> String {
        let is_general = self.choice.0.iter().all(|pattern| pattern.lines.is_empty());
        let count = match self.choice.limit("most") {
            Some(most) => self.below(most + 1),
            None => self.pick(if is_general { &[8, 15, 30, 45] } else { &[0, 2, 5, 12] }),
        };
        let whole = Scope { convergent: true, ..Scope::default() }.with_exit("goto end;");
        let mut text = self.place_pattern(&whole, |pattern| pattern.has("opening")).unwrap_or_default();
        let before = self.below(count + 1);
        text += &self.statements(&whole, before);
        text.extend(std::iter::from_fn(|| self.place_pattern(&whole, |_| true)));
        let after = self.below(count - before + 1) / 2;
        text += &self.statements(&whole, after);

        let each = Scope::default().with_exit("goto end;").with_exit("return;");
        if is_general && self.percent(40) {
            let guard = self.pick(&["x >= medium", "item >= items - #", "x < 1 || y > #", "@"]);
            text += &optional(&self.fill(&format!("if ({guard}) return;\n"), &each, false), "");
        }
        text + &self.statements(&each, count - before - after)
    }
}
