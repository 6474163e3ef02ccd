//! Turns places on the picture into rays, and points of the scene into places on the picture.

use std::f32::consts::TAU;

use glam::DVec3;

use crate::ray::{Ray, UNLIMITED};
use crate::render_space::RenderSpace;
use crate::sampling::{PixelFilter, warp};
use crate::scene::{Bounds, Camera, Filter, Projection, Settings, half_height_at_unit_depth, view_axes};
use crate::simd::math::sin_cos_turns;
use crate::simd::*;

/// Nothing in render space is so far away, and its square is finite.
const MOST_NEAR: f64 = 1e17;

/// A camera in render space. Columns and rows are counted from the centre of the top left pixel.
#[derive(Clone)]
pub struct CompiledCamera {
    projection: Projection,
    pub origin: glam::Vec3,
    /// Right, up and forward.
    axes: [[f32; 3]; 3],
    /// The depth from `origin` to the near plane, and that from there to the far plane.
    near: f32,
    clipped_depth: Option<f32>,
    /// How far in front of the scene's camera the rays start, in scene units.
    start_depth: f32,
    units_per_length: f32,
    /// The centre of the first pixel, from the centre of the frame.
    first_pixel: [f32; 2],
    /// How far the frame is from the axis, in pixels.
    shift: [f32; 2],
    /// How many pixels apart the columns and the rows are.
    spacing: [f32; 2],
    /// The size of a pixel: at a depth of 1, in render space, or in turns, by the projection.
    pixel_size: [f32; 2],
    lens_radius: f32,
    focus_distance: f32,
    pub filter: PixelFilter,
}

/// How the camera sees a point.
pub struct Projected<S: Simd> {
    pub column: Float<S>,
    pub row: Float<S>,
    /// The camera's ray that leads to the point, and how far along it that is.
    pub ray: Ray<S>,
    pub distance: Float<S>,
    /// How many pixels a unit of area covers there, if it is at right angles to the ray. This is zero for a point that is
    /// behind the camera or is clipped. The point may be outside the frame all the same.
    pub pixels_per_area: Float<S>,
}

impl CompiledCamera {
    /// `objects` bounds the whole scene.
    pub fn new(camera: &Camera, settings: &Settings, space: RenderSpace, objects: Option<Bounds>) -> Self {
        let (width, height) = (f64::from(settings.width), f64::from(settings.height));
        let pixel_size = match camera.projection {
            Projection::Perspective { fov } => [2.0 * half_height_at_unit_depth(fov) / height; 2],
            Projection::Orthographic { height: span } => [span * space.scale / height; 2],
            Projection::Panorama => [1.0 / width, 0.5 / height],
        };
        let [right, up, forward] = view_axes(camera.at - camera.from, camera.up);
        let origin = objects.map_or(camera.from, |objects| nearest_origin(camera, objects));
        let skipped = origin.distance(camera.from);
        let start_depth = skipped.max(camera.near);
        let clipped_depth = ((camera.far - start_depth).max(0.0) * space.scale) as f32;
        Self {
            projection: camera.projection,
            origin: space.point(origin).as_vec3(),
            axes: [if camera.mirror { -right } else { right }, up, forward].map(|axis| axis.as_vec3().into()),
            near: ((start_depth - skipped) * space.scale).min(MOST_NEAR) as f32,
            clipped_depth: (clipped_depth < UNLIMITED).then_some(clipped_depth),
            start_depth: start_depth as f32,
            units_per_length: (1.0 / space.scale) as f32,
            first_pixel: [width, height].map(|size| (0.5 - size / 2.0) as f32),
            shift: [camera.shift[0] / camera.pixel_aspect, -camera.shift[1]].map(|shift| (shift * height) as f32),
            spacing: [1.0; 2],
            pixel_size: [pixel_size[0] * camera.pixel_aspect, pixel_size[1]].map(|size| size as f32),
            lens_radius: (camera.aperture / 2.0 * space.scale) as f32,
            focus_distance: (camera.focus.unwrap_or(camera.from.distance(camera.at)) * space.scale) as f32,
            filter: PixelFilter::new(settings.filter, settings.filter_radius),
        }
    }

    /// A camera for this many columns and rows of pixels of the same size, spread evenly over the picture.
    pub fn sparse(&self, counts: [u32; 2]) -> Self {
        let spacing = [0, 1].map(|axis| (1.0 - 2.0 * self.first_pixel[axis]) / counts[axis] as f32);
        let first_pixel = [0, 1].map(|axis| spacing[axis] * (0.5 - counts[axis] as f32 / 2.0));
        Self { spacing, first_pixel, filter: PixelFilter::new(Filter::Box, None), ..*self }
    }

    #[inline(always)]
    pub fn has_aperture(&self) -> bool {
        self.lens_radius > 0.0
    }

    /// The first two `numbers` choose a place within the pixel's filter, and the others one on the lens.
    #[inline(always)]
    pub fn generate_ray<S: Simd>(&self, column: Float<S>, row: Float<S>, numbers: [Float<S>; 4]) -> Ray<S> {
        let jitter = [self.filter.sample(numbers[0]), self.filter.sample(numbers[1])];
        self.ray_through([column, row], jitter, self.lens_offset([numbers[2], numbers[3]]))
    }

    /// The ray through the centres of the lens and of the pixel.
    #[inline(always)]
    pub fn central_ray<S: Simd>(&self, column: Float<S>, row: Float<S>) -> Ray<S> {
        self.ray_through([column, row], [float(row.simd, 0.0); 2], None)
    }

    /// In scene units, along the camera's axis. A panorama has none, so there it is along the ray.
    #[inline(always)]
    pub fn depth<S: Simd>(&self, direction: Vec3<S>, distance: Float<S>) -> Float<S> {
        (distance * self.depth_per_length(direction)).fma(self.units_per_length, self.start_depth)
    }

    /// How far rays go: those of `from_camera` end at the far plane.
    #[inline(always)]
    pub fn t_max<S: Simd>(&self, direction: Vec3<S>, from_camera: Mask<S>) -> Float<S> {
        match self.clipped_depth {
            Some(depth) => {
                (depth / self.depth_per_length(direction)).at_most(UNLIMITED).only_or(from_camera, UNLIMITED)
            }
            None => float(direction.simd, UNLIMITED),
        }
    }

    #[inline(always)]
    fn depth_per_length<S: Simd>(&self, direction: Vec3<S>) -> Float<S> {
        match self.projection {
            Projection::Panorama => float(direction.simd, 1.0),
            _ => direction.dot(Vec3::splat(direction.simd, self.axes[2])),
        }
    }

    /// From the centre of the lens to a point on it, along the camera's own axes.
    #[inline(always)]
    fn lens_offset<S: Simd>(&self, [u, v]: [Float<S>; 2]) -> Option<Vec3<S>> {
        if !self.has_aperture() {
            return None;
        }
        let (x, y) = warp::disc(u, v);
        Some(Vec3::new(x * self.lens_radius, y * self.lens_radius, float(u.simd, 0.0)))
    }

    #[inline(always)]
    fn ray_through<S: Simd>(
        &self,
        [column, row]: [Float<S>; 2],
        jitter: [Float<S>; 2],
        lens_offset: Option<Vec3<S>>,
    ) -> Ray<S> {
        let simd = column.simd;
        let (zero, one) = (float(simd, 0.0), float(simd, 1.0));
        let x = (column.fma(self.spacing[0], self.first_pixel[0] + self.shift[0]) + jitter[0]) * self.pixel_size[0];
        let y = (row.fma(self.spacing[1], self.first_pixel[1] + self.shift[1]) + jitter[1]) * -self.pixel_size[1];
        let (mut start, mut direction) = match self.projection {
            Projection::Perspective { .. } => (Vec3::zero(simd), Vec3::new(x, y, one)),
            Projection::Orthographic { .. } => (Vec3::new(x, y, zero), Vec3::new(zero, zero, one)),
            Projection::Panorama => {
                let (sin_azimuth, cos_azimuth) = sin_cos_turns(x);
                let (sin_elevation, cos_elevation) = sin_cos_turns(y);
                (Vec3::zero(simd), Vec3::new(sin_azimuth * cos_elevation, sin_elevation, cos_azimuth * cos_elevation))
            }
        };
        if let Some(mut offset) = lens_offset {
            if self.projection == Projection::Panorama {
                offset = Basis::around(direction).transform(offset);
            }
            start += offset;
            direction = offset.fma(float(simd, -1.0 / self.focus_distance), direction);
        }
        if self.near > 0.0 {
            start = direction.fma(float(simd, self.near), start);
        }
        let axes = Basis::splat(simd, self.axes);
        Ray {
            origin: axes.transform(start) + Vec3::splat(simd, self.origin),
            direction: axes.transform(direction).normalize(),
        }
    }

    /// Whether light paths can be connected to it. The filters of a panorama's pixels wrap round its edges, and a very wide or a
    /// very narrow filter would be slow.
    pub fn takes_connections(&self) -> bool {
        self.projection != Projection::Panorama && (0.25..=4.0).contains(&self.filter.radius)
    }

    /// About how wide a pixel is at the end of a path of this length, if nothing bends it.
    #[inline(always)]
    pub fn footprint<S: Simd>(&self, length: Float<S>) -> Float<S> {
        let size = self.pixel_size[0].min(self.pixel_size[1]);
        match self.projection {
            Projection::Perspective { .. } => (length + self.near) * size,
            Projection::Orthographic { .. } => float(length.simd, size),
            Projection::Panorama => (length + self.near) * (size * TAU),
        }
    }

    /// The area that a pixel covers at right angles to one of the camera's rays, this far along it.
    #[inline(always)]
    pub fn pixel_area<S: Simd>(&self, direction: Vec3<S>, distance: Float<S>) -> Float<S> {
        let cos = self.depth_per_length(direction);
        let area_per_unit = match self.projection {
            Projection::Orthographic { .. } => cos,
            _ => distance.fma(cos, self.near).squared() * cos,
        };
        area_per_unit * (self.pixel_size[0] * self.pixel_size[1])
    }

    /// The inverse of [`generate_ray`](Self::generate_ray) without the filter, for the place on the lens that `lens_numbers`
    /// choose. The camera must [take connections](Self::takes_connections).
    #[inline(always)]
    pub fn project<S: Simd>(&self, point: Vec3<S>, lens_numbers: [Float<S>; 2]) -> Projected<S> {
        let simd = point.simd;
        let lens_offset = self.lens_offset(lens_numbers);
        let local = Basis::splat(simd, self.axes).to_local(point - Vec3::splat(simd, self.origin));
        // This is where the point would have to be for the centre of the lens to see it at the same place.
        let centered = match lens_offset {
            Some(offset) => offset.fma(local.z.fma(1.0 / self.focus_distance, -1.0), local),
            None => local,
        };
        let (x, y) = match self.projection {
            Projection::Orthographic { .. } => (centered.x, centered.y),
            _ => (centered.x / local.z, centered.y / local.z),
        };
        let column = (x / self.pixel_size[0] - (self.first_pixel[0] + self.shift[0])) / self.spacing[0];
        let row = (y / -self.pixel_size[1] - (self.first_pixel[1] + self.shift[1])) / self.spacing[1];
        let ray = self.ray_through([column, row], [float(simd, 0.0); 2], lens_offset);
        let distance = (point - ray.origin).dot(ray.direction);
        let pixels_per_area = 1.0 / self.pixel_area(ray.direction, distance).at_least(TINY);
        let is_seen = distance.simd_gt(0.0) & distance.simd_lt(self.t_max(ray.direction, all_lanes(simd)));
        Projected { column, row, ray, distance, pixels_per_area: pixels_per_area.only(is_seen) }
    }
}

/// Rounding grows with the length of a ray, and parallel rays see the same from anywhere before the objects.
fn nearest_origin(camera: &Camera, objects: Bounds) -> DVec3 {
    let forward = (camera.at - camera.from).normalize();
    let spare = (objects.center() - camera.from).dot(forward) - objects.size().length();
    let is_parallel = matches!(camera.projection, Projection::Orthographic { .. }) && camera.aperture == 0.0;
    if is_parallel && spare > 0.0 { camera.from + forward * spare } else { camera.from }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projecting_undoes_a_ray_and_tells_how_large_a_pixel_is() {
        let simd = test_simd();
        let settings = Settings { width: 400, height: 200, filter: Filter::Box, ..Settings::default() };
        let space = RenderSpace { origin: DVec3::ZERO, scale: 1.0 };
        let views = [
            (Projection::Perspective { fov: 70.0 }, 0.0),
            (Projection::Perspective { fov: 70.0 }, 1.5),
            (Projection::Orthographic { height: 3.0 }, 0.0),
            (Projection::Orthographic { height: 3.0 }, 1.5),
        ];
        for (projection, aperture) in views {
            let from = DVec3::new(1.0, 2.0, 0.5);
            let camera = Camera {
                projection,
                aperture,
                from,
                mirror: true,
                shift: [0.01, 0.02],
                near: 0.5,
                far: 9.0,
                ..Camera::default()
            };
            let camera = CompiledCamera::new(&camera, &settings, space, None);
            let lane = to_float(lane_numbers(simd));
            let (column, row) = (lane.fma(22.0, 30.0), lane.fma(-9.0, 170.0));
            let on_lens = [lane * 0.06, 0.9 - lane * 0.03];
            let ray = |dx: f32, dy: f32| {
                camera.generate_ray(column, row, [float(simd, 0.5 + dx), float(simd, 0.5 + dy), on_lens[0], on_lens[1]])
            };
            let point = ray(0.0, 0.0).at(float(simd, 4.0));
            let seen = camera.project(point, on_lens);
            let errors = [
                seen.column - column,
                seen.row - row,
                seen.distance - 4.0,
                (seen.ray.origin - ray(0.0, 0.0).origin).length(),
            ];
            assert!(errors.iter().all(|error| error.abs().simd_lt(1e-3).all_true()), "{projection:?}: {errors:?}");

            // The rays through the pixel's edges meet the plane through the point.
            let on_plane = |ray: Ray<_>| {
                ray.at((point - ray.origin).dot(seen.ray.direction) / ray.direction.dot(seen.ray.direction))
            };
            let [left, right, top, bottom] =
                [(-0.5, 0.0), (0.5, 0.0), (0.0, -0.5), (0.0, 0.5)].map(|(dx, dy)| on_plane(ray(dx, dy)));
            let pixels = (right - left).cross(bottom - top).length() * seen.pixels_per_area;
            assert!((pixels - 1.0).abs().simd_lt(2e-3).all_true(), "{projection:?}: {pixels:?}");
            let clipped = camera.project(ray(0.0, 0.0).at(float(simd, 40.0)), on_lens);
            assert!(clipped.pixels_per_area.simd_eq(0.0).all_true());
        }
    }
}
