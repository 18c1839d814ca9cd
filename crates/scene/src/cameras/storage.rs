//! The YAML and XML that OpenCV's `FileStorage` writes, as the JSON that it could have written.
//! Every scalar becomes a string.

use serde_json::{Map, Value};
use xmlparser::{ElementEnd, Token, Tokenizer};
use yaml_rust2::parser::{Event, Parser};

use crate::{Parsed, text};

/// Values are walked and dropped recursively.
const MAX_DEPTH: usize = 64;

pub fn yaml(bytes: &[u8]) -> Parsed<Value> {
    // OpenCV's first line is not valid YAML.
    let text = text::decode_string(bytes).replacen("%YAML:", "#YAML:", 1);
    let mut parser = Parser::new_from_str(&text);
    // Each open list or map with its items. A map's are keys and values in turn.
    let mut open: Vec<Vec<Value>> = Vec::new();
    loop {
        let (event, place) = (parser.next_token())
            .map_err(|error| format!("line {}: {}", error.marker().line(), error.info()))?;
        let fault = |what| Err(format!("line {}: {what}", place.line()));
        let value = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return fault("it is nested too deeply");
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default()),
            Event::MappingEnd => map_of(open.pop().unwrap_or_default()),
            Event::Scalar(text, ..) => Value::String(text),
            Event::Alias(_) => return fault("YAML aliases are not supported"),
            Event::StreamEnd => return fault("the file holds nothing"),
            _ => continue,
        };
        match open.last_mut() {
            Some(items) => items.push(value),
            None => return Ok(value),
        }
    }
}

fn map_of(keys_and_values: Vec<Value>) -> Value {
    let (mut map, mut items) = (Map::new(), keys_and_values.into_iter());
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        map.insert(key.as_str().unwrap_or_default().into(), value);
    }
    Value::Object(map)
}

#[derive(Default)]
struct Element<'a> {
    name: &'a str,
    text: String,
    children: Vec<(&'a str, Value)>,
}

impl Element<'_> {
    /// The items of a list are named `_`.
    fn into_value(self) -> Value {
        match self.children.first() {
            None => self.text.trim().trim_matches('"').into(),
            Some(("_", _)) => self.children.into_iter().map(|(_, value)| value).collect(),
            Some(_) => Value::Object(
                self.children.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            ),
        }
    }
}

pub fn xml(bytes: &[u8]) -> Parsed<Value> {
    let text = text::decode_string(bytes);
    let mut open: Vec<Element> = Vec::new();
    for token in Tokenizer::from(text.trim_start()) {
        match token.map_err(|error| format!("line {}: {error}", error.pos().row))? {
            Token::ElementStart { span, .. } if open.len() == MAX_DEPTH => {
                return Err(format!("byte {}: it is nested too deeply", span.start()));
            }
            Token::ElementStart { local, .. } => {
                open.push(Element { name: local.as_str(), ..Element::default() })
            }
            Token::Text { text } => {
                open.last_mut().into_iter().for_each(|element| element.text += &text)
            }
            Token::ElementEnd { end: ElementEnd::Close(..) | ElementEnd::Empty, .. } => {
                let closed = open.pop().unwrap_or_default();
                match open.last_mut() {
                    Some(parent) => parent.children.push((closed.name, closed.into_value())),
                    None => return Ok(closed.into_value()),
                }
            }
            _ => {}
        }
    }
    Err(format!("line {}: the file is cut off", text.lines().count().max(1)))
}
