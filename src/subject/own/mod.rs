//! The user's own kernels, as subjects.

mod expr;
mod kernel;
mod library;
mod opencl;
mod python;
mod reproducer;
mod source;
mod staging;
pub(crate) mod watch;

pub(crate) use kernel::split_list;

use crate::device::{Device, DeviceChoice, Mode};
use crate::request::{Check, OwnSubjects, Picks, SubjectKind};
use std::path::PathBuf;

use self::watch::{Broken, Watched};
use super::Subject;
use crate::error::{Error, Result, usage};
use crate::findings::Label;
use crate::tensor::Computation;
use crate::threads::joined;

/// The subjects of the user's that a check names, with the options that build them.
#[derive(Debug, Clone, Default)]
pub struct UserCode {
    rows: Vec<UserRow>,
    pub options: OwnSubjects,
    include_dirs: Vec<PathBuf>,
    /// As the user asked for it; Python and OpenCL choose their own place by it.
    device: DeviceChoice,
}

#[derive(Debug, Clone)]
struct UserRow {
    kind: SubjectKind,
    /// The option's value, and which use of the option it is.
    text: String,
    position: usize,
    name: String,
    mode: Mode,
}

/// One row to build.
struct BuildOrder<'a> {
    kind: SubjectKind,
    code: &'a UserCode,
    computation: &'a Computation,
    device: &'a Device,
    /// The option's value, and which use of the option it is.
    text: &'a str,
    position: usize,
    label: Label,
}

impl UserCode {
    pub fn of(check: &Check) -> Result<UserCode> {
        let (options, picks) = (&check.own, Picks::of(check));
        options.validate()?;
        let mut rows = Vec::new();
        for (kind, position, text) in options.each() {
            let option = kind.option();
            if text.trim().is_empty() {
                return Err(usage!("--{option} is empty"));
            }
            if options.texts(kind)[..position].iter().any(|earlier| earlier == text) {
                return Err(usage!("--{option} {text:?} is given twice"));
            }
            // A row is named by its text, after its option if another row has the same.
            let is_shared =
                options.each().filter(|it| it.2 == text).count() > 1 || picks.names(text);
            let name = if is_shared { format!("{option}:{text}") } else { text.to_owned() };
            for &mode in if kind.has_modes(text) { &picks.modes[..] } else { &[Mode::Default] } {
                rows.push(UserRow {
                    kind,
                    text: text.to_owned(),
                    position,
                    name: name.clone(),
                    mode,
                });
            }
        }
        let (options, include_dirs) = (options.clone(), check.include_dir.clone());
        Ok(UserCode { rows, options, include_dirs, device: check.device })
    }

    /// As much of each row's label as is known before it is built.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.rows.iter().map(|row| Label {
            variant: row.name.clone(),
            mode: row.mode,
            option: Some((row.kind.option().to_owned(), row.text.clone())),
            ..Label::default()
        })
    }

    /// Builds a subject for each row.
    ///
    /// A mistake in the request is an error. A subject that cannot be built for any other reason
    /// fails when it is run, so that the other rows are kept.
    pub fn build(
        &self,
        computation: &Computation,
        device: &Device,
    ) -> Result<Vec<Box<dyn Subject>>> {
        let requests = self.rows.iter().zip(self.labels()).map(|(row, Label { option, .. })| {
            let label = Label { option, ..Label::new(&row.name, row.mode, device) };
            let UserRow { kind, ref text, position, .. } = *row;
            BuildOrder { kind, code: self, computation, device, text, position, label }
        });
        std::thread::scope(|scope| {
            let builds: Vec<_> = requests.map(|it| scope.spawn(move || build_one(&it))).collect();
            builds.into_iter().map(joined).collect()
        })
    }
}

fn build_one(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let build = match request.kind {
        SubjectKind::Expr => expr::build,
        SubjectKind::Kernel => kernel::build,
        SubjectKind::Lib => library::build,
        SubjectKind::Py => python::build,
        SubjectKind::Opencl => opencl::build,
    };
    let label = request.label.clone();
    let built = watch::earlier_failure(&label).map_or_else(|| build(request), Err);
    match built {
        Ok(subject) => Ok(Box::new(Watched::new(subject, request.computation))),
        Err(mistake @ Error::Usage(_)) => {
            Err(mistake.within(format_args!("--{} '{}'", request.kind.option(), request.text)))
        }
        Err(cause) => Ok(Box::new(Broken { label, cause })),
    }
}

#[cfg(test)]
mod tests;
