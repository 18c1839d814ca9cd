//! A shader's `struct Uniforms`: its fields, their places and their values.

use super::source::{SourceFile, is_name_part, places_of};
use crate::{Error, Result};

/// The most 32-bit words that a shader's uniforms take.
pub const MAX_UNIFORM_WORDS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scalar {
    Float,
    Signed,
    Unsigned,
}

/// Each type's names, its scalar, how many it holds, and its alignment in words.
const TYPES: &[(&[&str], Scalar, usize, usize)] = &[
    (&["float", "f32"], Scalar::Float, 1, 1),
    (&["float2"], Scalar::Float, 2, 2),
    (&["float3"], Scalar::Float, 3, 1),
    (&["float4"], Scalar::Float, 4, 4),
    (&["int", "i32"], Scalar::Signed, 1, 1),
    (&["unsigned", "u32"], Scalar::Unsigned, 1, 1),
];

/// One field.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Uniform {
    pub name: String,
    pub values: Vec<f64>,
    pub first_word: usize,
    scalar: Scalar,
}

impl Uniform {
    pub fn set(&mut self, values: &[f64]) -> Result<(), String> {
        let Self { name, scalar, .. } = self;
        let (wanted, given) = (self.values.len(), values.len());
        if given != wanted {
            let numbers = if wanted == 1 { "number" } else { "numbers" };
            return Err(format!("the uniform {name} takes {wanted} {numbers}, not {given}"));
        }
        let (fits, kind): (fn(f64) -> bool, _) = match scalar {
            Scalar::Float => (|value| (value as f32).is_finite(), "a finite float"),
            Scalar::Signed => (|value| f64::from(value as i32) == value, "an int"),
            Scalar::Unsigned => (|value| f64::from(value as u32) == value, "an unsigned int"),
        };
        if let Some(value) = values.iter().find(|&&value| !fits(value)) {
            return Err(format!("the uniform {name} cannot be {value}, which is not {kind}"));
        }
        self.values = values.into();
        Ok(())
    }

    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.values.iter().map(|&value| match self.scalar {
            Scalar::Float => (value as f32).to_bits(),
            Scalar::Signed => value as i32 as u32,
            Scalar::Unsigned => value as u32,
        })
    }
}

/// The fields of `struct Uniforms` in `source`, whose bare text is `bare`, if it has that struct.
pub(super) fn parse(source: &SourceFile, bare: &str) -> Result<Option<Vec<Uniform>>> {
    let body_start = |at: usize| {
        let body = bare[at + "Uniforms".len()..].trim_start().strip_prefix('{')?;
        bare[..at].trim_end().ends_with("struct").then_some(bare.len() - body.len())
    };
    let Some(start) = places_of(bare, "Uniforms").find_map(body_start) else { return Ok(None) };
    let (mut uniforms, mut rest) = (Vec::new(), bare[start..].trim_start());
    while !rest.starts_with('}') {
        let fault = |reason: String| -> Error { source.fault_at(bare.len() - rest.len(), &reason) };
        let (field, after) =
            rest.split_once(';').ok_or_else(|| fault("`struct Uniforms` does not end".into()))?;
        let end = uniforms.last().map_or(0, |last: &Uniform| last.first_word + last.values.len());
        uniforms.push(parse_field(field, end).map_err(fault)?);
        rest = after.trim_start();
    }
    Ok(Some(uniforms))
}

/// `TYPE NAME`, then maybe `[COUNT]`, then maybe numbers. It is placed at or after word `first`.
fn parse_field(field: &str, first: usize) -> Result<Uniform, String> {
    let malformed = || {
        "write each uniform as `TYPE name = NUMBERS;`, with float, float2, float3, float4, int or \
         unsigned"
            .to_owned()
    };
    let (declaration, default) = field.split_at(field.find(['=', '{']).unwrap_or(field.len()));
    let (declaration, count) = match declaration.split_once('[') {
        Some((before, count)) => (before, count.trim_end().strip_suffix(']').unwrap_or("")),
        None => (declaration, "1"),
    };
    let count = count.trim().parse::<u32>().ok().filter(|&count| count > 0);
    let count = count.ok_or("an array of uniforms needs a plain number for its length")? as usize;
    let (kind, name) = match declaration.split_whitespace().collect::<Vec<_>>()[..] {
        [kind, name] | [kind @ "unsigned", "int", name] if name.chars().all(is_name_part) => {
            (kind, name)
        }
        _ => return Err(malformed()),
    };
    let &(_, scalar, width, alignment) =
        TYPES.iter().find(|known| known.0.contains(&kind)).ok_or_else(malformed)?;
    let first_word = first.next_multiple_of(alignment);
    if first_word + width * count > MAX_UNIFORM_WORDS {
        return Err(format!("the uniforms hold more than {MAX_UNIFORM_WORDS} numbers"));
    }
    let mut values = numbers(default).ok_or_else(|| {
        format!("the default of {name} must be plain numbers, and stand alone on its line")
    })?;
    values.resize(values.len().max(width * count), 0.0);
    let mut uniform =
        Uniform { name: name.into(), values: vec![0.0; width * count], first_word, scalar };
    uniform.set(&values)?;
    Ok(uniform)
}

fn numbers(default: &str) -> Option<Vec<f64>> {
    let words = default.trim_start_matches('=').split(['{', '}', '(', ')', ',']).map(str::trim);
    (words.filter(|word| !word.is_empty() && !word.starts_with("make_float")))
        .map(|word| word.trim_end_matches(['f', 'F', 'u', 'U']).parse().ok())
        .collect()
}
