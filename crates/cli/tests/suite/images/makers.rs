//! Writes small image files, by the specifications of their formats.

use std::io::Cursor;

use exr::meta::attribute::IntegerBounds;
use exr::prelude::{Encoding, Image, ImageAttributes, Layer, LayerAttributes, SpecificChannels, Vec2, WritableImage};
use image::{ImageFormat, RgbImage};

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn encoded(width: u32, height: u32, format: ImageFormat, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(width, height, |x, y| pixel(x, y).into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn exr(
    size: (usize, usize),
    pixel: impl Fn(usize, usize) -> [f32; 4] + Sync,
    state: impl FnOnce(&mut ImageAttributes, &mut LayerAttributes),
) -> Vec<u8> {
    let mut shared = ImageAttributes::new(IntegerBounds::from_dimensions(size));
    let mut own = LayerAttributes::default();
    state(&mut shared, &mut own);
    let channels = SpecificChannels::rgba(|Vec2(x, y)| <(f32, f32, f32, f32)>::from(pixel(x, y)));
    let mut bytes = Cursor::new(Vec::new());
    let image = Image::new(shared, Layer::new(size, own, Encoding::SMALL_LOSSLESS, channels));
    image.write().non_parallel().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

/// One grey pixel, with a `gAMA` chunk.
pub fn png(level: u8, gamma: f32, more: impl FnOnce(&mut png::Writer<&mut Vec<u8>>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_source_gamma(png::ScaledFloat::new(gamma));
    let mut writer = encoder.write_header().unwrap();
    more(&mut writer);
    writer.write_image_data(&[level]).unwrap();
    drop(writer);
    bytes
}

/// A little-endian file with a strip for each of `planes`. `tags` has the numbers and the values of all other tags.
pub fn tiff(size: [u16; 2], tags: &[(u16, &[u16])], planes: &[&[u8]]) -> Vec<u8> {
    const HEADER: usize = 8;
    let lengths: Vec<u16> = planes.iter().map(|plane| plane.len() as u16).collect();
    let starts: Vec<u16> =
        (0..planes.len()).map(|plane| HEADER as u16 + lengths[..plane].iter().sum::<u16>()).collect();
    let mut tags =
        [tags, &[(256, &size[..1]), (257, &size[1..]), (273, &starts), (278, &size[1..]), (279, &lengths)]].concat();
    tags.sort();
    let mut body = planes.concat();
    let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
    for (tag, values) in tags {
        let mut place: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        if place.len() > 4 {
            let start = words(&[(HEADER + body.len()) as u32]);
            body.extend(std::mem::replace(&mut place, start));
        }
        place.resize(4, 0);
        directory.extend([&tag.to_le_bytes()[..], &[3, 0], &words(&[values.len() as u32]), &place].concat());
    }
    [&b"II*\0"[..], &words(&[(HEADER + body.len()) as u32]), &body, &directory, &[0; 4]].concat()
}

/// `format` is the flags, the four letters, the bits and the four masks.
pub fn dds([width, height]: [u32; 2], format: [u32; 7], data: &[u8]) -> Vec<u8> {
    let header = [&[124, 0x1007, height, width][..], &[0; 14], &[32], &format, &[0x1000, 0, 0, 0, 0]].concat();
    [b"DDS ", &words(&header)[..], data].concat()
}

pub fn compressed_dds(size: [u32; 2], letters: &[u8; 4], data: &[u8]) -> Vec<u8> {
    dds(size, [4, u32::from_le_bytes(*letters), 0, 0, 0, 0, 0], data)
}

pub fn dxgi_dds(size: [u32; 2], format: u32, data: &[u8]) -> Vec<u8> {
    compressed_dds(size, b"DX10", &[&words(&[format, 3, 0, 1, 0]), data].concat())
}

/// UASTC in sRGB, with two blocks across that each have one colour. `ways` is its orientation, such as `rd`.
pub fn ktx2(colors: &[[u8; 4]], ways: &str) -> Vec<u8> {
    const SOLID_MODE: u128 = 0x17;
    let block = |&color: &[u8; 4]| (SOLID_MODE | u128::from(u32::from_le_bytes(color)) << 5).to_le_bytes();
    let blocks: Vec<u8> = colors.iter().flat_map(block).collect();
    let length = blocks.len() as u32;
    let header = words(&[0, 1, 8, 2 * colors.len() as u32, 0, 0, 1, 1, 0, 104, 44, 148, 24, 0, 0, 0, 0]);
    let level = words(&[176, 0, length, 0, length, 0]);
    let descriptor = words(&[44, 0, 40 << 16 | 2, 0x02_01_a6, 0x0303, 16, 0, 0x037f_0000, 0, 0, u32::MAX]);
    let keys = [&words(&[18])[..], b"KTXorientation\0", ways.as_bytes(), &[0; 7]].concat();
    [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &header, &level, &descriptor, &keys, &blocks].concat()
}

/// A JPEG file with one more header, of the kind `APP1` or `APP2`.
fn with_header(jpeg: &[u8], app: u8, header: &[u8]) -> Vec<u8> {
    [&jpeg[..2], &[0xff, 0xe0 + app], &(header.len() as u16 + 2).to_be_bytes(), header, &jpeg[2..]].concat()
}

/// Grey of level 128 with a thumbnail, and then a gain map of half the size: level 51 on the left, and white.
pub fn jpeg_with_gain_map(app: u8, settings: &[u8]) -> Vec<u8> {
    let thumbnail = [&b"Exif\0\0"[..], &encoded(8, 8, ImageFormat::Jpeg, |_, _| [0; 3])].concat();
    let base = with_header(&encoded(32, 16, ImageFormat::Jpeg, |_, _| [128; 3]), 1, &thumbnail);
    let gains = encoded(16, 8, ImageFormat::Jpeg, |x, _| [if x < 8 { 51 } else { 255 }; 3]);
    [base, with_header(&gains, app, settings)].concat()
}

pub fn gain_map_xmp(attributes: &str, elements: &str) -> Vec<u8> {
    let spaces =
        r#"xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/""#;
    let xml = format!("<rdf:RDF {spaces}><rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF>");
    format!("http://ns.adobe.com/xap/1.0/\0{xml}").into_bytes()
}
