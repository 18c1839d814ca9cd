//! Reads the rows of each element into columns.
//!
//! Binary rows that all have one length, as nearly all do, are not copied: a column is then a view
//! of the file.

use super::header::{Element, Encoding, Header, Property, Scalar};
use crate::text::{Lines, Words, quoted};
use crate::{Parsed, Progress};

/// One property of every row. A scalar counts as a list of one.
pub enum Column<'a> {
    Strided {
        bytes: &'a [u8],
        stride: usize,
        length: usize,
        scalar: Scalar,
        big_endian: bool,
    },
    /// `starts` has one more entry than there are rows, or none for a scalar.
    Copied {
        values: Vec<f64>,
        starts: Vec<usize>,
    },
}

impl Column<'_> {
    #[inline(always)]
    pub fn length(&self, row: usize) -> usize {
        match self {
            Self::Strided { length, .. } => *length,
            Self::Copied { starts, .. } if starts.is_empty() => 1,
            Self::Copied { starts, .. } => starts[row + 1] - starts[row],
        }
    }

    #[inline(always)]
    pub fn item(&self, row: usize, item: usize) -> f64 {
        match self {
            Self::Strided { bytes, stride, scalar, big_endian, .. } => {
                scalar.read(&bytes[row * stride..], item, *big_endian)
            }
            Self::Copied { values, starts } => values[starts.get(row).unwrap_or(&row) + item],
        }
    }

    /// Each row's `N` words, if the column is of that length and one of the little-endian 32-bit
    /// `types`. Most large files are, and this reads them without a choice for each value.
    pub fn words<const N: usize>(&self, types: &[Scalar]) -> Option<impl Fn(usize) -> [u32; N]> {
        let &Self::Strided { bytes, stride, length, scalar, big_endian: false } = self else {
            return None;
        };
        (length == N && types.contains(&scalar)).then_some(move |row: usize| {
            let words = bytes[row * stride..][..4 * N].as_chunks().0;
            std::array::from_fn(|item| u32::from_le_bytes(words[item]))
        })
    }

    /// The value of a scalar.
    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.item(row, 0)
    }
}

/// Where the rows are in the file.
enum Places {
    Strided { start: usize, stride: usize },
    Bytes(Vec<usize>),
    Lines(Vec<usize>),
}

pub struct Table<'a> {
    pub element: &'a Element,
    columns: Vec<Column<'a>>,
    places: Places,
}

impl<'a> Table<'a> {
    /// The first of the properties `names` that is there and is a list, or is not one.
    pub fn find(&self, names: &[&str], list: bool) -> Option<(&Property, &Column<'a>)> {
        let pairs = || self.element.properties.iter().zip(&self.columns);
        names.iter().find_map(|name| {
            pairs().find(|(it, _)| it.name == *name && it.length.is_some() == list)
        })
    }

    pub fn scalars<const N: usize>(&self, names: [&str; N]) -> Option<[&Column<'a>; N]> {
        let columns = names.map(|name| self.find(&[name], false).map(|(_, column)| column));
        columns.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Puts the place of `row` before `fault`.
    #[cold]
    pub fn locate(&self, row: usize, fault: String) -> String {
        match &self.places {
            Places::Strided { start, stride } => format!("byte {}: {fault}", start + row * stride),
            Places::Bytes(offsets) => format!("byte {}: {fault}", offsets[row]),
            Places::Lines(numbers) => format!("line {}: {fault}", numbers[row]),
        }
    }
}

pub fn read<'a>(file: &'a [u8], header: &'a Header, progress: &Progress) -> Parsed<Vec<Table<'a>>> {
    let elements = header.elements.iter().filter(|element| !element.properties.is_empty());
    if header.encoding != Encoding::Text {
        let mut input = Binary {
            file,
            offset: header.bytes,
            big_endian: header.encoding == Encoding::BigEndian,
        };
        return elements.map(|element| input.table(element, progress)).collect();
    }
    let body = &file[header.bytes..];
    // Each row takes at least a digit and a blank.
    if let Some(element) = elements.clone().find(|element| element.count > body.len().div_ceil(2)) {
        let (last, name) = (header.lines + Lines::new(body).count(), quoted(&element.name));
        return Err(format!("line {last}: {CUT_OFF}: it claims {} rows of {name}", element.count));
    }
    let read_text = |one_row_a_line| {
        let lines = Lines { rest: body, number: header.lines };
        let mut input = Text { lines, words: Words(&[]), one_row_a_line };
        let tables = elements
            .clone()
            .map(|element| copy(element, &mut input, progress))
            .collect::<Parsed<_>>()?;
        let all_read =
            one_row_a_line || (input.words.next().is_none() && input.next_line().is_err());
        if all_read { Ok(tables) } else { Err(String::new()) }
    };
    // Rows may be wrapped or run together. That reading is believed only if it fits exactly.
    read_text(true).or_else(|fault| read_text(false).map_err(|_| fault))
}

trait Input {
    /// Returns the row's place.
    fn begin_row(&mut self) -> Parsed<usize>;
    fn value(&mut self, scalar: Scalar) -> Parsed<f64>;
    fn place(&self) -> String;
    fn places(rows: Vec<usize>) -> Places;
}

/// Nothing is reserved from the claimed count, so memory follows the bytes that are there.
fn copy<'a, I: Input>(
    element: &'a Element,
    input: &mut I,
    progress: &Progress,
) -> Parsed<Table<'a>> {
    let empty = |property: &Property| (Vec::new(), Vec::from_iter(property.length.map(|_| 0)));
    let mut columns: Vec<(Vec<f64>, Vec<usize>)> = element.properties.iter().map(empty).collect();
    let mut places = Vec::new();
    let step = if element.name == "vertex" { "parsing vertices" } else { "parsing faces" };
    progress.begin(step, element.count);
    for row in 0..element.count {
        progress.reach(row + 1);
        let mut read_row = || {
            places.push(input.begin_row()?);
            (element.properties.iter().zip(&mut columns)).try_for_each(
                |(property, (values, starts))| {
                    for _ in 0..length_of(property, input)? {
                        values.push(input.value(property.scalar)?);
                    }
                    starts.extend(property.length.map(|_| values.len()));
                    Ok(())
                },
            )
        };
        read_row().map_err(|fault: String| in_row(input, &fault, element, row))?;
    }
    let columns = columns.into_iter().map(|(values, starts)| Column::Copied { values, starts });
    Ok(Table { element, columns: columns.collect(), places: I::places(places) })
}

fn in_row(input: &impl Input, fault: &str, element: &Element, row: usize) -> String {
    let (place, name) = (input.place(), quoted(&element.name));
    format!("{place}: {fault}, in {name} {} of {}", row + 1, element.count)
}

/// Reads the length of a list. That of a scalar is 1.
fn length_of(property: &Property, input: &mut impl Input) -> Parsed<usize> {
    let Some(scalar) = property.length else { return Ok(1) };
    let value = input.value(scalar)?;
    let length = value as u32;
    if f64::from(length) == value {
        Ok(length as usize)
    } else {
        Err(format!("{value} is not a list's length"))
    }
}

struct Binary<'a> {
    file: &'a [u8],
    offset: usize,
    big_endian: bool,
}

impl<'a> Binary<'a> {
    fn table(&mut self, element: &'a Element, progress: &Progress) -> Parsed<Table<'a>> {
        if let Some(table) = self.view(element) {
            return Ok(table);
        }
        // A file that is cut off is refused before anything of it is copied.
        let mut ahead = Binary { ..*self };
        for row in 0..element.count {
            let skipped =
                element.properties.iter().try_for_each(|property| ahead.skip(property).map(drop));
            skipped.map_err(|fault| in_row(&ahead, &fault, element, row))?;
        }
        copy(element, self, progress)
    }

    /// Returns the number of values skipped.
    fn skip(&mut self, property: &Property) -> Parsed<usize> {
        let length = length_of(property, self)?;
        self.take(length * property.scalar.bytes()).map(|_| length)
    }

    fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        let bytes = self.file.get(self.offset..self.offset + count).ok_or(CUT_OFF)?;
        self.offset += count;
        Ok(bytes)
    }

    /// Takes the rows of `element` if they are all there and their lists are as long as the first's.
    fn view(&mut self, element: &'a Element) -> Option<Table<'a>> {
        let (start, big_endian) = (self.offset, self.big_endian);
        let mut first_row = Binary { ..*self };
        let mut fields = Vec::new();
        for property in &element.properties {
            let length = first_row.skip(property).ok()?;
            fields.push((
                property,
                first_row.offset - length * property.scalar.bytes() - start,
                length,
            ));
        }
        let stride = first_row.offset - start;
        let rows = self.file.get(start..)?.get(..stride.checked_mul(element.count)?)?;
        let mut columns = Vec::new();
        for (property, offset, length) in fields {
            let bytes = rows.get(offset..)?;
            if let Some(scalar) = property.length {
                let mut lengths =
                    (0..element.count).map(|row| &rows[row * stride + offset - scalar.bytes()..]);
                let alike = match scalar {
                    Scalar::U8 => lengths.all(|bytes| usize::from(bytes[0]) == length),
                    _ => lengths.all(|bytes| scalar.read(bytes, 0, big_endian) == length as f64),
                };
                alike.then_some(())?;
            }
            columns.push(Column::Strided {
                bytes,
                stride,
                length,
                scalar: property.scalar,
                big_endian,
            });
        }
        self.offset += rows.len();
        Some(Table { element, columns, places: Places::Strided { start, stride } })
    }
}

impl Input for Binary<'_> {
    fn begin_row(&mut self) -> Parsed<usize> {
        Ok(self.offset)
    }

    fn value(&mut self, scalar: Scalar) -> Parsed<f64> {
        Ok(scalar.read(self.take(scalar.bytes())?, 0, self.big_endian))
    }

    fn place(&self) -> String {
        format!("byte {}", self.offset)
    }

    fn places(rows: Vec<usize>) -> Places {
        Places::Bytes(rows)
    }
}

const CUT_OFF: &str = "the file is cut off";

struct Text<'a> {
    lines: Lines<'a>,
    words: Words<'a>,
    one_row_a_line: bool,
}

impl Text<'_> {
    fn next_line(&mut self) -> Parsed<()> {
        let is_data = |line: &&[u8]| {
            Words(line).next().is_some_and(|word| word != b"comment" && word[0] != b'#')
        };
        self.words = Words(self.lines.find(is_data).ok_or(CUT_OFF)?);
        Ok(())
    }
}

impl Input for Text<'_> {
    fn begin_row(&mut self) -> Parsed<usize> {
        if self.one_row_a_line || self.words.rest().is_empty() {
            self.next_line()?;
        }
        Ok(self.lines.number)
    }

    /// The type is not applied: survey files declare `float` and write more digits than it holds.
    fn value(&mut self, _: Scalar) -> Parsed<f64> {
        if !self.one_row_a_line && self.words.rest().is_empty() {
            self.next_line()?;
        }
        self.words.number()
    }

    fn place(&self) -> String {
        format!("line {}", self.lines.number)
    }

    fn places(rows: Vec<usize>) -> Places {
        Places::Lines(rows)
    }
}
