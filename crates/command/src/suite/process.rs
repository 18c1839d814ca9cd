//! Runs a program under a time limit, and says how it failed.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::console::one_line;

/// This much of the end of a program's output goes with its failure.
const KEPT_BYTES: usize = 600;
const TICK: Duration = Duration::from_millis(5);
/// A process that the program left behind may hold its output open.
const TIME_TO_FINISH_WRITING: Duration = Duration::from_secs(1);

/// The program that is running, which another thread may stop.
#[derive(Clone, Default)]
pub struct Running(Arc<Mutex<Option<Child>>>);

impl Running {
    /// The failure is a sentence that lacks its subject.
    pub fn run(&self, mut command: Command, limit: Duration) -> Result<(), String> {
        let output = self.start(&mut command).map_err(|cause| format!("cannot start: {cause}"))?;
        // It holds the writing end of the pipe.
        drop(command);
        let start = Instant::now();
        let fault = loop {
            match self.with(|child| child.as_mut().map(Child::try_wait)) {
                Some(Ok(Some(status))) => {
                    break (!status.success()).then(|| format!("failed ({status})"));
                }
                Some(Ok(None)) if start.elapsed() < limit => thread::sleep(TICK),
                Some(Err(cause)) => break Some(format!("cannot be waited for: {cause}")),
                _ => break Some(format!("was stopped at the time limit of {limit:?}")),
            }
        };
        self.with(stop);
        let Some(fault) = fault else { return Ok(()) };
        match output.recv_timeout(TIME_TO_FINISH_WRITING).unwrap_or_default().trim() {
            "" => Err(fault),
            last_words => Err(format!("{fault}: {}", one_line(last_words))),
        }
    }

    /// For when this process is about to end. The lock is kept, so that no other program starts.
    pub fn stop_for_good(&self) {
        let mut child = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        stop(&mut child);
        std::mem::forget(child);
    }

    /// The end of what the program prints arrives once it has closed its output.
    fn start(&self, command: &mut Command) -> io::Result<Receiver<String>> {
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        #[cfg(target_os = "linux")]
        std::os::unix::process::CommandExt::process_group(command, 0);
        self.with(|child| command.spawn().map(|spawned| *child = Some(spawned)))?;
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(ending_of(reader)));
        Ok(receiver)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Option<Child>) -> T) -> T {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Ends the program if it still runs, and on Linux all that it started.
fn stop(running: &mut Option<Child>) {
    let Some(mut child) = running.take() else { return };
    if !matches!(child.try_wait(), Ok(None)) {
        return;
    }
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointer. The child has not been reaped, so the group is still its own.
    unsafe {
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL);
    }
    _ = child.kill();
    // One that hangs in a driver may never die.
    thread::spawn(move || child.wait());
}

fn ending_of(stream: impl Read) -> String {
    let mut kept = VecDeque::with_capacity(KEPT_BYTES);
    for byte in BufReader::new(stream).bytes().map_while(Result::ok) {
        if kept.len() == KEPT_BYTES {
            kept.pop_front();
        }
        kept.push_back(byte);
    }
    String::from_utf8_lossy(kept.make_contiguous()).into()
}
