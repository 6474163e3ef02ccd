use burnish_cli::glam::{DVec3, Vec3};
use burnish_cli::scene::{Finish, Material, Object, Scene, Shape};
use burnish_cli::{Options, Picture, World};

/// Writes `spheres.png`: a row of ever fuzzier metal spheres on a floor.
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::default();
    let floor = Shape::Sphere { center: DVec3::NEG_Y * 1001.0, radius: 1000.0 };
    scene.objects.push(Object::new(floor, Material::diffuse(0.5)));
    for step in 0..4u8 {
        let sphere = Shape::Sphere { center: DVec3::X * 2.2 * f64::from(step), radius: 1.0 };
        let metal = Finish::Metal { color: Vec3::new(0.9, 0.7, 0.4).into(), fuzz: (0.2 * f32::from(step)).into() };
        scene.objects.push(Object::new(sphere, metal.into()));
    }

    let outcome = burnish_cli::render(&World::new(&scene)?, &Options::default())?;
    Ok(Picture::of(&outcome.film, &[]).save("spheres.png")?)
}
