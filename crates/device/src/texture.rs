//! Textures and texel buffers.
//!
//! Every copy goes through a buffer, so a back end needs only the two copies between buffers and textures.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::{Image, Place, TexelCopy};
use crate::error::{inside, within};
use crate::memory::{Memory, Span};
use crate::region::BAND;
use crate::zeros::zeros;
use crate::{Api, Buffer, Device, DeviceInfo, Dimension, Error, Primitive, Region, Result, TextureFormat};

/// A texture of any [`Dimension`]. Clones share it.
///
/// On the host, texels lie in rows with no padding, whatever the width. The layers of an array, or the slices of a
/// 3-D texture, follow one another, and a [`Region`] counts rows through them all.
#[derive(Clone)]
pub struct Texture {
    pub(crate) image: Arc<Image>,
    format: TextureFormat,
    pub(crate) device: Device,
}

impl Device {
    /// A texture of zeros, of `[width, height]` texels.
    pub fn texture(&self, format: TextureFormat, [width, height]: [u32; 2]) -> Result<Texture> {
        self.texture_of(Dimension::D2, format, [width, height, 1])
    }

    /// A texture of zeros of any dimension, of `[width, height, depth]` texels.
    pub fn texture_of(&self, dimension: Dimension, format: TextureFormat, size: [u32; 3]) -> Result<Texture> {
        let texture = self.blank_texture(format, dimension, size)?;
        let one_band = texture
            .image
            .bytes()
            .min(BAND.max(size[0] as usize * texture.image.format.texel_size()))
            .next_multiple_of(size_of::<u32>());
        let zeros = self.workspace().buffer(one_band)?;
        self.queue()?.run(|batch| {
            batch.fill(zeros.span.clone(), 0);
            texture.bands(texture.region()).for_each(|(_, band)| batch.upload(texture.texel_copy(&zeros.span, band)));
        })?;
        Ok(texture)
    }

    /// A texture of `[width, height]` texels that holds a copy of `data`.
    pub fn texture_from<T: Primitive>(&self, format: TextureFormat, size: [u32; 2], data: &[T]) -> Result<Texture> {
        let texture = self.blank_texture(format, Dimension::D2, [size[0], size[1], 1])?;
        texture.write(texture.region(), data).map(|()| texture)
    }

    fn blank_texture(&self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Texture> {
        Ok(Texture { image: self.image(format, dimension, size)?, format, device: self.clone() })
    }

    /// Refuses a texture that the device cannot make.
    pub(crate) fn check_texture(&self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<()> {
        if !(1..=4).contains(&format.channels) {
            return Err(Error::mismatch("the number of channels", "1 to 4", format.channels));
        }
        if size.contains(&0) {
            let axes = if size[2] == 1 { 2 } else { 3 };
            let shown = |size: [u32; 3]| size.map(|length| length.to_string())[..axes].join(" x ");
            return Err(Error::mismatch("a texture's size", format!("at least {}", shown([1; 3])), shown(size)));
        }
        check_dimension(dimension, self.info())?;
        let limits = &self.info().limits;
        for ((axis, length), limit) in ["width", "height", "depth"].into_iter().zip(size).zip(dimension.largest(limits))
        {
            within(format_args!("a texture's {axis}"), length, limit)?;
        }
        if self.is_lowered() || dimension == Dimension::Buffer {
            let most = if self.is_lowered() { limits.storage_binding_size } else { limits.buffer_size };
            within("a texture's size in bytes", format.stored().bytes(size), most)?;
            within("the number of texels in a texture", format.bytes(size) / format.texel_size(), u32::MAX)?;
        }
        Ok(())
    }

    pub(crate) fn image(&self, format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> Result<Arc<Image>> {
        self.check_texture(format, dimension, size)?;
        let (format, [width, height, depth]) = (format.stored(), size);
        let bytes = format.bytes(size);
        if !self.is_lowered() && dimension != Dimension::Buffer {
            let handle = self.reclaiming(bytes, |queue| queue.backend.texture(format, dimension, size))?;
            return Ok(Arc::new(Image { handle, format, dimension, size: [width, height], depth, texels: None }));
        }
        let (memory, handle) = if self.is_lowered() {
            self.allocate(bytes, Place::Device).map(|memory| (memory.clone(), memory.handle.clone()))?
        } else {
            let (allocation, view) = self.reclaiming(bytes, |queue| queue.backend.texel_buffer(format, bytes))?;
            (Arc::new(Memory::new(allocation, bytes)), view)
        };
        Ok(Arc::new(Image {
            handle,
            ..Image::in_buffer(Span { memory, offset: 0, size: bytes }, format, dimension, size)
        }))
    }
}

pub(crate) fn check_dimension(dimension: Dimension, info: &DeviceInfo) -> Result<()> {
    let is_opengl = matches!(info.api, Api::Gl | Api::Gles);
    match dimension {
        Dimension::D1 | Dimension::D1Array if is_opengl => {
            Err(Error::unsupported(format!("a {dimension}"), "make it 2-D, with a height of 1"))
        }
        Dimension::Buffer if info.limits.texel_buffer_size == 0 => {
            Err(Error::unsupported("texel buffers", "OpenGL ES has them from version 3.2"))
        }
        _ => Ok(()),
    }
}

impl Texture {
    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The format of its texels.
    pub fn format(&self) -> TextureFormat {
        self.format
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.image.size
    }

    /// Its number of layers or slices.
    pub fn depth(&self) -> u32 {
        self.image.depth
    }

    /// How its texels are addressed.
    pub fn dimension(&self) -> Dimension {
        self.image.dimension
    }

    /// The region that covers the whole texture.
    pub fn region(&self) -> Region {
        let [width, height] = self.size();
        Region { origin: [0; 2], size: [width, height * self.depth()] }
    }

    /// Copies `data` to a region.
    pub fn write<T: Primitive>(&self, region: Region, data: &[T]) -> Result<()> {
        self.check_element::<T>()?;
        self.write_bytes(region, bytemuck::cast_slice(data))
    }

    /// Reads a region into `data`.
    pub fn read<T: Primitive>(&self, region: Region, data: &mut [T]) -> Result<()> {
        self.check_element::<T>()?;
        self.read_bytes(region, bytemuck::cast_slice_mut(data))
    }

    /// Reads all its texels.
    pub fn to_vec<T: Primitive>(&self) -> Result<Vec<T>> {
        self.check_element::<T>()?;
        self.read_all()
    }

    /// Copies a region of a texture of the same format to the texels from `origin`, on the device.
    pub fn copy_from(&self, origin: [u32; 2], source: &Self, region: Region) -> Result<()> {
        self.device.once(|commands| commands.copy_texture(source, region, self, origin))
    }

    fn read_all<T: Pod>(&self) -> Result<Vec<T>> {
        let mut data = zeros(self.region().texels() * self.format.texel_size() / size_of::<T>())?;
        self.read_bytes(self.region(), bytemuck::cast_slice_mut(&mut data)).map(|()| data)
    }

    fn write_bytes(&self, region: Region, bytes: &[u8]) -> Result<()> {
        self.check_copy(region, bytes.len())?;
        let (given, stored) = (self.format, self.image.format);
        for (first, band) in self.bands(region) {
            let mut texels = Cow::from(&bytes[first * given.texel_size()..][..band.texels() * given.texel_size()]);
            if given != stored {
                texels = given.convert(&texels, stored)?.into();
            }
            let staged = self.staging(band)?;
            staged.write(0, &texels)?;
            self.device.queue()?.run(|batch| batch.upload(self.texel_copy(&staged.span, band)))?;
        }
        Ok(())
    }

    fn read_bytes(&self, region: Region, bytes: &mut [u8]) -> Result<()> {
        self.check_copy(region, bytes.len())?;
        let (wanted, stored) = (self.format, self.image.format);
        for (first, band) in self.bands(region) {
            let texels = &mut bytes[first * wanted.texel_size()..][..band.texels() * wanted.texel_size()];
            let staged = self.staging(band)?;
            self.device.queue()?.run(|batch| batch.download(self.texel_copy(&staged.span, band)))?;
            if wanted == stored {
                staged.read(0, texels)?;
            } else {
                texels.copy_from_slice(&staged.map(|padded| stored.convert(padded, wanted))??);
            }
        }
        Ok(())
    }

    fn bands(&self, region: Region) -> impl Iterator<Item = (usize, Region)> {
        region.bands(self.image.format.texel_size())
    }

    /// A buffer that can hold a region as the device stores it.
    pub(crate) fn staging(&self, region: Region) -> Result<Buffer> {
        self.device.workspace().buffer(region.texels() * self.image.format.texel_size())
    }

    /// A region, and the same texels at the start of `buffer` as the device stores them.
    pub(crate) fn texel_copy(&self, buffer: &Span, region: Region) -> TexelCopy {
        let format = self.image.format;
        let buffer = buffer.part(0, region.texels() * format.texel_size());
        TexelCopy { buffer, channels: format.channels, image: self.image.clone(), region }
    }

    pub(crate) fn check_region(&self, Region { origin, size }: Region) -> Result<()> {
        inside("columns", origin[0] as usize, size[0] as usize, self.size()[0] as usize)?;
        inside("rows", origin[1] as usize, size[1] as usize, self.region().size[1] as usize)
    }

    /// Returns an error if a region is outside the texture, or if its size is not exactly `bytes`.
    pub(crate) fn check_copy(&self, region: Region, bytes: usize) -> Result<()> {
        self.check_region(region)?;
        let ([width, height], needed) = (region.size, region.texels() * self.format.texel_size());
        let expected = || format!("{needed} for {width} x {height} texels of {}", self.format);
        if bytes == needed { Ok(()) } else { Err(Error::mismatch("the size in bytes", expected(), bytes)) }
    }

    fn check_element<T: Primitive>(&self) -> Result<()> {
        let element = self.format.channel.element();
        if T::ELEMENT == element { Ok(()) } else { Err(Error::mismatch("the element type", element, T::ELEMENT)) }
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size();
        write!(formatter, "Texture({width} x {height} of {} on {})", self.format, self.device.info().id)
    }
}
