//! Pipes frames to the `ffmpeg` on the path. No shell is involved, and no name of the user's.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rastrum_core::Size;

use super::Outcome;

/// Players need 4:2:0, which needs even sides, and must be told how its colours were made.
const OUTPUT_OPTIONS: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 \
    -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
    -crf 18 -movflags +faststart -f mp4 -y";

/// It is stopped if it is dropped unfinished.
pub struct Ffmpeg {
    child: Child,
    /// A pipe could fill up while frames are being written.
    errors: File,
}

/// Fails unless it can be started.
pub fn check() -> Outcome<()> {
    let ran = Command::new("ffmpeg").arg("-version").stdin(Stdio::null()).output();
    Ok(ran.map(drop).map_err(not_started)?)
}

fn not_started(cause: io::Error) -> String {
    format!("an MP4 needs `ffmpeg` on the path ({cause}): install it, or save a .gif or .apng")
}

impl Ffmpeg {
    pub fn start(file: &Path, size: Size, rate: f64) -> Outcome<Self> {
        let (errors, mut url) = (tempfile::tempfile()?, OsString::from("file:"));
        url.push(file);
        let mut command = Command::new("ffmpeg");
        command.args(["-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgb24"]);
        command.args(["-video_size", &size.to_string(), "-framerate", &rate.to_string()]);
        command.args(["-i", "pipe:0"]).args(OUTPUT_OPTIONS.split_whitespace()).arg(url);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(errors.try_clone()?);
        Ok(Self { child: command.spawn().map_err(not_started)?, errors })
    }

    pub fn add(&mut self, rgb: &[u8]) -> Outcome<()> {
        match self.child.stdin.as_mut().map(|pipe| pipe.write_all(rgb)) {
            Some(Ok(())) => Ok(()),
            _ => self.finish().and(Err("ffmpeg ended before it had all the frames".into())),
        }
    }

    pub fn finish(&mut self) -> Outcome<()> {
        // Waiting closes the pipe first.
        let status = self.child.wait()?;
        if status.success() {
            return Ok(());
        }
        let mut log = Vec::new();
        self.errors.rewind()?;
        (&self.errors).take(1000).read_to_end(&mut log)?;
        let log = String::from_utf8_lossy(&log);
        Err(format!("ffmpeg failed ({status}): {}", log.lines().next().unwrap_or_default()).into())
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
