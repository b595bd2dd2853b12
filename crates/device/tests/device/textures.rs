//! Textures: copies, sampling and storage images.

use drypoint_device::{
    Api, Arguments, Channel, Element, Grid, Region, Result, Texture, TextureFilter, TextureFormat, TextureSampling,
    Wrap, f16,
};

use crate::{fails, kernel, with_images, with_textures};

/// Writes whole numbers as the texture's own element type, and reads all of it back.
fn exchange(texture: &Texture, region: Region, values: &[u8]) -> Result<Vec<u8>> {
    macro_rules! through {
        ($type:ty, $from:expr, $to:expr) => {{
            texture.write(region, &values.iter().copied().map($from).collect::<Vec<$type>>())?;
            texture.to_vec::<$type>()?.into_iter().map($to).collect()
        }};
        ($type:ty) => {
            through!($type, |value| value as $type, |value| value as u8)
        };
    }
    Ok(match texture.format().channel {
        Channel::Unorm8 | Channel::U8 => through!(u8),
        Channel::Unorm16 | Channel::U16 => through!(u16),
        Channel::U32 => through!(u32),
        Channel::Snorm8 | Channel::I8 => through!(i8),
        Channel::Snorm16 | Channel::I16 => through!(i16),
        Channel::I32 => through!(i32),
        Channel::F16 => through!(f16, f16::from, |value| value.to_f32() as u8),
        Channel::F32 => through!(f32),
    })
}

/// The places in a texture's channels that a region covers.
fn places(Region { origin: [x, y], size }: Region, width: u32, channels: usize) -> Vec<usize> {
    let texels = (y..y + size[1]).flat_map(|row| (x..x + size[0]).map(move |column| (row * width + column) as usize));
    texels.flat_map(|texel| texel * channels..(texel + 1) * channels).collect()
}

#[test]
fn partial_copies_of_every_format_and_odd_width_match_a_model() {
    with_textures(|device| {
        let mut random = fastrand::Rng::with_seed(4);
        for (channel, channels) in
            Channel::ALL.into_iter().flat_map(|channel| (1..=4).map(move |count| (channel, count)))
        {
            // OpenGL ES reads these only with extensions.
            if device.info().api == Api::Gles
                && matches!(channel, Channel::Unorm16 | Channel::Snorm8 | Channel::Snorm16)
            {
                continue;
            }
            let size = [random.u32(1..6) * 2 + 1, random.u32(2..6)];
            let texture = device.texture(TextureFormat::new(channel, channels), size)?;
            let mut model = vec![0; (size[0] * size[1]) as usize * channels];
            for _ in 0..3 {
                let part = size.map(|length| random.u32(1..=length));
                let [from, to] = [(); 2]
                    .map(|()| Region { origin: [0, 1].map(|axis| random.u32(..=size[axis] - part[axis])), size: part });
                texture.copy_from(to.origin, &texture, from)?;
                let (sources, before) = (places(from, size[0], channels), model.clone());
                places(to, size[0], channels)
                    .into_iter()
                    .zip(&sources)
                    .for_each(|(to, &from)| model[to] = before[from]);
                let values: Vec<_> = sources.iter().map(|_| random.u8(..)).collect();
                sources.iter().zip(&values).for_each(|(&place, &value)| model[place] = value);
                assert_eq!(exchange(&texture, from, &values)?, model, "{texture:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_texture_larger_than_one_staged_band_comes_back() {
    let texels: Vec<u32> = (0..2047 * 2048).flat_map(|index| [index, !index]).collect();
    with_textures(|device| {
        let texture = device.texture_from(TextureFormat::new(Channel::U32, 2), [2047, 2048], &texels)?;
        let mut last = [0_u32; 4];
        texture.read(Region { origin: [2045, 2047], size: [2, 1] }, &mut last)?;
        assert!(texture.to_vec::<u32>()? == texels && texels.ends_with(&last));
        Ok(())
    });
}

#[test]
fn buffers_copy_to_and_from_textures() {
    with_textures(|device| {
        let texture = device.texture(TextureFormat::new(Channel::U16, 1), [3, 2])?;
        let (source, column) = (device.buffer_from(&[1_u16, 2, 3, 4, 5, 6])?, device.buffer(4)?);
        let mut commands = device.commands();
        commands.copy_to_texture(&source, &texture, texture.region())?;
        commands.copy_to_buffer(&texture, Region { origin: [1, 0], size: [1, 2] }, &column)?;
        commands.submit()?;
        assert_eq!(column.to_vec::<u16>()?, [2, 5]);
        Ok(())
    });
}

#[test]
fn bad_sizes_and_regions_are_named() {
    with_textures(|device| {
        let (limit, texture) = (device.info().limits.texture_size, device.texture(TextureFormat::RGBA8, [4, 3])?);
        fails(
            device.texture(TextureFormat::RGBA8, [limit + 1, 1]),
            &["width", &(limit + 1).to_string(), &limit.to_string()],
        );
        fails(device.texture(TextureFormat::RGBA8, [0, 1]), &["0 x 1"]);
        fails(device.texture(TextureFormat::new(Channel::F32, 5), [1, 1]), &["channels is 5"]);
        fails(texture.write(Region { origin: [0, 2], size: [1, 2] }, &[0_u8; 8]), &["rows 2..4", "the 3"]);
        fails(texture.write(texture.region(), &[0_u8; 47]), &["47", "48", "rgba8"]);
        fails(texture.to_vec::<f32>(), &["float32", "uint8"]);
        fails(texture.copy_from([1, 0], &texture, texture.region()), &["columns 1..5", "the 4"]);
        Ok(())
    });
}

#[test]
fn rows_of_seven_bytes_are_not_padded() {
    with_images(|device| {
        let grey = device.texture_from(TextureFormat::new(Channel::U8, 1), [7, 3], &(0..21_u8).collect::<Vec<_>>())?;
        let (kernel, column) =
            (kernel(device, include_str!("../cases/odd_row_pitch.comp"))?, device.zeros(Element::U32, &[3])?);
        kernel.run(Grid::groups([3]), &Arguments::new().set("grey", &grey).set("column", &column))?;
        assert_eq!(column.to_vec::<u32>()?, [0, 7, 14]);
        let floats = device.texture(TextureFormat::RGBA8, [7, 3])?;
        let mistyped = kernel.run(Grid::groups([3]), &Arguments::new().set("grey", &floats).set("column", &column));
        fails(mistyped, &["`grey`", "rgba8", "usampler2D"]);
        Ok(())
    });
}

#[test]
fn sampling_is_the_same_for_combined_and_separate_samplers() {
    let sources =
        [("uniform sampler2D ramp;", "ramp"), ("uniform texture2D ramp; uniform sampler how;", "sampler2D(ramp, how)")];
    with_images(|device| {
        let ramp = device.texture_from(TextureFormat::new(Channel::F16, 1), [2, 1], &[0.0, 8.0].map(f16::from_f32))?;
        let samples = device.zeros(Element::F32, &[2])?;
        for (declarations, sampler) in sources {
            let sample = |at| format!("textureLod({sampler}, vec2({at}, 0.5), 0.0).r");
            let body = format!("samples = vec2({}, {});", sample(0.375), sample(1.75));
            let kernel =
                kernel(device, &format!("{declarations} buffer B {{ vec2 samples; }}; void main() {{ {body} }}"))?;
            for (filter, wrap, right) in [
                (TextureFilter::Linear, Wrap::Clamp, [2.0, 8.0]),
                (TextureFilter::Nearest, Wrap::Repeat, [0.0, 8.0]),
                (TextureFilter::Linear, Wrap::Mirror, [2.0, 0.0]),
            ] {
                let arguments = Arguments::new().set("ramp", &ramp).set("samples", &samples);
                kernel.run(Grid::size([1]), &arguments.sampling(TextureSampling { filter, wrap }))?;
                assert_eq!(samples.to_vec::<f32>()?, right, "{filter:?}, {wrap:?}, {sampler}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_separate_sampler_does_not_blend_integers() {
    const SOURCE: &str = "uniform utexture2D ramp; uniform sampler how; buffer B { uint found; };
        void main() { found = textureLod(usampler2D(ramp, how), vec2(0.625, 0.5), 0.0).r; }";
    with_images(|device| {
        let ramp = device.texture_from(TextureFormat::new(Channel::U8, 1), [2, 1], &[0_u8, 8])?;
        let found = device.zeros(Element::U32, &[1])?;
        kernel(device, SOURCE)?.run(Grid::size([1]), &Arguments::new().set("ramp", &ramp).set("found", &found))?;
        assert_eq!(found.to_vec::<u32>()?, [8]);
        Ok(())
    });
}

#[test]
fn storage_images_are_ordered_checked_and_safe_out_of_range() {
    const SOURCE: &str = "layout(local_size_x = 4, local_size_y = 4) in;
        layout(r32i) uniform iimage2D counts;
        layout(rgba8) writeonly uniform image2D picture;
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            int count = imageAtomicAdd(counts, at, at.x + 10 * at.y);
            imageStore(picture, at, vec4(count, 0, 0, 255) / 255.0);
            imageStore(picture, at + 100000000, imageLoad(counts, at - 100000000));
        }";
    with_images(|device| {
        let (kernel, picture) = (kernel(device, SOURCE)?, device.texture(TextureFormat::RGBA8, [3, 2])?);
        let counts = device.texture(TextureFormat::new(Channel::I32, 1), [3, 2])?;
        let mut commands = device.commands();
        for _ in 0..3 {
            commands.dispatch(
                &kernel,
                Grid::size([3, 2]),
                &Arguments::new().set("counts", &counts).set("picture", &picture),
            )?;
        }
        commands.submit()?;
        assert_eq!(counts.to_vec::<i32>()?, [0, 3, 6, 30, 33, 36]);
        assert_eq!(picture.to_vec::<u8>()?, [0, 2, 4, 20, 22, 24].map(|red| [red, 0, 0, 255]).concat());
        let swapped = Arguments::new().set("counts", &picture).set("picture", &counts);
        fails(kernel.run(Grid::size([1]), &swapped), &["`counts`", "rgba8", "r32i"]);
        Ok(())
    });
}
