//! The front end for OpenCL C and C++ for OpenCL.

mod arguments;
mod clang;
mod files;
mod prelude;
mod text;

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, Context, Linkage, Module, Opcode, TypeKind, Value};
use bulkhead_protocol::capabilities::Capability;
use bulkhead_protocol::features::MAX_CONSTANT_BYTES;
use bulkhead_protocol::job::{self, Compile, ModuleKind, Reply};

use crate::portable;
use crate::progress::{Progress, Result, Stop};
use files::Files;

pub fn compile(context: &Context, job: &Compile, progress: &mut Progress) -> Result<job::Module> {
    if progress.wants_listings {
        progress.begin("preprocess");
        let line = arguments::command_line(job, arguments::languages(job)[0])?;
        let text = clang::preprocess(context, &line, Files::new(job, &mut |_| {}));
        let own_part = text.split_once(prelude::END).map_or(&text[..], |(_, rest)| rest.trim_start());
        progress.send(Reply::Listing(own_part.to_owned()));
    }
    progress.begin("source");
    let mut announce = |reply| progress.send(reply);
    let (module, log, files) = parse(context, job, Files::new(job, &mut announce))?;
    let uses_clock =
        files.mention_the_clock() || job.arguments.iter().any(|word| files::mentions_the_clock(word));
    let files = files.used;
    compare_handles_as_integers(&module);
    if job.output == ModuleKind::Executable {
        hide_read_only_variables(&module);
    }
    if job.capabilities.has(Capability::NvidiaDialect) {
        portable::assembly::accept_as_ptx(&module);
    }
    match portable::finish(&module, job.output, progress) {
        Ok(made) => Ok(job::Module { log, files, uses_clock, ..made }),
        Err(Stop::Rejected(errors)) => Err(Stop::Rejected(log + &errors)),
        Err(failure) => Err(failure),
    }
}

/// Takes the first reading of the source that compiles, so a later one never changes a valid program.
/// If none does, the log is that of the one with the fewest errors.
fn parse<'a>(context: &Context, job: &Compile, mut files: Files<'a>) -> Result<(Module, String, Files<'a>)> {
    let (mut logs, mut is_cut) = (Vec::new(), false);
    loop {
        for language in arguments::languages(job) {
            let mut words = language.to_vec();
            loop {
                let (module, log);
                (module, log, files) = clang::compile(context, &arguments::command_line(job, &words)?, files);
                if let Some(module) = module {
                    return Ok((module, log, files));
                }
                if words.len() > language.len() || !prelude::misses_further_built_ins(&log) {
                    logs.push(log.replace("use -fbracket-depth=N", "set BULKHEAD_LIMIT_NESTING"));
                    break;
                }
                words.push(prelude::FURTHER_BUILT_INS);
            }
        }
        match text::before_rubbish(&job.source).filter(|_| !is_cut) {
            Some(source) => files.replace_source(source),
            None => break,
        }
        is_cut = true;
    }
    Err(Stop::Rejected(logs.into_iter().min_by_key(|log| log.matches("error: ").count()).unwrap_or_default()))
}

/// Clang compares queues and events as if they were pointers, which their types do not allow.
fn compare_handles_as_integers(module: &Module) {
    let is_wrong = |at: &Value| at.is(Opcode::LLVMICmp) && at.operand(0).ty().kind() == TypeKind::Target;
    for comparison in
        Vec::from_iter(module.functions().into_iter().flat_map(Value::instructions).filter(is_wrong))
    {
        let builder = Builder::before(comparison);
        let [left, right] = [0, 1].map(|side| {
            let copy = builder.variable(comparison.operand(side).ty());
            builder.store(comparison.operand(side), copy);
            builder.load(builder.types.int(64), copy)
        });
        comparison.replace_with(builder.compare(comparison.int_predicate(), left, right));
    }
}

/// A `const` table at program scope can then be treated as a `constant` one, which the optimiser reads.
fn hide_read_only_variables(module: &Module) {
    for table in module.globals().into_iter().filter(|at| at.is_read_only() && !at.is_declaration()) {
        if table.ty().address_space() == space::GLOBAL
            && module.layout().size(table.value_type()) <= MAX_CONSTANT_BYTES
        {
            table.set_linkage(Linkage::LLVMPrivateLinkage);
        }
    }
}
