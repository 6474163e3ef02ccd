//! Every BSDF against its own density, and against the conservation of energy.

use std::sync::Arc;

use glam::DVec3;

use super::*;
use crate::World;
use crate::bvh::Hit;
use crate::color::Rgb;
use crate::sampling::chi_square::assert_samples_follow;
use crate::sampling::{Decision, Sampler};
use crate::scene::{Coated, CoatedBase, Finish, Lobe, Material, Medium, Object, Principled, Reflectance, Scene, Shape};
use crate::shape::Ray;

/// A BSDF whose type is hidden, with what passes straight through it.
struct Probe<'a, S: Simd> {
    simd: S,
    sample: &'a dyn Fn([Float<S>; 3]) -> Scatter<S>,
    evaluate: &'a dyn Fn(Vec3<S>) -> Response<S>,
    clear: f32,
}

/// Runs `check` on a finish at the middle of a quad that faces `normal`, seen from `cos` and `azimuth` in its frame.
fn probe<S: Simd>(simd: S, finish: &Finish, normal: DVec3, (cos, azimuth): (f64, f64), check: &dyn Fn(Probe<S>)) {
    struct Checking<'a, S: Simd>(&'a dyn Fn(Probe<S>), S, f32);
    impl<S: Simd> WithBsdf<S> for Checking<'_, S> {
        fn with<B: Bsdf<S>>(self, bsdf: B) {
            let Self(check, simd, clear) = self;
            check(Probe {
                simd,
                sample: &|point| bsdf.sample(point),
                evaluate: &|direction| bsdf.evaluate(direction),
                clear,
            });
        }
    }
    let (normal, sin) = (normal.normalize(), (1.0 - cos * cos).sqrt());
    let (u, v) = normal.any_orthonormal_pair();
    let outgoing = ((u * libm::cos(azimuth) + v * libm::sin(azimuth)) * sin + normal * cos).as_vec3();
    let quad = Object {
        material: Some(Arc::new(finish.clone().into())),
        ..Object::new(Shape::Quad { corner: -(u + v) / 2.0, u, v }, Material::default())
    };
    let World { geometry, materials, .. } = &World::new(&Scene { objects: vec![quad], ..Scene::default() }).unwrap();
    let ray =
        Ray { origin: Vec3::splat(simd, outgoing.to_array()), direction: Vec3::splat(simd, (-outgoing).to_array()) };
    let hit = Hit { distance: float(simd, 1.0), primitive: uint(simd, 0), instance: uint(simd, 0) };
    let site = || {
        Site::new(
            geometry,
            materials,
            ray,
            hit,
            geometry.material(hit.primitive, hit.instance),
            Mask::splat(simd, true),
        )
    };
    describe(finish).0.apply(&site(), Checking(check, simd, site().veil(0).transmittance.x[0]));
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
        Finish::of("translucent", [0.3.into(), 0.7.into()]),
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
fn samples_follow_their_density() {
    for (finish, view) in rough_finishes().iter().flat_map(|finish| [(finish, (0.9, 0.3)), (finish, (-0.35, 2.0))]) {
        probe(test_simd(), finish, TILTED, view, &|Probe { simd, sample, evaluate, .. }| {
            let directions = |point| {
                let scatter = sample(point);
                (scatter.direction, scatter.weight.largest().simd_gt(0.0))
            };
            assert_samples_follow(&format!("{finish:?} from {view:?}"), simd, directions, |direction| {
                evaluate(direction).density
            });
        });
    }
}

#[test]
fn a_sample_has_the_weight_and_the_density_that_evaluating_it_gives() {
    for finish in rough_finishes().iter().chain(&[fuzzy(0.001), conductor(0.1), glass(1.5, 0.2)]) {
        probe(test_simd(), finish, TILTED, (0.6, 1.0), &|Probe { simd, sample, evaluate, .. }| {
            let scatter =
                sample(Sampler::new(uint(simd, 5), lane_numbers(simd)).draw(Decision::Scatter, uint(simd, 0)));
            let Response { value, density } = evaluate(scatter.direction);
            let valid: Vec<usize> = (0..LANES).filter(|&lane| scatter.weight.y[lane] > 0.0).collect();
            assert!(valid.len() > 3, "{finish:?}");
            for lane in valid {
                assert!((scatter.density[lane] / density[lane] - 1.0).abs() < 2e-3, "{finish:?}");
                assert!((scatter.weight.y[lane] * density[lane] / value.y[lane] - 1.0).abs() < 2e-3, "{finish:?}");
            }
        });
    }
}

#[test]
fn white_materials_neither_gain_nor_lose_energy_from_any_side() {
    const BLOCKS: u32 = 256;
    for roughness in [0.0, 0.13, 0.37, 0.72, 1.0] {
        let others = [
            conductor(roughness),
            glass(1.33, roughness),
            glass(2.4, roughness),
            Finish::of("thin_glass", [1.5.into()]),
            Finish::of("translucent", [1.0.into(), 0.25.into()]),
        ];
        for finish in principled(roughness).iter().chain(&others).chain(&layered(roughness)) {
            for view in [(1.0, 0.0), (0.63, 0.5), (0.17, 1.9), (-0.45, 1.2)] {
                probe(test_simd(), finish, DVec3::Z, view, &|Probe { simd, sample, clear, .. }| {
                    let block = |block| {
                        let scatter = sample(
                            Sampler::new(uint(simd, 1), lane_numbers(simd) + block * 16)
                                .draw(Decision::Scatter, uint(simd, 0)),
                        );
                        // Radiance is squeezed on crossing a boundary, and energy is not.
                        (scatter.weight.x * scatter.index_ratio.squared()).iter().sum::<f32>()
                    };
                    let albedo = clear + (0..BLOCKS).map(block).sum::<f32>() / (16 * BLOCKS) as f32;
                    assert!((0.985..1.01).contains(&albedo), "{albedo} of the light from {view:?} leaves {finish:?}");
                });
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
            probe(test_simd(), finish, normal, (cos, 0.0), &|Probe { simd, sample, evaluate, .. }| {
                for first in [0, 11] {
                    let corner =
                        |digit: usize| Float::from_fn(simd, |lane| [0.0, 0.5, ALMOST_ONE][(first + lane) / digit % 3]);
                    let Scatter { direction, weight, density, .. } = sample([corner(1), corner(3), corner(9)]);
                    let (unit, absorbed) =
                        ((direction.length() - 1.0).abs().simd_lt(1e-5), weight.largest().simd_eq(0.0));
                    let numbers = [weight.mean(), density, evaluate(direction).value.mean().only(!absorbed)];
                    let is_fine =
                        numbers.iter().all(|values| values.iter().all(|value| value.is_finite() && *value >= 0.0));
                    assert!(is_fine && (unit | absorbed).all_true(), "{finish:?} on {normal} at {cos}: {numbers:?}");
                }
            });
        }
    }
}

#[test]
fn the_phase_function_is_sampled_by_its_density_and_has_its_mean_cosine() {
    let simd = test_simd();
    for anisotropy in [0.0, 0.6, -0.8] {
        let medium = Some(Arc::new(Medium { anisotropy, scattering: Rgb::ONE, ..Medium::default() }));
        let World { materials, .. } = &World::new(&Scene { medium, ..Scene::default() }).unwrap();
        let ray = Ray { origin: Vec3::zero(simd), direction: Vec3::splat(simd, [0.6, 0.0, 0.8]) };
        let site = Site::in_medium(
            materials,
            ray,
            float(simd, 1.0),
            uint(simd, materials.scene_medium),
            Mask::splat(simd, true),
        );
        let phase = medium::Phase::load(&site);
        let directions = |point| (phase.sample(point).direction, site.active);
        assert_samples_follow(&format!("g = {anisotropy}"), simd, directions, |direction| {
            phase.evaluate(direction).density
        });
        let cosines = |block: u32| {
            let point =
                Sampler::new(uint(simd, 1), lane_numbers(simd) + block * 16).draw(Decision::Scatter, uint(simd, 0));
            phase.sample(point).direction.dot(ray.direction).iter().sum::<f32>()
        };
        assert!(((0..64).map(cosines).sum::<f32>() / 1024.0 - anisotropy).abs() < 1e-3);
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
