//! Burnish's benchmarks. Each checks its result before it is timed, so a wrong kernel cannot post a good time.

mod files;
mod hard_light;
mod kernels;
mod renders;
mod shapes;
mod support;
mod tracing;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(10_000)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = renders::scenes, renders::threads, renders::levels, renders::materials,
        hard_light::errors, hard_light::samples, hard_light::training, tracing::rays, tracing::build,
        kernels::sampler, kernels::lights, files::meshes, files::images, files::writers, files::films
}
criterion_main!(benches);
