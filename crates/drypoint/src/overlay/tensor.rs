//! Drawing over an image on a device. `kernels.br` holds `overlay.comp`, compiled by `cargo xtask kernels`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use drypoint_codecs::samples::{SampleLayout, Samples};
use drypoint_device::built_in::{Archive, Recipe};
use drypoint_device::{self as device, Arguments, Device, Element, Grid, Kernel, Tensor};
use drypoint_raster::Error;
use drypoint_raster::gpu::{DeviceSurface, Renderer};
use drypoint_scene::{Scene, View};

use super::host::Overlay;

static ARCHIVE: Archive = Archive::new(include_bytes!("kernels.br"));

/// One build of `overlay.comp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Variant {
    /// The samples are bytes, four to a word. Otherwise they are floats.
    is_packed: bool,
    channels: usize,
    /// It copies the drawn pixels back to the image. Otherwise it copies the image out.
    is_store: bool,
}

impl Variant {
    fn recipe(self) -> Recipe {
        let defines = vec![
            ("IS_PACKED", u8::from(self.is_packed).to_string()),
            ("CHANNELS", self.channels.to_string()),
            ("IS_STORE", u8::from(self.is_store).to_string()),
        ];
        Recipe { name: "overlay.comp", text: include_str!("overlay.comp"), defines, ..Recipe::default() }
    }
}

/// What `kernels.br` is made from.
pub fn recipes() -> Vec<Recipe> {
    let formats = [(true, 3), (true, 4), (false, 3), (false, 4)];
    let both_ways = |(is_packed, channels)| [false, true].map(|is_store| Variant { is_packed, channels, is_store });
    formats.into_iter().flat_map(both_ways).map(Variant::recipe).collect()
}

/// Draws scenes over RGB or RGBA images that are on a device. Reuse one, because it keeps the kernels that it builds.
#[derive(Debug, Default)]
pub struct TensorOverlay {
    kernels: HashMap<Variant, Kernel>,
}

impl TensorOverlay {
    /// Draws `scene` over `image` in place. Pixels that nothing is drawn on keep their values.
    ///
    /// `image` holds `u8` or `f32`, has the shape (H, W, 3) or (H, W, 4), and is on the renderer's device.
    /// `is_premultiplied` says whether its colours are already multiplied by alpha. The view's background is not used.
    pub fn draw(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        view: &View,
        image: &Tensor,
        is_premultiplied: bool,
    ) -> Result<(), Error> {
        let element = image.element();
        let (&[height, width, channels @ (3 | 4)], Element::U8 | Element::F32) = (image.shape(), element) else {
            let expected = "uint8 or float32 of shape (H, W, 3) or (H, W, 4)".into();
            let found = format!("{element} of shape {:?}", image.shape());
            return Err(device::Error::Mismatch { what: "the image to draw over", expected, found }.into());
        };
        if channels == 4 && is_premultiplied {
            return draw_on_pixels(renderer, scene, view, image);
        }
        if !image.buffer().size().is_multiple_of(size_of::<u32>()) {
            return draw_through_host(
                renderer,
                scene,
                view,
                image,
                SampleLayout::dense(width as u32, height as u32, 3),
            );
        }

        let device = renderer.device().clone();
        let pixels = device.zeros(element, &[height, width, 4])?;
        let grid = Grid::size([width, height]);
        let arguments =
            Arguments::new().set("image", image.buffer()).set("pixels", pixels.buffer()).set("width", width);
        let load = Variant { is_packed: element == Element::U8, channels, is_store: false };
        self.kernel(&device, load)?.run(grid, &arguments)?;
        draw_on_pixels(renderer, scene, view, &pixels)?;
        Ok(self.kernel(&device, Variant { is_store: true, ..load })?.run(grid, &arguments)?)
    }

    fn kernel(&mut self, device: &Device, variant: Variant) -> device::Result<&Kernel> {
        self.kernels.retain(|_, kernel| kernel.device() == device);
        Ok(match self.kernels.entry(variant) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(device.kernel(&ARCHIVE.program(&variant.recipe())?)?),
        })
    }
}

/// Draws over premultiplied RGBA pixels, and waits until the frame is complete.
fn draw_on_pixels(renderer: &mut Renderer, scene: &Scene, view: &View, pixels: &Tensor) -> Result<(), Error> {
    let mut surface = DeviceSurface::from_tensor(pixels.clone())?;
    renderer.draw_once(scene, &view.over_existing(), &mut surface)?;
    surface.tensor().map(drop)
}

/// A kernel cannot write part of a 32-bit word, so RGB bytes that end inside one are copied to the host and back.
fn draw_through_host(
    renderer: &mut Renderer,
    scene: &Scene,
    view: &View,
    image: &Tensor,
    layout: SampleLayout,
) -> Result<(), Error> {
    let mut bytes = image.to_vec::<u8>()?;
    let samples = Samples::new(&mut bytes[..], layout).expect("a tensor is dense");
    let mut overlay = Overlay::new(samples).expect("the image is RGB");
    overlay.draw_with(scene, view, |view, strip| renderer.draw(scene, view, strip))?;
    Ok(image.write(0, &bytes)?)
}
