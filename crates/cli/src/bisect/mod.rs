//! `bulkhead bisect`: which optimisations have to be switched off for a command to succeed.

mod search;
mod trial;

use std::collections::HashMap;
use std::ffi::OsString;
use std::time::Duration;

use bulkhead_protocol::tuning::{Optimisation, Optimisations};
use bulkhead_settings::Settings;
use serde_json::{Value, json};

use self::trial::{Ending, Trial};
use crate::outcome::{Outcome, Result, Status, count};

#[derive(clap::Args)]
pub struct Arguments {
    /// End a run that takes longer, and count it as bad
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Let the command write to standard error
    #[arg(long)]
    show_output: bool,
    /// A command that exits with 0 if the outcome is good, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number of seconds")
}

/// The runs so far.
struct Experiment {
    trial: Trial,
    /// What the environment switches off already. It stays off.
    given: Optimisations,
    runs: Vec<Value>,
    known: HashMap<Optimisations, Ending>,
}

impl Experiment {
    fn run(&mut self, disabled: Optimisations) -> Result<Ending> {
        let ending = self.trial.run(self.given.union(disabled))?;
        let which = match disabled.iter().count() {
            0 => "nothing".into(),
            1..=3 => disabled.to_string(),
            many => format!("{many} optimisations"),
        };
        let verdict = if ending.is_good() { "good".into() } else { format!("bad ({ending})") };
        eprintln!("run {}, with {which} off: {verdict}", self.runs.len() + 1);
        self.runs.push(
            json!({"disabled": names(disabled), "good": ending.is_good(), "ending": ending.to_string()}),
        );
        self.known.insert(disabled, ending);
        Ok(ending)
    }

    fn is_good(&mut self, disabled: Optimisations) -> Result<bool> {
        self.known.get(&disabled).copied().map_or_else(|| self.run(disabled), Ok).map(Ending::is_good)
    }

    /// An outcome with no answer.
    fn give_up(&self, verdict: &str, why: &str, note: &str) -> Outcome {
        let mut outcome = Outcome::error(Status::Invalid, format_args!("{why}\nnote: {note}"));
        outcome.json = json!({"verdict": verdict, "runs": self.runs});
        outcome
    }
}

fn names(set: Optimisations) -> Vec<&'static str> {
    set.iter().map(Optimisation::name).collect()
}

pub fn run(arguments: &Arguments, settings: &Settings) -> Result {
    let (trial, given) = (Trial::new(arguments, settings)?, settings.tuning.disabled);
    let mut experiment = Experiment { trial, given, runs: Vec::new(), known: HashMap::new() };
    let (nothing, all) = (Optimisations::default(), Optimisations::ALL.without(given));
    if experiment.is_good(nothing)? {
        let why = "the command is good already, so there is nothing to find";
        return Err(experiment.give_up(
            "already-good",
            why,
            "it has to exit with a code other than 0 when the outcome is wrong",
        ));
    }
    let ending = experiment.run(all)?;
    if !ending.is_good() {
        let why = format!("the command is bad even with all optimisations off ({ending})");
        let note = match ending {
            Ending::TimedOut => "kernels are many times slower that way, so try a longer --timeout",
            Ending::Exited(_) => {
                "--show-output shows what it prints, and `bulkhead run --check` looks for bugs in its kernels"
            }
        };
        return Err(experiment.give_up("always-bad", &why, note));
    }
    let found = search::minimal(all, |disabled| experiment.is_good(disabled))?;
    if !experiment.run(found)?.is_good() || experiment.run(nothing)?.is_good() {
        let why = "the command was both good and bad with the same optimisations";
        return Err(experiment.give_up(
            "unsteady",
            why,
            "have it repeat its test until a bad outcome is all but certain to show",
        ));
    }
    let setting = given.union(found).to_string();
    let text = format!(
        "The command is good with {} off: {}\n\nTo run that way, set BULKHEAD_DISABLE={setting}\n\
        A race or a wild access in a kernel can have this effect too, and `bulkhead run --check` looks for those.\n\
        If it finds none, please report this as a bug in Bulkhead.\n",
        count(found.iter().count(), "optimisation", "optimisations"),
        names(found).join(", "),
    );
    Ok(Outcome::success(
        text,
        json!({"verdict": "found", "optimisations": names(found), "disable": setting, "runs": experiment.runs}),
    ))
}
