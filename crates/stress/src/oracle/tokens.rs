//! Cuts source into tokens. Comments and pragmas are dropped, and there are no macros.

const LONG_SYMBOLS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "->", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=",
];

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
}

pub fn split(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.lines().filter(|line| !line.starts_with('#')) {
        let mut rest = line.trim();
        while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
            let length = if is_word(rest) {
                let goes_on =
                    |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.' && first.is_ascii_digit();
                rest.find(|c| !goes_on(c)).unwrap_or(rest.len())
            } else {
                LONG_SYMBOLS
                    .iter()
                    .find(|symbol| rest.starts_with(**symbol))
                    .map_or(first.len_utf8(), |s| s.len())
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}
