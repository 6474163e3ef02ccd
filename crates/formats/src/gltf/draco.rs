//! Unpacks a primitive of `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::accessor::Accessor;
use super::schema::Draco;
use super::{At, File, Result};

const MOST_BYTES_PER_CORNER: u64 = 256;

pub struct Unpacked<'a> {
    source: &'a Draco,
    mesh: Mesh,
}

impl<'a> Unpacked<'a> {
    /// The data may hold only about as many `corners` as the primitive's accessors declare.
    pub fn new(file: &File, source: &'a Draco, corners: usize) -> Result<Self> {
        let most = 2 * corners as u64 + 64;
        let limits = DecodeLimits::default().with_max_points(most).with_max_faces(most);
        let limits = limits.with_max_decoded_bytes(most * MOST_BYTES_PER_CORNER);
        let bytes = file.buffers.view(source.buffer_view)?;
        let mut mesh = Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh);
        let decoded = decoded.map_err(|cause| cause.to_string()).and_then(|()| match mesh.num_points() as u64 {
            points if points > most => Err(format!("it has {points} vertices for {corners} corners")),
            _ => Ok(()),
        });
        decoded.map_err(|cause| format!("the Draco data is damaged: {cause}")).at("bufferViews", source.buffer_view)?;
        Ok(Self { source, mesh })
    }

    pub fn vertices(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.source.attributes.contains_key(name)
    }

    /// Fills an accessor of the declared form with an attribute that it [has](Self::has).
    pub fn attribute(&self, name: &str, declared: Accessor<'a>) -> Result<Accessor<'a>> {
        let id = self.source.attributes[name];
        let attribute = u32::try_from(id.0).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| format!("the Draco data has no attribute {id}"))?;
        if usize::from(attribute.num_components()) < declared.width {
            return Err(format!("attribute {id} of the Draco data has fewer than {} components", declared.width));
        }
        let numbers = attribute.read_f32s(self.vertices(), declared.width);
        Ok(declared.holding(&numbers, !matches!(attribute.data_type(), DataType::Float32 | DataType::Float64)))
    }
}
