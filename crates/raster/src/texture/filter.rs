//! Filtered layers: the source is drawn by the engine, filtered by `filtra`, and painted as a texture.

use super::{Baked, Bakery, DrawScene, axis_scales, texel_bytes};
use crate::Error;
use crate::outline::transformed_bounds;
use drypoint_scene::encoding::Filtered;
use drypoint_scene::filter::{Filter, Input, Primitive};
use drypoint_scene::{Sampling, Scene, Surface, SurfaceMut};
use filtra::cpu::{BufferPool, PixmapMut};
use kurbo::{Affine, Rect, Vec2};
use std::sync::Arc;

impl Bakery<'_> {
    pub(super) fn filtered(
        &self,
        filtered: &Filtered,
        visible: Rect,
        engine: &mut dyn DrawScene,
    ) -> Result<Option<Baked>, Error> {
        let placed = self.view * filtered.transform;
        let scales = axis_scales(placed);
        // Filters work along the axes of their own space, so any rotation is left for the painting of the result.
        // An upright layer shares the grid of the pixels; a turned one has its own, which no window moves.
        let [_, skew_y, skew_x, _, x, y] = placed.as_coeffs();
        let is_upright = skew_x.abs() + skew_y.abs() < 1e-7 * (scales[0] + scales[1]);
        let scaled = Affine::scale_non_uniform(scales[0], scales[1]);
        let turn = placed.with_translation(Vec2::ZERO) * scaled.inverse();
        let to_pixels = if is_upright { turn } else { turn.with_translation(Vec2::new(x, y)) };
        let to_texels = if is_upright {
            scaled.with_translation((turn.inverse() * kurbo::Point::new(x, y)).to_vec2())
        } else {
            scaled
        };
        if !(to_pixels.inverse().is_finite() && to_texels.is_finite()) {
            return Ok(None);
        }

        let region = transformed_bounds(to_texels, filtered.region).expand();
        let needed = transformed_bounds(to_pixels.inverse(), visible).inflate(1.0, 1.0).expand().intersect(region);
        if needed.is_zero_area() {
            return Ok(None);
        }
        let reach =
            filtered.filters.iter().map(|filter| reach(filter, scales)).fold(Vec2::ZERO, |sum, reach| sum + reach);
        let source = needed.inflate(reach.x, reach.y).expand().intersect(region);

        let source_bytes = texel_bytes(source.width(), source.height());
        self.budget.spend_textures(source_bytes)?;
        let mut texels = Surface::new(source.width() as u32, source.height() as u32)?;
        crate::pages::prefer_huge(texels.pixels_mut());
        let to_source = to_texels.then_translate(-source.origin().to_vec2());
        self.draw(engine, &filtered.content, to_source, (&mut texels).into())?;
        for filter in &filtered.filters {
            self.apply(filter, to_source, &mut texels, engine)?;
        }
        if needed != source {
            texels = cropped(&texels, needed - source.origin().to_vec2())?;
            self.budget.refund_textures(source_bytes - texel_bytes(needed.width(), needed.height()));
        }
        let to_pixels = to_pixels * Affine::translate(needed.origin().to_vec2());
        Ok(Baked::new(Arc::new(texels), to_pixels, Sampling::Bilinear, [false; 2]))
    }

    /// Filters `texels` in place. `transform`, which only scales and moves, leads from the filter's space to them.
    fn apply(
        &self,
        filter: &Filter<Arc<Scene>>,
        transform: Affine,
        texels: &mut Surface,
        engine: &mut dyn DrawScene,
    ) -> Result<(), Error> {
        let [scale_x, _, _, scale_y, x, y] = transform.as_coeffs().map(|value| value as f32);
        let (width, height) = (texels.width(), texels.height());
        let plan = filtra::Plan::new(filter, filtra::Transform::new(scale_x, scale_y, x, y), width, height);
        let buffer_bytes = texel_bytes(plan.buffer_count() as f64, plan.buffer_size() as f64);
        self.budget.spend_textures(buffer_bytes)?;
        let mut result = Ok(());
        let target = PixmapMut::from_data(texels.pixels_mut().as_flattened_mut(), width, height);
        plan.apply(target, &mut BufferPool::new(0), |scene, subregion, place, bytes| {
            let transform = transform * Affine::translate((f64::from(subregion.x), f64::from(subregion.y)));
            let transform = transform.then_translate((-f64::from(place.x0), -f64::from(place.y0)).into());
            let target =
                SurfaceMut::new(bytes.as_chunks_mut().0, place.width(), place.height(), place.width() as usize);
            result = result.clone().and_then(|()| self.draw(engine, scene, transform, target?));
        });
        self.budget.refund_textures(buffer_bytes);
        result
    }
}

/// How far along x and y, in texels, a texel of the result can be from the texels that it depends on.
fn reach(filter: &Filter<Arc<Scene>>, [scale_x, scale_y]: [f64; 2]) -> Vec2 {
    /// A Gaussian is below a thousandth of its peak beyond this many standard deviations.
    const BLUR_REACH: f64 = 4.0;
    /// Covers rounding, and the neighbours from which lighting takes a slope.
    const MARGIN: Vec2 = Vec2::new(2.0, 2.0);

    let scaled = |x: f32, y: f32| Vec2::new(f64::from(x.abs()) * scale_x, f64::from(y.abs()) * scale_y) + MARGIN;
    let mut reaches: Vec<Vec2> = Vec::with_capacity(filter.nodes().len());
    for node in filter.nodes() {
        let own = match &node.primitive {
            Primitive::GaussianBlur(blur) => scaled(blur.std_dev_x, blur.std_dev_y) * BLUR_REACH,
            Primitive::DropShadow(drop) => {
                scaled(drop.std_dev_x, drop.std_dev_y) * BLUR_REACH + scaled(drop.dx, drop.dy)
            }
            Primitive::Offset(offset) => scaled(offset.dx, offset.dy),
            Primitive::Morphology(morphology) => scaled(morphology.radius_x, morphology.radius_y),
            Primitive::DisplacementMap(map) => scaled(map.scale, map.scale),
            Primitive::ConvolveMatrix(matrix) => Vec2::new(matrix.order_x.into(), matrix.order_y.into()),
            Primitive::DiffuseLighting(_) | Primitive::SpecularLighting(_) => MARGIN,
            Primitive::Tile(_) => Vec2::new(f64::INFINITY, f64::INFINITY),
            _ => Vec2::ZERO,
        };
        let inherited = node.inputs.iter().fold(Vec2::ZERO, |most, input| match input {
            Input::Result(index) => Vec2::new(most.x.max(reaches[*index].x), most.y.max(reaches[*index].y)),
            _ => most,
        });
        reaches.push(own + inherited);
    }
    reaches.last().copied().unwrap_or_default()
}

/// The texels in `part`, which has whole coordinates.
fn cropped(texels: &Surface, part: Rect) -> Result<Surface, Error> {
    let rows = texels.pixels().chunks_exact(texels.width() as usize).take(part.y1 as usize).skip(part.y0 as usize);
    let mut cropped = Surface::new(part.width() as u32, part.height() as u32)?;
    for (to, from) in cropped.pixels_mut().chunks_exact_mut(part.width() as usize).zip(rows) {
        to.copy_from_slice(&from[part.x0 as usize..part.x1 as usize]);
    }
    Ok(cropped)
}
