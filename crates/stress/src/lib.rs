//! Hunts for miscompilations with generated kernels. `docs/generated-kernels.md` says how to run it.

mod campaign;
mod case;
mod configuration;
mod coverage;
mod draft;
mod generate;
mod host;
mod oracle;
mod runner;

pub use campaign::{Campaign, Findings};
pub use host::serve_if_asked;
pub use runner::{Runner, Verdict};

#[cfg(test)]
mod tests {
    use crate::case::Case;
    use crate::{generate, oracle};

    #[test]
    fn the_oracle_accepts_what_the_generator_makes() {
        let refusal = |seed| {
            let source = generate::kernel(seed).text();
            let why = Case::parse(&source).and_then(|case| oracle::expected(&case, &source)).err()?;
            Some(format!("seed {seed}: {why} {}", source.lines().next()?))
        };
        let refusals: Vec<_> = (1_000_000..1_001_000).filter_map(refusal).collect();
        assert!(refusals.is_empty(), "{}", refusals.join("\n"));
    }
}
