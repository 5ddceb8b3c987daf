//! The settings under which seeds run, each seed under one.

use std::sync::LazyLock;

use bulkhead_protocol::tuning::{Optimisation, Optimisations};
use fastrand::Rng;

/// A new set of optimisations to switch off needs a new child, so it lasts this many seeds.
const SEEDS_PER_DISABLED_SET: u64 = 200;
/// Has no factor in common with the sum of the shares, so neighbouring seeds get different rows.
const STRIDE: u64 = 73;

/// Each row's share of 200 seeds, its instruction set, and its `BULKHEAD_` variables.
const ROWS: [(usize, &str, &str); 20] = [
    (46, "avx2", ""),
    (40, "avx512", ""),
    (12, "sse4.2", ""),
    (6, "avx2", "THREADS=1"),
    (12, "avx2", "AUDIT=1"),
    (10, "avx512", "AUDIT=1"),
    (6, "sse4.2", "AUDIT=1 WIDTH=4"),
    (6, "avx2", "AUDIT=1 WIDTH=8 PARTS=2"),
    (6, "avx512", "AUDIT=1 WIDTH=16"),
    (10, "avx2", "WIDTH=8"),
    (6, "avx2", "WIDTH=4 PARTS=4"),
    (4, "avx2", "WIDTH=16 PARTS=1"),
    (4, "sse4.2", "WIDTH=2 PARTS=2"),
    (6, "sse4.2", "WIDTH=4 THREADS=3"),
    (8, "avx512", "WIDTH=16 PARTS=2"),
    (4, "avx512", "WIDTH=8 PARTS=4"),
    (6, "avx2", "DISABLE=some"),
    (6, "avx512", "DISABLE=some"),
    (1, "avx2", "RUNG=narrow"),
    (1, "avx2", "RUNG=plain"),
];
pub const COUNT: usize = ROWS.len();

static PRESENT: LazyLock<Vec<&str>> = LazyLock::new(|| bulkhead_testkit::isas().collect());

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Configuration {
    pub row: usize,
    pub variables: Vec<(String, String)>,
}

impl Configuration {
    pub fn of(seed: u64) -> Self {
        if bulkhead_testkit::is_on_gpu() {
            // Only the rungs and the parts reach a GPU's code. Most ranges are too small to get parts unasked.
            let mut all = Self::in_row((seed % COUNT as u64) as usize, seed);
            all.variables.retain(|(name, _)| name == "BULKHEAD_RUNG");
            all.variables.extend(
                (seed % COUNT as u64).is_multiple_of(2).then(|| ("BULKHEAD_PARTS".into(), "4".into())),
            );
            return all;
        }
        let turns: Vec<_> = (0..COUNT).flat_map(|row| std::iter::repeat_n(row, ROWS[row].0)).collect();
        Self::in_row(turns[(seed.wrapping_mul(STRIDE) % turns.len() as u64) as usize], seed)
    }

    /// For a kernel that the cost model keeps scalar.
    pub fn forcing_vectors(seed: u64) -> Self {
        Self::in_row(ROWS.iter().position(|row| row.2 == "WIDTH=8").expect("a row that forces a width"), seed)
    }

    fn in_row(row: usize, seed: u64) -> Self {
        let (_, set, others) = ROWS[row];
        let widest = PRESENT[PRESENT.len() - 1];
        let set = match set {
            _ if PRESENT.contains(&set) => format!("ISA={set}"),
            // This tests the set's choices, but not its instructions.
            _ if cfg!(target_arch = "x86_64") => format!("ISA={widest} PLAN_FOR={set}"),
            _ => format!("ISA={widest}"),
        };
        let settings = format!("{set} {}", others.replace("some", &some_optimisations(seed).to_string()));
        let variable = |(name, value): (&str, &str)| (format!("BULKHEAD_{name}"), value.into());
        Self {
            row,
            variables: settings.split(' ').filter_map(|word| word.split_once('=')).map(variable).collect(),
        }
    }

    pub fn sets(&self, name: &str) -> bool {
        self.variables.iter().any(|(variable, _)| variable.strip_prefix("BULKHEAD_") == Some(name))
    }

    /// As a shell takes it.
    pub fn text(&self) -> String {
        self.variables.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
    }
}

/// About a quarter of them. The lower rungs are there for scalar code.
fn some_optimisations(seed: u64) -> Optimisations {
    let mut rng = Rng::with_seed(seed / SEEDS_PER_DISABLED_SET);
    Optimisations::ALL.iter().filter(|one| rng.u32(0..4) == 0 && *one != Optimisation::Vectorise).collect()
}
