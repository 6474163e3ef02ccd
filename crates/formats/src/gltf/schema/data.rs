//! Where the numbers of a mesh are kept.

use serde::Deserialize;

use super::{Attributes, Whole, objects};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Whole>,
    #[serde(default)]
    pub byte_offset: Whole,
    pub component_type: Whole,
    #[serde(default)]
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub kind: String,
    pub sparse: Option<Sparse>,
}

#[derive(Clone, Deserialize)]
pub struct Sparse {
    pub count: Whole,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparsePart {
    pub buffer_view: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    #[serde(default)]
    pub component_type: Whole,
}

#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: Whole,
    /// These are ids in the compressed data, not accessors.
    pub attributes: Attributes,
}

objects! {
    pub struct Buffer {
        pub uri: Option<String>,
        pub byte_length: Whole,
    }

    pub struct BufferView {
        pub buffer: Whole,
        pub byte_offset: Whole,
        pub byte_length: Whole,
        pub byte_stride: Option<Whole>,
        pub extensions: ViewExtensions,
    }

    pub struct ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        pub meshopt: Option<Meshopt>,
    }

    pub struct Meshopt {
        pub buffer: Whole,
        pub byte_offset: Whole,
        pub byte_length: Whole,
        pub byte_stride: Whole,
        pub count: Whole,
        pub mode: String,
        pub filter: Option<String>,
    }
}
