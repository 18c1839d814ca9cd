//! Writes as much of glTF as the garden uses: one mesh, its materials and its lights.

use bytemuck::{Pod, cast_slice};
use glam::{DQuat, DVec3, Vec3};
use rastrum_core::{
    AlphaMode, Error, Light, LightKind, Material, Primitive, Result, Scene, Texture, Wrap,
};
use serde_json::{Value, json};

const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
const CLAMP_TO_EDGE: u32 = 33071;

pub fn encode(scene: &Scene) -> Result<Vec<u8>> {
    let mut file = Builder::default();
    let primitives: Vec<_> = scene
        .primitives
        .iter()
        .map(|primitive| file.primitive(primitive))
        .collect::<Result<_>>()?;
    let images: Vec<_> =
        scene.textures.iter().map(|texture| file.image(texture)).collect::<Result<_>>()?;
    let materials: Vec<_> =
        scene.materials.iter().map(|material| file.material(material)).collect();
    let (lights, mut nodes): (Vec<_>, Vec<_>) = scene.lights.iter().enumerate().map(light).unzip();
    nodes.push(json!({ "name": "garden", "mesh": 0 }));
    let samplers = [REPEAT, CLAMP_TO_EDGE].map(|wrap| {
        json!({ "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": wrap, "wrapT": wrap })
    });
    let document = json!({
        "asset": { "version": "2.0", "generator": "Rastrum: cargo xtask garden" },
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": { "KHR_lights_punctual": { "lights": lights } },
        "scene": 0,
        "scenes": [{ "nodes": Vec::from_iter(0..nodes.len()) }],
        "nodes": nodes,
        "meshes": [{ "primitives": primitives }],
        "materials": materials,
        "textures": file.textures,
        "samplers": samplers,
        "images": images,
        "accessors": file.accessors,
        "bufferViews": file.views,
        "buffers": [{ "byteLength": file.binary.len() }],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let total = length(28 + text.len() + file.binary.len());
    let head = [*b"glTF", 2u32.to_le_bytes(), total, length(text.len()), *b"JSON"].concat();
    Ok([head, text, [length(file.binary.len()), *b"BIN\0"].concat(), file.binary].concat())
}

#[derive(Default)]
struct Builder {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    textures: Vec<Value>,
}

impl Builder {
    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() }),
        );
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor<T: Pod>(&mut self, values: &[T], component: u32, kind: &str) -> usize {
        let view = self.view(cast_slice(values));
        self.views[view]["target"] =
            json!(if kind == "SCALAR" { ELEMENT_ARRAY_BUFFER } else { ARRAY_BUFFER });
        self.accessors.push(json!({
            "bufferView": view, "componentType": component, "type": kind, "count": values.len(),
        }));
        self.accessors.len() - 1
    }

    fn primitive(&mut self, primitive: &Primitive) -> Result<Value> {
        let Primitive { positions, normals, uvs, colors, indices, material, .. } = primitive;
        Error::check_limit("a primitive's vertex count", positions.len() as u64, u16::MAX.into())?;
        let position = self.accessor(positions, FLOAT, "VEC3");
        for (key, pick) in [("min", Vec3::min as fn(_, _) -> _), ("max", Vec3::max)] {
            let bound = positions.iter().copied().reduce(pick).unwrap_or_default();
            self.accessors[position][key] = json!(bound.to_array());
        }
        let mut attributes =
            json!({ "POSITION": position, "NORMAL": self.accessor(normals, FLOAT, "VEC3") });
        for (set, uvs) in uvs.iter().enumerate().filter(|(_, uvs)| !uvs.is_empty()) {
            attributes[format!("TEXCOORD_{set}")] = json!(self.accessor(uvs, FLOAT, "VEC2"));
        }
        if !colors.is_empty() {
            let colors: Vec<_> =
                colors.iter().map(|color| color.map(|value| (value * 65535.0) as u16)).collect();
            let color = self.accessor(&colors, UNSIGNED_SHORT, "VEC4");
            self.accessors[color]["normalized"] = json!(true);
            attributes["COLOR_0"] = json!(color);
        }
        let indices: Vec<_> = indices.iter().map(|&index| index as u16).collect();
        let indices = self.accessor(&indices, UNSIGNED_SHORT, "SCALAR");
        Ok(json!({ "attributes": attributes, "indices": indices, "material": material }))
    }

    fn image(&mut self, Texture { size, texels, .. }: &Texture) -> Result<Value> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size.width, size.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::High);
        (encoder.write_header())
            .and_then(|mut writer| writer.write_image_data(texels.as_flattened()))
            .map_err(|fault| Error::Invalid(format!("cannot encode a texture: {fault}")))?;
        Ok(json!({ "bufferView": self.view(&bytes), "mimeType": "image/png" }))
    }

    fn material(&mut self, material: &Material) -> Value {
        let mut value = json!({
            "pbrMetallicRoughness": {
                "baseColorFactor": material.base_color,
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
            },
            "emissiveFactor": material.emissive,
            "doubleSided": material.double_sided,
        });
        let mut texture = |used: rastrum_core::TextureUse| {
            let sampler = usize::from(used.sampler.wrap[0] == Wrap::Clamp);
            self.textures.push(json!({ "source": used.texture, "sampler": sampler }));
            json!({ "index": self.textures.len() - 1, "texCoord": used.uv_set })
        };
        if let Some(used) = material.base_color_texture {
            value["pbrMetallicRoughness"]["baseColorTexture"] = texture(used);
        }
        if let Some(used) = material.normal_texture {
            value["normalTexture"] = texture(used);
            value["normalTexture"]["scale"] = json!(material.normal_scale);
        }
        if let Some(used) = material.occlusion_texture {
            value["occlusionTexture"] = texture(used);
        }
        if let AlphaMode::Mask { cutoff } = material.alpha_mode {
            value["alphaMode"] = json!("MASK");
            value["alphaCutoff"] = json!(cutoff);
        }
        value
    }
}

/// The light and the node that places it.
fn light((index, light): (usize, &Light)) -> (Value, Value) {
    let intensity = Vec3::from(light.intensity).max_element();
    let mut value =
        json!({ "color": light.intensity.map(|c| c / intensity), "intensity": intensity });
    let mut node = json!({ "extensions": { "KHR_lights_punctual": { "light": index } } });
    match light.kind {
        LightKind::Directional { direction } => {
            value["type"] = json!("directional");
            node["rotation"] = json!(DQuat::from_rotation_arc(DVec3::NEG_Z, direction).to_array());
        }
        LightKind::Point { position } => {
            value["type"] = json!("point");
            value["range"] = json!(light.range);
            node["translation"] = json!(position.to_array());
        }
        _ => unreachable!("the garden has no spot lights"),
    }
    (value, node)
}
