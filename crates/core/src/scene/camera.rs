//! Where the picture is taken from.

use glam::DVec3;

use super::Bounds;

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

/// Roughly how a camera sees a box.
#[derive(Clone, Copy)]
pub(crate) struct BoxInView {
    /// The point of the box that is nearest to the camera.
    pub nearest: DVec3,
    /// The picture's height there, in scene units.
    pub frame_height: f64,
}

impl Camera {
    /// `None` if the box is surely out of view. `aspect_ratio` is that of the picture.
    pub(crate) fn view_of(&self, bounds: Bounds, aspect_ratio: f64) -> Option<BoxInView> {
        let frame_height = |distance: f64| match self.projection {
            Projection::Perspective { fov } => 2.0 * half_height_at_unit_depth(fov) * distance,
            Projection::Orthographic { height } => height,
            Projection::Panorama => std::f64::consts::PI * distance,
        };
        let forward = (self.at - self.from).normalize();
        let offset = bounds.center() - self.from;
        let radius = bounds.size().length() / 2.0;
        let farthest = offset.dot(forward) + radius;
        let half_diagonal = libm::hypot(aspect_ratio * self.pixel_aspect, 1.0) / 2.0;
        let spread = frame_height(farthest) * (half_diagonal + libm::hypot(self.shift[0], self.shift[1]));
        let in_cone = farthest > 0.0 && offset.reject_from_normalized(forward).length() <= spread + radius;
        let nearest = self.from.clamp(bounds.min, bounds.max);
        (in_cone || self.projection == Projection::Panorama)
            .then(|| BoxInView { nearest, frame_height: frame_height(nearest.distance(self.from)) })
    }
}

/// `fov` is the vertical field of view.
pub(crate) fn half_height_at_unit_depth(fov: f64) -> f64 {
    libm::tan(fov.to_radians() / 2.0)
}

/// Right, up and forward, for a camera that looks along `view`.
pub(crate) fn view_axes(view: DVec3, up: DVec3) -> [DVec3; 3] {
    let forward = view.normalize();
    let sideways = [up.normalize_or_zero(), DVec3::NEG_Z, DVec3::Y].map(|up| forward.cross(up));
    let right = sideways.into_iter().find(|right| right.length() > 1e-9).unwrap_or(DVec3::X).normalize();
    [right, right.cross(forward), forward]
}
