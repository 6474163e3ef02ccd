//! A camera and a crop that are stated in terms of the picture, as in pbrt, and so change with its size.

use burnish_core::film::Tile;
use burnish_core::scene::{Camera, Projection};
use glam::{DAffine3, DMat3, DVec3};

/// It looks down its +z, with its +x to the right.
pub struct ScreenCamera {
    pub to_world: DAffine3,
    pub optics: Optics,
    /// Left, right, bottom and top. Without one, the picture's shorter side goes from -1 to 1.
    pub window: Option<[f64; 4]>,
    /// Width over height at the file's own size.
    pub own_aspect: f64,
    /// These two are in the camera's space.
    pub lens_radius: f64,
    pub focal_distance: f64,
}

#[derive(Clone, Copy)]
pub enum Optics {
    Orthographic,
    /// The slope of the rays at 1 in the window.
    Perspective {
        slope: f64,
    },
    /// A film of this diagonal behind a lens of this focal length.
    Film {
        diagonal: f64,
        focal_length: f64,
    },
}

impl ScreenCamera {
    /// The window whose shorter side goes from -1 to 1.
    pub fn usual_window(aspect: f64) -> [f64; 4] {
        let across = aspect.max(1.0);
        let up = (1.0 / aspect).max(1.0);
        [-across, across, -up, up]
    }

    /// The height of the view in scene units, which in perspective is that at a distance of 1.
    pub fn view_height(&self, aspect: f64) -> f64 {
        let [.., bottom, top] = self.window.unwrap_or(Self::usual_window(aspect));
        let DMat3 { y_axis, z_axis, .. } = self.to_world.matrix3;
        let unit = match self.optics {
            Optics::Orthographic => 1.0,
            Optics::Perspective { slope } => slope / z_axis.length(),
            Optics::Film { diagonal, focal_length } => {
                let shorter_side = diagonal / libm::hypot(1.0, aspect.max(1.0 / aspect));
                shorter_side / 2.0 / focal_length / z_axis.length()
            }
        };
        (y_axis * (top - bottom)).length() * unit
    }

    /// For a picture with this width over its height.
    pub fn at_aspect(&self, aspect: f64) -> Camera {
        let [left, right, bottom, top] = self.window.unwrap_or(Self::usual_window(aspect));
        let DMat3 { x_axis, y_axis, z_axis } = self.to_world.matrix3;
        let across = x_axis * (right - left);
        let up = y_axis * (top - bottom);
        let height = self.view_height(aspect);
        let projection = match self.optics {
            Optics::Orthographic => Projection::Orthographic { height },
            _ => Projection::Perspective { fov: 2.0 * libm::atan(height / 2.0).to_degrees() },
        };
        // At another size, the pixels keep their shape, and so a stated window keeps its height.
        let window_aspect = if self.window.is_some() { self.own_aspect } else { aspect };
        Camera {
            projection,
            pixel_aspect: across.length() / up.length() / window_aspect,
            aperture: 2.0 * self.lens_radius * y_axis.length(),
            focus: (self.lens_radius > 0.0).then(|| self.focal_distance * z_axis.length()),
            shift: [(left + right) / (right - left) * across.length() / up.length(), (bottom + top) / (top - bottom)]
                .map(|twice| twice / 2.0),
            ..camera_facing(self.to_world.translation, across, up, z_axis)
        }
    }
}

pub fn camera_facing(from: DVec3, right: DVec3, up: DVec3, forward: DVec3) -> Camera {
    // A target that is near a far eye would be rounded off its line.
    let at = from + forward.normalize() * from.length().max(1.0);
    Camera { from, at, up: up.normalize(), mirror: forward.cross(up).dot(right) < 0.0, ..Camera::default() }
}

/// Its edges are left, right, top and bottom.
#[derive(Clone, Copy)]
pub enum Crop {
    /// From 0 to 1.
    Shares([f64; 4]),
    /// In a picture of this size.
    Pixels([f64; 4], (u32, u32)),
}

impl Crop {
    pub fn edges(self, (width, height): (u32, u32)) -> [u32; 4] {
        std::array::from_fn(|edge| {
            let side = [width, height][edge / 2];
            let place = match self {
                // Single precision rounds the edges as pbrt does.
                Self::Shares(edges) => f64::from(edges[edge] as f32 * side as f32),
                Self::Pixels(edges, own) => edges[edge] * f64::from(side) / f64::from([own.0, own.1][edge / 2]),
            };
            (place.ceil() as u32).min(side)
        })
    }

    /// However small the picture is, a pixel is left at least.
    pub fn at_size(self, (width, height): (u32, u32)) -> Tile {
        let [left, right, top, bottom] = self.edges((width, height));
        Tile {
            x: left.min(right).min(width.saturating_sub(1)),
            y: top.min(bottom).min(height.saturating_sub(1)),
            width: left.abs_diff(right).max(1),
            height: top.abs_diff(bottom).max(1),
        }
    }
}
