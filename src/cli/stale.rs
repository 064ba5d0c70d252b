//! Keeps an earlier run's `--junit` and `--markdown` from standing for a run that gives none.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::gate::Run;
use crate::report::folder::{self, Existing};

const UNFINISHED: &str = "the run did not finish, and gave no reason";

struct Kind {
    option: &'static str,
    extension: &'static str,
    /// What such a summary has near its start.
    mark: &'static str,
    of_error: fn(&str) -> String,
}

const KINDS: [Kind; 2] = [
    Kind {
        option: "--junit",
        extension: "xml",
        mark: "<testsuites",
        of_error: Run::junit_of_error,
    },
    Kind {
        option: "--markdown",
        extension: "md",
        mark: "## mathcheck",
        of_error: Run::markdown_of_error,
    },
];

/// The summaries that a command asks for.
pub struct Summaries(Vec<(PathBuf, &'static Kind)>);

impl Summaries {
    /// Marks those that exist as unfinished, which is what a run that is killed then leaves. The
    /// words are read here since they may not parse.
    pub fn withdraw(words: impl Iterator<Item = OsString>) -> Summaries {
        let words: Vec<_> = words.take_while(|word| word != "--").collect();
        let named = |kind: &'static Kind| {
            let value = |(at, word): (usize, &OsString)| {
                match word.as_bytes().strip_prefix(kind.option.as_bytes())? {
                    [] => words.get(at + 1).map(OsString::as_os_str),
                    [b'=', value @ ..] => Some(OsStrExt::from_bytes(value)),
                    _ => None,
                }
                .and_then(|path| std::path::absolute(path).ok())
            };
            Some((words.iter().enumerate().find_map(value)?, kind))
        };
        let all = KINDS.iter().filter_map(named).filter(|(path, kind)| kind.may_replace(path));
        let summaries = Summaries(all.collect());
        for (path, kind) in summaries.0.iter().filter(|(path, _)| path.exists()) {
            kind.replace(path, UNFINISHED);
        }
        summaries
    }

    /// Puts an error in each summary that the run has not written.
    pub fn explain(&self, cause: &str) {
        for (path, kind) in &self.0 {
            if !path.exists() || opening(path).contains(UNFINISHED) {
                kind.replace(path, cause);
            }
        }
    }
}

impl Kind {
    /// Which files the checks read is not known yet, so only what is plainly a summary is touched.
    fn may_replace(&self, path: &Path) -> bool {
        let is_named_so = path.extension() == Some(self.extension.as_ref());
        match path.is_file() {
            true => is_named_so || opening(path).contains(self.mark),
            false => is_named_so && !path.exists(),
        }
    }

    /// On a full disk, no file is better than the old one.
    fn replace(&self, path: &Path, cause: &str) {
        if folder::write(path, &(self.of_error)(cause), Existing::Replace).is_err() {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn opening(path: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = std::fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}
