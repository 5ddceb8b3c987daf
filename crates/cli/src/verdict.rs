//! What `bulkhead run` says once the application has ended: which kernel it crashed in, and what the checked
//! mode found.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use bulkhead_os::faults::Fault;
use bulkhead_protocol::check::Level;
use bulkhead_settings::board::{Board, Checked};
use serde_json::{Value, json};

use crate::outcome::count;

pub struct Verdict {
    status: ExitStatus,
    level: Option<Level>,
    checked: Checked,
    running: Vec<String>,
    latest: Option<String>,
}

impl Verdict {
    pub fn new(status: ExitStatus, level: Option<Level>, board: Board) -> Self {
        Self { status, level, checked: board.checked(), running: board.running(), latest: board.latest() }
    }

    pub fn has_reports(&self) -> bool {
        self.checked.reports > 0
    }

    pub fn has_unfinished_launch(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn text(&self) -> String {
        let lines = self.ending().into_iter().chain(self.level.map(|level| self.summary(level)));
        lines.map(|line| format!("bulkhead: {line}\n")).collect()
    }

    /// Adds to an object.
    pub fn describe(&self, object: &mut Value) {
        let Checked { launches, faulty_launches, reports } = self.checked;
        object["unfinished"] = json!(self.running);
        if self.level.is_some() {
            object["check"] =
                json!({ "launches": launches, "faulty_launches": faulty_launches, "reports": reports });
        }
    }

    /// A shell between us and the application passes a signal on as 128 plus its number.
    fn crash(&self) -> Option<&'static str> {
        let signal = self.status.signal().or(self.status.code().map(|code| code - 128))?;
        Fault::of_signal(signal).map(|fault| fault.name)
    }

    fn ending(&self) -> Vec<String> {
        let quoted = |name: &String| format!("'{}'", name.escape_debug());
        let running = match &Vec::from_iter(self.running.iter().map(quoted))[..] {
            [] => None,
            [name] => Some(format!("kernel {name} was running")),
            names => Some(format!("kernels {} were running", names.join(", "))),
        };
        let what = match (self.crash(), running, &self.latest) {
            (Some(signal), Some(running), _) => format!("the application crashed ({signal}) while {running}"),
            // A wild write may be felt much later.
            (Some(signal), None, Some(latest)) => format!(
                "the application crashed ({signal}) outside any kernel; the last to run was {}",
                quoted(latest)
            ),
            (None, Some(running), _) if self.status.signal().is_some() => {
                return vec![format!("the application was stopped by a signal while {running}")];
            }
            // The application may catch the signal itself, or the crash was in a process that it started.
            (None, Some(running), _) if !self.status.success() => {
                format!("the application failed, and one of its processes ended while {running}")
            }
            _ => return Vec::new(),
        };
        let advice = match self.level {
            None => "`bulkhead run --check` finds a kernel's bad accesses, and gives their lines",
            Some(_) => "the checked mode trusts pointers that lead out of a kernel's arguments and variables",
        };
        vec![what, advice.into()]
    }

    fn summary(&self, level: Level) -> String {
        let Checked { launches, faulty_launches, reports } = self.checked;
        let all = count(launches, "launch", "launches");
        match (launches, reports, level) {
            (0, ..) => "nothing was checked, since no launch ran to its end on the CPU device".into(),
            (_, 0, Level::All) => format!("checked {all}: no faults"),
            (_, 0, Level::Basic) => format!(
                "checked {all}: no faults (--check=all also looks for unset values and races on global memory)"
            ),
            _ => {
                format!("checked {all}: {} in {faulty_launches} of them", count(reports, "report", "reports"))
            }
        }
    }
}
