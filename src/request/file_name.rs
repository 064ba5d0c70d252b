//! Subjects that are given as `FILE:NAME`.

use std::path::{Path, PathBuf};

use crate::error::{Result, usage};

/// Splits `FILE:NAME`, where the name may hold `::`.
pub fn file_and_name(text: &str) -> Option<(&Path, &str)> {
    let is_alone = |&at: &usize| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
    let at = text.rmatch_indices(':').map(|(at, _)| at).find(is_alone)?;
    Some((Path::new(&text[..at]), text[at + 1..].trim())).filter(|(_, name)| !name.is_empty())
}

/// The whole path of the file in `FILE:NAME`, and the name.
pub fn existing_file_and_name(text: &str) -> Result<(PathBuf, &str)> {
    let (file, name) = file_and_name(text).ok_or_else(|| usage!("write it as FILE:NAME"))?;
    let path = std::fs::File::open(file).and_then(|_| std::path::absolute(file));
    Ok((path.map_err(|cause| usage!("{}: {cause}", file.display()))?, name))
}

pub fn file_in(text: &str) -> Option<&Path> {
    file_and_name(text).map(|(file, _)| file)
}

/// The parts of `FILE.py:NAME`.
pub fn script_and_name(text: &str) -> Option<(&Path, &str)> {
    file_and_name(text).filter(|(file, _)| file.extension() == Some("py".as_ref()))
}
