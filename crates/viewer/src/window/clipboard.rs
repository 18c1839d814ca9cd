//! The desktop's clipboard. What was copied lasts only as long as it does.

use std::sync::Arc;

use winit::window::Window;

pub enum Clipboard {
    #[cfg(target_os = "linux")]
    Wayland {
        clipboard: smithay_clipboard::Clipboard,
        /// It keeps the connection open, and is dropped last.
        _window: Arc<Window>,
    },
    /// It is opened by the first copy.
    Other(Option<arboard::Clipboard>),
}

impl Clipboard {
    /// Wayland takes a copy only from a client that it has sent input to, so make this at the start.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn new(window: &Arc<Window>) -> Self {
        #[cfg(target_os = "linux")]
        {
            use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
            let display = window.display_handle().map(|handle| handle.as_raw());
            if let Ok(RawDisplayHandle::Wayland(handle)) = display {
                // SAFETY: the display is the window's, which outlives the clipboard.
                let clipboard =
                    unsafe { smithay_clipboard::Clipboard::new(handle.display.as_ptr()) };
                return Self::Wayland { clipboard, _window: window.clone() };
            }
        }
        Self::Other(None)
    }

    pub fn copy(&mut self, text: String) -> Result<(), arboard::Error> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Wayland { clipboard, .. } => clipboard.store(text),
            Self::Other(slot) => {
                let clipboard = slot.take().map_or_else(arboard::Clipboard::new, Ok)?;
                slot.insert(clipboard).set_text(text)?;
            }
        }
        Ok(())
    }
}
