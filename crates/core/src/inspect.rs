//! What the viewer asks of a software back end besides images. None of it is stable.

use crate::pixel_history::PixelHistory;
use crate::{Camera, DrawList, Error, Output, Result, Settings, Size};

/// The cells into which a back end sorts triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The finest.
    pub tile: Size,
    /// The level above.
    pub bin: Size,
}

/// Something about a frame's making that has a value at every pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    /// The number of triangles that were handed to the pixel's tile.
    TileLoad,
    /// A number that the visible triangle shares with its cluster. The background is 0.
    Cluster,
    /// The [`Route`] of the visible triangle. The background is 0.
    Route,
}

/// The way that a triangle took to its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// One lane drew it, straight from setup.
    Tiny = 1,
    /// Several lanes drew it, without tiles.
    Medium,
    /// It was sorted into tiles.
    Tiled,
    /// It went through the clipper first.
    Clipped,
}

/// What culling did with a cluster of triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It went on to setup, whether or not any of it shows.
    Drawn,
    /// It was dropped as outside the view.
    Outside,
    /// It was dropped for lying between samples.
    BetweenSamples,
    /// It was dropped as hidden. Only a frame with very many triangles looks for those.
    Hidden,
}

impl Fate {
    /// Every one, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Drawn, Self::Outside, Self::BetweenSamples, Self::Hidden];
}

/// What culling did with every triangle of one view. It holds while the scene is the same, so the
/// ids that any other camera sees can be looked up in it.
#[derive(Clone, Debug)]
pub struct Culling {
    list: DrawList,
    cluster_numbers: Vec<Vec<u32>>,
    fates: Vec<Vec<Fate>>,
}

impl Culling {
    /// `cluster_numbers` is `[primitive][element]`, and `fates` is `[draw][cluster number]`. An
    /// element that either leaves out was drawn.
    pub fn new(list: &DrawList, cluster_numbers: Vec<Vec<u32>>, fates: Vec<Vec<Fate>>) -> Self {
        Self { list: list.clone(), cluster_numbers, fates }
    }

    /// The fate of the triangle, line or point `id`, which must be one of the scene's.
    pub fn fate_of(&self, id: u32) -> Fate {
        let index = self.list.index_of(id);
        let draw = &self.list.draws[index];
        let known = || {
            let numbers = self.cluster_numbers.get(draw.primitive as usize)?;
            self.fates.get(index)?.get(*numbers.get((id - draw.first_id) as usize)? as usize)
        };
        known().copied().unwrap_or(Fate::Drawn)
    }

    /// The number of clusters that met `fate`.
    pub fn count(&self, fate: Fate) -> usize {
        self.fates.iter().flatten().filter(|&&each| each == fate).count()
    }
}

/// What `DrawList::check_narrow` calls the functions of [`Inspect`].
pub const INSPECTION: &str = "a look inside the pipeline";

/// A look inside a back end.
pub trait Inspect {
    /// The cells that frames with `settings` use.
    fn tiling(&self, settings: &Settings) -> Tiling;

    /// Draws a frame of ids, and returns `aspect` of it for each pixel, row by row.
    fn dissect(&mut self, camera: &Camera, settings: &Settings, aspect: Aspect)
    -> Result<Vec<u32>>;

    /// Draws a frame of ids, and returns what its culling dropped. `tiled` keeps no such record.
    fn culling(&mut self, camera: &Camera, settings: &Settings) -> Result<Culling>;

    /// What makes the `color` of `pixel` in a frame without supersampling.
    fn history(&mut self, _: &Camera, _: &Settings, _pixel: [u32; 2]) -> Result<PixelHistory> {
        Err(Error::Invalid("only the cpu back end traces a pixel".into()))
    }

    /// A colour output of the last frame's first view as 8-bit sRGB with straight alpha, if it is
    /// on the host and so need not be read as floats first.
    fn color_as_srgb8(&self, _output: Output) -> Option<Vec<[u8; 4]>> {
        None
    }

    /// The quick ways to a window, if this back end has a device of its own.
    fn presenter(&mut self) -> Option<&mut dyn Present> {
        None
    }
}

/// Hands over a colour output of the last frame's first view as 8-bit sRGB with straight alpha.
/// Rows are [`presented_row_bytes`] apart.
pub trait Present {
    /// Takes `memory` as the place that `to_shared` writes to.
    fn share(&mut self, memory: SharedMemory) -> Result<()>;

    /// Writes the pixels to the shared memory, and waits until they are there.
    fn to_shared(&mut self, output: Output) -> Result<()>;

    /// Copies the pixels to the host.
    fn to_host(&mut self, output: Output) -> Result<&[u8]>;
}

/// A dedicated Vulkan allocation.
#[derive(Debug)]
pub struct SharedMemory {
    /// Its opaque file descriptor.
    pub file: std::fs::File,
    /// The size of the whole allocation.
    pub bytes: u64,
    /// The device that it is on.
    pub device_uuid: [u8; 16],
}

/// Graphics APIs copy from buffers whose rows are aligned to 256 bytes.
pub fn presented_row_bytes(size: Size) -> usize {
    (4 * size.width as usize).next_multiple_of(256)
}

/// `settings`, changed to draw the `triangle` output alone.
pub fn ids_only(settings: &Settings) -> Settings {
    Settings { outputs: vec![Output::Triangle], msaa: 1, ssaa: 1, ..settings.clone() }
}

/// Applies `value` to every id but the background's, once for each run of equal ids.
pub fn map_ids(ids: &[u32], mut value: impl FnMut(u32) -> u32) -> Vec<u32> {
    let run =
        |run: &[u32]| std::iter::repeat_n(if run[0] == 0 { 0 } else { value(run[0]) }, run.len());
    ids.chunk_by(|a, b| a == b).flat_map(run).collect()
}

/// Evaluates `value` at each pixel's column and row.
pub fn map_pixels(size: Size, value: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    let value = &value;
    (0..size.height).flat_map(|y| (0..size.width).map(move |x| value(x, y))).collect()
}
