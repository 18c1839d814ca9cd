//! Typed, checked access to the numbers in buffer views.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::buffers::{Buffer, Buffers};
use super::schema::{self, Document, Sparse, SparsePart};
use crate::json::{Blame, Checked, Whole};
use crate::text::quoted;
use crate::{Parsed, limits};

/// An accessor of zeros may have this many elements, or one for each byte of data in the file.
const FREE_ZEROS: usize = 1 << 16;
/// glTF says 252, which files with large interleaved vertices exceed.
const MAX_STRIDE: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

/// The type of an accessor's elements.
#[derive(Clone, Copy)]
pub struct Layout {
    component: Component,
    normalized: bool,
    /// The number of components.
    pub width: usize,
}

impl Layout {
    fn new(component_type: Whole, shape: &str, normalized: bool) -> Parsed<Self> {
        let component = match component_type.0 {
            5120 => Component::I8,
            5121 => Component::U8,
            5122 => Component::I16,
            5123 => Component::U16,
            // 5124 is the signed integer that some exporters use for indices.
            5124 | 5125 => Component::U32,
            5126 => Component::F32,
            other => return Err(format!("{other} is not a component type")),
        };
        let width = match shape {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => return Err(format!("the type {} cannot be used here", quoted(other))),
        };
        Ok(Self { component, normalized, width })
    }

    fn element_bytes(self) -> usize {
        self.width
            * match self.component {
                Component::I8 | Component::U8 => 1,
                Component::I16 | Component::U16 => 2,
                Component::U32 | Component::F32 => 4,
            }
    }

    /// The stored value that stands for 1 when normalised.
    fn full_scale(self) -> f32 {
        match self.component {
            Component::I8 => 127.0,
            Component::U8 => 255.0,
            Component::I16 => 32767.0,
            Component::U16 => 65535.0,
            Component::U32 => u32::MAX as f32,
            Component::F32 => 1.0,
        }
    }

    #[inline]
    pub fn normalise(self, stored: f32) -> f32 {
        if self.normalized && self.component != Component::F32 {
            (stored / self.full_scale()).max(-1.0)
        } else {
            stored
        }
    }

    /// Component `lane` of `element`. An f64 holds each type exactly.
    #[inline]
    fn stored(self, element: &[u8], lane: usize) -> f64 {
        match self.component {
            Component::I8 => (element[lane] as i8).into(),
            Component::U8 => element[lane].into(),
            Component::I16 => i16::from_le_bytes(element.as_chunks().0[lane]).into(),
            Component::U16 => u16::from_le_bytes(element.as_chunks().0[lane]).into(),
            Component::U32 => u32::from_le_bytes(element.as_chunks().0[lane]).into(),
            Component::F32 => f32::from_le_bytes(element.as_chunks().0[lane]).into(),
        }
    }
}

/// `count` elements, all of which lie within `bytes`.
#[derive(Clone)]
pub struct Accessor<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    pub layout: Layout,
    pub count: usize,
}

impl<'a> Accessor<'a> {
    fn new(
        view: &'a [u8],
        offset: usize,
        stride: usize,
        layout: Layout,
        count: usize,
    ) -> Parsed<Self> {
        if stride < layout.element_bytes() || stride > MAX_STRIDE {
            return Err(format!("a stride of {stride} does not suit its elements"));
        }
        let end =
            offset + count.checked_sub(1).map_or(0, |last| last * stride + layout.element_bytes());
        let bytes = view.get(offset..end).ok_or_else(|| {
            format!("its {count} elements end at byte {end} of a buffer view of {}", view.len())
        })?;
        Ok(Self { bytes: Cow::Borrowed(bytes), stride, layout, count })
    }

    pub fn of_floats(values: &[f32], width: usize) -> Self {
        Self {
            bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            stride: 4 * width,
            layout: Layout { component: Component::F32, normalized: false, width },
            count: values.len() / width,
        }
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.layout.element_bytes()]
    }

    /// Element `index`. Components that it lacks keep their value in `defaults`.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize, mut defaults: [f32; N]) -> [f32; N] {
        let element = self.element(index);
        if self.layout.component == Component::F32 && self.layout.width >= N {
            let floats = &element.as_chunks().0[..N];
            return std::array::from_fn(|lane| f32::from_le_bytes(floats[lane]));
        }
        for (lane, value) in defaults.iter_mut().enumerate().take(self.layout.width) {
            *value = self.layout.normalise(self.layout.stored(element, lane) as f32);
        }
        defaults
    }

    /// The same elements as fractions. Exporters forget to mark colours and weights as normalised.
    pub fn fractions(&self) -> Accessor<'_> {
        let layout = Layout { normalized: true, ..self.layout };
        Accessor { bytes: Cow::Borrowed(&self.bytes), layout, ..*self }
    }

    pub fn integers(&self) -> Vec<u32> {
        (0..self.count).map(|index| self.layout.stored(self.element(index), 0) as u32).collect()
    }
}

/// A file's buffer views and accessors. An accessor is checked when it is first used.
pub struct Data<'a> {
    document: &'a Document,
    views: &'a [Buffer<'a>],
    accessors: Vec<OnceLock<Checked<Accessor<'a>>>>,
    most_zeros: usize,
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document, buffers: &Buffers, views: &'a [Buffer<'a>]) -> Self {
        let accessors = document.accessors.iter().map(|_| OnceLock::new()).collect();
        // Views may overlap, so only those that were decompressed add to the buffers.
        let decompressed = views.iter().flatten().filter(|view| matches!(view, Cow::Owned(_)));
        let bytes = buffers.byte_count() + decompressed.map(|view| view.len()).sum::<usize>();
        Self { document, views, accessors, most_zeros: FREE_ZEROS.max(bytes) }
    }

    pub fn view(&self, index: Whole) -> Checked<&'a [u8]> {
        index.of(self.views, "buffer view")?.as_deref().map_err(Clone::clone)
    }

    pub fn layout(&self, index: Whole) -> Checked<Layout> {
        let json = index.of(&self.document.accessors, "accessor")?;
        Layout::new(json.component_type, &json.shape, json.normalized).at("accessors", index.0)
    }

    pub fn accessor(&self, index: Whole) -> Checked<&Accessor<'a>> {
        let layout = self.layout(index)?;
        let build =
            || self.build(&self.document.accessors[index.0], layout).at("accessors", index.0);
        self.accessors[index.0].get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn build(&self, json: &schema::Accessor, layout: Layout) -> Checked<Accessor<'a>> {
        let count = json.count.0;
        let dense = match json.buffer_view {
            Some(view) => {
                let bytes = self.view(view)?;
                let stride = self.document.buffer_views[view.0].byte_stride.filter(|n| n.0 > 0);
                let stride = stride.map_or(layout.element_bytes(), |stride| stride.0);
                Accessor::new(bytes, json.byte_offset.0, stride, layout, count)?
            }
            None if count > self.most_zeros => {
                return Err(format!("it claims {count} elements, but has no data").into());
            }
            None => Accessor { bytes: Cow::Borrowed(&[0; 64]), stride: 0, layout, count },
        };
        match &json.sparse {
            Some(sparse) => self.substitute(&dense, sparse),
            None => Ok(dense),
        }
    }

    fn substitute(&self, dense: &Accessor, sparse: &Sparse) -> Checked<Accessor<'a>> {
        let packed = |part: &SparsePart, layout: Layout| -> Checked<Accessor> {
            let (view, stride) = (self.view(part.buffer_view)?, layout.element_bytes());
            Ok(Accessor::new(view, part.byte_offset.0, stride, layout, sparse.count.0)?)
        };
        let Accessor { layout, count, .. } = *dense;
        let indices =
            packed(&sparse.indices, Layout::new(sparse.indices.component_type, "SCALAR", false)?)?;
        let values = packed(&sparse.values, layout)?;
        let stride = layout.element_bytes();
        limits::check_decoded("its elements", (count * stride) as u64)?;
        let mut bytes = Vec::with_capacity(count * stride);
        (0..count).for_each(|index| bytes.extend_from_slice(dense.element(index)));
        for (place, index) in indices.integers().into_iter().enumerate() {
            let element = bytes.chunks_exact_mut(stride).nth(index as usize);
            (element
                .ok_or_else(|| format!("sparse index {index} is beyond its {count} elements"))?)
            .copy_from_slice(values.element(place));
        }
        Ok(Accessor { bytes: Cow::Owned(bytes), stride, layout, count })
    }
}
