//! Reads a gate file, and checks all of it before anything runs.

mod keys;

use std::path::Path;

use clap::ValueEnum;
use rayon::prelude::*;
use toml::de::{DeTable, DeValue};

use super::{Plan, Planned, meaningful};
use crate::catalog;
use crate::device::DeviceChoice;
use crate::error::{Error, Result, usage};
use crate::format::Format;
use crate::lists::distinct;
use crate::request::{Check, Command, Limits};
use crate::text_file::{self, TextFile};
use crate::words::shell_line;
use keys::{Keys, Lines};

const GATE_FILE: TextFile = TextFile { kind: "a gate file", most_mib: 1 };
/// Groups and defaults multiply what a file holds, so what it comes to is limited too.
const MOST_CHECKS: usize = 10_000;
const MOST_MIB_OF_VALUES: usize = 16;

/// What the command line adds to a gate file.
#[derive(Debug, Clone, Default)]
pub struct Context {
    /// Keys and values that stand in place of those under `[defaults]`.
    pub overrides: Vec<(&'static str, String)>,
    /// Whether a baseline may judge the checks, here or at a merge, which then need no limit.
    pub has_baseline: bool,
}

pub fn read(path: &Path) -> Result<String> {
    let text = text_file::open(path).and_then(|file| GATE_FILE.read(file));
    text.map_err(|error| error.within(path.display()))
}

/// The checks of a gate file. The error lists every faulty one, each with its line.
pub fn parse(text: &str, context: &Context) -> Result<Plan> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = Lines::of(text);
    let document = DeTable::parse(text).map_err(|cause| {
        usage!("{}", cause.message()).within(lines.at(cause.span().map_or(0, |span| span.start)))
    })?;
    let drafts = drafts(document.get_ref(), &lines, context)?;
    let outcomes: Vec<_> = drafts.par_iter().map(|keys| planned(keys, context)).collect();
    let errors = distinct(outcomes.iter().filter_map(|it| it.as_ref().err()));
    if !errors.is_empty() {
        let errors: Vec<_> = errors.into_iter().map(Error::to_string).collect();
        return Err(usage!("{}", errors.join("\n")));
    }
    let mut checks: Vec<_> = outcomes.into_iter().flatten().flatten().collect();
    if checks.is_empty() {
        return Err(usage!("it has no [[check]]; `mathcheck gate --init` writes a first file"));
    }
    name_apart(&mut checks)?;
    Ok(Plan { checks: checks.into_iter().map(|(planned, _)| planned).collect(), part: None })
}

/// The keys of each check, with the defaults filled in.
fn drafts(document: &DeTable, lines: &Lines, context: &Context) -> Result<Vec<Keys>> {
    let (mut defaults, mut tables) = (Keys::default(), &[][..]);
    for (key, value) in document {
        let line = lines.at(key.span().start);
        match (key.get_ref().as_ref(), value.get_ref()) {
            ("defaults", DeValue::Table(_)) => defaults = Keys::read(value, lines)?,
            ("check", DeValue::Array(items)) => tables = items,
            ("check", _) => return Err(usage!("{line}: write [[check]], with two brackets")),
            (other, _) => {
                let hint = keys::suggestion(other, ["check", "defaults"]);
                return Err(usage!(
                    "{line}: {other:?} cannot stand outside [defaults] and [[check]]{hint}"
                ));
            }
        }
    }
    defaults.forbid(&["name", "within", "expect-failure"], "belongs to one check")?;
    let own = tables.iter().map(|table| Keys::read(table, lines)).collect::<Result<Vec<_>>>()?;
    for (key, value) in &context.overrides {
        if !own.is_empty() && own.iter().all(|keys| keys.text(key).is_some_and(|set| set != value))
        {
            return Err(usage!("--{key} has no effect: every check sets its own {key}"));
        }
        defaults.set(key, value);
    }
    let mut drafts = Drafts::default();
    for keys in own {
        let whole = keys.over(&defaults);
        if keys.within.is_empty() || whole.has_limit() {
            drafts.push(whole.clone())?;
        } else {
            whole.forbid(&["expect-failure"], "needs a limit beside it")?;
        }
        keys.within.iter().try_for_each(|within| drafts.push(whole.narrowed(within)?))?;
    }
    Ok(drafts.tables)
}

#[derive(Default)]
struct Drafts {
    tables: Vec<Keys>,
    checks: usize,
    bytes: usize,
}

impl Drafts {
    fn push(&mut self, keys: Keys) -> Result<()> {
        let format = keys.text("dtype").and_then(|text| Format::from_str(text, true).ok());
        let group = |name| catalog::group(name, format.unwrap_or_default());
        let members = keys.text("function").and_then(group).map_or(1, |members| members.len());
        self.checks += members;
        self.bytes += members * keys.bytes();
        if self.checks > MOST_CHECKS || self.bytes > MOST_MIB_OF_VALUES << 20 {
            return Err(usage!(
                "{}: with its groups and defaults written out, a gate has at most {MOST_CHECKS} \
                 checks and {MOST_MIB_OF_VALUES} MiB of values; split it",
                keys.line
            ));
        }
        self.tables.push(keys);
        Ok(())
    }
}

/// The checks that one table asks for, each with its line if the table gave it a name.
fn planned(keys: &Keys, context: &Context) -> Result<Vec<(Planned, Option<String>)>> {
    let mut check = keys.check()?;
    if !check.asks_for_verdict() {
        if !context.has_baseline {
            let line = &keys.line;
            return Err(usage!(
                "{line}: this check has no limit, such as max-ulp, so it cannot fail"
            ));
        }
        check.stay_on_gpu();
    }
    files_exist(&check).map_err(|error| error.within(&keys.line))?;
    let mut members = Planned::expand(&check).map_err(|error| error.within(&keys.line))?;
    for member in &mut members {
        let place = if member.in_group {
            format!("{}, {}", keys.line, member.name)
        } else {
            keys.line.clone()
        };
        meaningful::check(&member.check).map_err(|error| error.within(place))?;
        member.in_gate = true;
        member.expected_failure = keys.text("expect-failure").map(str::to_owned);
        member.name = match keys.text("name") {
            Some(name) if member.in_group => format!("{name}: {}", member.name),
            Some(name) => name.to_owned(),
            None => continue,
        };
    }
    let line = keys.text("name").map(|_| keys.line.clone());
    Ok(members.into_iter().map(|member| (member, line.clone())).collect())
}

fn files_exist(check: &Check) -> Result<()> {
    match check.files().iter().chain(&check.include_dir).find(|path| !path.exists()) {
        Some(path) => Err(usage!("{} does not exist", path.display())),
        None => Ok(()),
    }
}

/// Tells apart the unnamed checks of one function by their options, and then by number.
fn name_apart(checks: &mut [(Planned, Option<String>)]) -> Result<()> {
    let mut uses = std::collections::HashMap::<String, usize>::new();
    checks.iter().for_each(|(planned, _)| *uses.entry(planned.name.clone()).or_default() += 1);
    for (planned, _) in checks.iter_mut().filter(|it| it.1.is_none() && uses[&it.0.name] > 1) {
        let (limits, device) = (Limits::default(), DeviceChoice::Auto);
        planned.name =
            shell_line(&Command(Check { limits, device, ..planned.check.clone() }).words());
    }
    uses.clear();
    for (planned, line) in checks {
        let count = uses.entry(planned.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        match (*count, line) {
            (1, _) => {}
            (_, Some(line)) => {
                return Err(usage!("{line}: another check is named {:?}", planned.name));
            }
            (count, None) => planned.name += &format!(" #{count}"),
        }
    }
    Ok(())
}
