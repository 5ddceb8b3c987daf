//! Running a report's job again, as it is or with smaller inputs.

use std::sync::Arc;

use bulkhead_protocol::job::{EntryPoint, ModuleKind};
use bulkhead_settings::Settings;
use bulkhead_settings::fault::Injection;

use crate::input::{Form, Origin, Unit};
use crate::options::Options;
use crate::report::{Report, Symptom};
use crate::temps::plain;
use crate::worker::{Cause, Notes, Stop};
use crate::{Binary, Builder, Error, ErrorKind};

/// The marks of a program that a reducer has made meaningless. Clang only warns of them.
const SENSELESS: [&str; 6] = [
    "-Wimplicit-int",
    "-Wint-conversion",
    "-Wreturn-type",
    "-Wreturn-mismatch",
    "-Wuninitialized",
    "-Wincompatible-pointer-types",
];

#[derive(Clone, Debug)]
pub enum Replayed {
    Succeeded,
    /// The input is not valid, or no compiler could be started.
    Refused(Error),
    Failed(Symptom),
}

/// One text of a report's program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// A plain file name, which no other source of the report has.
    pub name: String,
    pub text: Vec<u8>,
}

impl Report {
    /// Uses neither the cache nor the ladder, reads no header from disk, and leaves no new report.
    pub fn replay(&self, settings: &Settings) -> Replayed {
        match self.run(&self.builder(settings)) {
            Ok(()) => Replayed::Succeeded,
            Err(Stop::Refused(error)) => Replayed::Refused(error),
            Err(Stop::Failed(failure)) if matches!(failure.cause, Cause::NotStarted(_)) => {
                Replayed::Refused(Error::new(ErrorKind::Internal, failure))
            }
            Err(Stop::Failed(failure)) => Replayed::Failed(Symptom::of(&failure)),
        }
    }

    /// The sources and their headers. There are none if the program came as a binary or as SPIR-V.
    pub fn sources(&self) -> Vec<SourceFile> {
        let mut copy = self.clone();
        let source = |(index, (name, text)): (usize, (String, &mut Vec<u8>))| SourceFile {
            name: format!("{index}-{}", plain(name.rsplit('/').next().unwrap_or_default())),
            text: std::mem::take(text),
        };
        copy.texts().into_iter().enumerate().map(source).collect()
    }

    /// This report with other texts, which come in the order of [`Self::sources`].
    pub fn with_sources(&self, texts: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let mut report = Self { executable: None, ..self.clone() };
        report.texts().into_iter().zip(texts).for_each(|((_, old), new)| *old = new);
        report
    }

    /// Whether the sources have none of the mistakes that reducers make and that Clang lets pass.
    /// `None` if the front end does not get through them.
    pub fn is_sensible(&self, settings: &Settings) -> Option<bool> {
        let builder = self.builder(settings);
        let is_sensible = |unit: &Arc<Unit>| {
            let mut unit = Unit::clone(unit);
            unit.options = Options::with_warnings(&unit.options, &SENSELESS);
            let log = builder.translate(&mut unit, ModuleKind::Object).ok()?.log;
            Some(!SENSELESS.iter().any(|warning| log.contains(&format!("[{warning}"))))
        };
        let mut sources = self.origin.units.iter().filter(|unit| unit.form == Form::Source);
        sources.try_fold(true, |so_far, unit| Some(so_far & is_sensible(unit)?))
    }

    /// The LLVM bitcode that the compiler failed on, if the failure came after the front end.
    pub fn module(&self) -> Option<Vec<u8>> {
        let module = |binary: &Binary| binary.module().to_vec();
        self.executable.as_ref().map(module).or_else(|| match &self.origin.units[..] {
            [unit] if unit.form == Form::Binary => Binary::import(&unit.bytes).ok().as_ref().map(module),
            _ => None,
        })
    }

    /// This report with a module, as bitcode or text, for its only input. A replay validates the module.
    pub fn with_module(&self, module: &[u8]) -> Self {
        let flags = self.executable.as_ref().map(Binary::flags).unwrap_or_default();
        let options = self.origin.link_options.as_deref().unwrap_or_default();
        let origin = Binary::new(ModuleKind::Object, flags, module)
            .and_then(|binary| Origin::of_link(&[&binary], options));
        let origin = origin.expect("the command has room for one more copy of a module");
        Self { origin, executable: None, ..self.clone() }
    }

    fn texts(&mut self) -> Vec<(String, &mut Vec<u8>)> {
        let mut texts = Vec::new();
        for unit in self.origin.units.iter_mut().filter(|unit| unit.form == Form::Source).map(Arc::make_mut) {
            texts.push(("program.cl".to_owned(), &mut unit.bytes));
            texts.extend(unit.headers.iter_mut().map(|(name, text)| (name.clone(), text)));
            let files = unit.disk.iter_mut().flatten();
            texts.extend(files.map(|(path, text)| (String::from_utf8_lossy(path).into_owned(), text)));
        }
        texts
    }

    fn builder(&self, settings: &Settings) -> Builder {
        let injection = Injection::certain(&self.injected).unwrap_or_default();
        Builder::new(Settings { cache: false, limits: self.limits, injection, ..settings.clone() })
    }

    fn run(&self, builder: &Builder) -> Result<(), Stop> {
        let executable = match &self.executable {
            Some(executable) => executable.clone(),
            None => self.rebuild(builder)?,
        };
        self.target
            .iter()
            .try_for_each(|target| builder.attempt(&executable, target, &mut Notes::default()).map(drop))
    }

    fn rebuild(&self, builder: &Builder) -> Result<Binary, Stop> {
        let built = match (&self.origin.units[..], &self.origin.link_options) {
            ([unit], None) if unit.form != Form::Binary => {
                builder.translate(&mut Unit::clone(unit), self.output)?
            }
            (units, options) => {
                let object = |unit: &Arc<Unit>| match unit.form {
                    Form::Binary => Ok(Binary::import(&unit.bytes)?),
                    _ => builder
                        .translate(&mut Unit::clone(unit), ModuleKind::Object)
                        .map(|built| built.binary),
                };
                let objects = units.iter().map(object).collect::<Result<Vec<_>, _>>()?;
                let flags = Options::for_link(options.as_deref().unwrap_or_default())?.flags;
                builder.combine(&objects.iter().collect::<Vec<_>>(), flags, self.output)?
            }
        };
        match self.target.as_ref().map(|target| &target.entry) {
            Some(EntryPoint::Kernel(name) | EntryPoint::Checked(name, _))
                if !built.signature.kernels.iter().any(|kernel| kernel.name == *name) =>
            {
                Err(Error::new(ErrorKind::Rejected, format_args!("the program has no kernel '{name}'"))
                    .into())
            }
            _ => Ok(built.binary),
        }
    }
}
