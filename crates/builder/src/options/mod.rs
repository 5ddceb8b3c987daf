//! The application's build options, checked and turned into arguments for Clang's `-cc1`.
//!
//! Only what is listed here reaches Clang, so no option can load a plug-in or write a file.

mod words;

pub use words::quote as quote_option;

use bulkhead_protocol::gpu::nvidia_options::{LEVEL, MOST_REGISTERS, VERBOSE};
use bulkhead_protocol::memory;

use crate::binary::Flags;
use crate::{Error, ErrorKind};

/// Spelt the same in OpenCL and in Clang.
const PASSED: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-w",
    "-Werror",
];

/// Hints that change no result: the specification's, then other vendors'.
const IGNORED: &[&str] = &[
    "-cl-no-subgroup-ifp",
    "-O",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-O4",
    "-O5",
    "-Os",
    "-g0",
    "-gline-tables-only",
    "-profiling",
    "-legacy",
    "-frontend=edg",
    "-nv-line-info",
    "-nv-m64",
    "-cl-no-prera-scheduling",
    "-spir-std=1.2",
];
const IGNORED_PREFIXES: &[&str] = &[
    "-cl-nv-",
    "-cl-intel-",
    "-cl-arm-",
    "-qcom-",
    "-fbin-",
    "-fno-bin-",
    "-save-temps",
    "-auto-prefetch-level=",
];

const LANGUAGES: &[&str] =
    &["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++", "CLC++1.0", "CLC++2021"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Options {
    pub arguments: Vec<Vec<u8>>,
    pub flags: Flags,
    pub create_library: bool,
    enable_link_options: bool,
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidOptions, message)
}

impl Options {
    /// The options of a build or a compile.
    pub fn for_compile(text: &[u8]) -> Result<Self, Error> {
        let mut options = Self::default();
        options.add(text)?;
        match (options.create_library, options.enable_link_options) {
            (true, _) => Err(invalid("the option '-create-library' is only for linking")),
            (_, true) => Err(invalid("the option '-enable-link-options' is only for linking")),
            _ => Ok(options),
        }
    }

    /// Applications pass one string to both steps, so a link tolerates the options of a compile.
    pub fn for_link(text: &[u8]) -> Result<Self, Error> {
        let mut options = Self::default();
        options.add(text)?;
        if options.enable_link_options && !options.create_library {
            return Err(invalid("the option '-enable-link-options' needs '-create-library'"));
        }
        Ok(options)
    }

    /// The same options, but with these warnings certain to be shown, and none of them an error.
    pub fn with_warnings(text: &[u8], warnings: &[&str]) -> Vec<u8> {
        let words = words::split(text).unwrap_or_default();
        let kept = words
            .iter()
            .filter(|word| !matches!(&word[..], b"-w" | b"-Werror"))
            .map(|word| quote_option(word));
        kept.chain(warnings.iter().map(|warning| warning.as_bytes().to_vec())).collect::<Vec<_>>().join(&b' ')
    }

    fn add(&mut self, text: &[u8]) -> Result<(), Error> {
        // A build holds a few copies of each word.
        let gaps = text.iter().filter(|byte| byte.is_ascii_whitespace()).count();
        memory::check_room(6 * text.len() + 512 * gaps)?;
        let words =
            words::split(text).ok_or_else(|| invalid("the options have a quote that is not closed"))?;
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            let name = String::from_utf8_lossy(&word);
            let mut value =
                || words.next().ok_or_else(|| invalid(format_args!("the option '{name}' needs a value")));
            match &word[..] {
                [] => {}
                b"-D" | b"-U" | b"-I" | b"-include" => self.arguments.extend([word.clone(), value()?]),
                [b'-', b'D' | b'U' | b'I', ..] => {
                    self.arguments.extend([word[..2].to_vec(), word[2..].to_vec()])
                }
                // Intel's debugger is told the name of the source file in this way.
                b"-s" => drop(value()?),
                b"-x" => match &value()?[..] {
                    b"spir" | b"cl" => {}
                    other => {
                        return Err(invalid(format_args!("unknown option '-x {}'", other.escape_ascii())));
                    }
                },
                b"-cl-nv-maxrregcount" | b"-cl-nv-opt-level" => {
                    // Without a number, it is one more hint.
                    let number =
                        words.next_if(|next| !next.is_empty() && next.iter().all(u8::is_ascii_digit));
                    self.add_switch(&format!("{name}={}", number.unwrap_or_default().escape_ascii()))?
                }
                _ => self.add_switch(&name)?,
            }
        }
        Ok(())
    }

    fn add_switch(&mut self, name: &str) -> Result<(), Error> {
        match name {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            "-cl-kernel-arg-info" => self.flags.argument_info = true,
            "-cl-opt-disable" => self.flags.unoptimised = true,
            "-g" => {
                self.flags.debug = true;
                self.pass("-debug-info-kind=standalone");
            }
            "-cl-denorms-are-zero" => self.pass("-fdenormal-fp-math-f32=preserve-sign,preserve-sign"),
            // The specification spells the linker's option in this way.
            "-cl-no-signed-zeroes" => self.pass("-cl-no-signed-zeros"),
            _ if PASSED.contains(&name) || is_warning_switch(name) => self.pass(name),
            _ if is_for_nvidia(name) => {
                self.pass("-default-function-attr");
                self.pass(&name[1..]);
            }
            _ if IGNORED.contains(&name) || IGNORED_PREFIXES.iter().any(|start| name.starts_with(start)) => {}
            _ => {
                let language = name.strip_prefix("-cl-std=").and_then(language);
                let language = language.ok_or_else(|| invalid(format_args!("unknown option '{name}'")))?;
                self.pass(&format!("-cl-std={language}"));
            }
        }
        Ok(())
    }

    fn pass(&mut self, argument: &str) {
        self.arguments.push(argument.into());
    }
}

fn is_for_nvidia(name: &str) -> bool {
    let name = name.strip_prefix('-').unwrap_or_default();
    let has_number =
        |(key, value): (&str, &str)| [MOST_REGISTERS, LEVEL].contains(&key) && value.parse::<u32>().is_ok();
    name == VERBOSE || name.split_once('=').is_some_and(has_number)
}

fn is_warning_switch(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-=+#".contains(c);
    name.strip_prefix("-W").is_some_and(|group| !group.is_empty() && group.chars().all(is_plain))
}

/// clBLAS leaves out the `CL`.
fn language(version: &str) -> Option<&'static str> {
    LANGUAGES.iter().copied().find(|known| known.eq_ignore_ascii_case(version) || known[2..] == *version)
}

#[cfg(test)]
mod tests;
