use super::*;

#[track_caller]
fn check(text: &str, arguments: &[&str]) {
    let options = Options::for_compile(text.as_bytes()).unwrap();
    assert_eq!(
        options.arguments.iter().map(|word| str::from_utf8(word).unwrap()).collect::<Vec<_>>(),
        arguments
    );
}

#[track_caller]
fn check_refused(outcome: Result<Options, Error>, named: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind == ErrorKind::InvalidOptions && error.log.contains(named), "{error:?}");
}

#[test]
fn values_may_be_joined_or_separate() {
    check("-DA -D B=2\n\t-I. -I  inc -UA \0", &["-D", "A", "-D", "B=2", "-I", ".", "-I", "inc", "-U", "A"]);
    check("-D XM2S(x)=#x -w", &["-D", "XM2S(x)=#x", "-w"]);
}

#[test]
fn quotes_group_and_go() {
    check(
        r#"-I"/a b" -I "c d" "-Ie f" -I'g h' -I i\ j"#,
        &["-I", "/a b", "-I", "c d", "-I", "e f", "-I", "g h", "-I", "i j"],
    );
    check(
        r#"-DT="unsigned int" -DU='long long' -DE="""#,
        &["-D", "T=unsigned int", "-D", "U=long long", "-D", "E="],
    );
    check(
        r#"-DS=\"a\n\" -DT="\"b c\"" -DU='"d e"'"#,
        &["-D", r#"S="a\n""#, "-D", r#"T="b c""#, "-D", r#"U="d e""#],
    );
}

#[test]
fn character_constants_and_apostrophes_stay() {
    check(
        r"-DA='x' -DB=' ' -DC='\n' -DD='\''",
        &["-D", "A='x'", "-D", "B=' '", "-D", r"C='\n'", "-D", r"D='\''"],
    );
    check("-I/o'neil -I/o'hara", &["-I", "/o'neil", "-I", "/o'hara"]);
}

#[test]
fn an_empty_value_does_not_swallow_the_next_option() {
    check(r#"-I "" -DA "" -w"#, &["-I", "", "-D", "A", "-w"]);
}

#[test]
fn nvidias_options_become_attributes() {
    let expected = ["cl-nv-verbose", "cl-nv-maxrregcount=32", "cl-nv-opt-level=1"]
        .map(|it| ["-default-function-attr", it]);
    check("-cl-nv-verbose -cl-nv-maxrregcount=32 -cl-nv-opt-level 1", expected.as_flattened());
}

#[test]
fn other_vendors_hints_are_dropped() {
    check(
        "-cl-nv-arch=sm_20 -cl-nv-maxrregcount=many -cl-nv-opt-level -O3 -fno-bin-llvmir -s k.cl -x spir -spir-std=1.2",
        &[],
    );
    check("-cl-std=2.0 -cl-std=clc++", &["-cl-std=CL2.0", "-cl-std=CLC++"]);
}

#[test]
fn what_is_unknown_is_named() {
    for option in [
        "-cl-fast",
        "-cl-std=CL9.9",
        "-load",
        "-Wl,-z",
        "-fplugin=x",
        "stray",
        "-x c",
        "-D",
        "-create-library",
    ] {
        check_refused(Options::for_compile(format!("-w {option}").as_bytes()), &format!("'{option}'"));
    }
    check_refused(Options::for_compile(b"-I\"open"), "quote");
}

#[test]
fn link_options_follow_the_specification() {
    let options = Options::for_link(b"-create-library -enable-link-options -cl-no-signed-zeroes").unwrap();
    assert!(options.create_library);
    check_refused(Options::for_link(b"-enable-link-options"), "-create-library");
}
