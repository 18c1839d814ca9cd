//! Colour frames as one animated file: GIF, APNG, WebP or MP4.

mod ffmpeg;
mod webp;

use std::error::Error as Cause;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use rastrum_core::{Error, Output, Result, Size};
use tempfile::NamedTempFile;

use crate::color::over_black;
use crate::readout::Readout;
use ffmpeg::Ffmpeg;
use webp::AnimatedWebP;

/// Browsers play a GIF slowly if a frame lasts fewer hundredths of a second than this.
const SHORTEST_GIF_DELAY: f64 = 2.0;
/// The palette is learnt from one pixel in this many.
const GIF_SAMPLING: i32 = 10;

type Outcome<T> = Result<T, Box<dyn Cause>>;

/// A kind of animated file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VideoFormat {
    /// 256 colours in a frame, and pixels that are opaque or clear.
    Gif,
    /// An animated PNG, which loses nothing.
    Apng,
    /// An animated WebP, which loses nothing either. Still pictures have the same extension.
    WebP,
    /// What `ffmpeg` makes of an MP4, which is H.264 in most builds. It has no alpha.
    Mp4,
}

impl VideoFormat {
    /// The frames a second that all formats can hold.
    pub const RATES: [f64; 2] = [0.01, 600.0];

    /// The format that the extension of `path` names, in any case.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gif" => Some(Self::Gif),
            "apng" => Some(Self::Apng),
            "webp" => Some(Self::WebP),
            "mp4" => Some(Self::Mp4),
            _ => None,
        }
    }

    /// Fails unless a file of `output` could be made for `path`.
    pub fn check(self, path: &Path, output: Output) -> Result<()> {
        let outcome = match self {
            _ if !output.is_color() => {
                Err(format!("a video holds only colour: save each frame's {output} output").into())
            }
            Self::Mp4 => ffmpeg::check(),
            _ => Ok(()),
        };
        blame(path, outcome)
    }
}

/// An animated file that is being made. It loops for ever, if its format can.
pub struct Video {
    encoder: Encoder,
    file: NamedTempFile,
    /// Where it will go, for errors.
    path: PathBuf,
    size: Size,
    rate: f64,
    frames_done: u32,
}

enum Encoder {
    Gif(gif::Encoder<BufWriter<File>>),
    Apng(Box<png::Writer<File>>),
    WebP(AnimatedWebP),
    Mp4(Ffmpeg),
}

impl Video {
    /// One of `frames` frames of `size`, shown at `rate` a second. Nothing is written to `path`.
    pub fn new(path: &Path, size: Size, frames: usize, rate: f64) -> Result<Self> {
        let rate = rate.clamp(VideoFormat::RATES[0], VideoFormat::RATES[1]);
        let start = || -> Outcome<Self> {
            let format = VideoFormat::of(path).ok_or("the name is not that of a video")?;
            let file = tempfile::Builder::new().prefix("rastrum-").tempfile()?;
            let encoder = Encoder::new(format, &file, size, (frames.try_into()?, rate))?;
            Ok(Self { encoder, file, path: path.into(), size, rate, frames_done: 0 })
        };
        blame(path, start())
    }

    /// Adds the next frame, which is [`Readout::Srgb8`].
    pub fn add(&mut self, frame: &Readout) -> Result<()> {
        let outcome = match frame {
            Readout::Srgb8(size, _) if *size != self.size => {
                Err(format!("a video has one size, but the views are {} and {size}", self.size)
                    .into())
            }
            Readout::Srgb8(_, pixels) => self.encode(bytemuck::cast_slice(pixels)),
            Readout::Image(_) => Err("a video holds only 8-bit colour".into()),
        };
        self.frames_done += 1;
        blame(&self.path, outcome)
    }

    /// The content of the file.
    pub fn finish(self) -> Result<Vec<u8>> {
        let Self { encoder, file, path, .. } = self;
        blame(&path, encoder.finish(&file))
    }

    fn encode(&mut self, rgba: &[u8]) -> Outcome<()> {
        // Rounding each frame's end, and not its length, keeps the whole on time.
        let ticks = |per_second: f64| {
            let end = |frames: u32| (per_second * f64::from(frames) / self.rate).round();
            end(self.frames_done + 1) - end(self.frames_done)
        };
        match &mut self.encoder {
            Encoder::Gif(encoder) => {
                let cut = |&pixel: &[u8; 4]| if pixel[3] < 128 { [0; 4] } else { pixel };
                let mut pixels: Vec<[u8; 4]> = rgba.as_chunks().0.iter().map(cut).collect();
                let (width, height) = (self.size.width.try_into()?, self.size.height.try_into()?);
                let pixels = pixels.as_flattened_mut();
                let mut frame = gif::Frame::from_rgba_speed(width, height, pixels, GIF_SAMPLING);
                frame.delay = ticks(100.0).max(SHORTEST_GIF_DELAY) as u16;
                frame.dispose = gif::DisposalMethod::Background;
                Ok(encoder.write_frame(&frame)?)
            }
            Encoder::Apng(writer) => Ok(writer.write_image_data(rgba)?),
            Encoder::WebP(chunks) => chunks.add(self.size, rgba, ticks(1000.0) as u32),
            Encoder::Mp4(ffmpeg) => ffmpeg.add(&over_black(rgba)),
        }
    }
}

impl Encoder {
    fn new(
        format: VideoFormat,
        file: &NamedTempFile,
        size: Size,
        (frames, rate): (u32, f64),
    ) -> Outcome<Self> {
        Ok(match format {
            VideoFormat::Gif => {
                let (width, height) = (size.width.try_into()?, size.height.try_into()?);
                let mut encoder =
                    gif::Encoder::new(BufWriter::new(file.reopen()?), width, height, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                Self::Gif(encoder)
            }
            VideoFormat::Apng => {
                let mut encoder = png::Encoder::new(file.reopen()?, size.width, size.height);
                encoder.set_color(png::ColorType::Rgba);
                encoder.set_compression(png::Compression::Fast);
                encoder.set_animated(frames, 0)?;
                encoder.set_frame_delay(100, (100.0 * rate).round() as u16)?;
                Self::Apng(encoder.write_header()?.into())
            }
            VideoFormat::WebP => Self::WebP(AnimatedWebP::new(size)?),
            VideoFormat::Mp4 => Self::Mp4(Ffmpeg::start(file.path(), size, rate)?),
        })
    }

    fn finish(self, file: &NamedTempFile) -> Outcome<Vec<u8>> {
        match self {
            Self::Gif(encoder) => encoder.into_inner()?.into_inner().map(drop)?,
            Self::Apng(writer) => writer.finish()?,
            Self::WebP(chunks) => return chunks.finish(),
            Self::Mp4(mut ffmpeg) => ffmpeg.finish()?,
        }
        Ok(fs::read(file)?)
    }
}

fn blame<T>(path: &Path, outcome: Outcome<T>) -> Result<T> {
    outcome.map_err(|cause| Error::File { path: path.into(), reason: cause.to_string() })
}
