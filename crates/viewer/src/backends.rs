//! The back ends that have been opened, each kept up with the scene.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use rastrum_core::animation::Moment;
use rastrum_core::{Backend, BackendKind, Edit, Result, Scene};

use crate::state::Request;

/// Opens a back end of a kind.
pub type Opener = fn(BackendKind) -> Result<Box<dyn Backend>>;

pub struct Backends {
    open: Opener,
    held: BTreeMap<BackendKind, Held>,
}

/// A back end, the scene that it holds, and what it has been told of that since.
struct Held {
    backend: Box<dyn Backend>,
    scene: Arc<Scene>,
    moment: Option<Arc<Moment>>,
    visible: Arc<Vec<bool>>,
}

impl Held {
    fn new(backend: Box<dyn Backend>) -> Self {
        Self { backend, scene: Arc::default(), moment: None, visible: Arc::default() }
    }
}

impl Backends {
    pub fn new(first: Box<dyn Backend>, open: Opener) -> Self {
        Self { open, held: [(first.device().backend, Held::new(first))].into() }
    }

    /// The back end of `kind`, ready to draw `request`. It takes each scene only once.
    pub fn holding(&mut self, kind: BackendKind, request: &Request) -> Result<&mut dyn Backend> {
        let Request { model, visible, .. } = request;
        let held = match self.held.entry(kind) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Held::new((self.open)(kind)?)),
        };
        if !Arc::ptr_eq(&held.scene, &model.scene) {
            held.backend.set_scene(model.scene.clone())?;
            (held.scene, held.moment) = (model.scene.clone(), None);
            held.visible = model.visible_at_first.clone();
        }
        // A model that has been posed never returns to the pose in which it was loaded.
        if let Some(moment) = &model.moment
            && held.moment.as_ref().is_none_or(|held| !Arc::ptr_eq(held, moment))
        {
            held.backend.set_moment(moment)?;
            held.moment = Some(moment.clone());
        }
        if !Arc::ptr_eq(&held.visible, visible) {
            held.backend.edit(Edit::Visibility { first: 0, visible })?;
            held.visible = visible.clone();
        }
        Ok(&mut *held.backend)
    }
}

#[cfg(test)]
mod tests {
    use rastrum::unstable::into_backend;
    use rastrum::{LoadOptions, Output, Renderer, Settings, Size, Texture};
    use rastrum_scene::Progress;

    use super::*;
    use crate::model::Model;
    use crate::state::{Layer, State};

    /// A textured triangle whose one joint moves along x for a second.
    const SKINNED: &str = r#"{
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0, "skin": 0 }, {}],
        "skins": [{ "joints": [1] }],
        "meshes": [{ "primitives": [{
            "attributes": { "POSITION": 0, "TEXCOORD_0": 3, "JOINTS_0": 4, "WEIGHTS_0": 5 },
            "material": 0
        }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "red.png" }],
        "animations": [{
            "samplers": [{ "input": 1, "output": 2 }],
            "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }]
        }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 },
            { "bufferView": 0, "byteOffset": 8, "componentType": 5126, "type": "SCALAR", "count": 2 },
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 2 },
            { "bufferView": 0, "componentType": 5126, "type": "VEC2", "count": 3 },
            { "bufferView": 0, "componentType": 5121, "type": "VEC4", "count": 3 },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "VEC4", "count": 3 }
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 84 }],
        "buffers": [{ "uri": "a.bin" }]
    }"#;

    fn skinned() -> Model {
        let folder = tempfile::tempdir().unwrap();
        let numbers = [0u8, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];
        let [scene, buffer, picture] =
            ["a.gltf", "a.bin", "red.png"].map(|it| folder.path().join(it));
        std::fs::write(buffer, numbers.map(|it| f32::from(it).to_le_bytes()).concat()).unwrap();
        rastrum_image::write_srgb8_png(picture, Size::new(1, 1), &[255, 0, 0, 255]).unwrap();
        std::fs::write(&scene, SKINNED).unwrap();
        Model::load(&scene, LoadOptions::default(), &Progress::default()).unwrap()
    }

    /// The back end's own copy of the texture is painted green, which another upload would undo.
    #[test]
    fn a_skinned_model_plays_without_its_textures_being_uploaded_again() {
        let open = |kind| Renderer::on(kind).map(into_backend);
        let mut backends = Backends::new(open(BackendKind::Cpu).unwrap(), open);
        let (mut state, model) = (State::new(BackendKind::Cpu, Settings::default()), skinned());
        (state.settings.size, state.layer) = (Size::new(64, 32), Layer::Output(Output::Albedo));
        state.open(Arc::new(model.clone()), None);
        let green = Texture::new(Size::new(1, 1), vec![[0, 255, 0, 255]]);
        let first = state.request().unwrap().unwrap();
        backends.holding(state.backend, &first).unwrap().edit(Edit::Texture(0, &green)).unwrap();

        let mut middles = Vec::new();
        for seconds in [0.0, 0.25, 0.5] {
            state.model = Some(Arc::new(model.posed(0, seconds).unwrap()));
            let request = state.request().unwrap().unwrap();
            let backend = backends.holding(state.backend, &request).unwrap();
            backend.draw(&[request.camera], &request.settings).unwrap();
            let image = backend.read(Output::Albedo, 0).unwrap();
            let pixels = image.as_f32().unwrap().as_chunks::<4>().0.iter().enumerate();
            let columns: Vec<_> = pixels.filter(|it| it.1[1] > 0.9).map(|it| it.0 % 64).collect();
            assert!(!columns.is_empty(), "the texture is the file's again at {seconds} s");
            middles.push(columns.iter().sum::<usize>() / columns.len());
        }
        assert!(middles.is_sorted_by(|a, b| a < b), "the triangle is at {middles:?}");
    }
}
