//! How a kernel is launched. Its first line says so, which makes the source file a whole test.

use std::fmt;

/// Every kernel has a read-only buffer of this many words.
pub const INPUT_WORDS: usize = 8192;
/// Its other buffers have this many words for each work-item, and for `SPARE_ITEMS` more.
pub const WORDS_PER_ITEM: usize = 8;
pub const SPARE_ITEMS: usize = 8;
pub const OUTPUTS: [&str; 4] = ["columns", "rows", "packed", "common"];

#[derive(Clone, Debug, PartialEq, Eq)]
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
}

impl fmt::Display for Launch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [global, local, offset, scalars] = [&self.global, &self.local, &self.offset, &self.scalars]
            .map(|list| list.iter().map(usize::to_string).collect::<Vec<_>>().join(","));
        write!(out, "// launch: global={global} local={local} offset={offset} scalars={scalars}")
    }
}
