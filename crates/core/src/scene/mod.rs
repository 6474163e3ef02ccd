//! The scene description: plain data, which every reader yields.
//!
//! Space is right-handed with +Y up, angles are in degrees, and colours are linear Rec. 709.

mod bounds;
mod camera;
pub mod color;
mod framing;
mod light;
mod material;
mod medium;
mod object;
mod principled;
mod settings;
mod texture;
mod tile;
mod validate;

pub use bounds::Bounds;
pub(crate) use bounds::object_bounds;
pub(crate) use camera::{BoxInView, half_height_at_unit_depth, view_axes};
pub use camera::{Camera, Projection, Viewpoint};
pub use light::{Environment, Lamp, Light, Spot, Sun};
pub use material::{Coated, CoatedBase, Finish, Input, Lobe, Material, Reflectance};
pub use medium::{Boundary, Medium};
pub use object::{Mesh, Object, Shape};
pub use principled::Principled;
pub use settings::{Filter, Integrator, Settings, Shade, View};
pub use texture::{Channel, Curve, Encoding, Image, ImageTexture, Mapping, Pixels, Texture, Wrap};
pub use tile::Tile;
pub use validate::InvalidScene;

/// All that decides a picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub settings: Settings,
    pub viewpoint: Viewpoint,
    pub environment: Environment,
    pub objects: Vec<Object>,
    pub lights: Vec<Light>,
    /// What fills the space outside all solids.
    pub medium: Option<std::sync::Arc<Medium>>,
}

impl Scene {
    /// Its own, or the one that frames it.
    pub fn camera(&self) -> Camera {
        self.camera_among(&object_bounds(&self.objects))
    }

    /// The same, for a caller that has the bounds of the objects already.
    pub(crate) fn camera_among(&self, objects: &[Bounds]) -> Camera {
        match self.viewpoint {
            Viewpoint::Camera(ref camera) => camera.clone(),
            Viewpoint::Framing { side } => framing::framing(objects, side, [self.settings.width, self.settings.height]),
        }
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
