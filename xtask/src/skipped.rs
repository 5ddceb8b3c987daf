//! Sums up what the tests could not try on this machine, as `crates/testkit/src/skipped.rs` records it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, at, target_directory};

/// A file with a line for each skip: what the machine lacks, a tab, and the test.
pub struct List(PathBuf);

impl List {
    /// An empty list, to which these tests will add.
    pub fn for_tests(tests: &mut Command) -> Result<Self> {
        let path = target_directory()?.join("skipped-tests.txt");
        at(&path, fs::write(&path, ""))?;
        tests.env("TESTKIT_SKIPPED", &path);
        Ok(Self(path))
    }

    pub fn summary(&self) -> String {
        let lines = summarise(&fs::read_to_string(&self.0).unwrap_or_default());
        if lines.is_empty() { lines } else { format!("{lines}They are listed in {}\n", self.0.display()) }
    }
}

fn summarise(list: &str) -> String {
    let mut tests = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (lacked, test) in list.lines().filter_map(|line| line.split_once('\t')) {
        tests.entry(lacked).or_default().insert(test);
    }
    tests
        .iter()
        .map(|(lacked, tests)| format!("Tests skipped for lack of {lacked}: {}\n", tests.len()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_is_counted_once_for_each_thing_that_it_lacked() {
        let expected = "Tests skipped for lack of a GPU: 1\nTests skipped for lack of avx512: 2\n";
        assert_eq!(summarise("avx512\tone\navx512\tone\na GPU\tone\navx512\ttwo\n"), expected);
        assert_eq!(summarise(""), "");
    }
}
