//! A sequence of named fields that a pager can show: `== name length`, a newline, the bytes, a newline.

use std::fmt::Display;
use std::str::FromStr;

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn bytes(&mut self, name: &str, value: impl AsRef<[u8]>) {
        let value = value.as_ref();
        self.0.extend(format!("== {name} {}\n", value.len()).as_bytes());
        self.0.extend(value);
        self.0.push(b'\n');
    }

    /// Separated by spaces.
    pub fn words(&mut self, name: &str, words: impl IntoIterator<Item = impl Display>) {
        self.bytes(name, words.into_iter().map(|word| word.to_string()).collect::<Vec<_>>().join(" "));
    }
}

/// Errors name the field that is missing or wrong.
pub struct Reader<'a>(pub &'a [u8]);

pub type Parsed<T> = Result<T, &'static str>;

impl<'a> Reader<'a> {
    /// Takes the next field if it has this name and is whole.
    pub fn optional(&mut self, name: &str) -> Option<&'a [u8]> {
        let rest = self.0.strip_prefix(b"== ")?.strip_prefix(name.as_bytes())?.strip_prefix(b" ")?;
        let (length, rest) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let (value, rest) = rest[1..].split_at_checked(str::from_utf8(length).ok()?.parse().ok()?)?;
        self.0 = rest.strip_prefix(b"\n")?;
        Some(value)
    }

    pub fn bytes(&mut self, name: &'static str) -> Parsed<Vec<u8>> {
        self.optional(name).map(Vec::from).ok_or(name)
    }

    pub fn text(&mut self, name: &'static str) -> Parsed<String> {
        String::from_utf8(self.bytes(name)?).map_err(|_| name)
    }

    /// A field that holds one name, which `parse` knows.
    pub fn named<T>(&mut self, name: &'static str, parse: impl Fn(&str) -> Option<T>) -> Parsed<T> {
        parse(&self.text(name)?).ok_or(name)
    }

    /// Takes the next field if it has this name. It must then hold `N` words.
    pub fn words<T: FromStr, const N: usize>(&mut self, name: &'static str) -> Parsed<Option<[T; N]>> {
        let parse = |value| {
            let words = str::from_utf8(value).ok()?.split(' ').map(|word| word.parse().ok());
            words.collect::<Option<Vec<T>>>()?.try_into().ok()
        };
        self.optional(name).map(|value| parse(value).ok_or(name)).transpose()
    }
}
