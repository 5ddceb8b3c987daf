//! The words, numbers and signs of a `run:` directive.

use crate::Result;

const PAIRS: [&str; 9] = ["=>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"];

/// The text that is still to be read.
pub struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        let text = self.0.trim_start();
        let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let sign = match PAIRS.iter().any(|pair| text.starts_with(pair)) {
            true => 2,
            false => text.chars().next().map_or(0, char::len_utf8),
        };
        &text[..word.max(sign)]
    }

    pub fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.0 = &self.0.trim_start()[token.len()..];
        token
    }

    /// Takes the token if it comes next.
    pub fn accept(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    pub fn expect(&mut self, token: &str) -> Result {
        if self.accept(token) { Ok(()) } else { Err(format!("expected `{token}` at `{}`", self.0.trim())) }
    }

    /// One or more items, with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
