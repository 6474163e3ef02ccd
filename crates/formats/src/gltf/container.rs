//! Finds the JSON and the binary chunk of a `.gltf` or `.glb` file. The contents tell which of the two it is.

use super::Result;
use super::schema::{Asset, Document, Header};
use crate::error::quoted;
use crate::files;

const HEADER: usize = 12;

pub fn open(bytes: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (json, binary) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
    let text = files::text(json);
    // Some exporters pad with zeros where glTF asks for spaces.
    let text = text.trim_end_matches(['\0', ' ']);
    if !text.trim_start().starts_with('{') {
        return Err("this is not glTF: it starts with neither JSON's `{` nor a GLB header".into());
    }
    let document: Document = serde_json::from_str(text).map_err(|cause| explained(text, cause))?;
    check_version(&document.asset)?;
    Ok((document, binary))
}

/// Reads the text again, more slowly, to find the path to the fault.
fn explained(text: &str, cause: serde_json::Error) -> String {
    if !cause.is_data() {
        return format!("the JSON is damaged or cut off: {cause}");
    }
    if let Ok(Err(wrong_version)) = serde_json::from_str(text).map(|header: Header| check_version(&header.asset)) {
        return wrong_version;
    }
    let traced = serde_path_to_error::deserialize::<_, Document>(&mut serde_json::Deserializer::from_str(text));
    traced.err().map_or(cause.to_string(), |traced| traced.to_string())
}

fn check_version(asset: &Asset) -> Result<()> {
    match asset.version.as_deref() {
        None => Err("this is not glTF 2.0: it has no asset.version".into()),
        Some(version) if version.split('.').next() == Some("2") => Ok(()),
        Some(version) => Err(format!("this is version {} of glTF, and only 2.0 can be read", quoted(version))),
    }
}

fn word(bytes: &[u8], at: usize) -> Result<usize> {
    let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or("the file is cut off in a GLB header")?;
    Ok(u32::from_le_bytes(*word) as usize)
}

fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let version = word(bytes, 4)?;
    let length = word(bytes, 8)?;
    if version != 2 {
        return Err(format!("this is version {version} of GLB, and only 2 can be read"));
    }
    let whole = bytes.get(..length);
    let whole = whole.ok_or_else(|| format!("the file is cut off: it has {} of its {length} bytes", bytes.len()))?;
    let mut rest = whole.get(HEADER..).unwrap_or_default();
    let mut json = None;
    let mut binary = None;
    while rest.len() >= 8 && binary.is_none() {
        let size = word(rest, 0)?;
        let kind = &rest[4..8];
        let Some((chunk, after)) = rest[8..].split_at_checked(size) else {
            return Err(format!("a GLB chunk claims {size} bytes, but only {} are left", rest.len() - 8));
        };
        match kind {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
        rest = after;
    }
    Ok((json.ok_or("the GLB file does not start with a JSON chunk")?, binary))
}
