//! `bulkhead replay`.

use std::path::Path;

use bulkhead_builder::Replayed;
use bulkhead_builder::report::Report;
use bulkhead_settings::Settings;
use serde_json::json;

use crate::outcome::{Outcome, Result, Status, read};

pub fn load(path: &Path) -> Result<Report> {
    Ok(Report::from_bytes(&read(path)?)?)
}

pub fn run(path: &Path, settings: &Settings) -> Result {
    let report = load(path)?;
    let mut text = format!("Reported by {}:\n  {}\n", report.versions, report.symptom.summary);
    let (status, verdict, log) = match report.replay(settings) {
        Replayed::Succeeded => {
            text += "It builds here.\n";
            (Status::Success, "builds", String::new())
        }
        Replayed::Refused(error) => return Err(error.into()),
        Replayed::Failed(symptom) if symptom.resembles(&report.symptom) => {
            text += "It fails here in the same way.\n";
            (Status::CompilerFailed, "same", symptom.detail)
        }
        Replayed::Failed(symptom) => {
            text += &format!("It fails here in another way:\n  {}\n", symptom.summary);
            (Status::CompilerFailed, "different", symptom.detail)
        }
    };
    let symptom = &report.symptom;
    let json = json!({ "verdict": verdict, "cause": symptom.cause, "stage": symptom.stage, "versions": report.versions });
    Ok(Outcome { status, text, log, json })
}
