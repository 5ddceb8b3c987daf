//! Running other programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

pub type Result<T = ()> = std::result::Result<T, String>;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

/// Cargo's target folder, in which this program was built.
pub fn target_directory() -> Result<PathBuf> {
    let own = env::current_exe().map_err(|error| format!("cannot find the target folder: {error}"))?;
    Ok(own.ancestors().nth(2).ok_or("cannot find the target folder")?.into())
}

/// What `cargo build --release` makes.
pub fn library() -> Result<PathBuf> {
    Ok(target_directory()?.join("release/libbulkhead.so"))
}

/// Runs a script of the repository from the user's directory, with fallbacks as errors.
///
/// It takes Debian's own Python, which sees Debian's packages, whatever else is on the path.
pub fn python(script: &str) -> Command {
    let mut python = Command::new("/usr/bin/python3");
    python.arg(root().join(script)).env("BULKHEAD_STRICT", "1");
    python
}

/// A command that runs in the repository's root, made from words that hold no spaces.
pub fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(root());
    command
}

/// Shows a command, then runs it.
pub fn run(command: &mut Command) -> Result {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("$ {line}");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` ended with {status}")),
        Err(error) => Err(format!("cannot run `{line}`: {error}")),
    }
}

/// What a command prints, whether or not it succeeds. `None` if it cannot be started.
pub fn output(command: &mut Command) -> Option<String> {
    Some(String::from_utf8_lossy(&command.stderr(Stdio::null()).output().ok()?.stdout).into())
}

/// Names the file in an error.
pub fn at<T>(path: &Path, outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|error| format!("{}: {error}", path.display()))
}

/// Makes an empty folder, in place of any that is there.
pub fn fresh_folder(folder: &Path) -> Result {
    if folder.exists() {
        at(folder, fs::remove_dir_all(folder))?;
    }
    at(folder, fs::create_dir_all(folder))
}
