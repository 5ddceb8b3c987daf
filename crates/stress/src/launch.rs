//! How a kernel is launched. Its first line says so, which makes the source file a whole test.

use std::fmt;

/// A kernel's first argument is a read-only buffer, and these are the next.
pub const OUTPUTS: [&str; 5] = ["columns", "rows", "packed", "scattered", "common"];
const WORDS_PER_ITEM: usize = 8;
const LEAST_WORDS: usize = 8192;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub global: Vec<usize>,
    /// Empty if the driver chooses.
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
    /// The kernel's last arguments, each a `uint`.
    pub scalars: Vec<usize>,
}

impl Launch {
    pub fn parse(source: &str) -> Option<Self> {
        let line = source.lines().next()?.strip_prefix("// launch: ")?;
        let list = |name: &str| -> Option<Vec<usize>> {
            let value = line.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))?;
            value.split_terminator(',').map(|number| number.parse().ok()).collect()
        };
        let launch = Self {
            global: list("global")?,
            local: list("local")?,
            offset: list("offset")?,
            scalars: list("scalars")?,
        };
        let dimensions = launch.global.len();
        (launch.offset.len() == dimensions && [0, dimensions].contains(&launch.local.len())).then_some(launch)
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    /// The length of each buffer.
    pub fn words(&self) -> usize {
        LEAST_WORDS.max(WORDS_PER_ITEM * self.items())
    }

    pub fn has_short_groups(&self) -> bool {
        self.global.iter().zip(&self.local).any(|(global, &local)| !global.is_multiple_of(local))
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [global, local, offset, scalars] = [&self.global, &self.local, &self.offset, &self.scalars]
            .map(|list| list.iter().map(usize::to_string).collect::<Vec<_>>().join(","));
        write!(out, "// launch: global={global} local={local} offset={offset} scalars={scalars}")
    }
}
