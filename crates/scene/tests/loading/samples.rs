//! Files that use most of each format, and the means to make more.

use serde_json::{Value, json};

pub const OBJ: &str = "# Würfel\nmtllib a.mtl\nv 0 0 0 1 0 0\nv 2 0 0\nv 2 2 0\nv 1 0.5 0\nv 0 2 0\n\
    vt 0 0\nvt 1 1\nvn 0 0 1\nusemtl grün\ns 1\nf 1/1/1 2/2/1 3/1/1\nf -5 -4 -3 -2 -1\nl 1 2 3\np 4\n";
pub const MTL: &str = "newmtl grün\nKd 0 1 0\nNs 10\nd 0.5\nmap_Kd -s 2 2 -clamp on a.tga\nmap_d a.tga\nbump -bm 2 a.tga\n";
pub const PLY: &str = "ply\nformat ascii 1.0\ncomment Würfel\nelement vertex 4\nproperty float x\n\
    property float y\nproperty float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n\
    element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n\
    end_header\n0 0 0 255 0 0\n1 0 0 0 255 0\n1 1 0 0 0 255\n0 1 0 9 9 9\n3 0 1 2 6 0 0 1 0 1 1\n4 0 1 2 3 0\n";
pub const STL: &str = "solid Würfel\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n\
    vertex 0 1 0\nendloop\nendfacet\nendsolid Würfel\n";
pub const TOML: &str = "version = 1\n# Würfel\n[[model]]\nfile = \"a.obj\"\nscale = 2\nrotate = [0, 0, 90]\n\
    translate = [10, 0, 0]\ngrid = { count = [1, 1, 2], step = [0, 0, 5] }\n\
    [[light]]\ntype = \"spot\"\nposition = [0, 5, 0]\ndirection = [0, -2, 0]\nintensity = 3\n\
    [[camera]]\nname = \"top\"\neye = [0, 9, 0]\northo = 4\n";

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn binary_stl(header: &str, count: u32) -> Vec<u8> {
    let facet = floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    [format!("{header:80}").as_bytes(), &count.to_le_bytes(), &facet, &[0, 0]].concat()
}

/// A triangle and then a quad. The first byte of data is a line feed.
pub fn binary_ply(order: &str, line_end: &str) -> Vec<u8> {
    let header = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement camera 1\nproperty uchar id\nelement vertex 4\n\
         property short y\nproperty double x\nproperty list uchar uchar unused\nproperty float z\n\
         element face 2\nproperty char flag\nproperty list ushort uint vertex_index\nend_header\n"
    );
    let mut file = header.replace('\n', line_end).into_bytes();
    let mut put = |little: &[u8]| match order {
        "big" => file.extend(little.iter().rev()),
        _ => file.extend(little),
    };
    put(b"\n");
    for (x, y) in [(0f64, 0i16), (1.0, 0), (1.0, 1), (0.0, 1)] {
        [&y.to_le_bytes()[..], &x.to_le_bytes(), &[1], &[7], &0f32.to_le_bytes()]
            .into_iter()
            .for_each(&mut put);
    }
    for face in [&[0u32, 1, 3][..], &[0, 1, 2, 3]] {
        [&[0][..], &(face.len() as u16).to_le_bytes()].into_iter().for_each(&mut put);
        face.iter().for_each(|index| put(&index.to_le_bytes()));
    }
    file
}

/// A glTF document under construction, and its one buffer.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    /// Node 0 draws mesh 0, one triangle, whose positions are accessor 0.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        });
        let mut gltf = Self { json, buffer: Vec::new() };
        gltf.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        gltf
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Appends `item` to a top-level list and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([]));
        list.as_array_mut().unwrap().push(item);
        list.as_array().unwrap().len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, shape: &str, component: u32, values: usize, bytes: &[u8]) -> usize {
        let width = match shape {
            "MAT4" => 16,
            _ => shape[3..].parse().unwrap_or(1),
        };
        let view = self.view(bytes);
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": shape, "count": values / width }))
    }

    pub fn floats(&mut self, shape: &str, values: &[f32]) -> usize {
        self.accessor(shape, 5126, values.len(), &floats(values))
    }

    pub fn bytes(&mut self, shape: &str, values: &[u8]) -> usize {
        self.accessor(shape, 5121, values.len(), values)
    }

    /// Adds an image and a texture of it.
    pub fn texture(&mut self, file: &[u8]) -> Value {
        let view = self.view(file);
        let image = self.push("images", json!({ "bufferView": view }));
        json!({ "index": self.push("textures", json!({ "source": image })) })
    }

    /// Adds an animation of one property of `node`, with keys at 1 and 3 seconds.
    pub fn animate(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        shape: &str,
        values: &[f32],
    ) {
        let (input, output) = (self.floats("SCALAR", &[1.0, 3.0]), self.floats(shape, values));
        self.push(
            "animations",
            json!({
                "name": path,
                "samplers": [{ "input": input, "output": output, "interpolation": interpolation }],
                "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }],
            }),
        );
    }

    pub fn text(&self) -> String {
        use base64::Engine;
        let (mut json, data) =
            (self.json.clone(), base64::prelude::BASE64_STANDARD.encode(&self.buffer));
        json["buffers"] =
            json!([{ "uri": format!("data:application/octet-stream;base64,{data}") }]);
        format!("{json:#}\n")
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let total = word(28 + text.len() + self.buffer.len());
        [
            b"glTF",
            &word(2)[..],
            &total,
            &word(text.len()),
            b"JSON",
            &text,
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ]
        .concat()
    }

    /// The triangle with a morph target that moves it along z, and a skin: node 1 holds its first
    /// two corners and node 2, whose bind pose is at y = 1, the third.
    pub fn rigged() -> Self {
        let mut gltf = Self::triangle();
        let joints = gltf.bytes("VEC4", &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0]);
        let weights = gltf.bytes("VEC4", &[255, 0, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0]);
        let target = gltf.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3));
        let binds =
            [0.0, -1.0].map(|y| glam::Mat4::from_translation(glam::Vec3::Y * y).to_cols_array());
        let binds = gltf.floats("MAT4", binds.as_flattened());
        *gltf.primitive() = json!({
            "attributes": { "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights },
            "targets": [{ "POSITION": target }],
        });
        gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
        gltf.json["nodes"] = json!([
            { "mesh": 0, "skin": 0, "translation": [50, 0, 0] },
            { "children": [2] },
            { "translation": [0, 1, 0] },
        ]);
        gltf.push("skins", json!({ "joints": [1, 2], "inverseBindMatrices": binds }));
        gltf
    }
}
