//! The parent's hold on a child process.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Message, Order, SUBCOMMAND};
use crate::error::{Result, cannot_run, usage};
use crate::findings::{Findings, Observer};
use crate::subject::own::watch::{Event, RowName, Work, describe_end};

/// Imports are often far slower than calls.
const LOADING_FACTOR: u32 = 10;
/// The limit on each piece of a probe but the first, which may have to compile.
const PIECE_LIMIT: Duration = Duration::from_secs(5);

pub(super) enum Outcome {
    Done(Box<Result<Findings>>),
    /// A probe ran to its end, or for as long as it is worth.
    Survived,
    Died(Death),
}

pub(super) struct Death {
    /// What happened, to follow "it".
    pub what: String,
    /// The subject that ran last.
    pub suspect: Option<(RowName, Work)>,
    pub had_returned: bool,
}

/// The child leads a process group, so that whatever a subject starts ends with it.
pub(super) struct Child {
    process: process::Child,
    channel: BufReader<UnixStream>,
    ended: bool,
}

impl Child {
    pub fn start(program: &Path, variables: &[(String, Option<String>)]) -> Result<Child> {
        let unstarted = |cause| cannot_run!("cannot start {}: {cause}", program.display());
        let (ours, theirs) = UnixStream::pair().map_err(unstarted)?;
        let mut command = Command::new(program);
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        // Whatever a subject prints must stay out of the results.
        command.arg(SUBCOMMAND).stdin(OwnedFd::from(theirs)).stdout(std::io::stderr());
        let process = command.process_group(0).spawn().map_err(unstarted)?;
        Ok(Child { process, channel: BufReader::new(ours), ended: false })
    }

    pub fn follow(&mut self, order: &Order, limit: Duration, observer: &dyn Observer) -> Outcome {
        let line = match serde_json::to_string(order) {
            Ok(line) => line + "\n",
            Err(cause) => return Outcome::Done(Box::new(Err(usage!("{cause}")))),
        };
        // If the child is already dead, the first read says so.
        let _ = self.channel.get_mut().write_all(line.as_bytes());
        let (mut suspect, mut running, mut probing_since) = (None, None, None);
        let what = loop {
            match self.next(running) {
                Ok(Message::Note(text)) => observer.note(&text),
                Ok(Message::Progress(stage, done, total)) => observer.progress(&stage, done, total),
                Ok(Message::Partial(findings)) => observer.partial(&findings),
                Ok(Message::Done(result)) => return Outcome::Done(result),
                Ok(Message::Subject(Event::Survived)) => return Outcome::Survived,
                Ok(Message::Subject(Event::Leave)) => running = None,
                Ok(Message::Subject(Event::Enter(row, work))) => {
                    let probing = probing_since.map(|start: Instant| start.elapsed());
                    // A subject that is only slow would take all its time again, a piece at a time.
                    if probing.is_some_and(|time| time > limit + PIECE_LIMIT) {
                        return Outcome::Survived;
                    }
                    probing_since =
                        probing_since.or(is_probed(order, &row, &work).then(Instant::now));
                    running = Some(match work {
                        Work::Loading => limit * LOADING_FACTOR,
                        _ if probing.is_some() => limit.min(PIECE_LIMIT),
                        _ => limit,
                    });
                    suspect = Some((row, work));
                }
                Ok(Message::Subject(Event::Fatal(what))) | Err(what) => break what,
            }
        };
        Outcome::Died(Death { what, suspect, had_returned: running.is_none() })
    }

    /// The next message, or what became of the child.
    fn next(&mut self, limit: Option<Duration>) -> std::result::Result<Message, String> {
        let mut line = String::new();
        let limited = self.channel.get_ref().set_read_timeout(limit);
        match limited.and_then(|()| self.channel.read_line(&mut line)) {
            Ok(_) if line.ends_with('\n') => serde_json::from_str(&line)
                .map_err(|cause| format!("garbled its findings ({cause})")),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                Err(format!("did not return in {:?} (see --timeout)", limit.unwrap_or_default()))
            }
            _ => Err(describe_end(self.end())),
        }
    }

    fn end(&mut self) -> std::io::Result<process::ExitStatus> {
        if !std::mem::replace(&mut self.ended, true) {
            // The child has not been waited for, so the group's number is still its own.
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        self.process.wait()
    }
}

fn is_probed(order: &Order, row: &RowName, work: &Work) -> bool {
    let (Some((probed, within)), Work::Call { span: Some(span), .. }) =
        (&order.precautions.probe, work)
    else {
        return false;
    };
    probed == row && within.call == span.call
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
