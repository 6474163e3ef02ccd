//! Accessors, primitives, nodes, skins and morph targets put vertices where the specification says.

use std::sync::Arc;

use burnish_core::scene::Shape;
use glam::{DMat4, DVec3, Vec3};
use serde_json::json;

use super::maker::*;
use crate::support::*;

fn screen() -> Gltf {
    Gltf::screen(unlit(json!({})))
}

#[test]
fn every_form_of_accessor_gives_the_same_square() {
    let forms: [fn(&mut Gltf) -> usize; 5] = [
        |file| file.accessor(BYTE, &CORNERS.map(|corner| corner.map(|x| x as i8))),
        |file| file.normalized(SHORT, &CORNERS.map(|corner| corner.map(|x| (x * 32767.0) as i16))),
        // -128 is -1 too.
        |file| file.normalized(BYTE, &CORNERS.map(|corner| corner.map(|x| (x * 128.0) as i8))),
        |file| {
            let interleaved = CORNERS.map(|[x, y, z]| [9.0, 9.0, x, y, z]);
            let view = file.view(bytemuck::cast_slice(&interleaved));
            file.json["bufferViews"][view]["byteStride"] = 20.into();
            file.add("accessors", with(declared(FLOAT, 3, 4), json!({ "bufferView": view, "byteOffset": 8.0 })))
        },
        |file| {
            let indices = file.view(&[0, 1, 2, 3]);
            let values = file.view(bytemuck::cast_slice(&CORNERS));
            let indices = json!({ "bufferView": indices, "componentType": UNSIGNED_BYTE });
            let sparse = json!({ "count": 4, "indices": indices, "values": { "bufferView": values } });
            file.add("accessors", with(declared(FLOAT, 3, 4), json!({ "sparse": sparse })))
        },
    ];
    for (form, positions) in forms.into_iter().enumerate() {
        let mut file = screen();
        file.first_primitive()["attributes"]["POSITION"] = positions(&mut file).into();
        file.first_primitive()["indices"] = match form % 2 {
            0 => file.accessor(UNSIGNED_SHORT, &INDICES.map(|index| [u16::from(index)])).into(),
            _ => file.accessor(UNSIGNED_INT, &INDICES.map(|index| [u32::from(index)])).into(),
        };
        file.assert_squares(&[&|corner| corner]);
    }
}

#[test]
fn a_sparse_accessor_replaces_only_its_elements() {
    let mut file = screen();
    let indices = file.view(&[2, 0]);
    let values = file.view(bytemuck::cast_slice(&[3f32, 3.0, 0.0]));
    let indices = json!({ "bufferView": indices, "componentType": UNSIGNED_SHORT });
    file.json["accessors"][0]["sparse"] = json!({ "count": 1, "indices": indices, "values": { "bufferView": values } });
    file.assert_squares(&[&|corner| if corner.x + corner.y == 2.0 { corner * 3.0 } else { corner }]);
}

#[test]
fn strips_and_fans_face_the_front_throughout() {
    for (mode, order) in [(5, [0u8, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut file = screen();
        let indices = file.accessor(UNSIGNED_BYTE, &order.map(|index| [index]));
        *file.first_primitive() = with(file.first_primitive().take(), json!({ "mode": mode, "indices": indices }));
        file.render_under(0.0, 4, 4).assert_all(1.0, 1e-6);
    }
}

#[test]
fn points_and_lines_are_counted_and_skipped() {
    let mut file = screen();
    for mode in 0..4 {
        file.show(json!({ "attributes": { "POSITION": 0 }, "mode": mode }), json!({}), json!({}));
    }
    assert_says(&file.warnings(), &["skipped 4 points and 9 lines"]);
    file.json["nodes"][0] = json!({});
    assert_says(&file.error(), &["no surface to render, only 4 points and 9 lines"]);
}

#[test]
fn a_primitive_keeps_only_the_vertices_that_it_uses() {
    for copies in [1, 100] {
        let mut file = screen();
        file.first_primitive()["attributes"] = json!({ "POSITION": file.floats(&CORNERS.repeat(copies)) });
        file.first_primitive()["indices"] = file.accessor(UNSIGNED_BYTE, &[[3u8], [1], [2]]).into();
        assert_eq!(file.first_mesh().positions.len(), 3);
        assert_eq!(file.triangles(), [[3, 1, 2].map(|index| Vec3::from(CORNERS[index]).as_dvec3())]);
    }
}

#[test]
fn nodes_scale_then_turn_then_move_and_the_default_scene_chooses_them() {
    let mut file = screen();
    let own = json!({ "scale": [2, 3, 1], "rotation": QUARTER_TURN_ABOUT_Z, "translation": [10, 0, 0] });
    file.json["nodes"][0] = with(own, json!({ "mesh": 0 }));
    let matrix = [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 7, 1];
    let parent = file.add("nodes", json!({ "children": [0], "matrix": matrix }));
    let other = file.add("nodes", json!({ "mesh": 0 }));
    let child = file.add("nodes", json!({ "mesh": 0 }));
    let invisible = json!({ "KHR_node_visibility": { "visible": false } });
    let hidden = file.add("nodes", json!({ "children": [child], "extensions": invisible }));
    file.json["scenes"] = json!([{ "nodes": [other] }, { "nodes": [parent, hidden] }]);
    file.assert_squares(&[&|corner| corner]);
    file.json["scene"] = 1.into();
    file.assert_squares(&[&|DVec3 { x, y, z }| DVec3::new(2.0 * (10.0 - 3.0 * y), 2.0 * x + 5.0, z + 7.0)]);
}

#[test]
fn a_mirroring_scale_keeps_the_front_and_a_half_turn_shows_the_back() {
    let mut file = screen();
    file.json["nodes"][0]["scale"] = json!([-1, 1, 1]);
    file.render_under(0.25, 2, 4).assert_all(1.0, 1e-6);
    file.json["nodes"][0]["rotation"] = json!(HALF_TURN_ABOUT_Y);
    file.render_under(0.25, 2, 4).assert_all(0.25, 1e-6);
    file.json["materials"][0]["doubleSided"] = true.into();
    file.render_under(0.25, 2, 4).assert_all(1.0, 1e-6);
}

#[test]
fn a_scale_of_zero_flattens_a_mesh_or_hides_it() {
    let mut file = Gltf::new();
    let cube = file.cube();
    file.show(cube, unlit(json!({})), json!({ "scale": [1, 1, 0] }));
    file.add("nodes", json!({ "mesh": 0, "scale": [0, 0, 0] }));
    file.add("nodes", json!({ "mesh": 0, "scale": [0, 1, 0] }));
    file.look_down_z(2.0);
    assert_eq!(file.scene().objects.len(), 1);
    assert_near(file.render_under(0.0, 4, 4).mean(), 0.25, 1e-6);
}

#[test]
fn instances_are_placed_within_their_node_and_share_one_mesh() {
    let mut file = screen();
    let attributes = json!({
        "TRANSLATION": file.floats(&[[1.0, 0.0, 0.0], [0.0, 0.0, 4.0]]),
        "ROTATION": file.normalized(BYTE, &[[0i8, 0, 0, 127], [0, 0, 90, 90]]),
        "SCALE": file.floats(&[[1.0; 3], [3.0, 1.0, 1.0]]),
    });
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    file.json["nodes"][0] = json!({ "mesh": 0, "scale": [2, 2, 2], "extensions": instancing });
    file.assert_squares(&[&|corner| (corner + DVec3::X) * 2.0, &|at| DVec3::new(-at.y, 3.0 * at.x, 4.0) * 2.0]);

    let primitive = file.first_primitive().clone();
    file.show(primitive, matte(0.5), json!({}));
    let objects = file.scene().objects;
    let mesh =
        |index: usize| if let Shape::Mesh { mesh, .. } = &objects[index].shape { Arc::as_ptr(mesh) } else { panic!() };
    assert_eq!([mesh(1), mesh(2)], [mesh(0); 2]);
}

#[test]
fn morph_weights_come_from_the_node_or_else_the_mesh() {
    let mut file = screen();
    let grown = json!({ "POSITION": 0, "NORMAL": file.floats(&[[2.0, 0.0, 0.0]; 4]) });
    file.first_primitive()["targets"] = json!([grown, { "POSITION": file.floats(&[[0.0, 0.0, 8.0]; 4]) }]);
    file.assert_squares(&[&|corner| corner]);
    file.json["meshes"][0]["weights"] = json!([0.5, 0.25]);
    file.add("nodes", json!({ "mesh": 0, "weights": [0, -1] }));
    file.assert_squares(&[&|corner| corner * 1.5 + DVec3::Z * 2.0, &|corner| corner - DVec3::Z * 8.0]);
    assert_eq!(file.first_mesh().normals, [[1.0, 0.0, 1.0]; 4]);
}

#[test]
fn a_skin_follows_its_joints_and_not_its_own_node() {
    let mut file = screen();
    // The left corners follow the first joint. The right ones give it a fifth, and the rest to the second.
    let is_left = CORNERS.map(|[x, ..]| x < 0.0);
    let skinning = json!({ "attributes": {
        "JOINTS_0": file.accessor(UNSIGNED_BYTE, &[[0u8, 99, 0, 0]; 4]),
        "WEIGHTS_0": file.normalized(UNSIGNED_BYTE, &is_left.map(|left| [if left { 255u8 } else { 51 }, 0, 0, 0])),
        "JOINTS_1": file.accessor(UNSIGNED_SHORT, &[[1u16, 0, 0, 0]; 4]),
        "WEIGHTS_1": file.floats(&is_left.map(|left| [if left { 0.0 } else { 0.8 }, 0.0, 0.0, 0.0])),
    } });
    *file.first_primitive() = with(file.first_primitive().take(), skinning);
    let tip = file.add("nodes", json!({ "translation": [1, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z }));
    let root = file.add("nodes", json!({ "translation": [0, 0, 100], "children": [tip] }));
    let binds = [DMat4::IDENTITY, DMat4::from_translation(DVec3::NEG_X)].map(|bind| bind.as_mat4().to_cols_array());
    file.json["skins"] = json!([{ "joints": [root, tip], "inverseBindMatrices": file.floats(&binds) }]);
    file.json["nodes"][0] = json!({ "mesh": 0, "skin": 0, "translation": [50, 50, 50] });
    let bent = |at: DVec3| if at.x < 0.0 { at } else { at * 0.2 + DVec3::new(1.0 - at.y, 0.0, 0.0) * 0.8 };
    file.assert_squares(&[&|corner| bent(corner) + DVec3::Z * 100.0]);

    let mut short = file.clone();
    short.json["skins"][0]["joints"] = json!([root]);
    assert_says(&short.error(), &["meshes[0].primitives[0]", "vertex 1", "joint 1"]);

    file.json["nodes"][root]["rotation"] = json!(HALF_TURN_ABOUT_Y);
    assert!(file.first_mesh().normals.iter().all(|&normal| Vec3::from(normal).abs_diff_eq(Vec3::NEG_Z, 1e-6)));
}

#[test]
fn a_very_deep_tree_is_read() {
    const DEPTH: usize = 50_000;
    let mut file = screen();
    let link = |index: usize| json!({ "children": [index + 1], "translation": [0, 0, 1] });
    file.json["nodes"] = (0..DEPTH).map(link).chain([json!({ "mesh": 0 })]).collect();
    file.assert_squares(&[&|corner| corner + DVec3::Z * DEPTH as f64]);
}
