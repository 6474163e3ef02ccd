//! Small scenes that follow from a seed, and between them use every feature. A new feature joins them here.

use std::sync::Arc;

use crate::blocks::{FORMS, glass, ink};
use burnish_core::color::Rgb;
use burnish_core::scene::*;
use glam::{Affine2, DAffine3, DQuat, DVec3, Vec2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const SIZE: (u32, u32) = (8, 8);

pub fn random_scene(seed: u64) -> Scene {
    Dice(Xoshiro256PlusPlus::seed_from_u64(seed)).scene()
}

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn below(&mut self, count: u32) -> u32 {
        self.0.random_range(0..count)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    fn share(&mut self) -> f32 {
        self.0.random()
    }

    fn named<T: Named>(&mut self) -> T {
        T::NAMES[self.below(T::NAMES.len() as u32) as usize].1
    }

    fn point(&mut self, reach: f64) -> DVec3 {
        DVec3::from([(); 3].map(|()| self.between(-reach, reach)))
    }

    fn color(&mut self) -> Rgb {
        Rgb::from([(); 3].map(|()| self.share()))
    }

    fn list<T>(&mut self, count: u32, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| item(self)).collect()
    }

    /// Empty half of the time.
    fn optional_list<T>(&mut self, count: u32, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        if self.one_in(2) { Vec::new() } else { self.list(count, item) }
    }

    fn transform(&mut self) -> DAffine3 {
        let scale = if self.one_in(3) { DVec3::new(-1.3, 0.7, 1.0) } else { DVec3::ONE };
        DAffine3::from_scale_rotation_translation(scale, DQuat::from_scaled_axis(self.point(2.0)), self.point(1.2))
    }

    fn image(&mut self) -> Arc<Image> {
        let (width, height) = (1 + self.below(9), 1 + self.below(6));
        let channels = 1 + self.below(4);
        let count = width * height * channels;
        let (pixels, channels) = match self.below(5) {
            0 => (Pixels::U8(self.list(count, |dice| dice.0.random())), channels),
            1 => (Pixels::U16(self.list(count, |dice| dice.0.random())), channels),
            2 => (Pixels::F16(self.list(count, |dice| 0x3000 + dice.below(0xc00) as u16)), channels),
            3 => (Pixels::F32(self.list(count, Self::share)), channels),
            _ => (Pixels::Rgbe(self.list(width * height, |dice| [dice.0.random(), 200, 90, 128])), 3),
        };
        Arc::new(Image { width, height, channels: channels as usize, pixels })
    }

    fn texture(&mut self) -> Texture {
        let skew = Affine2::from_scale_angle_translation(Vec2::new(3.0, 2.0), 0.0, Vec2::splat(self.share()));
        match self.below(14) {
            0 => Texture::Checker { even: self.color(), odd: self.color(), size: 0.3 },
            1 => Texture::Noise { low: self.color(), high: self.color(), size: 0.4, octaves: 1 + self.below(3) },
            2 => Texture::VertexColors,
            3 => Texture::VertexAlpha,
            4 => Texture::Squares(skew),
            5 => Texture::Cubes(self.transform()),
            6 => Texture::Mix { first: self.input(), second: self.input(), amount: self.texture().into() },
            7 => {
                let curve = [Curve::Step(0.4), Curve::Power(2.2), Curve::Angle(0.0)][self.below(3) as usize];
                let texture = Texture::Curved(self.texture().into(), curve);
                // An angle is no share, so it only serves to choose one.
                Texture::Curved(texture.into(), Curve::Step(0.3))
            }
            8 | 9 => {
                let transform = self.transform();
                let mappings = [
                    Mapping::MoreUvs(0),
                    Mapping::MoreUvs(1),
                    Mapping::Planar(transform),
                    Mapping::Spherical(transform),
                    Mapping::Cylindrical(transform),
                ];
                Texture::Mapped(self.image_texture(skew).into(), mappings[self.below(5) as usize])
            }
            _ => self.image_texture(skew),
        }
    }

    fn image_texture(&mut self, transform: Affine2) -> Texture {
        let tiles = |dice: &mut Self| [1001, 1002, 1012].map(|number| (number, dice.image())).into();
        let image = if self.one_in(5) { Arc::new(Image::udim(tiles(self))) } else { self.image() };
        Texture::Image(ImageTexture {
            channel: self.named(),
            wrap: [self.named(), self.named()],
            transform,
            nearest: self.one_in(4),
            ..ImageTexture::new(image, self.named())
        })
    }

    /// A colour, which may be textured.
    fn input(&mut self) -> Input {
        Input { factor: self.color(), texture: self.one_in(4).then(|| Arc::new(self.texture())) }
    }

    /// Often just 0, which most code treats apart.
    fn amount(&mut self) -> Input {
        if self.one_in(2) { 0.0.into() } else { self.input() }
    }

    fn ior(&mut self) -> Input {
        (self.between(0.7, 2.2) as f32).into()
    }

    fn reflectance(&mut self) -> Reflectance {
        if self.one_in(2) {
            Reflectance::Color(self.input())
        } else {
            Reflectance::Index { eta: self.input(), k: 3.0.into() }
        }
    }

    fn principled(&mut self) -> Principled {
        Principled {
            color: self.input(),
            metallic: self.amount(),
            roughness: self.amount(),
            ior: self.ior(),
            specular: if self.one_in(2) { 1.0.into() } else { self.input() },
            specular_color: if self.one_in(2) { 1.0.into() } else { self.input() },
            transmission: self.amount(),
            thin: self.one_in(2),
            diffuse_transmission: self.amount(),
            diffuse_transmission_color: self.input(),
            clearcoat: self.amount(),
            clearcoat_roughness: self.amount(),
            sheen: self.amount(),
            sheen_roughness: self.amount(),
            anisotropy: self.amount(),
            anisotropy_rotation: (self.between(0.0, 360.0) as f32).into(),
            clearcoat_normal: self.one_in(2).then(|| self.input()),
            iridescence: self.amount(),
            iridescence_ior: 1.8.into(),
            iridescence_thickness: self.input().times(900.0.into()),
        }
    }

    fn finish(&mut self, mixes: u32) -> Finish {
        match self.below(14) {
            0 => Finish::Diffuse { color: self.input(), lobe: self.named() },
            1 => Finish::Metal { color: self.input(), fuzz: self.amount() },
            2 => Finish::ScaledMetal { color: self.input(), fuzz: self.amount(), scales: 7.0.into() },
            3 | 4 => Finish::Glass { color: self.input(), ior: self.ior(), roughness: self.amount() },
            5 => Finish::Conductor { reflectance: self.reflectance(), roughness: self.amount() },
            6 => {
                let base = match self.one_in(2) {
                    true => CoatedBase::Diffuse(self.input()),
                    false => CoatedBase::Conductor { reflectance: self.reflectance(), roughness: self.amount() },
                };
                Finish::Coated(Box::new(Coated {
                    base,
                    ior: 1.6.into(),
                    roughness: self.amount(),
                    thickness: self.amount(),
                }))
            }
            7 => match self.below(2) {
                0 => Finish::ThinGlass { ior: 1.5.into() },
                _ => Finish::Translucent { color: self.input(), transmittance: self.input() },
            },
            8 if mixes > 0 => {
                let [first, second] = [(); 2].map(|()| Arc::new(self.material(mixes - 1)));
                Finish::Mix { first, second, amount: self.input() }
            }
            9 => Finish::Light,
            _ => Finish::Principled(Box::new(self.principled())),
        }
    }

    fn medium(&mut self) -> Arc<Medium> {
        let scattering = if self.one_in(3) { Rgb::ZERO } else { self.color() * 2.0 };
        Arc::new(Medium { absorption: self.color(), scattering, anisotropy: self.share() - 0.4 })
    }

    fn material(&mut self, mixes: u32) -> Material {
        let media = self.one_in(9).then(|| Boundary { inside: Some(self.medium()), outside: None });
        if media.is_some() && self.one_in(2) {
            return Material::interface(media);
        }
        let phantom = self.one_in(40);
        Material {
            finish: self.finish(mixes),
            emission: if self.one_in(4) { self.input().times(6.0.into()) } else { 0.0.into() },
            two_sided: self.one_in(3),
            opacity: if phantom {
                0.0.into()
            } else if self.one_in(8) {
                self.input()
            } else {
                1.0.into()
            },
            normal: self.one_in(6).then(|| Arc::new(self.texture())),
            normal_strength: 0.7,
            bump: if self.one_in(6) { Input::from(self.texture()).times(0.03.into()) } else { 0.0.into() },
            bump_in_uv: self.one_in(2),
            culls_back: self.one_in(5),
            unsampled: self.one_in(6),
            phantom,
            media,
            priority: self.below(2) as i32,
            explicit_sides: self.one_in(6),
        }
    }

    fn mesh(&mut self) -> Arc<Mesh> {
        let vertices = 6 + self.below(30);
        let faces = 3 + self.below(40);
        let vector = |dice: &mut Self| dice.point(0.8).as_vec3().to_array();
        let pair = |dice: &mut Self| [dice.share(), dice.share()];
        let materials = self.list(3, |dice| Arc::new(dice.material(1)));
        Arc::new(Mesh {
            origin: self.point(0.2),
            positions: self.list(vertices, vector),
            normals: self.optional_list(vertices, vector),
            uvs: self.optional_list(vertices, pair),
            colors: self.optional_list(vertices, |dice| dice.color().into()),
            alphas: self.optional_list(vertices, Self::share),
            more_uvs: [self.optional_list(vertices, pair), self.optional_list(vertices, pair)],
            tangents: self.optional_list(vertices, |dice| dice.point(1.0).extend(1.0).as_vec4().into()),
            triangles: self.list(faces, |dice| [(); 3].map(|()| dice.below(vertices))),
            triangle_materials: self.optional_list(faces, |dice| dice.below(3)),
            materials,
        })
    }

    fn object(&mut self, shared: &Arc<Mesh>) -> Object {
        let smooth = [None, Some(true), Some(false)][self.below(3) as usize];
        let shape = match self.below(6) {
            0 | 1 => Shape::Sphere { center: DVec3::ZERO, radius: self.between(0.2, 0.8) },
            2 => Shape::Quad { corner: self.point(0.5), u: self.point(1.5), v: self.point(1.5) },
            3 => Shape::Box { min: -self.point(0.7).abs(), max: self.point(0.7).abs() },
            4 => Shape::Mesh { mesh: self.mesh(), smooth },
            _ => Shape::Mesh { mesh: shared.clone(), smooth },
        };
        let keeps_its_own = matches!(shape, Shape::Mesh { .. }) && self.one_in(2);
        Object { shape, transform: self.transform(), material: (!keeps_its_own).then(|| Arc::new(self.material(2))) }
    }

    /// Blocks on a grid, so that they touch, overlap and nest.
    fn blocks(&mut self) -> Vec<Object> {
        let transform = self.transform();
        let blocks = self.list(5, |dice| {
            let min = (dice.point(1.0) * 2.0).round() / 2.0 - 0.5;
            let solid = Material {
                media: ink(dice.color()).filter(|_| dice.one_in(3)),
                ..glass([1.0, 1.3, 1.3, 1.6][dice.below(4) as usize])
            };
            let material = if dice.one_in(3) { dice.material(1) } else { solid };
            FORMS[dice.below(3) as usize].block(min, min + 0.5 * f64::from(1 + dice.below(2)), material)
        });
        blocks.into_iter().flatten().map(|block| Object { transform: transform * block.transform, ..block }).collect()
    }

    /// More clear sheets than a ray passes one at a time.
    fn stack(&mut self) -> Vec<Object> {
        let material = Material { opacity: 0.03.into(), ..Material::diffuse(self.input()) };
        let sheet = |index: u32| {
            let corner = DVec3::new(-1.0, -1.0, 2.0 + f64::from(index / 2) * 0.01);
            Object::new(Shape::Quad { corner, u: DVec3::X * 1.5, v: DVec3::Y * 2.0 }, material.clone())
        };
        (0..70).map(sheet).collect()
    }

    fn light(&mut self) -> Light {
        let size = if self.one_in(2) { 0.0 } else { self.between(0.05, 0.3) };
        if self.one_in(3) {
            return Light::Sun(Sun { direction: self.point(1.0), irradiance: self.color(), angle: size * 100.0 });
        }
        let position = self.point(2.5);
        let spot = Spot { direction: -position, inner: 20.0, outer: 50.0, smoothstep: self.one_in(2) };
        let spot = self.one_in(2).then_some(spot);
        Light::Lamp(Lamp {
            position,
            intensity: self.color() * 4.0,
            radius: size,
            spot,
            range: self.one_in(3).then_some(4.0),
        })
    }

    fn environment(&mut self) -> Environment {
        match self.below(5) {
            0 => Environment::Constant(self.color()),
            1 => Environment::default(),
            2 => Environment::Image { image: self.image(), strength: 1.5, rotate: self.between(0.0, 360.0) },
            _ => {
                // A bright patch in a corner, whose density is zero for most directions.
                let pixels = (0..32 * 16).map(|index| if index % 32 < 3 && index < 96 { 40.0 } else { 0.3 }).collect();
                let image = Arc::new(Image { width: 32, height: 16, channels: 1, pixels: Pixels::F32(pixels) });
                Environment::Image { image, strength: 1.0, rotate: 0.0 }
            }
        }
    }

    fn camera(&mut self) -> Camera {
        let projections =
            [Projection::Perspective { fov: 40.0 }, Projection::Orthographic { height: 3.0 }, Projection::Panorama];
        let projection = projections[[0, 0, 0, 1, 2][self.below(5) as usize]];
        let distance = if projection == Projection::Panorama { 0.5 } else { 5.0 };
        let (near, far) = if self.one_in(4) { (distance * 0.8, distance + 1.0) } else { (0.0, f64::INFINITY) };
        Camera {
            projection,
            from: self.point(0.3) + DVec3::Z * distance,
            at: self.point(0.1),
            up: DVec3::Y,
            aperture: if self.one_in(3) { 0.3 } else { 0.0 },
            focus: None,
            mirror: self.one_in(4),
            shift: [self.between(-0.1, 0.1), 0.0],
            pixel_aspect: 1.0,
            near,
            far,
        }
    }

    fn scene(&mut self) -> Scene {
        let settings = Settings {
            width: SIZE.0,
            height: SIZE.1,
            seed: self.0.random(),
            filter: self.named(),
            shade: if self.one_in(12) { self.named() } else { Shade::Path },
            transparent: self.one_in(3),
            clamp: self.one_in(6).then_some(2.0),
            ..Settings::default()
        };
        let shared = self.mesh();
        let count = [3, 8, 14, 60][self.below(4) as usize];
        let mut objects = self.list(count, |dice| dice.object(&shared));
        if self.one_in(8) {
            objects.extend(self.stack());
        }
        if self.one_in(3) {
            objects.extend(self.blocks());
        }
        let lights = self.below(4);
        let haze = Medium { scattering: self.color() * 0.1, ..Medium::default() };
        Scene {
            settings,
            viewpoint: Viewpoint::Camera(self.camera()),
            environment: self.environment(),
            objects,
            lights: self.list(lights, Self::light),
            medium: self.one_in(10).then(|| Arc::new(haze)),
        }
    }
}
