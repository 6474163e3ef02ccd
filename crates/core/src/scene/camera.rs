//! Where the picture is taken from.

use glam::DVec3;

/// Where the scene is seen from.
#[derive(Clone, Debug, PartialEq)]
pub enum Viewpoint {
    Camera(Camera),
    /// A camera that frames the objects, from this side of them.
    Framing {
        side: DVec3,
    },
}

impl Default for Viewpoint {
    /// From the front, a little to the right and above.
    fn default() -> Self {
        Self::Framing { side: DVec3::new(0.42, 0.3, 1.0) }
    }
}

/// Its places and distances are in scene units.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub projection: Projection,
    pub from: DVec3,
    pub at: DVec3,
    /// If the camera looks straight along this, -Z or else +Y is the top of the picture.
    pub up: DVec3,
    /// The diameter of the lens.
    pub aperture: f64,
    /// The distance that is sharp; by default, that of `at`.
    pub focus: Option<f64>,
    /// Swaps left and right, as a left-handed scene needs.
    pub mirror: bool,
    /// Moves the frame right and up without turning the camera, by these shares of the picture's height.
    pub shift: [f64; 2],
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// The camera sees only what is between these depths. What is outside them still casts shadows, and is mirrored.
    pub near: f64,
    pub far: f64,
}

/// How pixels become rays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// `fov` is vertical.
    Perspective { fov: f64 },
    /// `height` is in scene units.
    Orthographic { height: f64 },
    /// Equirectangular, with `at` in the centre.
    Panorama,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            projection: Projection::Perspective { fov: 90.0 },
            from: DVec3::ZERO,
            at: DVec3::NEG_Z,
            up: DVec3::Y,
            aperture: 0.0,
            focus: None,
            mirror: false,
            shift: [0.0; 2],
            pixel_aspect: 1.0,
            near: 0.0,
            far: f64::INFINITY,
        }
    }
}
