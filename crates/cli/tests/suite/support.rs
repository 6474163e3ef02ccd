//! A scratch folder to render in, and pictures to ask questions of.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::path::PathBuf;
use std::process::{Command, Output};

use burnish_core::World;
use burnish_core::scene::{Filter, Scene};
use burnish_formats::Loaded;
use glam::DVec3;

pub const FURNACE: &str = "environment = { type = \"constant\", color = 1 }\n";
pub const NIGHT: &str = "environment = { type = \"constant\", color = 0 }\n";
/// Sees x and y from -1 to 1, from the side of +Z.
pub const FLAT_VIEW: &str = "camera = { type = \"orthographic\", height = 2, from = [0, 0, 5], at = [0, 0, 0] }\n";
/// Sees only the origin of the floor.
pub const FLOOR_VIEW: &str = "camera = { from = [3, 0.3, 1], at = [0, 0, 0], fov = 0.001 }\n";
pub const FLOOR: &str = "{ type = \"quad\", corner = [-50, 0, 50], u = [100, 0, 0], v = [0, 0, -100] }";
pub const PASSES: &str = "--aov albedo,normal,depth,variance,id";
/// What the floor shows under an irradiance of 1.
pub const GREY: f64 = 0.5 / PI;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A float map whose pixel is a function of its place, from (0, 0) at the top left to (1, 1).
    pub fn write_pfm(&self, name: &str, (width, height): (u32, u32), pixel: impl Fn(f64, f64) -> DVec3) -> &Self {
        let center = |index: u32, count: u32| (f64::from(index) + 0.5) / f64::from(count);
        let places = (0..height).rev().flat_map(|y| (0..width).map(move |x| (center(x, width), center(y, height))));
        let bytes = places.flat_map(|(x, y)| pixel(x, y).as_vec3().to_array()).flat_map(f32::to_be_bytes);
        self.write(name, format!("PF\n{width} {height}\n1.0\n").bytes().chain(bytes).collect::<Vec<_>>())
    }

    pub fn load(&self, name: &str) -> Result<Loaded, String> {
        burnish_cli::load(&self.path(name), None).map_err(|error| error.to_string())
    }

    pub fn scene(&self, text: &str) -> Scene {
        self.write("scene.toml", text).load("scene.toml").unwrap_or_else(|error| panic!("{error}")).scene
    }

    /// A square picture, through the box filter.
    pub fn render(&self, text: &str, side: u32, samples: u64) -> Picture {
        Picture::of(self.scene(text), side, samples)
    }

    /// The words of `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_burnish"));
        command.args(arguments.split(' ')).current_dir(self.path(""));
        command
    }

    /// Runs the binary, expects a status, and returns all that it printed.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let Output { status: got, stdout, stderr } = self.command(arguments).output().unwrap();
        let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(got.code(), Some(status), "burnish {arguments}\n{printed}");
        printed
    }

    pub fn stats(&self) -> serde_json::Value {
        serde_json::from_slice(&self.read("stats.json")).unwrap()
    }

    /// The channels of an EXR file, by their names.
    pub fn channels(&self, name: &str) -> BTreeMap<String, Vec<f32>> {
        let channels =
            exr::prelude::read_first_flat_layer_from_file(self.path(name)).unwrap().layer_data.channel_data.list;
        channels
            .iter()
            .map(|channel| (channel.name.to_string(), channel.sample_data.values_as_f32().collect()))
            .collect()
    }

    /// The hashes of `out.exr` and `out.png`.
    pub fn images(&self) -> [blake3::Hash; 2] {
        ["out.exr", "out.png"].map(|name| blake3::hash(&self.read(name)))
    }

    /// Runs a render into those two files.
    #[track_caller]
    pub fn outcome(&self, arguments: &str) -> Outcome {
        self.run(&format!("{arguments} -o out.exr -o out.png --stats stats.json"), 0);
        let [samples, rays] = ["samples", "rays"].map(|key| self.stats()[key].as_u64().unwrap());
        Outcome { images: self.images(), samples, rays }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub images: [blake3::Hash; 2],
    pub samples: u64,
    pub rays: u64,
}

pub fn render(text: &str, side: u32, samples: u64) -> Picture {
    Folder::new().render(text, side, samples)
}

pub fn objects(objects: &[impl AsRef<str>]) -> String {
    format!("objects = [{}]\n", objects.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(",\n"))
}

/// A quad that fills [`FLAT_VIEW`].
pub fn screen(material: &str) -> String {
    format!("{{ type = \"quad\", corner = [-1, -1, 0], u = [2, 0, 0], v = [0, 2, 0], material = {{ {material} }} }}")
}

pub fn ball(center: [f64; 3], radius: f64, material: &str) -> String {
    format!("{{ type = \"sphere\", center = {center:?}, radius = {radius:?}, material = {{ {material} }} }}")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<DVec3>,
}

impl Picture {
    pub fn of(mut scene: Scene, side: u32, samples: u64) -> Self {
        let settings = &mut scene.settings;
        settings.width = side;
        settings.height = side;
        settings.samples = samples;
        settings.filter = Filter::Box;
        Self::as_set(&scene)
    }

    pub fn as_set(scene: &Scene) -> Self {
        let film = burnish_cli::render(&World::new(scene).unwrap(), &burnish_cli::Options::default()).unwrap().film;
        assert_eq!(film.dropped().first, None);
        Self {
            width: film.width() as usize,
            pixels: film.picture().into_iter().map(|pixel| glam::Vec3::from(pixel).into()).collect(),
        }
    }

    pub fn at(&self, x: usize, y: usize) -> DVec3 {
        self.pixels[y * self.width + x]
    }

    pub fn mean(&self) -> f64 {
        self.pixels.iter().sum::<DVec3>().element_sum() / (3 * self.pixels.len()) as f64
    }

    /// Each pixel, with its centre as [`FLAT_VIEW`] sees it.
    pub fn places(&self) -> impl Iterator<Item = (f64, f64, DVec3)> {
        let place = |index: usize| (index as f64 + 0.5) / self.width as f64 * 2.0 - 1.0;
        self.pixels
            .iter()
            .enumerate()
            .map(move |(index, &pixel)| (place(index % self.width), -place(index / self.width), pixel))
    }

    /// `tolerance` is relative.
    #[track_caller]
    pub fn assert_all(&self, want: f64, tolerance: f64) {
        self.pixels.iter().flat_map(DVec3::to_array).for_each(|value| assert_near(value, want, tolerance));
    }

    /// `tolerance` is relative to the value plus a tenth of the mean.
    #[track_caller]
    pub fn assert_like(&self, other: &Self, tolerance: f64) {
        let floor = other.mean() / 10.0;
        assert!(floor > 0.0);
        for (index, (got, want)) in self.pixels.iter().zip(&other.pixels).enumerate() {
            assert!(
                ((got - want).abs() / (want + floor)).max_element() <= tolerance,
                "pixel {index} is {got}, not {want}"
            );
        }
    }
}

#[track_caller]
pub fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs(), "got {got}, want {want}");
}

#[track_caller]
pub fn assert_color(got: DVec3, want: [f64; 3], tolerance: f64) {
    assert!(got.abs_diff_eq(want.into(), tolerance), "got {got}, want {want:?}");
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}

/// An icosahedron whose faces are quartered `levels` times, on the unit sphere, as an OBJ without normals.
pub fn icosphere(levels: u32) -> String {
    let golden = (1.0 + 5f64.sqrt()) / 2.0;
    let plane = [(1.0, golden), (1.0, -golden), (-1.0, golden), (-1.0, -golden)];
    let points: Vec<DVec3> =
        plane.iter().flat_map(|&(a, b)| [[0.0, a, b], [a, b, 0.0], [b, 0.0, a]]).map(DVec3::from).collect();
    let triples = (0..12).flat_map(|a| (a + 1..12).flat_map(move |b| (a + 1..12).map(move |c| [a, b, c])));
    let is_face = |[a, b, c]: &[DVec3; 3]| {
        [a - b, b - c, c - a].iter().all(|edge| edge.length() < 2.1) && a.dot(b.cross(*c)) > 0.1
    };
    let mut faces: Vec<[DVec3; 3]> =
        triples.map(|face| face.map(|at| points[at])).filter(is_face).map(|face| face.map(DVec3::normalize)).collect();
    for _ in 0..levels {
        let quarter = |[a, b, c]: [DVec3; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(DVec3::normalize);
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        faces = faces.into_iter().flat_map(quarter).collect();
    }
    assert_eq!(faces.len(), 20 << (2 * levels));
    faces
        .iter()
        .map(|face| face.map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n")).concat() + "f -3 -2 -1\n")
        .collect()
}
