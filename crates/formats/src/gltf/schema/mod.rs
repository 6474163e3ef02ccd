//! The parts of glTF's JSON that a still picture needs. Nothing here is checked: each reader checks what it uses.

mod data;
mod material;

use std::collections::BTreeMap;
use std::fmt;

pub use data::*;
pub use material::*;
use serde::Deserialize;

use super::Result;

/// An index, a count or a code. glTF lets 2 be written as 2.0 or 2e0.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self> {
        let fits = (0.0..1e15).contains(&number) && number.fract() == 0.0;
        fits.then_some(Self(number as usize)).ok_or_else(|| format!("{number:?} is not a whole number from 0 to 1e15"))
    }
}

impl fmt::Display for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Whole {
    /// The item with this index in the list that the file calls `name`.
    pub fn of<'a, T>(self, name: &str, list: &'a [T]) -> Result<&'a T> {
        list.get(self.0).ok_or_else(|| format!("there is no {name}[{self}]: the file has {}", list.len()))
    }
}

/// Declares structs whose keys are all optional and in camel case.
macro_rules! objects {
    ($($item:item)*) => {
        $(#[derive(Clone, Default, serde::Deserialize)] #[serde(default, rename_all = "camelCase")] $item)*
    };
}
use objects;

/// Accessors by the names of their attributes.
pub type Attributes = BTreeMap<String, Whole>;

objects! {
    pub struct Header {
        pub asset: Asset,
    }

    pub struct Asset {
        pub version: Option<String>,
        pub generator: Option<String>,
    }

    pub struct Document {
        pub asset: Asset,
        pub extensions_used: Vec<String>,
        pub extensions_required: Vec<String>,
        pub extensions: DocumentExtensions,
        pub scene: Option<Whole>,
        pub scenes: Vec<Scene>,
        pub nodes: Vec<Node>,
        pub meshes: Vec<Mesh>,
        pub skins: Vec<Skin>,
        pub cameras: Vec<Camera>,
        pub accessors: Vec<Accessor>,
        pub buffer_views: Vec<BufferView>,
        pub buffers: Vec<Buffer>,
        pub materials: Vec<Material>,
        pub textures: Vec<Texture>,
        pub samplers: Vec<Sampler>,
        pub images: Vec<Image>,
    }

    pub struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub punctual: Lights,
    }

    pub struct Lights {
        pub lights: Vec<Light>,
    }

    pub struct Light {
        #[serde(rename = "type")]
        pub kind: String,
        pub color: Option<[f64; 3]>,
        pub intensity: Option<f64>,
        pub range: Option<f64>,
        pub spot: Cone,
    }

    pub struct Cone {
        pub inner_cone_angle: Option<f64>,
        pub outer_cone_angle: Option<f64>,
    }

    pub struct Scene {
        pub nodes: Vec<Whole>,
    }

    pub struct Node {
        pub name: Option<String>,
        pub children: Vec<Whole>,
        pub matrix: Option<Box<[f64; 16]>>,
        pub translation: Option<[f64; 3]>,
        pub rotation: Option<[f64; 4]>,
        pub scale: Option<[f64; 3]>,
        pub mesh: Option<Whole>,
        pub skin: Option<Whole>,
        pub camera: Option<Whole>,
        pub weights: Option<Vec<f64>>,
        pub extensions: NodeExtensions,
    }

    pub struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        pub instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        pub visibility: Visibility,
    }

    pub struct NodeLight {
        pub light: Option<Whole>,
    }

    pub struct Instancing {
        pub attributes: Attributes,
    }

    pub struct Visibility {
        pub visible: Option<bool>,
    }

    pub struct Mesh {
        pub primitives: Vec<Primitive>,
        pub weights: Vec<f64>,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct Primitive {
        pub attributes: Attributes,
        pub indices: Option<Whole>,
        pub material: Option<Whole>,
        pub mode: Option<Whole>,
        pub targets: Vec<Attributes>,
        pub extensions: PrimitiveExtensions,
    }

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        pub draco: Option<Draco>,
    }

    pub struct Skin {
        pub inverse_bind_matrices: Option<Whole>,
        pub joints: Vec<Whole>,
    }

    pub struct Camera {
        pub name: Option<String>,
        #[serde(rename = "type")]
        pub kind: String,
        pub perspective: Option<Perspective>,
        pub orthographic: Option<Orthographic>,
    }

    pub struct Perspective {
        pub yfov: f64,
        pub aspect_ratio: Option<f64>,
        pub znear: f64,
        pub zfar: Option<f64>,
    }

    pub struct Orthographic {
        pub xmag: f64,
        pub ymag: f64,
        pub znear: f64,
        pub zfar: Option<f64>,
    }
}
