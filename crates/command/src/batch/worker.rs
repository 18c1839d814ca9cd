//! The process that renders. It lives until its input ends or it meets a fault.

use std::io::{self, ErrorKind};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use clap::CommandFactory;
use rastrum::glam::Vec3;
use rastrum::{Error, Primitive, Renderer, Result, Scene, Size, Viewpoint};
use serde::de::DeserializeOwned;

use super::Args;
use super::asset::{Failure, Job};
use super::fingerprint::Fingerprints;
use super::messages::{Fault, Orders, Report, Task, Verdict, send};
use super::renderers::Renderers;
use crate::guard::Spared;
use crate::options::{BackendChoice, announce};
use crate::render::{Recipe, frame_settings};

/// The least time between two reports of one asset's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub fn run(args: &Args) -> ! {
    panic::set_hook(Box::new(|panic| quit(&Report::Fault(Fault::new(panic)))));
    let orders: Orders = receive();
    if orders.keeps_memory {
        keep_freed_memory();
    }
    let (job, first) = start(args, &orders).unwrap_or_else(|error| stop_job(&error));
    let device = first.device();
    let backend = BackendChoice(Some(device.backend));
    report(&Report::Ready {
        backend: device.backend.name().into(),
        device: device.name,
        settings: job.fingerprints.of_job(),
    });

    let (hand_out, tasks) = mpsc::channel();
    let (tasks, renderers) = (Mutex::new(tasks), Renderers::default());
    renderers.add(first);
    let open = || match args.recipe.draw.device.shared_by(orders.renderers).open(backend) {
        Ok(renderer) => renderers.add(renderer),
        Err(error) => quit(&Report::Fault(Fault::shortage(error))),
    };
    let next_task = || tasks.lock().ok()?.recv().ok();
    let lane = || {
        while let Some(task) = next_task() {
            let verdict = work_on(&task, &job, &renderers);
            report(&Report::Finished { index: task.index, verdict });
        }
    };
    thread::scope(|scope| {
        // Loaders and compilers may recurse as deeply here as on the main thread.
        let builder = || thread::Builder::new().stack_size(8 << 20);
        for _ in 1..orders.renderers {
            builder().spawn_scoped(scope, open).expect("a thread starts");
        }
        for _ in 0..orders.lanes {
            builder().spawn_scoped(scope, lane).expect("a thread starts");
        }
        loop {
            _ = hand_out.send(receive());
        }
    })
}

/// glibc gives large blocks back to the system as they are freed. Faulting their pages in again for
/// the next asset costs as much as decoding its textures.
fn keep_freed_memory() {
    // SAFETY: these only tune the allocator, and no other thread runs yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        // This is the most that glibc allows.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        // A thread's heaps are of this size, and with any less an empty one is unmapped.
        libc::mallopt(libc::M_TOP_PAD, 64 << 20);
    }
}

fn start(args: &Args, orders: &Orders) -> Result<(Job, Renderer)> {
    let recipe = args.recipe()?;
    let chosen = orders.backend.as_deref().map(str::parse).transpose()?;
    let backend = BackendChoice(chosen.or(args.recipe.draw.backend.0));
    let mut renderer = args.recipe.draw.device.shared_by(orders.renderers).open(backend)?;
    match draw_test_frame(&mut renderer, &recipe) {
        Err(error) if is_shortage(&error) && orders.lanes > 1 => {}
        outcome => outcome?,
    }
    announce(backend, &renderer);
    let line = crate::Cli::command().get_matches_from(crate::Invocation::current().line());
    let matches = line.subcommand_matches("batch").expect("a worker has its job's command line");
    let backend = renderer.device().backend;
    let job = Job {
        view_count: recipe.view_count()?,
        backend,
        fingerprints: Fingerprints::new(&recipe, backend)?,
        first_release_hash: super::first_release::settings_hash(matches, &recipe, backend),
        spared: Spared::new(recipe.files()),
        guard: args.guard()?,
        recipe,
        out: args.out.clone(),
        drafts: orders.drafts.clone().into(),
        resumes: args.resume,
        allows_incomplete: args.allow_incomplete,
        is_alone: orders.lanes == 1,
    };
    Ok((job, renderer))
}

/// Draws a triangle, so that a shader that does not compile or a setting that the device lacks is
/// one error and not one for each asset.
fn draw_test_frame(renderer: &mut Renderer, recipe: &Recipe) -> Result<()> {
    let scene = Scene::from_primitive(Primitive::triangles(Vec3::AXES.into(), vec![0, 1, 2]));
    let size = Size::new(8, 8);
    let cameras = Viewpoint::default().frame(&scene, size)?;
    renderer.set_scene(scene)?;
    let mut settings = frame_settings(&recipe.saves, &recipe.settings);
    settings.size = size;
    if let Some(all) = &recipe.light.environments {
        settings.environment = Some(all.get(0)?);
    }
    renderer.draw(&cameras, &settings).map(drop)
}

fn work_on(task: &Task, job: &Job, renderers: &Renderers) -> Verdict {
    let last_report = Mutex::new(Instant::now());
    let progress = |views| {
        if let Ok(mut last) = last_report.lock()
            && last.elapsed() > PROGRESS_INTERVAL
        {
            *last = Instant::now();
            report(&Report::Progress { index: task.index, views });
        }
    };
    let error = match job.make(task, renderers, progress) {
        Ok(verdict) => return verdict,
        Err(Failure::Job(error)) => quit(&Report::Refused(error.to_string())),
        Err(Failure::Asset(error)) => error,
    };
    match &error {
        Error::Device(_) | Error::DeviceLost(_) => quit(&Report::Fault(Fault::new(error))),
        Error::Compile(_) | Error::Unavailable { .. } => stop_job(&error),
        _ if is_shortage(&error) && !job.is_alone => quit(&Report::Fault(Fault::shortage(error))),
        Error::Write { path, cause } if is_full(cause) || path.starts_with(&job.drafts) => {
            stop_job(&error)
        }
        _ => Verdict::Failed { error: error.to_string() },
    }
}

fn is_shortage(error: &Error) -> bool {
    matches!(error, Error::OutOfMemory { .. } | Error::Memory { .. })
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

/// When the input ends, the supervisor is gone.
fn receive<Message: DeserializeOwned>() -> Message {
    let line = io::stdin().lines().next().and_then(Result::ok);
    line.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_else(|| process::exit(0))
}

fn report(report: &Report) {
    if send(io::stdout().lock(), report).is_err() {
        process::exit(0);
    }
}

fn stop_job(error: &Error) -> ! {
    let report =
        if matches!(error, Error::Compile(_)) { Report::Uncompiled } else { Report::Fatal };
    quit(&report(error.to_string()))
}

/// Waits to be killed, because exiting would unload the driver under the other lanes.
fn quit(last_words: &Report) -> ! {
    report(last_words);
    loop {
        thread::park();
    }
}
