//! What all benchmarks share.

use std::cell::LazyCell;
use std::time::Instant;

use burnish_core::scene::Scene;
use criterion::{Bencher, Criterion, SamplingMode, Throughput};
use rayon::ThreadPool;

/// Times the work that `prepare` returns, which does `elements` things. `prepare` also checks the work's result. It is
/// run only if the benchmark is, and once.
pub fn bench<T, W: Fn() -> T>(criterion: &mut Criterion, id: &str, elements: u64, prepare: impl FnOnce() -> W) {
    let work = LazyCell::new(prepare);
    register(criterion, id, elements, |bencher| bencher.iter(&*work));
}

/// For work that returns how many things it did. The time is given for a million of them.
pub fn bench_counted<W: Fn() -> u64>(criterion: &mut Criterion, id: &str, prepare: impl FnOnce() -> W) {
    const MILLION: u64 = 1_000_000;
    let work = LazyCell::new(prepare);
    register(criterion, id, MILLION, |bencher| {
        let work = &*work;
        bencher.iter_custom(|iterations| {
            let start = Instant::now();
            let count: u64 = (0..iterations).map(|_| work()).sum();
            start.elapsed().mul_f64((iterations * MILLION) as f64 / count as f64)
        })
    });
}

fn register(criterion: &mut Criterion, id: &str, elements: u64, time: impl FnMut(&mut Bencher)) {
    let (group, name) = id.split_once('/').expect("an id has a group");
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(elements)).bench_function(name, time);
}

pub fn pool(threads: usize) -> ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started")
}

pub fn example(name: &str, (width, height): (u32, u32), samples: u64) -> Scene {
    let mut scene = burnish_cli::load(name.as_ref(), None).expect("the scene is there").scene;
    scene.settings.width = width;
    scene.settings.height = height;
    scene.settings.samples = samples;
    scene
}

pub fn mean(pixels: &[[f32; 3]]) -> f64 {
    pixels.as_flattened().iter().copied().map(f64::from).sum::<f64>() / (3 * pixels.len()) as f64
}

/// `tolerance` is relative.
#[track_caller]
pub fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs(), "the result is {got}, and should be {want}");
}
