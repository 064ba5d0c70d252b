//! The identity of a row.

use serde::{Deserialize, Serialize};

use crate::device::{Device, Mode};
use crate::format::Value;
use crate::request::SubjectKind;
use crate::tensor::ARGUMENTS;

const RECORDED: &str = "recorded";

/// Who computed a row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub variant: String,
    pub mode: Mode,
    /// Where it ran: a GPU's name, `cpu`, or `recorded`.
    pub device: String,
    /// The compiler's options, where mathcheck built it.
    pub flags: Vec<String>,
    /// A digest of the compiled code. Rows with equal digests ran the same code.
    pub code: Option<String>,
    /// For a subject of the user's: the option and value that name it, such as `py`, `f(x)`.
    pub option: Option<(String, String)>,
    /// For a subject of the user's: a few lines in its own language that call it at the input
    /// that stands in for `{x}`, `{y}` and `{z}`.
    pub reproducer: Option<String>,
}

impl Label {
    pub fn new(variant: &str, mode: Mode, device: &Device) -> Label {
        let device = if device.is_gpu() { device.info().name.clone() } else { "cpu".to_owned() };
        Label { variant: variant.to_owned(), mode, device, ..Label::default() }
    }

    /// What [`Label::code`] holds for this text.
    pub(crate) fn digest(code: &str) -> String {
        blake3::hash(code.as_bytes()).to_hex()[..16].to_owned()
    }

    pub fn recorded(column: &str) -> Label {
        Label { variant: column.to_owned(), device: RECORDED.to_owned(), ..Label::default() }
    }

    /// `None` for a built-in variant, and for recorded results.
    pub(crate) fn kind(&self) -> Option<SubjectKind> {
        SubjectKind::of_option(&self.option.as_ref()?.0)
    }

    /// The lines that call the user's subject at this input.
    pub fn reproducer_at(&self, input: &[Value]) -> Option<String> {
        self.reproducer_with(ARGUMENTS.into_iter().zip(input.iter().copied()))
    }

    /// The same for inputs with these names.
    pub(crate) fn reproducer_with<'a>(
        &self,
        input: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Option<String> {
        let put = |text: String, (name, value): (&str, Value)| {
            text.replace(&format!("{{{name}}}"), &value.to_string())
        };
        Some(input.into_iter().fold(self.reproducer.clone()?, put))
    }

    pub fn is_recorded(&self) -> bool {
        self.device == RECORDED
    }

    /// The row's name in sentences, which `--variant` also takes: `pow`, `pow:ftz`.
    pub fn name(&self) -> String {
        match self.mode {
            Mode::Default => self.variant.clone(),
            mode => format!("{}:{mode}", self.variant),
        }
    }
}
