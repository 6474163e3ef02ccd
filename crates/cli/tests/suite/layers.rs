//! Coats, films, sheets, mixes and culling.

use std::f64::consts::PI;
use std::sync::Arc;

use burnish_cli::Options;
use burnish_core::scene::*;
use burnish_core::{SimdLevel, World};
use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};

use crate::support::*;

#[test]
fn a_coat_looks_like_a_real_sheet_of_glass_over_paint() {
    let floor = |height: f64, material: &str| {
        FLOOR
            .replace("0, 50], u", &format!("{height:?}, 50], u"))
            .replace(" }", &format!(", material = {{ {material} }} }}"))
    };
    let color = "color = [0.1, 0.5, 0.95]";
    for (from, sun) in [("[0, 1, 0.1]", "[1, -1, 0]"), ("[3, 1, 0]", "[0, -1, 0]"), ("[1, 1, 0]", "[0, -1, 4]")] {
        let setting = format!(
            "{NIGHT}camera = {{ from = {from}, at = [0, 0, 0], fov = 0.01 }}\nlights = [{{ type = \"sun\", direction = {sun}, angle = 25 }}]\n"
        );
        let real = objects(&[floor(0.0, "type = \"glass\""), floor(-0.001, &format!("type = \"diffuse\", {color}"))]);
        let coated = objects(&[floor(0.0, &format!("type = \"coated\", {color}"))]);
        let [real, coated] = [(real, 1 << 19), (coated, 1 << 12)]
            .map(|(things, samples)| render(&(things + &setting), 1, samples).pixels[0]);
        assert_color(coated / real, [1.0; 3], 0.025);
    }
}

/// What a surface reflects head-on, with nothing behind it.
fn reflected(material: &str) -> DVec3 {
    let backing = screen("type = \"light\", emission = 0").replace("-1, 0]", "-1, -1]");
    render(&[FURNACE, FLAT_VIEW, &objects(&[screen(material), backing])].concat(), 1, 1 << 14).pixels[0]
}

#[test]
fn a_pane_reflects_from_both_faces_and_lets_shadow_rays_through() {
    assert_color(reflected("type = \"thin_glass\""), [0.076_923; 3], 2e-4);
    let pane =
        "{ type = \"quad\", corner = [-1, 1, 1], u = [2, 0, 0], v = [0, 0, -2], material = { type = \"thin_glass\" } }";
    let sun = "render = { max_bounces = 1 }\nlights = [{ type = \"sun\", irradiance = 1, angle = 0 }]\n";
    render(&[NIGHT, FLOOR_VIEW, sun, &objects(&[FLOOR, pane])].concat(), 1, 16).assert_all(GREY * 0.923_077, 1e-4);
}

#[test]
fn a_leaf_is_lit_from_both_sides() {
    let leaf = objects(&[screen("type = \"translucent\", color = [0.5, 0, 0.1], transmittance = [0, 0.3, 0.2]")]);
    let suns = "lights = [{ type = \"sun\", direction = [0, 0, -1], irradiance = 1 }, { type = \"sun\", direction = [0, 0, 1], irradiance = 2 }]\n";
    assert_color(render(&[NIGHT, FLAT_VIEW, suns, &leaf].concat(), 1, 1 << 14).pixels[0] * PI, [0.5, 0.6, 0.5], 0.003);
}

#[test]
fn a_thin_film_has_airys_reflectance() {
    let film = |ior: f64, thickness: f64| {
        reflected(&format!(
            "type = \"principled\", color = 0, roughness = 0, iridescence = 1, iridescence_ior = {ior:?}, iridescence_thickness = {thickness:?}"
        ))
    };
    // A quarter of a green wave cancels or adds to the base's reflection, and half of one changes nothing.
    let quarter_wave = |ior: f64| libm::pow((1.5 - ior * ior) / (1.5 + ior * ior), 2.0);
    for (ior, waves, want, tolerance) in [
        (1.22, 0.25, quarter_wave(1.22), 0.002),
        (2.2, 0.25, quarter_wave(2.2), 0.01),
        (1.3, 0.5, 0.04, 0.002),
        (2.2, 0.0, 0.04, 1e-4),
    ] {
        let got = film(ior, 545.0 * waves / ior).y;
        assert!((got - want).abs() < tolerance, "{got} for {waves} waves of index {ior}, not {want}");
    }
    // A thick one is two separate faces.
    let (top, bottom) = (1.0 / 9.0, 1.0 / 49.0);
    assert_color(film(2.0, 20_000.0), [(top + bottom - 2.0 * top * bottom) / (1.0 - top * bottom); 3], 1e-4);
}

fn mix(first: Material, second: Material, amount: impl Into<Input>) -> Material {
    Finish::Mix { first: Arc::new(first), second: Arc::new(second), amount: amount.into() }.into()
}

fn with_screen(setting: &str, material: Material) -> Scene {
    let mut scene = Folder::new().scene(&[setting, FLAT_VIEW, &objects(&[screen("type = \"light\"")])].concat());
    scene.objects[0].material = Some(Arc::new(material));
    scene
}

#[test]
fn a_mix_is_the_mean_of_its_parts_and_keeps_its_own_glow() {
    let paint = mix(Material::diffuse(Vec3::X), Material::diffuse(Vec3::Y), 0.25);
    let holed = Material { emission: Vec3::Z.into(), ..mix(paint, Material::interface(None), 0.2) };
    let picture =
        Picture::of(with_screen("environment = { type = \"constant\", color = [1, 1, 0] }\n", holed), 1, 1 << 17);
    assert_color(picture.pixels[0], [0.8 * 0.75 + 0.2, 0.8 * 0.25 + 0.2, 0.8], 0.005);
}

/// A square that fills the view, at this depth.
fn card(depth: f32, faces_camera: bool, material: Material) -> Object {
    let positions = vec![[-1.0, -1.0, depth], [1.0, -1.0, depth], [1.0, 1.0, depth], [-1.0, 1.0, depth]];
    let triangles = if faces_camera { vec![[0, 1, 2], [0, 2, 3]] } else { vec![[0, 2, 1], [0, 3, 2]] };
    Object::new(
        Shape::Mesh { mesh: Arc::new(Mesh { positions, triangles, ..Mesh::default() }), smooth: None },
        material,
    )
}

#[test]
fn only_the_camera_sees_through_a_culled_back_even_onto_its_twin() {
    let culled = |material| Material { culls_back: true, ..material };
    let mut scene =
        Folder::new().scene(&[NIGHT, FLAT_VIEW, "lights = [{ type = \"sun\", direction = [0, 0, -1] }]"].concat());
    scene.objects =
        vec![card(0.0, false, culled(Material::diffuse(1.0))), card(0.0, true, culled(Material::light(0.5)))];
    Picture::of(scene.clone(), 4, 16).assert_all(0.5, 1e-6);
    scene.objects = vec![
        card(0.001, false, culled(Material::diffuse(0.0))),
        card(0.0, true, Material { emission: 0.25.into(), ..Material::diffuse(1.0) }),
    ];
    assert_near(Picture::of(scene, 9, 16).at(4, 4).x, 0.25, 1e-6);
}

#[test]
fn a_glow_that_is_not_sampled_lights_as_much_at_any_level() {
    for level in [1.0, 1e-9] {
        let mut scene = Folder::new()
            .scene(&[NIGHT, FLOOR_VIEW, &objects(&[FLOOR, &ball([0.0, 2.0, 0.0], 1.0, "type = \"light\"")])].concat());
        scene.objects[1].material = Some(Arc::new(Material { unsampled: true, ..Material::light(level) }));
        Picture::of(scene, 1, 1 << 14).assert_all(0.5 / 4.0 * f64::from(level), 0.01);
    }
}

#[test]
fn a_phantom_lights_without_being_seen_and_a_lamp_fades_with_its_range() {
    let mut scene = Folder::new()
        .scene(&[NIGHT, FLOOR_VIEW, &objects(&[FLOOR, &ball([0.0, 2.0, 0.0], 1.0, "type = \"light\"")])].concat());
    scene.objects[1].material = Some(Arc::new(Material { phantom: true, opacity: 0.0.into(), ..Material::light(1.0) }));
    Picture::of(scene.clone(), 1, 256).assert_all(0.5 / 4.0, 0.001);
    scene.objects.pop();
    for (range, left) in [(4.0, 15.0 / 16.0), (1.9, 0.0)] {
        scene.lights = vec![Light::Lamp(Lamp {
            position: DVec3::Y * 2.0,
            intensity: Vec3::ONE,
            radius: 0.0,
            spot: None,
            range: Some(range),
        })];
        Picture::of(scene.clone(), 1, 4).assert_all(GREY / 4.0 * left, 1e-4);
    }
}

fn squares(count: f32) -> Input {
    Texture::Squares(Affine2::from_scale(Vec2::splat(count))).into()
}

#[test]
fn textures_combine_and_take_their_coordinates_from_mappings() {
    let shown = |emission: Input| {
        Picture::of(with_screen(NIGHT, Material::light(emission)), 2, 4)
            .pixels
            .iter()
            .map(|pixel| pixel.x)
            .collect::<Vec<_>>()
    };
    let mapped = |input: Input, mapping| Input::from(Texture::Mapped(input, mapping));
    let graded = || Input::from(Texture::Mix { first: 0.25.into(), second: 4.0.into(), amount: squares(2.0) });
    let cases = [
        (squares(2.0), [1.0, 0.0, 0.0, 1.0]),
        (graded().times(graded()).times(2.0.into()), [32.0, 0.125, 0.125, 32.0]),
        (Texture::Curved(graded(), Curve::Power(0.5)).into(), [2.0, 0.5, 0.5, 2.0]),
        (Texture::Curved(graded(), Curve::Step(4.0)).into(), [1.0, 0.0, 0.0, 1.0]),
        (Texture::Curved(Vec3::Y.into(), Curve::Angle(10.0)).into(), [145.0; 4]),
        (Texture::Cubes(DAffine3::from_translation(DVec3::new(0.0, 0.0, 1.5))).into(), [0.0, 1.0, 1.0, 0.0]),
        (mapped(squares(1.0), Mapping::Planar(DAffine3::from_scale(DVec3::X))), [1.0, 0.0, 1.0, 0.0]),
        (mapped(squares(2.0), Mapping::Cylindrical(DAffine3::from_translation(DVec3::Z * 0.1))), [1.0, 1.0, 0.0, 0.0]),
        (mapped(squares(2.0), Mapping::Spherical(DAffine3::from_translation(DVec3::Z))), [0.0, 0.0, 1.0, 1.0]),
    ];
    for (emission, want) in cases {
        let got = shown(emission.clone());
        assert!(
            got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-4 * (want + 1.0)),
            "{got:?} from {emission:?}"
        );
    }
}

#[test]
fn all_of_these_give_the_same_sums_however_the_work_is_split() {
    let mut scene = burnish_cli::load("fog".as_ref(), None).unwrap().scene;
    let metal = CoatedBase::Conductor {
        reflectance: Reflectance::Index { eta: 0.2.into(), k: 3.0.into() },
        roughness: 0.3.into(),
    };
    let lacquer =
        Finish::Coated(Box::new(Coated { base: metal, ior: 1.4.into(), roughness: 0.0.into(), thickness: 0.1.into() }));
    let pattern = Texture::Mapped(squares(9.0), Mapping::Spherical(DAffine3::IDENTITY));
    let coat = Principled { clearcoat: 1.0.into(), clearcoat_normal: Some(squares(5.0)), ..Principled::default() };
    let glazed = mix(Finish::ThinGlass { ior: 1.5.into() }.into(), Finish::Principled(Box::new(coat)).into(), 0.5);
    scene.objects[0].material = Some(Arc::new(mix(lacquer.into(), glazed, pattern)));
    scene.objects.push(card(1.0, false, Material { culls_back: true, ..Material::default() }));
    scene.settings = Settings { width: 40, height: 24, samples: 24, filter: Filter::Mitchell, ..scene.settings };
    let world = World::new(&scene).unwrap();
    let film = |simd, tile| burnish_cli::render(&world, &Options { simd, tile, ..Options::default() }).unwrap().film;
    let first = film(SimdLevel::best(), 64);
    assert!(first.dropped().count == 0 && SimdLevel::available().all(|level| film(level, 8) == first));
}
