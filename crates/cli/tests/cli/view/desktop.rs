//! A private X server with the viewer on it, driven by real input events.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rastrum::Size;
use rastrum_tests::{Need, Outcome, Stop, ensure};

use crate::sandbox::{Ran, Sandbox};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);
const SCREEN: &str = "1100x700x24";
/// A GPU's own Vulkan driver may crash on Xvfb, so the window gets a software one.
const SOFTWARE_VULKAN: (&str, &str) = ("VK_LOADER_DRIVERS_SELECT", "*lvp*,*swiftshader*");

pub type Rgb = [u8; 3];

/// A process that ends with its test, and the lines that it prints.
struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    fn start(command: &mut Command) -> std::io::Result<Self> {
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, lines })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

pub struct Desktop<'a> {
    viewer: Running,
    /// Weston, if the viewer is a Wayland client. The window is then the compositor's.
    compositor: Option<Running>,
    _server: Running,
    sandbox: &'a Sandbox,
    display: String,
    window: String,
}

impl<'a> Desktop<'a> {
    /// Runs `rastrum view` with `options`. Its window is at the screen's top-left corner, and
    /// it prefers the sandbox's `lib` and `bin`. It has no session bus.
    pub fn start(sandbox: &'a Sandbox, options: &str, scale: u32) -> Outcome<Self> {
        let (server, display) = Self::server(sandbox)?;
        let mut viewer = viewer_command(sandbox, options)?;
        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        let (viewer, window) = (Running::start(&mut viewer)?, String::new());
        Self { viewer, compositor: None, _server: server, sandbox, display, window }
            .focus("--name Rastrum")
    }

    /// Likewise, but the viewer has no X server. It fills a Wayland compositor of `size`, which is
    /// a window on ours and so passes on input and shows its pixels.
    pub fn start_on_wayland(sandbox: &'a Sandbox, options: &str, size: Size) -> Outcome<Self> {
        let (server, display) = Self::server(sandbox)?;
        Command::new("wl-paste").arg("--version").output().map_err(lacks("wl-paste"))?;
        std::fs::DirBuilder::new().mode(0o700).create(sandbox.path("run"))?;
        let mut weston = Command::new("weston");
        weston.args(["--backend=x11-backend.so", "--shell=kiosk-shell.so", "--use-pixman"]);
        weston.args(["--no-config", "--idle-time=0", "--socket=wayland"]);
        weston.args([format!("--width={}", size.width), format!("--height={}", size.height)]);
        weston.env("DISPLAY", &display).env("XDG_RUNTIME_DIR", sandbox.path("run"));
        let weston = weston.env_remove("WAYLAND_DISPLAY").stderr(Stdio::null());
        let compositor = Some(Running::start(weston).map_err(lacks("weston"))?);
        until("the compositor", || Ok(sandbox.path("run/wayland").exists().then_some(())))?;
        let viewer = Running::start(on_wayland(&mut viewer_command(sandbox, options)?, sandbox))?;
        let window = String::new();
        Self { viewer, compositor, _server: server, sandbox, display, window }
            .focus("--class Weston")
    }

    /// An X server and the name of its display.
    fn server(sandbox: &Sandbox) -> Outcome<(Running, String)> {
        let mut trial = sandbox.command("render square.obj --size 1x1 --backend wgpu -o trial.npy");
        let Ran { code, stderr, .. } = Ran::from(trial.envs([SOFTWARE_VULKAN]));
        if code != Some(0) {
            return Err(Need::Adapter.lacking(format!("a software one: {}", stderr.trim())));
        }
        for (program, flag) in [("xdotool", "version"), ("xclip", "-version")] {
            Command::new(program).arg(flag).output().map_err(lacks(program))?;
        }
        let mut server = Command::new("Xvfb");
        server.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-nocursor",
            "-screen",
            "0",
            SCREEN,
            "-noreset",
            "-fbdir",
        ]);
        let server = Running::start(server.arg(sandbox.path("")).stderr(Stdio::null()))
            .map_err(lacks("Xvfb"))?;
        let display = format!(":{}", server.lines.recv_timeout(PATIENCE)?);
        Ok((server, display))
    }

    fn focus(mut self, pattern: &str) -> Outcome<Self> {
        let search = format!("search --onlyvisible {pattern}");
        self.window = until("the window to open", || Ok(self.tool("xdotool", &search).ok()))?;
        self.send("windowfocus --sync WINDOW")?;
        Ok(self)
    }

    fn tool(&self, program: &str, line: &str) -> Outcome<String> {
        let output = Command::new(program)
            .env("DISPLAY", &self.display)
            .args(line.split_whitespace())
            .output()?;
        ensure!(
            output.status.success(),
            "{program} {line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?.trim().into())
    }

    /// Runs xdotool's `commands`, in which `WINDOW` is the viewer's.
    pub fn send(&self, commands: &str) -> Outcome {
        self.tool("xdotool", &commands.replace("WINDOW", &self.window)).map(drop)
    }

    pub fn click(&self, [x, y]: [u32; 2]) -> Outcome {
        self.send(&format!("mousemove {x} {y} click 1"))
    }

    /// Clicks a header of the panel, and waits until the section under it has stopped growing.
    pub fn unfold(&self, header @ [x, y]: [u32; 2]) -> Outcome {
        let area = Size::new(x + 200, y + 200);
        let below = || Ok(self.shot(area)?.split_off(((y + 12) * area.width) as usize));
        let (folded, mut last): (Outcome<_>, _) = (below(), Vec::new());
        let folded = folded?;
        self.click(header)?;
        until("the section to unfold", || {
            std::thread::sleep(Duration::from_millis(500));
            let before = std::mem::replace(&mut last, below()?);
            Ok((last == before && last != folded).then_some(()))
        })
    }

    /// Drags with `button` until the viewport of `size` has changed.
    pub fn drag(&self, size: Size, button: u32, [x, y]: [u32; 2], [dx, dy]: [i32; 2]) -> Outcome {
        let before = self.shot(size)?;
        self.send(&format!("mousemove {x} {y} mousedown {button}"))?;
        // Events that reach a busy window together would make no drag.
        let mut sign = 1;
        until("a drag to show", || {
            self.send(&format!(
                "sleep 0.2 mousemove {} {} sleep 0.2",
                x as i32 + dx + sign,
                y as i32 + dy
            ))?;
            sign = -sign;
            Ok((self.shot(size)? != before).then_some(()))
        })?;
        self.send(&format!("mouseup {button}"))
    }

    /// Drops some of the sandbox's files on the window, all at once.
    pub fn drop_files(&self, names: &[&str]) -> Outcome {
        let paths: Vec<_> = names.iter().map(|name| self.sandbox.path(name)).collect();
        super::dropping::drop_files(&self.display, self.window.parse()?, &paths)
    }

    /// Presses C, and returns the clipboard's text, which must also have been printed.
    pub fn copy_command(&self) -> Outcome<String> {
        self.send("key c")?;
        let printed = self.viewer.lines.recv_timeout(PATIENCE)?;
        let copied = || match self.compositor {
            None => self.tool("xclip", "-selection clipboard -out").ok(),
            Some(_) => {
                let pasted =
                    on_wayland(&mut Command::new("wl-paste"), self.sandbox).output().ok()?;
                Some(String::from_utf8_lossy(&pasted.stdout).trim().into())
            }
        };
        until("the command to be copied", || Ok(copied().filter(|copied| *copied == printed)))
    }

    /// The top-left `size` pixels of the screen, from the XWD file that the server draws into.
    pub fn shot(&self, size: Size) -> Outcome<Vec<Rgb>> {
        let file = std::fs::read(self.sandbox.path("Xvfb_screen0"))?;
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
        let (header_bytes, row_bytes, palette_length) = (field(0), field(12), field(19));
        let rows =
            file[header_bytes + 12 * palette_length..].chunks(row_bytes).take(size.height as usize);
        let pixels = rows.flat_map(|row| &row.as_chunks().0[..size.width as usize]);
        Ok(pixels.map(|&[blue, green, red, _]| [red, green, blue]).collect())
    }

    /// Waits until the top-left `size` pixels `pass`.
    pub fn expect(
        &self,
        what: &str,
        size: Size,
        pass: impl Fn(&[Rgb]) -> bool,
    ) -> Outcome<Vec<Rgb>> {
        until(what, || Ok(Some(self.shot(size)?).filter(|shot| pass(shot))))
    }

    /// The processor time that the viewer has had, in clock ticks.
    pub fn ticks(&self) -> Outcome<u64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.viewer.child.id()))?;
        Ok(stat.split(' ').skip(13).take(2).map(str::parse::<u64>).sum::<Result<_, _>>()?)
    }

    /// Presses Ctrl+Q, and returns the exit code.
    pub fn quit(mut self) -> Outcome<Option<i32>> {
        self.send("key ctrl+q")?;
        Ok(until("the viewer to end", || Ok(self.viewer.child.try_wait()?))?.code())
    }
}

fn lacks(program: &'static str) -> impl Fn(std::io::Error) -> Stop {
    move |error| Need::Desktop.lacking(format!("{program}: {error}"))
}

fn viewer_command(sandbox: &Sandbox, options: &str) -> Outcome<Command> {
    let mut viewer = sandbox.command(&format!("view {options}"));
    for (variable, own) in [("LD_LIBRARY_PATH", "lib"), ("PATH", "bin")] {
        let others = std::env::var_os(variable).unwrap_or_default();
        let folders = [sandbox.path(own)].into_iter().chain(std::env::split_paths(&others));
        viewer.env(variable, std::env::join_paths(folders)?);
    }
    let no_bus = format!("unix:path={}", sandbox.path("no-bus").display());
    viewer.env("DBUS_SESSION_BUS_ADDRESS", no_bus).env_remove("WAYLAND_DISPLAY");
    viewer.envs([SOFTWARE_VULKAN]);
    Ok(viewer)
}

fn on_wayland<'c>(command: &'c mut Command, sandbox: &Sandbox) -> &'c mut Command {
    command.env("XDG_RUNTIME_DIR", sandbox.path("run")).env("WAYLAND_DISPLAY", "wayland");
    command.env_remove("DISPLAY")
}

pub fn until<T>(what: &str, mut attempt: impl FnMut() -> Outcome<Option<T>>) -> Outcome<T> {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
