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

use self::watch::{Broken, Watched};
use super::{Subject, Task};
use crate::device::{Device, Mode};
use crate::error::{Error, Result, usage};
use crate::findings::Label;
use crate::request::{Check, SubjectKind, split_name};
use crate::tensor::ARGUMENTS;
use crate::threads::joined;

/// One row to build.
struct Request<'a> {
    kind: SubjectKind,
    check: &'a Check,
    task: &'a Task,
    device: &'a Device,
    /// The option's value, and which use of the option it is.
    text: &'a str,
    position: usize,
    label: Label,
}

/// Builds every subject of the user's that `check` names, a row each.
///
/// A mistake in the request is an error. A subject that cannot be built for any other reason
/// fails when it is run, so that the other rows are kept.
pub fn build(check: &Check, task: &Task, device: &Device) -> Result<Vec<Box<dyn Subject>>> {
    check.own.validate()?;
    let requests = requests(check, task, device)?;
    std::thread::scope(|scope| {
        let builds: Vec<_> = requests.iter().map(|it| scope.spawn(|| build_one(it))).collect();
        builds.into_iter().map(joined).collect()
    })
}

fn requests<'a>(check: &'a Check, task: &'a Task, device: &'a Device) -> Result<Vec<Request<'a>>> {
    let mut requests = Vec::new();
    for (kind, position, text) in check.own.each() {
        let option = kind.option();
        if text.trim().is_empty() {
            return Err(usage!("--{option} is empty"));
        }
        if check.own.texts(kind)[..position].iter().any(|earlier| earlier == text) {
            return Err(usage!("--{option} {text:?} is given twice"));
        }
        for mode in if kind.has_modes(text) { check.modes() } else { vec![Mode::Default] } {
            let label = Label {
                option: Some((option.to_owned(), text.to_owned())),
                ..Label::new(&variant_name(check, kind, text), mode, device)
            };
            requests.push(Request { kind, check, task, device, text, position, label });
        }
    }
    Ok(requests)
}

/// A subject's text, after its option if another row has the same.
fn variant_name(check: &Check, kind: SubjectKind, text: &str) -> String {
    let is_shared = check.own.each().filter(|&(.., other)| other == text).count() > 1
        || check.variant.iter().any(|variant| variant == text);
    if is_shared { format!("{}:{text}", kind.option()) } else { text.to_owned() }
}

/// As much of the label of the user's row with this name as is known before it is built.
pub(crate) fn label_named(check: &Check, name: &str) -> Option<Label> {
    let (variant, mode) = split_name(name);
    let (kind, _, text) =
        check.own.each().find(|(kind, _, text)| variant_name(check, *kind, text) == variant)?;
    Some(Label {
        variant: variant.to_owned(),
        mode: mode.unwrap_or_default(),
        option: Some((kind.option().to_owned(), text.to_owned())),
        ..Label::default()
    })
}

fn build_one(request: &Request) -> Result<Box<dyn Subject>> {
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
        Ok(subject) => Ok(Box::new(Watched::new(subject, request.task))),
        Err(mistake @ Error::Usage(_)) => {
            Err(mistake.within(format_args!("--{} '{}'", request.kind.option(), request.text)))
        }
        Err(cause) => Ok(Box::new(Broken { label, cause })),
    }
}

impl Request<'_> {
    /// The names of the function's arguments.
    fn arguments(&self) -> &'static [&'static str] {
        &ARGUMENTS[..self.task.inputs.len()]
    }
}

#[cfg(test)]
mod tests;
