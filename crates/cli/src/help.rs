//! Manual pages and shell completions, for the packages.

use std::fs;
use std::path::Path;

use clap_complete::Shell;
use serde_json::json;

use crate::outcome::{Outcome, Result, at, write};

/// Where each shell looks, under `share/`.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "bulkhead"),
    (Shell::Fish, "fish/vendor_completions.d", "bulkhead.fish"),
    (Shell::Zsh, "zsh/vendor-completions", "_bulkhead"),
];

pub fn write_all(whole: &clap::Command, share: &Path) -> Result {
    // The generators of completions would offer hidden commands too.
    let mut command = clap::Command::new("bulkhead")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .after_help(whole.get_after_help().cloned().unwrap_or_default())
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()));
    let folder = |name| {
        let folder = share.join(name);
        at(&folder, fs::create_dir_all(&folder)).map(|()| folder)
    };
    let pages = folder("man/man1")?;
    at(&pages, clap_mangen::generate_to(command.clone(), &pages))?;
    for (shell, place, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "bulkhead", &mut script);
        write(&folder(place)?.join(name), &script)?;
    }
    Ok(Outcome::success(String::new(), json!({})))
}
