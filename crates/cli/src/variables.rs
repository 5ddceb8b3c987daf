//! Finds variables that look like the driver's settings and are none, such as `BULKHEAD_THREAD`.

use std::env;

use bulkhead_settings::Settings;

const PREFIX: &str = "BULKHEAD_";
/// A name that takes more edits than this is not offered in place of another.
const MOST_EDITS: usize = 2;

/// One line for each.
pub fn unknown() -> Vec<String> {
    let known = Settings::variables();
    let names = env::vars_os().filter(|(_, value)| !value.is_empty());
    let mut lines: Vec<String> = names.filter_map(|(name, _)| complaint(name.to_str()?, &known)).collect();
    lines.sort();
    lines
}

fn complaint(name: &str, known: &[String]) -> Option<String> {
    if known.iter().any(|own| own == name) {
        return None;
    }
    let capitals = name.to_ascii_uppercase();
    let ours = || known.iter().filter(|own| own.starts_with(PREFIX));
    let edits = |own: &&String| strsim::damerau_levenshtein(own, &capitals);
    let nearest = ours().min_by_key(edits).filter(|own| edits(own) <= MOST_EDITS);
    let stem = capitals.strip_prefix(PREFIX);
    // As with BULKHEAD_NUM_THREADS and BULKHEAD_CACHE_DIRECTORY.
    let within = || ours().filter(|own| stem.is_some_and(|stem| stem.contains(&own[PREFIX.len()..])));
    match nearest.or_else(|| within().max_by_key(|own| own.len())) {
        Some(meant) => Some(format!("{} is not a setting (did you mean {meant}?)", name.escape_debug())),
        None => stem.map(|_| format!("{} is not a setting", name.escape_debug())),
    }
}
