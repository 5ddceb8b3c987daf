//! Each file in `tests/files` is a program, with its expectations in comments:
//!
//! - `arguments: WORDS` go to Clang, `isa: sse42` or `neon` replaces AVX2, and `entry: initialiser` the kernel `k`;
//! - `rejected: TEXT` must be in the log of a failed build;
//! - `STAGE has: TEXT` and `STAGE lacks: TEXT` look at what that stage made.
//!
//! Any other directive is an error.

use std::fs;
use std::path::Path;

use bulkhead_protocol::code::Isa;
use bulkhead_protocol::job::*;
use bulkhead_testkit::{Directive, directives};

use crate::client::{Worker, generate, request, source};

fn is_known(Directive { key, value, .. }: &Directive) -> bool {
    match (&key[..], &value[..]) {
        (_, "") => false,
        ("arguments" | "rejected", _) | ("isa", "sse42" | "neon") | ("entry", "initialiser") => true,
        _ => matches!(key.split_once(' '), Some((_, "has" | "lacks"))),
    }
}

fn check(path: &Path, worker: &mut Worker) {
    let text = fs::read_to_string(path).unwrap();
    let is_ir = path.extension().is_some_and(|extension| extension == "ll");
    let found = directives(&text, if is_ir { ";" } else { "//" });
    assert_eq!(found.iter().find(|directive| !is_known(directive)), None, "an unknown directive");
    let directives: Vec<(&str, &str)> = found.iter().map(|it| (&it.key[..], &it.value[..])).collect();
    let all = |key: &'static str| directives.iter().filter(move |it| it.0 == key).map(|it| it.1);
    let job = match is_ir {
        true => Job::Link { modules: vec![Bitcode(text.clone().into())], output: ModuleKind::Executable },
        false => Job::Compile(source(&*text, all("arguments").next().unwrap_or_default())),
    };
    let mut built = worker.ask(&Request { listings: true, ..request(job) });
    if all("rejected").next().is_some() {
        assert!(
            directives.iter().all(|it| !it.0.contains(' ')),
            "a rejected program has no stages to look at"
        );
        let log = built.rejection();
        return all("rejected").for_each(|words| assert!(log.contains(words), "no {words:?} in:\n{log}"));
    }
    let mut listings = std::mem::take(&mut built.listings);
    let entry = all("entry").next().map_or(EntryPoint::Kernel("k".into()), |_| EntryPoint::Initialiser);
    let isa = all("isa").next().map_or(Isa::Avx2, |name| if name == "neon" { Isa::Neon } else { Isa::Sse42 });
    let generated = worker.ask(&Request { listings: true, ..request(generate(&built.module(), entry, isa)) });
    listings.extend(generated.listings);

    let mut checks = 0;
    for (key, words) in &directives {
        if let Some((stage, verb @ ("has" | "lacks"))) = key.split_once(' ') {
            let listing = listings.iter().find(|(name, _)| name == stage);
            let (_, listing) = listing.unwrap_or_else(|| panic!("no stage {stage}: {:?}", generated.reply));
            assert_eq!(listing.contains(words), verb == "has", "{key}: {words}\n{listing}");
            checks += 1;
        }
    }
    assert!(checks > 0, "the file expects nothing");
}

#[test]
fn every_file_meets_its_expectations() {
    let mut worker = Worker::start();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        check(&path, &mut worker);
    }
}

#[test]
fn a_misspelt_directive_is_unknown() {
    let found =
        directives("// load hass: x\n// isa: neo\n// Rejected: x\n// load has:\n// load has: x", "//");
    assert_eq!(Vec::from_iter(found.iter().map(is_known)), [false, false, false, false, true]);
}
