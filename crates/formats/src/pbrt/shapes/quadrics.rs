//! Surfaces that turn about z. Each is brought to a standard size, so that those of one shape share a mesh.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec2, DVec3};

use super::inline::add_grid;
use crate::mesh::Builder;
use crate::pbrt::entity::{Entity, NOT_NEGATIVE};
use crate::pbrt::report::Result;
use crate::pbrt::transform::is_invertible;

/// In a whole turn. The middle of each is 0.03% of the radius inside the true surface.
const SEGMENTS: f64 = 128.0;
/// Along a line that twists or a parabola.
const CURVED_ROWS: usize = 32;
/// Along a line that nears the axis, whose cells would otherwise shear a texture.
const TAPERED_ROWS: usize = 4;

/// What is turned, from v = 0 to v = 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Profile {
    /// Of the unit sphere, between two heights.
    Arc,
    /// Between two points.
    Line,
    /// z = r², between two heights.
    Parabola,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Quadric {
    profile: Profile,
    /// The bits of its two ends, and of the share of a turn that it makes.
    ends: [[u64; 3]; 2],
    turn: u64,
}

impl Quadric {
    /// With the transform that gives it its size. There is none if it has no area.
    pub fn read(entity: &Entity, kind: &str) -> Result<Option<(Self, DAffine3)>> {
        let radius = if kind == "hyperboloid" { 1.0 } else { entity.within("radius", 1.0, NOT_NEGATIVE)? };
        let heights = |low: f64, high: f64| {
            let (low, high) = (entity.number("zmin", low)?, entity.number("zmax", high)?);
            Ok((low.min(high), low.max(high)))
        };
        let placed = |height: f64, base: f64| {
            DAffine3::from_translation(DVec3::Z * base) * DAffine3::from_scale(DVec3::new(radius, radius, height))
        };
        let (profile, ends, fit) = match kind {
            "sphere" => {
                let (low, high) = heights(-radius, radius)?;
                (Profile::Arc, [low, high].map(|z| DVec3::Z * (z / radius).clamp(-1.0, 1.0)), placed(radius, 0.0))
            }
            "disk" => {
                let inner = (entity.within("innerradius", 0.0, NOT_NEGATIVE)? / radius).min(1.0);
                (Profile::Line, [DVec3::X, DVec3::X * inner], placed(radius, entity.number("height", 0.0)?))
            }
            "cylinder" => {
                let (low, high) = heights(-1.0, 1.0)?;
                (Profile::Line, [DVec3::X, DVec3::X + DVec3::Z], placed(high - low, low))
            }
            "cone" => (Profile::Line, [DVec3::X, DVec3::Z], placed(entity.number("height", 1.0)?, 0.0)),
            "paraboloid" => {
                let (low, high) = heights(0.0, 1.0)?;
                (Profile::Parabola, [DVec3::Z * (low / high).clamp(0.0, 1.0), DVec3::Z], placed(high, 0.0))
            }
            _ => {
                (Profile::Line, [entity.point("p1", DVec3::ZERO)?, entity.point("p2", DVec3::ONE)?], DAffine3::IDENTITY)
            }
        };
        let turn = (entity.number("phimax", 360.0)? / 360.0).clamp(0.0, 1.0);
        let quadric = Self { profile, ends: ends.map(|end| end.to_array().map(f64::to_bits)), turn: turn.to_bits() };
        Ok((turn > 0.0 && ends[0] != ends[1] && is_invertible(fit)).then_some((quadric, fit)))
    }

    fn ends(&self) -> [DVec3; 2] {
        self.ends.map(|end| end.map(f64::from_bits).into())
    }

    fn turn(&self) -> f64 {
        f64::from_bits(self.turn)
    }

    pub fn is_sphere(&self) -> bool {
        self.profile == Profile::Arc && self.ends().map(|end| end.z) == [-1.0, 1.0] && self.turn() == 1.0
    }

    fn cells(&self) -> [usize; 2] {
        let [start, end] = self.ends();
        let rows = match self.profile {
            Profile::Arc => ((libm::acos(start.z) - libm::acos(end.z)) / TAU * SEGMENTS).ceil() as usize,
            Profile::Line if start.truncate() == end.truncate() => 1,
            Profile::Line if start.truncate().perp_dot(end.truncate()) == 0.0 => TAPERED_ROWS,
            _ => CURVED_ROWS,
        };
        [(self.turn() * SEGMENTS).ceil() as usize, rows.max(1)]
    }

    pub fn triangles(&self) -> u64 {
        2 * self.cells().iter().product::<usize>() as u64
    }

    /// The point at u = 0, and the normal there.
    fn at(&self, v: f64) -> [DVec3; 2] {
        let [start, end] = self.ends();
        let between = start * (1.0 - v) + end * v;
        match self.profile {
            Profile::Arc => {
                let angle = libm::acos(start.z) * (1.0 - v) + libm::acos(end.z) * v;
                // The nearer pole gives a sine of exactly 0 there.
                [DVec3::new(libm::sin(angle.min(PI - angle)), 0.0, libm::cos(angle)); 2]
            }
            Profile::Line => {
                let off_axis = if between.truncate() == DVec2::ZERO { start + end } else { between };
                [between, DVec3::Z.cross(off_axis).cross(end - start)]
            }
            Profile::Parabola => [between.with_x(between.z.sqrt()), DVec3::new(2.0 * between.z.sqrt(), 0.0, -1.0)],
        }
    }

    pub fn tessellated(&self) -> Builder {
        let mut mesh = Builder::default();
        add_grid(&mut mesh, self.cells(), |mesh, uv| {
            // A whole turn ends on exactly the vertices that it starts from.
            let (sin, cos) = libm::sincos(TAU * (uv.x * self.turn()).fract());
            let [position, normal] = self
                .at(uv.y)
                .map(|point| DVec3::new(point.x * cos - point.y * sin, point.x * sin + point.y * cos, point.z));
            mesh.positions.push(position);
            mesh.normals.push(normal.normalize_or_zero().as_vec3().into());
            mesh.uvs.push(uv.as_vec2().into());
        });
        mesh
    }
}
