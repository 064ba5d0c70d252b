//! Which variants run, and in which modes.

use super::Check;
use crate::device::Mode;
use crate::error::{Result, usage};
use crate::lists::distinct;

/// The built-in variants and recorded columns that a check picks, and the modes that it adds.
#[derive(Debug, Clone)]
pub struct Picks {
    /// The function and its format, for messages.
    of: String,
    /// What `--variant` names. If it is empty, none was named.
    named: Vec<String>,
    /// Whether the user's own subjects or results replace the variants that are not named.
    are_replaced: bool,
    /// The default build, and those that `--ftz` and `--fast-math` add.
    pub modes: Vec<Mode>,
}

impl Picks {
    pub fn of(check: &Check) -> Picks {
        let asked = Mode::ALL.into_iter().zip([true, check.ftz, check.fast_math]);
        Picks {
            of: format!("{} in {}", check.function, check.dtype),
            named: check.variant.clone(),
            are_replaced: check.own.any() || !check.recorded.is_empty(),
            modes: asked.filter_map(|(mode, on)| on.then_some(mode)).collect(),
        }
    }

    pub fn are_named(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn names(&self, row: &str) -> bool {
        self.named.iter().any(|named| named == row)
    }

    /// Whether any built-in variant runs.
    pub fn has_built_ins(&self) -> bool {
        self.are_named() || !self.are_replaced
    }

    /// These picks without the recorded `columns`, which run nothing and so need no GPU.
    pub fn without_recorded<'a>(&self, columns: impl IntoIterator<Item = &'a str>) -> Picks {
        let mut running = self.clone();
        for column in columns {
            running.named.retain(|asked| !names_column(asked, column));
        }
        running
    }

    /// The recorded columns that are named, or all if none is.
    pub fn columns<T>(&self, mut columns: Vec<T>, name: fn(&T) -> &str) -> Vec<T> {
        let is_named = |it: &T| self.named.iter().any(|asked| names_column(asked, name(it)));
        if columns.iter().any(is_named) {
            columns.retain(is_named);
        }
        columns
    }

    /// The built-in rows to run, as a position among `variants` and a mode.
    pub fn rows(&self, variants: &[&str]) -> Result<Vec<(usize, Mode)>> {
        let everything =
            variants.iter().copied().filter(|_| !self.are_named() && !self.are_replaced);
        let mut rows = Vec::new();
        for request in everything.chain(self.named.iter().map(String::as_str)) {
            let (name, mode) = split_name(request);
            let position = variants.iter().position(|&known| known == name).ok_or_else(|| {
                usage!("{} has no variant {name:?}; it has {}", self.of, variants.join(", "))
            })?;
            let modes = mode.map_or_else(|| self.modes.clone(), |mode| vec![mode]);
            rows.extend(modes.into_iter().map(|mode| (position, mode)));
        }
        Ok(distinct(rows))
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
