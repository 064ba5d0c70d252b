//! The Python process, and the lines of JSON that pass to and from it.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Result, cannot_run, usage};
use crate::subject::own::watch;
use crate::subject::own::watch::describe_end;

macro_rules! module {
    ($name:literal) => {
        ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/python/", $name, ".py")))
    };
}

const START: &str = module!("start").1;
/// Each comes after those that it imports.
const MODULES: [(&str, &str); 4] = [
    module!("mathcheck_arrays"),
    module!("mathcheck_memory"),
    module!("mathcheck_loading"),
    module!("mathcheck_worker"),
];
/// How long the user's exit handlers get.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Worker {
    process: Child,
    channel: BufReader<UnixStream>,
}

impl Worker {
    /// The worker finds its channel as standard input and the shared memory as standard output,
    /// and moves both aside before any of the user's code runs.
    pub fn start(interpreter: Option<&Path>, shared: File) -> Result<Worker> {
        let interpreter = match interpreter {
            Some(named) => which::which(named)
                .map_err(|_| usage!("--python {}: there is no such program", named.display()))?,
            None => which::which("python3")
                .or_else(|_| which::which("python"))
                .map_err(|_| cannot_run!("there is no python3 on PATH; name one with --python"))?,
        };
        let unstarted = |cause| cannot_run!("cannot start {}: {cause}", interpreter.display());
        let (ours, theirs) = UnixStream::pair().map_err(unstarted)?;
        let mut command = Command::new(&interpreter);
        command.args(["-u", "-c", START]).stdin(OwnedFd::from(theirs)).stdout(shared);
        Ok(Worker { process: command.spawn().map_err(unstarted)?, channel: BufReader::new(ours) })
    }

    /// Hands over the worker's code, and has it load the user's.
    pub fn load<T: DeserializeOwned>(&mut self, computation: Value) -> Result<T> {
        self.ask::<()>("start", json!(MODULES))?;
        self.ask("load", computation)
    }

    /// Calls a method of the worker's `Session`.
    pub fn ask<T: DeserializeOwned>(&mut self, method: &str, arguments: Value) -> Result<T> {
        let request = format!("{}\n", json!([method, arguments]));
        let mut reply = String::new();
        let sent = self.channel.get_mut().write_all(request.as_bytes());
        if !matches!(sent.and_then(|()| self.channel.read_line(&mut reply)), Ok(1..)) {
            return Err(watch::fatal(describe_end(self.process.wait())));
        }
        serde_json::from_str(&reply)
            .map_err(|cause| cannot_run!("Python's reply is garbled: {cause}"))?
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // The worker ends once its channel does; errors here mean that it has ended already.
        let channel = self.channel.get_ref();
        let _ =
            channel.shutdown(Shutdown::Write).and_then(|()| channel.set_read_timeout(Some(GRACE)));
        let _ = self.channel.fill_buf();
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
