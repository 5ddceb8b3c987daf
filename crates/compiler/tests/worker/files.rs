//! Each file in `tests/files` is a program, with its expectations in comments:
//!
//! - `arguments: WORDS` go to Clang, `isa: sse42` or `neon` replaces AVX2, and `entry: initialiser` the kernel `k`;
//! - `rejected: TEXT` must be in the log of a failed build;
//! - `STAGE has: TEXT` and `STAGE lacks: TEXT` look at what that stage made.

use std::fs;
use std::path::Path;

use bulkhead_protocol::code::Isa;
use bulkhead_protocol::job::*;

use crate::client::{Worker, generate, request, source};

fn check(path: &Path, worker: &mut Worker) {
    let text = fs::read_to_string(path).unwrap();
    let comments = text.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("; ")));
    let directives: Vec<(&str, &str)> = comments.filter_map(|comment| comment.split_once(": ")).collect();
    let all = |key: &'static str| directives.iter().filter(move |it| it.0 == key).map(|it| it.1);
    let job = match path.extension().and_then(|extension| extension.to_str()) {
        Some("ll") => {
            Job::Link { modules: vec![Bitcode(text.clone().into())], output: ModuleKind::Executable }
        }
        _ => Job::Compile(source(&*text, all("arguments").next().unwrap_or_default())),
    };
    let mut built = worker.ask(&Request { listings: true, ..request(job) });
    if all("rejected").next().is_some() {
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
