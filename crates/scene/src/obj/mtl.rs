//! Reads the statements of an MTL file.

use glam::{Affine2, Vec2};

use super::{for_each_statement, name_of, without_comment};
use crate::Parsed;
use crate::text::{self, Words};

/// A texture statement.
#[derive(Clone)]
pub struct Map {
    pub name: String,
    pub clamp: bool,
    /// For coordinates whose origin is the top-left corner.
    pub transform: Affine2,
    pub bump_scale: f32,
}

/// One `newmtl`. Colours are as written.
#[derive(Clone, Default)]
pub struct Definition {
    pub name: String,
    pub diffuse: Option<[f32; 3]>,
    pub emissive: Option<[f32; 3]>,
    pub dissolve: Option<f32>,
    pub transparency: Option<f32>,
    pub shininess: Option<f32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    pub diffuse_map: Option<Map>,
    pub emissive_map: Option<Map>,
    pub dissolve_map: Option<Map>,
    pub normal_map: Option<Map>,
    pub bump_map: Option<Map>,
    pub roughness_map: Option<Map>,
    pub metallic_map: Option<Map>,
    /// The names in all of its texture statements, even those that nothing is drawn with.
    pub texture_names: Vec<String>,
}

/// Returns the definitions, and the faults of the statements that had to be left out.
pub fn parse(bytes: &[u8]) -> (Vec<Definition>, Vec<String>) {
    let (mut definitions, mut faults) = (Vec::<Definition>::new(), Vec::new());
    let outcome =
        for_each_statement(&text::decode(bytes), &Default::default(), |keyword, words, line| {
            let keyword = keyword.to_ascii_lowercase();
            if keyword == b"newmtl" {
                definitions.push(Definition { name: name_of(words), ..Definition::default() });
            } else if let Some(Err(fault)) =
                definitions.last_mut().map(|last| last.set(&keyword, words))
            {
                faults.push(format!("line {line}: {fault}"));
            }
            Ok(())
        });
    faults.extend(outcome.err());
    (definitions, faults)
}

impl Definition {
    fn set(&mut self, keyword: &[u8], words: Words) -> Parsed<()> {
        if keyword.starts_with(b"map_")
            || matches!(keyword, b"norm" | b"bump" | b"disp" | b"decal" | b"refl")
        {
            self.texture_names.extend(map(words).map(|map| map.name));
        }
        match keyword {
            b"kd" => self.diffuse = Some(color(words)?),
            b"ke" => self.emissive = Some(color(words)?),
            b"d" => self.dissolve = Some(scalar(words)?),
            b"tr" => self.transparency = Some(scalar(words)?),
            b"ns" => self.shininess = Some(scalar(words)?),
            b"pr" => self.roughness = Some(scalar(words)?),
            b"pm" => self.metallic = Some(scalar(words)?),
            b"map_kd" => self.diffuse_map = map(words),
            b"map_ke" => self.emissive_map = map(words),
            b"map_d" => self.dissolve_map = map(words),
            b"map_pr" => self.roughness_map = map(words),
            b"map_pm" => self.metallic_map = map(words),
            b"norm" | b"map_kn" => self.normal_map = map(words),
            b"bump" | b"map_bump" => self.bump_map = map(words),
            _ => {}
        }
        Ok(())
    }
}

fn scalar(words: Words) -> Parsed<f32> {
    let rest = without_comment(words).rest();
    let value = Words(rest.strip_prefix(b"-halo").unwrap_or(rest)).number()? as f32;
    if value.is_finite() { Ok(value) } else { Err(format!("{value} is not a usable value")) }
}

/// Three values, or one for a grey.
fn color(words: Words) -> Parsed<[f32; 3]> {
    let values = without_comment(words).take(3).map(|word| scalar(Words(word)));
    match values.collect::<Parsed<Vec<f32>>>()?[..] {
        [grey] => Ok([grey.max(0.0); 3]),
        [red, green, blue] => Ok([red, green, blue].map(|value| value.max(0.0))),
        _ => Err("a colour has 1 or 3 numbers".into()),
    }
}

/// A file name that may hold spaces, with options before it and, from some exporters, after it.
fn map(mut words: Words) -> Option<Map> {
    let (mut clamp, mut bump_scale, mut scale, mut offset) = (false, 1.0, Vec2::ONE, Vec2::ZERO);
    // The text from the name's first word on, and how much of that follows the name.
    let (mut from_name, mut after_name) = (None, None);
    loop {
        let before = words;
        let Some(word) = words.next() else { break };
        match word {
            b"-s" => scale = option_values(&mut words, 1.0),
            b"-o" => offset = option_values(&mut words, 0.0),
            b"-bm" => bump_scale = option_values(&mut words, 1.0).x,
            b"-t" | b"-mm" | b"-boost" | b"-texres" => _ = option_values(&mut words, 0.0),
            b"-clamp" => clamp = words.next()? == b"on",
            b"-blendu" | b"-blendv" | b"-cc" | b"-imfchan" | b"-type" | b"-colorspace" => {
                words.next();
            }
            _ => {
                from_name.get_or_insert(before.0);
                after_name = Some(words.0.len());
            }
        }
    }
    let name = from_name.zip(after_name).map(|(text, after)| &text[..text.len() - after])?;
    let shift = Vec2::new(offset.x, 1.0 - scale.y - offset.y);
    let transform = Affine2::from_scale_angle_translation(scale, 0.0, shift);
    Some(Map { name: name_of(Words(name)), clamp, transform, bump_scale })
}

/// Takes up to three numbers and returns the first two.
fn option_values(words: &mut Words, default: f32) -> Vec2 {
    let mut values = [default; 3];
    for value in &mut values {
        let mut ahead = *words;
        match ahead.number() {
            Ok(number) if number.is_finite() && !ahead.rest().is_empty() => *value = number as f32,
            _ => break,
        }
        *words = ahead;
    }
    Vec2::new(values[0], values[1])
}
