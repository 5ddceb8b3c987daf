//! `bulkhead cache`.

use bulkhead_builder::cache::{Store, Usage};
use bulkhead_settings::Settings;
use serde_json::json;

use crate::outcome::{Outcome, Result, Status, at, count};

pub const NO_DIRECTORY: &str =
    "there is no cache, because HOME, XDG_CACHE_HOME and BULKHEAD_CACHE_DIR are all unset";

#[derive(Clone, Copy, clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and how full
    Info,
    /// Check every entry and remove the damaged ones; exits with 1 if there were any
    Verify,
    /// Remove every entry; crash reports stay
    Clear,
}

fn size(bytes: u64) -> String {
    if bytes < 10 << 20 { format!("{} KiB", bytes >> 10) } else { format!("{} MiB", bytes >> 20) }
}

fn describe(usage: Usage) -> String {
    format!("{}, {}", count(usage.entries, "entry", "entries"), size(usage.bytes))
}

pub fn run(action: Action, settings: &Settings) -> Result {
    let store = Store::new(settings).ok_or_else(|| Outcome::error(Status::Invalid, NO_DIRECTORY))?;
    let directory = store.directory();
    Ok(match action {
        Action::Info => {
            let usage = at(directory, store.usage())?;
            let state = if settings.cache { "" } else { " (switched off)" };
            let text = format!(
                "{}{state}\n{} of {}\n",
                directory.display(),
                describe(usage),
                size(settings.cache_bytes)
            );
            let json = json!({
                "directory": directory.to_string_lossy(),
                "enabled": settings.cache,
                "entries": usage.entries,
                "bytes": usage.bytes,
                "limit": settings.cache_bytes,
            });
            Outcome::success(text, json)
        }
        Action::Verify => {
            let damaged = at(directory, store.verify())?;
            let damaged: Vec<_> = damaged.iter().map(|path| path.to_string_lossy()).collect();
            let usage = at(directory, store.usage())?;
            let mut text: String =
                damaged.iter().map(|path| format!("Damaged and removed: {path}\n")).collect();
            text += &format!("Sound: {}\n", describe(usage));
            let status = if damaged.is_empty() { Status::Success } else { Status::Invalid };
            Outcome {
                status,
                ..Outcome::success(text, json!({ "entries": usage.entries, "damaged": damaged }))
            }
        }
        Action::Clear => {
            let usage = at(directory, store.clear())?;
            Outcome::success(
                format!("Removed {}\n", describe(usage)),
                json!({ "entries": usage.entries, "bytes": usage.bytes }),
            )
        }
    })
}
