//! One table of a gate file. Its keys are the command line's options, and clap reads their values.

use std::collections::BTreeMap;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, FromArgMatches};
use toml::Spanned;
use toml::de::DeValue;

use crate::error::{Error, Result, usage};
use crate::request::{Check, Command, Limits};

/// The keys that are no options.
const OWN: [&str; 4] = ["function", "name", "expect-failure", "within"];
const LONGEST_LIST: usize = 1_000;

/// Where each line of a text starts.
pub struct Lines(Vec<usize>);

#[derive(Debug, Clone, Default)]
pub struct Keys {
    /// `line 12`, for messages.
    pub line: String,
    settings: BTreeMap<String, Setting>,
    /// The tables of `[[check.within]]`.
    pub within: Vec<Keys>,
}

#[derive(Debug, Clone)]
struct Setting {
    line: String,
    values: Vec<String>,
}

impl Lines {
    pub fn of(text: &str) -> Lines {
        Lines(text.match_indices('\n').map(|(offset, _)| offset + 1).collect())
    }

    pub fn at(&self, offset: usize) -> String {
        format!("line {}", 1 + self.0.partition_point(|&start| start <= offset))
    }
}

impl Keys {
    pub fn read(table: &Spanned<DeValue>, lines: &Lines) -> Result<Keys> {
        let mut keys = Keys { line: lines.at(table.span().start), ..Keys::default() };
        let entries = table.get_ref().as_table();
        for (key, value) in entries.ok_or_else(|| usage!("{}: a table belongs here", keys.line))? {
            let (line, name) = (lines.at(key.span().start), key.get_ref().replace('_', "-"));
            let values = match (name.as_str(), value.get_ref()) {
                ("within", DeValue::Array(tables)) => {
                    let tables = tables.iter().map(|table| Keys::read(table, lines));
                    keys.within = tables.collect::<Result<_>>()?;
                    Ok(Vec::new())
                }
                ("within", _) => Err(usage!("write [[check.within]], with two brackets")),
                (_, value) => values_of(&name, value),
            };
            let values = values.map_err(|error| error.within(&line))?;
            if let Some(other) = keys.settings.insert(name.clone(), Setting { line, values }) {
                return Err(usage!("{}: {name} is given twice", other.line));
            }
        }
        keys.forbid(&["shard"], "goes on the command line: mathcheck gate --shard I/N")?;
        Ok(keys)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        Some(self.settings.get(key)?.values.first()?)
    }

    /// The size of its values.
    pub fn bytes(&self) -> usize {
        self.settings.values().flat_map(|setting| &setting.values).map(String::len).sum()
    }

    pub fn set(&mut self, key: &str, value: &str) {
        let setting = Setting { line: format!("--{key}"), values: vec![value.to_owned()] };
        self.settings.insert(key.to_owned(), setting);
    }

    pub fn forbid(&self, keys: &[&str], why: &str) -> Result<()> {
        match keys.iter().find_map(|&key| self.settings.get_key_value(key)) {
            Some((key, setting)) => Err(usage!("{}: {key} {why}", setting.line)),
            None => Ok(()),
        }
    }

    pub fn has_limit(&self) -> bool {
        self.settings.keys().any(|key| is_limit(key) && key != "allow")
    }

    /// These keys, and those of `others` that they lack.
    pub fn over(&self, others: &Keys) -> Keys {
        let settings = others.settings.clone().into_iter().chain(self.settings.clone()).collect();
        Keys { line: self.line.clone(), settings, within: Vec::new() }
    }

    /// The check that holds this one's subjects to the limits of `within`, on its range.
    pub fn narrowed(&self, within: &Keys) -> Result<Keys> {
        within.forbid(&["within"], "cannot be nested")?;
        let range = within.settings.get("range");
        let range =
            range.ok_or_else(|| usage!("{}: [[check.within]] needs a range", within.line))?;
        let mut outer = self.clone();
        outer
            .settings
            .retain(|key, _| key == "allow" || !(is_limit(key) || key == "expect-failure"));
        if let Some(name) = outer.settings.get_mut("name") {
            name.values[0] += &format!(" in {}", range.values.join(","));
        }
        Ok(within.over(&outer))
    }

    pub fn check(&self) -> Result<Check> {
        let mut words = vec![String::new()];
        for (key, Setting { values, .. }) in &self.settings {
            match option(key).map(|option| option.get_action().takes_values()) {
                None => {}
                Some(true) => words.extend(values.iter().map(|value| format!("--{key}={value}"))),
                Some(false) => words.extend((values == &["true"]).then(|| format!("--{key}"))),
            }
        }
        let function = self.text("function").or((self.text("audit") == Some("true")).then_some(""));
        let function =
            function.ok_or_else(|| usage!("{}: this check has no function", self.line))?;
        words.extend(["--".to_owned(), function.to_owned()]);
        let matches = Command::definition().clone().try_get_matches_from(words);
        matches
            .and_then(|matches| Check::from_arg_matches(&matches))
            .map_err(|error| self.blame(&error))
    }

    /// clap's complaint, at the line of the key that it is about.
    fn blame(&self, error: &clap::Error) -> Error {
        let culprit =
            error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let key = culprit.trim_start_matches('-').split([' ', '=']).next().unwrap_or_default();
        let line = self.settings.get(key).map_or(&self.line, |setting| &setting.line);
        if error.kind() == ErrorKind::ArgumentConflict
            && self.settings.get(key).is_some_and(|it| it.values.len() > 1)
        {
            return usage!("{line}: {key} takes one value");
        }
        let text = error.to_string();
        let said = text
            .lines()
            .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
        let said: Vec<_> = said.flat_map(str::split_whitespace).skip(1).collect();
        usage!("{line}: {}", said.join(" ").replace(&culprit, key))
    }
}

fn option(key: &str) -> Option<&'static clap::Arg> {
    Command::definition().get_arguments().find(|option| option.get_long() == Some(key))
}

fn is_limit(key: &str) -> bool {
    let limits = Limits::augment_args(clap::Command::new("limits"));
    limits.get_arguments().any(|limit| limit.get_long() == Some(key))
}

/// A key's value as the words that would follow its option.
fn values_of(key: &str, value: &DeValue) -> Result<Vec<String>> {
    let Some(option) = option(key) else {
        return match value.as_str().map(str::trim) {
            _ if !OWN.contains(&key) => {
                let options = Command::definition().get_arguments().filter_map(clap::Arg::get_long);
                Err(usage!("there is no key {key:?}{}", suggestion(key, options.chain(OWN))))
            }
            Some(text) if !text.is_empty() => Ok(vec![text.to_owned()]),
            _ if key == "expect-failure" => Err(usage!("{key} takes the reason, in quotes")),
            _ => Err(usage!("{key} takes some text, in quotes")),
        };
    };
    match (option.get_action().takes_values(), value) {
        (false, DeValue::Boolean(flag)) => Ok(vec![flag.to_string()]),
        (false, _) => Err(usage!("{key} takes true or false, without quotes")),
        (true, DeValue::Array(items)) if items.is_empty() => Err(usage!("{key} is an empty list")),
        (true, DeValue::Array(items)) if items.len() > LONGEST_LIST => {
            Err(usage!("{key} takes at most {LONGEST_LIST} values"))
        }
        (true, DeValue::Array(items)) => {
            items.iter().map(|item| word(key, item.get_ref())).collect()
        }
        (true, single) => Ok(vec![word(key, single)?]),
    }
}

/// Numbers keep their digits, so that they are rounded once, to the check's format.
fn word(key: &str, value: &DeValue) -> Result<String> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|cause| usage!("{key}: {cause}")),
        other => {
            Err(usage!("{key} takes text or a number, and this is a TOML {}", other.type_str()))
        }
    }
}

pub fn suggestion(key: &str, known: impl IntoIterator<Item = &'static str>) -> String {
    let key: String = key.to_lowercase().chars().take(64).collect();
    let distance = |known: &str| match strsim::damerau_levenshtein(&key, known) {
        _ if known.split('-').any(|word| word == key) => 1,
        edits => edits,
    };
    match known.into_iter().map(|known| (distance(known), known)).min() {
        Some((edits, known)) if edits <= key.len().div_ceil(3) => {
            format!("; did you mean {known}?")
        }
        _ => String::new(),
    }
}
