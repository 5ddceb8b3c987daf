//! How a kernel is built and launched. Its first lines say so, which makes the source file a whole test.
//!
//! ```text
//! // range: global=64,2 local=8,1 offset=0,3
//! // build: source -cl-std=CL3.0
//! // host: once
//! // memory: out kind=buffer fill=noise bytes=512
//! // argument: pointer out
//! // argument: int 7
//! ```

use std::fmt;

use fastrand::Rng;

/// A prime, so that no stride meets the same values again soon.
const NOISE_PERIOD: usize = 8191;

#[derive(Clone, Debug, Default)]
pub struct Range {
    pub global: Vec<usize>,
    /// Empty if the driver chooses.
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    Source,
    /// What Clang 15 makes of the source with this option, such as `-O0`.
    Spirv(String),
}

/// What the host does with the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scenario {
    #[default]
    Once,
    /// It launches it until a variant has been made in the background.
    Repeated,
    /// It holds the memory `go` at zero, while it waits for a kernel on another queue.
    Released,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    /// A buffer with `CL_MEM_USE_HOST_PTR`.
    Host,
    Svm,
    /// Plain host memory, reached as system SVM.
    System,
}

#[derive(Clone, Copy, Debug)]
pub enum Fill {
    Noise,
    /// This in each word.
    Word(u32),
    /// The address of an earlier memory, over and over.
    Address(usize),
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    pub kind: Kind,
    pub fill: Fill,
    pub size: usize,
    /// Where the islands begin. Only those may be touched, so a huge memory costs nothing.
    pub islands: Vec<usize>,
    /// The length of each island.
    pub bytes: usize,
    /// The bytes between the end of host memory and a page that cannot be read. An odd gap misaligns it.
    pub gap: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A memory by its index. SVM may have an offset.
    Pointer(usize, usize),
    /// The address of a memory, passed by value.
    Address(usize),
    Int(u32),
    Long(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub range: Range,
    pub input: Input,
    pub options: String,
    pub scenario: Scenario,
    pub memories: Vec<Memory>,
    pub arguments: Vec<Argument>,
}

/// The value of `name=value` among the words of a line.
pub fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

fn numbers(line: &str, name: &str) -> Option<Vec<usize>> {
    field(line, name)?.split_terminator(',').map(|number| number.parse().ok()).collect()
}

impl Case {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut case = Self::default();
        for line in source.lines().map_while(|line| line.strip_prefix("// ")) {
            case.read(line).ok_or_else(|| format!("the line `{line}` makes no sense"))?;
        }
        if case.range.global.is_empty() { Err("no line gives the range".into()) } else { Ok(case) }
    }

    /// Fast math leaves the results open, but they have to be the same at each launch.
    pub fn is_inexact(&self) -> bool {
        self.options.contains("-cl-fast-relaxed-math")
    }

    pub fn memory_named(&self, name: &str) -> Option<usize> {
        self.memories.iter().position(|memory| memory.name == name)
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let (key, text) = line.split_once(": ")?;
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        match (key, first) {
            ("patterns" | "note", _) => {}
            ("range", _) => self.range = Range::parse(text)?,
            ("build", "source") => self.options = rest.into(),
            ("build", _) => {
                (self.input, self.options) = (Input::Spirv(first.strip_prefix("spirv")?.into()), rest.into());
            }
            ("host", "once") => self.scenario = Scenario::Once,
            ("host", "repeated") => self.scenario = Scenario::Repeated,
            ("host", "released") => self.scenario = Scenario::Released,
            ("memory", name) => self.memories.push(self.memory(name, rest)?),
            ("argument", "int") => self.arguments.push(Argument::Int(rest.parse::<i64>().ok()? as u32)),
            ("argument", "long") => self.arguments.push(Argument::Long(rest.parse::<i64>().ok()? as u64)),
            ("argument", "address") => self.arguments.push(Argument::Address(self.memory_named(rest)?)),
            ("argument", "pointer") => {
                let (name, offset) = rest.split_once('+').unwrap_or((rest, "0"));
                self.arguments.push(Argument::Pointer(self.memory_named(name)?, offset.parse().ok()?));
            }
            _ => return None,
        }
        Some(())
    }

    fn memory(&self, name: &str, line: &str) -> Option<Memory> {
        let number = |name, default| field(line, name).map_or(Some(default), |text| text.parse().ok());
        let kind = match field(line, "kind").unwrap_or("buffer") {
            "buffer" => Kind::Buffer,
            "host" => Kind::Host,
            "svm" => Kind::Svm,
            "system" => Kind::System,
            _ => return None,
        };
        let fill = match field(line, "fill").unwrap_or("noise") {
            "noise" => Fill::Noise,
            other => other.parse().ok().map(Fill::Word).or(self.memory_named(other).map(Fill::Address))?,
        };
        let bytes = number("bytes", 0)? + number("per-item", 0)? * self.range.items();
        let (size, islands) = (number("size", bytes)?, numbers(line, "islands").unwrap_or(vec![0]));
        let fits = bytes > 0 && islands.iter().all(|start| start + bytes <= size);
        fits.then_some(Memory { name: name.into(), kind, fill, size, islands, bytes, gap: number("gap", 0)? })
    }
}

impl Memory {
    /// What its islands hold before a launch, one after the other.
    pub fn content(&self, address_of: impl Fn(usize) -> u64) -> Vec<u8> {
        let length = self.bytes * self.islands.len();
        let period: Vec<u8> = match self.fill {
            Fill::Word(word) => word.to_le_bytes().into(),
            Fill::Address(memory) => address_of(memory).to_le_bytes().into(),
            Fill::Noise => {
                let mut rng = Rng::with_seed(self.name.bytes().map(u64::from).sum());
                // Of all sizes, so that comparisons go both ways.
                let words = (0..NOISE_PERIOD.min(length)).map(|_| rng.u32(..) >> rng.u32(0..32));
                words.flat_map(u32::to_le_bytes).collect()
            }
        };
        let mut content = period.repeat(length.div_ceil(period.len()));
        content.truncate(length);
        content
    }
}

impl Range {
    fn parse(line: &str) -> Option<Self> {
        let [global, local, offset] = ["global", "local", "offset"].map(|name| numbers(line, name));
        let range = Self { global: global?, local: local?, offset: offset? };
        let dimensions = range.global.len();
        let agree = range.offset.len() == dimensions && [0, dimensions].contains(&range.local.len());
        (agree && dimensions <= 3 && !range.local.contains(&0)).then_some(range)
    }

    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    pub fn has_short_groups(&self) -> bool {
        self.global.iter().zip(&self.local).any(|(global, &local)| !global.is_multiple_of(local))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [global, local, offset] = [&self.global, &self.local, &self.offset]
            .map(|list| list.iter().map(usize::to_string).collect::<Vec<_>>().join(","));
        write!(out, "global={global} local={local} offset={offset}")
    }
}
