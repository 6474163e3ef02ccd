//! A hash of all in a scene that decides its picture, apart from the settings.
//!
//! Films store it, so it must stay the same from release to release: a field that is added to the description is fed
//! to the hash only when it is not at its default, and after a name. Every pattern here is exhaustive, so that a new
//! field cannot be forgotten.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use burnish_core::scene::*;
use glam::{Affine2, DAffine3, DVec3, Vec3};

pub fn of_scene(scene: &Scene) -> blake3::Hash {
    let Scene { settings: _, viewpoint, environment, objects, lights, medium } = scene;
    Digest::default().hash(|digest| {
        _ = digest.add(viewpoint).add(environment).add(objects).add(lights).unusual("medium", medium, &None)
    })
}

#[derive(Default)]
struct Digest {
    /// The hashes that are under way; the last one is fed.
    open: Vec<BufWriter<blake3::Hasher>>,
    /// By address, so that what is shared is read once.
    shared: HashMap<usize, blake3::Hash>,
    meshes: HashMap<*const Mesh, u64>,
}

impl Digest {
    fn hash(&mut self, feed: impl FnOnce(&mut Self)) -> blake3::Hash {
        self.open.push(BufWriter::with_capacity(1024, blake3::Hasher::new()));
        feed(self);
        self.open.pop().and_then(|hasher| hasher.into_inner().ok()).expect("it was just opened").finalize()
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.open.last_mut().and_then(|hasher| hasher.write_all(bytes).ok()).expect("a hash is under way");
        self
    }

    fn numbers<T: bytemuck::Pod>(&mut self, numbers: &[T]) -> &mut Self {
        self.add(&(numbers.len() as u64)).bytes(bytemuck::cast_slice(numbers))
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.numbers(name.as_bytes())
    }

    fn add(&mut self, part: &impl Part) -> &mut Self {
        part.feed(self);
        self
    }

    fn unusual<T: Part + PartialEq>(&mut self, name: &str, part: &T, usual: &T) -> &mut Self {
        if part == usual { self } else { self.name(name).add(part) }
    }
}

trait Part {
    fn feed(&self, digest: &mut Digest);
}

/// Implements [`Part`] for each type by an expression in the value and the digest.
macro_rules! parts {
    ($($($type:ty),+ => |$value:pat_param, $digest:ident| $feed:expr;)*) => {
        $($(impl Part for $type {
            fn feed(&self, $digest: &mut Digest) {
                let $value = self;
                $feed;
            }
        })+)*
    };
}

/// Implements [`Part`] for each struct by all of its fields. Those after the semicolon come with their defaults.
macro_rules! fields {
    ($($type:ident { $($field:ident),+ $(; $($later:ident = $usual:expr),+)? })*) => {
        parts! {
            $($type => |$type { $($field),+ $($(, $later)+)? }, digest| {
                digest$(.add($field))+$($(.unusual(stringify!($later), $later, &$usual))+)?
            };)*
        }
    };
}

impl<T: Part> Part for Option<T> {
    fn feed(&self, digest: &mut Digest) {
        digest.add(&self.is_some());
        self.iter().for_each(|part| part.feed(digest));
    }
}

impl<T: Part> Part for Vec<T> {
    fn feed(&self, digest: &mut Digest) {
        digest.add(&(self.len() as u64));
        self.iter().for_each(|part| part.feed(digest));
    }
}

impl<T: Part> Part for Arc<T> {
    fn feed(&self, digest: &mut Digest) {
        let address = Arc::as_ptr(self).addr();
        let hash = digest.shared.get(&address).copied().unwrap_or_else(|| digest.hash(|digest| T::feed(self, digest)));
        digest.shared.insert(address, hash);
        digest.bytes(hash.as_bytes());
    }
}

fields! {
    Camera {
        projection, from, at, up, aperture, focus;
        mirror = false, shift = [0.0; 2], pixel_aspect = 1.0, near = 0.0, far = f64::INFINITY
    }
    Sun { direction, irradiance, angle }
    Lamp { position, intensity, radius, spot; range = None }
    Spot { direction, inner, outer; smoothstep = false }
    Object { shape, transform, material }
    Input { factor, texture }
    Material {
        finish, emission, two_sided, opacity, normal, normal_strength, bump, bump_in_uv;
        culls_back = false, unsampled = false, phantom = false, media = None, priority = 0, explicit_sides = false
    }
    Boundary { inside, outside }
    Medium { absorption, scattering, anisotropy }
    Coated { base, ior, roughness, thickness }
    Principled {
        color, metallic, roughness, ior, specular, specular_color, transmission, thin, clearcoat, clearcoat_roughness,
        sheen, sheen_roughness, anisotropy, anisotropy_rotation;
        clearcoat_normal = None, iridescence = 0.0.into(), iridescence_ior = 1.3.into(),
        iridescence_thickness = 400.0.into(), diffuse_transmission = 0.0.into(), diffuse_transmission_color = 1.0.into()
    }
    ImageTexture { image, encoding, channel, wrap, transform, nearest }
}

parts! {
    i32, u32, u64, f32, f64 => |number, digest| digest.bytes(&number.to_le_bytes());
    bool => |&flag, digest| digest.bytes(&[flag.into()]);
    Vec3, DVec3 => |vector, digest| digest.add(&vector.x).add(&vector.y).add(&vector.z);
    Affine2, DAffine3 => |transform, digest| digest.numbers(&transform.to_cols_array());
    Lobe, Encoding, Channel => |choice, digest| digest.name(choice.name());
    [f32; 2], [f32; 4], [f64; 2] => |numbers, digest| digest.bytes(bytemuck::cast_slice(numbers));
    [Wrap; 2] => |[u, v], digest| digest.name(u.name()).name(v.name());
    Viewpoint => |viewpoint, digest| match viewpoint {
        Viewpoint::Camera(camera) => digest.name("camera").add(camera),
        Viewpoint::Framing { side } => digest.name("framing").add(side),
    };
    Projection => |projection, digest| match projection {
        Projection::Perspective { fov } => digest.name("perspective").add(fov),
        Projection::Orthographic { height } => digest.name("orthographic").add(height),
        Projection::Panorama => digest.name("panorama"),
    };
    Environment => |environment, digest| match environment {
        Environment::Constant(color) => digest.name("constant").add(color),
        Environment::Gradient { bottom, top } => digest.name("gradient").add(bottom).add(top),
        Environment::Image { image, strength, rotate } => digest.name("image").add(image).add(strength).add(rotate),
    };
    Light => |light, digest| match light {
        Light::Sun(sun) => digest.name("sun").add(sun),
        Light::Lamp(lamp) => digest.name("lamp").add(lamp),
    };
    Shape => |shape, digest| match shape {
        Shape::Sphere { center, radius } => digest.name("sphere").add(center).add(radius),
        Shape::Quad { corner, u, v } => digest.name("quad").add(corner).add(u).add(v),
        Shape::Box { min, max } => digest.name("box").add(min).add(max),
        Shape::Mesh { mesh, smooth } => {
            // A shared mesh is traced as an instance, and so is rounded differently from a copy.
            let next = digest.meshes.len() as u64;
            let number = *digest.meshes.entry(Arc::as_ptr(mesh)).or_insert(next);
            digest.name("mesh").add(&number).add(mesh).add(smooth)
        }
    };
    Mesh => |mesh, digest| {
        let Mesh {
            origin, positions, normals, uvs, colors, alphas, more_uvs: [second_uvs, third_uvs], tangents, triangles,
            materials, triangle_materials,
        } = mesh;
        digest.add(origin).numbers(positions).numbers(normals).numbers(uvs).numbers(colors).numbers(triangles);
        digest.add(materials).numbers(triangle_materials).unusual("alphas", alphas, &vec![]);
        digest.unusual("second_uvs", second_uvs, &vec![]).unusual("third_uvs", third_uvs, &vec![]);
        digest.unusual("tangents", tangents, &vec![])
    };
    Finish => |finish, digest| match finish {
        Finish::Diffuse { color, lobe } => digest.name("diffuse").add(color).add(lobe),
        Finish::Metal { color, fuzz } => digest.name("metal").add(color).add(fuzz),
        Finish::ScaledMetal { color, fuzz, scales } => digest.name("scaled_metal").add(color).add(fuzz).add(scales),
        Finish::Glass { color, ior, roughness } => digest.name("glass").add(color).add(ior).add(roughness),
        Finish::Conductor { reflectance, roughness } => digest.name("conductor").add(reflectance).add(roughness),
        Finish::Principled(principled) => digest.name("principled").add(&**principled),
        Finish::Coated(coated) => digest.name("coated").add(&**coated),
        Finish::ThinGlass { ior } => digest.name("thin_glass").add(ior),
        Finish::Translucent { color, transmittance } => digest.name("translucent").add(color).add(transmittance),
        Finish::Mix { first, second, amount } => digest.name("mix").add(first).add(second).add(amount),
        Finish::Light => digest.name("light"),
    };
    CoatedBase => |base, digest| match base {
        CoatedBase::Diffuse(color) => digest.name("diffuse").add(color),
        CoatedBase::Conductor { reflectance, roughness } => digest.name("conductor").add(reflectance).add(roughness),
    };
    Reflectance => |reflectance, digest| match reflectance {
        Reflectance::Color(color) => digest.name("color").add(color),
        Reflectance::Index { eta, k } => digest.name("index").add(eta).add(k),
    };
    Texture => |texture, digest| match texture {
        Texture::Image(image) => digest.name("image").add(image),
        Texture::Checker { even, odd, size } => digest.name("checker").add(even).add(odd).add(size),
        Texture::Noise { low, high, size, octaves } => digest.name("noise").add(low).add(high).add(size).add(octaves),
        Texture::VertexColors => digest.name("vertex_colors"),
        Texture::VertexAlpha => digest.name("vertex_alpha"),
        Texture::Squares(transform) => digest.name("squares").add(transform),
        Texture::Cubes(transform) => digest.name("cubes").add(transform),
        Texture::Mix { first, second, amount } => digest.name("mix").add(first).add(second).add(amount),
        Texture::Curved(input, curve) => digest.name("curved").add(input).add(curve),
        Texture::Mapped(input, mapping) => digest.name("mapped").add(input).add(mapping),
    };
    Curve => |curve, digest| match curve {
        Curve::Step(edge) => digest.name("step").add(edge),
        Curve::Power(exponent) => digest.name("power").add(exponent),
        Curve::Angle(offset) => digest.name("angle").add(offset),
    };
    Mapping => |mapping, digest| match mapping {
        &Mapping::MoreUvs(set) => digest.name("more_uvs").add(&(set as u32)),
        Mapping::Planar(transform) => digest.name("planar").add(transform),
        Mapping::Spherical(transform) => digest.name("spherical").add(transform),
        Mapping::Cylindrical(transform) => digest.name("cylindrical").add(transform),
    };
    Image => |Image { width, height, channels, pixels }, digest| {
        digest.add(width).add(height).add(&(*channels as u32));
        match pixels {
            Pixels::U8(values) => digest.name("u8").numbers(values),
            Pixels::U16(values) => digest.name("u16").numbers(values),
            Pixels::F16(values) => digest.name("f16").numbers(values),
            Pixels::F32(values) => digest.name("f32").numbers(values),
            Pixels::Rgbe(values) => digest.name("rgbe").numbers(values),
            Pixels::Udim(tiles) => {
                let start = digest.name("udim").add(&(tiles.len() as u32));
                tiles.iter().fold(start, |digest, (&number, tile)| digest.add(&u32::from(number)).add(tile))
            }
        }
    };
}
