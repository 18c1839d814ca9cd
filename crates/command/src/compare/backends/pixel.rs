//! `--pixel`: what each back end shows at one pixel, and what the rules say of those triangles.

use std::fmt;

use rastrum::unstable::Piece;
use rastrum::unstable::rules::SUBPIXEL_BITS;
use rastrum_causes::causes::{Cause, Inspector, Surface};
use rastrum_causes::rendering::Rendering;
use rastrum_causes::survey::cause_at;
use serde::Serialize;

use crate::table::Table;

#[derive(Serialize)]
pub struct PixelAccount {
    x: u32,
    y: u32,
    backends: Vec<Shown>,
    triangles: Vec<ByTheRules>,
}

#[derive(Serialize)]
struct Shown {
    backend: &'static str,
    id: u32,
    raw_depth: f32,
    depth: f32,
    color: Option<[u8; 4]>,
    /// Why it differs from the first back end, if it does.
    cause: Option<Cause>,
}

#[derive(Serialize)]
struct ByTheRules {
    id: u32,
    instance: u32,
    verdict: &'static str,
    clipped: bool,
    /// Snapped, in pixels.
    corners: Option<[[f64; 2]; 3]>,
    edges: Option<[i64; 3]>,
    margin_subpixels: Option<f64>,
    raw_depth: Option<f32>,
}

impl PixelAccount {
    pub fn new(pixel @ [x, y]: [u32; 2], renderings: &[Rendering], inspector: &Inspector) -> Self {
        let index = (y * inspector.shot.settings.size.width + x) as usize;
        let show = |of: &Rendering| {
            let (id, raw_depth, color) = (of.ids()[index], of.raw_depths()[index], of.color(index));
            let cause = cause_at([&renderings[0], of], pixel, inspector);
            let depth = inspector.distance(id, raw_depth);
            Shown { backend: of.backend, id, raw_depth, depth, color, cause }
        };
        let backends: Vec<Shown> = renderings.iter().map(show).collect();
        let mut ids: Vec<u32> = backends.iter().map(|shown| shown.id).collect();
        ids.sort_unstable();
        ids.dedup();
        let judge = |id| Some(ByTheRules::new(id, inspector.surface(id, pixel)?));
        Self { x, y, backends, triangles: ids.into_iter().filter_map(judge).collect() }
    }
}

impl ByTheRules {
    fn new(id: u32, Surface { instance, trace, .. }: Surface) -> Self {
        let piece = trace.as_ref().and_then(|trace| trace.piece);
        let verdict = match piece {
            None if trace.is_none() => "is a line or a point",
            None => "is dropped by clipping",
            Some(Piece { culled: true, .. }) => "is culled",
            Some(Piece { covers: false, .. }) => "misses the sample",
            Some(Piece { depth: ..=0.0, .. }) => "is beyond the far plane",
            Some(_) => "covers the sample",
        };
        let in_pixels = |subpixels: i32| f64::from(subpixels) / f64::from(1 << SUBPIXEL_BITS);
        Self {
            id,
            instance,
            verdict,
            clipped: trace.is_some_and(|trace| trace.clipped),
            corners: piece.map(|piece| piece.corners.map(|corner| corner.map(in_pixels))),
            edges: piece.map(|piece| piece.edges),
            margin_subpixels: piece.map(|piece| piece.margin),
            raw_depth: piece.map(|piece| piece.depth),
        }
    }
}

impl fmt::Display for PixelAccount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(6);
        let title = format!("pixel {},{}", self.x, self.y);
        table.row([&title, "id", "raw depth", "depth", "colour", "differs by"]);
        for Shown { backend, id, raw_depth, depth, color, cause } in &self.backends {
            let color =
                color.map_or("-".into(), |rgba| format!("#{:08x}", u32::from_be_bytes(rgba)));
            let cause = cause.map_or("", Cause::label);
            table.row([&backend as &dyn fmt::Display, id, raw_depth, depth, &color, &cause]);
        }
        table.fmt(formatter)?;
        self.triangles.iter().try_for_each(|triangle| triangle.fmt(formatter))
    }
}

impl fmt::Display for ByTheRules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, instance, verdict, .. } = self;
        let cut = if self.clipped { "is clipped and " } else { "" };
        writeln!(formatter, "by the rules, triangle {id} of instance {instance} {cut}{verdict}")?;
        let (Some(corners), Some(edges), Some(margin), Some(depth)) =
            (self.corners, self.edges, self.margin_subpixels, self.raw_depth)
        else {
            return Ok(());
        };
        let corners = corners.map(|[x, y]| format!("({x}, {y})")).join(" ");
        let side = if margin < 0.0 { "outside" } else { "inside" };
        writeln!(formatter, "  corners      {corners}")?;
        writeln!(formatter, "  edge values  {edges:?}: {:.2} sub-pixels {side}", margin.abs())?;
        writeln!(formatter, "  raw depth    {depth}")
    }
}
