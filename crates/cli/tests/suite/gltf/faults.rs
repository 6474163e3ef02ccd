//! Bad files get an error that names the file and the place, and what is left out is said.

use burnish_core::World;
use burnish_formats::LoadOptions;
use serde_json::{Value, json};

use super::compression::{with_draco, with_meshopt};
use super::maker::*;
use super::textures::quartered;
use crate::support::*;

const PRIMITIVE: &str = "meshes[0].primitives[0]";

#[test]
fn each_fault_is_named_with_its_place() {
    let instances = |count: usize| (json!({ "attributes": { "SCALE": 4 } }), declared(FLOAT, 3, count));
    let mut cases = vec![
        ("/asset/version", json!("1.0"), vec!["version `1.0`"]),
        ("/asset", json!({}), vec!["no asset.version"]),
        ("/nodes/0", json!({ "mesh": 0, "children": [0] }), vec!["nodes[0]", "cycle"]),
        ("/nodes", json!([{ "mesh": 0 }, { "children": [0, 2] }, { "children": [1] }]), vec!["its own ancestor"]),
        ("/nodes", json!([{ "children": [2] }, { "children": [2] }, {}]), vec!["nodes[2] is a child of both"]),
        ("/nodes/0", json!({ "children": [7] }), vec!["nodes[0]", "no nodes[7]"]),
        ("/nodes/0/mesh", json!(1), vec!["nodes[0]", "no meshes[1]"]),
        ("/nodes/0/mesh", json!(-1), vec!["nodes[0].mesh", "not a whole number"]),
        ("/nodes/0", json!({ "mesh": 0, "scale": [1, 1] }), vec!["nodes[0].scale", "length 3"]),
        ("/nodes/0", json!({ "mesh": 0, "scale": [1, 1, 1e200] }), vec!["nodes[0]", "within ±1e30"]),
        ("/nodes/0", json!({}), vec!["no surface"]),
        ("/buffers/0/byteLength", json!(9999), vec!["buffers[0]", "cut off", "9999"]),
        ("/bufferViews/0/byteOffset", json!(9999), vec![PRIMITIVE, "POSITION", "bufferViews[0]", "ends at byte 10047"]),
        ("/accessors/0/count", json!(1e14), vec![PRIMITIVE, "accessors[0]", "bufferViews[0] has 48"]),
        ("/accessors/0/count", json!(3), vec![PRIMITIVE, "the index 3, but only 3 vertices"]),
        ("/accessors/1/count", json!(3), vec![PRIMITIVE, "NORMAL", "3 elements for 4 vertices"]),
        ("/accessors/0/type", json!("VEC2"), vec!["accessors[0]", "VEC3 is needed"]),
        ("/accessors/0/componentType", json!(7), vec!["accessors[0]", "7 is no componentType"]),
        ("/accessors/3", declared(UNSIGNED_INT, 1, 3_000_000_000), vec![PRIMITIVE, "past the limit"]),
        ("/meshes/0/primitives/0/material", json!(4), vec![PRIMITIVE, "no materials[4]"]),
        ("/textures/0/source", json!(4), vec!["materials[0]", "textures[0]", "no images[4]"]),
        ("/bufferViews/4/byteLength", json!(40), vec!["images[0]", "damaged"]),
        ("/cameras/0/orthographic/ymag", json!(0), vec!["cameras[0]", "ymag"]),
        ("/cameras/0", json!({ "perspective": { "yfov": 60 } }), vec!["cameras[0]", "in radians"]),
    ];
    for (count, cause) in [(1 << 40, "33554432 objects"), (1 << 24, "limit for a file of")] {
        let (instancing, accessor) = instances(count);
        let mut json = quartered(json!({})).json;
        json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] = instancing;
        json["accessors"].as_array_mut().unwrap().push(accessor);
        cases.push(("", json, vec!["nodes[0]", cause]));
    }
    for (place, value, parts) in cases {
        let mut file = quartered(json!({}));
        *file.json.pointer_mut(place).unwrap() = value;
        assert_says(&file.error(), &[&["model.glb: "], &parts[..]].concat());
    }
}

#[test]
fn a_position_must_be_a_number_but_other_attributes_need_not() {
    let mut file = Gltf::screen(matte(0.5));
    let nothing = file.floats(&[[f32::NAN, f32::INFINITY, 0.0]; 4]);
    file.first_primitive()["attributes"]["NORMAL"] = nothing.into();
    file.render_under(1.0, 2, 16).assert_all(0.5, 1e-3);
    file.first_primitive()["attributes"]["POSITION"] = nothing.into();
    assert_says(&file.error(), &[PRIMITIVE, "vertex 0", "NaN"]);
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let file = quartered(json!({}));
    let folder = Folder::new();
    for bytes in [file.glb(), file.json.to_string().into_bytes()] {
        for length in (0..bytes.len()).step_by(7) {
            let error = folder.write("cut.glb", &bytes[..length]).load("cut.glb").unwrap_err();
            assert_says(&error, &["cut.glb", if length == 0 { "not glTF" } else { "cut off" }]);
        }
    }
}

#[test]
fn images_that_claim_too_much_are_refused_before_they_are_decoded() {
    let mut file = Gltf::new();
    for index in 0..17 {
        let header = file.view(format!("P5 16384 16384 255\n{index}").as_bytes());
        let source = file.add("images", json!({ "bufferView": header }));
        let square = file.square();
        let map = json!({ "index": file.add("textures", json!({ "source": source })) });
        file.show(square, base(json!({ "baseColorTexture": map })), json!({}));
    }
    assert_says(&file.error(), &["images claim 4563402752 pixels"]);
}

#[test]
fn unknown_extensions_are_refused_in_one_list_if_required_and_otherwise_noted() {
    let mut file = Gltf::screen(matte(0.5));
    file.json["extensionsUsed"] = json!(["KHR_materials_dispersion", "KHR_xmp", "ACME_fur", "ACME_fog"]);
    file.json["extensionsRequired"] = json!(["KHR_materials_specular", "ACME_fur", "ACME_fog"]);
    assert_says(&file.error(), &["`ACME_fur`", "extensionsRequired[1]", "`ACME_fog`", "--approximate"]);
    let notes = file.load(LoadOptions { approximate: true, ..LoadOptions::default() }).unwrap().warnings;
    assert_eq!(notes.len(), 3);
    assert_says(&notes.concat(), &["`ACME_fur`", "ignored the optional extension `KHR_materials_dispersion`"]);
    file.json["accessors"][0]["bufferView"] = Value::Null;
    assert_says(&file.error(), &["no surface", "requires `ACME_fur` and `ACME_fog`"]);
}

/// The JSON pointers of all the numbers in a value.
fn numbers(value: &Value, place: String) -> Vec<String> {
    match value {
        Value::Number(_) => vec![place],
        Value::Array(items) => (0..).zip(items).flat_map(|(at, item)| numbers(item, format!("{place}/{at}"))).collect(),
        Value::Object(map) => map.iter().flat_map(|(key, item)| numbers(item, format!("{place}/{key}"))).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn any_one_wrong_number_gives_an_error_or_a_sound_scene() {
    for sound in [quartered(json!({})), with_draco(), with_meshopt("EXT_meshopt_compression", 0, "TRIANGLES")] {
        for place in numbers(&sound.json, String::new()) {
            for wrong in [0.0, 3.0, 9e14] {
                let mut file = sound.clone();
                *file.json.pointer_mut(&place).unwrap() = wrong.into();
                match file.load(LoadOptions::default()) {
                    Ok(loaded) => {
                        assert!(World::new(&loaded.scene).map_or(true, |world| world.summary().triangles > 0))
                    }
                    Err(error) => assert_says(&error, &["model.glb: "]),
                }
            }
        }
    }
}
