//! Renders the pictures in the docs, from the built-in scenes alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use image::codecs::jpeg::JpegEncoder;
use image::{GenericImage, RgbImage};

use crate::shell::{command, release_binary, run};

const QUALITY: u8 = 85;
const SCENES: [&str; 9] =
    ["cornell", "model", "textures", "principled", "sky", "instances", "many-lights", "fog", "drink"];
/// These have several light paths for each sample.
const CAUSTICS: [&str; 2] = ["pool", "jewels"];
const RED: &str = "color=[0.7,0.15,0.08]";

/// A name, the swatch's material with `@` for what changes, and the values for that.
const SWEEPS: &[(&str, &str, [&str; 5])] = &[
    ("metal", "type='metal',fuzz=@", ["0", "0.1", "0.25", "0.5", "1"]),
    ("scaled-metal", "type='scaled_metal',scales=@", ["1", "2", "5", "10", "20"]),
    ("conductor", "type='conductor',color=[1,0.77,0.34],roughness=@", ["0", "0.2", "0.4", "0.6", "1"]),
    ("glass", "type='glass',@", ["ior=1.1", "ior=1.5", "ior=2.4", "roughness=0.2", "roughness=0.5"]),
    ("metallic", "type='principled',RED,roughness=0.3,metallic=@", ["0", "0.25", "0.5", "0.75", "1"]),
    (
        "layers",
        "type='principled',@",
        [
            "RED,clearcoat=1",
            "RED,sheen=1,sheen_roughness=0.4",
            "metallic=1,roughness=0.2,anisotropy=0.7",
            "color=0.02,roughness=0.1,ior=2.4,iridescence=1",
            "RED,roughness=0.2,transmission=1",
        ],
    ),
    ("coated", "type='coated',RED,@", ["ior=1", "ior=1.5", "ior=2", "roughness=0.3", "thickness=0.4"]),
    ("thin-glass", "type='thin_glass',ior=@", ["1.1", "1.3", "1.5", "2", "3"]),
    ("translucent", "type='translucent',color=0.1,transmittance=@", ["0", "0.2", "0.4", "0.6", "0.8"]),
    ("media", "type='interface',medium={scattering=@,absorption=[0.3,0.03,0.2]}", ["0", "0.3", "1", "4", "16"]),
];

struct Gallery {
    burnish: PathBuf,
    /// Only the pictures whose names contain this are made.
    filter: String,
}

pub fn render(filter: String) -> Result<()> {
    let gallery = Gallery { burnish: release_binary()?, filter };
    gallery.strip("cover", ["cover --size 960x540 --samples 1024".into()])?;
    for name in SCENES {
        gallery.strip(name, [format!("{name} --size 640x360 --samples 1024")])?;
    }
    for name in CAUSTICS {
        gallery.strip(name, [format!("{name} --size 640x360 --samples 64")])?;
    }
    for (name, material, values) in SWEEPS {
        let material = |value| material.replace('@', value).replace("RED", RED);
        gallery.strip(
            name,
            values.map(|value| {
                format!("swatch --size 160x160 --samples 512 --set materials.sample={{{}}}", material(value))
            }),
        )?;
    }
    let book = |scene: &str, flags: &str| format!("{scene} --size 266x150 --samples 512 {flags}");
    gallery.strip("lobes", ["lambert", "ball", "cube"].map(|lobe| book(&format!("diffuse-{lobe}"), "")))?;
    gallery
        .strip("gamma", ["linear", "gamma2", "srgb"].map(|view| book("diffuse-lambert", &format!("--view {view}"))))?;

    let around = "swatch --set camera={type='panorama',from=[0,1,0],at=[0,1,-1]} --set objects.0.translate=[0,-9,0]";
    let mirror = "swatch --size 200x200 --set materials.sample={type='metal'}";
    run(gallery.command(&format!("{around} --size 1024x512 --samples 64 -o target/around.hdr")).arg("--quiet"))?;
    let mapped = format!(
        "{mirror} --env target/around.hdr --set objects=[{{type='sphere',center=[0,1,0],radius=1,material='sample'}}]"
    );
    gallery.strip("reflection-map", [format!("{around} --size 400x200"), mapped, mirror.into()])
}

impl Gallery {
    fn command(&self, arguments: &str) -> Command {
        command(&self.burnish, &format!("render {arguments}"))
    }

    /// Sets these renders side by side.
    fn strip(&self, name: &str, renders: impl IntoIterator<Item = String>) -> Result<()> {
        const SCRATCH: &str = "target/gallery.png";
        if !name.contains(&self.filter) {
            return Ok(());
        }
        let render = |arguments: String| {
            run(self.command(&arguments).args(["--quiet", "-o", SCRATCH]))?;
            Ok(image::open(SCRATCH)?.into_rgb8())
        };
        let panels: Vec<RgbImage> = renders.into_iter().map(render).collect::<Result<_>>()?;
        let mut strip = RgbImage::new(panels.iter().map(RgbImage::width).sum(), panels[0].height());
        let mut left = 0;
        for panel in &panels {
            strip.copy_from(panel, left, 0)?;
            left += panel.width();
        }
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&strip)?;
        Ok(std::fs::write(Path::new("docs/images").join(name).with_extension("jpg"), bytes)?)
    }
}
