//! The report file. Users store these, so a change needs a new version.
//!
//! Version 2 adds a unit's `capabilities`, and gives facts for each pointer where version 1 has them for all.

use std::sync::Arc;
use std::time::Duration;

use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::check::Level;
use bulkhead_protocol::code::Processor;
use bulkhead_protocol::job::{EntryPoint, ModuleKind, SourceBounds};
use bulkhead_protocol::tuning::{Optimisations, Tuning};
use bulkhead_settings::BuildLimits;
use bulkhead_settings::names::{isa_name, parse_isa, parse_rung, rung_name};

use super::{Report, Symptom};
use crate::fields::{Parsed, Reader, Writer};
use crate::input::{Form, Origin, Unit};
use crate::target::Target;
use crate::variant_fields::{
    read_constants, read_entry, read_variant, write_constants, write_entry, write_facts,
};
use crate::{Binary, Error, ErrorKind};

const TITLE: &str = "Bulkhead crash report, version ";
/// The last is written.
const VERSIONS: [&str; 2] = ["1\n", "2\n"];
/// These stand among the promises, as the tuning does. A reader passes over the words there that it does not know.
const CHECKED: &str = "checked";
const CHECKED_FOR_ALL: &str = "checked-all";
const AUDITED: &str = "audited";
const FORMS: [(&str, Form); 3] =
    [("source", Form::Source), ("spir-v", Form::SpirV), ("binary", Form::Binary)];
const OUTPUTS: [(&str, ModuleKind); 3] = [
    ("object", ModuleKind::Object),
    ("library", ModuleKind::Library),
    ("executable", ModuleKind::Executable),
];

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: T) -> &'static str {
    names.iter().find(|known| known.1 == value).map_or("unknown", |known| known.0)
}

fn value_of<T: Copy>(names: &[(&str, T)], name: &[u8]) -> Option<T> {
    names.iter().find(|known| known.0.as_bytes() == name).map(|known| known.1)
}

impl Report {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = Writer([TITLE, VERSIONS[VERSIONS.len() - 1]].concat().into());
        file.bytes("summary", &self.symptom.summary);
        file.bytes("cause", &self.symptom.cause);
        file.bytes("stage", &self.symptom.stage);
        file.bytes("backtrace", &self.symptom.detail);
        file.bytes("versions", &self.versions);
        let BuildLimits { cpu_time, wall_time, memory_bytes, source_bytes, bounds } = self.limits;
        file.words(
            "limits",
            [cpu_time.as_millis(), wall_time.as_millis(), memory_bytes.into(), source_bytes.into()],
        );
        file.words("source-bounds", [bounds.include_depth, bounds.nesting, bounds.tokens]);
        file.bytes("injected", &self.injected);
        file.bytes("output", name_of(&OUTPUTS, self.output));
        self.target.iter().for_each(|target| write_target(&mut file, target));
        self.origin.link_options.iter().for_each(|options| file.bytes("link-options", options));
        self.origin.units.iter().for_each(|unit| write_unit(&mut file, unit));
        self.executable.iter().for_each(|executable| file.bytes("executable", executable.export()));
        file.bytes("end", "");
        file.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let invalid = |why: &str| Error::new(ErrorKind::Rejected, why);
        let rest =
            bytes.strip_prefix(TITLE.as_bytes()).ok_or_else(|| invalid("this is not a crash report"))?;
        let rest = VERSIONS
            .iter()
            .find_map(|version| rest.strip_prefix(version.as_bytes()))
            .ok_or_else(|| invalid("a later release made this report"))?;
        read_report(&mut Reader(rest))
            .map_err(|field| invalid(&format!("the report is damaged before the end of its field '{field}'")))
    }
}

fn read_report(file: &mut Reader<'_>) -> Parsed<Report> {
    let (summary, cause) = (file.text("summary")?, file.text("cause")?);
    let symptom = Symptom { summary, cause, stage: file.text("stage")?, detail: file.text("backtrace")? };
    let versions = file.text("versions")?;
    let [cpu_time, wall_time, memory_bytes, source_bytes] = file.words("limits")?.ok_or("limits")?;
    let (cpu_time, wall_time) = (Duration::from_millis(cpu_time), Duration::from_millis(wall_time));
    let [include_depth, nesting, tokens] = file.words("source-bounds")?.ok_or("source-bounds")?;
    let bounds = SourceBounds { include_depth, nesting, tokens };
    let limits = BuildLimits { cpu_time, wall_time, memory_bytes, source_bytes, bounds };
    let injected = file.text("injected")?;
    let output = file.named("output", |name| value_of(&OUTPUTS, name.as_bytes()))?;
    let target = read_target(file)?;
    let mut origin = Origin { link_options: file.optional("link-options").map(Vec::from), units: Vec::new() };
    while let Some(form) = file.optional("unit") {
        origin.units.push(Arc::new(read_unit(file, value_of(&FORMS, form).ok_or("unit")?)?));
    }
    let executable = file.optional("executable").map(Binary::import).transpose().map_err(|_| "executable")?;
    file.bytes("end")?;
    Ok(Report { symptom, versions, origin, output, target, executable, limits, injected })
}

fn write_unit(file: &mut Writer, unit: &Unit) {
    file.bytes("unit", name_of(&FORMS, unit.form));
    file.bytes("options", &unit.options);
    file.bytes("directory", &unit.directory);
    file.words("capabilities", unit.capabilities.names());
    write_constants(file, &unit.constants);
    file.bytes("content", &unit.bytes);
    let headers = unit.headers.iter().map(|(name, text)| ("header", name.as_bytes(), text));
    for (kind, name, text) in
        headers.chain(unit.disk.iter().flatten().map(|(path, text)| ("file", &path[..], text)))
    {
        file.bytes(kind, name);
        file.bytes("content", text);
    }
}

fn read_unit(file: &mut Reader<'_>, form: Form) -> Parsed<Unit> {
    let (options, directory) = (file.bytes("options")?, file.bytes("directory")?);
    let names = String::from_utf8_lossy(file.optional("capabilities").unwrap_or_default());
    let capabilities = Capabilities::from_names(&Vec::from_iter(names.split(' ')));
    let (constants, bytes) = (read_constants(file)?, file.bytes("content")?);
    let mut unit = Unit {
        form,
        options,
        directory,
        constants,
        capabilities,
        bytes,
        disk: Some(Vec::new()),
        ..Unit::default()
    };
    while let Some(name) = file.optional("header") {
        unit.headers.push((String::from_utf8_lossy(name).into_owned(), file.bytes("content")?));
    }
    while let Some(path) = file.optional("file") {
        unit.disk.get_or_insert_default().push((path.to_vec(), file.bytes("content")?));
    }
    Ok(unit)
}

fn write_target(file: &mut Writer, target: &Target) {
    write_entry(file, &target.entry);
    match target.processor {
        Processor::Cpu(isa) => file.bytes("isa", isa_name(isa)),
        Processor::Gpu(capability) => file.bytes("isa", format!("sm_{capability}")),
    }
    file.bytes("rung", rung_name(target.rung));
    let Tuning { disabled, width, parts, plan_for, audit } = target.tuning;
    let words = [
        matches!(target.entry, EntryPoint::Checked(_, Level::Basic)).then(|| CHECKED.into()),
        matches!(target.entry, EntryPoint::Checked(_, Level::All)).then(|| CHECKED_FOR_ALL.into()),
        audit.then(|| AUDITED.into()),
        width.map(|width| format!("width={width}")),
        parts.map(|parts| format!("parts={parts}")),
        plan_for.map(|isa| format!("plan-for={}", isa_name(isa))),
    ];
    let disabled = disabled.iter().map(|optimisation| format!("no-{}", optimisation.name()));
    write_facts(file, &target.variant, &Vec::from_iter(words.into_iter().flatten().chain(disabled)));
}

fn read_tuning(words: &[&str]) -> Tuning {
    let after = |prefix: &'static str| words.iter().filter_map(move |word| word.strip_prefix(prefix));
    let count = |prefix, choices: &[u32]| {
        after(prefix).find_map(|number| number.parse().ok()).filter(|number| choices.contains(number))
    };
    Tuning {
        disabled: after("no-").filter_map(Optimisations::parse).flat_map(Optimisations::iter).collect(),
        width: count("width=", &Tuning::WIDTHS),
        parts: count("parts=", &Tuning::PARTS),
        plan_for: after("plan-for=").find_map(parse_isa),
        audit: words.contains(&AUDITED),
    }
}

fn parse_processor(name: &str) -> Option<Processor> {
    parse_isa(name).map(Processor::Cpu).or_else(|| name.strip_prefix("sm_")?.parse().ok().map(Processor::Gpu))
}

fn read_target(file: &mut Reader<'_>) -> Parsed<Option<Target>> {
    let Some(entry) = read_entry(file) else { return Ok(None) };
    let (processor, rung) = (file.named("isa", parse_processor)?, file.named("rung", parse_rung)?);
    let promised = Reader(file.0).text("promises")?;
    let words: Vec<&str> = promised.split(' ').collect();
    let entry = match entry {
        EntryPoint::Kernel(name) if words.contains(&CHECKED) => EntryPoint::Checked(name, Level::Basic),
        EntryPoint::Kernel(name) if words.contains(&CHECKED_FOR_ALL) => EntryPoint::Checked(name, Level::All),
        entry => entry,
    };
    Ok(Some(Target { entry, processor, variant: read_variant(file)?, rung, tuning: read_tuning(&words) }))
}
