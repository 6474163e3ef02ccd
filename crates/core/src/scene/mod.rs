//! The scene description: plain data, which every reader yields.
//!
//! Space is right-handed with +Y up, angles are in degrees, and colours are linear Rec. 709.

mod camera;
mod light;
mod material;
mod medium;
mod model;
mod object;
mod settings;
mod texture;

pub use camera::{Camera, Projection, Viewpoint};
pub use light::{Environment, Lamp, Light, Spot, Sun};
pub use material::{Coated, CoatedBase, Finish, Input, Lobe, Material, Principled, Reflectance};
pub use medium::{Boundary, Medium};
pub use model::{Model, Parameter};
pub use object::{Mesh, Object, Shape};
pub use settings::{Filter, Settings, Shade, View};
pub use texture::{Channel, Curve, Encoding, Image, ImageTexture, Mapping, Pixels, Texture, Wrap};

/// All that decides a picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub settings: Settings,
    pub viewpoint: Viewpoint,
    pub environment: Environment,
    pub objects: Vec<Object>,
    pub lights: Vec<Light>,
    /// What the camera is in. Without one, it is the medium of the solid that encloses the camera, if any does.
    pub medium: Option<std::sync::Arc<Medium>>,
}

impl Scene {
    /// Its own, or the one that frames it.
    pub fn camera(&self) -> Camera {
        crate::camera::resolve(self, &crate::geometry::object_bounds(&self.objects))
    }
}

/// A choice that scene files and the command line make by name.
pub trait Named: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];

    fn names<'a>() -> impl Iterator<Item = &'a str> + Clone {
        Self::NAMES.iter().map(|&(name, _)| name)
    }

    fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
    }

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|&&(_, value)| value == self).map_or("", |(name, _)| name)
    }
}
