//! Source text in which the parts that can be simplified are marked.
//!
//! The generator marks only what may go without letting the order of work-items show. The oracle refuses any
//! other step that spoils a kernel, so whatever the reducer leaves is still a valid test.

use std::ops::Range;

const OPEN: char = '\u{1}';
const OR: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// `full`, which the reducer may replace by `simpler`.
pub fn optional(full: &str, simpler: &str) -> String {
    if full == simpler { full.into() } else { format!("{OPEN}{simpler}{OR}{full}{CLOSE}") }
}

#[derive(Clone, Debug)]
pub struct Draft(pub String);

impl Draft {
    /// The source, indented by its braces.
    pub fn text(&self) -> String {
        let mut plain = String::new();
        let mut hidden = false;
        for c in self.0.chars() {
            match c {
                OPEN | OR => hidden = c == OPEN,
                CLOSE => {}
                _ if !hidden => plain.push(c),
                _ => {}
            }
        }
        let mut text = String::new();
        let mut depth = 0usize;
        for line in plain.lines().map(str::trim).filter(|line| !line.is_empty()) {
            depth = depth.saturating_sub(line.starts_with('}').into());
            text += &format!("{}{line}\n", "    ".repeat(depth));
            depth += usize::from(line.ends_with('{'));
        }
        text
    }

    /// The first marked part at or after this byte, and its simpler form.
    fn part(&self, from: usize) -> Option<(Range<usize>, &str)> {
        let start = from + self.0[from..].find(OPEN)?;
        let mut depth = 0;
        let length = self.0[start..].find(|c| {
            depth += i32::from(c == OPEN) - i32::from(c == CLOSE);
            depth == 0
        })?;
        Some((start..start + length + 1, self.0[start + 1..].split(OR).next()?))
    }

    /// Simplifies parts for as long as the text still `fails`: statements first, since they take the most away.
    pub fn reduced(mut self, mut fails: impl FnMut(&str) -> bool) -> Self {
        for statements_only in [true, true, false, true, true] {
            let mut from = 0;
            while let Some((range, simpler)) = self.part(from) {
                from = range.start + 1;
                if statements_only && !simpler.is_empty() {
                    continue;
                }
                let mut smaller = self.clone();
                smaller.0.replace_range(range.clone(), simpler);
                if fails(&smaller.text()) {
                    (self, from) = (smaller, range.start);
                }
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reduction_keeps_only_what_the_failure_needs() {
        let sum = format!("b = {} + {};\n", optional("needed", "1"), optional("idle", "1"));
        let branch = format!("if (c) {{\n{}{}}}\n", optional("a = 2;\n", ""), optional(&sum, ""));
        let draft = Draft(optional(&branch, "") + &optional("d = 3;\n", ""));
        assert_eq!(draft.text(), "if (c) {\n    a = 2;\n    b = needed + idle;\n}\nd = 3;\n");
        assert_eq!(
            draft.reduced(|text| text.contains("needed")).text(),
            "if (c) {\n    b = needed + 1;\n}\n"
        );
    }
}
