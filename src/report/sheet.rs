//! Rows for programs and spreadsheets: the CSV, and the summary in the JSON.

use serde::ser::{Serialize, Serializer};

use crate::findings::{Findings, Label};
use crate::format::{Format, Value};
use crate::lists::distinct;

/// Rows of named cells. Rows of different kinds may share a sheet; what one lacks is left empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sheet {
    pub rows: Vec<Vec<(&'static str, Cell)>>,
}

/// Make one with `.into()`, from text, a count, a real number, a [`Value`] or an `Option` of one.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Cell {
    Empty,
    Text(String),
    Flag(bool),
    Count(u64),
    Real(f64),
    Exact(Value),
}

impl Sheet {
    /// Adds a row that starts with `function, dtype, variant, mode, device`.
    pub fn push(
        &mut self,
        findings: &Findings,
        label: &Label,
        cells: impl IntoIterator<Item = (&'static str, Cell)>,
    ) {
        let identity = [
            ("function", findings.check.function.as_str().into()),
            ("dtype", findings.dtypes().join(" ").into()),
            ("variant", label.variant.as_str().into()),
            ("mode", label.mode.to_string().into()),
            ("device", label.device.as_str().into()),
        ];
        self.rows.push(identity.into_iter().chain(cells).collect());
    }

    pub fn csv(&self) -> String {
        let header = distinct(self.rows.iter().flatten().map(|&(name, _)| name));
        let record = |row: &Vec<(&str, Cell)>| {
            let cell = |name| row.iter().find(|cell| cell.0 == name).map(|cell| cell.1.csv());
            header.iter().map(|&name| cell(name).unwrap_or_default()).collect::<Vec<_>>()
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        let heading =
            (!header.is_empty()).then(|| header.iter().map(|&name| name.into()).collect());
        for record in heading.into_iter().chain(self.rows.iter().map(record)) {
            writer.write_record(record).expect("records of one length go into memory");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("memory takes any write")).into_owned()
    }
}

impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        struct Object<'a>(&'a [(&'static str, Cell)]);
        impl Serialize for Object<'_> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_map(self.0.iter().map(|(name, cell)| (name, cell)))
            }
        }
        out.collect_seq(self.rows.iter().map(|row| Object(row)))
    }
}

impl Cell {
    fn csv(&self) -> String {
        match self {
            Cell::Empty => String::new(),
            // A spreadsheet would run these as formulas.
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}")
            }
            Cell::Text(text) => text.clone(),
            Cell::Flag(flag) => flag.to_string(),
            Cell::Count(count) => count.to_string(),
            Cell::Real(real) => Format::F64.decimal(*real),
            Cell::Exact(value) => value.to_string(),
        }
    }
}

macro_rules! cell_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Cell {
                Cell::$variant(value.into())
            }
        }
    )*};
}

cell_from!(&str => Text, String => Text, bool => Flag, u32 => Count, u64 => Count);
cell_from!(f64 => Real, Value => Exact);

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Empty, Into::into)
    }
}
