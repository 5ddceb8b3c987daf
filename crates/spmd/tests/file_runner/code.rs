//! Checks the shape of the code that is made for a file's first run. The processor need not be able to run it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{array, env};

use bulkhead_builder::{Builder, Generated, Source};
use bulkhead_protocol::code::{LARGE_RANGE, LONG_EXTENT, MANY_GROUPS, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_settings::Settings;
use bulkhead_settings::names::parse_isa;
use bulkhead_testkit::built_file;

use crate::Result;
use crate::file::{Expectation, TestFile};
use crate::run::{Argument, Run};
use crate::runner::Variables;

/// The stage that leaves the vectoriser's finished IR.
const IR_STAGE: &str = "polish";
/// The stage that `bulkhead explain` shows.
const REMARKS_STAGE: &str = "explain";

pub fn check(file: &TestFile) -> Result {
    let made = generate(file, "")?;
    let (summary, ir) = (&made.code.summary, listing(&made, IR_STAGE)?);
    let is_code =
        |line: &&str| !["declare", "attributes", ";", "!"].iter().any(|lead| line.starts_with(lead));
    let code = Vec::from_iter(ir.lines().filter(is_code));
    let lines_with = |text: &str| code.iter().filter(|line| line.contains(text)).count();
    // Without line tables, remarks have no lines.
    let wants_remarks = file.expectations.iter().any(|it| matches!(it, Expectation::Remark(..)));
    let remarks = if wants_remarks { listing(&generate(file, "-g")?, REMARKS_STAGE)? } else { String::new() };

    let complaint = |expectation: &Expectation| match expectation {
        Expectation::Has(text) => (lines_with(text) == 0).then(|| format!("no line has `{text}`")),
        Expectation::Count(count, text) => (lines_with(text) != *count)
            .then(|| format!("{} lines have `{text}`, not {count}", lines_with(text))),
        Expectation::Summary(text) => {
            (!summary.contains(text)).then(|| format!("the summary lacks `{text}`"))
        }
        Expectation::Tallies(list) => {
            let tallies = format!("{:?}", Vec::from_iter(made.code.tallies.iter().map(|tally| tally.slot)));
            (tallies != *list).then(|| format!("the tallies are {tallies}, not {list}"))
        }
        Expectation::Remark(line, text) => (!remarks.contains(&format!("program.cl:{line}: {text}")))
            .then(|| format!("line {line} has no remark `{text}`")),
    };
    match Vec::from_iter(file.expectations.iter().filter_map(complaint)) {
        complaints if complaints.is_empty() => Ok(()),
        complaints => Err(format!("{}\n\n{summary}\n{remarks}\n{}", complaints.join("\n"), code.join("\n"))),
    }
}

fn listing(made: &Generated, stage: &str) -> Result<String> {
    let listing = made.listings.iter().rfind(|listing| listing.stage == stage);
    listing.map(|listing| listing.text.clone()).ok_or_else(|| format!("there is no listing of `{stage}`"))
}

fn generate(file: &TestFile, more_options: &str) -> Result<Generated> {
    let (builder, options) = (builder(&file.settings)?, format!("{} {more_options}", file.options));
    let source = Source::new(file.source.as_bytes());
    let built = builder.build(source, options.as_bytes()).map_err(|error| error.to_string())?;
    let (entry, isa) =
        (EntryPoint::Kernel(file.kernel.clone()), parse_isa(file.target).expect("a known target"));
    builder.generate(&built.binary, &entry, isa, &variant(&file.runs[0])).map_err(|error| error.to_string())
}

/// One for each set of variables, so that its workers serve many files.
fn builder(variables: &Variables) -> Result<Arc<Builder>> {
    static BUILDERS: Mutex<BTreeMap<Variables, Arc<Builder>>> = Mutex::new(BTreeMap::new());
    let mut settings =
        Settings::read(|name| variables.get(name).map(Into::into).or_else(|| env::var_os(name)));
    if let Some(complaint) = settings.complaints.pop() {
        return Err(complaint);
    }
    settings.compiler.get_or_insert_with(|| built_file("bulkhead-compiler"));
    (settings.listings, settings.cache) = (true, false);
    let mut builders = BUILDERS.lock().unwrap();
    Ok(Arc::clone(builders.entry(variables.clone()).or_insert_with(|| Builder::new(settings).into())))
}

/// The facts of a run, as the CPU device would find them with one thread.
fn variant(run: &Run) -> Variant {
    let padded =
        |sizes: &[usize]| array::from_fn::<_, 3, _>(|axis| sizes.get(axis).map_or(1, |size| *size as u32));
    let is_uniform = run.global.iter().zip(&run.local).all(|(global, local)| global % local == 0);
    let mut pointers = PointerFacts::ALL;
    for (slot, (_, argument)) in (0..).zip(&run.arguments) {
        let is_alias = |other: &Argument| matches!(other, Argument::Alias(of) if *of == slot as usize);
        if matches!(argument, Argument::Alias(_)) || run.arguments.iter().any(|(_, other)| is_alias(other)) {
            pointers.apart.remove(slot);
        }
    }
    Variant {
        local_size: (!run.local.is_empty() && is_uniform).then(|| padded(&run.local)),
        zero_offset: run.offset.iter().all(|offset| *offset == 0),
        narrow_ids: run.offset.iter().all(|offset| *offset < 1 << 30),
        pointers,
        extents: Some(padded(&run.global).map(|size| size.min(LONG_EXTENT).next_power_of_two())),
        groups: (!run.local.is_empty()).then(|| {
            let [global, local] = [&run.global, &run.local].map(|size| padded(size));
            [0, 1, 2].map(|axis| (global[axis] / local[axis]).min(MANY_GROUPS).next_power_of_two())
        }),
        is_large: run.global.iter().product::<usize>() as u64 >= LARGE_RANGE,
        ..Variant::default()
    }
}
