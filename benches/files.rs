//! Readers, writers and films, on all cores. The files are made here, and each is checked by what comes back.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use burnish_cli::{Options, Reel, Vault};
use burnish_core::World;
use burnish_core::color::srgb_to_linear;
use burnish_core::film::Samples;
use burnish_core::scene::{Environment, Mesh, Named, Scene, Shape};
use burnish_formats::film::{Label, Split};
use burnish_formats::{Format, Picture};
use criterion::Criterion;

use crate::shapes::{area, corners, torus};
use crate::support::{assert_near, bench, example, mean};

const SIDE: u32 = 256;
const SPHERES: u32 = 10_000;
const SIZE: (u32, u32) = (1280, 720);
const PIXELS: u64 = SIZE.0 as u64 * SIZE.1 as u64;

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("bench-{name}"))
}

fn written(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(scratch(name), bytes).expect("the scratch folder can be written");
    scratch(name)
}

fn load(path: &Path) -> Scene {
    burnish_cli::load(path, None).expect("the file is valid").scene
}

fn lines<T>(items: &[T], line: impl Fn(&T) -> String) -> Vec<u8> {
    items.iter().flat_map(|item| (line(item) + "\n").into_bytes()).collect()
}

fn obj(mesh: &Mesh) -> Vec<u8> {
    let faces = lines(&mesh.triangles, |[a, b, c]| format!("f {} {} {}", a + 1, b + 1, c + 1));
    [lines(&mesh.positions, |[x, y, z]| format!("v {x} {y} {z}")), faces].concat()
}

fn ply_header(mesh: &Mesh, encoding: &str) -> Vec<u8> {
    let vertices = mesh.positions.len();
    let faces = mesh.triangles.len();
    let elements = format!(
        "element vertex {vertices}\nproperty float x\nproperty float y\nproperty float z\nelement face {faces}"
    );
    format!("ply\nformat {encoding} 1.0\n{elements}\nproperty list uchar uint vertex_indices\nend_header\n").into()
}

fn text_ply(mesh: &Mesh) -> Vec<u8> {
    let faces = lines(&mesh.triangles, |[a, b, c]| format!("3 {a} {b} {c}"));
    [ply_header(mesh, "ascii"), lines(&mesh.positions, |[x, y, z]| format!("{x} {y} {z}")), faces].concat()
}

fn binary_ply(mesh: &Mesh) -> Vec<u8> {
    let positions = mesh.positions.as_flattened().iter().flat_map(|number| number.to_le_bytes());
    let faces =
        mesh.triangles.iter().flat_map(|face| [3].into_iter().chain(face.iter().flat_map(|index| index.to_le_bytes())));
    ply_header(mesh, "binary_little_endian").into_iter().chain(positions).chain(faces).collect()
}

fn stl(mesh: &Mesh) -> Vec<u8> {
    let face = |triangle| {
        let numbers = corners(mesh, triangle).into_iter().flat_map(|corner| corner.as_vec3().to_array());
        [0; 12].into_iter().chain(numbers.flat_map(f32::to_le_bytes)).chain([0; 2])
    };
    let count = (mesh.triangles.len() as u32).to_le_bytes();
    [0; 80].into_iter().chain(count).chain((0..mesh.triangles.len()).flat_map(face)).collect()
}

fn glb(mesh: &Mesh) -> Vec<u8> {
    let positions: Vec<u8> = mesh.positions.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    let indices: Vec<u8> = mesh.triangles.as_flattened().iter().flat_map(|index| index.to_le_bytes()).collect();
    let json = serde_json::json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "buffers": [{ "byteLength": positions.len() + indices.len() }],
        "bufferViews": [
            { "buffer": 0, "byteLength": positions.len() },
            { "buffer": 0, "byteOffset": positions.len(), "byteLength": indices.len() },
        ],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": mesh.positions.len() },
            { "bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": 3 * mesh.triangles.len() },
        ],
    });
    let chunk = |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
    let json = format!("{:<1024}", json.to_string());
    let chunks = [chunk(b"JSON", json.as_bytes()), chunk(b"BIN\0", &[positions, indices].concat())].concat();
    [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}

fn pbrt(mesh: &Mesh) -> Vec<u8> {
    let positions = lines(&mesh.positions, |[x, y, z]| format!("{x} {y} {z}"));
    let indices = lines(&mesh.triangles, |[a, b, c]| format!("{a} {b} {c}"));
    [br#"WorldBegin Shape "trianglemesh" "point3 P" ["#, &positions[..], br#"] "integer indices" ["#, &indices, b"]"]
        .concat()
}

/// In triangles, or for the scene file, in objects.
pub fn meshes(criterion: &mut Criterion) {
    type Writer = fn(&Mesh) -> Vec<u8>;
    let writers: [(&str, Writer); 6] = [
        ("mesh.glb", glb),
        ("mesh.pbrt", pbrt),
        ("mesh.obj", obj),
        ("text.ply", text_ply),
        ("binary.ply", binary_ply),
        ("binary.stl", stl),
    ];
    for (name, write) in writers {
        bench(criterion, &format!("read/{name}"), (2 * SIDE * SIDE).into(), || {
            let original = torus(SIDE);
            let path = written(name, write(&original));
            let Shape::Mesh { mesh, .. } = &load(&path).objects[0].shape else { panic!("it is no mesh") };
            assert_eq!(mesh.triangles.len(), original.triangles.len());
            assert_near(area(mesh), area(&original), 1e-6);
            move || load(&path)
        });
    }
    bench(criterion, "read/scene.toml", SPHERES.into(), || {
        let sphere = |x: &u32| {
            format!(
                "[[objects]]\ntype = \"sphere\"\ncenter = [{x}, 0.5, -2.25]\nradius = 0.4\nmaterial = {{ type = \"metal\", fuzz = 0.1 }}"
            )
        };
        let path = written("scene.toml", lines(&Vec::from_iter(0..SPHERES), sphere));
        let places = load(&path)
            .objects
            .into_iter()
            .map(|object| if let Shape::Sphere { center, .. } = object.shape { center.x } else { -1.0 });
        assert!(places.eq((0..SPHERES).map(f64::from)));
        move || load(&path)
    });
}

/// A noisy render, which is as hard to compress as real ones are. No value is above 1.
fn picture() -> Picture {
    let world = World::new(&example("cover", SIZE, 2)).expect("the scene is valid");
    let pixels = burnish_cli::render(&world, &Options::default()).expect("the film fits").film.picture();
    Picture::new(SIZE.0, SIZE.1, pixels.into_iter().map(|pixel| pixel.map(|value| value.min(1.0))).collect())
}

fn encoded(format: Format, picture: &Picture) -> Vec<u8> {
    let mut bytes = Vec::new();
    format.encode(picture, &mut bytes).expect("memory can be written");
    bytes
}

const FORMATS: [&str; 6] = ["png", "jpg", "ppm", "hdr", "pfm", "exr"];

/// By another library, or for PFM by hand.
fn mean_of_file(name: &str, bytes: &[u8]) -> f64 {
    if name == "pfm" {
        let numbers = bytes[bytes.len() - 12 * PIXELS as usize..].as_chunks().0.as_chunks().0;
        return mean(&numbers.iter().map(|pixel: &[_; 3]| pixel.map(f32::from_le_bytes)).collect::<Vec<_>>());
    }
    let decode = if matches!(name, "hdr" | "exr") { |value| value } else { srgb_to_linear };
    let image = image::load_from_memory(bytes).expect("the file is valid").into_rgb32f();
    mean(&image.pixels().map(|pixel| pixel.0.map(decode)).collect::<Vec<_>>())
}

pub fn writers(criterion: &mut Criterion) {
    let picture = LazyCell::new(picture);
    for name in FORMATS {
        bench(criterion, &format!("write/{name}"), PIXELS, || {
            let format = Format::from_name(name).expect("it is a format");
            let picture = &*picture;
            assert_near(mean_of_file(name, &encoded(format, picture)), mean(&picture.pixels), 0.01);
            move || encoded(format, picture)
        });
    }
}

pub fn images(criterion: &mut Criterion) {
    let picture = LazyCell::new(picture);
    for name in FORMATS.into_iter().chain(["tga", "webp", "bmp"]) {
        bench(criterion, &format!("read/image.{name}"), PIXELS, || {
            let path =
                written(&format!("image.{name}"), encoded(Format::from_name(name).unwrap_or(Format::Png), &picture));
            if !FORMATS.contains(&name) {
                image::load_from_memory(&encoded(Format::Png, &picture))
                    .and_then(|image| image.save(&path))
                    .expect("it can be converted");
            }
            let scene = written(
                "sky.toml",
                "render = { width = 256, height = 144, samples = 4 }\ncamera = { type = \"panorama\" }",
            );
            let read = move || burnish_cli::load(&scene, Some(&path)).expect("the file is valid").scene;
            // A panorama of an empty scene is its environment again.
            assert!(matches!(read().environment, Environment::Image { .. }));
            let outcome = burnish_cli::render(&World::new(&read()).expect("the scene is valid"), &Options::default());
            assert_near(mean(&outcome.expect("the film fits").film.picture()), mean(&picture.pixels), 0.01);
            read
        });
    }
}

/// Saving includes the wait for the disk.
pub fn films(criterion: &mut Criterion) {
    let scene = example("cover", SIZE, 4);
    let reel = |index: Option<u32>| {
        let label = Label { split: index.map(|_| Split { shards: 2, from: 0, index }), ..Label::of(&scene) };
        let world = World::new(&scene).expect("the scene is valid");
        let film = world.film().expect("the film fits");
        burnish_cli::fill(&world, &film, &Samples::from(label.share()), &Options::default())
            .expect("the level is available");
        Reel::new(label, film)
    };
    let save = |name: &str, reel: &Reel| {
        Vault::claim(&scratch(name))
            .and_then(|locked| locked.save(reel))
            .map(|()| scratch(name))
            .expect("the film can be saved")
    };
    let merge = |paths: &[PathBuf]| burnish_cli::merge(paths, &[], false).expect("the films fit together").reel.film;
    bench(criterion, "film/save", PIXELS, || {
        let whole = reel(None);
        assert!(merge(&[save("whole.film", &whole)]) == whole.film);
        move || save("whole.film", &whole)
    });
    bench(criterion, "film/merge", 2 * PIXELS, || {
        let paths = [0, 1].map(|index| save(&format!("{index}.film"), &reel(Some(index))));
        assert!(merge(&paths) == reel(None).film);
        move || merge(&paths)
    });
}
