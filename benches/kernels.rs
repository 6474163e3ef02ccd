//! The sampler and the choice of lights, each checked by an integral that is known.

use burnish_core::color::Rgb;
use burnish_core::glam::DVec3;
use burnish_core::kernels::{mean_of_sample_points, sampled_irradiance};
use burnish_core::scene::{Lamp, Light, Scene};
use burnish_core::{SimdLevel, World};
use criterion::Criterion;

use crate::support::{assert_near, bench};

const POINTS: u32 = 1 << 16;

pub fn sampler(criterion: &mut Criterion) {
    for (name, bounce) in [("first-bounce", 0), ("late-bounce", 9)] {
        bench(criterion, &format!("sampler/{name}"), POINTS.into(), || {
            let draw = move || mean_of_sample_points(SimdLevel::best(), POINTS, bounce);
            // Random points would be off by fifty times as much.
            assert_near(draw(), 1.0 / 8.0, 1e-4);
            draw
        });
    }
}

/// Lamps are scattered evenly over a slab above the point.
pub fn lights(criterion: &mut Criterion) {
    for count in [1, 100, 10_000] {
        bench(criterion, &format!("lights/{count}"), POINTS.into(), || {
            let place =
                |index: u32| (DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(index) + 0.5).fract();
            let positions =
                (0..count).map(|index| DVec3::new(-11.0, 3.0, -11.0) + place(index) * DVec3::new(22.0, 2.0, 22.0));
            let lamp =
                |position| Light::Lamp(Lamp { position, intensity: Rgb::ONE, radius: 0.01, spot: None, range: None });
            let world = World::new(&Scene { lights: positions.clone().map(lamp).collect(), ..Scene::default() })
                .expect("the scene is valid");
            let choose = move || sampled_irradiance(&world, SimdLevel::best(), DVec3::ZERO, POINTS);
            assert_near(
                choose(),
                positions.map(|position| position.normalize().y / position.length_squared()).sum(),
                0.005,
            );
            choose
        });
    }
}
