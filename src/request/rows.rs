//! Which variants run, and in which modes.

use super::Check;
use crate::device::Mode;
use crate::error::{Result, usage};

impl Check {
    /// The default build, and those that `--ftz` and `--fast-math` add.
    pub fn modes(&self) -> Vec<Mode> {
        let asked = [true, self.ftz, self.fast_math];
        Mode::ALL.into_iter().zip(asked).filter_map(|(mode, on)| on.then_some(mode)).collect()
    }

    /// The check without the recorded `columns` that its `--variant` names, which run nothing and so
    /// need no GPU.
    pub(crate) fn without_recorded<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> Check {
        let mut running = self.clone();
        for column in columns {
            running.variant.retain(|asked| !names_column(asked, column));
        }
        running
    }

    /// The recorded columns that `--variant` names, or all if it names none.
    pub(crate) fn picked_columns<T>(&self, mut columns: Vec<T>, name: fn(&T) -> &str) -> Vec<T> {
        let is_named = |it: &T| self.variant.iter().any(|asked| names_column(asked, name(it)));
        if columns.iter().any(is_named) {
            columns.retain(is_named);
        }
        columns
    }

    /// The built-in rows to run, as a position among `variants` and a mode.
    pub fn rows(&self, variants: &[&str]) -> Result<Vec<(usize, Mode)>> {
        if !self.runs_built_ins() {
            return Ok(Vec::new());
        }
        let everything = variants.iter().copied().filter(|_| self.variant.is_empty());
        let mut rows = Vec::new();
        for request in everything.chain(self.variant.iter().map(String::as_str)) {
            let (name, mode) = split_name(request);
            let modes = mode.map_or_else(|| self.modes(), |mode| vec![mode]);
            let position = variants.iter().position(|&known| known == name).ok_or_else(|| {
                let (function, known) = (&self.function, variants.join(", "));
                usage!("{function} in {} has no variant {name:?}; it has {known}", self.dtype)
            })?;
            for mode in modes {
                if !rows.contains(&(position, mode)) {
                    rows.push((position, mode));
                }
            }
        }
        Ok(rows)
    }
}

fn names_column(asked: &str, column: &str) -> bool {
    asked == column || plain_name(asked) == column
}

/// The variant in a row's name, and the mode if it gives one.
pub fn split_name(name: &str) -> (&str, Option<Mode>) {
    let with = |mode: Mode| Some((name.strip_suffix(mode.name())?.strip_suffix(':')?, Some(mode)));
    Mode::ALL.into_iter().find_map(with).unwrap_or((name, None))
}

/// A row's name as findings write it, with no mode for the default build.
pub fn plain_name(name: &str) -> &str {
    name.strip_suffix(":default").unwrap_or(name)
}
