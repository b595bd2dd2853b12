//! Buffers and textures, and the copies between them.
//!
//! Nothing stays bound between calls: each binds what it needs. Rows have no padding, whatever their width.

use std::ptr::NonNull;

use drypoint_spirv::ScalarKind;
use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{Context, inner, not_made};
use crate::backend::{Image, Place, TexelCopy};
use crate::memory::{HostPointer, Span};
use crate::zeros::zeros;
use crate::{Channel, Dimension, Error, Result, TextureFilter, TextureFormat, TextureSampling, Wrap};

const FROM: u32 = glow::COPY_READ_BUFFER;
const TO: u32 = glow::COPY_WRITE_BUFFER;

/// A fill uploads this many bytes, and doubles them on the device.
const FILL_SEED: usize = 16 << 10;

pub(super) unsafe fn delete_buffer(gl: &glow::Context, buffer: &glow::Buffer) {
    // SAFETY: the caller gives a buffer of the current context.
    unsafe { gl.delete_buffer(*buffer) }
}

pub(super) unsafe fn delete_texture(gl: &glow::Context, texture: &glow::Texture) {
    // SAFETY: the caller gives a texture of the current context.
    unsafe { gl.delete_texture(*texture) }
}

pub(super) fn buffer_of(span: &Span) -> Option<glow::Buffer> {
    Some(*inner(&span.memory.handle))
}

pub(super) fn texture_of(image: &Image) -> Option<glow::Texture> {
    Some(*inner(&image.handle))
}

/// Where a texture is bound. The device makes no 1-D ones, which OpenGL ES lacks.
pub(super) fn target(dimension: Dimension) -> u32 {
    match dimension {
        Dimension::D1 | Dimension::D2 => glow::TEXTURE_2D,
        Dimension::D1Array | Dimension::D2Array => glow::TEXTURE_2D_ARRAY,
        Dimension::D3 => glow::TEXTURE_3D,
        Dimension::Buffer => glow::TEXTURE_BUFFER,
    }
}

pub(super) fn internal_format(TextureFormat { channel, channels }: TextureFormat) -> u32 {
    use glow::*;
    let by_channels = match channel {
        Channel::Unorm8 => [R8, RG8, RGBA8],
        Channel::Unorm16 => [R16, RG16, RGBA16],
        Channel::Snorm8 => [R8_SNORM, RG8_SNORM, RGBA8_SNORM],
        Channel::Snorm16 => [R16_SNORM, RG16_SNORM, RGBA16_SNORM],
        Channel::U8 => [R8UI, RG8UI, RGBA8UI],
        Channel::U16 => [R16UI, RG16UI, RGBA16UI],
        Channel::U32 => [R32UI, RG32UI, RGBA32UI],
        Channel::I8 => [R8I, RG8I, RGBA8I],
        Channel::I16 => [R16I, RG16I, RGBA16I],
        Channel::I32 => [R32I, RG32I, RGBA32I],
        Channel::F16 => [R16F, RG16F, RGBA16F],
        Channel::F32 => [R32F, RG32F, RGBA32F],
    };
    by_channels[channels.ilog2() as usize]
}

/// The format and type of texels outside a texture.
fn pixel_format(TextureFormat { channel, channels }: TextureFormat) -> (u32, u32) {
    use glow::*;
    let is_float = channel.kind() == ScalarKind::Float;
    let by_channels = if is_float { [RED, RG, RGBA] } else { [RED_INTEGER, RG_INTEGER, RGBA_INTEGER] };
    let scalar = match channel {
        Channel::Unorm8 | Channel::U8 => UNSIGNED_BYTE,
        Channel::Unorm16 | Channel::U16 => UNSIGNED_SHORT,
        Channel::U32 => UNSIGNED_INT,
        Channel::Snorm8 | Channel::I8 => BYTE,
        Channel::Snorm16 | Channel::I16 => SHORT,
        Channel::I32 => INT,
        Channel::F16 => HALF_FLOAT,
        Channel::F32 => FLOAT,
    };
    (by_channels[channels.ilog2() as usize], scalar)
}

/// Tells a lack of memory from other failures of an allocation.
fn allocation_failed(error: Error) -> Error {
    match error {
        Error::Driver { code, .. } if code == "GL_OUT_OF_MEMORY" => Error::OutOfMemory { bytes: 0, memory: None },
        other => other,
    }
}

impl Context {
    pub fn buffer(&self, size: usize, place: Place) -> Result<(glow::Buffer, Option<HostPointer>)> {
        const MAPPED: u32 =
            glow::MAP_READ_BIT | glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
        let (gl, size) = (&self.gl, size as i32);
        let is_mapped = self.capabilities.is_unified || (place == Place::Pinned && self.capabilities.persistent_maps);
        // SAFETY: the size is within the limit. A persistent, coherent mapping lasts until its buffer is deleted.
        unsafe {
            let buffer = gl.create_buffer().map_err(not_made("glGenBuffers"))?;
            let allocate = || {
                call!(glBindBuffer: gl.bind_buffer(TO, Some(buffer)))?;
                if !is_mapped {
                    return call!(glBufferData: gl.buffer_data_size(TO, size, glow::DYNAMIC_COPY)).map(|()| None);
                }
                let flags = MAPPED | glow::CLIENT_STORAGE_BIT | glow::DYNAMIC_STORAGE_BIT;
                call!(glBufferStorage: gl.buffer_storage(TO, size, None, flags))?;
                let start = NonNull::new(call!(glMapBufferRange: gl.map_buffer_range(TO, 0, size, MAPPED))?);
                Ok(Some(HostPointer::new(start.ok_or(Error::OutOfMemory { bytes: 0, memory: None })?)))
            };
            let host = allocate().inspect_err(|_| gl.delete_buffer(buffer)).map_err(allocation_failed)?;
            Ok((buffer, host))
        }
    }

    pub fn texture(&self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<glow::Texture> {
        let (gl, [width, height, depth]) = (&self.gl, size.map(|length| length as i32));
        let (target, is_flat) = (target(dimension), dimension == Dimension::D2);
        let (internal, (layout, scalar)) = (internal_format(format), pixel_format(format));
        // SAFETY: the size is within the limit, and with no buffer bound there is nothing to read texels from.
        unsafe {
            let texture = gl.create_texture().map_err(not_made("glGenTextures"))?;
            let allocate = || {
                call!(glBindTexture: gl.bind_texture(target, Some(texture)))?;
                self.set_sampling(
                    dimension,
                    format,
                    TextureSampling { filter: TextureFilter::Nearest, wrap: Wrap::Clamp },
                )?;
                call!(glBindBuffer: gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None))?;
                let none = PixelUnpackData::Slice(None);
                match (self.capabilities.immutable_textures, is_flat) {
                    (true, true) => call!(glTexStorage2D: gl.tex_storage_2d(target, 1, internal, width, height)),
                    (true, false) => {
                        call!(glTexStorage3D: gl.tex_storage_3d(target, 1, internal, width, height, depth))
                    }
                    (false, true) => {
                        call!(glTexImage2D: gl.tex_image_2d(target, 0, internal as i32, width, height, 0, layout, scalar, none))
                    }
                    (false, false) => {
                        call!(glTexImage3D: gl.tex_image_3d(target, 0, internal as i32, width, height, depth, 0, layout, scalar, none))
                    }
                }
            };
            allocate().inspect_err(|_| gl.delete_texture(texture)).map_err(allocation_failed).map(|()| texture)
        }
    }

    /// A texture whose texels are all of a buffer.
    pub fn texel_buffer(&self, buffer: glow::Buffer, format: TextureFormat) -> Result<glow::Texture> {
        let gl = &self.gl;
        if matches!(format.channel, Channel::Snorm8 | Channel::Snorm16) {
            return Err(Error::unsupported(format!("texel buffers of {format}"), "OpenGL has none"));
        }
        // SAFETY: the calls take no pointers.
        unsafe {
            let texture = gl.create_texture().map_err(not_made("glGenTextures"))?;
            let attach = || {
                call!(glBindTexture: gl.bind_texture(glow::TEXTURE_BUFFER, Some(texture)))?;
                call!(glTexBuffer: gl.tex_buffer(glow::TEXTURE_BUFFER, internal_format(format), Some(buffer)))
            };
            attach().inspect_err(|_| gl.delete_texture(texture)).map(|()| texture)
        }
    }

    /// Sets how the bound texture is sampled.
    pub fn set_sampling(&self, dimension: Dimension, format: TextureFormat, sampling: TextureSampling) -> Result<()> {
        use glow::*;
        if dimension == Dimension::Buffer {
            return Ok(());
        }
        let filter = match sampling.filter {
            TextureFilter::Linear if format.channel == Channel::F32 && !self.capabilities.filters_float32 => {
                return Err(Error::cannot_filter(format));
            }
            TextureFilter::Linear => LINEAR,
            TextureFilter::Nearest => NEAREST,
        };
        let wrap = match sampling.wrap {
            Wrap::Clamp => CLAMP_TO_EDGE,
            Wrap::Repeat => REPEAT,
            Wrap::Mirror => MIRRORED_REPEAT,
        };
        let gl = &self.gl;
        [
            (TEXTURE_MIN_FILTER, filter),
            (TEXTURE_MAG_FILTER, filter),
            (TEXTURE_WRAP_S, wrap),
            (TEXTURE_WRAP_T, wrap),
            (TEXTURE_WRAP_R, wrap),
        ]
        .into_iter()
        // SAFETY: the call takes no pointer.
        .try_for_each(|(name, value)| unsafe {
            call!(glTexParameteri: gl.tex_parameter_i32(target(dimension), name, value as i32))
        })
    }

    pub fn write(&self, to: &Span, bytes: &[u8]) -> Result<()> {
        let gl = &self.gl;
        // SAFETY: the driver reads only `bytes`, and checks the range.
        unsafe {
            issue!(gl.bind_buffer(TO, buffer_of(to)));
            call!(glBufferSubData: gl.buffer_sub_data_u8_slice(TO, to.offset as i32, bytes))
        }
    }

    /// Waits for the device, and reads through a buffer of its own, since `from` may be mapped already.
    pub fn read(&self, from: &Span, bytes: &mut [u8]) -> Result<()> {
        let (gl, size) = (&self.gl, bytes.len() as i32);
        // SAFETY: the mapping has as many bytes as are copied, and ends with its buffer.
        unsafe {
            let between = gl.create_buffer().map_err(not_made("glGenBuffers"))?;
            let mut read = || {
                call!(glBindBuffer: gl.bind_buffer(FROM, buffer_of(from)))?;
                call!(glBindBuffer: gl.bind_buffer(TO, Some(between)))?;
                call!(glBufferData: gl.buffer_data_size(TO, size, glow::STREAM_READ))?;
                call!(glCopyBufferSubData: gl.copy_buffer_sub_data(FROM, TO, from.offset as i32, 0, size))?;
                let start =
                    NonNull::new(call!(glMapBufferRange: gl.map_buffer_range(TO, 0, size, glow::MAP_READ_BIT))?);
                let start = start.ok_or(Error::OutOfMemory { bytes: size as u64, memory: None })?;
                bytes.copy_from_slice(std::slice::from_raw_parts(start.as_ptr(), bytes.len()));
                call!(glUnmapBuffer: gl.unmap_buffer(TO))
            };
            let outcome = read();
            gl.delete_buffer(between);
            outcome
        }
    }

    pub fn copy(&self, from: &Span, to: &Span) -> Result<()> {
        let gl = &self.gl;
        // SAFETY: the calls take no pointers.
        unsafe {
            issue!(gl.bind_buffer(FROM, buffer_of(from)));
            issue!(gl.bind_buffer(TO, buffer_of(to)));
            call!(glCopyBufferSubData: gl.copy_buffer_sub_data(FROM, TO, from.offset as i32, to.offset as i32, to.size as i32))
        }
    }

    /// OpenGL ES has no call that clears a buffer.
    pub fn fill(&self, to: &Span, word: u32) -> Result<()> {
        let mut filled = to.size.min(FILL_SEED);
        self.write(to, &word.to_ne_bytes().repeat(filled / size_of::<u32>()))?;
        while filled < to.size {
            let size = filled.min(to.size - filled);
            self.copy(&to.part(0, size), &to.part(filled, size))?;
            filled += size;
        }
        Ok(())
    }

    pub fn upload(&self, copy: &TexelCopy, layer: u32) -> Result<()> {
        let (gl, stored) = (&self.gl, copy.image.format);
        let ([x, y], [width, height]) = (copy.region.origin.map(|at| at as i32), copy.region.size.map(|at| at as i32));
        let (target, (layout, scalar)) = (target(copy.image.dimension), pixel_format(stored));
        let padded = (copy.channels != stored.channels).then(|| {
            let mut texels = zeros(copy.buffer.size)?;
            self.read(&copy.buffer, &mut texels)?;
            TextureFormat { channels: copy.channels, ..stored }.convert(&texels, stored)
        });
        let padded = padded.transpose()?;
        let (source, texels) = match &padded {
            Some(texels) => (None, PixelUnpackData::Slice(Some(texels))),
            None => (buffer_of(&copy.buffer), PixelUnpackData::BufferOffset(copy.buffer.offset as u32)),
        };
        // SAFETY: an offset is given only with a buffer bound, and a slice holds exactly the region's texels.
        unsafe {
            call!(glBindTexture: gl.bind_texture(target, texture_of(&copy.image)))?;
            call!(glBindBuffer: gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, source))?;
            if copy.image.dimension == Dimension::D2 {
                call!(glTexSubImage2D: gl.tex_sub_image_2d(target, 0, x, y, width, height, layout, scalar, texels))?;
            } else {
                call!(glTexSubImage3D: gl.tex_sub_image_3d(target, 0, x, y, layer as i32, width, height, 1, layout, scalar, texels))?;
            }
            call!(glBindBuffer: gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None))
        }
    }

    pub fn download(&self, copy: &TexelCopy, layer: u32) -> Result<()> {
        let (gl, wanted) = (&self.gl, TextureFormat { channels: copy.channels, ..copy.image.format });
        let ([x, y], [width, height]) = (copy.region.origin.map(|at| at as i32), copy.region.size.map(|at| at as i32));
        self.attached(&copy.image, layer, || {
            let readable = self.readable_format(copy.image.format);
            let (layout, scalar) = pixel_format(readable);
            let mut texels = zeros(if readable == wanted { 0 } else { copy.region.texels() * readable.texel_size() })?;
            let (target, destination) = match readable == wanted {
                true => (buffer_of(&copy.buffer), PixelPackData::BufferOffset(copy.buffer.offset as u32)),
                false => (None, PixelPackData::Slice(Some(&mut texels))),
            };
            // SAFETY: an offset is given only with a buffer bound, and a slice has room for the region's texels.
            unsafe {
                call!(glBindBuffer: gl.bind_buffer(glow::PIXEL_PACK_BUFFER, target))?;
                call!(glReadPixels: gl.read_pixels(x, y, width, height, layout, scalar, destination))?;
                call!(glBindBuffer: gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None))?;
            }
            if readable == wanted { Ok(()) } else { self.write(&copy.buffer, &readable.convert(&texels, wanted)?) }
        })
    }

    /// OpenGL ES reads the attached texture only in a format of the driver's choice, or with four wide channels.
    fn readable_format(&self, stored: TextureFormat) -> TextureFormat {
        // SAFETY: every version of ES has these names, and the framebuffer is complete.
        let chosen = |name| unsafe { self.gl.get_parameter_i32(name) } as u32;
        let native = || (chosen(glow::IMPLEMENTATION_COLOR_READ_FORMAT), chosen(glow::IMPLEMENTATION_COLOR_READ_TYPE));
        match stored.channel {
            _ if !self.capabilities.is_es || native() == pixel_format(stored) => stored,
            channel if channel.scale().is_some() => TextureFormat::new(channel, 4),
            channel => TextureFormat::new(Channel::widest(channel.kind()), 4),
        }
    }

    /// Runs `work` with one layer of a texture as the framebuffer.
    pub fn attached(&self, image: &Image, layer: u32, work: impl FnOnce() -> Result<()>) -> Result<()> {
        use glow::{COLOR_ATTACHMENT0, FRAMEBUFFER, TEXTURE_2D};
        let gl = &self.gl;
        // SAFETY: the calls take no pointers.
        unsafe {
            if image.dimension == Dimension::D2 {
                call!(glFramebufferTexture2D: gl.framebuffer_texture_2d(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, texture_of(image), 0))?;
            } else {
                call!(glFramebufferTextureLayer: gl.framebuffer_texture_layer(FRAMEBUFFER, COLOR_ATTACHMENT0, texture_of(image), 0, layer as i32))?;
            }
            let outcome = match call!(glCheckFramebufferStatus: gl.check_framebuffer_status(FRAMEBUFFER))? {
                glow::FRAMEBUFFER_COMPLETE => work(),
                status => {
                    let [width, height] = image.size;
                    let feature = format!("drawing to or reading {width} x {height} texels of {}", image.format);
                    let cause = format!(
                        "the framebuffer is incomplete ({status:#06x}); on ES, floats need EXT_color_buffer_float"
                    );
                    Err(Error::unsupported(feature, cause))
                }
            };
            call!(glFramebufferTexture2D: gl.framebuffer_texture_2d(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, None, 0))?;
            outcome
        }
    }
}
