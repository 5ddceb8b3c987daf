//! The comments in which a file test says what it expects.
//!
//! A comment is a directive if a colon follows its first or second word, so a misspelt one is not taken for prose.
//! A comment that is indented further continues the directive above it:
//!
//! ```text
//! // run: global=4 out=int[4]
//! //      => out=[0,1,2,3]
//! ```

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// Counted from 1.
    pub line: usize,
    pub key: String,
    pub value: String,
}

/// The directives in the comments that begin with `marker`, such as `//`.
pub fn directives(text: &str, marker: &str) -> Vec<Directive> {
    let (mut found, mut may_continue) = (Vec::<Directive>::new(), false);
    for (line, text) in (1..).zip(text.lines()) {
        let comment = text.split_once(marker).map_or("", |(_, comment)| comment);
        let keyed = comment.split_once(':').filter(|(key, _)| key.split_whitespace().count() <= 2);
        match (found.last_mut().filter(|_| may_continue && comment.starts_with("  ")), keyed) {
            (Some(above), _) => above.value += &format!(" {}", comment.trim()),
            (None, Some((key, value))) => {
                found.push(Directive { line, key: key.trim().into(), value: value.trim().into() });
                may_continue = true;
            }
            (None, None) => may_continue = false,
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_passed_over_and_a_misspelt_directive_is_not() {
        let text = "// This is prose: it has three words.\n//Hass:x\n//   y: z\nf(); // count 2: a: b\n\n//   no more";
        let found = directives(text, "//");
        let found = Vec::from_iter(found.iter().map(|it| (it.line, &it.key[..], &it.value[..])));
        assert_eq!(found, [(2, "Hass", "x y: z"), (4, "count 2", "a: b")]);
    }
}
