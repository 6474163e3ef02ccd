//! Samples a second by scene, thread count, SIMD level and number of lights, and triangles a second for building.

use std::f32::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

use burnish_cli::Options;
use burnish_core::glam::DVec3;
use burnish_core::scene::{Material, Mesh, Named, Object, Scene, Shape};
use burnish_core::{SimdLevel, World};
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

const SIZE: (u32, u32) = (192, 108);
const SAMPLES: u64 = 32;

fn example(name: &str) -> Scene {
    let mut scene = burnish_cli::load(name.as_ref(), None).expect("the scene is built in").scene;
    ((scene.settings.width, scene.settings.height), scene.settings.samples) = (SIZE, SAMPLES);
    scene
}

fn render(group: &mut BenchmarkGroup<WallTime>, label: &str, scene: &Scene, threads: usize, simd: SimdLevel) {
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(u64::from(SIZE.0 * SIZE.1) * SAMPLES));
    group.bench_function(label, |bencher| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
        let world = World::new(scene).expect("the scene is valid");
        bencher.iter(|| {
            pool.install(|| {
                burnish_cli::render(&world, &Options { simd, ..Options::default() }).expect("the film fits").rays
            })
        });
    });
}

fn scenes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("one-thread");
    for name in ["mirror", "cover", "cornell", "model", "textures", "principled", "instances", "many-lights"] {
        render(&mut group, name, &example(name), 1, SimdLevel::best());
    }
}

fn threads(criterion: &mut Criterion) {
    let (mut group, most) = (criterion.benchmark_group("threads"), num_cpus::get());
    for threads in (0..).map(|power| 1 << power).take_while(|&threads| threads < most).chain([most]) {
        render(&mut group, &threads.to_string(), &example("cover"), threads, SimdLevel::best());
    }
}

fn levels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("simd");
    for level in SimdLevel::available() {
        render(&mut group, level.name(), &example("cover"), 1, level);
    }
}

/// Small lamps, scattered evenly over the field of spheres.
fn lights(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("lights");
    for count in [1, 100, 10_000] {
        let lamp = |index: u32| {
            let place = (DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(index) + 0.5).fract();
            let center = DVec3::new(-11.0, 3.0, -11.0) + place * DVec3::new(22.0, 2.0, 22.0);
            Object::new(Shape::Sphere { center, radius: 0.3 / f64::from(count).sqrt() }, Material::light(500.0))
        };
        let mut scene = example("cover");
        scene.objects.extend((0..count).map(lamp));
        render(&mut group, &count.to_string(), &scene, 1, SimdLevel::best());
    }
}

fn torus(side: u32) -> Mesh {
    let cells = || (0..side).flat_map(|row| (0..side).map(move |column| (row, column)));
    let position = |(row, column): (u32, u32)| {
        let [(up, out), (x, z)] = [row, column].map(|step| libm::sincosf(TAU * step as f32 / side as f32));
        [x * (3.0 + out), up, z * (3.0 + out)]
    };
    let halves = |(row, column): (u32, u32)| {
        let [a, b, c, d] =
            [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(down, along)| (row + down) % side * side + (column + along) % side);
        [[a, b, c], [a, c, d]]
    };
    Mesh {
        positions: cells().map(position).collect(),
        triangles: cells().flat_map(halves).collect(),
        ..Mesh::default()
    }
}

fn build(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("build");
    for side in [100, 708] {
        let (mesh, triangles) = (Arc::new(torus(side)), 2 * side * side);
        let scene = Scene {
            objects: vec![Object::new(Shape::Mesh { mesh, smooth: Some(true) }, Material::default())],
            ..Scene::default()
        };
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(triangles.into()));
        group.bench_function(format!("{triangles}-triangles"), |bencher| {
            bencher.iter(|| World::new(&scene).expect("the scene is valid"))
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(3));
    targets = scenes, threads, levels, lights, build
}
criterion_main!(benches);
