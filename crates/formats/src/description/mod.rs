//! What the readers of other programs' files return: all that a file states, and no choice. [`crate::staging`] follows.

mod screen;

use burnish_core::scene::{Camera, Light, Object, Scene};
pub use screen::{Crop, Optics, ScreenCamera, camera_facing};

/// No light is stronger, in any channel.
pub const BRIGHTEST: f64 = 1e18;

pub enum Description {
    Model(Model),
    Complete(Box<CompleteScene>),
}

/// A file that states no environment and no exposure, and maybe no lights and no camera.
#[derive(Default)]
pub struct Model {
    /// All are meshes.
    pub objects: Vec<Object>,
    /// In the file's own units.
    pub lights: Vec<Light>,
    /// `None` if the format has none.
    pub cameras: Option<Cameras>,
    pub is_z_up: bool,
    /// Whether faces can be trusted to be wound so that their front is the side to see.
    pub has_reliable_winding: bool,
    /// What the exporter multiplied the author's lights by, if that is known.
    pub light_conversion: Option<f64>,
}

pub struct Cameras {
    /// One for each camera, placed or not.
    pub names: Vec<Option<String>>,
    /// Those in the scene come first.
    pub nodes_with_cameras: Vec<CameraNode>,
}

/// A node that holds a camera.
pub struct CameraNode {
    /// The camera's index.
    pub camera: usize,
    pub name: Option<String>,
    pub is_in_scene: bool,
    /// A fault matters only if this is the one to look through.
    pub view: Result<FileCamera, String>,
}

pub struct FileCamera {
    pub camera: Camera,
    /// The usual size, in the camera's own proportions if it has any.
    pub size: Option<(u32, u32)>,
}

/// A file that leaves nothing open.
pub struct CompleteScene {
    /// At the file's own size.
    pub scene: Scene,
    /// These two give the camera and the crop at any other size.
    pub camera: Option<ScreenCamera>,
    pub crop: Option<Crop>,
}
