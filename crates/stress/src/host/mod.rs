//! The runner's child: it builds and launches each kernel, and compares what that leaves with the oracle's word.

mod gpu;
mod memory;
mod release;
mod spirv;

use std::io::{self, BufRead};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;
use std::{env, process, thread};

use bulkhead_testkit::{Device, Kernel, Program, is_on_gpu};

use crate::case::{Case, Fill, Input, Scenario};
use crate::oracle;
use crate::runner::{BUILT_SPIRV, NEW_VARIANT, PROGRESS, SERVE, VERDICT, Verdict};
use memory::Memories;

/// The driver remakes a kernel that has run for four compiles' time. After this many, it is not going to.
const MOST_COMPILE_TIMES: u32 = 30;
/// The log tells of a variant a moment before launches get it.
const LAUNCHES_AFTER_VARIANT: usize = 8;

/// In a runner's child, tries kernels until the parent has gone, then exits. Elsewhere it does nothing.
pub fn serve_if_asked() {
    if env::var_os(SERVE).is_none() {
        return;
    }
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        for message in io::stdin().lock().split(0).map_while(Result::ok) {
            _ = sender.send(String::from_utf8_lossy(&message).into_owned());
        }
        // Even if a kernel hangs.
        process::exit(0);
    });
    let device = Device::open();
    for source in messages.iter().filter(|message| message != NEW_VARIANT) {
        let verdict = examine(&device, &source, &messages).err().unwrap_or(Verdict::Agrees);
        println!("\n{VERDICT}{verdict}");
    }
    process::exit(0);
}

impl From<bulkhead_testkit::Error> for Verdict {
    fn from(error: bulkhead_testkit::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

fn build(device: &Device, case: &Case, source: &str) -> Result<Program, Verdict> {
    if is_on_gpu() {
        let (source, options) = gpu::as_the_oracle_runs(case, source);
        return device.build(source, &options).map_err(|error| Verdict::NotBuilt(error.to_string()));
    }
    let module = match &case.input {
        Input::Source => None,
        Input::Spirv(level) => spirv::translate(source, level, &case.options)?,
    };
    let built = match module {
        None => device.build(source, &format!("-w {}", case.options)),
        Some(module) => {
            println!("\n{BUILT_SPIRV}");
            device.build_il(&module, "")
        }
    };
    built.map_err(|error| Verdict::NotBuilt(error.to_string()))
}

fn examine(device: &Device, source: &str, messages: &Receiver<String>) -> Result<(), Verdict> {
    let case = Case::parse(source).map_err(Verdict::Invalid)?;
    if is_on_gpu() {
        gpu::check_limits(&case)?;
    }
    let expected = oracle::expected(&case, source).map_err(Verdict::Invalid)?;
    let memories = Memories::new(device, &case)?;
    let program = build(device, &case, source)?;
    let kernel = program.kernel("generated")?;
    memories.pass_to(&kernel)?;
    let trial = Trial { case: &case, kernel, memories };

    let start = Instant::now();
    let first = trial.results().map_err(|verdict| gpu::unless_out_of_room(verdict, &program.log()))?;
    let patience = start.elapsed() * MOST_COMPILE_TIMES;
    let expected = if case.is_inexact() { &first } else { &expected };
    trial.compare(&first, expected, "")?;
    match case.scenario {
        Scenario::Once => Ok(()),
        Scenario::Repeated => {
            while messages.try_recv().is_err() && start.elapsed() < patience {
                println!("{PROGRESS}");
                (0..100).try_for_each(|_| trial.launch())?;
            }
            let again = |_| trial.compare(&trial.results()?, expected, "after many launches, ");
            (0..LAUNCHES_AFTER_VARIANT).try_for_each(again)
        }
        Scenario::Released => {
            trial.memories.reset()?;
            release::after_other_work(device, &trial)?;
            trial.compare(&trial.memories.read()?, expected, "once released, ")
        }
    }
}

struct Trial<'a> {
    case: &'a Case,
    kernel: Kernel<'a>,
    memories: Memories<'a>,
}

impl Trial<'_> {
    fn launch(&self) -> Result<(), Verdict> {
        let range = &self.case.range;
        Ok(self.kernel.launch(&range.offset, &range.global, &range.local)?)
    }

    fn results(&self) -> Result<Vec<Vec<u8>>, Verdict> {
        println!("\n{PROGRESS}");
        self.memories.reset()?;
        self.launch()?;
        self.memories.read()
    }

    fn compare(&self, results: &[Vec<u8>], expected: &[Vec<u8>], when: &str) -> Result<(), Verdict> {
        for ((memory, got), expected) in self.case.memories.iter().zip(results).zip(expected) {
            // The oracle has addresses of its own.
            if got == expected || matches!(memory.fill, Fill::Address(_)) {
                continue;
            }
            let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte));
            let words = got.chunks(4).map(word).zip(expected.chunks(4).map(word)).enumerate();
            let wrong: Vec<_> = words.filter(|(_, (got, expected))| got != expected).collect();
            let (name, count, (index, (got, expected))) = (&memory.name, wrong.len(), wrong[0]);
            return Err(Verdict::Differs(format!(
                "{when}word {index} of `{name}` is {got:#x}, not {expected:#x}; {count} of its words differ"
            )));
        }
        Ok(())
    }
}
