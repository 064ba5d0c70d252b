//! Writes a check's inputs out, for results to be computed elsewhere.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use npyz::WriterBuilder;
use tempfile::NamedTempFile;

use super::{Job, resolve};
use crate::array;
use crate::error::{Result, cannot_run, usage};
use crate::format::{Format, Value};
use crate::inputs::collect;
use crate::request::{Check, Picks};
use crate::tensor::{ARGUMENTS, Element};

/// Writes the inputs of `check` into `folder`, and gives the files' paths.
pub fn export(check: &Check, folder: &Path) -> Result<Vec<PathBuf>> {
    if check.own != Default::default()
        || !check.recorded.is_empty()
        || !check.variant.is_empty()
        || Picks::of(check).modes.len() > 1
        || check.limits.any()
    {
        return Err(usage!("export runs nothing, so it takes no kernels, modes or limits"));
    }
    let mut drafts = Drafts::default();
    let job = match resolve(check)? {
        Job::Audit(_) => return Err(usage!("--audit has no effect on export")),
        Job::Elementwise(job) => job,
        Job::Array(job) => {
            for (case, tensors) in array::collect(&job)? {
                for (name, tensor) in ARGUMENTS.iter().zip(tensors) {
                    let path = folder.join(&case).join(format!("{name}.npy"));
                    drafts.add_array(
                        path,
                        tensor.element,
                        &tensor.shape,
                        &tensor.buffer.read()?,
                    )?;
                }
            }
            return drafts.keep();
        }
    };
    let (format, columns) = (job.function().input, collect(&job.inputs, job.shard)?);
    for (name, column) in ARGUMENTS.iter().zip(&columns) {
        let (path, bytes) =
            (folder.join(format!("{name}.npy")), format.pack(column.iter().copied()));
        drafts.add_array(path, Element::Float(format), &[column.len() as u64], &bytes)?;
    }
    drafts.add(folder.join("inputs.csv"), |out| write_csv(&columns, out))?;
    drafts.keep()
}

/// Files that take their names only once all of them are whole.
#[derive(Default)]
struct Drafts(Vec<(NamedTempFile, PathBuf)>);

impl Drafts {
    fn add(
        &mut self,
        path: PathBuf,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        if path.exists() {
            return Err(usage!("{} exists already; export to another folder", path.display()));
        }
        let draft = || {
            let folder = path.parent().unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder)?;
            let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
            let file = tempfile::Builder::new().permissions(usual).tempfile_in(folder)?;
            let mut out = BufWriter::new(file);
            write(&mut out)?;
            out.into_inner().map_err(io::IntoInnerError::into_error)
        };
        self.0.push((draft().map_err(|cause| unwritten(&path, cause))?, path));
        Ok(())
    }

    fn add_array(
        &mut self,
        path: PathBuf,
        element: Element,
        shape: &[u64],
        bytes: &[u8],
    ) -> Result<()> {
        let widened;
        let (dtype, bytes) = match element {
            Element::Index => ("'<i8'", bytes),
            Element::Float(Format::F64) => ("'<f8'", bytes),
            Element::Float(Format::F32) => ("'<f4'", bytes),
            Element::Float(Format::F16) => ("'<f2'", bytes),
            Element::Float(unknown_to_numpy) => {
                widened = Format::F32.pack(unknown_to_numpy.unpack(bytes));
                ("'<f4'", &widened[..])
            }
        };
        self.add(path, |out| {
            let header = npyz::WriteOptions::new_header_only().dtype(npyz::DType::parse(dtype)?);
            header.shape(shape).writer(out).write_header_only()?.write_all(bytes)
        })
    }

    fn keep(self) -> Result<Vec<PathBuf>> {
        let keep = |(file, path): (NamedTempFile, PathBuf)| match file.persist_noclobber(&path) {
            Ok(_) => Ok(path),
            Err(failure) => Err(unwritten(&path, failure.error)),
        };
        self.0.into_iter().map(keep).collect()
    }
}

fn unwritten(path: &Path, cause: io::Error) -> crate::error::Error {
    cannot_run!("cannot write {}: {cause}", path.display())
}

fn write_csv(columns: &[Vec<f64>], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", ARGUMENTS[..columns.len()].join(","))?;
    for row in 0..columns[0].len() {
        for (position, column) in columns.iter().enumerate() {
            let end = if position + 1 == columns.len() { '\n' } else { ',' };
            write!(out, "{}{end}", Value(column[row]))?;
        }
    }
    Ok(())
}
