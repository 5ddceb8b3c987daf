//! Seeded damage to everything that this crate parses. `FUZZ_ROUNDS` makes the run longer.

use bulkhead_protocol::code::{KernelCode, Schedule, Variant};
use bulkhead_protocol::job::{Bitcode, FileUse, Module, ModuleKind, Reply};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature, ProgramSignature};
use bulkhead_protocol::wire;
use bulkhead_settings::Settings;
use fastrand::Rng;

use crate::binary::{Flags, Precompiled};
use crate::cache::Key;
use crate::options::Options;
use crate::report::Report;
use crate::worker::Product;
use crate::{Binary, quote_option};

const TELLING_BYTES: &[u8] = b"\0\x01\x7f\x80\xff09 \n\"'\\-=,;@";

/// Calls `judge` on many inputs that differ a little from `sound`.
fn mutations(sound: &[u8], mut judge: impl FnMut(&[u8])) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let mut bytes = sound.to_vec();
        for _ in 0..random.u32(1..5) {
            let at = random.usize(..=bytes.len());
            let end = bytes.len().min(at + random.usize(1..12));
            let telling = TELLING_BYTES[random.usize(..TELLING_BYTES.len())];
            match random.u32(..12) {
                0 => bytes.truncate(at),
                1 | 2 => drop(bytes.drain(at..end)),
                3 | 4 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
                5 => bytes[at..end].fill(telling),
                6 | 7 => bytes.insert(at, telling),
                _ => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.u32(..8)),
            }
        }
        if bytes != sound {
            judge(&bytes);
        }
    }
}

fn module() -> Module {
    let argument =
        |offset| Argument { kind: ArgumentKind::Global, offset, bytes: 8, info: Some(Default::default()) };
    let kernel = KernelSignature {
        arguments: vec![argument(0), argument(8)],
        argument_bytes: 16,
        ..Default::default()
    };
    Module {
        bitcode: Bitcode(b"BC\xc0\xde....".to_vec()),
        signature: ProgramSignature { variables: Vec::new(), kernels: vec![kernel], globals_bytes: 0 },
        log: "warning".into(),
        files: vec![FileUse { path: b"/a.h".to_vec(), hash: None }],
        uses_clock: false,
        moves_constants: false,
    }
}

#[test]
fn options_give_clang_only_what_is_listed() {
    let sound = br#"-D A="b c" -I'd e' -DF='\n' -cl-std=CL1.2 -x spir -w -Wno-foo -g -I g\ h -cl-mad-enable"#;
    mutations(sound, |text| {
        let arguments = Options::for_compile(text).map(|options| options.arguments).unwrap_or_default();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match &argument[..] {
                b"-D" | b"-U" | b"-I" => assert!(arguments.next().is_some()),
                other => assert!(
                    ["-cl-", "-w", "-W", "-debug-info-kind="]
                        .iter()
                        .any(|start| other.starts_with(start.as_bytes()))
                ),
            }
        }
        let quoted = [&b"-I "[..], &quote_option(text)].concat();
        assert_eq!(Options::for_compile(&quoted).unwrap().arguments, [b"-I", text]);
    });
}

#[test]
fn a_damaged_binary_is_refused() {
    let sound = Binary::new(ModuleKind::Library, Flags::default(), &[7; 40]).unwrap();
    assert_eq!(Binary::import(sound.export()).unwrap().module(), [7; 40]);
    mutations(sound.export(), |bytes| assert!(Binary::import(bytes).is_err()));
}

#[test]
fn stored_machine_code_survives_and_is_checked_like_a_reply() {
    let old = Binary::import(include_bytes!("../../cpu/tests/samples/version-2.bin")).unwrap();
    let rewritten = old.with(old.flags(), old.precompiled().unwrap().clone()).unwrap();
    assert_eq!(Binary::import(rewritten.export()).unwrap().precompiled(), old.precompiled());
    let sample = Binary::import(include_bytes!("../../cpu/tests/samples/version-3.bin")).unwrap();
    let mut sound = sample.precompiled().unwrap().clone();
    assert_eq!(sample.with(sample.flags(), sound.clone()).unwrap().export(), sample.export());
    sound.objects.iter_mut().for_each(|object| object.code.object.truncate(8));
    mutations(&sound.write(), |bytes| {
        let objects = Precompiled::read(bytes).into_iter().flatten().flat_map(|stored| stored.objects);
        assert!({ objects }.all(|object| !object.code.step.contains(&0)));
    });
    assert_eq!(Precompiled::read(b"== abi 1\n0\nanything"), Ok(None));
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss() {
    let [key, other] = [1, 2].map(|facts| Key::of(&facts).unwrap());
    let sound = key.seal(&module()).unwrap();
    assert!(key.open::<Module>(&sound).is_some() && other.open::<Module>(&sound).is_none());
    mutations(&sound, |bytes| assert!(key.open::<Module>(bytes).is_none()));
}

#[test]
fn a_reply_that_is_accepted_is_safe_to_use() {
    fn accepted<T: Product>(mut bytes: &[u8], promise: &T::Promise) -> Option<T> {
        T::from_reply(wire::read(&mut bytes).ok()?).filter(|product| product.check(promise).is_ok())
    }
    mutations(&wire::frame(&Reply::Module(module())).unwrap(), |bytes| {
        for kernel in accepted::<Module>(bytes, &()).iter().flat_map(|module| &module.signature.kernels) {
            let end = |argument: &Argument| u64::from(argument.offset) + u64::from(argument.bytes);
            assert!(kernel.arguments.iter().all(|argument| end(argument) <= kernel.argument_bytes.into()));
        }
    });
    let code = KernelCode {
        applied: Default::default(),
        object: b"\x7fELF".to_vec(),
        assumes: Variant::default(),
        schedule: Schedule::Items,
        step: [8, 1, 1],
        local_bytes: 128,
        private_bytes_per_thread: 0,
        private_bytes_per_item: 4,
        item_cost: Some(9),
        has_rival: true,
        is_stopgap: false,
        uses_textures: false,
        waits: false,
        summary: "width 8".into(),
        tallies: Vec::new(),
        legend: Default::default(),
    };
    mutations(&wire::frame(&Reply::Code(code)).unwrap(), |bytes| {
        if let Some(code) = accepted::<KernelCode>(bytes, &Variant::default()) {
            assert!(!code.step.contains(&0) && code.assumes.local_size.is_none() && !code.assumes.narrow_ids);
        }
    });
}

#[test]
fn a_report_that_is_accepted_can_be_written_and_read_again() {
    mutations(include_bytes!("../tests/samples/version-1.report"), |bytes| {
        if let Ok(report) = Report::from_bytes(bytes) {
            let written = report.to_bytes();
            assert_eq!(Report::from_bytes(&written).unwrap().to_bytes(), written);
        }
    });
}

#[test]
fn a_setting_is_either_understood_or_complained_of() {
    use std::os::unix::ffi::OsStringExt;
    mutations(b"crash@emit,rung=full,one-in=3;hang@source,text=k", |bytes| {
        let value = |name: &str| {
            (name == "BULKHEAD_INJECT_FAULT").then(|| std::ffi::OsString::from_vec(bytes.to_vec()))
        };
        let settings = Settings::read(value);
        assert!(
            settings.injection.text.is_empty() != settings.complaints.is_empty()
                || bytes.trim_ascii().is_empty()
        );
    });
}
