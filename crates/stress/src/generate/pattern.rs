//! Reads the files in `patterns/`, and chooses among them. `docs/generated-kernels.md` gives their syntax.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::case::field;

const AIMED_FILES: [&str; 5] = [
    include_str!("patterns/optimisations.txt"),
    include_str!("patterns/groups.txt"),
    include_str!("patterns/atomics.txt"),
    include_str!("patterns/memory.txt"),
    include_str!("patterns/values.txt"),
];
const FLAGS: [&str; 16] = [
    "tiny-groups",
    "plane",
    "anywhere",
    "together",
    "opening",
    "groups",
    "ungrouped",
    "line",
    "large",
    "roomy",
    "many-groups",
    "everybody",
    "leaves",
    "modern",
    "source",
    "unoptimised",
];
const LIMITS: [&str; 4] = ["weight", "most", "least", "items"];

pub static AIMED: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let patterns: Vec<_> = AIMED_FILES.into_iter().flat_map(read).collect();
    for word in patterns.iter().flat_map(|pattern| pattern.head.split(' ').skip(1)) {
        let is_known = word.split_once('=').map_or(FLAGS.contains(&word), |(name, _)| LIMITS.contains(&name));
        assert!(is_known, "`{word}` says nothing about a pattern");
    }
    patterns
});
pub static COMMON: LazyLock<Vec<Pattern>> = LazyLock::new(|| read(include_str!("patterns/common.txt")));

pub struct Pattern {
    /// Its name, flags and limits. That of a common declaration has only names.
    pub head: &'static str,
    pub lines: Vec<&'static str>,
}

fn read(file: &'static str) -> Vec<Pattern> {
    let pattern = |text: &'static str| {
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        Pattern { head: lines.next().unwrap_or_default(), lines: lines.collect() }
    };
    file.split("\n== ").skip(1).map(pattern).collect()
}

impl Pattern {
    pub fn name(&self) -> &'static str {
        self.head.split(' ').next().unwrap_or_default()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.head.split(' ').skip(1).any(|word| word == flag)
    }

    pub fn limit(&self, name: &str) -> Option<usize> {
        field(self.head, name).map(|number| number.parse().expect("a pattern's limit is a number"))
    }

    /// One that limits the statements around it wants no other pattern there either.
    fn goes_with(&self, other: &Self) -> bool {
        let clash = |a: &Self, b: &Self| a.limit("most").is_some() || a.has("leaves") && b.has("everybody");
        self.name() != other.name() && !clash(self, other) && !clash(other, self)
    }
}

/// The patterns of one kernel.
#[derive(Default)]
pub struct Choice(pub Vec<&'static Pattern>);

impl Choice {
    pub fn new(rng: &mut Rng) -> Self {
        let weight = |pattern: &Pattern| pattern.limit("weight").unwrap_or(1);
        let lots: Vec<_> =
            AIMED.iter().flat_map(|pattern| std::iter::repeat_n(pattern, weight(pattern))).collect();
        let mut chosen: Vec<&Pattern> = Vec::new();
        for _ in 0..rng.usize(1..=3) {
            let pattern = lots[rng.usize(..lots.len())];
            if chosen.iter().all(|other| pattern.goes_with(other)) {
                chosen.push(pattern);
            }
        }
        Self(chosen)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|pattern| pattern.has(flag))
    }

    pub fn limit(&self, name: &str) -> Option<usize> {
        self.0.iter().filter_map(|pattern| pattern.limit(name)).min()
    }
}
