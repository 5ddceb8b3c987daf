//! Counts what the seeds of a run have reached.

use std::collections::BTreeMap;
use std::fmt;

use bulkhead_protocol::tuning::{Optimisation, Optimisations};

use crate::configuration::Configuration;
use crate::generate;
use crate::runner::{Report, Verdict};

#[derive(Default)]
pub struct Coverage {
    pub seeds: usize,
    /// The seeds whose kernel ran at a width above 1.
    pub vectorised: usize,
    /// Those of the others that did so in a second run, with a forced width.
    pub vectorised_again: usize,
    /// For each heading, how many seeds had each name.
    counts: BTreeMap<&'static str, BTreeMap<String, usize>>,
}

const OPTIMISATIONS: &str = "Optimisations that fired";
const INPUT: &str = "Input";
const SPIRV: &str = "SPIR-V";
const PATTERNS: &str = "Patterns";

impl Coverage {
    pub fn add(&mut self, source: &str, configuration: &Configuration, report: &Report) {
        let mut count = |heading, name: &str| {
            *self.counts.entry(heading).or_default().entry(name.into()).or_default() += 1;
        };
        if let Verdict::Skipped(why) = &report.verdict {
            return count("Skipped", why);
        }
        report.applied.iter().for_each(|optimisation| count(OPTIMISATIONS, optimisation.name()));
        patterns_of(source).split(' ').for_each(|pattern| count(PATTERNS, pattern));
        count(INPUT, if report.was_spirv { SPIRV } else { "source" });
        count("Widths", &report.width.to_string());
        for (name, value) in &configuration.variables {
            match name.trim_start_matches("BULKHEAD_") {
                "ISA" if configuration.sets("PLAN_FOR") => {}
                "ISA" => count("Instruction sets", value),
                "PLAN_FOR" => count("Instruction sets", &format!("only the choices for {value}")),
                name => count("Settings", name),
            }
        }
        self.seeds += 1;
        self.vectorised += usize::from(report.width > 1);
    }

    fn has(&self, heading: &str, name: &str) -> bool {
        self.counts.get(heading).is_some_and(|counts| counts.contains_key(name))
    }

    pub fn has_spirv(&self) -> bool {
        self.has(INPUT, SPIRV)
    }

    pub fn never_fired(&self) -> Optimisations {
        Optimisation::ALL.iter().copied().filter(|one| !self.has(OPTIMISATIONS, one.name())).collect()
    }
}

/// What a generated kernel's first line says.
pub fn patterns_of(source: &str) -> &str {
    source.lines().next().unwrap_or_default().trim_start_matches("// patterns: ")
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (heading, counts) in &self.counts {
            let mut counts: Vec<_> = counts.iter().collect();
            counts.sort_by_key(|(_, count)| **count);
            let entries: Vec<_> = counts.iter().map(|(name, count)| format!("{name}: {count}")).collect();
            writeln!(out, "{heading}\n    {}", entries.join(", "))?;
        }
        let unused: Vec<_> = generate::patterns().filter(|name| !self.has(PATTERNS, name)).collect();
        for (heading, names) in
            [("Never fired", self.never_fired().to_string()), ("Never chosen", unused.join(","))]
        {
            if !names.is_empty() {
                writeln!(out, "{heading}: {names}")?;
            }
        }
        let share = |count| format!("{count} ({:.1}%)", 100.0 * count as f64 / self.seeds.max(1) as f64);
        let (at_first, in_all) = (share(self.vectorised), share(self.vectorised + self.vectorised_again));
        write!(out, "{} seeds ran; {in_all} as vector code, {at_first} without a second run", self.seeds)
    }
}
