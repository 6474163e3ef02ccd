//! Scenes whose answer is known on paper.

use crate::support::*;

const GREY_PAINT: &str = "type = \"diffuse\"";

#[test]
fn a_convex_object_in_a_furnace_shows_its_colour_at_any_size_and_place() {
    let folder = Folder::new();
    folder.write("ball.obj", icosphere(2));
    let shapes = [
        "type = \"sphere\", radius = 1",
        "type = \"box\", min = [-1, -1, -1], max = [1, 1, 1]",
        "type = \"mesh\", file = \"ball.obj\"",
    ];
    for (size, at) in [(1.0, 0.0), (1e-9, 0.0), (1e12, 0.0), (16.0, 1e5), (1.0, 1e9)] {
        for (shape, stretch) in shapes.iter().flat_map(|shape| [(shape, 1.0), (shape, -1.7)]) {
            let place =
                format!("scale = {:?}, rotate = [20, 30, 40], translate = {:?}", [size, size * stretch, size], [at; 3]);
            let camera =
                format!("camera = {{ from = {:?}, at = {:?}, fov = 15 }}\n", [at, at, at + 4.0 * size], [at; 3]);
            folder
                .render(&(camera + FURNACE + &objects(&[format!("{{ {shape}, {place} }}")])), 8, 64)
                .assert_all(0.5, 1e-6);
        }
    }
}

#[test]
fn the_film_keeps_its_precision_in_the_dimmest_and_the_brightest_light() {
    for level in [1e-25, 1e-8, 0.3, 1e9, 1e28] {
        let sky = format!("environment = {{ type = \"constant\", color = {level:e} }}\n");
        render(&(sky + FLAT_VIEW + &objects(&[screen(GREY_PAINT)])), 2, 16).assert_all(level / 2.0, 1e-6);
    }
    // Past 2²⁴ samples, a sum in single precision would stop growing.
    render("environment = { type = \"constant\", color = 0.3 }", 1, 20_000_000).assert_all(0.3, 1e-7);
}

#[test]
fn a_vast_ground_has_no_acne_and_meets_small_things_exactly() {
    let folder = Folder::new();
    folder.write("ground.obj", "v -1e5 0 1e5\nv 1e5 0 1e5\nv 1e5 0 -3e5\nv -1e5 0 -3e5\nf 1 2 3 4");
    let quad = "{ type = \"quad\", corner = [-1e5, 0, 1e5], u = [2e5, 0, 0], v = [0, 0, -2e5]";
    for ground in
        [&ball([0.0, -1e5, 0.0], 1e5, GREY_PAINT), &format!("{quad} }}"), "{ type = \"mesh\", file = \"ground.obj\" }"]
    {
        let far = "camera = { from = [13, 2, 3], at = [0, 0, 0], fov = 8 }\n";
        folder.render(&[far, FURNACE, &objects(&[ground])].concat(), 8, 256).assert_all(0.5, 1e-6);
        // A black ball hides (radius / distance)² of the sky from the point below it.
        let near = "camera = { from = [0.03, 0.003, 0], at = [0, 0, 0], fov = 0.001 }\n";
        let speck = ball([0.0, 0.002, 0.0], 0.001, "type = \"diffuse\", color = 0");
        assert_near(
            folder.render(&[near, FURNACE, &objects(&[ground, &speck])].concat(), 2, 4096).mean(),
            0.375,
            0.002,
        );
    }
    let tilted = format!("{quad}, rotate = [10, 20, 5] }}");
    folder
        .render(
            &["camera = { from = [13, 9, 3], at = [0, 0, 0], fov = 8 }\n", FURNACE, &objects(&[tilted])].concat(),
            8,
            256,
        )
        .assert_all(0.5, 1e-6);
}

#[test]
fn no_light_gets_into_a_sealed_room() {
    let folder = Folder::new();
    folder.write("ball.obj", icosphere(0));
    let outside = "environment = { type = \"constant\", color = 1e6 }\nlights = [{ type = \"sun\", direction = [1, -2, 3] }]\ncamera = {}\n";
    for shape in [
        "type = \"box\", min = [-1, -1, -1], max = [1, 1, 1]",
        "type = \"sphere\", radius = 1",
        "type = \"mesh\", file = \"ball.obj\"",
    ] {
        for (size, turn) in [(1e-4, 0), (1e4, 0), (0.37, 33)] {
            let room = format!(
                "{{ {shape}, scale = {size:e}, rotate = [{turn}, {turn}, 0], material = {{ type = \"diffuse\", color = 0.9 }} }}"
            );
            assert_eq!(folder.render(&(outside.to_owned() + &objects(&[room])), 8, 256).mean(), 0.0, "{shape} {size}");
        }
    }
}

#[test]
fn a_glowing_room_adds_one_term_for_each_bounce() {
    let walls = "material = { type = \"diffuse\", color = 0.98, emission = 0.5, two_sided = true }";
    let room = objects(&[format!("{{ type = \"box\", min = [-1, -1, -1], max = [1, 2, 3], {walls} }}")]);
    for bounces in [0, 1, 3, 1024] {
        let text = format!("render = {{ max_bounces = {bounces} }}\ncamera = {{}}\n{NIGHT}{room}");
        assert_near(render(&text, 8, 256).mean(), 0.5 * (1.0 - libm::pow(0.98, f64::from(bounces + 1))) / 0.02, 0.01);
    }
}

#[test]
fn white_materials_vanish_in_a_furnace() {
    for roughness in [0.0, 0.05, 0.3, 0.6, 1.0] {
        let materials = [
            "type = \"glass\"",
            "type = \"glass\", ior = 2.4",
            "type = \"conductor\", color = 1",
            "type = \"principled\"",
            "type = \"principled\", metallic = 1, anisotropy = 0.8",
            "type = \"principled\", transmission = 1",
            "type = \"principled\", transmission = 1, thin = false",
            "type = \"principled\", metallic = 0.4, clearcoat = 1, clearcoat_roughness = 0.2, sheen = 1, sheen_roughness = 0.4, opacity = 0.7",
        ];
        for material in materials {
            let sphere = ball([0.0; 3], 1.0, &format!("{material}, roughness = {roughness}"));
            let picture = render(&[FURNACE, FLAT_VIEW, &objects(&[sphere])].concat(), 4, 8192);
            let is_even = picture.pixels.iter().all(|pixel| (pixel.x - 1.0).abs() < 0.02);
            assert!(is_even && (picture.mean() - 1.0).abs() < 0.01, "{material} at {roughness}: {picture:?}");
        }
    }
}

#[test]
fn a_bubble_in_glass_vanishes_too() {
    let spheres = [ball([0.0; 3], 1.0, "type = \"glass\""), ball([0.0; 3], 0.8, "type = \"glass\", ior = 0.6667")];
    render(&[FURNACE, FLAT_VIEW, &objects(&spheres)].concat(), 8, 64).assert_all(1.0, 1e-3);
}

#[test]
fn a_slab_of_glass_reflects_a_thirteenth_head_on() {
    let slab = "{ type = \"box\", min = [-9, -9, -1], max = [9, 9, 0], material = { type = \"glass\" } }";
    let sky = "environment = { bottom = 0, top = 1 }\ncamera = { type = \"orthographic\", height = 1, from = [0, 5, 0], at = [0, 0, 0] }\n";
    let lying = slab.replace("material", "rotate = [-90, 0, 0], material");
    assert_near(render(&(sky.to_owned() + &objects(&[lying])), 2, 16_384).mean(), 0.076_923, 0.003);
}

#[test]
fn radiance_is_squeezed_inside_glass() {
    let inside = objects(&[ball([0.0; 3], 1.0, "type = \"glass\", color = 0.5")]);
    render(&["camera = {}\n", FURNACE, &inside].concat(), 2, 4096).assert_all(0.5 * 1.5 * 1.5, 0.002);
}

#[test]
fn emission_leaves_the_front_unless_it_is_two_sided() {
    let seen = |keys: &str, material: &str| {
        let quad = screen(&format!("type = \"light\", emission = 0.5{material}"))
            .replace("material", &format!("{keys}material"));
        render(&[FURNACE, FLAT_VIEW, &objects(&[quad])].concat(), 2, 4).mean()
    };
    assert_eq!([seen("", ""), seen("scale = [-1, 1, 1], ", ""), seen("scale = [1, 1, -1], ", "")], [0.5, 0.5, 0.0]);
    assert_eq!([seen("rotate = [0, 180, 0], ", ""), seen("rotate = [0, 180, 0], ", ", two_sided = true")], [0.0, 0.5]);
}

#[test]
fn where_quads_coincide_a_light_shows_and_else_the_later_one() {
    let [dark, light, lamp] =
        ["type = \"diffuse\", color = 0.25", "type = \"diffuse\", color = 0.75", "type = \"light\", emission = 2"]
            .map(screen);
    let seen = |quads: &[&String]| render(&[FURNACE, FLAT_VIEW, &objects(quads)].concat(), 4, 4).mean();
    assert_eq!([seen(&[&dark, &light]), seen(&[&light, &dark]), seen(&[&lamp, &dark])], [0.75, 0.25, 2.0]);
}

#[test]
fn far_objects_that_are_not_seen_leave_the_subject_as_it_is() {
    let subject = |x: f64| {
        let cube =
            format!("{{ type = \"box\", min = [0.6, 0, -0.3], max = [1, 0.4, 0.1], translate = [{x:?}, 0, 0] }}");
        vec![FLOOR.replace("-50, 0", &format!("{:?}, 0", x - 50.0)), cube, ball([x, 0.5, 0.0], 0.5, "type = \"glass\"")]
    };
    let picture = |x: f64, others: Vec<String>| {
        let camera = format!("camera = {{ from = [{x:?}, 1, 4], at = [{x:?}, 0.5, 0], fov = 30 }}\n");
        render(&(camera + &objects(&[subject(x), others].concat())), 8, 256)
    };
    let alone = picture(0.0, Vec::new());
    // Behind the camera, ahead of it under the floor, and left at the origin while the subject is far from it.
    for (x, center) in [(0.0, [1e6, 1e6, 1e6]), (0.0, [0.0, -1e6, -1e7]), (3e8, [0.0; 3])] {
        let cluster = (0..9).map(|index| ball(center.map(|at| at + f64::from(index)), 0.1, "type = \"diffuse\""));
        picture(x, cluster.collect()).assert_like(&alone, 0.02);
    }
}

#[test]
fn deep_stacks_of_clear_sheets_pass_the_product_of_what_each_passes() {
    for gap in [0.0, 0.001] {
        let sheet = |index: u32| {
            let depth = format!("-1, {:?}]", f64::from(index) * gap);
            screen("type = \"light\", emission = 0, opacity = 0.0004").replace("-1, 0]", &depth)
        };
        let sheets: Vec<String> = (0..2500).map(sheet).collect();
        let passing = libm::pow(1.0 - 0.0004, 2500.0);
        render(&[FURNACE, FLAT_VIEW, &objects(&sheets)].concat(), 1, 2048).assert_all(passing, 0.08);
        // A shadow ray is dimmed by each, without noise.
        let wall = screen("type = \"diffuse\", color = 1").replace("-1, 0]", "-1, -2]");
        let sun = "lights = [{ type = \"sun\", direction = [0, 0, -1], irradiance = 1 }]\n";
        let between = FLAT_VIEW.replace("5]", "-1]").replace("at = [0, 0, 0]", "at = [0, 0, -2]");
        let text = [NIGHT, &between, sun, &objects(&[&sheets[..], &[wall]].concat())].concat();
        render(&text, 1, 4).assert_all(passing / std::f64::consts::PI, 1e-3);
    }
}
