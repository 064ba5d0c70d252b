//! A check as the shell command that runs it.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use clap::{Args, FromArgMatches};
use serde_json::Value as Json;

use super::{Check, DEFAULT_SEED, ElementwiseOptions, Limits};
use crate::error::{Error, Result, usage};
use crate::format::Value;
use crate::tensor::ARGUMENTS;
use crate::words::shell_line;

/// A check, which displays as a line that is safe to paste into a shell.
#[derive(Debug, Clone, PartialEq)]
pub struct Command(pub Check);

impl Command {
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

/// Reads the arguments of a `mathcheck` command, quoted as for a shell.
impl FromStr for Check {
    type Err = Error;

    fn from_str(arguments: &str) -> Result<Check> {
        let words = shlex::split(arguments).ok_or_else(|| usage!("a quote is not closed"))?;
        let mut definition =
            Command::allowing_minus(Command::definition().clone(), &words).no_binary_name(true);
        let is_audit = words.first().is_some_and(|word| word == "audit");
        if is_audit {
            definition = definition.mut_arg("function", |it| it.required(false).default_value(""));
        }
        let matches = definition.try_get_matches_from(&words[usize::from(is_audit)..]);
        let check =
            matches.and_then(|matches| Check::from_arg_matches(&matches)).map(|mut check| {
                check.audit.audit |= is_audit;
                check
            });
        check.map_err(|error| usage!("{}", error.to_string().trim_start_matches("error: ")))
    }
}
