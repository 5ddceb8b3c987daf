//! `bulkhead explain`: the vectoriser's remarks, each with the line of source that it is about.

use std::path::{Path, PathBuf};

use bulkhead_settings::Settings;
use bulkhead_settings::names::isa_name;
use serde_json::json;

use crate::outcome::{Outcome, Result};
use crate::program::{self, SOURCE_NAME};

/// The stage whose listing holds one remark a line: `FILE:LINE: text`, or text alone.
const STAGE: &str = "explain";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    program: program::Arguments,
}

struct Remark<'a> {
    place: Option<(PathBuf, usize)>,
    text: &'a str,
}

impl<'a> Remark<'a> {
    /// Several sources have been given their own names.
    fn parse(remark: &'a str, files: &[PathBuf]) -> Self {
        let placed = remark.match_indices(": ").find_map(|(at, _)| {
            let (file, line) = remark[..at].rsplit_once(':')?;
            let file = match files {
                [only] if file == SOURCE_NAME => only,
                _ => Path::new(file),
            };
            Some(Self { place: Some((file.to_owned(), line.parse().ok()?)), text: &remark[at + 2..] })
        });
        placed.unwrap_or(Self { place: None, text: remark })
    }

    fn show(&self) -> String {
        let place = self.place.as_ref().map(|(file, line)| format!("{}:{line}: ", file.display()));
        format!("  {}{}\n", place.unwrap_or_default(), self.text)
    }

    fn quote(&self) -> Option<String> {
        let (file, line) = self.place.as_ref()?;
        let source = std::fs::read(file).ok().filter(|text| !program::is_data(text)).unwrap_or_default();
        let source = String::from_utf8_lossy(&source).replace("\r\n", "\n").replace('\r', "\n");
        Some(format!("      {}\n", source.lines().nth(line.checked_sub(1)?)?.trim()))
    }
}

pub fn run(Arguments { program }: &Arguments, settings: &Settings) -> Result {
    // Without it, the compiler drops the line numbers before it vectorises.
    let mut settings = settings.clone();
    settings.extra_options.extend(b" -g");
    let builder = program::builder(&settings, true);
    let built = program.build(&builder)?;
    let isa = program.isa(&settings);
    let (mut text, mut log, mut kernels) = (String::new(), built.log.clone(), Vec::new());
    for (name, kernel) in program.generate(&builder, &built, isa)? {
        let lines = kernel
            .listings
            .iter()
            .filter(|listing| listing.stage == STAGE)
            .flat_map(|made| made.text.lines());
        let remarks: Vec<_> = lines.map(|line| Remark::parse(line, &program.files)).collect();
        text += &format!("{name}: {}\n", kernel.code.summary);
        for of_one_line in remarks.chunk_by(|one, next| one.place == next.place) {
            text.extend(of_one_line.iter().map(Remark::show).chain(of_one_line[0].quote()));
        }
        log += &kernel.log;
        let describe = |remark: &Remark<'_>| {
            let (file, line) =
                remark.place.as_ref().map(|(file, line)| (file.to_string_lossy(), line)).unzip();
            json!({ "file": file, "line": line, "text": remark.text })
        };
        let remarks: Vec<_> = remarks.iter().map(describe).collect();
        kernels.push(json!({ "name": name, "summary": kernel.code.summary, "remarks": remarks }));
    }
    Ok(Outcome { log, ..Outcome::success(text, json!({ "target": isa_name(isa), "kernels": kernels })) })
}
