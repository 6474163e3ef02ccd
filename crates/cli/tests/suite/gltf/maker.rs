//! Makes small glTF files, and reads them back.

use std::f64::consts::FRAC_1_SQRT_2;
use std::io::Cursor;

use burnish_core::color::Rgb;
use burnish_core::scene::{Environment, Material, Mesh, Scene, Shape};
use burnish_formats::{LoadOptions, Loaded};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::support::{Folder, Picture};

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

/// From -1 to 1, facing +Z, with an image upright on it.
pub const CORNERS: [[f32; 3]; 4] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
pub const UVS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
pub const INDICES: [u8; 6] = [0, 1, 2, 0, 2, 3];
pub const QUARTER_TURN_ABOUT_Z: [f64; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
pub const HALF_TURN_ABOUT_Y: [f64; 4] = [0.0, 1.0, 0.0, 0.0];

/// Without a list of scenes, all its nodes are shown.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({ "asset": { "version": "2.0" } }), binary: Vec::new() }
    }

    /// A square that just fills the view of a camera. It is the first node, mesh and material.
    pub fn screen(material: Value) -> Self {
        let mut file = Self::new();
        let primitive = file.square();
        file.show(primitive, material, json!({}));
        file.look_down_z(1.0);
        file
    }

    /// Sees x and y as far as `reach`.
    pub fn look_down_z(&mut self, reach: f64) {
        let lens = json!({ "xmag": reach, "ymag": reach, "znear": 0, "zfar": 100 });
        let camera = self.add("cameras", json!({ "type": "orthographic", "orthographic": lens }));
        self.add("nodes", json!({ "camera": camera, "translation": [0, 0, 5] }));
    }

    /// Returns its index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        self.add("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod, const N: usize>(&mut self, component: u32, elements: &[[T; N]]) -> usize {
        let view = self.view(bytemuck::cast_slice(elements));
        self.add("accessors", with(declared(component, N, elements.len()), json!({ "bufferView": view })))
    }

    pub fn normalized<T: bytemuck::Pod, const N: usize>(&mut self, component: u32, elements: &[[T; N]]) -> usize {
        let index = self.accessor(component, elements);
        self.json["accessors"][index]["normalized"] = true.into();
        index
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(FLOAT, elements)
    }

    /// A primitive. In a new file, its accessors are the positions, the normals, the (u, v) and the indices.
    pub fn square(&mut self) -> Value {
        let positions = self.floats(&CORNERS);
        let normals = self.floats(&[[0.0, 0.0, 1.0]; 4]);
        let uvs = self.floats(&UVS);
        let indices = self.accessor(UNSIGNED_BYTE, &INDICES.map(|index| [index]));
        json!({ "attributes": { "POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs }, "indices": indices })
    }

    /// A primitive from -1 to 1 without normals, that faces outwards.
    pub fn cube(&mut self) -> Value {
        let side = |side: usize| {
            let sign = if side < 3 { 1.0 } else { -1.0 };
            INDICES.map(|index| {
                let [x, y, _] = CORNERS[usize::from(index)];
                let mut corner = [x * sign, y, sign];
                corner.rotate_left(side % 3);
                corner
            })
        };
        json!({ "attributes": { "POSITION": self.floats(&(0..6).flat_map(side).collect::<Vec<_>>()) } })
    }

    /// Adds a material, a mesh and a node.
    pub fn show(&mut self, primitive: Value, material: Value, node: Value) {
        let material = self.add("materials", material);
        let mesh = self.add("meshes", json!({ "primitives": [with(primitive, json!({ "material": material }))] }));
        self.add("nodes", with(node, json!({ "mesh": mesh })));
    }

    pub fn first_primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Returns a map whose pixels are squares.
    pub fn texture(&mut self, width: u32, pixels: &[[u8; 4]]) -> Value {
        let view = self.view(&encoded(width, pixels, image::ImageFormat::Png));
        let source = self.add("images", json!({ "bufferView": view, "mimeType": "image/png" }));
        let sampler = self.add("samplers", json!({ "magFilter": 9728 }));
        json!({ "index": self.add("textures", json!({ "source": source, "sampler": sampler })) })
    }

    pub fn light(&mut self, light: Value, node: Value) {
        let light = push(&mut self.json["extensions"]["KHR_lights_punctual"]["lights"], light);
        self.add("nodes", with(node, json!({ "extensions": { "KHR_lights_punctual": { "light": light } } })));
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let chunks = [&word(text.len())[..], b"JSON", &text, &word(self.binary.len()), b"BIN\0", &self.binary].concat();
        [&b"glTF"[..], &word(2), &word(12 + chunks.len()), &chunks].concat()
    }

    /// A folder that has it as `model.glb`.
    pub fn saved(&self) -> Folder {
        let folder = Folder::new();
        folder.write("model.glb", self.glb());
        folder
    }

    pub fn load(&self, options: LoadOptions) -> Result<Loaded, String> {
        burnish_cli::load_with(&self.saved().path("model.glb"), options).map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn scene(&self) -> Scene {
        self.load(LoadOptions::default()).unwrap().scene
    }

    #[track_caller]
    pub fn notes(&self) -> String {
        self.load(LoadOptions::default()).unwrap().notes.join("\n")
    }

    #[track_caller]
    pub fn warnings(&self) -> String {
        self.load(LoadOptions::default()).unwrap().warnings.join("\n")
    }

    #[track_caller]
    pub fn error(&self) -> String {
        self.load(LoadOptions::default()).map(drop).unwrap_err()
    }

    pub fn render(&self, side: u32, samples: u64) -> Picture {
        Picture::of(self.scene(), side, samples)
    }

    /// Under an even sky.
    pub fn render_under(&self, sky: f32, side: u32, samples: u64) -> Picture {
        Picture::of(Scene { environment: Environment::Constant(Rgb::splat(sky)), ..self.scene() }, side, samples)
    }

    pub fn first_material(&self) -> Material {
        Material::clone(self.scene().objects[0].material.as_ref().unwrap())
    }

    pub fn first_mesh(&self) -> Mesh {
        let Shape::Mesh { mesh, .. } = &self.scene().objects[0].shape else { panic!("glTF has only meshes") };
        Mesh::clone(mesh)
    }

    /// In the world.
    #[track_caller]
    pub fn triangles(&self) -> Vec<[DVec3; 3]> {
        let mut triangles = Vec::new();
        for object in self.scene().objects {
            let Shape::Mesh { mesh, .. } = object.shape else { panic!("glTF has only meshes") };
            let own = |vertex: u32| mesh.origin + Vec3::from(mesh.positions[vertex as usize]).as_dvec3();
            let place = |vertex| object.transform.transform_point3(own(vertex));
            triangles.extend(mesh.triangles.iter().map(|corners| corners.map(place)));
        }
        triangles
    }

    /// Asserts that all it shows is copies of the square, moved like this.
    #[track_caller]
    pub fn assert_squares(&self, moves: &[&dyn Fn(DVec3) -> DVec3]) {
        let corners = INDICES.map(|index| Vec3::from(CORNERS[usize::from(index)]).as_dvec3());
        let want: Vec<DVec3> = moves.iter().flat_map(|moved| corners.map(moved)).collect();
        let got = self.triangles().concat();
        let is_same = got.len() == want.len() && got.iter().zip(&want).all(|(a, &b)| a.abs_diff_eq(b, 1e-4));
        assert!(is_same, "got {got:?}, want {want:?}");
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    let mut items = list.as_array().cloned().unwrap_or_default();
    items.push(item);
    *list = items.into();
    list.as_array().unwrap().len() - 1
}

/// An accessor without a view.
pub fn declared(component: u32, width: usize, count: usize) -> Value {
    let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"].get(width - 1).unwrap_or(&"MAT4");
    json!({ "componentType": component, "count": count, "type": kind })
}

/// Merges two objects, and the objects in them.
pub fn with(mut first: Value, second: Value) -> Value {
    let (true, Some(more)) = (first.is_object(), second.as_object()) else { return second };
    more.iter().for_each(|(key, value)| first[key] = with(first[key].take(), value.clone()));
    first
}

pub fn encoded(width: u32, pixels: &[[u8; 4]], format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A material with just this `KHR_materials_` extension.
pub fn extension(name: &str, settings: Value) -> Value {
    json!({ "extensions": { format!("KHR_materials_{name}"): settings } })
}

pub fn base(settings: Value) -> Value {
    json!({ "pbrMetallicRoughness": settings })
}

pub fn unlit(settings: Value) -> Value {
    with(base(settings), extension("unlit", json!({})))
}

/// A Lambertian grey.
pub fn matte(albedo: f64) -> Value {
    let grey = base(json!({ "baseColorFactor": [albedo, albedo, albedo, 1], "metallicFactor": 0 }));
    with(grey, extension("specular", json!({ "specularFactor": 0 })))
}

/// It reflects nothing.
pub fn glowing(radiance: f64) -> Value {
    let strength = extension("emissive_strength", json!({ "emissiveStrength": radiance }));
    with(with(matte(0.0), strength), json!({ "emissiveFactor": [1, 1, 1] }))
}
