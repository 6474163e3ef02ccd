//! What the URI of a buffer or an image stands for: bytes that it holds itself, or a file on this computer.

use std::path::{Path, PathBuf};

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::Result;
use super::schema::Document;
use crate::assets::Assets;
use crate::error::quoted;

pub fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

pub fn data(uri: &str) -> Result<Vec<u8>> {
    let url = DataUrl::process(uri).map_err(|cause| format!("the data URI is damaged: {cause}"))?;
    Ok(url.decode_to_vec().map_err(|cause| format!("the data URI's base64 is damaged: {cause}"))?.0)
}

/// The file that `referrer` means by `uri`.
pub fn file(assets: &Assets, referrer: &Path, uri: &str) -> Result<PathBuf> {
    let name = uri.strip_prefix("file://").filter(|path| path.starts_with('/')).unwrap_or(uri);
    let decoded = percent_decode_str(name).decode_utf8_lossy();
    // Windows takes two leading slashes for a server.
    if decoded.contains("://") || decoded.replace('\\', "/").starts_with("//") {
        return Err(format!(
            "{} is on a network, and Burnish opens no connections; save it beside the scene and name it there",
            quoted(uri)
        ));
    }
    let path = assets.resolve_exported(referrer, &decoded)?;
    // Not every exporter escapes a name that has a percent sign.
    let unescaped = || assets.resolve_exported(referrer, name).ok().filter(|path| assets.exists(path));
    Ok(if assets.exists(&path) { path } else { unescaped().unwrap_or(path) })
}

/// Keeps outputs from replacing any file that the document names, whether or not it is read.
pub fn mention_all(assets: &Assets, referrer: &Path, document: &Document) {
    let buffers = document.buffers.iter().map(|buffer| &buffer.uri);
    let uris = buffers.chain(document.images.iter().map(|image| &image.uri)).flatten();
    for path in uris.filter(|uri| !is_data(uri)).flat_map(|uri| file(assets, referrer, uri)) {
        assets.mention(&path);
    }
}
