//! The library as a program uses it. A mistake in the program is an error, and never a panic.

use std::sync::Arc;

use burnish_cli::film::{Film, Samples, Tile};
use burnish_cli::scene::*;
use burnish_cli::{Options, SimdLevel, World, fill, render};
use burnish_core::Renderer;
use glam::DVec3;

use crate::support::{Folder, assert_says};

fn triangle() -> Mesh {
    Mesh { positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], triangles: vec![[0, 1, 2]], ..Mesh::default() }
}

fn scene_of(mesh: Mesh, material: Material) -> Scene {
    let settings = Settings { width: 16, height: 8, samples: 4, ..Settings::default() };
    Scene {
        settings,
        objects: vec![Object::new(Shape::Mesh { mesh: Arc::new(mesh), smooth: None }, material)],
        ..Scene::default()
    }
}

#[test]
fn a_faulty_description_is_an_error_that_names_the_part() {
    let with_mesh = |mesh| scene_of(mesh, Material::default());
    let with_settings = |settings| Scene { settings, ..with_mesh(triangle()) };
    let with_image = |width, values| {
        let image = Arc::new(Image { width, height: 2, channels: 3, pixels: Pixels::U8(vec![0; values]) });
        scene_of(triangle(), Material::diffuse(Texture::Image(ImageTexture::new(image, Encoding::Srgb))))
    };
    let blind = Camera { at: DVec3::ZERO, ..Camera::default() };
    let dark = Sun { direction: DVec3::ZERO, irradiance: glam::Vec3::ONE, angle: 0.0 };
    let faults = [
        (with_mesh(Mesh { triangles: vec![[0, 1, 3]], ..triangle() }), ["object 1", "vertex 3"]),
        (with_mesh(Mesh { normals: vec![[0.0, 0.0, 1.0]], ..triangle() }), ["object 1", "1 `normals` for 3"]),
        (with_mesh(Mesh { tangents: vec![[1.0; 4]; 2], ..triangle() }), ["object 1", "`tangents`"]),
        (with_mesh(Mesh { triangle_materials: vec![0], ..triangle() }), ["object 1", "material 0"]),
        (with_mesh(Mesh { positions: vec![[f32::NAN; 3]; 3], ..triangle() }), ["object 1", "not finite"]),
        (with_image(2, 11), ["object 1", "11 values"]),
        (with_image(0, 0), ["object 1", "no pixels"]),
        (with_settings(Settings { width: 0, ..Settings::default() }), ["settings", "0x450"]),
        (with_settings(Settings { samples: u64::MAX, ..Settings::default() }), ["settings", "samples"]),
        (
            with_settings(Settings { crop: Some(Tile { x: 790, y: 0, width: 20, height: 1 }), ..Settings::default() }),
            ["settings", "crop"],
        ),
        (Scene { viewpoint: Viewpoint::Camera(blind), ..Scene::default() }, ["camera", "no direction"]),
        (Scene { lights: vec![Light::Sun(dark)], ..Scene::default() }, ["light 1", "no direction"]),
    ];
    for (scene, words) in faults {
        assert_says(&World::new(&scene).err().unwrap().to_string(), &words);
    }
}

#[test]
fn a_film_refuses_what_does_not_fit_it() {
    let world = World::new(&scene_of(triangle(), Material::default())).unwrap();
    let film = world.film().unwrap();
    let mut renderer = Renderer::new(&world, SimdLevel::best()).unwrap();
    let left = Tile { x: 0, y: 0, width: 8, height: 8 };
    film.add(&renderer.render(left, 0..4)).unwrap();
    let before = film.clone();
    for (tile, samples) in [
        (left, 3..5),
        (Tile { width: 16, ..left }, 0..1),
        (Tile { x: 3, ..left }, 9..10),
        (Tile { x: 16, ..left }, 0..1),
    ] {
        assert!(film.add(&renderer.render(tile, samples)).is_err());
    }
    assert!(film == before);
    assert_eq!(renderer.render(left, Settings::MAX_SAMPLES - 1..u64::MAX).samples.end, Settings::MAX_SAMPLES);

    let options = Options::default();
    assert_says(&fill(&world, &film, &Samples::from(0..1 << 33), &options).unwrap_err().to_string(), &["no more than"]);
    let small = Film::new(8, 8, film.layers().into()).unwrap();
    assert_says(&fill(&world, &small, &Samples::from(0..1), &options).unwrap_err().to_string(), &["another picture"]);
    assert!(Film::new(0, 8, film.layers().into()).is_err() && Film::new(8, 8, Vec::new()).is_err());
    assert!(burnish_cli::Picture::new(2, 2, vec![[0.0; 3]; 3]).save(Folder::new().path("a.png")).is_err());
}

#[test]
fn a_picture_keeps_the_view_and_the_exposure_of_its_scene() {
    let folder = Folder::new();
    let scene = folder.scene("render = { width = 8, height = 8, samples = 4, view = \"agx\", exposure = -1.5 }");
    let outcome = render(&World::new(&scene).unwrap(), &Options::default()).unwrap();
    burnish_cli::Picture::of(&outcome.film, &[]).save(folder.path("library.ppm")).unwrap();
    folder.run("render scene.toml -o command.ppm", 0);
    assert_eq!(folder.read("library.ppm"), folder.read("command.ppm"));
}

#[test]
fn shots_share_a_compiled_scene_and_leave_it_as_it_is() {
    let mut scene = burnish_cli::load("fog".as_ref(), None).unwrap().scene;
    scene.settings = Settings { width: 16, height: 8, samples: 8, ..scene.settings };
    let picture = |world: &World| render(world, &Options::default()).unwrap().film.picture();
    let first = World::new(&scene).unwrap();
    let before = picture(&first);
    let turned = Camera { from: scene.camera().from + DVec3::X, ..scene.camera() };
    let second = World::of_shot(first.scene(), &turned, &Settings { seed: 5, ..scene.settings }).unwrap();
    assert!(picture(&second) != before && picture(&first) == before);
    assert!(picture(&World::of_shot(first.scene(), &scene.camera(), &scene.settings).unwrap()) == before);
}
