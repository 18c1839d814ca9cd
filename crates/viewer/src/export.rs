//! Screenshots and cameras, saved under names that are not taken.

use std::path::PathBuf;

use rastrum::{CalibratedCamera, transforms_json};
use rastrum_core::Result;
use rastrum_hardware::Screen;
use rastrum_image::{write_atomically, write_srgb8_png};

use crate::shapes::painted_over;
use crate::state::{Request, Versus};
use crate::studio::Frame;
use crate::ui;

/// Saves the viewport with its legend and no other overlay. `split` is where the hardware's side
/// starts.
pub fn screenshot(
    screen: &Screen,
    frame: &Frame,
    split: f32,
    pixels_per_point: f32,
) -> Result<String> {
    let mut pixels = screen.read(&frame.picture)?;
    if let Some(hardware) =
        frame.hardware.as_ref().filter(|_| frame.request.versus == Versus::Split)
    {
        let width = frame.size().width as usize;
        let start = (split * width as f32).round() as usize;
        for (row, other) in
            pixels.chunks_mut(width).zip(screen.read(&hardware.picture)?.chunks(width))
        {
            row[start..].copy_from_slice(&other[start..]);
        }
    }
    let legend = |painter: &egui::Painter| ui::legend(painter, frame);
    let pixels = painted_over(screen, (frame.size(), &pixels), pixels_per_point, legend)?;
    let path = free_name("screenshot", "png");
    write_srgb8_png(&path, frame.size(), pixels.as_flattened())?;
    Ok(format!("Saved {}", path.display()))
}

pub fn camera(request: &Request) -> Result<String> {
    let path = free_name("camera", "json");
    let camera = CalibratedCamera::new("view", request.camera, request.settings.size);
    write_atomically(&path, transforms_json(&[camera])?)?;
    Ok(format!("Saved {0}: use it with --cameras {0}", path.display()))
}

fn free_name(stem: &str, extension: &str) -> PathBuf {
    let mut names =
        (1_u64..).map(|number| PathBuf::from(format!("{stem}-{number:03}.{extension}")));
    names.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not end")
}
