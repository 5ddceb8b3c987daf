use std::path::Path;
use std::time::Duration;

use bulkhead_settings::Settings;
use bulkhead_settings::log::Topic;
use bulkhead_testkit::{Device, output_of};

use crate::support::*;

fn read(variables: &[(&str, &str)]) -> Settings {
    Settings::read(|name| {
        variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1.into())
    })
}

#[test]
fn pocls_variables_count_when_ours_are_unset() {
    let pocl =
        [("POCL_KERNEL_CACHE", "0"), ("POCL_DEBUG", "llvm"), ("POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", "1")];
    let ours = [("BULKHEAD_CACHE", "1"), ("BULKHEAD_LOG", "0"), ("BULKHEAD_KEEP_TEMPS", "0")];
    let switches =
        |settings: Settings| (settings.cache, settings.log.wants(Topic::Compile), settings.keep_temps);
    assert_eq!(switches(read(&pocl)), (false, true, true));
    assert_eq!(switches(read(&[pocl, ours].concat())), (true, false, false));
}

#[test]
fn the_cache_follows_the_xdg_rules() {
    let directory = |xdg| read(&[("HOME", "/h"), ("XDG_CACHE_HOME", xdg)]).cache_directory.unwrap();
    assert_eq!(
        ["/x", "", "x"].map(directory),
        ["/x/bulkhead", "/h/.cache/bulkhead", "/h/.cache/bulkhead"].map(Path::new)
    );
    let homeless = read(&[("TMPDIR", "/t")]).cache_directory.unwrap();
    assert_eq!(homeless, Path::new(&format!("/t/bulkhead-cache-{}", bulkhead_os::process::user())));
}

#[test]
fn nonsense_is_named_and_ignored() {
    for value in ["soon", "0", "-1", "99999999999999999999", "18446744073709551615s"] {
        let settings = read(&[("BULKHEAD_LIMIT_TIME", value)]);
        assert_eq!(settings.limits.cpu_time, Duration::from_secs(30));
        assert_mentions(&settings.complaints[0], &["BULKHEAD_LIMIT_TIME", value]);
    }
}

#[test]
fn the_driver_prints_only_what_is_asked_for() {
    let body = || check_affine(&Device::open(), 3);
    output_of(&[], body, |printed| assert_eq!(printed.stderr + &printed.stdout, ""));
    output_of(&[("BULKHEAD_LOG", "compile")], body, |printed| {
        assert_mentions(
            &printed.stderr,
            &["bulkhead: compile: build (", "bulkhead: compile: kernel k: width"],
        );
    });
}
