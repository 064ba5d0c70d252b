//! One array from a file, and its values in the format of a check.

use std::fmt;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::cells::Cells;
use super::memory::room_for;
use super::{binary, foreign, number, numbered, table};
use crate::error::{Error, Result, usage};
use crate::format::{Column, Format, Value};
use crate::tensor::Element;
use crate::text_file;

/// How many bytes of a zip archive hold the name of its first entry.
const FIRST_ENTRY: usize = 300;

/// An array as a file holds it, in row-major order.
pub struct Saved {
    /// Its column's or entry's name; empty if the file is one array with no name.
    pub name: String,
    pub shape: Vec<u64>,
    pub file: PathBuf,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// Little-endian items.
    Binary(Stored, Vec<u8>),
    Text(Cells),
    /// Why it cannot be used, which matters only if it is asked for.
    Unusable(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Stored {
    Float(Format),
    Signed(usize),
    Unsigned(usize),
    /// NumPy's `V2` and `V1`, which is how it saves bf16 and fp8.
    Opaque(usize),
}

impl Stored {
    pub fn bytes(self) -> usize {
        match self {
            Stored::Float(format) => format.bytes(),
            Stored::Signed(bytes) | Stored::Unsigned(bytes) | Stored::Opaque(bytes) => bytes,
        }
    }

    fn integer(self, item: &[u8]) -> i128 {
        let bits = item.iter().rfold(0, |bits, &byte| bits << 8 | i128::from(byte));
        let spare = if matches!(self, Stored::Signed(_)) { 128 - 8 * item.len() } else { 0 };
        bits << spare >> spare
    }
}

/// Reads a .npy, .npz, safetensors or CSV file.
pub fn read_arrays(path: &Path) -> Result<Vec<Saved>> {
    let read = || {
        let mut file = text_file::open(path)?;
        let length = text_file::length(&file);
        let start = file.fill_buf().map_err(|cause| usage!("{cause}"))?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_npz = start.starts_with(foreign::ZIP_MAGIC)
            && foreign::holds(&start[..start.len().min(FIRST_ENTRY)], b".npy")
            && !foreign::holds(start, b"/data.pkl");
        let arrays = match extension.to_str() {
            _ if start.starts_with(binary::NPY_MAGIC) => vec![binary::read_npy(file, length)?],
            _ if is_npz => binary::read_npz(file)?,
            _ if let Some(refusal) = foreign::refusal(path, start) => return Err(refusal),
            Some("npy") => return Err(usage!("this is not a .npy file")),
            Some("npz") => binary::read_npz(file)?,
            Some("safetensors") => binary::read_safetensors(file, length)?,
            _ => table::read(table::CSV.read(file)?)?,
        };
        if arrays.is_empty() { Err(usage!("it holds no numbers")) } else { Ok(arrays) }
    };
    let arrays = read().map_err(|cause| cause.within(path.display()))?;
    Ok(arrays.into_iter().map(|array| Saved { file: path.into(), ..array }).collect())
}

impl Saved {
    pub(super) fn new(name: &str, shape: Vec<u64>, content: Content) -> Saved {
        Saved { name: name.to_owned(), shape, file: PathBuf::new(), content }
    }

    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }

    /// The type that holds its values, if the file says. Text and raw bytes do not.
    pub fn element(&self) -> Option<Element> {
        match self.content {
            Content::Binary(Stored::Float(format), _) => Some(Element::Float(format)),
            Content::Binary(Stored::Signed(_) | Stored::Unsigned(_), _) => Some(Element::Index),
            _ => None,
        }
    }

    /// The values as inputs. Decimal text is rounded to `format`, as a compiler would round it;
    /// a binary value that `format` cannot hold is an error.
    pub fn values(&self, format: Format) -> Result<Vec<f64>> {
        match &self.content {
            Content::Text(cells) => self.located(cells.parse(|text| number::parse(format, text))),
            _ => self.exact_values(format),
        }
    }

    /// The values as recorded results, which must be `format`'s own, with all their digits.
    pub fn results(&self, format: Format) -> Result<Vec<f64>> {
        let values = self.exact_values(format)?;
        if let Content::Text(cells) = &self.content {
            self.located(number::check_digits(format, cells.texts(), &values))?;
            if self.shape.len() > 1 {
                self.located(numbered::refuse_index(cells))?;
            }
        }
        Ok(values)
    }

    pub(super) fn exact_values(&self, format: Format) -> Result<Vec<f64>> {
        self.located(match &self.content {
            Content::Text(cells) => cells.parse(|text| number::parse_printed(format, text)),
            Content::Binary(stored, bytes) => convert(*stored, bytes, format),
            Content::Unusable(cause) => Err(usage!("{cause}")),
        })
    }

    /// The values that `read` gives, with no copy where the file has them in `format` already.
    pub(super) fn into_column(
        self,
        format: Format,
        read: fn(&Saved, Format) -> Result<Vec<f64>>,
    ) -> Result<Column> {
        match self.content {
            Content::Binary(stored, bytes) if stored == Stored::Float(format) => {
                Ok(Column::of_bytes(format, bytes))
            }
            _ => Ok(Column::new(format, read(&self, format)?)),
        }
    }

    /// The bytes of a dense device buffer that holds the [`Saved::values`].
    pub fn bytes(&self, element: Element) -> Result<Vec<u8>> {
        match (element, &self.content) {
            (Element::Float(format), Content::Binary(stored, bytes))
                if *stored == Stored::Float(format) =>
            {
                Ok(bytes.clone())
            }
            (Element::Float(format), _) => Ok(format.pack(self.values(format)?)),
            (Element::Index, _) => {
                let values = self.values(Format::F64)?;
                if let Some(value) = values.iter().find(|value| (**value as i64) as f64 != **value)
                {
                    return Err(usage!("{self}: {value} is not a whole number, as an index is"));
                }
                Ok(values.iter().flat_map(|&value| (value as i64).to_le_bytes()).collect())
            }
        }
    }

    /// The columns of a matrix.
    pub(super) fn columns(&self) -> Vec<Saved> {
        let (rows, width) = (self.shape[0], self.shape[1] as usize);
        let column = |first: usize| match &self.content {
            Content::Text(cells) => Content::Text(cells.column(first)),
            Content::Binary(stored, bytes) => {
                let items = bytes.chunks(stored.bytes()).skip(first).step_by(width);
                Content::Binary(*stored, items.flatten().copied().collect())
            }
            Content::Unusable(cause) => Content::Unusable(cause.clone()),
        };
        let saved =
            |content| Saved { file: self.file.clone(), ..Saved::new("", vec![rows], content) };
        (0..width).map(column).map(saved).collect()
    }

    fn located<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|cause| cause.within(self))
    }
}

impl fmt::Display for Saved {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() && self.file.file_stem() != Some(self.name.as_ref()) {
            write!(out, "{:?} in ", self.name)?;
        }
        write!(out, "{}", self.file.display())
    }
}

fn convert(stored: Stored, bytes: &[u8], format: Format) -> Result<Vec<f64>> {
    let mut values = room_for((bytes.len() / stored.bytes()) as u64)?;
    match stored {
        Stored::Float(own) => own.unpack_into(bytes, &mut values),
        Stored::Opaque(width) if width == format.bytes() && format != Format::F16 => {
            format.unpack_into(bytes, &mut values);
        }
        Stored::Opaque(width) => {
            return Err(usage!("its items are {width} raw byte(s): give their format as --dtype"));
        }
        Stored::Unsigned(width) if width == format.bytes() => {
            return Err(usage!(
                "its unsigned integers may be numbers or the bits of {format} values; save floats"
            ));
        }
        Stored::Signed(width) | Stored::Unsigned(width) => {
            for (index, item) in bytes.chunks(width).enumerate() {
                match stored.integer(item) {
                    whole if whole as f64 as i128 == whole => values.push(whole as f64),
                    whole => return Err(not_held(index, whole, format)),
                }
            }
        }
    }
    if stored != Stored::Float(format)
        && let Some(index) = values.iter().position(|&value| !format.holds(value))
    {
        let shown = format!("{} ({})", Format::F64.decimal(values[index]), Value(values[index]));
        return Err(not_held(index, shown, format));
    }
    Ok(values)
}

fn not_held(index: usize, value: impl fmt::Display, format: Format) -> Error {
    number::not_held(value, format).within(format_args!("item {index}"))
}

/// A row or column vector may be saved with either one axis or two.
pub fn long_axes(shape: &[u64]) -> Vec<u64> {
    shape.iter().copied().filter(|&length| length != 1).collect()
}
