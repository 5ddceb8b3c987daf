//! Finds a set of optimisations to switch off, of which none can be spared.

use bulkhead_protocol::tuning::{Optimisation, Optimisations};

/// The outcome has to be bad with nothing off, and good with `all` off.
///
/// Later optimisations are preferred: `vectorise` would also hide a fault in `tables`, but says less about it.
pub fn minimal<E>(
    all: Optimisations,
    mut is_good: impl FnMut(Optimisations) -> Result<bool, E>,
) -> Result<Optimisations, E> {
    let mut suspects: Vec<Optimisation> = all.iter().collect();
    suspects.reverse();
    let mut needed = Optimisations::default();
    while !suspects.is_empty() && !is_good(needed)? {
        // With the first `bad` suspects off too it is bad, and with the first `good` it is good.
        let (mut bad, mut good) = (0, suspects.len());
        while good - bad > 1 {
            let middle = bad.midpoint(good);
            match is_good(needed.union(suspects[..middle].iter().copied().collect()))? {
                true => good = middle,
                false => bad = middle,
            }
        }
        needed = needed.with(suspects[bad]);
        suspects.truncate(bad);
    }
    // Switching one off can also expose a fault, and then the halving may have kept more than it had to.
    'again: loop {
        for member in needed.iter() {
            let rest = needed.iter().filter(|other| *other != member).collect();
            if is_good(rest)? {
                needed = rest;
                continue 'again;
            }
        }
        return Ok(needed);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::hash::{DefaultHasher, Hash, Hasher};

    use super::*;

    /// The answer, and how many different sets were tried.
    fn search(is_good: impl Fn(Optimisations) -> bool) -> (Optimisations, usize) {
        let mut tried = HashSet::new();
        let found = minimal(Optimisations::ALL, |set| {
            tried.insert(set);
            Ok::<_, ()>(is_good(set))
        });
        (found.unwrap(), tried.len())
    }

    #[test]
    fn any_one_or_two_are_found_in_few_runs() {
        for (one, other) in
            Optimisation::ALL.iter().flat_map(|one| Optimisation::ALL.iter().map(move |it| (*one, *it)))
        {
            let (found, runs) = search(|set| set.contains(one) && set.contains(other));
            assert_eq!(found, Optimisations::from_iter([one, other]));
            assert!(runs <= if one == other { 8 } else { 16 }, "{runs} runs for {found}");
        }
    }

    #[test]
    fn the_later_of_two_cures_is_named() {
        let (found, _) =
            search(|set| set.contains(Optimisation::Vectorise) || set.contains(Optimisation::Tables));
        assert_eq!(found.to_string(), "tables");
    }

    #[test]
    fn whatever_the_outcomes_the_answer_is_good_and_has_none_to_spare() {
        for seed in 0..200 {
            let is_good = |set: Optimisations| {
                let mut hasher = DefaultHasher::new();
                (seed, set).hash(&mut hasher);
                set == Optimisations::ALL || !set.is_empty() && hasher.finish().is_multiple_of(3)
            };
            let (found, _) = search(is_good);
            assert!(is_good(found));
            assert!(!found.iter().any(|member| is_good(found.iter().filter(|it| *it != member).collect())));
        }
    }
}
