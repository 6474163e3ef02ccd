//! Whole renders: by scene, thread count, SIMD level and material.

use burnish_cli::{Options, Outcome};
use burnish_core::color::Rgb;
use burnish_core::glam::DVec3;
use burnish_core::scene::*;
use burnish_core::{SimdLevel, World};
use criterion::Criterion;

use crate::support::{assert_near, bench, bench_counted, example, mean, pool};

const SIZE: (u32, u32) = (96, 54);
const SAMPLES: u64 = 32;
const ALL_SAMPLES: u64 = SIZE.0 as u64 * SIZE.1 as u64 * SAMPLES;

/// One of each kind, with its mean radiance when converged.
const SCENES: [(&str, f64); 10] = [
    ("mirror", 0.4651),
    ("cover", 0.3810),
    ("cornell", 0.1138),
    ("lamps", 0.2370),
    ("model", 0.2908),
    ("textures", 0.3953),
    ("principled", 0.2458),
    ("sky", 0.4136),
    ("instances", 0.2256),
    ("many-lights", 0.2378),
];

/// The render, whose mean has been checked.
fn checked(scene: &Scene, want: f64, threads: usize, simd: SimdLevel) -> impl Fn() -> Outcome + use<> {
    let world = World::new(scene).expect("the scene is valid");
    let pool = pool(threads);
    let render = move || {
        pool.install(|| burnish_cli::render(&world, &Options { simd, ..Options::default() }).expect("the film fits"))
    };
    assert_near(mean(&render().film.picture()), want, 0.03);
    render
}

/// `cover`, checked against the usual level on one thread.
fn cover(size: (u32, u32), samples: u64, threads: usize, simd: SimdLevel) -> impl Fn() -> Outcome {
    let render = |threads, simd| checked(&example("cover", size, samples), SCENES[1].1, threads, simd);
    let own = render(threads, simd);
    assert!(own().film == render(1, SimdLevel::best())().film, "the sums differ");
    own
}

pub fn scenes(criterion: &mut Criterion) {
    for (name, want) in SCENES {
        let render = || checked(&example(name, SIZE, SAMPLES), want, 1, SimdLevel::best());
        bench(criterion, &format!("samples/{name}"), ALL_SAMPLES, render);
        bench_counted(criterion, &format!("rays/{name}"), || {
            let render = render();
            move || render().rays
        });
    }
}

pub fn threads(criterion: &mut Criterion) {
    let most = num_cpus::get();
    for threads in (0..).map(|power| 1 << power).take_while(|&threads| threads < most).chain([most]) {
        // Each thread gets the same work, so that a run on many is long enough to time.
        let samples = SAMPLES * threads as u64;
        bench(criterion, &format!("threads/{threads}"), 192 * 108 * samples, || {
            cover((192, 108), samples, threads, SimdLevel::best())
        });
    }
}

pub fn levels(criterion: &mut Criterion) {
    for level in SimdLevel::available() {
        bench(criterion, &format!("simd/{}", level.name()), ALL_SAMPLES / 4, || cover(SIZE, SAMPLES / 4, 1, level));
    }
}

/// A white ball that fills the view, in a box whose walls glow. Light is sampled, and every pixel is 1.
pub fn materials(criterion: &mut Criterion) {
    let white = || Input::from(1.0);
    let rough = || Input::from(0.4);
    let diffuse = |lobe| Finish::Diffuse { color: white(), lobe };
    let glass = |roughness| Finish::Glass { color: white(), ior: 1.5.into(), roughness };
    let plastic = || Principled { roughness: rough(), ..Principled::default() };
    let layered = Principled {
        metallic: 0.3.into(),
        transmission: 0.3.into(),
        clearcoat: white(),
        sheen: 0.5.into(),
        anisotropy: 0.5.into(),
        ..plastic()
    };
    let finishes = [
        ("lambert", diffuse(Lobe::Lambert)),
        ("ball", diffuse(Lobe::Ball)),
        ("cube", diffuse(Lobe::Cube)),
        ("mirror", Finish::Metal { color: white(), fuzz: 0.0.into() }),
        ("fuzzy-metal", Finish::Metal { color: white(), fuzz: rough() }),
        ("scaled-metal", Finish::ScaledMetal { color: white(), fuzz: rough(), scales: 10.0.into() }),
        ("glass", glass(0.0.into())),
        ("rough-glass", glass(rough())),
        ("conductor", Finish::Conductor { reflectance: Reflectance::Color(white()), roughness: rough() }),
        (
            "exact-conductor",
            Finish::Conductor {
                reflectance: Reflectance::Index { eta: 0.0.into(), k: 3.0.into() },
                roughness: rough(),
            },
        ),
        ("principled", Finish::Principled(Box::new(plastic()))),
        ("principled-layered", Finish::Principled(Box::new(layered))),
    ];
    for (name, finish) in finishes {
        let walls = Material { two_sided: true, ..Material::light(1.0) };
        let scene = Scene {
            settings: Settings { width: SIZE.0, height: SIZE.1, samples: SAMPLES, ..Settings::default() },
            viewpoint: Viewpoint::Camera(Camera {
                projection: Projection::Orthographic { height: 0.5 },
                from: DVec3::Z * 2.0,
                ..Camera::default()
            }),
            environment: Environment::Constant(Rgb::ZERO),
            objects: vec![
                Object::new(Shape::Sphere { center: DVec3::ZERO, radius: 1.0 }, finish.into()),
                Object::new(Shape::Box { min: DVec3::splat(-3.0), max: DVec3::splat(3.0) }, walls),
            ],
            ..Scene::default()
        };
        bench(criterion, &format!("material/{name}"), ALL_SAMPLES, || checked(&scene, 1.0, 1, SimdLevel::best()));
    }
}
