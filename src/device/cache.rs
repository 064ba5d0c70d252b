//! The disk cache of compiled code.
//!
//! It holds code that will be run, so it is private to its user. Each file ends in the checksum
//! of the rest, which loaders ignore; a damaged file is rebuilt, and where the cache cannot be
//! written the code goes to a temporary file.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use rustix::fs::Mode;

use super::Source;
use crate::error::{Result, cannot_run};

/// Names all that decides a build's result; `None` for a build that must not be cached.
pub struct Key(Option<blake3::Hash>);

impl Key {
    /// `compiler` must tell apart any two compilers, and any two sets of their own headers.
    pub fn new(source: &Source, compiler: &str, flags: &[String]) -> Key {
        let mut hasher = blake3::Hasher::new();
        let headers = source.headers().into_iter().flat_map(|(name, text)| [name, text]);
        let flags = flags.iter().map(String::as_str);
        for part in [compiler, &source.text].into_iter().chain(headers).chain(flags) {
            hasher.update(&part.len().to_le_bytes()).update(part.as_bytes());
        }
        Key(source.include_dirs.is_empty().then(|| hasher.finalize()))
    }
}

/// One product of a build. The file exists for as long as this value does.
#[derive(Clone)]
pub struct Artifact {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    _temporary: Option<Arc<TempPath>>,
}

/// Where the cache is, or why there is none.
pub fn folder() -> Result<PathBuf> {
    let home = std::env::var_os("MATHCHECK_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("mathcheck")))
        .ok_or_else(|| cannot_run!("there is no home folder; set MATHCHECK_CACHE"))?;
    let folder = home.join("code");
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    let found = made.and_then(|()| Ok((fs::metadata(&folder)?, fs::metadata(folder.join(".."))?)));
    let (found, above) = found.map_err(|cause| cannot_run!("{}: {cause}", folder.display()))?;
    let (user, mode) = (rustix::process::geteuid().as_raw(), Mode::from_raw_mode(above.mode()));
    let is_open_to_all = mode.contains(Mode::WOTH) && !mode.contains(Mode::SVTX);
    let can_be_swapped = is_open_to_all || ![0, user].contains(&above.uid());
    if found.uid() != user || found.mode() & 0o077 != 0 || can_be_swapped {
        return Err(cannot_run!("{} is not private to this user", folder.display()));
    }
    Ok(folder)
}

/// The products with these file extensions, from the cache or else from `build`.
pub fn get_or_build<const N: usize>(
    key: &Key,
    extensions: [&str; N],
    build: impl FnOnce() -> Result<[Vec<u8>; N]>,
) -> Result<[Artifact; N]> {
    let stem = key.0.and_then(|hash| Some(folder().ok()?.join(&hash.to_hex()[..40])));
    let paths =
        extensions.map(|extension| stem.as_ref().map(|stem| stem.with_extension(extension)));
    let mut artifacts: Vec<_> = paths.iter().flatten().filter_map(|path| read(path)).collect();
    if artifacts.len() < N {
        let stored = build()?.into_iter().zip(paths).map(|(bytes, path)| store(bytes, path));
        artifacts = stored
            .collect::<io::Result<_>>()
            .map_err(|cause| cannot_run!("cannot save compiled code: {cause}"))?;
    }
    Ok(std::array::from_fn(|_| artifacts.remove(0)))
}

fn read(path: &Path) -> Option<Artifact> {
    let mut bytes = fs::read(path).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&bytes) == checksum[..]).then(|| Artifact {
        path: path.into(),
        bytes,
        _temporary: None,
    })
}

fn store(bytes: Vec<u8>, path: Option<PathBuf>) -> io::Result<Artifact> {
    let write_in = |folder: &Path| {
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.write_all(blake3::hash(&bytes).as_bytes())?;
        io::Result::Ok(file.into_temp_path())
    };
    let kept = path.filter(|path| {
        path.parent()
            .is_some_and(|folder| write_in(folder).is_ok_and(|file| file.persist(path).is_ok()))
    });
    if let Some(path) = kept {
        return Ok(Artifact { path, bytes, _temporary: None });
    }
    let file = write_in(&std::env::temp_dir())?;
    Ok(Artifact { path: file.to_path_buf(), bytes, _temporary: Some(Arc::new(file)) })
}

/// Tells one build of a compiler or library from another, without reading the file.
pub fn identity(file: &Path) -> String {
    let stamp = fs::metadata(file).map(|found| (found.len(), found.mtime(), found.mtime_nsec()));
    format!("{} {:?}", file.display(), stamp.ok())
}
