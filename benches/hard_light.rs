//! The time to an error, and what light paths and learning cost.

use burnish_cli::Options;
use burnish_core::World;
use burnish_core::scene::Scene;
use criterion::Criterion;

use crate::support::{assert_near, bench, bench_counted, example, mean, pool};

const SIZE: (u32, u32) = (192, 108);
const PIXELS: u64 = SIZE.0 as u64 * SIZE.1 as u64;
const DOORWAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/doorway.toml");

/// Each with its mean radiance when converged.
const CORNELL: (&str, f64) = ("cornell", 0.1138);
const JEWELS: (&str, f64) = ("jewels", 0.2477);
const POOL: (&str, f64) = ("pool", 0.3954);
const ROOM: (&str, f64) = (DOORWAY, 0.1106);

fn picture(world: &World) -> Vec<[f32; 3]> {
    burnish_cli::render(world, &Options::default()).expect("the film fits").film.picture()
}

/// The relative squared error of either of two pictures, as the race counts it.
fn error(first: &[[f32; 3]], second: &[[f32; 3]]) -> f64 {
    let of_channel = |(&a, &b): (&f32, &f32)| f64::from((a - b) * (a - b) / 2.0 / ((a + b) * (a + b) / 4.0 + 0.01));
    let of_pixel = |(a, b): (&[f32; 3], &[f32; 3])| a.iter().zip(b).map(of_channel).sum::<f64>() / 3.0;
    let mut errors: Vec<f64> = first.iter().zip(second).map(of_pixel).collect();
    errors.sort_unstable_by(f64::total_cmp);
    errors.truncate(errors.len() - errors.len() / 1000);
    errors.iter().sum::<f64>() / errors.len() as f64
}

/// Whole renders on one thread, with their probes and their training. The time is scaled to an error of 0.001.
pub fn errors(criterion: &mut Criterion) {
    const TARGET: f64 = 1e-3;
    for (id, (name, want)) in [("error/cornell", CORNELL), ("error/pool", POOL), ("error/doorway", ROOM)] {
        bench_counted(criterion, id, || {
            let pool = pool(1);
            let scene = example(name, SIZE, 32);
            let mut other = scene.clone();
            other.settings.seed += 1;
            let render = move |scene: &Scene| pool.install(|| picture(&World::new(scene).expect("the scene is valid")));
            let [first, second] = [&scene, &other].map(&render);
            assert_near(mean(&first), want, 0.03);
            let progress = 1e6 * TARGET / error(&first, &second);
            move || {
                render(&scene);
                progress as u64
            }
        });
    }
}

/// The samples of a stage that is trained already. Most light paths of `jewels` are connected, and most of `pool` are merged.
pub fn samples(criterion: &mut Criterion) {
    const SAMPLES: u64 = 16;
    for (id, (name, want)) in [("light/connections", JEWELS), ("light/merges", POOL), ("guide/samples", ROOM)] {
        bench(criterion, id, PIXELS * SAMPLES, || {
            let pool = pool(1);
            let world = World::new(&example(name, SIZE, SAMPLES)).expect("the scene is valid");
            assert_near(mean(&picture(&world)), want, 0.05);
            assert!(if name == DOORWAY { is_guided(&world) } else { world.light_paths().is_some() });
            move || pool.install(|| picture(&world))
        });
    }
}

pub fn training(criterion: &mut Criterion) {
    bench(criterion, "guide/training", 1, || {
        let pool = pool(1);
        let world = World::new(&example(DOORWAY, SIZE, 32)).expect("the scene is valid");
        let train = move || {
            let world = world.anew();
            pool.install(|| world.train(32, &|| false));
            world
        };
        assert!(is_guided(&train()));
        train
    });
}

fn is_guided(world: &World) -> bool {
    world.trainings().last().is_some_and(|training| training.guided_regions > 0)
}
