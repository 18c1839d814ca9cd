//! The text at the start of a PLY file.

use crate::Parsed;
use crate::text::{self, Lines, Words, quoted};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Value number `item` of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], item: usize, big_endian: bool) -> f64 {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = bytes.as_chunks().0[item];
                if big_endian {
                    <$type>::from_be_bytes(bytes)
                } else {
                    <$type>::from_le_bytes(bytes)
                }
            }};
        }
        match self {
            Self::I8 => read!(i8).into(),
            Self::U8 => read!(u8).into(),
            Self::I16 => read!(i16).into(),
            Self::U16 => read!(u16).into(),
            Self::I32 => read!(i32).into(),
            Self::U32 => read!(u32).into(),
            Self::I64 => read!(i64) as f64,
            Self::U64 => read!(u64) as f64,
            Self::F32 => read!(f32).into(),
            Self::F64 => read!(f64),
        }
    }

    fn parse(word: Option<&[u8]>) -> Parsed<Self> {
        Ok(match &word.unwrap_or_default().to_ascii_lowercase()[..] {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" => Self::I64,
            b"uint64" => Self::U64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            other => return Err(format!("{} is not a property type", quoted(other))),
        })
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    pub scalar: Scalar,
    /// The type of a list's length.
    pub length: Option<Scalar>,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    pub texture_files: Vec<String>,
    /// The number of lines and of bytes before the data.
    pub lines: usize,
    pub bytes: usize,
}

pub fn parse(file: &[u8]) -> Parsed<Header> {
    let mut lines = Lines::new(file);
    let first = lines.by_ref().find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
    if !first.trim_ascii().eq_ignore_ascii_case(b"ply") {
        return Err(lines.locate("this is not PLY, which begins with \"ply\""));
    }
    let mut header = Header {
        encoding: Encoding::Text,
        elements: Vec::new(),
        texture_files: Vec::new(),
        lines: 0,
        bytes: 0,
    };
    let mut ends_in_bare_cr = false;
    while let Some(line) = lines.next() {
        let offset = file.len() - lines.rest.len();
        if line.trim_ascii() == b"end_header" {
            // After a header of bare CRs, a first data byte of 10 is no part of the line end.
            let overshot = ends_in_bare_cr && file[..offset].ends_with(b"\r\n");
            (header.lines, header.bytes) = (lines.number, offset - usize::from(overshot));
            return Ok(header);
        }
        ends_in_bare_cr = file[..offset].ends_with(b"\r");
        header.statement(Words(line)).map_err(|fault| lines.locate(fault))?;
    }
    Err(lines.locate("the file ends before \"end_header\""))
}

impl Header {
    fn statement(&mut self, mut words: Words) -> Parsed<()> {
        let keyword = lower_case(words.next());
        match keyword.as_bytes() {
            b"format" => {
                self.encoding = match lower_case(words.next()).as_bytes() {
                    b"ascii" => Encoding::Text,
                    b"binary_little_endian" => Encoding::LittleEndian,
                    b"binary_big_endian" => Encoding::BigEndian,
                    other => return Err(format!("{} is not a PLY format", quoted(other))),
                }
            }
            b"element" => {
                let name = lower_case(words.next());
                let word = words.next().unwrap_or_default();
                let count = text::decode_string(word).parse();
                let count = count.map_err(|_| format!("{} is not a count", quoted(word)))?;
                self.elements.push(Element { name, count, properties: Vec::new() });
            }
            b"property" => {
                let element =
                    self.elements.last_mut().ok_or("a property precedes every element")?;
                let (length, scalar) = match words.next() {
                    Some(b"list") => (Some(Scalar::parse(words.next())?), words.next()),
                    scalar => (None, scalar),
                };
                let (scalar, name) = (Scalar::parse(scalar)?, lower_case(words.next()));
                element.properties.push(Property { name, scalar, length });
            }
            b"comment" | b"obj_info" if lower_case(words.next()) == "texturefile" => {
                self.texture_files.push(text::decode_string(words.rest()).trim_matches('"').into());
            }
            // Some exporters leave out the word "comment", but a damaged declaration is no remark.
            _ if ["format", "element", "property"].iter().any(|word| keyword.contains(word)) => {
                return Err(format!("{} is not a keyword", quoted(keyword)));
            }
            _ => {}
        }
        Ok(())
    }
}

fn lower_case(word: Option<&[u8]>) -> String {
    text::decode_string(word.unwrap_or_default()).trim().to_lowercase()
}
