//! Every kind of fault at every stage, under builds from many threads. `STORM_BUILDS` makes the run longer.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, thread};

use bulkhead_builder::Builder;
use bulkhead_testkit::{Device, in_child};

use crate::support::*;

const THREADS: usize = 8;
const CAUSES: [&str; 5] = ["crash", "hang", "time", "memory", "garbage"];

/// The stages that a build from source goes through, as the compiler lists them.
fn stages(home: &Home) -> Vec<String> {
    let mut settings = home.settings(&[]);
    settings.listings = true;
    let builder = Builder::new(settings);
    let built = build_affine(&builder, 3);
    let listings = generate(&builder, &built).unwrap().listings.into_iter().chain(built.listings);
    listings.map(|listing| listing.stage).collect()
}

#[test]
fn faults_at_every_stage_leave_right_results_and_no_litter() {
    let home = Home::new();
    let stages = stages(&home);
    // About one job in three is told to fail, in a stage that it may not have.
    let rules = stages
        .iter()
        .flat_map(|stage| CAUSES.map(|cause| format!("{cause}@{stage},one-in={}", stages.len() * 12)));
    let variables = [
        ("BULKHEAD_INJECT_FAULT", &rules.collect::<Vec<_>>().join(";")[..]),
        ("BULKHEAD_CACHE_DIR", &home.text("cache")),
        ("BULKHEAD_STRICT", "0"),
        ("BULKHEAD_LIMIT_TIME", "1s"),
        ("BULKHEAD_LIMIT_WALL_TIME", "4s"),
        ("BULKHEAD_LIMIT_MEMORY", "200M"),
    ];
    in_child(&variables, storm);
}

fn storm() {
    let builds = env::var("STORM_BUILDS").map_or(64, |builds| builds.parse().unwrap());
    let descriptors = || files_in(Path::new("/proc/self/fd")).len();
    let before = descriptors();
    let [next, clean, fallen, refused] = [const { AtomicU32::new(0) }; 4];
    let work = || {
        let device = Device::open();
        for scale in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|scale| *scale < builds)
        {
            let program = device.build(AFFINE, &format!("-DSCALE={scale}"));
            let tally = match program
                .and_then(|program| run_affine(&device, &program, scale).map(|()| program.log()))
            {
                Ok(log) if log.is_empty() => &clean,
                Ok(_) => &fallen,
                Err(error) => {
                    assert_mentions(&error.log, &["error: ", "the compiler"]);
                    &refused
                }
            };
            tally.fetch_add(1, Relaxed);
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    println!("{builds} builds: {clean:?} clean, {fallen:?} fell back, {refused:?} refused");
    assert!(clean.into_inner() > 0 && fallen.into_inner() > 0);

    let workers = children();
    assert!(workers.len() <= THREADS && workers.iter().all(|id| process_status(*id).unwrap().0 != 'Z'));
    assert!(descriptors() <= before + 3 * workers.len());
    let cache = PathBuf::from(env::var_os("BULKHEAD_CACHE_DIR").unwrap());
    let files = [files_in(&cache.join("kernels")), files_in(&cache.join("reports"))].concat();
    assert!(files.iter().all(|path| path.extension().is_none_or(|extension| extension == "report")));
}
