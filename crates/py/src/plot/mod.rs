//! The native half of the Matplotlib back end, whose Python half lies in `python/drypoint/matplotlib`.
//!
//! Each method of [`Plot`] is one call of Matplotlib's renderer. It converts its arguments and passes them to the
//! [`Canvas`], which turns them into a scene by Matplotlib's conventions, and draws that scene from time to time.
//! Every transform that arrives here leads to Matplotlib's pixels, in which y grows upwards.

mod arguments;
mod canvas;
mod collection;
mod mesh;
mod polyline;
mod shapes;

use crate::buffer::Dense;
use crate::coded_path::CodedPath;
use crate::error::{Result, argument};
use crate::interrupt;
use crate::scene::Path;
use crate::strided::Strided;
use arguments::{Dashes, GraphicsContext, Matrix, Rgba};
use canvas::Canvas;
use collection::Collection;
use drypoint::codecs::encode::{ImageFormat, Options};
use drypoint::convert::{Converter, Settings};
use drypoint::kurbo::Affine;
use drypoint_codecs::alpha;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The pixels of a figure, and what has yet to be drawn on them. NumPy can view the pixels, which are premultiplied.
#[pyclass(module = "drypoint._native")]
pub struct Plot(Canvas);

#[pymethods]
impl Plot {
    #[new]
    fn new(width: u32, height: u32, dpi: f64) -> Result<Self> {
        Canvas::new(width, height, dpi).map(Self)
    }

    #[getter]
    fn address(&mut self) -> usize {
        self.0.surface.pixels_mut().as_mut_ptr().expose_provenance()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        "uint8"
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        vec![self.0.surface.height() as usize, self.0.surface.width() as usize, 4]
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn path(&mut self, py: Python<'_>, gc: GraphicsContext, path: CodedPath, matrix: Matrix, face: Rgba) -> Result<()> {
        let (gc, path) = (gc.state()?, path.view()?);
        self.run(py, path.len(), |canvas| canvas.draw_path(&gc, path, matrix.0, face.0))
    }

    fn markers(
        &mut self,
        py: Python<'_>,
        gc: GraphicsContext,
        marker: (CodedPath, Matrix),
        places: (CodedPath, Matrix),
        face: Rgba,
    ) -> Result<()> {
        let (gc, marker, places) = (gc.state()?, (marker.0.view()?, marker.1.0), (places.0.view()?, places.1.0));
        self.run(py, marker.0.len() * places.0.len(), |canvas| canvas.draw_markers(&gc, marker, places, face.0))
    }

    fn collection(&mut self, py: Python<'_>, gc: GraphicsContext, paths: Vec<CodedPath>, items: Items) -> Result<()> {
        let paths = paths.iter().map(CodedPath::view).collect::<Result<Vec<_>>>()?;
        let (gc, collection) = (gc.state()?, items.view()?);
        let vertices =
            paths.iter().map(|path| path.len()).sum::<usize>().saturating_mul(collection.offsets.len().max(1));
        self.run(py, vertices, |canvas| {
            canvas.draw_collection(&gc, &collection, paths.len(), |index| paths[index].into())
        })
    }

    /// `corners` has the shape (rows + 1, columns + 1, 2).
    fn quad_mesh(&mut self, py: Python<'_>, gc: GraphicsContext, corners: Dense, items: Items) -> Result<()> {
        let &[_, row_length, 2] = corners.shape() else {
            return Err(argument("a mesh's corners are a grid of points"));
        };
        let (gc, collection, points) = (gc.state()?, items.view()?, corners.elements::<[f64; 2]>()?);
        self.run(py, points.len(), |canvas| canvas.draw_quad_mesh(&gc, &collection, points, row_length))
    }

    /// The arrays have the shapes (N, 3, 2) and (N, 3, 4).
    fn gouraud(
        &mut self,
        py: Python<'_>,
        gc: GraphicsContext,
        corners: Dense,
        colors: Dense,
        matrix: Matrix,
    ) -> Result<()> {
        let (gc, corners, colors) = (gc.state()?, corners.elements()?, colors.elements()?);
        self.run(py, corners.len(), |canvas| canvas.draw_gouraud(&gc, corners, colors, matrix.0))
    }

    /// `pixels` is RGBA from the top down, and `corner` is the place of its lower left corner.
    fn image(&mut self, py: Python<'_>, gc: GraphicsContext, corner: [f64; 2], pixels: Strided) -> Result<()> {
        let (gc, samples) = (gc.state()?, pixels.samples::<u8>()?);
        self.run(py, 0, |canvas| canvas.draw_image(&gc, corner, samples.to_surface()?))
    }

    /// Fills each outline at its offset from the origin of `matrix`.
    fn glyphs(
        &mut self,
        py: Python<'_>,
        gc: GraphicsContext,
        glyphs: Vec<(Bound<'_, Path>, f64, f64)>,
        matrix: [f64; 6],
    ) -> Result<()> {
        let gc = gc.state()?;
        let place = |x: f64, y: f64| Affine::new(matrix).pre_translate((x, y).into());
        let glyphs: Vec<_> = glyphs.iter().map(|(outline, x, y)| (&outline.get().0, place(*x, *y))).collect();
        self.run(py, glyphs.len(), |canvas| canvas.draw_glyphs(&gc, &glyphs))
    }

    /// Brings the pixels up to date.
    fn flush(&mut self, py: Python<'_>) -> Result<()> {
        self.run(py, usize::MAX, Canvas::flush)
    }

    /// Fills an (H, W, 4) array with the image, with straight alpha.
    fn read(&mut self, py: Python<'_>, mut out: Dense) -> Result<()> {
        let out = out.elements_mut::<[u8; 4]>()?;
        if out.len() != self.0.surface.pixels().len() {
            return Err(argument("the array does not have the size of the figure"));
        }
        self.run(py, usize::MAX, |canvas| {
            canvas.flush()?;
            out.copy_from_slice(canvas.surface.pixels());
            alpha::straighten(out);
            Ok(())
        })
    }

    /// The image as an RGBA PNG file.
    fn png<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let mut file = Vec::new();
        self.run(py, usize::MAX, |canvas| {
            canvas.flush()?;
            let encoding = Options { dpi: Some(canvas.dpi as f32), ..Options::default() };
            let converter = Converter::new(Settings { encoding, cancel: canvas.cancel.clone(), ..Settings::default() });
            Ok(converter.encode(&canvas.surface, ImageFormat::Png, &mut file)?)
        })?;
        Ok(PyBytes::new(py, &file))
    }
}

impl Plot {
    /// Does `work` on this many vertices without the GIL, and lets Ctrl-C stop it if they are many.
    fn run(
        &mut self,
        py: Python<'_>,
        vertices: usize,
        work: impl FnOnce(&mut Canvas) -> Result<()> + Send,
    ) -> Result<()> {
        const FEW_VERTICES: usize = 1 << 12;
        interrupt::run(py, vertices <= FEW_VERTICES, |cancel| {
            self.0.cancel = cancel.clone();
            work(&mut self.0)
        })
    }
}

/// The arrays of a collection, all of `float64` but for `antialiased`. See [`Collection`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Items {
    master: Matrix,
    transforms: Dense,
    offsets: Dense,
    offset_transform: Matrix,
    faces: Dense,
    edges: Dense,
    hatch_colors: Dense,
    widths: Dense,
    dashes: Vec<Dashes>,
    antialiased: Dense,
    is_tiling: bool,
}

impl Items {
    fn view(&self) -> Result<Collection<'_>> {
        Ok(Collection {
            master: self.master.0,
            transforms: self.transforms.elements()?,
            offsets: self.offsets.elements()?,
            offset_transform: self.offset_transform.0,
            faces: self.faces.elements()?,
            edges: self.edges.elements()?,
            hatch_colors: self.hatch_colors.elements()?,
            widths: self.widths.elements()?,
            dashes: &self.dashes,
            antialiased: self.antialiased.elements()?,
            is_tiling: self.is_tiling,
        })
    }
}
