//! Reads an OBJ file's statements into flat lists.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DVec3, Vec2, Vec3};
use rastrum_core::Topology;

use super::{for_each_statement, name_of, without_comment};
use crate::context::Context;
use crate::text::{Words, quoted};
use crate::{Parsed, limits, mesh, srgb};

/// Stands for the texture coordinates or normal that a corner does not have.
pub const ABSENT: u32 = u32::MAX;
const ATTRIBUTES: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// The indices of a position, texture coordinates and a normal, from 0.
pub type Corner = [u32; 3];

/// A face, a polyline or a set of points.
pub struct Element {
    pub corners: Range<u32>,
    /// 0 for a flat face.
    pub smoothing_group: u32,
}

impl Element {
    pub fn range(&self) -> Range<usize> {
        self.corners.start as usize..self.corners.end as usize
    }
}

/// Successive elements of one kind in one material.
pub struct Run {
    pub topology: Topology,
    /// An index into `Obj::material_names`.
    pub material: u32,
    pub elements: Range<usize>,
}

#[derive(Default)]
pub struct Obj {
    pub positions: Vec<DVec3>,
    /// Empty, or one for each position.
    pub colors: Vec<[f32; 4]>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub corners: Vec<Corner>,
    pub elements: Vec<Element>,
    pub runs: Vec<Run>,
    /// In the order of first use. Faces before any `usemtl` have the empty name.
    pub material_names: Vec<String>,
    pub libraries: Vec<String>,
}

#[derive(Default)]
struct Parser {
    obj: Obj,
    material_numbers: HashMap<String, u32>,
    /// The name of a `usemtl` that no element has followed yet.
    next_material: Option<String>,
    material: u32,
    smoothing_group: u32,
    /// For each attribute, the highest index, from 1, and its line. It may be defined later on.
    highest: [(u64, usize); 3],
    /// For each attribute, the first index that counts back past the start, and its line.
    too_low: [Option<(i64, usize)>; 3],
    /// The first statement of a kind that OBJ does not have, with its line.
    stranger: Option<(String, usize)>,
    /// The line of the latest statement, if that is an element that lacks corners or whose last
    /// corner lacks an index.
    unfinished: Option<usize>,
}

pub fn parse(text: &[u8], context: &mut Context) -> Parsed<Obj> {
    let mut parser = Parser { next_material: Some(String::new()), ..Parser::default() };
    for_each_statement(text, &context.progress.clone(), |keyword, words, line| {
        parser.statement(keyword, words, line, context)
    })?;
    if let Some(line) =
        parser.unfinished.filter(|_| !text.ends_with(b"\n") && !text.ends_with(b"\r"))
    {
        return Err(format!("line {line}: the file is cut off in the middle of a face"));
    }
    parser.finish(context)
}

impl Parser {
    fn statement(
        &mut self,
        keyword: &[u8],
        mut words: Words,
        line: usize,
        context: &mut Context,
    ) -> Parsed<()> {
        self.unfinished = None;
        match keyword {
            b"v" => self.vertex(without_comment(words))?,
            b"vn" => {
                self.obj.normals.push(DVec3::from(without_comment(words).numbers()?).as_vec3())
            }
            b"vt" => {
                words = without_comment(words);
                let (u, v) = (words.number()?, words.optional_number()?.unwrap_or(0.0));
                self.obj.uvs.push(mesh::uv_from_bottom(u, v));
            }
            b"f" | b"fo" => self.element(Topology::Triangles, words, line, context)?,
            b"l" => self.element(Topology::Lines, words, line, context)?,
            b"p" => self.element(Topology::Points, words, line, context)?,
            b"s" => self.smoothing_group = smoothing_group(words.next().unwrap_or(b"off")),
            b"usemtl" => self.next_material = Some(name_of(words)),
            b"mtllib" => self.obj.libraries.push(name_of(words)),
            b"curv" | b"surf" => context.warn("free-form curves and surfaces are not drawn"),
            b"o" | b"g" | b"mg" | b"vp" | b"usemap" | b"maplib" | b"cstype" | b"deg" | b"parm"
            | b"end" | b"curv2" | b"trim" | b"hole" => {}
            _ => _ = self.stranger.get_or_insert_with(|| (quoted(keyword), line)),
        }
        Ok(())
    }

    fn vertex(&mut self, mut words: Words) -> Parsed<()> {
        let Obj { positions, colors, .. } = &mut self.obj;
        positions.push(words.numbers()?.into());
        // One more number is a weight, which only curves use. Three or more begin with a colour.
        if let Some(red) = words.optional_number()?
            && let Ok([green, blue]) = words.numbers()
        {
            colors.resize(positions.len() - 1, [f32::NAN; 4]);
            colors.push([red, green, blue, 1.0].map(|value| value as f32));
        }
        Ok(())
    }

    fn element(
        &mut self,
        topology: Topology,
        words: Words,
        line: usize,
        context: &mut Context,
    ) -> Parsed<()> {
        let start = self.obj.corners.len();
        for word in without_comment(words) {
            let corner = self.corner(word, line)?;
            self.obj.corners.push(corner);
        }
        let end = self.obj.corners.len();
        limits::VERTICES.check(end as u64)?;
        if topology == Topology::Triangles {
            limits::POLYGON_CORNERS.check((end - start) as u64)?;
        }
        let given = |corner: &Corner| corner.map(|index| index != ABSENT);
        if let [.., before, last] = &self.obj.corners[start..] {
            self.unfinished = (given(last) < given(before)).then_some(line);
        }
        if end - start < topology.corners() {
            self.unfinished = Some(line);
            self.obj.corners.truncate(start);
            context
                .warn("faces with fewer than 3 corners, or lines with fewer than 2, are left out");
            return Ok(());
        }
        self.extend_run(topology);
        let corners = start as u32..end as u32;
        self.obj.elements.push(Element { corners, smoothing_group: self.smoothing_group });
        Ok(())
    }

    fn extend_run(&mut self, topology: Topology) {
        let Obj { material_names, runs, elements, .. } = &mut self.obj;
        if let Some(name) = self.next_material.take() {
            self.material = *self.material_numbers.entry(name).or_insert_with_key(|name| {
                material_names.push(name.clone());
                material_names.len() as u32 - 1
            });
        }
        let (material, next) = (self.material, elements.len());
        match runs.last_mut() {
            Some(run) if run.topology == topology && run.material == material => {
                run.elements.end += 1
            }
            _ => runs.push(Run { topology, material, elements: next..next + 1 }),
        }
    }

    /// Reads `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    #[inline]
    fn corner(&mut self, word: &[u8], line: usize) -> Parsed<Corner> {
        let counts = self.counts();
        let mut corner = [ABSENT; 3];
        for (slot, digits) in word.splitn(3, |&byte| byte == b'/').enumerate() {
            let index =
                integer(digits).ok_or_else(|| format!("{} is not a corner", quoted(word)))?;
            let from_one = if index < 0 { counts[slot] as i64 + 1 + index } else { index };
            if from_one > 0 {
                if from_one as u64 > self.highest[slot].0 {
                    self.highest[slot] = (from_one as u64, line);
                }
                corner[slot] = u32::try_from(from_one - 1).unwrap_or(ABSENT);
            } else if slot == 0 {
                return Err(out_of_range(slot, index, counts[slot]));
            } else if index < 0 && counts[slot] > 0 {
                self.too_low[slot].get_or_insert((index, line));
            }
        }
        Ok(corner)
    }

    fn counts(&self) -> [usize; 3] {
        [self.obj.positions.len(), self.obj.uvs.len(), self.obj.normals.len()]
    }

    fn finish(mut self, context: &mut Context) -> Parsed<Obj> {
        for (slot, count) in self.counts().into_iter().enumerate() {
            limits::VERTICES.check(count as u64)?;
            let (highest, line) = self.highest[slot];
            let too_high = (highest > count as u64).then_some((highest as i64, line));
            let Some((index, line)) = too_high.or(self.too_low[slot]) else { continue };
            let fault = format!("line {line}: {}", out_of_range(slot, index, count));
            context.warn(match (slot, count) {
                (0, _) => return Err(fault),
                // Some exporters write all three indices whether or not they wrote the lists.
                (_, 0) => format!("faces refer to {}s, but the file has none", ATTRIBUTES[slot]),
                _ => format!("{fault}. Such corners are drawn without one"),
            });
            let beyond =
                self.obj.corners.iter_mut().filter(|corner| corner[slot] as usize >= count);
            beyond.for_each(|corner| corner[slot] = ABSENT);
        }
        if let Some((keyword, line)) = self.stranger {
            if self.obj.positions.is_empty() {
                return Err(format!("line {line}: this is not OBJ, which has no {keyword}"));
            }
            context.warn(format!("unknown statements are ignored, first {keyword} on line {line}"));
        }
        if self.obj.elements.is_empty() && !self.obj.positions.is_empty() {
            context.warn("there are no faces, so the vertices are drawn as points");
        }
        self.obj.finish_colors();
        Ok(self.obj)
    }
}

impl Obj {
    /// Makes the colours linear, and those that were not given white.
    fn finish_colors(&mut self) {
        if !self.colors.is_empty() {
            let full = srgb::full_scale(&self.colors, 1.0);
            srgb::linearise(&mut self.colors, full);
            self.colors.resize(self.positions.len(), [1.0; 4]);
            let unset = self.colors.iter_mut().filter(|color| color.iter().any(|c| c.is_nan()));
            unset.for_each(|color| *color = [1.0; 4]);
        }
    }
}

fn out_of_range(slot: usize, index: i64, count: usize) -> String {
    format!("{} {index} does not exist: there are {count}, numbered from 1", ATTRIBUTES[slot])
}

fn smoothing_group(word: &[u8]) -> u32 {
    match integer(word) {
        Some(group) => group as u32,
        None => u32::from(word.eq_ignore_ascii_case(b"on")),
    }
}

/// Reads a whole number. No digits make 0.
#[inline]
fn integer(word: &[u8]) -> Option<i64> {
    let (sign, digits) = match word {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let push = |value: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0'))
    };
    (digits.len() <= 18).then(|| digits.iter().try_fold(0, push))?.map(|value| sign * value)
}
