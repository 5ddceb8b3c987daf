//! Splits an options string into words, much as a shell would, but with no expansion.

/// Quotes group and are removed; a backslash protects a quote, a blank or another backslash.
/// The quotes of a character constant such as `-DC='x'` are kept. `None` if a double quote is left open.
pub fn split(mut text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quoted = false;
    while let [first, rest @ ..] = text {
        let (kept, after): (&[u8], &[u8]) = match (first, rest) {
            (b'\\', [b'"' | b'\\', ..]) => rest.split_at(1),
            (b'\\', [b'\'' | b' ' | b'\t', ..]) if !quoted => rest.split_at(1),
            (b'"', _) => {
                quoted = !quoted;
                (&[], rest)
            }
            (b'\'', _) if !quoted => single_quoted(text, word.as_deref().unwrap_or_default()),
            _ if !quoted && (first.is_ascii_whitespace() || matches!(first, 0 | 0x0b)) => {
                words.extend(word.take());
                text = rest;
                continue;
            }
            _ => text.split_at(1),
        };
        word.get_or_insert_default().extend(kept);
        text = after;
    }
    words.extend(word);
    (!quoted).then_some(words)
}

/// What the single quote that starts `text` adds to `word`, and the text that follows it.
fn single_quoted<'a>(text: &'a [u8], word: &[u8]) -> (&'a [u8], &'a [u8]) {
    let closing = |from: usize| text[from..].iter().position(|byte| *byte == b'\'').map(|at| from + at);
    if word.contains(&b'=') {
        match text {
            [_, b'\\', _, ..] => return text.split_at(closing(3).map_or(1, |end| end + 1)),
            [_, _, b'\'', ..] => return text.split_at(3),
            _ => {}
        }
    }
    // In the middle of a word it is more likely an apostrophe, as in `-I/home/o'neil`.
    let opens = word.is_empty() || matches!(word, b"-I" | b"-D") || word.ends_with(b"=");
    match closing(1) {
        Some(end) if opens => (&text[1..end], &text[end + 1..]),
        _ => text.split_at(1),
    }
}

/// Text that stands for exactly this word in an options string.
pub fn quote(word: &[u8]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for &byte in word {
        text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
        text.push(byte);
    }
    text.push(b'"');
    text
}
