//! The kinds of subject that a user can name. Each has an option.

use std::path::Path;

use super::OwnSubjects;
use super::file_name::{file_in, script_and_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SubjectKind {
    Expr,
    Kernel,
    Lib,
    Py,
    Opencl,
}

use SubjectKind::{Expr, Kernel, Lib, Opencl, Py};

impl SubjectKind {
    /// In the order of their rows.
    const ALL: [SubjectKind; 5] = [Expr, Kernel, Lib, Py, Opencl];

    /// Its option, without the dashes.
    pub fn option(self) -> &'static str {
        ["expr", "kernel", "lib", "py", "opencl"][self as usize]
    }

    pub fn of_option(option: &str) -> Option<SubjectKind> {
        SubjectKind::ALL.into_iter().find(|kind| kind.option() == option)
    }

    /// The file that a subject names; `None` if its text is the code itself.
    fn file(self, text: &str) -> Option<&Path> {
        match self {
            Expr | Opencl => None,
            Kernel | Lib => file_in(text),
            Py => script_and_name(text).map(|(file, _)| file),
        }
    }

    /// Whether mathcheck compiles this subject, so that modes, headers and flags reach it.
    pub fn has_modes(self, text: &str) -> bool {
        let is_built =
            |file: &Path| file.extension().is_some_and(|it| it == "ptx" || it == "cubin");
        self.is_scalar() || (self == Kernel && !file_in(text).is_some_and(is_built))
    }

    /// Whether it runs on `--device`, rather than in a place of its own choosing.
    pub fn is_on_device(self) -> bool {
        matches!(self, Expr | Kernel | Lib)
    }

    /// Whether it is the code for one element, which mathcheck writes a loop around.
    pub fn is_scalar(self) -> bool {
        matches!(self, Expr | Opencl)
    }

    /// Whether it takes raw pointers, so that an unexpected address or size may end the process.
    pub fn takes_pointers(self) -> bool {
        matches!(self, Kernel | Lib)
    }

    /// Whether a label's digest covers all that it runs, and not only what calls a library.
    pub fn has_whole_digest(self) -> bool {
        matches!(self, Expr | Kernel)
    }
}

impl OwnSubjects {
    /// The values of a kind's option, a subject each.
    pub(crate) fn texts(&self, kind: SubjectKind) -> &[String] {
        [&self.expr, &self.kernel, &self.lib, &self.py, &self.opencl][kind as usize]
    }

    /// Each subject's kind, its position among those of that kind, and its text.
    pub(crate) fn each(&self) -> impl Iterator<Item = (SubjectKind, usize, &str)> {
        SubjectKind::ALL.into_iter().flat_map(|kind| {
            self.texts(kind).iter().enumerate().map(move |(at, text)| (kind, at, text.as_str()))
        })
    }

    /// Whether any is named. They then replace the built-in variants, unless `--variant` is given.
    pub fn any(&self) -> bool {
        self.each().next().is_some()
    }

    pub(crate) fn any_is(&self, such: fn(SubjectKind) -> bool) -> bool {
        self.each().any(|(kind, ..)| such(kind))
    }

    pub(crate) fn any_on_device(&self) -> bool {
        self.any_is(SubjectKind::is_on_device)
    }

    /// Whether `--ftz` and `--fast-math` take effect on any.
    pub(crate) fn any_with_modes(&self) -> bool {
        self.each().any(|(kind, _, text)| kind.has_modes(text))
    }

    /// The file of each subject that is given as `FILE:NAME`.
    pub(crate) fn code_files(&self) -> impl Iterator<Item = &Path> {
        self.each().filter_map(|(kind, _, text)| kind.file(text))
    }

    /// The code of each of the others.
    pub(crate) fn code_texts(&self) -> impl Iterator<Item = &str> {
        self.each().filter(|(kind, _, text)| kind.file(text).is_none()).map(|(.., text)| text)
    }

    /// The options that run the subject with this option and value, and no other of the user's.
    pub(crate) fn only(&self, named: Option<&(String, String)>) -> OwnSubjects {
        let named = named.and_then(|(option, text)| {
            self.each().find(|(kind, _, own)| kind.option() == option && own == text)
        });
        let Some((kind, position, text)) = named else { return OwnSubjects::default() };
        let mut only = OwnSubjects { timeout: self.timeout.clone(), ..OwnSubjects::default() };
        let texts = vec![text.to_owned()];
        match kind {
            Expr => only.expr = texts,
            Lib => only.lib = texts,
            Py => (only.py, only.python, only.array) = (texts, self.python.clone(), self.array),
            Kernel => {
                only.kernel = texts;
                [only.args, only.grid, only.block, only.shared] =
                    self.launch_of(position).map(|value| Vec::from_iter(value.map(str::to_owned)));
            }
            Opencl => {
                only.opencl = texts;
                only.opencl_platform.clone_from(&self.opencl_platform);
                only.opencl_device.clone_from(&self.opencl_device);
            }
        }
        if kind.has_modes(text) {
            (only.include, only.flags) = (self.include.clone(), self.flags.clone());
        }
        only
    }
}
