//! Every BSDF against its own pdf, and against the conservation of energy.

use std::cell::Cell;

use glam::DVec3;

use super::*;
use crate::bsdf::*;
use crate::color::Rgb;
use crate::compiled::CompiledScene;
use crate::geometry::SurfacePoint;
use crate::ray::{Hit, Ray};
use crate::sampling::chi_square::assert_samples_follow;
use crate::sampling::{Decision, Sampler, warp};
use crate::scene::{
    Coated, CoatedBase, Finish, Input, Lobe, Material, Object, Principled, Reflectance, Scene, Shape, Texture,
};
use crate::simd::*;

/// A material at one point, seen from one direction.
struct Probe<'a, S: Simd> {
    simd: S,
    kind: MaterialKind,
    point: ShadingPoint<'a, S>,
    queries: Cell<u32>,
}

impl<S: Simd> Probe<'_, S> {
    fn ask<Mode: TransportMode>(
        &self,
        incidence: Incidence<S>,
        wi: Option<&Vec3<S>>,
        [u, v, choice]: [Float<S>; 3],
    ) -> BsdfAnswer<S> {
        let more = numbers(self.simd, Decision::MoreScatter, self.queries.replace(self.queries.get() + 1) + (1 << 12));
        let query = BsdfQuery {
            directions: [wi, None, None, None],
            numbers: &BsdfNumbers {
                u,
                v,
                choice,
                more,
                wide: numbers(self.simd, Decision::Meeting, self.queries.get()),
            },
            wants_albedo: false,
        };
        let mut answer = BsdfAnswer::black(self.simd);
        let Incidence { wo, shading_normal, unperturbed_normal, geometric_normal, front_face, .. } = incidence;
        let surface = SurfacePoint { shading_normal, geometric_normal, front_face, ..self.point.surface };
        let mut point =
            ShadingPoint { wo, surface, unperturbed_normal, scattering_normal: shading_normal, ..self.point };
        point.fit_to(self.kind.lobes::<S>());
        self.kind.answer::<S, Mode>(&point, &query, &mut answer);
        answer
    }

    fn sample(&self, numbers: [Float<S>; 3]) -> BsdfSample<S> {
        self.ask::<Radiance>(self.point.incidence(), None, numbers).sample
    }

    fn eval(&self, wi: Vec3<S>) -> BsdfValue<S> {
        self.ask::<Radiance>(self.point.incidence(), Some(&wi), [float(self.simd, 0.5); 3]).values[0]
    }
}

/// Runs `check` on a finish at the middle of a quad that faces `normal`, seen from `cos` and `azimuth` in its frame.
fn probe<S: Simd>(simd: S, finish: &Finish, normal: DVec3, view: (f64, f64), check: &dyn Fn(Probe<S>)) {
    probe_material(simd, finish.clone().into(), normal, view, check);
}

fn probe_material<S: Simd>(
    simd: S,
    material: Material,
    normal: DVec3,
    (cos, azimuth): (f64, f64),
    check: &dyn Fn(Probe<S>),
) {
    let kind = kinds::compile(&material.finish).kind;
    let normal = normal.normalize();
    let sin = (1.0 - cos * cos).sqrt();
    let (u, v) = normal.any_orthonormal_pair();
    let wo = Vec3::splat(simd, ((u * libm::cos(azimuth) + v * libm::sin(azimuth)) * sin + normal * cos).as_vec3());
    let quad = Object::new(Shape::Quad { corner: -(u + v) / 2.0, u, v }, material);
    let CompiledScene { geometry, materials, .. } =
        &CompiledScene::new(&Scene { objects: vec![quad], ..Scene::default() }).unwrap();
    let ray = Ray { origin: wo, direction: -wo };
    let hit = Hit { distance: float(simd, 1.0), primitive: uint(simd, 0), instance: uint(simd, 0) };
    let point = ShadingPoint::new(geometry, materials, &ray, &hit, geometry.material(hit), all_lanes(simd));
    check(Probe { simd, kind, point, queries: Cell::new(0) });
}

/// The same, under a normal map that tilts the normal by about 40°.
fn tilted_probe<S: Simd>(simd: S, finish: &Finish, view: (f64, f64), check: &dyn Fn(Probe<S>)) {
    let map = Input::from(Rgb::new(0.8, 0.6, 0.88));
    let normal = Texture::Mix { first: map.clone(), second: map, amount: 0.5.into() };
    probe_material(simd, Material { normal: Some(normal.into()), ..finish.clone().into() }, DVec3::Z, view, check);
}

fn numbers<S: Simd, const N: usize>(simd: S, decision: Decision, block: u32) -> [Float<S>; N] {
    Sampler::new(uint(simd, 1), lane_numbers(simd) + block * 16).draw(decision, uint(simd, 0))
}

fn glass(ior: f32, roughness: f32) -> Finish {
    Finish::Glass { color: 1.0.into(), ior: ior.into(), roughness: roughness.into() }
}

fn conductor(roughness: f32) -> Finish {
    Finish::Conductor { reflectance: Reflectance::Color(1.0.into()), roughness: roughness.into() }
}

fn coated(base: CoatedBase, ior: f32, roughness: f32) -> Finish {
    Finish::Coated(Box::new(Coated { base, ior: ior.into(), roughness: roughness.into(), thickness: 0.0.into() }))
}

/// White sheets, and coats over white.
fn layered(roughness: f32) -> [Finish; 4] {
    let metal = CoatedBase::Conductor { reflectance: Reflectance::Color(1.0.into()), roughness: 0.6.into() };
    [
        coated(CoatedBase::Diffuse(1.0.into()), 1.5, roughness),
        coated(CoatedBase::Diffuse(1.0.into()), 1.0, roughness),
        coated(metal, 1.8, roughness),
        Finish::Translucent { color: 0.3.into(), transmittance: 0.7.into() },
    ]
}

fn fuzzy(fuzz: f32) -> Finish {
    Finish::Metal { color: 1.0.into(), fuzz: fuzz.into() }
}

/// A white principled material with each feature in turn, and then with all of them.
fn principled(roughness: f32) -> Vec<Finish> {
    let plain = || Principled {
        roughness: roughness.into(),
        clearcoat_roughness: roughness.into(),
        sheen_roughness: roughness.into(),
        ..Principled::default()
    };
    let variants = [
        plain(),
        Principled { metallic: 1.0.into(), ..plain() },
        Principled { ior: 2.4.into(), specular: 0.6.into(), specular_color: 1.5.into(), ..plain() },
        Principled { metallic: 1.0.into(), anisotropy: 0.55.into(), anisotropy_rotation: 30.0.into(), ..plain() },
        Principled { transmission: 1.0.into(), ..plain() },
        Principled { transmission: 1.0.into(), thin: false, ..plain() },
        Principled { transmission: 1.0.into(), thin: false, specular: 0.0.into(), ..plain() },
        Principled { transmission: 1.0.into(), thin: false, specular_color: 9.0.into(), ..plain() },
        Principled { diffuse_transmission: 0.6.into(), transmission: 0.2.into(), ..plain() },
        Principled { iridescence: 1.0.into(), iridescence_ior: 2.0.into(), ..plain() },
        Principled { iridescence: 0.8.into(), transmission: 1.0.into(), thin: false, ..plain() },
        Principled { iridescence: 1.0.into(), metallic: 0.5.into(), transmission: 0.5.into(), ..plain() },
        Principled { clearcoat: 1.0.into(), ..plain() },
        Principled { sheen: 1.0.into(), ..plain() },
        Principled {
            metallic: 0.3.into(),
            transmission: 0.5.into(),
            clearcoat: 0.7.into(),
            sheen: 0.4.into(),
            anisotropy: 0.95.into(),
            ..plain()
        },
    ];
    variants.map(|material| Finish::Principled(Box::new(material))).into()
}

fn rough_finishes() -> Vec<Finish> {
    let diffuse = [Lobe::Lambert, Lobe::Ball, Lobe::Cube].map(|lobe| Finish::Diffuse { color: 0.7.into(), lobe });
    let gold = Reflectance::Index { eta: Rgb::new(0.2, 0.4, 1.4).into(), k: Rgb::new(3.4, 2.3, 1.8).into() };
    let others = [
        fuzzy(0.4),
        fuzzy(1.0),
        conductor(0.5),
        Finish::Conductor { reflectance: gold, roughness: 0.9.into() },
        glass(1.5, 0.7),
        glass(0.6, 0.8),
    ];
    diffuse.into_iter().chain(others).chain(principled(0.7)).chain(layered(0.5)).collect()
}

const TILTED: DVec3 = DVec3::new(0.8, 0.3, 0.4);

#[test]
fn samples_follow_their_pdf() {
    fn check<S: Simd>(name: String, probe: Probe<S>) {
        let directions = |point| {
            let sample = probe.sample(point);
            (sample.wi, sample.weight.max_component().simd_gt(0.0))
        };
        assert_samples_follow(&name, probe.simd, directions, |direction| probe.eval(direction).pdf);
    }
    for (finish, view) in rough_finishes().iter().flat_map(|finish| [(finish, (0.9, 0.3)), (finish, (-0.35, 2.0))]) {
        probe(test_simd(), finish, TILTED, view, &|probe| check(format!("{finish:?} from {view:?}"), probe));
        tilted_probe(test_simd(), finish, view, &|probe| check(format!("{finish:?}, tilted, from {view:?}"), probe));
    }
}

#[test]
fn a_sample_has_the_weight_and_the_pdf_that_evaluating_it_gives() {
    fn check<S: Simd>(finish: &Finish, probe: Probe<S>) {
        let simd = probe.simd;
        let sample =
            probe.sample(Sampler::new(uint(simd, 5), lane_numbers(simd)).draw(Decision::Scatter, uint(simd, 0)));
        let BsdfValue { f_cos, pdf } = probe.eval(sample.wi);
        let valid: Vec<usize> = (0..LANES).filter(|&lane| sample.weight.g[lane] > 0.0).collect();
        assert!(valid.len() > 3, "{finish:?}");
        for lane in valid {
            assert!((sample.pdf[lane] / pdf[lane] - 1.0).abs() < 2e-3, "{finish:?}");
            assert!((sample.weight.g[lane] * pdf[lane] / f_cos.g[lane] - 1.0).abs() < 2e-3, "{finish:?}");
        }
    }
    for finish in rough_finishes().iter().chain(&[fuzzy(0.001), conductor(0.1), glass(1.5, 0.2)]) {
        probe(test_simd(), finish, TILTED, (0.6, 1.0), &|probe| check(finish, probe));
        tilted_probe(test_simd(), finish, (0.6, 1.0), &|probe| check(finish, probe));
    }
}

#[test]
fn white_materials_neither_gain_nor_lose_energy_from_any_side() {
    fn check<S: Simd>(finish: &Finish, view: (f64, f64), probe: Probe<S>) {
        const BLOCKS: u32 = 256;
        let block = |block| {
            let sample = probe.sample(numbers(probe.simd, Decision::Scatter, block));
            // Radiance is squeezed on crossing a boundary, and energy is not.
            (sample.weight.r * sample.eta.squared()).iter().sum::<f32>()
        };
        let albedo =
            probe.point.transparency(0).transmittance.r[0] + (0..BLOCKS).map(block).sum::<f32>() / (16 * BLOCKS) as f32;
        assert!((0.985..1.01).contains(&albedo), "{albedo} of the light from {view:?} leaves {finish:?}");
    }
    for roughness in [0.0, 0.13, 0.37, 0.72, 1.0] {
        let others = [
            conductor(roughness),
            glass(1.33, roughness),
            glass(2.4, roughness),
            Finish::ThinGlass { ior: 1.5.into() },
            Finish::Translucent { color: 1.0.into(), transmittance: 0.25.into() },
        ];
        for finish in principled(roughness).iter().chain(&others).chain(&layered(roughness)) {
            for view in [(1.0, 0.0), (0.63, 0.5), (0.17, 1.9), (-0.45, 1.2)] {
                probe(test_simd(), finish, DVec3::Z, view, &|probe| check(finish, view, probe));
            }
            for view in [(0.8, 0.5), (-0.6, 3.0)] {
                tilted_probe(test_simd(), finish, view, &|probe| check(finish, view, probe));
            }
        }
    }
}

#[test]
fn extreme_numbers_and_angles_give_finite_samples() {
    let scaled = Finish::ScaledMetal { color: 1.0.into(), fuzz: 1.0.into(), scales: 10.0.into() };
    let sharp = [
        fuzzy(0.0),
        fuzzy(1e-6),
        conductor(0.0),
        conductor(0.015),
        glass(1.5, 0.0),
        glass(1.0, 0.0),
        glass(1.0, 0.5),
        scaled,
    ];
    for finish in rough_finishes().iter().chain(&sharp).chain(&principled(0.0)).chain(&layered(0.0)) {
        for (normal, cos) in
            [(DVec3::Z, 1.0), (DVec3::NEG_Z, 1e-7), (DVec3::X, -1.0), (DVec3::NEG_Y, 0.0), (DVec3::ONE, 1.0)]
        {
            probe(test_simd(), finish, normal, (cos, 0.0), &|probe| {
                let simd = probe.simd;
                for first in [0, 11] {
                    let corner =
                        |digit: usize| Float::from_fn(simd, |lane| [0.0, 0.5, ALMOST_ONE][(first + lane) / digit % 3]);
                    let BsdfSample { wi: direction, weight, pdf, .. } = probe.sample([corner(1), corner(3), corner(9)]);
                    let unit = (direction.length() - 1.0).abs().simd_lt(1e-5);
                    let absorbed = weight.max_component().simd_eq(0.0);
                    let results = [weight.mean(), pdf, probe.eval(direction).f_cos.mean().only(!absorbed)];
                    let is_fine =
                        results.iter().all(|values| values.iter().all(|value| value.is_finite() && *value >= 0.0));
                    assert!(is_fine && (unit | absorbed).all_true(), "{finish:?} on {normal} at {cos}: {results:?}");
                }
            });
        }
    }
}

/// The light that goes from one hemisphere into another is one number, whichever end the paths start from.
#[test]
fn paths_from_the_light_carry_what_paths_from_the_camera_find() {
    const BLOCKS: u32 = 1024;
    let smooth = [glass(1.5, 0.0), conductor(0.0), coated(CoatedBase::Diffuse(0.5.into()), 1.5, 0.0)];
    let simd = test_simd();
    for finish in rough_finishes().iter().chain(&smooth) {
        probe(simd, finish, DVec3::Z, (1.0, 0.0), &|probe| {
            let simd = probe.simd;
            // Light comes from above, most of it from the side of +X. The camera is more sensitive to some directions.
            let source = |w: Vec3<_>| (1.0 + w.x) * w.z.at_least(0.0);
            let sensor = |w: Vec3<_>| (1.5 - w.x + w.z * 0.4) * w.z.abs();
            let mut sums = [0.0; 2];
            for block in 0..BLOCKS {
                let [u, v] = numbers(simd, Decision::Camera, block);
                let start = warp::sphere(u, v);
                let incidence = probe.point.incidence().seen_from(start);
                let numbers = numbers(simd, Decision::Scatter, block);
                let from_camera = probe.ask::<Radiance>(incidence, None, numbers).sample;
                let from_light = probe.ask::<Importance>(incidence, None, numbers).sample;
                let total = |values: Float<_>| (values * start.z.abs()).iter().sum::<f32>();
                sums[0] += total(sensor(start) * from_camera.weight.g * source(from_camera.wi));
                sums[1] += total(source(start) * from_light.weight.g * sensor(from_light.wi));
            }
            assert!((sums[1] / sums[0] - 1.0).abs() < 0.04, "{sums:?} for {finish:?}");
        });
    }
}

#[test]
fn fresnel_terms_have_their_textbook_values() {
    let simd = test_simd();
    let dielectric = |cos: f32, eta: f32| fresnel::dielectric(float(simd, cos), float(simd, eta)).0[0];
    let conductor =
        |cos: f32, eta: f32, k: f32| fresnel::conductor(float(simd, cos), float(simd, eta), float(simd, k))[0];
    assert!((dielectric(1.0, 1.5) - 0.04).abs() < 1e-6);
    // At Brewster's angle only one polarisation is reflected: ((n² - 1) / (n² + 1))² of it.
    assert!((dielectric(1.0 / 3.25f32.sqrt(), 1.5) - 0.147_929 / 2.0).abs() < 1e-5);
    assert_eq!(dielectric(0.7, 1.0 / 1.5), 1.0);
    assert!((conductor(1.0, 0.2, 3.0) - (0.64 + 9.0) / (1.44 + 9.0)).abs() < 1e-5);
    assert!([0.1, 0.5, 0.9].iter().all(|&cos| (conductor(cos, 1.5, 0.0) - dielectric(cos, 1.5)).abs() < 1e-5));
}
