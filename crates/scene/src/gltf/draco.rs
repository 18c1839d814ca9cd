//! `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use super::accessor::{Accessor, Data};
use super::schema::{Draco, Primitive};
use crate::json::{Blame, Checked};

/// What a primitive's compressed data holds.
#[derive(Default)]
pub struct Decoded {
    pub indices: Option<Vec<u32>>,
    pub attributes: HashMap<String, Accessor<'static>>,
}

#[cfg(not(feature = "compressed"))]
pub fn decode(_: &Primitive, draco: &Draco, _: &Data) -> Checked<Decoded> {
    Err(crate::NO_DECOMPRESSORS.to_owned()).at("bufferViews", draco.buffer_view.0)
}

#[cfg(feature = "compressed")]
pub fn decode(primitive: &Primitive, draco: &Draco, data: &Data) -> Checked<Decoded> {
    use draco_core::decode_limits::DecodeLimits;
    use draco_core::{DecoderBuffer, Mesh, MeshDecoder};

    use crate::text::quoted;

    let mut input =
        DecoderBuffer::new(data.view(draco.buffer_view)?).with_limits(DecodeLimits::default());
    let mut mesh = Mesh::new();
    (MeshDecoder::new().decode(&mut input, &mut mesh))
        .map_err(|error| format!("its Draco data is damaged: {error}"))
        .at("bufferViews", draco.buffer_view.0)?;
    let indices = mesh.faces().iter().flatten().map(|point| point.0).collect();
    let mut decoded =
        Decoded { indices: (mesh.num_faces() > 0).then_some(indices), ..Decoded::default() };
    for (name, id) in &draco.attributes {
        let Some(accessor) = primitive.attributes.get(name) else { continue };
        let layout = data.layout(*accessor)?;
        let attribute = u32::try_from(id.0).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute =
            attribute.ok_or_else(|| format!("its Draco data has no {}", quoted(name)))?;
        let width = layout.width.min(attribute.num_components().into()).max(1);
        let mut values = attribute.read_f32s(mesh.num_points(), width);
        if attribute.data_type().is_integral() {
            values.iter_mut().for_each(|value| *value = layout.normalise(*value));
        }
        decoded.attributes.insert(name.clone(), Accessor::of_floats(&values, width));
    }
    Ok(decoded)
}
