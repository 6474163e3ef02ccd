//! An image of any format, read as a sky and as a texture. Its name lets it be a TGA file, which has no signature.
#![no_main]

const SCENE: &str = r#"
environment = { type = "image", file = "a.tga" }
materials.a = { type = "diffuse", color = { type = "image", file = "a.tga" } }
"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    burnish_fuzz::written("a.tga", bytes);
    burnish_fuzz::load("a.toml", SCENE.as_bytes(), &[]);
});
