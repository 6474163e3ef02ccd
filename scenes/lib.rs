//! The example scenes and their assets, as bytes. The folder is a crate of its own so that a package includes them.

macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_bytes!($path))),*] };
}

/// Paths within this folder, and contents.
pub const FILES: &[(&str, &[u8])] = files![
    "normals.toml",
    "diffuse-lambert.toml",
    "diffuse-ball.toml",
    "diffuse-cube.toml",
    "mirror.toml",
    "fuzz.toml",
    "scales.toml",
    "cover.toml",
    "cornell.toml",
    "lamps.toml",
    "model.toml",
    "textures.toml",
    "principled.toml",
    "sky.toml",
    "instances.toml",
    "many-lights.toml",
    "fog.toml",
    "drink.toml",
    "pool.toml",
    "jewels.toml",
    "swatch.toml",
    "assets/gem.obj",
    "assets/holes.png",
    "assets/ice.obj",
    "assets/knot.ply",
    "assets/liquid.obj",
    "assets/ring.obj",
    "assets/sky.hdr",
    "assets/studs.png",
    "assets/tiles.png",
    "assets/tumbler.obj",
    "assets/vase.mtl",
    "assets/vase.obj",
    "assets/water.ply",
];

/// A scene that is built in.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub name: &'static str,
    /// One of the paths in [`FILES`].
    pub path: &'static str,
    pub text: &'static str,
}

impl Example {
    pub fn all() -> impl Iterator<Item = Self> {
        FILES.iter().filter_map(|&(path, bytes)| {
            Some(Self { name: path.strip_suffix(".toml")?, path, text: str::from_utf8(bytes).ok()? })
        })
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|example| example.name == name)
    }

    /// The comment on its first line.
    pub fn description(self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' '])
    }
}
