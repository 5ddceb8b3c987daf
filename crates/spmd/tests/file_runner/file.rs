//! Reads a test file's directives.

use std::fs;
use std::path::{Path, PathBuf};

use bulkhead_protocol::tuning::{Optimisation, Optimisations};
use bulkhead_testkit::{ALL_ISAS, Directive, directives};

use crate::Result;
use crate::run::Run;
use crate::runner::Variables;

/// What a directive says about the code for the first run.
pub enum Expectation {
    /// Some line of the IR holds the text.
    Has(String),
    /// This many lines of the IR hold the text.
    Count(usize, String),
    Summary(String),
    Tallies(String),
    /// A remark on this line of the source begins with the text.
    Remark(usize, String),
}

#[derive(Default)]
pub struct TestFile {
    pub path: PathBuf,
    pub source: String,
    pub kernel: String,
    pub options: String,
    pub runs: Vec<Run>,
    /// The instruction set that `expectations` and `applies` are about.
    pub target: &'static str,
    /// More variables for those two.
    pub settings: Variables,
    pub expectations: Vec<Expectation>,
    pub applies: Vec<Optimisation>,
    /// The only width that the kernel allows.
    pub fixed_width: Option<u32>,
    pub least_width: u32,
    pub is_cpu_only: bool,
}

impl TestFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
        Self::parse(path, source).map_err(|why| format!("{}: {why}", path.display()))
    }

    pub fn parse(path: &Path, source: String) -> Result<Self> {
        let mut file = Self { path: path.into(), target: "avx2", ..Self::default() };
        for directive in directives(&source, "//") {
            file.obey(&directive).map_err(|why| format!("line {}: {why}", directive.line))?;
        }
        if file.runs.is_empty() {
            return Err("the file has no `// run:`".into());
        }
        let heads = source.lines().filter_map(|line| line.strip_prefix("kernel void ")?.split_once('('));
        let [(kernel, _)] = Vec::from_iter(heads)[..] else {
            return Err("exactly one line has to begin with `kernel void`".into());
        };
        Ok(Self { kernel: kernel.into(), source: source.clone(), ..file })
    }

    fn obey(&mut self, Directive { line, key, value }: &Directive) -> Result {
        if value.is_empty() {
            return Err(format!("`{key}:` has no value"));
        }
        let (text, number) =
            (value.clone(), |text: &str| text.parse().map_err(|_| format!("`{text}` is no number")));
        match &key[..] {
            "run" => self.runs.push(Run::parse(value, *line)?),
            "options" => self.options = text,
            "cpu only" => self.is_cpu_only = true,
            "least width" => self.least_width = number(value)?,
            "fixed width" => self.fixed_width = Some(number(value)?),
            "target" => {
                self.target = ALL_ISAS.into_iter().find(|isa| isa == value).ok_or("unknown target")?
            }
            "settings" => {
                for setting in value.split_whitespace() {
                    let (name, value) = setting.split_once('=').ok_or("a setting is NAME=VALUE")?;
                    self.settings.insert(name.into(), value.into());
                }
            }
            "applies" => {
                self.applies.extend(Optimisations::parse(value).ok_or("unknown optimisation")?.iter())
            }
            "has" => self.expectations.push(Expectation::Has(text)),
            "lacks" => self.expectations.push(Expectation::Count(0, text)),
            "summary" => self.expectations.push(Expectation::Summary(text)),
            "tallies" => self.expectations.push(Expectation::Tallies(text)),
            "expect" => {
                let remarks = value.split(',').map(|remark| Expectation::Remark(*line, remark.trim().into()));
                self.expectations.extend(remarks);
            }
            _ => match key.strip_prefix("count ") {
                Some(count) => self.expectations.push(Expectation::Count(number(count)? as usize, text)),
                None => return Err(format!("unknown directive `{key}:`")),
            },
        }
        Ok(())
    }
}
