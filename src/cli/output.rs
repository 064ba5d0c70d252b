//! Where results go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Result, cannot_run, usage};
use crate::gate::{RUN_FILE, Run};
use crate::report::Sentence;
use crate::report::folder::{self, Existing};
use crate::words::printable;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum Layout {
    #[default]
    Table,
    Csv,
    Json,
}

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    pub format: Layout,

    /// The folder for the CSV, JSON, plots and index.html [default for a table: a new one under
    /// reports/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Let --out replace an earlier run's files
    #[arg(long, requires = "out")]
    pub overwrite: bool,

    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Also write a Markdown summary, fit for a pull request
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

/// Outputs that are known to be writable, by paths that hold in any current folder.
#[derive(Debug, Clone)]
pub struct Destination {
    output: Output,
    /// The folder that the command was given in.
    home: PathBuf,
    /// Whether a table gets a new folder when none is named.
    saves_tables: bool,
}

type Exporter = fn(&Run) -> String;

impl Output {
    /// Each summary that was asked for: its file, and what writes it.
    fn summaries(&self) -> impl Iterator<Item = (&PathBuf, Exporter)> {
        let all = [(&self.junit, Run::junit as Exporter), (&self.markdown, Run::markdown)];
        all.into_iter().filter_map(|(path, exporter)| Some((path.as_ref()?, exporter)))
    }

    /// Checks the outputs before anything runs. No summary may replace one of `inputs`.
    pub fn open(&self, saves_tables: bool, inputs: &[&Path]) -> Result<Destination> {
        let home =
            std::env::current_dir().map_err(|cause| cannot_run!("the current folder: {cause}"))?;
        if let Some(out) = &self.out {
            folder::reserve(out, self.existing())?;
        }
        let inputs = inputs.iter().flat_map(|&path| [path.to_owned(), path.join(RUN_FILE)]);
        let mut taken: Vec<_> =
            inputs.chain(self.saved()).map(|path| resolved(&home.join(path))).collect();
        for (path, _) in self.summaries() {
            let whole = home.join(path);
            let made = std::fs::create_dir_all(whole.parent().unwrap_or(&home));
            made.map_err(|cause| usage!("cannot write {}: {cause}", path.display()))?;
            if whole.is_dir() || taken.contains(&resolved(&whole)) {
                return Err(usage!(
                    "{} is a folder, or a file that this run also uses",
                    path.display()
                ));
            }
            taken.push(resolved(&whole));
        }
        Ok(Destination { output: self.clone(), home, saves_tables })
    }

    fn saved(&self) -> impl Iterator<Item = PathBuf> {
        let names = [RUN_FILE, folder::CSV, folder::PAGE];
        self.out.iter().flat_map(move |out| names.map(|name| out.join(name)))
    }

    fn existing(&self) -> Existing {
        if self.overwrite { Existing::Replace } else { Existing::Keep }
    }
}

impl Destination {
    /// Refuses to write over any of the files that the checks read.
    pub fn spare(&self, read: &[PathBuf]) -> Result<()> {
        let read: Vec<_> = read.iter().map(|path| resolved(path)).collect();
        let summaries = self.output.summaries().map(|(path, _)| path.clone());
        let mut written = self.output.saved().chain(summaries);
        match written.find(|path| read.contains(&resolved(&self.home.join(path)))) {
            Some(path) => Err(usage!(
                "{} is a file that this run also uses: write the results elsewhere",
                path.display()
            )),
            None => Ok(()),
        }
    }

    /// Prints and saves a run, and gives its exit status. A failure of one output spares the others.
    pub fn show(&self, run: &Run) -> Result<u8> {
        self.show_with(run, Run::text)
    }

    /// As [`Destination::show`], with the changes in place of the table.
    pub fn show_comparison(&self, run: &Run) -> Result<u8> {
        self.show_with(run, Run::comparison)
    }

    fn show_with(&self, run: &Run, table: Exporter) -> Result<u8> {
        let format = self.output.format;
        let printed = print(&match format {
            Layout::Table => table(run),
            Layout::Csv => run.sheet().csv(),
            Layout::Json => run.json(),
        });
        if format != Layout::Table {
            for Sentence { text, code } in run.objections() {
                tell(&[text].into_iter().chain(code).collect::<Vec<_>>().join("\n    "));
            }
            tell(&run.conclusion().unwrap_or_default());
        }
        let export = |(path, exporter): (&PathBuf, Exporter)| {
            folder::write(&self.home.join(path), &exporter(run), Existing::Replace)
        };
        let mut written: Vec<_> = self.output.summaries().map(export).collect();
        written.push(self.save(run));
        written.into_iter().try_fold(printed?, |(), outcome| outcome)?;
        Ok(run.status().exit_status())
    }

    fn save(&self, run: &Run) -> Result<()> {
        let is_table = self.output.format == Layout::Table;
        let save_in = |folder: PathBuf| run.save(&folder, self.output.existing()).map(|()| folder);
        let folder = match &self.output.out {
            Some(out) => save_in(self.home.join(out))?,
            None if !(is_table && self.saves_tables) || run.checks.is_empty() => return Ok(()),
            None => match run.new_folder(&self.home.join("reports/runs")).and_then(save_in) {
                Ok(folder) => folder,
                // Nobody asked for these files, so their loss leaves the verdict as it is.
                Err(error) => {
                    tell(&format!("The run was not saved ({error}); choose a folder with --out."));
                    return Ok(());
                }
            },
        };
        let folder = folder.strip_prefix(&self.home).unwrap_or(&folder).join("");
        let saved = format!(
            "Saved index.html, CSV, JSON and plots in {}",
            printable(&folder.to_string_lossy())
        );
        if is_table {
            return print(&format!("\n{saved}\n"));
        }
        tell(&saved);
        Ok(())
    }
}

/// One spelling for all the paths of a file, which need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// Writes results to stdout. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(cannot_run!("cannot write the results: {cause}"))
        }
        _ => Ok(()),
    }
}

/// Writes lines to stderr, where a failure has nowhere to be reported.
pub fn tell(text: &str) {
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(&line.replace('\t', "    ")));
    }
}
