//! JSON as programs really write it, and the place in it that a fault belongs to.

mod mend;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Parsed, text};

/// The text of a JSON file.
pub struct Json<'a> {
    text: Cow<'a, str>,
    /// Where the text starts, if it lies inside a binary file.
    file_offset: Option<usize>,
}

/// What is wrong, and with which item of which top-level list.
#[derive(Clone, Debug)]
pub struct Fault {
    item: Option<(&'static str, usize)>,
    reason: String,
}

pub type Checked<T> = Result<T, Fault>;

impl<Reason: Into<String>> From<Reason> for Fault {
    fn from(reason: Reason) -> Self {
        Self { item: None, reason: reason.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some((list, index)) = self.item {
            write!(formatter, "{list}[{index}]: ")?;
        }
        formatter.write_str(&self.reason)
    }
}

pub trait Blame<T> {
    /// Blames `list[index]`, unless an item that it refers to is blamed already.
    fn at(self, list: &'static str, index: usize) -> Checked<T>;
}

impl<T, E: Into<Fault>> Blame<T> for Result<T, E> {
    fn at(self, list: &'static str, index: usize) -> Checked<T> {
        self.map_err(|fault| {
            let Fault { item, reason } = fault.into();
            Fault { item: item.or(Some((list, index))), reason }
        })
    }
}

impl<'a> Json<'a> {
    pub fn new(bytes: &'a [u8], file_offset: Option<usize>) -> Self {
        Self { text: mend::standard(text::decode_string(bytes)), file_offset }
    }

    fn trimmed(&self) -> &str {
        self.text.trim_end_matches(|c| c <= ' ')
    }

    pub fn parse<'s, T: Deserialize<'s>>(&'s self) -> Parsed<T> {
        serde_json::from_str(self.trimmed()).map_err(|error| {
            let lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let cause = match cause {
                _ if error.is_eof() => "the JSON is cut off",
                _ if mend::is_non_finite_at(&self.text, offset) => "the number is not finite",
                _ => cause,
            };
            format!("{}: {}", self.place(offset), text::shortened(cause))
        })
    }

    /// Like `parse`, and takes a key whose value is `null` to be absent.
    pub fn parse_without_nulls<T: DeserializeOwned>(&self) -> Parsed<T> {
        self.parse().or_else(|fault| {
            let retry = || {
                let mut value: Value = fault.contains("null").then(|| self.parse().ok())??;
                drop_nulls(&mut value);
                serde_json::from_str(&value.to_string()).ok()
            };
            retry().ok_or(fault)
        })
    }

    /// The message for `fault`, with the place of the item that it blames.
    pub fn explain(&self, fault: Fault) -> String {
        match fault.item.and_then(|(list, index)| self.offset_of(list, index)) {
            Some(offset) => format!("{}: {fault}", self.place(offset)),
            None => fault.to_string(),
        }
    }

    fn offset_of(&self, list: &str, index: usize) -> Option<usize> {
        let lists: HashMap<String, &RawValue> = self.parse().ok()?;
        let items: Vec<&RawValue> = serde_json::from_str(lists.get(list)?.get()).ok()?;
        Some(items.get(index)?.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn place(&self, offset: usize) -> String {
        if let Some(start) = self.file_offset {
            return format!("byte {}", start + offset);
        }
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        format!("line {}, column {}", memchr::memchr_iter(b'\n', before).count() + 1, column + 1)
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(object) => {
            object.retain(|_, value| !value.is_null());
            object.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// Reads a bound for which infinity means what leaving it out does.
pub fn finite_or_absent<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number")]
    enum Bound<T> {
        Finite(Option<T>),
        Mended([(); 0]),
    }
    Ok(match Bound::deserialize(deserializer)? {
        Bound::Finite(value) => value,
        Bound::Mended([]) => None,
    })
}

/// A part that a file can do without. If it cannot be read, it has its default value and a fault.
#[derive(Default)]
pub struct Optional<T> {
    pub value: T,
    pub fault: Option<String>,
}

impl<'de, T: Default + DeserializeOwned> Deserialize<'de> for Optional<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = Value::deserialize(deserializer)?;
        drop_nulls(&mut json);
        Ok(match serde_json::from_value::<Option<T>>(json) {
            Ok(value) => Self { value: value.unwrap_or_default(), fault: None },
            Err(fault) => Self { value: T::default(), fault: Some(fault.to_string()) },
        })
    }
}

/// A count, size or index, which JSON may spell `3`, `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Whole(pub usize);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Sums of a few of these, and their products with a stride, cannot overflow.
        const MOST: f64 = (1u64 << 48) as f64;
        let value = f64::deserialize(deserializer)?;
        if value.fract() != 0.0 || !(0.0..=MOST).contains(&value) {
            return Err(de::Error::custom(format!("{value:?} is not a usable count or index")));
        }
        Ok(Self(value as usize))
    }
}

impl Whole {
    /// The item of `items` that this indexes.
    pub fn of<'a, T>(self, items: &'a [T], noun: &str) -> Parsed<&'a T> {
        let missing = || format!("{noun} {} does not exist: there are {}", self.0, items.len());
        items.get(self.0).ok_or_else(missing)
    }
}
