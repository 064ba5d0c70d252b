//! The progress bar, which shows only on a terminal and only once the work has proved long.

use std::io::{IsTerminal, stderr};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::output::tell;
use crate::findings::{Findings, Observer};
use crate::gate::{Entry, Objection, Planned, Status};
use crate::report::text::paragraph;
use crate::threads::lock;
use crate::words::printable;

const PATIENCE: Duration = Duration::from_millis(400);
const LONGEST_NAME: usize = 40;

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    checks: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    begun: usize,
    running: Option<Planned>,
    /// The rows that the running check has finished.
    partial: Option<Findings>,
    told: Vec<String>,
}

impl Progress {
    pub fn new(checks: usize) -> Progress {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is well formed"));
        Progress { bar, started: Instant::now(), checks, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn begin(&self, planned: &Planned) {
        let mut state = self.state();
        (state.begun, state.running) = (state.begun + 1, Some(planned.clone()));
        drop(state);
        self.progress("starting", 0, 1);
    }

    /// Shows that work of unknown length is going on.
    pub fn during(&self, stage: &'static str, work: impl FnOnce()) {
        let spinner = ProgressBar::new_spinner().with_message(stage);
        spinner.enable_steady_tick(PATIENCE);
        work();
        spinner.finish_and_clear();
    }

    pub fn take_partial(&self) -> Option<Entry> {
        let mut state = self.state();
        let mut entry = state.running.take()?.judge(Ok(state.partial.take()?));
        let text = "It was interrupted, and lacks some of its rows.";
        entry.verdict.extend([Objection::new(Status::Undecided, text)]);
        Some(entry)
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Progress {
    fn note(&self, text: &str) {
        let told = &mut self.state().told;
        if !told.iter().any(|earlier| earlier == text) {
            told.push(text.to_owned());
            self.bar.suspend(|| tell(&paragraph("", text)));
        }
    }

    fn partial(&self, findings: &Findings) {
        self.state().partial = Some(findings.clone());
    }

    fn progress(&self, stage: &str, done: u64, total: u64) {
        if self.started.elapsed() < PATIENCE || self.bar.is_finished() || !stderr().is_terminal() {
            return;
        }
        let state = self.state();
        let name = state.running.as_ref().map_or("", |planned| &planned.name);
        let place = if self.checks > 1 {
            format!("{}/{} ", state.begun, self.checks)
        } else {
            String::new()
        };
        let what =
            if stage.starts_with(name) { stage.to_owned() } else { format!("{name}: {stage}") };
        self.bar
            .set_message(place + &printable(&what).chars().take(LONGEST_NAME).collect::<String>());
        self.bar.set_length(total);
        self.bar.set_position(done);
        if self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}
