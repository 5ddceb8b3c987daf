use std::process::Command;
use std::{env, fs, process};

use super::*;

/// Uses every kind of section and link.
const SOURCE: &str = r#"
    extern int outside;
    double fma(double, double, double);
    static int zeroed[2000], counter = 40;
    static const char *const names[] = {"zero", "one", "two"};
    int __bh_entry(int i) {
        zeroed[i] += ++counter;
        return zeroed[i] + names[i][0] + outside + (int)fma(i, 10, 0.5);
    }"#;

fn compile(test: &str) -> Vec<u8> {
    let file = env::temp_dir().join(format!("bulkhead-loader-{}-{test}.o", process::id()));
    let source = file.with_extension("c");
    fs::write(&source, SOURCE).unwrap();
    let options = ["-c", "-g", "-fPIC", "-fno-builtin", "-fno-stack-protector", "-o"];
    let compiler = env::var_os("TESTKIT_CC").unwrap_or("cc".into());
    assert!(Command::new(compiler).args(options).args([&file, &source]).status().unwrap().success());
    fs::remove_file(source).unwrap();
    let object = fs::read(&file).unwrap();
    fs::remove_file(file).unwrap();
    object
}

fn load(object: &[u8]) -> Result<Image, Error> {
    static OUTSIDE: i32 = 1000;
    let outside = std::ptr::from_ref(&OUTSIDE).addr();
    Image::load(object, &|name| if name == "outside" { Some(outside) } else { imports::find(name) }, None)
}

#[test]
fn an_object_runs_from_pages_that_cannot_be_written() {
    let image = load(&compile("runs")).unwrap();
    // SAFETY: that is the function's type.
    let entry = unsafe { std::mem::transmute::<usize, extern "C" fn(i32) -> i32>(image.entry) };
    assert_eq!(entry(1), 41 + i32::from(b'o') + 1000 + 10);
    assert_eq!(entry(1), 41 + 42 + i32::from(b'o') + 1000 + 10);

    let holds_entry = |line: &&str| {
        let mut bounds = line.split([' ', '-']).map(|number| usize::from_str_radix(number, 16).unwrap());
        (bounds.next().unwrap()..bounds.next().unwrap()).contains(&image.entry)
    };
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    assert_eq!(maps.lines().find(holds_entry).unwrap().split(' ').nth(1), Some("r-xp"));
}

#[test]
fn an_unknown_symbol_is_named() {
    let error = Image::load(&compile("unknown"), &imports::find, None).err().unwrap();
    assert_eq!(error.to_string(), "undefined symbol outside");
}

#[test]
fn damage_never_panics() {
    let object = compile("damage");
    assert!((0..object.len()).all(|length| load(&object[..length]).is_err()));
    let mut refused = 0;
    for (index, flipped) in (0..object.len()).flat_map(|index| [(index, 0x01), (index, 0xff)]) {
        let mut damaged = object.clone();
        damaged[index] ^= flipped;
        refused += usize::from(load(&damaged).is_err());
    }
    assert!(refused > 100);
}
