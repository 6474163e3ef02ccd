//! The example scenes that have too many objects to type.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn scene(description: &str, objects: impl IntoIterator<Item = String>, tables: &str) -> String {
    let objects: String = objects.into_iter().map(|object| format!("  {{ {object} }},\n")).collect();
    format!("# {description}\n# Written by `cargo xtask generate`.\n\nobjects = [\n{objects}]\n{tables}")
}

fn grid(reach: i32) -> impl Iterator<Item = (f64, f64)> {
    (-reach..reach).flat_map(move |x| (-reach..reach).map(move |z| (x.into(), z.into())))
}

fn triple([a, b, c]: [f64; 3]) -> String {
    format!("[{a:.3}, {b:.3}, {c:.3}]")
}

fn sphere(center: [f64; 3], radius: f64, material: &str) -> String {
    format!("type = \"sphere\", center = {}, radius = {radius}, material = {material}", triple(center))
}

fn floor(material: &str) -> String {
    format!("type = \"quad\", corner = [-500, 0, 500], u = [1000, 0, 0], v = [0, 0, -1000], material = \"{material}\"")
}

fn mesh(file: &str, scale: f64, rotate: [f64; 3], translate: [f64; 3], material: &str) -> String {
    let rotate = triple(rotate);
    let translate = triple(translate);
    format!(
        "type = \"mesh\", file = \"assets/{file}\", smooth = true, scale = {scale:.2}, rotate = {rotate}, translate = {translate}{material}"
    )
}

pub fn cover() -> String {
    const GROUND: f64 = 1000.0;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let mut unit = || random.random::<f64>();
    let mut objects = vec![
        sphere([0.0, -GROUND, 0.0], GROUND, "{ type = \"diffuse\", color = 0.5 }"),
        sphere([-4.0, 1.0, 0.0], 1.0, "{ type = \"diffuse\", color = [0.4, 0.2, 0.1] }"),
        sphere([0.0, 1.0, 0.0], 1.0, "{ type = \"glass\" }"),
        sphere([4.0, 1.0, 0.0], 1.0, "{ type = \"metal\", color = [0.7, 0.6, 0.5] }"),
    ];
    for (x, z) in grid(11) {
        let (x, z) = (x + 0.6 * unit(), z + 0.6 * unit());
        let material = match unit() {
            ..0.78 => format!("{{ type = \"diffuse\", color = {} }}", triple([(); 3].map(|()| unit() * unit()))),
            0.78..0.93 => format!(
                "{{ type = \"metal\", color = {}, fuzz = {:.2} }}",
                triple([(); 3].map(|()| 0.5 + unit() / 2.0)),
                unit() / 2.0
            ),
            _ => "{ type = \"glass\" }".into(),
        };
        if [-4.0, 0.0, 4.0].iter().all(|large| libm::hypot(x - large, z) > 0.95) {
            objects.push(sphere([x, 0.2 - (x * x + z * z) / (2.0 * GROUND), z], 0.2, &material));
        }
    }
    let camera = "\n[camera]\nfrom = [13, 2, 3]\nat = [0, 0, 0]\nfov = 20\naperture = 0.1\nfocus = 10\n";
    scene("The field of spheres from the cover of Ray Tracing in One Weekend.", objects, camera)
}

pub fn instances() -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let vases = grid(12).map(|(x, z)| {
        let material =
            ["", "", ", material = \"clay\"", ", material = \"brass\""][random.random_range(0..4_u32) as usize];
        let place = [1.9 * x + random.random_range(0.0..0.5), 0.0, 1.9 * z + random.random_range(0.0..0.5)];
        mesh("vase.obj", random.random_range(0.5..0.9), [0.0, random.random_range(0.0..360.0), 0.0], place, material)
    });
    let tables = r#"
[camera]
from = [18, 6, 26]
at = [10, 0, 14]
fov = 32
aperture = 0.15
focus = 11

[environment]
type = "image"
file = "assets/sky.hdr"
rotate = 150

[materials]
sand = { type = "diffuse", color = [0.45, 0.38, 0.28] }
clay = { type = "diffuse", color = [0.55, 0.2, 0.1] }
brass = { type = "conductor", color = [0.9, 0.7, 0.35], roughness = 0.5 }
"#;
    scene("576 vases that share one mesh.", std::iter::once(floor("sand")).chain(vases), tables)
}

pub fn many_lights() -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let things = grid(7).map(|(x, z)| {
        let x = 2.2 * x + random.random_range(0.0..0.8);
        let z = 2.2 * z + random.random_range(0.0..0.8);
        if random.random_range(0..2_u32) == 0 {
            return mesh("vase.obj", 0.7, [0.0; 3], [x, 0.0, z], ", material = \"plaster\"");
        }
        mesh(
            "knot.ply",
            0.13,
            [(); 3].map(|()| random.random_range(0.0..360.0)),
            [x, random.random_range(0.6..1.6), z],
            ", material = \"neon\"",
        )
    });
    let tables = r#"
[render]
view = "agx"
exposure = 1

[camera]
from = [9, 4.5, 19]
at = [5, 0, 9]
fov = 34

[environment]
type = "constant"
color = 0

[materials]
plaster = { type = "diffuse", color = 0.6 }
neon = { type = "light", emission = { type = "vertex_colors", factor = 9 } }
"#;
    scene(
        "About a hundred glowing instances, of thousands of triangles each.",
        std::iter::once(floor("plaster")).chain(things),
        tables,
    )
}
