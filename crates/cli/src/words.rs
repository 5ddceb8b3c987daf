//! Reads the command line, on which OpenCL's build options may stand as they would on a compiler's.
//!
//! The parser would take `-cl-std=CL3.0` for a run of short flags, so that word becomes `--options=-cl-std=CL3.0`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bulkhead_builder::quote_option;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The build options whose value is the next word, apart from those that the command has itself.
const WITH_VALUE: [&[u8]; 3] = [b"-U", b"-include", b"-x"];

/// Exits if the words are wrong, or ask for help.
pub fn parse<T: clap::Parser>(words: impl Iterator<Item = OsString>) -> T {
    T::try_parse_from(gather_build_options(&T::command(), words)).unwrap_or_else(|mut error| {
        if matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand) {
            // The parser's own tip would have a misspelt option passed as a file's name.
            let word = error.get(ContextKind::InvalidArg).or(error.get(ContextKind::InvalidSubcommand));
            match word.and_then(|word| tip(&word.to_string())) {
                Some(tip) => error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()])),
                None => error.remove(ContextKind::Suggested),
            };
        }
        error.exit()
    })
}

fn tip(word: &str) -> Option<&'static str> {
    Some(match word {
        "--std" => "the language is chosen as in -cl-std=CL3.0",
        "check" | "--check" | "trace" | "--trace" => {
            "that is an option of `run`, as in `bulkhead run --check ./application`"
        }
        "devices" | "info" | "list" => "`bulkhead doctor` lists the devices",
        _ if word == "compile" || word.ends_with(".cl") => "`bulkhead build FILE` compiles kernels",
        _ if word.contains('/') => "`bulkhead run PROGRAM` runs an application",
        _ => return None,
    })
}

fn gather_build_options(whole: &clap::Command, words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let words: Vec<OsString> = words.collect();
    let command = words.iter().skip(1).find(|word| !word.as_bytes().starts_with(b"-"));
    let takes_options =
        |command: &&clap::Command| command.get_arguments().any(|own| own.get_id() == "options");
    let Some(command) = command.and_then(|name| whole.find_subcommand(name)).filter(takes_options) else {
        return words;
    };
    let is_own_short = |letter: u8| {
        b"hV".contains(&letter) || command.get_arguments().any(|own| own.get_short() == Some(letter.into()))
    };
    let awaits_value = |word: &[u8]| {
        let names = |own: &clap::Arg| match word {
            [b'-', b'-', long @ ..] => own.get_long().map(str::as_bytes) == Some(long),
            [b'-', short] => own.get_short() == Some((*short).into()),
            _ => false,
        };
        command.get_arguments().any(|own| names(own) && own.get_action().takes_values())
    };
    let option = |word: &[u8]| OsString::from_vec([&b"--options="[..], &quote_option(word)].concat());

    let (mut rest, mut gathered) = (words.into_iter(), Vec::new());
    while let Some(word) = rest.next() {
        match word.as_bytes() {
            b"--" => gathered.extend([word].into_iter().chain(rest.by_ref())),
            own if awaits_value(own) => gathered.extend([word].into_iter().chain(rest.next())),
            [b'-', name @ ..] if name.starts_with(b"-cl-") => gathered.push(option(name)),
            name @ [b'-', letter, ..] if *letter != b'-' && !is_own_short(*letter) => {
                gathered.push(option(name));
                let value = WITH_VALUE.contains(&name).then(|| rest.next()).flatten();
                gathered.extend(value.map(|value| option(value.as_bytes())));
            }
            _ => gathered.push(word),
        }
    }
    gathered
}
