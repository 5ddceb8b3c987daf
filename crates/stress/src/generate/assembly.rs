//! Puts a kernel's file together, with only the declarations that it uses.

use std::collections::HashSet;

use super::expansion::{Sections, is_in_word, replace_words};
use super::pattern::COMMON;
use super::{Generator, Scope};
use crate::draft::{Draft, optional};

const PRAGMAS: &str = "#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
const LAST_STORE: &str = "columns[7 * items + item] = t;\n";
const SPIRV_PERCENT: usize = 6;

impl Generator {
    /// What the capitals in `common.txt` stand for. The ids mean the same in each of the index types.
    pub(super) fn common_bindings(&mut self) -> Vec<(&'static str, String)> {
        let kind = if self.percent(85) { "buffer" } else { self.pick(&["host", "host", "svm", "system"]) };
        let index = self.pick(&["int", "int", "uint", "uint", "size_t"]);
        let id = |d| match self.range.offset.get(d) {
            Some(1..) => format!("(get_global_id({d}) - get_global_offset({d}))"),
            _ => format!("get_global_id({d})"),
        };
        vec![
            ("KIND", kind.into()),
            ("BYTES", (4 * self.words()).to_string()),
            ("MEDIUM", self.medium.to_string()),
            ("INDEX", index.into()),
            ("ITEM", self.linear(id, "get_global_size")),
            ("ITEMS", self.product("get_global_size")),
            ("COLUMN", id(0)),
            ("ROW", id(1)),
            ("LID", self.linear(|d| format!("get_local_id({d})"), "get_local_size")),
            ("SIZE", self.product("get_local_size")),
            ("GROUP", self.linear(|d| format!("get_group_id({d})"), "get_num_groups")),
        ]
    }

    /// The linear form of an id that has a value in each dimension.
    fn linear(&self, id: impl Fn(usize) -> String, size: &str) -> String {
        let last = self.range.global.len() - 1;
        (0..last).rev().fold(id(last), |outer, d| format!("({outer}) * {size}({d}) + {}", id(d)))
    }

    fn product(&self, size: &str) -> String {
        (0..self.range.global.len()).map(|d| format!("{size}({d})")).collect::<Vec<_>>().join(" * ")
    }

    /// The common declarations that this text needs, in order.
    fn declarations(&mut self, text: &str) -> Vec<Sections> {
        let words = |text: &str| text.split(|c| !is_in_word(c)).map(String::from).collect::<Vec<_>>();
        let (mut named, mut needed) = (HashSet::<String>::from_iter(words(text)), Vec::new());
        for pattern in COMMON.iter().rev() {
            if pattern.head.split(' ').any(|name| named.contains(name)) {
                let sections = self.expand(pattern, &Scope::default());
                named.extend(words(&sections.mentions));
                named.extend(words(if sections.results.is_empty() { "" } else { LAST_STORE }));
                needed.insert(0, sections);
            }
        }
        needed
    }

    fn build_line(&mut self, options: &str) -> String {
        let is_modern = self.choice.has("modern") || self.range.has_short_groups() || self.percent(30);
        // A module from Clang 15 says nothing of short groups.
        let may_be_spirv = !self.choice.has("source") && !self.range.has_short_groups();
        let input = match may_be_spirv && self.percent(SPIRV_PERCENT) {
            true if self.choice.has("unoptimised") => "spirv-O0",
            true => self.pick(&["spirv-O0", "spirv-O1"]),
            false => "source",
        };
        let standard = if is_modern { "CL3.0" } else { "CL1.2" };
        format!("{input} -cl-std={standard}{options}")
    }

    pub(super) fn assemble(mut self, body: &str) -> Draft {
        let aimed = std::mem::take(&mut self.placed);
        let mentions: String = aimed.iter().map(|sections| sections.mentions.as_str()).collect();
        let counted = if self.counters > 0 { LAST_STORE } else { "" };
        let common = self.declarations(&format!("{body}{mentions}{counted}"));
        let all = || common.iter().chain(&aimed);
        let gather = |section: fn(&Sections) -> &str| all().map(section).collect::<String>();

        // The reducer cannot drop a declaration that is in use, since the oracle would refuse the rest.
        let file: String = all().map(|sections| optional(&sections.file, "")).collect();
        let mut opening: String = common.iter().map(|sections| optional(&sections.body, "")).collect();
        let mut closing = gather(|sections| &sections.results);
        for n in 0..self.counters {
            opening += &optional(&format!("uint i{n} = 0;\n"), "");
            if self.percent(60) {
                closing += &optional(&format!("t = t * 31 + i{n};\n"), "");
            }
        }
        if !closing.is_empty() {
            closing = format!("t = 0;\n{closing}{LAST_STORE}");
        }
        let has_sub_groups = self.choice.0.iter().any(|pattern| pattern.name().starts_with("sub-group"));
        let required = match has_sub_groups && self.percent(50) {
            true => crate::oracle::requirement(if self.percent(50) { 16 } else { 32 }),
            false => String::new(),
        };
        let names: Vec<_> = self.choice.0.iter().map(|pattern| pattern.name()).collect();
        let parameters: Vec<_> = all().flat_map(|sections| sections.parameters.clone()).collect();
        let build = self.build_line(&gather(|sections| &sections.options));
        let text = format!(
            "// patterns: {}\n// range: {}\n// build: {build}\n{}{PRAGMAS}{file}\
             {required}kernel void generated({}) {{\n{}{opening}{body}end:;\n{closing}}}\n",
            names.join(" "),
            self.range,
            gather(|sections| &sections.header),
            parameters.join(", "),
            gather(|sections| &sections.kernel),
        );
        Draft(replace_words(&text, |word| (word == "INPUT_WORDS").then(|| format!("{}u", self.words()))))
    }
}
