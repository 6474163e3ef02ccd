//! Emission, alpha and media belong to a shape in pbrt and to a material in Burnish, so each combination is one.

use std::collections::HashMap;
use std::sync::Arc;

use burnish_core::scene::{Boundary, Finish, Input, Material, Texture};
use glam::DMat3;

use crate::pbrt::lights::{AreaLight, checked};
use crate::pbrt::materials::{Palette, plain, with_parts};
use crate::pbrt::outline::Placed;
use crate::pbrt::report::Result;
use crate::pbrt::shapes::{Geometry, area_vector};

#[derive(Clone)]
pub struct ShapeMaterial {
    pub material: Arc<Material>,
    /// Whether its look depends on a surface's (u, v).
    pub uses_uv: bool,
}

/// The bits of a factor, and the address of a texture. The palette keeps all that has an address here alive.
type InputKey = ([u32; 3], usize);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    material: usize,
    media: [usize; 2],
    /// `ReverseOrientation` turns a lamp against its normals, so it needs explicit sides.
    is_reversed_lamp: bool,
    glow: Option<(InputKey, bool)>,
    alpha: InputKey,
    displacement: Option<InputKey>,
}

pub struct ShapeMaterials<'a, 'p> {
    palette: &'p mut Palette<'a>,
    known: HashMap<Key, ShapeMaterial>,
    inside_out: HashMap<usize, Option<Arc<Material>>>,
}

impl<'a, 'p> ShapeMaterials<'a, 'p> {
    pub fn new(palette: &'p mut Palette<'a>) -> Self {
        Self { palette, known: HashMap::new(), inside_out: HashMap::new() }
    }

    /// There is none for a shape that nothing would notice.
    pub fn of_shape(&mut self, shape: &Placed<'a>, geometry: &Geometry) -> Result<Option<ShapeMaterial>> {
        let Placed { entity, surface, .. } = shape;
        let base = self.palette.material(surface.material)?;
        let [inside, outside] = [self.palette.medium(surface.media[0])?, self.palette.medium(surface.media[1])?];
        let media = if address(&inside) == address(&outside) { [0; 2] } else { [address(&inside), address(&outside)] };
        let mut alpha = self.palette.scalar(entity, "alpha")?.unwrap_or(1.0.into());
        alpha = plain(&alpha).map_or(alpha, |alpha| alpha.clamp(0.0, 1.0).into());
        let mut glow = surface.area_light.map(|index| self.glow(index, shape, geometry)).transpose()?;
        if glow.is_some() && base.opacity.is(0.0) {
            entity.warn("a shape whose material is an interface gives no light, as in pbrt");
            glow = None;
        }
        // In version 4, an area light with an alpha of 0 still shines.
        let phantom = glow.is_some() && alpha.is(0.0) && !entity.is_version_3();
        if (alpha.is(0.0) && !phantom) || (base.opacity.is(0.0) && base.media.is_none() && media == [0; 2]) {
            return Ok(None);
        }
        let displacement = self.palette.scalar(entity, "displacement")?;
        if displacement.is_some() {
            entity.unfaithful("a displaced mesh", "a bump map");
            entity.ignore(&["edgelength"]);
        }
        let is_reversed_lamp = surface.reversed && glow.is_some();
        let key = Key {
            material: Arc::as_ptr(&base).addr(),
            media,
            is_reversed_lamp,
            glow: glow.as_ref().map(|glow| (key(&glow.emission), glow.two_sided)),
            alpha: key(&alpha),
            displacement: displacement.as_ref().map(key),
        };
        let make = || {
            let mut material = Material::clone(&base);
            if let Some(AreaLight { emission, two_sided, .. }) = glow {
                material.emission = emission;
                material.two_sided = two_sided;
            }
            material.opacity = material.opacity.times(alpha);
            material.phantom = phantom;
            material.bump = displacement.unwrap_or(material.bump);
            material.media = (media != [0; 2]).then_some(Boundary { inside, outside }).or(material.media);
            material.explicit_sides = material.makes_solids() || is_reversed_lamp;
            ShapeMaterial { uses_uv: uses_uv(&material), material: Arc::new(material) }
        };
        Ok(Some(self.known.entry(key).or_insert_with(make).clone()))
    }

    fn glow(&mut self, index: usize, Placed { entity, .. }: &Placed, geometry: &Geometry) -> Result<AreaLight> {
        let mut glow = self.palette.glow(index)?;
        if glow.has_power {
            // As in pbrt, each piece has the whole power, and a quadric's area is that before its transform.
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = geometry.fit.unwrap_or(entity.transform).matrix3;
            let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
            let mesh = &geometry.mesh;
            let area = match geometry.is_sphere {
                true => 4.0 * std::f64::consts::PI * x.length_squared(),
                false => mesh.triangles.iter().map(|&face| (cofactors * area_vector(mesh, face)).length() / 2.0).sum(),
            };
            glow.emission.factor = checked(entity, glow.emission.factor * (geometry.pieces as f64 / area) as f32)?;
        }
        Ok(glow)
    }

    /// What makes the front of a surface look like the back of `material`, if anything does.
    pub fn inside_out(&mut self, material: &Arc<Material>) -> Option<Arc<Material>> {
        self.inside_out
            .entry(Arc::as_ptr(material).addr())
            .or_insert_with(|| inside_out(material).map(Arc::new))
            .clone()
    }
}

fn inside_out(material: &Material) -> Option<Material> {
    let finish = match material.finish.clone() {
        _ if material.emits() && !material.two_sided => return None,
        _ if material.normal.is_some() || !material.bump.is(0.0) => return None,
        Finish::Glass { color, ior, roughness } => Finish::Glass { color, ior: (1.0 / plain(&ior)?).into(), roughness },
        Finish::Mix { .. } | Finish::Principled(_) => return None,
        same_both_ways => same_both_ways,
    };
    let media =
        material.media.clone().map(|Boundary { inside, outside }| Boundary { inside: outside, outside: inside });
    Some(Material { finish, media, ..material.clone() })
}

fn uses_uv(material: &Material) -> bool {
    let by_uv = |part: &Texture| matches!(part, Texture::Image(_) | Texture::Squares(_));
    with_parts(material).any(|part| {
        let is_brushed = matches!(&part.finish, Finish::Principled(finish) if !finish.anisotropy.is(0.0));
        is_brushed
            || part.inputs().iter().filter_map(|input| input.texture.as_ref()).any(|texture| texture.parts().any(by_uv))
    })
}

fn address<T>(shared: &Option<Arc<T>>) -> usize {
    shared.as_ref().map_or(0, |shared| Arc::as_ptr(shared).addr())
}

fn key(input: &Input) -> InputKey {
    (input.factor.to_array().map(f32::to_bits), address(&input.texture))
}
