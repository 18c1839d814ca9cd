//! The desktop's dialog for choosing files.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rastrum_core::{Error, Result};

/// The library answers alike where the user cancels and where there is no dialog to show.
const SOONER_THAN_A_USER: Duration = Duration::from_secs(1);

/// Waits for the user's choice, which is empty if they cancel.
pub fn choose_files(folder: PathBuf) -> Result<Vec<PathBuf>> {
    let start = Instant::now();
    let dialog = rfd::FileDialog::new()
        .set_title("Open a scene, an environment or cameras")
        .set_directory(folder)
        .add_filter("Scenes, environments and cameras", &crate::files::extensions())
        .add_filter("All files", &["*"]);
    let chosen = dialog.pick_files().unwrap_or_default();
    if chosen.is_empty() && cfg!(target_os = "linux") && start.elapsed() < SOONER_THAN_A_USER {
        return Err(Error::Device(
            "no file dialog opened: it needs xdg-desktop-portal or zenity".into(),
        ));
    }
    Ok(chosen)
}
