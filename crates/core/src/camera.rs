//! Turns places on the picture into rays, and finds a camera for a scene that has none.

use glam::DVec3;

use crate::geometry::{Bounds, Space};
use crate::light::FAR;
use crate::sampling::{PixelFilter, warp};
use crate::scene::{Camera, Filter, Projection, Scene, Settings, Viewpoint};
use crate::shape::Ray;
use crate::simd::math::sin_cos_turns;
use crate::simd::*;

const FRAMING_FOV: f64 = 30.0;
/// The share of the picture's height or width that the objects' box may fill.
const FRAMING_FILL: f64 = 0.92;
/// An object that is this much larger than all smaller ones together is a ground or a backdrop, and is not framed.
const BACKDROP: f64 = 20.0;
/// In render space. Nothing is so far away, and its square is finite.
const MOST_NEAR: f64 = 1e17;

/// A camera in render space.
pub struct Lens {
    projection: Projection,
    pub origin: glam::Vec3,
    /// How far in front of the camera the rays start, in scene units.
    advance: f32,
    /// The depth from `origin` to the near plane, and that from there to the far one.
    near: f32,
    clipped_depth: Option<f32>,
    units_per_length: f32,
    /// Right, up and forward.
    axes: [[f32; 3]; 3],
    /// The centre of the first pixel, from the centre of the frame.
    first_pixel: [f32; 2],
    /// Of the frame from the axis, in pixels.
    shift: [f32; 2],
    /// How many pixels apart the columns and the rows are.
    spacing: [f32; 2],
    /// The size of a pixel: at a distance of 1, in render space, or in turns.
    pixel_size: [f32; 2],
    radius: f32,
    focus: f32,
    pub filter: PixelFilter,
}

impl Lens {
    pub fn new(camera: &Camera, settings: &Settings, space: Space, objects: Option<Bounds>) -> Self {
        let (width, height) = (f64::from(settings.width), f64::from(settings.height));
        let pixel_size = match camera.projection {
            Projection::Perspective { fov } => [2.0 * half_height(fov) / height; 2],
            Projection::Orthographic { height: span } => [span * space.scale / height; 2],
            Projection::Panorama => [1.0 / width, 0.5 / height],
        };
        let [right, up, forward] = axes(camera.at - camera.from, camera.up);
        let origin = objects.map_or(camera.from, |objects| nearest_origin(camera, objects));
        let skipped = origin.distance(camera.from);
        let advance = skipped.max(camera.near);
        Self {
            projection: camera.projection,
            origin: space.point(origin).as_vec3(),
            advance: advance as f32,
            near: ((advance - skipped) * space.scale).min(MOST_NEAR) as f32,
            clipped_depth: Some(((camera.far - advance).max(0.0) * space.scale) as f32).filter(|&depth| depth < FAR),
            units_per_length: (1.0 / space.scale) as f32,
            axes: [if camera.mirror { -right } else { right }, up, forward].map(|axis| axis.as_vec3().into()),
            shift: [camera.shift[0] / camera.pixel_aspect, -camera.shift[1]].map(|share| (share * height) as f32),
            first_pixel: [width, height].map(|size| (0.5 - size / 2.0) as f32),
            spacing: [1.0; 2],
            pixel_size: [pixel_size[0] * camera.pixel_aspect, pixel_size[1]].map(|size| size as f32),
            radius: (camera.aperture / 2.0 * space.scale) as f32,
            focus: (camera.focus.unwrap_or(camera.from.distance(camera.at)) * space.scale) as f32,
            filter: PixelFilter::new(settings.filter, settings.filter_radius),
        }
    }

    /// A lens for `side` × `side` pixels of the same size, spread evenly over the picture.
    pub fn sparse(&self, side: u32) -> Self {
        let spacing = self.first_pixel.map(|first| (1.0 - 2.0 * first) / side as f32);
        let first_pixel = spacing.map(|step| step * (0.5 - side as f32 / 2.0));
        Self { spacing, first_pixel, filter: PixelFilter::new(Filter::Box, None), ..*self }
    }

    #[inline(always)]
    pub fn has_aperture(&self) -> bool {
        self.radius > 0.0
    }

    /// `point` chooses the place within the pixel's filter, and then that on the lens.
    #[inline(always)]
    pub fn ray<S: Simd>(&self, column: Float<S>, row: Float<S>, point: [Float<S>; 4]) -> Ray<S> {
        let on_lens = if self.has_aperture() { Some(warp::disc(point[2], point[3])) } else { None };
        self.through([column, row], [self.filter.sample(point[0]), self.filter.sample(point[1])], on_lens)
    }

    /// Through the centres of the lens and of the pixel.
    #[inline(always)]
    pub fn central_ray<S: Simd>(&self, column: Float<S>, row: Float<S>) -> Ray<S> {
        self.through([column, row], [float(row.simd, 0.0); 2], None)
    }

    /// In scene units, along the camera's axis. A panorama has none, so there it is along the ray.
    #[inline(always)]
    pub fn depth<S: Simd>(&self, direction: Vec3<S>, distance: Float<S>) -> Float<S> {
        (distance * self.depth_per_length(direction)).fma(self.units_per_length, self.advance)
    }

    /// How far rays go: those of `from_camera` end at the far plane.
    #[inline(always)]
    pub fn reach<S: Simd>(&self, direction: Vec3<S>, from_camera: Mask<S>) -> Float<S> {
        match self.clipped_depth {
            Some(depth) => (depth / self.depth_per_length(direction)).at_most(FAR).only_or(from_camera, FAR),
            None => float(direction.simd, FAR),
        }
    }

    #[inline(always)]
    fn depth_per_length<S: Simd>(&self, direction: Vec3<S>) -> Float<S> {
        match self.projection {
            Projection::Panorama => float(direction.simd, 1.0),
            _ => direction.dot(Vec3::splat(direction.simd, self.axes[2])),
        }
    }

    #[inline(always)]
    fn through<S: Simd>(
        &self,
        [column, row]: [Float<S>; 2],
        aside: [Float<S>; 2],
        on_lens: Option<(Float<S>, Float<S>)>,
    ) -> Ray<S> {
        let simd = column.simd;
        let (zero, one) = (float(simd, 0.0), float(simd, 1.0));
        let x = (column.fma(self.spacing[0], self.first_pixel[0] + self.shift[0]) + aside[0]) * self.pixel_size[0];
        let y = (row.fma(self.spacing[1], self.first_pixel[1] + self.shift[1]) + aside[1]) * -self.pixel_size[1];
        let (mut start, mut direction) = match self.projection {
            Projection::Perspective { .. } => (Vec3::zero(simd), Vec3::new(x, y, one)),
            Projection::Orthographic { .. } => (Vec3::new(x, y, zero), Vec3::new(zero, zero, one)),
            Projection::Panorama => {
                let ((side, ahead), (rise, ring)) = (sin_cos_turns(x), sin_cos_turns(y));
                (Vec3::zero(simd), Vec3::new(side * ring, rise, ahead * ring))
            }
        };
        if let Some((u, v)) = on_lens {
            let mut offset = Vec3::new(u * self.radius, v * self.radius, zero);
            if self.projection == Projection::Panorama {
                offset = Basis::around(direction).to_outer(offset);
            }
            (start, direction) = (start + offset, offset.fma(float(simd, -1.0 / self.focus), direction));
        }
        if self.near > 0.0 {
            start = direction.fma(float(simd, self.near), start);
        }
        let [right, up, forward] = self.axes;
        let axes = Basis { x: Vec3::splat(simd, right), y: Vec3::splat(simd, up), z: Vec3::splat(simd, forward) };
        Ray {
            origin: axes.to_outer(start) + Vec3::splat(simd, self.origin.to_array()),
            direction: axes.to_outer(direction).normalize(),
        }
    }
}

/// Rounding grows with the length of a ray, and parallel rays see the same from anywhere before the objects.
fn nearest_origin(camera: &Camera, objects: Bounds) -> DVec3 {
    let forward = (camera.at - camera.from).normalize();
    let spare = (objects.center() - camera.from).dot(forward) - objects.size().length();
    let is_parallel = matches!(camera.projection, Projection::Orthographic { .. }) && camera.aperture == 0.0;
    if is_parallel && spare > 0.0 { camera.from + forward * spare } else { camera.from }
}

fn half_height(fov: f64) -> f64 {
    libm::tan(fov.to_radians() / 2.0)
}

/// Right, up and forward.
fn axes(view: DVec3, up: DVec3) -> [DVec3; 3] {
    let forward = view.normalize();
    let sideways = [up.normalize_or_zero(), DVec3::NEG_Z, DVec3::Y].map(|up| forward.cross(up));
    let right = sideways.into_iter().find(|right| right.length() > 1e-9).unwrap_or(DVec3::X).normalize();
    [right, right.cross(forward), forward]
}

/// Roughly how a camera sees a box.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// The point of the box that is nearest to the camera.
    pub nearest: DVec3,
    /// The picture's height there, in scene units.
    pub frame_height: f64,
}

/// `None` if the box is surely out of view. `aspect` is the picture's width over its height.
pub fn sighting(camera: &Camera, aspect: f64, bounds: Bounds) -> Option<Sighting> {
    let frame_height = |distance: f64| match camera.projection {
        Projection::Perspective { fov } => 2.0 * half_height(fov) * distance,
        Projection::Orthographic { height } => height,
        Projection::Panorama => std::f64::consts::PI * distance,
    };
    let forward = (camera.at - camera.from).normalize();
    let offset = bounds.center() - camera.from;
    let radius = bounds.size().length() / 2.0;
    let farthest = offset.dot(forward) + radius;
    let half_diagonal = libm::hypot(aspect * camera.pixel_aspect, 1.0) / 2.0;
    let spread = frame_height(farthest) * (half_diagonal + libm::hypot(camera.shift[0], camera.shift[1]));
    let in_cone = farthest > 0.0 && offset.reject_from_normalized(forward).length() <= spread + radius;
    let nearest = camera.from.clamp(bounds.min, bounds.max);
    (in_cone || camera.projection == Projection::Panorama)
        .then(|| Sighting { nearest, frame_height: frame_height(nearest.distance(camera.from)) })
}

/// The scene's own camera, or one that frames its `objects`.
pub fn resolve(scene: &Scene, objects: &[Bounds]) -> Camera {
    match scene.viewpoint {
        Viewpoint::Camera(ref camera) => camera.clone(),
        Viewpoint::Framing { side } => framing(objects, side, &scene.settings),
    }
}

fn framing(objects: &[Bounds], side: DVec3, settings: &Settings) -> Camera {
    let mut by_size: Vec<Bounds> = objects.iter().copied().filter(|bounds| bounds.size() != DVec3::ZERO).collect();
    by_size.sort_by(|a, b| a.size().length().total_cmp(&b.size().length()));
    // Only the largest few can be backdrops: a speck among ordinary objects must not become the subject.
    let ordinary = (by_size.len().saturating_sub(6)).max(by_size.len().div_ceil(2));
    let Some(mut subject) = by_size[..ordinary].iter().copied().reduce(Bounds::union) else { return Camera::default() };
    for &next in &by_size[ordinary..] {
        if next.size().length() < BACKDROP * subject.size().length() {
            subject = subject.union(next);
        }
    }
    let [right, up, forward] = axes(-side, DVec3::Y);
    let slope_up = half_height(FRAMING_FOV) * FRAMING_FILL;
    let slope_right = slope_up * f64::from(settings.width) / f64::from(settings.height);
    // The corner that is farthest out towards an edge, counting what its nearness adds, decides the distance.
    let edges = [right / slope_right, -right / slope_right, up / slope_up, -up / slope_up];
    let distance = edges.map(|edge| (edge - forward).abs().dot(subject.size() / 2.0)).into_iter().fold(0.0, f64::max);
    let (at, projection) = (subject.center(), Projection::Perspective { fov: FRAMING_FOV });
    Camera { projection, from: at - forward * distance, at, ..Camera::default() }
}
