//! A check as the shell command that runs it.

use std::fmt;
use std::sync::LazyLock;

use clap::Args;
use serde_json::Value as Json;

use crate::check::{Check, DEFAULT_SEED, ElementwiseOptions};
use crate::device::{DeviceChoice, Mode};
use crate::findings::{Findings, Label};
use crate::format::Value;
use crate::gate::Limits;
use crate::subject::{ARGUMENTS, own};

/// A check, which displays as a line that is safe to paste into a shell.
#[derive(Debug, Clone, PartialEq)]
pub struct Command(pub Check);

impl Command {
    /// The command that runs one row alone, on the same kind of device and under the same limits.
    pub fn of_row(findings: &Findings, label: &Label) -> Command {
        let mut check = findings.check.clone();
        let recorded = label.is_recorded();
        check.own = check.own.only(label);
        check.recorded.retain(|_| recorded);
        let by_flag = |mode| label.option.is_some() && label.mode == mode;
        (check.ftz, check.fast_math) = (by_flag(Mode::Ftz), by_flag(Mode::FastMath));
        // A comma would split the name in two.
        let by_name = label.option.is_none() && !label.variant.contains(',');
        check.variant = Vec::from_iter(by_name.then(|| label.name()));
        if label.device == "cpu" && (by_name || check.own.any_on_device()) {
            check.device = DeviceChoice::Cpu;
        }
        (check.limits.max_time_ratio, check.limits.relative_to) = (None, None);
        Command(check)
    }

    /// The command that runs a subject of the user's that has no row, or else the whole check.
    pub fn of_failed(findings: &Findings, name: &str) -> Command {
        own::label_named(&findings.check, name).map_or_else(
            || Command(findings.check.clone()),
            |label| Command::of_row(findings, &label),
        )
    }

    /// The command that explains one input of an elementwise row.
    pub fn at(mut self, input: &[Value]) -> Command {
        let at = input.iter().map(Value::to_string).collect();
        self.0.elementwise = ElementwiseOptions { at, ..Default::default() };
        self.0.limits = Limits::default();
        self.0.seed = DEFAULT_SEED;
        self.0.data.clear();
        self.0.input.clear();
        self
    }

    /// The options that differ from their defaults, by long name. A flag's value is `true`.
    pub fn options(&self) -> Vec<(&'static str, Json)> {
        static DEFAULTS: LazyLock<Vec<(String, Json)>> = LazyLock::new(|| fields(&Check::new("")));
        let given = fields(&self.0);
        let option = |argument: &'static clap::Arg| {
            let field = given.iter().find(|field| argument.get_id() == field.0.as_str())?;
            (!DEFAULTS.contains(field)).then_some((argument.get_long()?, field.1.clone()))
        };
        Self::definition().get_arguments().filter_map(option).collect()
    }

    /// The command line's definition of a check.
    pub fn definition() -> &'static clap::Command {
        static DEFINITION: LazyLock<clap::Command> =
            LazyLock::new(|| Check::augment_args(clap::Command::new("mathcheck")));
        &DEFINITION
    }

    /// `definition`, made to take a formula such as `-x*log(x)` if one is among the `words`. It then
    /// reports mistyped options less well.
    pub fn allowing_minus(definition: clap::Command, words: &[String]) -> clap::Command {
        let is_formula = |word: &String| {
            let mut names = word.split(|it: char| !it.is_alphanumeric());
            word.starts_with('-')
                && !word.starts_with("--")
                && names.any(|name| ARGUMENTS.contains(&name))
        };
        if !words.iter().any(is_formula) {
            return definition;
        }
        definition
            .mut_args(
                |it| if it.get_id() == "function" { it.allow_hyphen_values(true) } else { it },
            )
            .mut_subcommands(|subcommand| Self::allowing_minus(subcommand, words))
    }

    /// The arguments, unquoted and without the program's name.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (long, value) in self.options().into_iter().filter(|(long, _)| *long != "audit") {
            let mut arguments = Self::definition().get_arguments();
            let is_list = arguments.any(|argument| {
                argument.get_long() == Some(long) && argument.get_value_delimiter().is_some()
            });
            let texts = match &value {
                Json::Bool(_) => {
                    words.push(format!("--{long}"));
                    continue;
                }
                Json::Array(items) => items.iter().map(text_of).collect(),
                single => vec![text_of(single)],
            };
            for text in if is_list { vec![texts.join(",")] } else { texts } {
                if text.starts_with('-') {
                    words.push(format!("--{long}={text}"));
                } else {
                    words.extend([format!("--{long}"), text]);
                }
            }
        }
        let function = self.0.function.clone();
        if function.starts_with('-') {
            words.extend(["--".to_owned(), function]);
        } else if !function.is_empty() {
            words.insert(0, function);
        }
        if self.0.audit.audit {
            words.insert(0, "audit".to_owned());
        }
        words
    }
}

impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "mathcheck {}", shell_line(&self.words()))
    }
}

/// Words as a shell reads them back.
pub fn shell_line(words: &[String]) -> String {
    let quoted = |word: &String| {
        let plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_".contains(c);
        if word.starts_with(|c| plain(c) && c != '=') && word.chars().all(plain) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

fn text_of(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    }
}

/// The check's fields, with those of its groups of options among them.
fn fields(check: &Check) -> Vec<(String, Json)> {
    fn flatten(name: String, value: Json) -> Vec<(String, Json)> {
        match value {
            Json::Object(group) => {
                group.into_iter().flat_map(|(name, value)| flatten(name, value)).collect()
            }
            value => vec![(name, value)],
        }
    }
    flatten(String::new(), serde_json::to_value(check).unwrap_or_default())
}
