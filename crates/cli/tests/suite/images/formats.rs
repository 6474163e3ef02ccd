//! The layouts of TIFF, DDS, KTX2 and JPEG files.

use super::makers::*;
use super::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

// The tags of TIFF.
const BITS: u16 = 258;
const COLORS: u16 = 262;
const ORIENTATION: u16 = 274;
const SAMPLES: u16 = 277;
const PLANAR: u16 = 284;
const PALETTE: u16 = 320;
const EXTRAS: u16 = 338;
const FORMAT: u16 = 339;

#[test]
fn a_tiff_may_have_planes_a_palette_any_depth_and_either_kind_of_alpha() {
    let read = |tags: &[(u16, &[u16])], planes: &[&[u8]]| sky(&tiff([2, 1], tags, planes)).unwrap();
    let planar =
        read(&[(BITS, &[8; 3]), (COLORS, &[2]), (SAMPLES, &[3]), (PLANAR, &[2])], &[&[1, 2], &[3, 4], &[5, 6]]);
    assert_eq!(bytes_of(&planar), [[1, 3, 5, 255], [2, 4, 6, 255]]);
    for (extra, want) in [(0, [20, 40, 51, 255]), (1, [100, 200, 255, 51]), (2, [20, 40, 51, 51])] {
        let tags: [(u16, &[u16]); 4] = [(BITS, &[8; 4]), (COLORS, &[2]), (SAMPLES, &[4]), (EXTRAS, &[extra])];
        assert_eq!(bytes_of(&read(&tags, &[&[0, 0, 0, 0, 20, 40, 51, 51]]))[1], want);
    }
    let grey_and_alpha = read(&[(BITS, &[8; 2]), (COLORS, &[1]), (SAMPLES, &[2]), (EXTRAS, &[2])], &[&[1, 2, 3, 4]]);
    assert_eq!(bytes_of(&grey_and_alpha), [[1, 1, 1, 2], [3, 3, 3, 4]]);

    let greys =
        |tags: &[(u16, &[u16])], data: &[u8]| Vec::from_iter(values(&read(tags, &[data])).iter().map(|pixel| pixel[1]));
    assert_eq!(greys(&[(BITS, &[1]), (COLORS, &[0])], &[0x80]), [0.0, 1.0]);
    assert_eq!(greys(&[(BITS, &[4]), (COLORS, &[1])], &[0x3f]), [0.2, 1.0]);
    assert_eq!(greys(&[(BITS, &[16]), (COLORS, &[1])], &[1, 0, 255, 255]), [1.0 / 65535.0, 1.0]);
    let floats = [7.5f32, -1.0].map(f32::to_le_bytes).concat();
    assert_eq!(greys(&[(BITS, &[32]), (COLORS, &[1]), (FORMAT, &[3])], &floats), [7.5, 0.0]);

    let palette = [0, 0, 65535, 0, 0, 0, 0, 0, 0, 65535, 0, 0];
    assert_eq!(bytes_of(&read(&[(BITS, &[2]), (COLORS, &[3]), (PALETTE, &palette)], &[&[0b1001_0000]])), [RED, BLUE]);

    let cmyk = tiff([1, 1], &[(BITS, &[8; 4]), (COLORS, &[5]), (SAMPLES, &[4])], &[&[0; 4]]);
    assert_says(&sky(&cmyk).unwrap_err(), &["CMYK", "convert it"]);
}

#[test]
fn a_tiff_stands_upright_in_each_orientation() {
    let stored = [b"123456", b"321654", b"654321", b"456123", b"142536", b"362514", b"635241", b"415263"];
    for (code, stored) in (1..).zip(stored) {
        let size = if code <= 4 { [3, 2] } else { [2, 3] };
        let image = sky(&tiff(size, &[(BITS, &[8]), (COLORS, &[1]), (ORIENTATION, &[code])], &[stored])).unwrap();
        let levels: Vec<u8> = bytes_of(&image).iter().map(|pixel| pixel[0]).collect();
        assert_eq!((image.width, &levels[..]), (3, &b"123456"[..]), "{code}");
    }
}

#[test]
fn a_dds_may_be_compressed_or_plain_and_of_any_size() {
    // Red and blue in 5, 6 and 5 bits, and then which of them each pixel has.
    let block = |choice: u8| [[0x00, 0xf8, 0x1f, 0x00], [choice; 4]].concat();
    let blocks = [block(0), block(0x55), block(0x55), block(0)].concat();
    let checker: Vec<_> = (0..30).map(|index| if (index % 6 < 4) == (index / 6 < 4) { RED } else { BLUE }).collect();
    for file in [compressed_dds([6, 5], b"DXT1", &blocks), dxgi_dds([6, 5], 72, &blocks)] {
        assert_eq!(bytes_of(&sky(&file).unwrap()), checker);
    }

    let first = |file: Vec<u8>| bytes_of(&sky(&file).unwrap())[0];
    let ramp = |level: u8| vec![level, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(first(compressed_dds([1, 1], b"DXT3", &[vec![0x33; 8], block(0)].concat())), [255, 0, 0, 51]);
    assert_eq!(first(compressed_dds([1, 1], b"DXT5", &[ramp(77), block(0)].concat())), [255, 0, 0, 77]);
    assert_eq!(first(compressed_dds([1, 1], b"ATI1", &ramp(77))), [77, 77, 77, 255]);
    // The normal is (0.6, 0, 0.8).
    assert_eq!(first(compressed_dds([1, 1], b"ATI2", &[ramp(204), ramp(128)].concat())), [204, 128, 229, 255]);
    assert_eq!(first(dxgi_dds([1, 1], 84, &[ramp(76), ramp(0)].concat())), [204, 128, 229, 255]);
    // Mode 6 of BC7 has seven bits for each channel of its two ends.
    let bc7: u128 = 1 << 6 | 10 << 7 | 20 << 21 | 30 << 35 | 40 << 49;
    assert_eq!(first(dxgi_dds([1, 1], 98, &bc7.to_le_bytes())), [20, 40, 60, 80]);
    assert_eq!(first(dds([1, 1], [0x41, 0, 32, 0xff_0000, 0xff00, 0xff, 0xff00_0000], &[1, 2, 3, 4])), [3, 2, 1, 4]);
    assert_eq!(first(dds([1, 1], [0x40, 0, 16, 0xf800, 0x7e0, 0x1f, 0], &[0x1f, 0])), BLUE);
    assert_eq!(values(&sky(&dxgi_dds([1, 1], 54, &[0, 0x45])).unwrap()), [[5.0, 5.0, 5.0, 1.0]]);
}

#[test]
fn a_ktx2_keeps_its_alpha_and_its_orientation() {
    let colors = [RED, [10, 20, 30, 40], BLUE, [255; 4]];
    for (ways, order) in [("rd", [0, 1, 2, 3]), ("ru", [2, 3, 0, 1])] {
        let pixels = bytes_of(&sky(&ktx2(&colors, ways)).unwrap());
        assert_eq!([0, 7, 56, 63].map(|corner| pixels[corner]), order.map(|index| colors[index]));
    }
}

#[test]
fn padding_between_the_headers_of_a_jpeg_changes_nothing() {
    let clean = encoded(8, 8, image::ImageFormat::Jpeg, |x, _| [200, 100, 30 * x as u8]);
    let first_end = 4 + usize::from(clean[5]);
    let padded = [&clean[..first_end], &[0; 8], &clean[first_end..]].concat();
    assert_eq!(values(&sky(&padded).unwrap()), values(&sky(&clean).unwrap()));
}
