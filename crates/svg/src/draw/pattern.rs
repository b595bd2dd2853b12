//! Patterns.

use drypoint_scene::Pattern;
use drypoint_scene::kurbo::Affine;

use super::paint::FindBounds;
use super::{Mode, Reader, State};
use crate::dom::{Element, ElementId, Tag};
use crate::error::Result;
use crate::geometry;
use crate::values::Units;

/// All that a tile's scene depends on: the element that holds its content, and the bits of its transform and viewport.
pub(super) type TileKey = (ElementId, [u64; 6], [u64; 2]);

impl<'a> Reader<'a> {
    /// The paint of a pattern element, or `None` if it cannot be used, so that the fallback colour is.
    pub(super) fn pattern(
        &mut self,
        element: Element<'a>,
        state: &State,
        bounds: &FindBounds<'a, '_>,
    ) -> Result<Option<Pattern>> {
        let templates = self.templates(element, |tag| tag == Tag::Pattern)?;
        let Some(&owner) = templates.iter().find(|template| template.first_child().is_some()) else { return Ok(None) };
        let style = self.tree_style(element)?;
        let units = self.inherited(&templates, "patternUnits", &style).unwrap_or(Units::BoundingBox);
        let content_units = self.inherited(&templates, "patternContentUnits", &style).unwrap_or(Units::UserSpace);
        let bounds = if [units, content_units].contains(&Units::BoundingBox) { bounds(self)? } else { None };
        let to_user = |units| {
            if units == Units::UserSpace {
                Affine::IDENTITY
            } else {
                geometry::unit_square_to(bounds.unwrap_or_default())
            }
        };
        let Some(tile) = self.frame(&templates, [0.0; 4], units.viewport(state), &style) else { return Ok(None) };
        let tile = to_user(units).transform_rect_bbox(tile);

        let content_transform = match templates.iter().find_map(|&template| self.view_box(template, &style)) {
            Some(view_box) => {
                let ratio = self.inherited(&templates, "preserveAspectRatio", &style).unwrap_or_default();
                geometry::fit(view_box, tile.size().to_rect(), ratio)
            }
            None => to_user(content_units).with_translation(Default::default()),
        };
        let transform = self
            .inherited_transform(&templates, "patternTransform", &style, state)?
            .pre_translate(tile.origin().to_vec2());
        if tile.is_zero_area() || ![transform, content_transform].into_iter().all(geometry::is_invertible) {
            return Ok(None);
        }

        let viewport = [state.viewport.width, state.viewport.height];
        let key = (owner.id, content_transform.as_coeffs().map(f64::to_bits), viewport.map(f64::to_bits));
        if !self.tiles.contains_key(&key) {
            let owner_style = self.tree_style(owner)?;
            let inner =
                State { mode: Mode::Paint, context: None, ..self.descend(state)?.referenced(content_transform) };
            let draw = |reader: &mut Self| {
                reader.nested_scene(state.transform * transform, |reader| reader.children(owner, &owner_style, &inner))
            };
            let Some(scene) = self.enter(owner, draw)? else { return Ok(None) };
            self.tiles.insert(key, scene);
        }
        Ok(Some(Pattern::new(self.tiles[&key].clone(), tile.size()).with_transform(transform)))
    }
}
