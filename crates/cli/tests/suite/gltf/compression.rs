//! Draco and meshopt data give the picture of the plain data that they were made from.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute};
use glam::Vec3;
use meshoptimizer_rs::Workspace;
use meshoptimizer_rs::codec::{self, ExpMode, IndexEncoding, VertexEncoding};
use serde_json::{Value, json};

use super::maker::*;
use crate::support::*;

const COLORS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [90, 90, 90, 255]];

fn painted() -> Gltf {
    let mut file = Gltf::screen(unlit(json!({})));
    file.first_primitive()["attributes"]["COLOR_0"] = file.normalized(UNSIGNED_BYTE, &COLORS).into();
    file
}

pub fn with_draco() -> Gltf {
    let mut mesh = draco_core::Mesh::new();
    let mut add = |kind, width, numbers, bytes: &[u8]| {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, numbers, false, 4);
        attribute.buffer_mut().write(0, bytes);
        mesh.add_attribute(attribute)
    };
    let positions = add(GeometryAttributeType::Position, 3, DataType::Float32, bytemuck::cast_slice(&CORNERS));
    let colors = add(GeometryAttributeType::Color, 4, DataType::Uint8, COLORS.as_flattened());
    INDICES.as_chunks().0.iter().for_each(|face: &[u8; 3]| mesh.add_face(face.map(|index| u32::from(index).into())));
    let mut encoder = MeshEncoder::new();
    let mut packed = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();

    let mut file = painted();
    let attributes = json!({ "POSITION": positions, "COLOR_0": colors });
    let draco = json!({ "bufferView": file.view(packed.data()), "attributes": attributes });
    file.first_primitive()["extensions"] = json!({ "KHR_draco_mesh_compression": draco });
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    for accessor in [0, 3, 4] {
        file.json["accessors"][accessor]["bufferView"] = Value::Null;
    }
    file
}

/// The views point into a buffer that is not there, as gltfpack leaves them.
pub fn with_meshopt(name: &str, version: u8, index_mode: &str) -> Gltf {
    let mut file = painted();
    let workspace = &mut Workspace::default();
    let positions = codec::encode_filter_exp(4, 12, 15, CORNERS.as_flattened(), ExpMode::Separate, workspace).unwrap();
    let normals = codec::encode_filter_oct(4, 8, 16, &[0.6, 0.0, 0.8, 0.0].repeat(4), workspace).unwrap();
    let encoding = VertexEncoding::new(version, 2).unwrap();
    let [positions, normals] = [positions, normals]
        .map(|bytes| codec::encode_vertex_buffer(&bytes, 4, bytes.len() / 4, encoding, workspace).unwrap());
    let encode = if index_mode == "TRIANGLES" { codec::encode_index_buffer } else { codec::encode_index_sequence };
    let indices = encode(&INDICES.map(u32::from), IndexEncoding::DEFAULT, workspace).unwrap();
    for (view, bytes, count, stride, mode, filter) in [
        (0, positions, 4, 12, "ATTRIBUTES", "EXPONENTIAL"),
        (1, normals, 4, 8, "ATTRIBUTES", "OCTAHEDRAL"),
        (3, indices, 6, 2, index_mode, "NONE"),
    ] {
        let stored = file.view(&bytes);
        let layout = json!({ "count": count, "byteStride": stride, "mode": mode, "filter": filter });
        let packed = with(file.json["bufferViews"][stored].clone(), layout);
        file.json["bufferViews"][view] =
            json!({ "buffer": 1, "byteLength": count * stride, "byteStride": stride, "extensions": { name: packed } });
    }
    file.json["accessors"][1] = with(declared(SHORT, 3, 4), json!({ "bufferView": 1, "normalized": true }));
    file.json["accessors"][3]["componentType"] = UNSIGNED_SHORT.into();
    file.add("buffers", json!({ "byteLength": 48, "uri": "absent.bin" }));
    file.json["extensionsRequired"] = json!([name, "KHR_mesh_quantization"]);
    file
}

#[test]
fn draco_holds_faces_positions_and_normalised_colours() {
    with_draco().render(8, 4).assert_like(&painted().render(8, 4), 1e-4);
}

#[test]
fn meshopt_holds_attributes_and_indices_in_both_its_versions() {
    for (name, version, mode) in
        [("EXT_meshopt_compression", 0, "TRIANGLES"), ("KHR_meshopt_compression", 1, "INDICES")]
    {
        let file = with_meshopt(name, version, mode);
        file.render(8, 4).assert_like(&painted().render(8, 4), 1e-4);
        assert_color(Vec3::from(file.first_mesh().normals[2]).into(), [0.6, 0.0, 0.8], 1e-3);
    }
}

#[test]
fn damaged_or_boastful_compressed_data_is_refused() {
    let mut file = with_draco();
    file.json["bufferViews"][5]["byteLength"] = 20.into();
    assert_says(&file.error(), &["meshes[0].primitives[0]", "bufferViews[5]", "Draco data is damaged"]);

    for (key, value, cause) in
        [("count", 1u64 << 40, "1024 times their size"), ("byteLength", 20, "meshopt data is damaged")]
    {
        let mut file = with_meshopt("EXT_meshopt_compression", 0, "TRIANGLES");
        file.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"][key] = value.into();
        assert_says(&file.error(), &["bufferViews[0]", cause]);
    }
}
