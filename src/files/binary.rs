//! .npy, .npz and safetensors.

use std::fmt::Display;
use std::io::{Read, Seek};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use safetensors::{Dtype, SafeTensors};

use super::memory::room_for;
use super::saved::{Content, Saved, Stored};
use crate::error::{Error, Result, usage};
use crate::format::Format;

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limits.
const LONGEST_HEADER: u64 = 10_000;
const MOST_AXES: usize = 64;
const MOST_ITEMS: f64 = (1u64 << 56) as f64;

fn damaged(cause: impl Display) -> Error {
    usage!("the file is damaged: {cause}")
}

/// Up to `most` bytes of a file that is thought to have `length`.
fn read_up_to(file: impl Read, most: u64, length: u64) -> Result<Vec<u8>> {
    let mut bytes = room_for(most.min(length))?;
    file.take(most).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

/// npyz trusts a header's length, nesting and sizes, so they are checked.
fn read_header(file: &mut impl Read) -> Result<NpyHeader> {
    let mut next = |count: u64| match read_up_to(&mut *file, count, count)? {
        bytes if bytes.len() as u64 == count => Ok(bytes),
        _ => Err(damaged("it ends within its header")),
    };
    let opening = next(NPY_MAGIC.len() as u64 + 2)?;
    let length_field = next(if opening[NPY_MAGIC.len()] == 1 { 2 } else { 4 })?;
    let length = length_field.iter().rfold(0, |length, &byte| length << 8 | u64::from(byte));
    if length > LONGEST_HEADER {
        return Err(damaged(format_args!("its header claims {length} bytes")));
    }
    let dictionary = next(length)?;
    let text = String::from_utf8_lossy(&dictionary);
    if text.matches(['(', '[', '{']).count() > 2 {
        return Err(usage!("it holds records; save each field as an array of its own"));
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<f64>);
    if numbers.map(|number| number.max(1.0)).product::<f64>() > MOST_ITEMS {
        return Err(damaged("its shape is impossibly large"));
    }
    let header = NpyHeader::from_reader(&[opening, length_field, dictionary].concat()[..]);
    match header.map_err(damaged)? {
        header if header.shape().len() > MOST_AXES => Err(usage!("it has over {MOST_AXES} axes")),
        header => Ok(header),
    }
}

fn stored_as(dtype: &DType) -> Option<(Stored, Endianness)> {
    let DType::Plain(plain) = dtype else { return None };
    let stored = match (plain.type_char(), plain.num_bytes()?) {
        (TypeChar::Float, 8) => Stored::Float(Format::F64),
        (TypeChar::Float, 4) => Stored::Float(Format::F32),
        (TypeChar::Float, 2) => Stored::Float(Format::F16),
        (TypeChar::Int, bytes @ 1..=8) => Stored::Signed(bytes),
        (TypeChar::Uint, bytes @ 1..=8) => Stored::Unsigned(bytes),
        (TypeChar::RawData, bytes @ 1..=2) => Stored::Opaque(bytes),
        _ => return None,
    };
    Some((stored, plain.endianness()))
}

fn unusable(dtype: impl Display) -> Content {
    Content::Unusable(format!("its type is {dtype}, not a float or an integer that can be read"))
}

/// Reads no more than the header promises, and makes room for no more than `length`.
pub(super) fn read_npy(mut file: impl Read, length: u64) -> Result<Saved> {
    let header = read_header(&mut file)?;
    let shape = header.shape().to_vec();
    let Some((stored, endianness)) = stored_as(&header.dtype()) else {
        return Ok(Saved::new("", shape, unusable(header.dtype().descr())));
    };
    let needed = header.len() * stored.bytes() as u64;
    let mut bytes = read_up_to(file, needed + 1, length)?;
    if bytes.len() as u64 != needed {
        let found = match bytes.len() as u64 {
            found if found < needed => format!("not {found}"),
            _ => "but more follow".to_owned(),
        };
        return Err(damaged(format_args!("shape {shape:?} needs {needed} bytes, {found}")));
    }
    if endianness == Endianness::Big {
        bytes.chunks_mut(stored.bytes()).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = to_row_major(&bytes, stored.bytes(), &shape, header.strides());
    }
    Ok(Saved::new("", shape, Content::Binary(stored, bytes)))
}

fn to_row_major(bytes: &[u8], width: usize, shape: &[u64], strides: &[u64]) -> Vec<u8> {
    let item = |index: u64| {
        let step = |(rest, at), (length, stride)| (rest / length, at + rest % length * stride);
        let (_, at): (u64, u64) = shape.iter().zip(strides).rfold((index, 0), step);
        &bytes[at as usize * width..][..width]
    };
    (0..(bytes.len() / width) as u64).flat_map(item).copied().collect()
}

pub(super) fn read_npz(file: impl Read + Seek) -> Result<Vec<Saved>> {
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    // Entries that share their bytes could unpack to any size.
    if archive.has_overlapping_files().map_err(damaged)? {
        return Err(damaged("its entries overlap"));
    }
    if archive.has_duplicate_names() {
        return Err(usage!("two of its arrays have the same name"));
    }
    let count = archive.len();
    let read_entry = |index| {
        let entry = archive.by_index(index).map_err(damaged)?;
        let name = entry.name().map_err(damaged)?.trim_end_matches(".npy").to_owned();
        let length = entry.size();
        let array = read_npy(entry, length).map_err(|cause| cause.within(&name))?;
        Ok(Saved { name, ..array })
    };
    (0..count).map(read_entry).collect()
}

pub(super) fn read_safetensors(file: impl Read, length: u64) -> Result<Vec<Saved>> {
    let bytes = read_up_to(file, length, length)?;
    let mut tensors = SafeTensors::deserialize(&bytes).map_err(damaged)?.tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    let arrays = tensors.iter().map(|(name, tensor)| {
        let width = tensor.dtype().bitsize() / 8;
        let binary = |stored| Content::Binary(stored, tensor.data().to_vec());
        let content = match tensor.dtype() {
            Dtype::F64 => binary(Stored::Float(Format::F64)),
            Dtype::F32 => binary(Stored::Float(Format::F32)),
            Dtype::F16 => binary(Stored::Float(Format::F16)),
            Dtype::BF16 => binary(Stored::Float(Format::Bf16)),
            Dtype::F8_E4M3 => binary(Stored::Float(Format::E4m3)),
            Dtype::F8_E5M2 => binary(Stored::Float(Format::E5m2)),
            Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => binary(Stored::Signed(width)),
            Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => binary(Stored::Unsigned(width)),
            other => unusable(other),
        };
        Saved::new(name, tensor.shape().iter().map(|&length| length as u64).collect(), content)
    });
    Ok(arrays.collect())
}
