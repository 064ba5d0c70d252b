//! A run's files, each of which appears whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Plot;
use super::html::escaped;
use crate::error::{Error, Result, cannot_run, usage};
use crate::gate::{RUN_FILE, Run};

pub const CSV: &str = "results.csv";
pub const PAGE: &str = "index.html";

/// Whether a file that is already there may be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Keep,
    Replace,
}

impl Run {
    /// Writes the RUN_FILE, the CSV, the plots and the page into a folder that exists.
    pub fn save(&self, folder: &Path, existing: Existing) -> Result<()> {
        // Runs that replace the same files take turns, wherever the file system has locks.
        let _turn = fs::File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
        let earlier = (existing == Existing::Replace).then(|| Run::open(folder).ok()).flatten();
        // First, so that of two runs into one folder the loser writes nothing, and so that a full
        // disk leaves the earlier run whole.
        write(&folder.join(RUN_FILE), &self.json(), existing)?;
        for stale in earlier.iter().flat_map(Run::plots) {
            let _ = fs::remove_file(folder.join(file_name(&stale)));
        }
        write(&folder.join(CSV), &self.sheet().csv(), existing)?;
        let draw = |plot: &Plot| {
            atomically(&folder.join(file_name(plot)), existing, |path| plot.write_png(path))
        };
        let (plots, page) = rayon::join(
            || self.plots().par_iter().try_for_each(draw),
            || write(&folder.join(PAGE), &self.html()?, existing),
        );
        plots.and(page)
    }

    /// Whether writing the run's page there would lose nothing but an earlier page of this run.
    pub fn owns_page(&self, page: &Path) -> bool {
        let beside = || Run::open(&page.with_file_name(RUN_FILE)).is_ok_and(|run| run == *self);
        let shown = |there: String| {
            there.contains(&self.started) && there.contains(&escaped(&self.command))
        };
        !page.exists() || beside() || fs::read_to_string(page).is_ok_and(shown)
    }

    /// Makes a folder under `runs` that no other run has, and keeps `runs` out of git.
    pub fn new_folder(&self, runs: &Path) -> Result<PathBuf> {
        if !runs.exists() {
            fs::create_dir_all(runs).map_err(unwritten(runs))?;
            write(&runs.join(".gitignore"), "*\n", Existing::Replace)?;
        }
        let word = self.command.split(' ').nth(1).unwrap_or_default();
        let word: String = word.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        let stem =
            format!("{}-{word}", self.started.replace(['-', ':', 'Z'], "").replace('T', "-"));
        let mut folder = runs.join(&stem);
        for attempt in 2u64.. {
            match fs::create_dir(&folder) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    folder = runs.join(format!("{stem}-{attempt}"));
                }
                made => return made.map_err(unwritten(&folder)).map(|()| folder),
            }
        }
        unreachable!("a folder cannot hold 2^64 others")
    }
}

/// Makes the folder that the user named, before any time is spent on a run that cannot be saved.
pub fn reserve(folder: &Path, existing: Existing) -> Result<()> {
    let taken = [RUN_FILE, CSV, PAGE].into_iter().find(|name| folder.join(name).exists());
    if let Some(name) = taken.filter(|_| existing == Existing::Keep) {
        let folder = folder.display();
        return Err(usage!(
            "{folder} already holds {name}: choose another --out, or add --overwrite"
        ));
    }
    let made = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    made.map(drop).map_err(|cause| usage!("cannot write to {}: {cause}", folder.display()))
}

pub fn write(path: &Path, text: &str, existing: Existing) -> Result<()> {
    let fill = |file: &Path| fs::write(file, text).map_err(unwritten(path));
    // Renaming onto a link, a pipe or a device would replace it rather than write to it.
    let special = fs::symlink_metadata(path).is_ok_and(|found| !found.is_file());
    if special && existing == Existing::Replace {
        fill(path)
    } else {
        atomically(path, existing, fill)
    }
}

fn atomically(
    path: &Path,
    existing: Existing,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let mut suffix = std::ffi::OsString::from("-");
    suffix.push(path.file_name().unwrap_or_default());
    let draft = tempfile::Builder::new()
        .suffix(&suffix)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(Path::new(".")))
        .map_err(unwritten(path))?;
    fill(draft.path())?;
    let placed = match existing {
        Existing::Keep => draft.persist_noclobber(path),
        Existing::Replace => draft.persist(path),
    };
    placed.map(drop).map_err(|failure| unwritten(path)(failure.error))
}

fn file_name(plot: &Plot) -> String {
    format!("{}.png", plot.name)
}

fn unwritten(path: &Path) -> impl Fn(io::Error) -> Error + use<> {
    let path = path.display().to_string();
    move |cause| cannot_run!("cannot write {path}: {cause}")
}
