//! Turns a glTF material and its extensions into the core's.

use std::sync::Arc;

use burnish_core::color::Rgb;
use burnish_core::scene::{Boundary, Channel, Curve, Encoding, Finish, Input, Material, Medium, Principled, Texture};
use glam::DVec3;

use super::schema::{self, AlphaMode, Map, Slot, SpecularGlossiness};

const MOST_EMISSION: f32 = 1e18;
/// For an index of refraction, the slope of a normal map, a tint and a film's nanometres, whose squares must be finite.
const MOST_FACTOR: f32 = 1e6;

/// What a mesh's vertices add to a material.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paint {
    pub colors: bool,
    pub alphas: bool,
}

/// Gives a map's texture, or none if that would be 1 everywhere.
pub type Lookup<'a, 'b> = &'b mut dyn FnMut(&'a Map, Encoding, Channel) -> Option<Arc<Texture>>;

/// It looks up only the maps that can be seen, the normal map first, and the same ones whatever `lookup` answers.
pub fn convert<'a>(source: &'a schema::Material, paint: Paint, lookup: Lookup<'a, '_>) -> Material {
    let mut maps = Maps(lookup);
    let extensions = &source.extensions;
    let mut material = if extensions.unlit.is_some() {
        let (factor, map) = base_color(source);
        let color = maps.color(rgb(factor), map).times(painted(paint.colors, Texture::VertexColors));
        Material { unsampled: true, ..Material::light(color) }
    } else {
        lit(source, paint, &mut maps)
    };
    material.opacity = opacity(source, paint, &mut maps);
    material.two_sided = source.double_sided;
    // The camera may be inside a solid, and must then meet its surface on the way out.
    let is_solid = matches!(&material.finish, Finish::Principled(surface) if !surface.thin);
    material.culls_back = !source.double_sided && !is_solid;
    material
}

struct Maps<'a, 'b>(Lookup<'a, 'b>);

impl<'a> Maps<'a, '_> {
    fn input(&mut self, factor: Rgb, map: &'a Slot, encoding: Encoding, channel: Channel) -> Input {
        let texture = map.as_deref().filter(|_| factor != Rgb::ZERO).and_then(|map| (self.0)(map, encoding, channel));
        Input { factor, texture }
    }

    fn color(&mut self, factor: impl Into<Rgb>, map: &'a Slot) -> Input {
        self.input(factor.into().clamp(Rgb::ZERO, Rgb::ONE), map, Encoding::Srgb, Channel::Rgb)
    }

    /// From 0 to 1.
    fn share(&mut self, factor: f32, map: &'a Slot, channel: Channel) -> Input {
        self.input(Rgb::splat(factor.clamp(0.0, 1.0)), map, Encoding::Linear, channel)
    }

    /// The factor is its strength.
    fn normals(&mut self, map: &'a Slot) -> Input {
        let strength = map.as_ref().and_then(|map| map.scale).unwrap_or(1.0).clamp(-MOST_FACTOR, MOST_FACTOR);
        self.input(Rgb::splat(strength), map, Encoding::Linear, Channel::Rgb)
    }
}

fn rgb([red, green, blue, _]: [f32; 4]) -> Rgb {
    Rgb::new(red, green, blue)
}

fn painted(is_painted: bool, texture: Texture) -> Input {
    if is_painted { texture.into() } else { 1.0.into() }
}

fn between(first: f32, second: f32, amount: Input) -> Input {
    match amount.texture {
        None => (first + (second - first) * amount.factor).into(),
        Some(_) => Texture::Mix { first: first.into(), second: second.into(), amount }.into(),
    }
}

fn base_color(source: &schema::Material) -> ([f32; 4], &Slot) {
    let (factor, map) = match (&source.extensions.specular_glossiness, &source.pbr_metallic_roughness) {
        (Some(older), _) if source.extensions.unlit.is_none() => (older.diffuse_factor, &older.diffuse_texture),
        (_, usual) => (usual.base_color_factor, &usual.base_color_texture),
    };
    (factor.unwrap_or([1.0; 4]), map)
}

fn opacity<'a>(source: &'a schema::Material, paint: Paint, maps: &mut Maps<'a, '_>) -> Input {
    let ([.., factor], map) = base_color(source);
    let cutoff = source.alpha_cutoff.unwrap_or(0.5);
    let mut alpha = || maps.share(factor, map, Channel::Alpha).times(painted(paint.alphas, Texture::VertexAlpha));
    match source.alpha_mode {
        AlphaMode::Blend => alpha(),
        AlphaMode::Mask if cutoff > 0.0 => match alpha() {
            Input { factor, texture: None } => f32::from(factor.x >= cutoff).into(),
            varying => Texture::Curved(varying, Curve::Step(cutoff)).into(),
        },
        _ => 1.0.into(),
    }
}

fn lit<'a>(source: &'a schema::Material, paint: Paint, maps: &mut Maps<'a, '_>) -> Material {
    let normals = maps.normals(&source.normal_texture);
    let (factor, map) = base_color(source);
    let color = maps.color(rgb(factor), map).times(painted(paint.colors, Texture::VertexColors));
    let mut surface = match &source.extensions.specular_glossiness {
        Some(older) => specular_glossiness(older, maps),
        None => metallic_roughness(source, maps),
    };
    add_layers(&mut surface, &source.extensions, maps);
    let inside = absorption(&source.extensions.volume).filter(|_| !surface.thin);

    let mut emission = maps.color(source.emissive_factor, &source.emissive_texture);
    emission.factor *= source.extensions.emissive.emissive_strength.unwrap_or(1.0).clamp(0.0, MOST_EMISSION);
    Material {
        emission,
        normal: normals.texture,
        normal_strength: normals.factor.x,
        media: inside.map(|medium| Boundary { inside: Some(medium), outside: None }),
        ..Finish::Principled(Box::new(Principled { color, ..surface })).into()
    }
}

fn metallic_roughness<'a>(source: &'a schema::Material, maps: &mut Maps<'a, '_>) -> Principled {
    let base = &source.pbr_metallic_roughness;
    let schema::MaterialExtensions { ior, specular, transmission, diffuse_transmission: leaf, volume, .. } =
        &source.extensions;
    let tint = specular.specular_color_factor.map_or(Rgb::ONE, Rgb::from).clamp(Rgb::ZERO, Rgb::splat(MOST_FACTOR));
    let ior = ior.ior.unwrap_or(1.5).clamp(0.0, MOST_FACTOR);
    let diffuse_transmission =
        maps.share(leaf.diffuse_transmission_factor, &leaf.diffuse_transmission_texture, Channel::Alpha);
    let diffuse_transmission_color = if diffuse_transmission.is(0.0) {
        1.0.into()
    } else {
        maps.color(leaf.diffuse_transmission_color_factor.unwrap_or([1.0; 3]), &leaf.diffuse_transmission_color_texture)
    };
    let lets_light_in = transmission.transmission_factor > 0.0 || leaf.diffuse_transmission_factor > 0.0;
    Principled {
        metallic: maps.share(base.metallic_factor.unwrap_or(1.0), &base.metallic_roughness_texture, Channel::Blue),
        roughness: maps.share(base.roughness_factor.unwrap_or(1.0), &base.metallic_roughness_texture, Channel::Green),
        ior: ior.into(),
        specular: maps.share(specular.specular_factor.unwrap_or(1.0), &specular.specular_texture, Channel::Alpha),
        specular_color: maps.input(tint, &specular.specular_color_texture, Encoding::Srgb, Channel::Rgb),
        transmission: maps.share(transmission.transmission_factor, &transmission.transmission_texture, Channel::Red),
        // An index of 0 only says that the reflectance is the specular colour, and so cannot bend a ray.
        thin: volume.thickness_factor <= 0.0 || !lets_light_in || ior == 0.0,
        diffuse_transmission,
        diffuse_transmission_color,
        ..Principled::default()
    }
}

fn specular_glossiness<'a>(source: &'a SpecularGlossiness, maps: &mut Maps<'a, '_>) -> Principled {
    let map = &source.specular_glossiness_texture;
    Principled {
        ior: 0.0.into(),
        specular_color: maps.color(source.specular_factor.unwrap_or([1.0; 3]), map),
        roughness: between(1.0, 0.0, maps.share(source.glossiness_factor.unwrap_or(1.0), map, Channel::Alpha)),
        ..Principled::default()
    }
}

fn add_layers<'a>(surface: &mut Principled, extensions: &'a schema::MaterialExtensions, maps: &mut Maps<'a, '_>) {
    let schema::MaterialExtensions { clearcoat: coat, sheen, anisotropy: brushing, iridescence: film, .. } = extensions;
    surface.clearcoat = maps.share(coat.clearcoat_factor, &coat.clearcoat_texture, Channel::Red);
    if !surface.clearcoat.is(0.0) {
        surface.clearcoat_roughness =
            maps.share(coat.clearcoat_roughness_factor, &coat.clearcoat_roughness_texture, Channel::Green);
        surface.clearcoat_normal = Some(maps.normals(&coat.clearcoat_normal_texture));
    }
    surface.sheen = maps.color(sheen.sheen_color_factor, &sheen.sheen_color_texture);
    if !surface.sheen.is(0.0) {
        surface.sheen_roughness =
            maps.share(sheen.sheen_roughness_factor, &sheen.sheen_roughness_texture, Channel::Alpha);
    }
    surface.anisotropy = maps.share(brushing.anisotropy_strength, &brushing.anisotropy_texture, Channel::Blue);
    if !surface.anisotropy.is(0.0) {
        let degrees = (brushing.anisotropy_rotation % std::f64::consts::TAU).to_degrees() as f32;
        surface.anisotropy_rotation =
            match maps.input(Rgb::ONE, &brushing.anisotropy_texture, Encoding::Linear, Channel::Rgb) {
                Input { texture: None, .. } => degrees.into(),
                directions => Texture::Curved(directions, Curve::Angle(degrees)).into(),
            };
    }
    surface.iridescence = maps.share(film.iridescence_factor, &film.iridescence_texture, Channel::Red);
    if !surface.iridescence.is(0.0) {
        let nanometres = |own: Option<f32>, usual| own.unwrap_or(usual).clamp(0.0, MOST_FACTOR);
        surface.iridescence_ior = film.iridescence_ior.unwrap_or(1.3).clamp(1.0, MOST_FACTOR).into();
        surface.iridescence_thickness = between(
            nanometres(film.iridescence_thickness_minimum, 100.0),
            nanometres(film.iridescence_thickness_maximum, 400.0),
            maps.share(1.0, &film.iridescence_thickness_texture, Channel::Green),
        );
    }
}

/// White light turns into the attenuation colour over the attenuation distance.
fn absorption(volume: &schema::Volume) -> Option<Arc<Medium>> {
    const DARKEST: f64 = 1e-12;
    let distance = volume.attenuation_distance.filter(|&distance| distance > 0.0)?.max(1e-20);
    let color = DVec3::from(volume.attenuation_color?);
    let absorption = color.map(|share| libm::log(1.0 / share.clamp(DARKEST, 1.0)) / distance).as_vec3();
    (absorption != Rgb::ZERO).then(|| Arc::new(Medium { absorption, ..Medium::default() }))
}
