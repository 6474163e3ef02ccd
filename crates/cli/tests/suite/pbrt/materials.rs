//! Materials and textures.

use burnish_core::scene::{Coated, CoatedBase, Finish, Input, Reflectance};
use image::{Rgba, RgbaImage};

use super::*;
use crate::support::{assert_color, assert_near};

fn finish(arguments: &str) -> Finish {
    material(&format!("Material {arguments}")).finish
}

/// The share of light from all around that the screen sends straight back.
fn albedo(statements: &str) -> DVec3 {
    flat(&format!("{FURNACE} {statements} {SCREEN}"), 1, 4096).at(0, 0)
}

fn coated_diffuse(color: f32, roughness: f32) -> Finish {
    let base = CoatedBase::Diffuse(color.into());
    let roughness = roughness.into();
    Finish::Coated(Box::new(Coated { base, ior: 1.5.into(), roughness, thickness: 0.01.into() }))
}

#[test]
fn defaults_are_pbrts() {
    assert_eq!(material(""), Material::diffuse(0.5));
    assert_eq!(material("Material \"diffuse\""), Material::diffuse(0.5));
    assert_eq!(finish("\"dielectric\""), Finish::Glass { color: 1.0.into(), ior: 1.5.into(), roughness: 0.0.into() });
    assert_eq!(finish("\"coateddiffuse\""), coated_diffuse(0.5, 0.0));
    assert!(matches!(finish("\"conductor\""), Finish::Conductor { roughness, .. } if roughness.is(0.0)));
    // Copper's reflectance, as Hoffman 2015, "Physics and Math of Shading", lists it.
    assert_color(albedo("Material \"conductor\""), [0.955, 0.638, 0.538], 0.02);
    let named = r#"Material "mix" "string materials" ["black" "grey"] MakeNamedMaterial "grey" "string type" "diffuse"
        MakeNamedMaterial "black" "string type" "diffuse" "rgb reflectance" [0 0 0]"#;
    assert_color(albedo(named), [0.25; 3], 0.015);
    assert_color(albedo(&named.replace("\"mix\"", "\"mix\" \"float amount\" 0.8")), [0.4; 3], 0.015);
}

#[test]
fn alpha_is_the_root_of_the_roughness_unless_remapping_is_off() {
    assert_eq!(finish("\"coateddiffuse\" \"float roughness\" 0.0625"), coated_diffuse(0.5, 0.5));
    assert_eq!(
        finish("\"coateddiffuse\" \"float roughness\" 0.0625 \"bool remaproughness\" false"),
        coated_diffuse(0.5, 0.25)
    );
    let lit = |roughness: &str| {
        let even = r#"Texture "r" "float" "checkerboard" "float tex1" 0.0625 "float tex2" 0.0625"#;
        let sun = r#"LightSource "distant" "point3 from" [0 0 1] "point3 to" [0 0 0]"#;
        flat(&format!("{sun} {even} Material \"conductor\" \"float reflectance\" 1 {roughness} {SCREEN}"), 1, 16).mean()
    };
    // Head-on, GGX gives 1 / (4π α²), and later bounces a little more.
    assert_near(lit("\"float roughness\" 0.0625"), 1.05 * 4.0 / std::f64::consts::PI, 0.05);
    assert_near(lit("\"texture roughness\" \"r\""), lit("\"float roughness\" 0.0625"), 1e-3);
}

#[test]
fn a_brushed_metal_spreads_light_along_its_rougher_way() {
    let lit = |from: &str, u: f64, v: f64| {
        let metal = format!(
            "Material \"conductor\" \"float uroughness\" {u} \"float vroughness\" {v} \"bool remaproughness\" false"
        );
        flat(&format!("LightSource \"distant\" \"point3 from\" [{from}] \"point3 to\" [0 0 0] {metal} {SCREEN}"), 1, 16)
            .mean()
    };
    assert!(lit("1 0 2", 0.3, 0.05) > 50.0 * lit("0 1 2", 0.3, 0.05));
    assert_near(lit("0 1 2", 0.05, 0.3), lit("1 0 2", 0.3, 0.05), 1e-3);
}

#[test]
fn sheets_and_coated_metals_reflect_what_they_should() {
    let over_black = |arguments: &str| {
        albedo(&format!(
            "Material \"diffuse\" \"float reflectance\" 0 Translate 0 0 -1e-3 {FLOOR} Identity Material {arguments}"
        ))
    };
    assert_color(over_black("\"dielectric\" \"spectrum eta\" \"glass-BK7\""), [0.0424; 3], 0.002);
    assert_color(over_black("\"thindielectric\""), [0.0769; 3], 0.003);
    assert_color(over_black("\"diffusetransmission\" \"float scale\" 2"), [0.5; 3], 0.01);
    assert_color(
        albedo("Material \"diffusetransmission\" \"rgb transmittance\" [0.5 0.25 0]"),
        [0.75, 0.5, 0.25],
        0.01,
    );
    // Under the coat, n = 2 and k = 2 reflect r = 5/13, and the whole is F + (1 - F)² r / (1 - F r).
    let coated = r#"Material "coatedconductor" "float conductor.eta" 3 "float conductor.k" 3 "float thickness" 0"#;
    assert_color(albedo(coated), [0.4; 3], 0.005);
    let gold = r#"Material "conductor" "spectrum eta" "metal-Au-eta" "spectrum k" "metal-Au-k""#;
    assert_color(albedo(gold), [1.0, 0.782, 0.344], 0.03);
}

#[test]
fn the_names_of_version_3_carry_over() {
    assert_eq!(material("Material \"matte\" \"color Kd\" [0.25 0.25 0.25]"), Material::diffuse(0.25));
    for kind in ["plastic", "substrate", "uber"] {
        let given = "\"color Kd\" [0.75 0.75 0.75] \"float roughness\" 0.25 \"bool remaproughness\" \"false\"";
        assert_eq!(finish(&format!("\"{kind}\" {given}")), coated_diffuse(0.75, 0.5));
    }
    assert_eq!(
        finish("\"mirror\""),
        Finish::Conductor { reflectance: Reflectance::Color(0.9.into()), roughness: 0.0.into() }
    );
    // Version 3 remaps a roughness of 0.1 to an α of 0.4618.
    let Finish::Conductor { roughness, .. } = finish("\"metal\" \"float roughness\" 0.1") else { panic!() };
    assert_near(f64::from(roughness.factor.x * roughness.factor.x), 0.4618, 1e-3);
    assert_eq!(finish("\"glass\" \"float index\" 1.25"), finish("\"dielectric\" \"float eta\" 1.25"));
    assert_eq!(material("Material \"uber\" \"rgb opacity\" [0.5 0.5 0.5]").opacity, Input::from(0.5));
}

#[test]
fn version_3_scopes_its_names_and_lets_shapes_change_their_material() {
    let world = r#"Texture "t" "color" "constant" "rgb value" [0.25 0.25 0.25]
        AttributeBegin Texture "t" "color" "constant" "rgb value" [1 1 1] Material "matte" "texture Kd" "t" Shape "sphere" AttributeEnd
        TransformBegin Material "matte" "texture Kd" "t" TransformEnd Shape "sphere" Shape "sphere" "float Kd" 0.75 WorldEnd"#;
    let materials: Vec<_> =
        scene("", world).objects.iter().map(|object| Material::clone(object.material.as_ref().unwrap())).collect();
    assert_eq!(materials, [1.0, 0.25, 0.75].map(Material::diffuse));
}

/// The four pixels of a screen that has the last of `textures`, which is named `t`.
fn painted(folder: &Folder, textures: &str) -> Vec<DVec3> {
    let sun = r#"LightSource "distant" "point3 to" [0 0 -1] "float illuminance" 3.14159"#;
    folder
        .flat(&format!("{sun} {textures} Identity Material \"diffuse\" \"texture reflectance\" \"t\" {SCREEN}"), 2, 16)
        .pixels
}

#[track_caller]
fn assert_greys(pixels: Vec<DVec3>, want: [f64; 4]) {
    pixels.into_iter().zip(want).for_each(|(pixel, want)| assert_color(pixel, [want; 3], 1e-3));
}

#[test]
fn checkerboards_scales_and_mixes_combine() {
    let folder = Folder::new();
    let board = r#"Texture "b" "float" "checkerboard" "float uscale" 2 "float vscale" 2"#;
    let check = |textures: &str, want| assert_greys(painted(&folder, &format!("{board} {textures}")), want);
    check(r#"Texture "t" "spectrum" "scale" "rgb tex" [0.5 0.5 0.5] "texture scale" "b""#, [0.0, 0.5, 0.5, 0.0]);
    check(
        r#"Texture "t" "spectrum" "mix" "float tex1" 0.25 "float tex2" 0.75 "texture amount" "b""#,
        [0.25, 0.75, 0.75, 0.25],
    );
    check(r#"Texture "t" "spectrum" "mix" "texture tex2" "b" "float amount" 0.25"#, [0.0, 0.25, 0.25, 0.0]);
    check(
        r#"Translate 0 0 -0.5 Scale 1 1 2 Texture "t" "spectrum" "checkerboard" "integer dimension" 3"#,
        [0.0, 1.0, 1.0, 0.0],
    );
    let planar =
        r#"Texture "t" "spectrum" "checkerboard" "string mapping" "planar" "vector3 v2" [0 0 0] "float vdelta" 0.5"#;
    check(&format!("Translate 1 0 0 {planar}"), [1.0, 0.0, 1.0, 0.0]);
}

#[test]
fn images_are_upright_and_decoded_as_the_file_says() {
    let folder = Folder::new();
    let levels = [[255, 128], [0, 0]];
    let alphas = [[255, 255], [51, 0]];
    let pixel = |x: u32, y: u32| Rgba([levels, levels, levels, alphas].map(|rows| rows[y as usize][x as usize]));
    RgbaImage::from_fn(2, 2, pixel).save(folder.path("a.png")).unwrap();
    RgbaImage::from_pixel(1, 1, Rgba([255, 0, 0, 255])).save(folder.path("red.png")).unwrap();
    let check = |sort: &str, params: &str, want| {
        let image =
            format!("Texture \"t\" \"{sort}\" \"imagemap\" \"string filename\" \"a.png\" \"string filter\" \"point\"");
        assert_greys(painted(&folder, &format!("{image} {params}")), want);
    };
    check("spectrum", "", [1.0, 0.21586, 0.0, 0.0]);
    check("spectrum", "\"string encoding\" \"linear\" \"float scale\" 0.5", [0.5, 0.25098, 0.0, 0.0]);
    check("spectrum", "\"string encoding\" \"gamma 2\" \"bool invert\" true", [0.0, 0.74804, 1.0, 1.0]);
    check("spectrum", "\"float udelta\" 0.5", [0.21586, 1.0, 0.0, 0.0]);
    check("spectrum", "\"float udelta\" 0.5 \"string wrap\" \"black\"", [0.21586, 0.0, 0.0, 0.0]);
    check("float", "", [1.0, 1.0, 0.2, 0.0]);
    // A texture of floats is the mean of its image's channels, and tints nothing.
    let scale = r#"Texture "f" "float" "imagemap" "string filename" "red.png" Texture "t" "spectrum" "scale" "texture scale" "f""#;
    assert_greys(painted(&folder, scale), [1.0 / 3.0; 4]);
}

#[test]
fn bump_and_normal_maps_tilt_the_surface() {
    let folder = Folder::new();
    folder.write_pfm("ramp.pfm", (64, 1), |x, _| DVec3::splat(x));
    folder.write_pfm("tilt.pfm", (1, 1), |_, _| DVec3::new(-0.6, 0.0, 0.8) / 2.0 + 0.5);
    // The screen is 2 wide, so the ramp's slope is 0.75, and its normal that of the map.
    let ramp = r#"Texture "h" "float" "imagemap" "string filename" "ramp.pfm" "float scale" 1.5"#;
    for map in ["\"texture displacement\" \"h\"", "\"string normalmap\" \"tilt.pfm\""] {
        let sun = r#"LightSource "distant" "point3 from" [-4 0 3] "point3 to" [0 0 0]"#;
        let picture = folder.flat(&format!("{sun} {ramp} Material \"diffuse\" {map} {SCREEN}"), 3, 16);
        assert_near(picture.at(1, 1).x, 0.96 * crate::support::GREY, 0.01);
    }
}

#[test]
fn alpha_cuts_shapes_and_leaves_others_plainly_opaque() {
    let black = format!("{FURNACE} Material \"diffuse\" \"float reflectance\" 0");
    flat(&format!("{black} {SCREEN} \"float alpha\" 0.25"), 1, 4096).assert_all(0.75, 0.02);
    let board = r#"Texture "b" "float" "checkerboard" "float uscale" 2"#;
    assert_greys(flat(&format!("{board} {black} {SCREEN} \"texture alpha\" \"b\""), 2, 4).pixels, [0.0, 1.0, 0.0, 1.0]);
    let objects =
        scene("", &format!("{SCREEN} \"float alpha\" 1 {SCREEN} \"float alpha\" 0 Material \"interface\" {SCREEN}"))
            .objects;
    assert!(matches!(&objects[..], [only] if only.material.as_ref().unwrap().opacity.is(1.0)));
}

#[test]
fn spherical_and_cylindrical_mappings_turn_about_z() {
    let folder = Folder::new();
    folder.write_pfm("uv.pfm", (64, 64), |x, y| DVec3::new(x, 1.0 - y, 0.0));
    // The screen's middle is at (0, 0.25, 0.25) in the texture's space.
    for (mapping, want) in [("spherical", [0.25, 0.25, 0.0]), ("cylindrical", [0.75, 0.25, 0.0])] {
        let image = format!("\"imagemap\" \"string filename\" \"uv.pfm\" \"string mapping\" \"{mapping}\"");
        let pixels = painted(
            &folder,
            &format!("Scale 1000 1000 1000 Translate 0 -0.25 -0.25 Texture \"t\" \"spectrum\" {image}"),
        );
        assert_color(pixels[0], want, 0.003);
    }
}

#[test]
fn version_3_mixes_by_the_share_of_the_first_material() {
    let mix = r#"MakeNamedMaterial "white" "string type" "matte" "rgb Kd" [1 1 1]
        MakeNamedMaterial "sheet" "string type" "translucent" "rgb Kd" [0.5 0.5 0.5] "rgb transmit" [0 0 0]
        Material "mix" "string namedmaterial1" "white" "string namedmaterial2" "sheet" "rgb amount" [0.8 0.8 0.8]"#;
    assert_color(albedo(mix), [0.85; 3], 0.015);
}
