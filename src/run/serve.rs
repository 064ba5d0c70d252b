//! The child process, which runs each check that its parent sends.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, OnceLock, mpsc};

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process_group, setrlimit};

use crate::error::cannot_run;
use crate::findings::{Findings, Observer};
use crate::isolate::{Message, Order, SUBCOMMAND};
use crate::subject::own::watch::{self, Event, Parent};
use crate::threads::lock;

static CHANNEL: OnceLock<Mutex<UnixStream>> = OnceLock::new();

/// Runs checks for the [`Runner`](super::Runner) that started this process, until it goes.
pub fn serve() -> ! {
    let Ok(channel) = take_channel() else {
        eprintln!("{SUBCOMMAND} is for mathcheck's own use");
        std::process::exit(2);
    };
    let (sender, orders) = mpsc::channel();
    // This thread notices that the parent has gone even while a subject hangs.
    std::thread::spawn(move || {
        let lines = BufReader::new(channel).lines().map_while(Result::ok);
        let orders = lines.map_while(|line| serde_json::from_str::<Order>(&line).ok());
        orders.map_while(|order| sender.send(order).ok()).for_each(drop);
        end_group()
    });
    for Order { check, precautions, folder } in orders {
        watch::report_to(Parent { precautions, tell });
        let moved = folder.map_or(Ok(()), std::env::set_current_dir);
        let moved = moved.map_err(|cause| cannot_run!("cannot enter the current folder: {cause}"));
        let result = moved.and_then(|()| super::run(&check, &Forward));
        // SAFETY: a null stream means all of them. Subjects' `printf`s may still be buffered.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        send(&Message::Done(Box::new(result)));
    }
    end_group()
}

/// Moves the channel away from standard input, where a subject might read it.
fn take_channel() -> std::io::Result<UnixStream> {
    let channel = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    channel.local_addr()?;
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    // The crashes that are provoked on purpose leave no core files, where that can be asked for.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: no handler is installed. A background group may then write to the terminal.
    unsafe { libc::signal(libc::SIGTTOU, libc::SIG_IGN) };
    let writer = channel.try_clone()?;
    CHANNEL.get_or_init(|| Mutex::new(writer));
    Ok(channel)
}

fn send(message: &Message) {
    let (Some(channel), Ok(line)) = (CHANNEL.get(), serde_json::to_string(message)) else {
        end_group()
    };
    let mut channel = lock(channel);
    if channel.write_all((line + "\n").as_bytes()).is_err() {
        end_group();
    }
}

fn tell(event: Event) {
    let is_last = matches!(event, Event::Fatal(_) | Event::Survived);
    send(&Message::Subject(event));
    if is_last {
        end_group();
    }
}

/// Ends this process and all that it started.
fn end_group() -> ! {
    // Only a group that this process leads has its number.
    let _ = kill_process_group(getpid(), Signal::KILL);
    // SAFETY: _exit takes any status.
    unsafe { libc::_exit(3) }
}

struct Forward;

impl Observer for Forward {
    fn note(&self, text: &str) {
        send(&Message::Note(text.to_owned()));
    }

    fn progress(&self, stage: &str, done: u64, total: u64) {
        send(&Message::Progress(stage.to_owned(), done, total));
    }

    fn partial(&self, findings: &Findings) {
        send(&Message::Partial(Box::new(findings.clone())));
    }
}
