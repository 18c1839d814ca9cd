//! The values of one view, which falls back on those that the whole file shares.

use serde_json::Value;

use crate::Parsed;
use crate::text::{number, quoted, shortened};

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub own: &'a Value,
    pub shared: &'a Value,
}

impl<'a> Fields<'a> {
    /// The value under the first of `keys` that is there.
    pub fn find(&self, keys: &[&'a str]) -> Option<(&'a str, &'a Value)> {
        let within = |object: &'a Value| {
            keys.iter()
                .find_map(|&key| Some((key, object.get(key).filter(|value| !value.is_null())?)))
        };
        within(self.own).or_else(|| within(self.shared))
    }

    /// The view's own keys and values, and then the file's that it does not override.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let (own, of) = (self.own, |object: &'a Value| object.as_object().into_iter().flatten());
        let shared =
            of(self.shared).filter(move |(key, _)| own.get(key).is_none_or(Value::is_null));
        of(own).chain(shared).map(|(key, value)| (key.as_str(), value))
    }

    /// The name of a camera model. Some tools write a number, which each of them reads differently.
    pub fn model(&self, keys: &[&'a str]) -> Parsed<Option<&'a str>> {
        let Some((key, value)) = self.find(keys) else { return Ok(None) };
        let fault = || {
            format!(
                "{} is {}, but must be a model's name",
                quoted(key),
                shortened(&value.to_string())
            )
        };
        value.as_str().map(Some).ok_or_else(fault)
    }

    pub fn text(&self, keys: &[&'a str]) -> Option<&'a str> {
        self.find(keys)?.1.as_str()
    }

    pub fn flag(&self, keys: &[&'a str]) -> bool {
        self.find(keys).is_some_and(|(_, value)| {
            value == true
                || value == 1
                || value == "1"
                || value.as_str().is_some_and(|word| word.eq_ignore_ascii_case("true"))
        })
    }

    pub fn number(&self, keys: &[&'a str]) -> Parsed<Option<f64>> {
        match self.numbers(keys)?.as_deref() {
            None => Ok(None),
            Some(&[value]) => Ok(Some(value)),
            Some(_) => Err(format!("{} is not one finite number", quoted(keys[0]))),
        }
    }

    /// A matrix or list, row by row, however it is nested.
    pub fn numbers(&self, keys: &[&'a str]) -> Parsed<Option<Vec<f64>>> {
        let Some((key, value)) = self.find(keys) else { return Ok(None) };
        let mut numbers = Vec::new();
        flatten(value, &mut numbers)
            .ok_or_else(|| format!("{} holds something other than finite numbers", quoted(key)))?;
        Ok(Some(numbers))
    }
}

/// The parsers bound the depth of `value`.
fn flatten(value: &Value, numbers: &mut Vec<f64>) -> Option<()> {
    match value {
        Value::Number(number) => numbers.push(number.as_f64()?),
        Value::String(words) => {
            for word in words.split_whitespace() {
                numbers.push(number(word.as_bytes()).filter(|value| value.is_finite())?);
            }
        }
        // An empty item is what is left of a NaN.
        Value::Array(items)
            if items.iter().any(|item| item.as_array().is_some_and(Vec::is_empty)) =>
        {
            return None;
        }
        Value::Array(items) => items.iter().try_for_each(|item| flatten(item, numbers))?,
        Value::Object(matrix) => flatten(matrix.get("data")?, numbers)?,
        _ => return None,
    }
    Some(())
}
