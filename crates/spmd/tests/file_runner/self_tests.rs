//! Shows that file tests can fail: each kind of directive is given something false.

use std::{fs, process};

use bulkhead_testkit::is_on_gpu;
use libtest_mimic::Trial;

use crate::file::TestFile;
use crate::formula::{Formula, Scope};
use crate::tokens::Tokens;
use crate::{Result, check_code, check_switch, check_widths};

const KERNEL: &str = "kernel void k(global int *out) { out[get_global_id(0)] = get_global_id(0); }";
const RUN: &str = "// run: global=4 out=int[4] => out=[0,1,2,3]";

/// Directives, and a part of the error that they must draw.
const FALSE_FILES: [(&str, &str, &str); 16] = [
    ("unknown_directive", "RUN\n// hass: store", "unknown directive `hass:`"),
    ("no_run", "// has: store", "has no `// run:`"),
    ("no_result", "// run: global=4 out=int[4] => out=any", "states no result"),
    ("short_list", "// run: global=4 out=int[4] => out=[0,1,2]", "3 values for 4 elements"),
    ("inexact_float", "// run: global=4 out=float[4] => out=((1 << 24) + i)", "no float is exactly 16777217"),
    ("wrong_value", "// run: global=4 out=int[4] => out=[0,1,2,4]", "out[3] is 3, not 4"),
    ("second_run", "RUN\n// run: global=3 out=int[4] => out=(i)", "out[3] is 0, not 3"),
    ("wrong_width", "RUN\n// fixed width: 1", "does not have width 1"),
    ("bad_setting", "RUN\n// has: store\n// settings: BULKHEAD_WIDTH=3", "BULKHEAD_WIDTH"),
    ("has", "RUN\n// has: fdiv", "no line has `fdiv`"),
    ("lacks", "RUN\n// lacks: ret void", "have `ret void`, not 0"),
    ("summary", "RUN\n// summary: barriers", "the summary lacks"),
    ("tallies", "RUN\n// tallies: [0]", "the tallies are []"),
    ("remark_on_another_line", "RUN\n// expect: contiguous store", "line 2 has no remark"),
    ("unknown_optimisation", "RUN\n// applies: chairs", "unknown optimisation"),
    ("idle_optimisation", "RUN\n// applies: tables", "tables does not fire"),
];

pub fn trials() -> Vec<Trial> {
    let refusal = |(name, directives, error): (&'static str, &'static str, &'static str)| {
        Trial::test(format!("a_false_file_fails::{name}"), move || match check(name, directives) {
            Err(why) if why.contains(error) => Ok(()),
            outcome => Err(format!("expected an error with `{error}`, but got {outcome:?}").into()),
        })
    };
    let refusals = FALSE_FILES.into_iter().filter(|_| !is_on_gpu()).map(refusal);
    refusals.chain([Trial::test("formulas_follow_c", || Ok(formulas_follow_c()?))]).collect()
}

fn check(name: &str, directives: &str) -> Result {
    let path = std::env::temp_dir().join(format!("bulkhead-{}-{name}.cl", process::id()));
    fs::write(&path, format!("{}\n{KERNEL}", directives.replace("RUN", RUN)))
        .map_err(|error| error.to_string())?;
    let outcome = TestFile::read(&path).and_then(|file| {
        check_widths(&file, bulkhead_testkit::known_isas()[0].0)?;
        check_code(&file)?;
        file.applies.iter().try_for_each(|optimisation| check_switch(&file, *optimisation))
    });
    _ = fs::remove_file(&path);
    outcome
}

fn formulas_follow_c() -> Result {
    for (text, expected) in [
        ("(1 + 2 * 3 << 1 | 1)", 15),
        ("(7 - 2 - 1 == 4 ? -7 / 2 : 1 / 0)", -3),
        ("(0 && 1 / 0 || ~0 < 0)", 1),
        ("(uint(-1) - int(0x80000000))", 0x1_7fff_ffff),
        ("sum(j, 4, fold(k, j, s, 1, s * 2 + k))", 1 + 2 + 5 + 12),
    ] {
        assert_eq!(
            Scope::default().evaluate(&Formula::parse_operand(&mut Tokens(text))?)?,
            expected,
            "{text}"
        );
    }
    Ok(())
}
