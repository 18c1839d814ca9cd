//! The worker, as its supervisor sees it.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::messages::{Fault, Report, send};

/// Its presence makes `rastrum batch` a worker.
pub const WORKER_VARIABLE: &str = "RASTRUM_BATCH_WORKER";
/// glibc reads its settings from this as a process starts.
const TUNABLES: &str = "GLIBC_TUNABLES";
/// How often the worker's memory is measured, and the longest that `listen` waits.
const TICK: Duration = Duration::from_millis(25);
/// A process that hangs in a driver may never die. The job goes on without it.
const TIME_TO_DIE: Duration = Duration::from_secs(10);

pub enum Event {
    Report(Report),
    /// Any other line: a warning, or what a library or a kernel printed.
    Text(String),
}

/// It is killed when dropped.
pub struct Child {
    process: process::Child,
    events: Receiver<Event>,
    system: Option<System>,
    measured_at: Instant,
    /// Its resident memory, a moment ago.
    pub bytes: u64,
}

impl Child {
    /// Runs `line`, which is a program and its arguments. If it `keeps_memory` that it frees, glibc is
    /// asked for huge pages, which take a twentieth of the faults.
    pub fn spawn(line: &[OsString], keeps_memory: bool) -> io::Result<Self> {
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]).env(WORKER_VARIABLE, "1");
        if keeps_memory && std::env::var_os(TUNABLES).is_none() {
            command.env(TUNABLES, "glibc.malloc.hugetlb=1");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        tie_to_this_process(&mut command);
        let mut process = command.spawn()?;
        let (sender, events) = mpsc::channel();
        forward(process.stdout.take().expect("it is piped"), sender.clone());
        forward(process.stderr.take().expect("it is piped"), sender);
        Ok(Self {
            process,
            events,
            system: System::new().ok(),
            measured_at: Instant::now(),
            bytes: 0,
        })
    }

    /// A worker that cannot be told has died, which `listen` will say.
    pub fn tell(&mut self, message: &impl Serialize) {
        _ = send(self.process.stdin.as_mut().expect("it is piped"), message);
    }

    /// Waits a moment for the next event. Fails once the worker has died and all are read.
    pub fn listen(&mut self) -> Result<Option<Event>, Fault> {
        if self.measured_at.elapsed() >= TICK {
            let found = self.system.as_mut().and_then(|system| measure(system, self.process.id()));
            self.bytes = found.map_or(0, Process::memory);
            self.measured_at = Instant::now();
        }
        match self.events.recv_timeout(TICK) {
            Ok(event) => Ok(Some(event)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                let status =
                    self.kill().map_or("unknown cause".into(), |status| status.to_string());
                Err(Fault::new(format_args!("the rendering process died ({status})")))
            }
        }
    }

    /// Kills the worker, and returns the events that are still unread.
    pub fn end(&mut self) -> Vec<Event> {
        self.kill();
        std::iter::from_fn(|| self.events.recv_timeout(Duration::from_secs(1)).ok()).collect()
    }

    fn kill(&mut self) -> Option<process::ExitStatus> {
        _ = self.process.kill();
        let start = Instant::now();
        loop {
            match self.process.try_wait() {
                Ok(None) if start.elapsed() < TIME_TO_DIE => thread::sleep(TICK / 10),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
    }
}

/// The machine's memory, or less under a container's or a cluster job's limit.
pub fn total_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let group = measure(&mut system, process::id()).and_then(Process::cgroup_limits);
    machine.into_iter().chain(group.map(|limits| limits.total_memory)).min()
}

fn measure(system: &mut System, id: u32) -> Option<&Process> {
    let (id, memory) = (Pid::from_u32(id), ProcessRefreshKind::nothing().with_memory());
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[id]),
        true,
        memory.without_tasks(),
    );
    system.process(id)
}

fn forward(stream: impl Read + Send + 'static, events: Sender<Event>) {
    let event = |line: Vec<u8>| match serde_json::from_slice(&line) {
        Ok(report) => Event::Report(report),
        Err(_) => Event::Text(String::from_utf8_lossy(&line).into_owned()),
    };
    thread::spawn(move || {
        let mut lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| events.send(event(line)).ok())
    });
}

/// A worker ends with its input, unless it hangs. This ends that one too. It also makes a file
/// that passes `ulimit -f` an error rather than a death.
#[cfg(target_os = "linux")]
fn tie_to_this_process(command: &mut Command) {
    // SAFETY: both calls only set the new process's own state, and may be made after a fork.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Ok(())
        });
    }
}
