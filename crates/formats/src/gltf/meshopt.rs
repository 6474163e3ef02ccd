//! Unpacks a buffer view of `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::{Error, Limits, Workspace, codec};

use super::Result;
use super::schema::Meshopt;
use crate::error::quoted;

type Decoder = fn(usize, usize, &[u8], &mut Workspace) -> Result<Vec<u8>, Error>;
type Filter = fn(&mut [u8], usize, usize, &mut Workspace) -> Result<(), Error>;

/// The caller has checked the size that it claims.
pub fn unpack(view: &Meshopt, bytes: &[u8]) -> Result<Vec<u8>> {
    // The library's own `decode_buffer_view` knows neither the newer vertex format nor the colour filter.
    let decode: Decoder = match view.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer,
        "TRIANGLES" => codec::decode_index_buffer,
        "INDICES" => codec::decode_index_sequence,
        other => return Err(format!("{} is no mode of meshopt", quoted(other))),
    };
    let filter: Filter = match view.filter.as_deref() {
        None | Some("NONE") => |_, _, _, _| Ok(()),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        Some(other) => return Err(format!("{} is no filter of meshopt", quoted(other))),
    };
    let count = view.count.0;
    let stride = view.byte_stride.0;
    let mut workspace = Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let damaged = |cause| format!("the meshopt data is damaged, or does not fit its count and byteStride: {cause}");
    let mut unpacked = decode(count, stride, bytes, &mut workspace).map_err(damaged)?;
    filter(&mut unpacked, count, stride, &mut workspace).map_err(damaged)?;
    Ok(unpacked)
}
