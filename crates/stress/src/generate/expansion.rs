//! Turns a pattern into text, and sorts its lines by where in the file they go.

use super::pattern::Pattern;
use super::{Generator, Scope, VARIABLES};
use crate::draft::optional;

/// What a pattern adds to a kernel.
#[derive(Default)]
pub struct Sections {
    /// The lines that tell the host what to do.
    pub header: String,
    pub options: String,
    pub file: String,
    pub parameters: Vec<String>,
    /// Declarations that have to be in the kernel's outermost block.
    pub kernel: String,
    pub body: String,
    /// Statements that add a variable to the kernel's result.
    pub results: String,
    /// The text in which to look for the names of common declarations.
    pub mentions: String,
}

pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Replaces the words for which there is a replacement.
pub fn replace_words(text: &str, mut replacement: impl FnMut(&str) -> Option<String>) -> String {
    let mut replace = |piece: &str| {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        replacement(word).map_or_else(|| piece.into(), |new| new + &piece[word.len()..])
    };
    text.split_inclusive(|c| !is_in_word(c)).map(&mut replace).collect()
}

fn bind(text: &str, bindings: &[(&str, String)]) -> String {
    replace_words(text, |word| {
        bindings.iter().find(|(name, _)| *name == word).map(|(_, value)| value.clone())
    })
}

impl Generator {
    pub(super) fn expand(&mut self, pattern: &Pattern, scope: &Scope) -> Sections {
        let (mut sections, mut bindings) = (Sections::default(), self.bindings.clone());
        for line in &pattern.lines {
            if let Some((name, value)) = line.strip_prefix("let ").and_then(|rest| rest.split_once(" = ")) {
                bindings.push((name, self.choose(&bind(value, &bindings))));
                continue;
            }
            let keyed = line.split_once(": ").filter(|(key, _)| key.chars().all(is_in_word));
            let (key, text) = keyed.unwrap_or(("body", line));
            let text = bind(text, &bindings);
            let repeated = text.split_once("* ").and_then(|(count, rest)| Some((count.parse().ok()?, rest)));
            let (count, text) = repeated.unwrap_or((1, &text));
            for nth in 0..count {
                let text = self.choose(&bind(text, &[("NTH", nth.to_string())]));
                let text = self.complete(&paste(&text), scope);
                self.add(&mut sections, key, &text);
            }
        }
        sections
    }

    fn add(&mut self, sections: &mut Sections, key: &str, text: &str) {
        match key {
            "memory" | "host" => return sections.header += &format!("// {key}: {text}\n"),
            "options" => return sections.options += &format!(" {text}"),
            "parameter" => {
                let (parameter, argument) = text.split_once(" = ").expect("a parameter has an argument");
                sections.parameters.push(parameter.into());
                sections.header += &format!("// argument: {argument}\n");
            }
            "file" => sections.file += &format!("{text}\n"),
            "kernel" => sections.kernel += &format!("{text}\n"),
            "body" => sections.body += &format!("{text}\n"),
            // The others die early.
            "result" if self.percent(90) => {
                sections.results += &optional(&format!("t = t * 31 + (uint)({text});\n"), "");
            }
            "result" => {}
            _ => panic!("`{key}` is no section of a pattern"),
        }
        sections.mentions += &format!("{text}\n");
    }

    /// Settles each `«a ¦ b»` and `«1..9»`, from the inside out.
    fn choose(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        while let Some((before, rest)) = text.rsplit_once('«') {
            let (inside, after) = rest.split_once('»').expect("a choice is closed");
            let ends =
                inside.split_once("..").and_then(|(from, to)| from.parse::<i32>().ok().zip(to.parse().ok()));
            let chosen = match ends {
                Some((from, to)) => self.rng.i32(from..=to).to_string(),
                None => self.pick(&inside.split('¦').collect::<Vec<_>>()).trim().into(),
            };
            text = format!("{before}{chosen}{after}");
        }
        text
    }

    /// Fills the gaps of a statement.
    pub(super) fn complete(&mut self, text: &str, scope: &Scope) -> String {
        let text = replace_words(text, |word| match word {
            "V" => Some(format!("v{}", self.below(VARIABLES))),
            "SAME" => Some(self.fill("$", scope, true)),
            "MORE" => Some(self.statement(&Scope { exits: Vec::new(), ..scope.inner(false) })),
            "SLOT" => Some(self.own_slot()),
            "START" => {
                let start =
                    self.pick(&["item", "x", "in[item]", "in[item] % 7", "small", "0", "item * 3 + y"]);
                Some(optional(start, "0"))
            }
            _ => None,
        });
        self.fill(&text, scope, false)
    }
}

/// Drops each `~` that stands between two words, as in `float~N`.
fn paste(text: &str) -> String {
    let is_glue = |at: usize, c: char| c == '~' && text[..at].ends_with(is_in_word);
    text.char_indices().filter(|(at, c)| !is_glue(*at, *c)).map(|(_, c)| c).collect()
}
