//! Tests that need a second process. It is this program again, told its role by a variable.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use rastrum_core::{Backend, Error};
use rastrum_cuda::{Capacities, CudaBackend};
use rastrum_gpu::{Device, Gpu, Nvrtc};
use rastrum_tests::{Need, Outcome, Stop, Target, ensure};

use super::wallpaper::Wallpaper;

const ROLE: &str = "RASTRUM_STRESS_ROLE";
const TARGET: Target = Target::GPU[1];

/// Returns how it went, if this process was started to play one.
pub fn play_role() -> Option<ExitCode> {
    let outcome = match &*env::var(ROLE).ok()? {
        "hog" => hog(),
        "time-out" => outlast_the_time_out(),
        role => draw_small_frame(role == "compile"),
    };
    Some(outcome.map_or_else(
        |stop| {
            eprintln!("{stop:?}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    ))
}

/// With another bin size, its kernels are compiled and go through the cache.
fn draw_small_frame(compiles: bool) -> Outcome {
    let mut wallpaper = Wallpaper::new(Target::GPU[usize::from(!compiles)], 16, 8, 20);
    wallpaper.tile.settings.experiment.bin_size >>= u32::from(compiles);
    wallpaper.check_whole(&mut CudaBackend::open(0)?)
}

fn process(role: &str) -> Outcome<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.env(ROLE, role);
    Ok(command)
}

fn must_succeed(command: &mut Command) -> Outcome {
    let output = command.output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8(output.stderr)?);
    Ok(())
}

/// For each number that it reads, takes memory until that many bytes are free, and answers.
fn hog() -> Outcome {
    let gpu = Gpu::open(0)?;
    for line in io::stdin().lines() {
        let (wanted, page): (u64, _) = (line?.parse()?, gpu.page_bytes());
        // The driver needs memory of its own for each allocation, so take half at a time.
        loop {
            let pages = (gpu.free_bytes()?.saturating_sub(wanted) / page).div_ceil(2);
            if pages == 0 || gpu.allocate((pages * page) as usize).is_err() {
                break;
            }
        }
        println!("done");
    }
    Ok(())
}

/// The frame takes 400 MB if it may, and one view of it 6 MB.
pub fn starved_gpu(target: Target) -> Outcome {
    drop(target.open(0)?);
    let gpu = Arc::new(Gpu::open(0)?);
    let mut hog = process("hog")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut orders, answers) = hog.stdin.take().zip(hog.stdout.take()).ok_or("no pipes")?;
    let (mut answers, wallpaper) =
        (BufReader::new(answers).lines(), Wallpaper::new(target, 64, 16, 100));
    let draw = || -> Outcome {
        let mut backend = CudaBackend::on_device(gpu.clone(), Capacities::default())?;
        wallpaper.check_views(&mut backend, 512, 64).map(drop)
    };
    for megabytes in [1000_u64, 200, 40, 8, 0] {
        writeln!(orders, "{}", megabytes << 20)?;
        answers.next().ok_or("the other process ended")??;
        ensure!(gpu.free_bytes()? <= (megabytes + 16) << 20, "the other process took too little");
        // A new process also needs some hundred megabytes for the driver.
        for (outcome, least) in [(draw(), 40), (must_succeed(&mut process("draw")?), 1000)] {
            match outcome {
                Err(Stop::Failed(error)) if megabytes < least && error.contains("memory") => {
                    println!("with {megabytes} MiB free: {}", error.trim_end());
                }
                outcome => outcome.map_err(|stop| stop.within(format!("{megabytes} MiB free")))?,
            }
        }
    }
    drop(orders);
    hog.wait()?;
    draw()
}

pub fn damaged_cache(target: Target) -> Outcome {
    drop(target.open(0)?);
    Nvrtc::find().map_err(|error| Need::Nvrtc.lacking(error))?;
    let folder = tempfile::tempdir()?;
    let draw_with =
        |cache: &Path| must_succeed(process("compile")?.env("RASTRUM_CACHE_DIR", cache));
    draw_with(folder.path())?;
    let mut files = fs::read_dir(folder.path().join("kernels"))?;
    let file = files.next().ok_or("the cache is empty")??.path();
    let mut bytes = fs::read(&file)?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    for damaged in [&bytes[..], &bytes[..middle]] {
        fs::write(&file, damaged)?;
        draw_with(folder.path())?;
        ensure!(fs::read(&file)? != damaged, "the damaged file was not replaced");
    }
    // Not even root can make a folder inside a file.
    draw_with(&file.join("cache"))
}

pub fn time_out(target: Target) -> Outcome {
    drop(target.open(0)?);
    must_succeed(&mut process("time-out")?)
}

/// An honest frame that takes longer than it is given stands in for a kernel that never ends.
fn outlast_the_time_out() -> Outcome {
    let mut bystander = CudaBackend::open(0)?;
    let gpu = Arc::new(Gpu::open(0)?.with_timeout(Duration::from_micros(100)));
    let mut backend = CudaBackend::on_device(gpu, Capacities::default())?;
    let wallpaper = Wallpaper::new(TARGET, 32, 128, 184_000);
    for backend in [&mut backend as &mut dyn Backend, &mut bystander] {
        let outcome = wallpaper.check_whole(backend);
        let says_so = matches!(&outcome, Err(Stop::Failed(error)) if error.contains("restarts"));
        ensure!(says_so, "after a time-out: {outcome:?}");
    }
    ensure!(matches!(Gpu::open(0), Err(Error::DeviceLost(_))), "a lost GPU opens");
    Ok(())
}
