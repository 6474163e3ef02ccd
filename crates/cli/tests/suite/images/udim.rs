//! Sets of UDIM tiles.

use super::*;

/// Tile 1001 is 1 above 5, tile 1002 is 2, and tile 1011 is 3.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write_pfm("skin.1001.pfm", (1, 2), |_, y| DVec3::splat(if y < 0.5 { 1.0 } else { 5.0 }));
    folder.write_pfm("skin.1002.pfm", (3, 3), |_, _| DVec3::splat(2.0));
    folder.write_pfm("Skin.1011.PFM", (1, 1), |_, _| DVec3::splat(3.0));
    folder.write_pfm("other.1012.pfm", (1, 1), |_, _| DVec3::ONE);
    folder
}

#[test]
fn each_tile_covers_its_own_square_and_a_missing_one_is_black() {
    let folder = folder();
    let texture = r#"{ type = "image", file = "skin.<UDIM>.pfm", scale = 2, filter = "nearest" }"#;
    let text = [FLAT_VIEW, NIGHT, &objects(&[screen(&format!("type = \"light\", emission = {texture}"))])].concat();
    let levels: Vec<f64> = folder.render(&text, 4, 4).pixels.iter().map(|pixel| pixel.x.round()).collect();
    assert_eq!(levels, [3, 3, 0, 0, 3, 3, 0, 0, 1, 1, 2, 2, 5, 5, 2, 2].map(f64::from));
    assert_eq!(folder.load("scene.toml").unwrap().sources.len(), 4);

    let outcome = |flags: &str| folder.outcome(&format!("render scene.toml --size 19x13 --samples 3 {flags}"));
    assert_eq!(outcome("--threads 1 --tile 8"), outcome("--threads 3"));
}

#[test]
fn a_set_needs_a_tile_and_is_no_environment() {
    let folder = folder();
    let glow = screen(r#"type = "light", emission = { type = "image", file = "lost.<UDIM>.pfm" }"#);
    assert_says(&folder.write("a.toml", objects(&[glow])).load("a.toml").unwrap_err(), &["lost.<UDIM>.pfm"]);
    assert_says(&folder.run("info mirror --env skin.<UDIM>.pfm", 1), &["not a set of UDIM tiles"]);
}
