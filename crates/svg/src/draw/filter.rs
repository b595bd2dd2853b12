//! Applying `filter` elements and filter functions.

use std::sync::Arc;

use drypoint_scene::Scene;
use drypoint_scene::filter::{self, Filter, FilterFunction};
use drypoint_scene::kurbo::{Affine, Rect, Vec2};

use super::effects::Target;
use super::primitives::{FilterBuilder, narrow, to_filter_rect};
use super::{Bounds, Reader, State};
use crate::LimitError;
use crate::css::Style;
use crate::dom::{Element, ElementId, Tag};
use crate::error::Result;
use crate::limits::cost;
use crate::values::{self, FilterValue, Isolation};

/// An isolated group, whose children that have been drawn so far are the `BackgroundImage` of a filter inside it.
pub(crate) struct Backdrop<'s> {
    pub element: ElementId,
    pub style: &'s Style,
    pub state: &'s State<'s>,
    /// From its user space to the page's.
    pub to_page: Affine,
    /// The part of it that filters can see, if that is not all of it.
    pub region: Option<Rect>,
}

/// One filter of a list.
enum Step<'a> {
    Function(FilterFunction),
    /// A `filter` element with its templates, and its region.
    Element(Vec<Element<'a>>, Rect),
}

impl<'a> Reader<'a> {
    /// The backdrop that `element` starts, if it does.
    pub(super) fn backdrop<'s>(
        &self,
        element: Element,
        style: &'s Style,
        state: &'s State<'s>,
    ) -> Option<Backdrop<'s>> {
        let region = match style.effects.backdrop {
            values::Backdrop::New(region) => region,
            values::Backdrop::Accumulate => (style.effects.isolation == Isolation::Isolate).then_some(None)?,
        };
        Some(Backdrop { element: element.id, style, state, to_page: self.canvas.to_page * state.transform, region })
    }

    /// Draws `target` through its filters.
    pub(super) fn filtered(&mut self, target: &Target<'a, '_>) -> Result {
        let state = target.state;
        let Some(steps) = self.filter_steps(target)? else { return Ok(()) };
        if steps.is_empty() {
            return (target.content)(self, state);
        }
        // Filters have `f32` coordinates, so far from the origin they work in a space that is moved to where they are.
        const FAR: f64 = 16384.0;
        let corner = match steps
            .iter()
            .find_map(|step| if let Step::Element(_, region) = step { Some(*region) } else { None })
        {
            Some(region) => region.origin(),
            None => self.measure(Bounds::Fill, state, target.content)?.unwrap_or_default().origin(),
        };
        let origin = Some(corner.to_vec2().round()).filter(|corner| corner.hypot() > FAR).unwrap_or(Vec2::ZERO);
        let transform = state.transform.pre_translate(origin);
        let inner = State { transform: Affine::translate(-origin), ..*state };
        let content = self.nested_scene(transform, |reader| (target.content)(reader, &inner))?;

        let mut bounds = content.bounds();
        let mut filters: Vec<Filter<Arc<Scene>>> = Vec::new();
        for run in steps.chunk_by(|a, b| matches!((a, b), (Step::Function(_), Step::Function(_)))) {
            let filter = match (run, bounds) {
                ([Step::Element(templates, region)], _) => {
                    let build = |reader: &mut Self| FilterBuilder::build(reader, templates, *region, origin, target);
                    match self.enter(templates[0], build)? {
                        Some(Some(filter)) => filter,
                        _ => return Ok(()),
                    }
                }
                (functions, Some(bounds)) => from_functions(functions, bounds),
                (_, None) => continue,
            };
            bounds = Some(from_filter_rect(filter.region));
            filters.push(filter);
        }
        self.canvas.scene.set_transform(transform)?;
        Ok(self.canvas.scene.draw_filtered(content, filters)?)
    }

    /// Adds the region of the filters of `target` to what a measuring walk has found.
    pub(super) fn measure_filtered(&mut self, target: &Target<'a, '_>) -> Result {
        let Some(steps) = self.filter_steps(target)? else { return Ok(()) };
        let content = self.measure(Bounds::Ink, target.state, target.content)?;
        let region = steps.iter().fold(content, |bounds, step| match step {
            Step::Element(_, region) => Some(*region),
            function => Some(from_filter_rect(from_functions(std::slice::from_ref(function), bounds?).region)),
        });
        self.add_bounds(region, target.state);
        Ok(())
    }

    /// The filters of `target` that exist, or `None` if one has an empty region, so that nothing is drawn.
    fn filter_steps(&mut self, target: &Target<'a, '_>) -> Result<Option<Vec<Step<'a>>>> {
        let values = target.style.effects.filter.as_ref().map_or(&[][..], |list| &list.0);
        let limit = self.session.options.limits.filter_steps;
        if values.len() as u64 > limit {
            return Err(LimitError::FilterSteps(limit).into());
        }
        self.session.charge(2 * cost::ELEMENT * values.len() as u64)?;
        let mut steps = Vec::new();
        for value in values {
            match value {
                FilterValue::Function(function) => steps.push(Step::Function(*function)),
                FilterValue::Url(link) => {
                    let Some(element) = self.follow(target.element, link, "filter", |tag| tag == Tag::Filter) else {
                        continue;
                    };
                    let templates = self.templates(element, |tag| tag == Tag::Filter)?;
                    let style = self.tree_style(element)?;
                    let Some(region) = self.region(&templates, "filterUnits", &style, target)? else { return Ok(None) };
                    steps.push(Step::Element(templates, region));
                }
            }
        }
        Ok(Some(steps))
    }
}

fn from_functions(steps: &[Step], bounds: Rect) -> Filter<Arc<Scene>> {
    let function = |step: &Step| if let Step::Function(function) = step { Some(*function) } else { None };
    let mut filter =
        Filter::from_functions(&steps.iter().filter_map(function).collect::<Vec<_>>(), to_filter_rect(bounds));
    filter.region = to_filter_rect(from_filter_rect(filter.region));
    filter
}

fn from_filter_rect(rect: filter::Rect) -> Rect {
    let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(|value| f64::from(narrow(value.into())));
    Rect::new(x, y, x + width, y + height)
}
