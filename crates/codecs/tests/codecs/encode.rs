use std::io::Cursor;

use drypoint_codecs::encode::{Encoder, ImageFormat, Options};
use drypoint_codecs::npy::Array;
use drypoint_codecs::png::Pixels;
use drypoint_scene::{Cancel, Cancelled};

fn encode(format: ImageFormat, width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    encode_with(format, Options::default(), false, width, pixels)
}

fn encode_with(format: ImageFormat, options: Options, is_opaque: bool, width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let encoder = Encoder::new(format, width, pixels.len() as u32 / width).unwrap();
    let mut file = Vec::new();
    encoder.with_options(options, is_opaque).unwrap().write(pixels.as_flattened(), &mut file).unwrap();
    file
}

fn opaque(pixels: &[[u8; 4]]) -> Vec<[u8; 4]> {
    pixels.iter().map(|&[r, g, b, _]| [r, g, b, 255]).collect()
}

fn rgb(pixels: &[[u8; 4]]) -> Vec<u8> {
    pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect()
}

fn straight(pixels: &[[u8; 4]]) -> Vec<u8> {
    let divide = |value: u8, alpha: u8| (f64::from(value) * 255.0 / f64::from(alpha.max(1))).round() as u8;
    pixels.iter().flat_map(|&[r, g, b, a]| [divide(r, a), divide(g, a), divide(b, a), a]).collect()
}

/// Premultiplied pixels with what the encoder treats apart: runs of any length, copies of earlier pixels, and noise.
fn random_pixels(random: &mut fastrand::Rng, count: usize) -> Vec<[u8; 4]> {
    let mut pixels: Vec<[u8; 4]> = Vec::new();
    let longest = 1 << random.usize(1..12);
    while pixels.len() < count {
        let alpha = random.choice([0, 255, 255, random.clone().u8(..)]).unwrap();
        let mut color = || [random.u8(..=alpha), random.u8(..=alpha), random.u8(..=alpha), alpha];
        let (first, noise) = (color(), [color(), color(), color()]);
        pixels.extend(noise);
        let (length, distance) = (random.usize(1..longest), random.usize(1..=pixels.len().min(9000)));
        let is_run = random.bool();
        for _ in 0..length {
            pixels.push(if is_run { first } else { pixels[pixels.len() - distance] });
        }
    }
    pixels.truncate(count);
    pixels
}

/// Decodes with the `png` crate, which by default does not check the zlib stream's checksum.
fn decode_png(file: &[u8]) -> Vec<u8> {
    let mut options = png::DecodeOptions::default();
    options.set_ignore_adler32(false);
    let mut reader = png::Decoder::new_with_options(Cursor::new(file), options).read_info().unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut data).unwrap();
    reader.finish().unwrap();
    data
}

#[test]
fn random_png_pictures_decode_to_their_pixels() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..250 {
        let widest = 1 << random.u32(1..15);
        let width = random.u32(1..widest);
        let height = random.u32(1..(200_000 / width).min(300));
        let pixels = random_pixels(&mut random, (width * height) as usize);
        assert!(decode_png(&encode(ImageFormat::Png, width, &pixels)) == straight(&pixels), "{width} x {height}");
        let file = encode_with(ImageFormat::Png, Options::default(), true, width, &opaque(&pixels));
        assert!(decode_png(&file) == rgb(&pixels), "{width} x {height}, opaque");
    }
}

#[test]
fn flat_rows_of_every_length_decode_and_are_small() {
    for width in 1..400 {
        let pixels = vec![[9, 8, 7, 255]; 3 * width as usize];
        let file = encode(ImageFormat::Png, width, &pixels);
        assert_eq!(Pixels::decode(&file).unwrap().data, pixels.as_flattened());
        assert!(file.len() < 130, "{} bytes at a width of {width}", file.len());
    }
}

#[test]
fn the_other_lossless_formats_hold_straight_alpha() {
    let pixels = random_pixels(&mut fastrand::Rng::with_seed(2), 37 * 150);
    let expected = straight(&pixels);

    let array = Array::decode(&encode(ImageFormat::Npy, 37, &pixels)).unwrap();
    assert_eq!((array.shape, &array.data), (vec![150, 37, 4], &expected));

    let tga = encode(ImageFormat::Tga, 37, &pixels);
    assert_eq!(tga[..18], [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 37, 0, 150, 0, 32, 0x28]);
    assert!(tga[18..].chunks(4).flat_map(|bgra| [bgra[2], bgra[1], bgra[0], bgra[3]]).eq(expected.iter().copied()));

    let mut decoded = vec![0; expected.len()];
    let webp = Cursor::new(encode(ImageFormat::Webp, 37, &pixels));
    image_webp::WebPDecoder::new(webp).unwrap().read_image(&mut decoded).unwrap();
    assert_eq!(decoded, expected);
}

#[test]
fn jpeg_strips_join_into_one_picture_over_white() {
    // Eleven strips, so that the restart markers wrap around; black that grows opaque downwards.
    let (width, height) = (45, 1400);
    let pixels: Vec<_> = (0..width * height).map(|index| [0, 0, 0, (index / width / 6) as u8]).collect();
    let decoded = zune_jpeg::JpegDecoder::new(Cursor::new(encode(ImageFormat::Jpeg, width, &pixels))).decode().unwrap();
    assert_eq!(decoded.len(), 3 * pixels.len());
    assert!(
        decoded.chunks(3).zip(&pixels).all(|(rgb, pixel)| rgb.iter().all(|value| value.abs_diff(255 - pixel[3]) <= 2))
    );
}

#[test]
fn sizes_that_a_format_cannot_hold_are_refused() {
    let error = Encoder::new(ImageFormat::Tga, 70_000, 2).unwrap_err();
    assert_eq!(error.to_string(), "a TGA image has 1 to 65535 pixels a side, not 70000 x 2");
    assert!(Encoder::new(ImageFormat::Png, 0, 2).is_err());
}

#[test]
fn opaque_pictures_have_no_alpha_unless_it_is_kept() {
    let pixels = opaque(&random_pixels(&mut fastrand::Rng::with_seed(3), 37 * 150));
    let file =
        |format, keep_alpha| encode_with(format, Options { keep_alpha, ..Options::default() }, true, 37, &pixels);
    assert_eq!(decode_png(&file(ImageFormat::Png, true)), pixels.as_flattened());
    assert_eq!(Array::decode(&file(ImageFormat::Npy, false)).unwrap().shape, [150, 37, 4]);

    let tga = file(ImageFormat::Tga, false);
    assert_eq!(tga[16..18], [24, 0x20]);
    assert!(tga[18..].chunks(3).flat_map(|bgr| [bgr[2], bgr[1], bgr[0]]).eq(rgb(&pixels)));

    let mut decoded = vec![0; 3 * pixels.len()];
    image_webp::WebPDecoder::new(Cursor::new(file(ImageFormat::Webp, false)))
        .unwrap()
        .read_image(&mut decoded)
        .unwrap();
    assert_eq!(decoded, rgb(&pixels));
}

#[test]
fn a_picture_with_few_colours_keeps_them_all_in_a_palette_of_any_depth() {
    let mut random = fastrand::Rng::with_seed(4);
    for count in [1, 2, 3, 4, 5, 16, 17, 256] {
        let colors: Vec<_> =
            (0..count).map(|index| [index / 2, 0, index, index | 0x81].map(|value| value as u8)).collect();
        let pixels: Vec<_> = (0..37 * 50).map(|_| colors[random.usize(..count)]).collect();
        let options = Options { colors: Some(count.max(2) as u16), ..Options::default() };
        let decoded = Pixels::decode(&encode_with(ImageFormat::Png, options, false, 37, &pixels)).unwrap();
        assert!(decoded.to_rgba8().as_flattened() == straight(&pixels), "{count} colours");
    }
}

#[test]
fn random_pictures_with_a_palette_decode_to_their_pixels() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..120 {
        let widest = 1 << random.u32(1..15);
        let width = random.u32(1..widest);
        let (height, mask) = (random.u32(1..300_000 / width).min(600), u8::MAX >> random.u32(0..8));
        let pixels = random_pixels(&mut random, (width * height) as usize);
        let pixels: Vec<_> = pixels.iter().map(|pixel| [pixel[0] & mask, 0, 0, 255]).collect();
        let file =
            encode_with(ImageFormat::Png, Options { colors: Some(256), ..Options::default() }, true, width, &pixels);
        decode_png(&file);
        assert!(Pixels::decode(&file).unwrap().to_rgba8() == pixels, "{width} x {height}");
    }
}

#[test]
fn a_palette_keeps_flat_colours_and_what_is_transparent_or_opaque() {
    const FLAT: [[u8; 4]; 3] = [[0; 4], [255; 4], [70, 130, 180, 255]];
    // More colours than the histogram has bins: two ramps, one of which fades out, beside three flat areas.
    let mut random = fastrand::Rng::with_seed(5);
    let mut color = |x: u32, y: u32| match x / 256 {
        0 => [x as u8, (y / 2) as u8, random.u8(..8), 255],
        1 => [(x % 256 * y / 512) as u8, 0, random.u8(..8).min(x as u8), x as u8],
        _ => FLAT[y as usize / 171],
    };
    let pixels: Vec<_> = (0..768 * 512).map(|index| color(index % 768, index / 768)).collect();
    let options = Options { colors: Some(256), ..Options::default() };
    let decoded = Pixels::decode(&encode_with(ImageFormat::Png, options, false, 768, &pixels)).unwrap().to_rgba8();
    for (pixel, found) in pixels.iter().zip(decoded) {
        let premultiplied = |channel: usize| (u32::from(found[channel]) * u32::from(found[3]) / 255) as u8;
        assert!((0..3).all(|channel| premultiplied(channel).abs_diff(pixel[channel]) <= 24), "{pixel:?}: {found:?}");
        assert_eq!((found[3] == 0, found[3] == 255), (pixel[3] == 0, pixel[3] == 255));
        assert!(!FLAT.contains(pixel) || found == *pixel, "{pixel:?}: {found:?}");
    }
}

#[test]
fn an_optimized_png_has_the_same_pixels_and_is_never_larger() {
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..24 {
        let width = random.u32(1..120);
        let mut pixels = random_pixels(&mut random, 40 * width as usize);
        if round % 2 == 0 {
            pixels = opaque(&pixels);
        }
        if round % 3 == 0 {
            pixels.iter_mut().for_each(|pixel| *pixel = [pixel[0], pixel[0], pixel[0], pixel[3]]);
        }
        let file =
            encode_with(ImageFormat::Png, Options { optimize: true, ..Options::default() }, false, width, &pixels);
        assert!(Pixels::decode(&file).unwrap().to_rgba8().as_flattened() == straight(&pixels), "round {round}");
        assert!(file.len() <= encode(ImageFormat::Png, width, &pixels).len());
    }
}

#[test]
fn a_picture_that_is_held_whole_can_be_cancelled() {
    let cancel = Cancel::new();
    cancel.cancel();
    let (default, pixels) = (Options::default(), random_pixels(&mut fastrand::Rng::with_seed(7), 4096 * 16));
    let slow = [Options { optimize: true, ..default }, Options { colors: Some(9), ..default }];
    for (format, options) in
        slow.map(|options| (ImageFormat::Png, options)).into_iter().chain([(ImageFormat::Webp, default)])
    {
        let encoder = Encoder::new(format, 4096, 4096).unwrap().with_options(options, false).unwrap();
        let mut writer = encoder.start(Vec::new()).unwrap();
        (0..256).for_each(|_| writer.push(encoder.encode_strip(pixels.as_flattened()).unwrap()).unwrap());
        assert_eq!(writer.finish(&cancel).unwrap_err().downcast().ok(), Some(Cancelled::Requested), "{format}");
    }
}

#[test]
fn an_option_that_a_format_cannot_honour_is_refused() {
    let refusal = |options: Options, format| options.check(format).unwrap_err().to_string();
    let default = Options::default();
    let lossless = "quality does not apply to WebP: it is written without loss";
    assert_eq!(refusal(Options { quality: Some(80), ..default }, ImageFormat::Webp), lossless);
    assert_eq!(refusal(Options { colors: Some(257), ..default }, ImageFormat::Png), "colors must be from 2 to 256");
    assert!(refusal(Options { colors: Some(16), ..default }, ImageFormat::Jpeg).starts_with("colors does not apply"));
    assert!(refusal(Options { optimize: true, ..default }, ImageFormat::Tga).starts_with("optimize does not apply"));
}
