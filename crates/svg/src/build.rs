//! usvg's tree to a scene.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use drypoint_scene::kurbo::{Affine, Rect};
use drypoint_scene::{Fill, Image, Layer, Mask, Paint, PathId, Pattern, Scene, Style, Surface};
use usvg::{ClipPath, Group, ImageKind, Node, PaintOrder, Tree};

use super::paint::{self, affine};
use super::path_data::PathData;
use super::report::Report;
use super::{Area, Error, LimitError, Limits, Options, filter, lift, raster, with_stack_for};

/// How deep filters and patterns may nest. The engines draw each level in a renderer of its own, by recursion.
const MAX_SCENE_DEPTH: u32 = 64;

type Result<T = ()> = std::result::Result<T, Error>;

/// The scene of what `options` export from `tree`, and the area that a picture of it shows.
pub(super) fn scene(tree: &Tree, lifted_paths: &[&str], options: &Options, report: &Report) -> Result<(Scene, Rect)> {
    let (nodes, transform) = match &options.export_id {
        None => (tree.root().children(), Affine::IDENTITY),
        Some(id) => {
            let (node, transform) =
                find(tree.root(), id, Affine::IDENTITY).ok_or_else(|| Error::UnknownId(id.clone()))?;
            (std::slice::from_ref(node), transform)
        }
    };
    let area = match options.area {
        Area::Page => paint::page(tree.size()),
        Area::Drawing => {
            let bounds = nodes.iter().filter_map(|node| bounds(node, transform)).reduce(|a, b| a.union(b));
            bounds.filter(|bounds| !bounds.is_zero_area()).ok_or(Error::NoBounds)?
        }
    };
    let mut shared = Shared {
        lifted_paths,
        report,
        limits: &options.limits,
        images: HashMap::new(),
        tiles: HashMap::new(),
        depth: 0,
        deepest: 0,
    };
    Ok((shared.scene(nodes, transform)?, area))
}

/// The node with this id, and the transform of its parent.
fn find<'a>(group: &'a Group, id: &str, transform: Affine) -> Option<(&'a Node, Affine)> {
    group.children().iter().find_map(|node| match node {
        _ if !id.is_empty() && node.id() == id => Some((node, transform)),
        Node::Group(inner) => find(inner, id, transform * affine(inner.transform())),
        _ => None,
    })
}

/// The bounds of what `node` draws under its parent's `transform`.
fn bounds(node: &Node, transform: Affine) -> Option<Rect> {
    let group = match node {
        Node::Group(group) => group,
        Node::Text(text) => text.flattened(),
        Node::Path(path) if !path.is_visible() => return None,
        _ => return Some(transform.transform_rect_bbox(paint::rect(node.stroke_bounding_box()?))),
    };
    let transform = transform * affine(group.transform());
    match group.filters_bounding_box() {
        Some(region) => Some(transform.transform_rect_bbox(paint::rect(region.to_rect()))),
        None => group.children().iter().filter_map(|child| bounds(child, transform)).reduce(|a, b| a.union(b)),
    }
}

/// What the scenes of one document share. The maps are keyed by the address of what usvg shares.
struct Shared<'a> {
    lifted_paths: &'a [&'a str],
    report: &'a Report,
    limits: &'a Limits,
    images: HashMap<*const Vec<u8>, Option<Arc<Surface>>>,
    tiles: HashMap<*const usvg::Pattern, Tile>,
    /// How many scenes are being built, one inside another, and the greatest depth of any in the tile in hand.
    depth: u32,
    deepest: u32,
}

struct Tile {
    scene: Arc<Scene>,
    /// The depth of its innermost scene, where it counts as 1 itself.
    levels: u32,
}

impl Shared<'_> {
    fn scene(&mut self, nodes: &[Node], transform: Affine) -> Result<Scene> {
        self.reach(1)?;
        self.depth += 1;
        let lifted = vec![None; self.lifted_paths.len()];
        let mut builder =
            Builder { scene: Scene::new(), paths: HashMap::new(), lifted, in_definition: false, shared: self };
        builder.nodes(nodes, transform)?;
        builder.shared.depth -= 1;
        Ok(builder.scene)
    }

    /// Notes that there will be a scene this many levels inside the one in hand.
    fn reach(&mut self, levels: u32) -> Result {
        self.deepest = self.deepest.max(self.depth + levels);
        // The document's own scene is not a level.
        if self.deepest > 1 + MAX_SCENE_DEPTH { Err(LimitError::SceneDepth(MAX_SCENE_DEPTH).into()) } else { Ok(()) }
    }

    fn pattern(&mut self, pattern: &usvg::Pattern) -> Result<Pattern> {
        if !self.tiles.contains_key(&ptr::from_ref(pattern)) {
            let outer = std::mem::take(&mut self.deepest);
            let scene = self.scene(pattern.root().children(), Affine::IDENTITY)?.into();
            let levels = std::mem::replace(&mut self.deepest, outer) - self.depth;
            self.tiles.insert(pattern, Tile { scene, levels });
        }
        self.reach(self.tiles[&ptr::from_ref(pattern)].levels)?;
        let tile = paint::rect(pattern.rect().to_rect());
        let transform = affine(pattern.transform()).pre_translate(tile.origin().to_vec2());
        Ok(Pattern::new(self.tiles[&ptr::from_ref(pattern)].scene.clone(), tile.size()).with_transform(transform))
    }

    fn pixels(&mut self, bytes: &Arc<Vec<u8>>, size: usvg::Size) -> Option<Arc<Surface>> {
        let decode = || {
            let omit = |error| self.report.omit(&format!("an image cannot be decoded: {error}"));
            raster::decode(bytes, [size.width() as u32, size.height() as u32]).map(Arc::new).map_err(omit).ok()
        };
        self.images.entry(Arc::as_ptr(bytes)).or_insert_with(decode).clone()
    }
}

/// Builds one scene: the document's, a pattern's tile, or the input of a filter.
struct Builder<'a, 'b> {
    scene: Scene,
    /// The paths of clips and masks, which many elements may use, by address.
    paths: HashMap<*const usvg::Path, PathId>,
    /// The lifted paths that have been read, by number.
    lifted: Vec<Option<PathId>>,
    in_definition: bool,
    shared: &'a mut Shared<'b>,
}

impl Builder<'_, '_> {
    fn nodes(&mut self, nodes: &[Node], transform: Affine) -> Result {
        nodes.iter().try_for_each(|node| match node {
            Node::Group(group) => self.group(group, transform),
            Node::Text(text) => self.group(text.flattened(), transform),
            Node::Path(path) if path.is_visible() => self.path(path, transform),
            Node::Image(image) if image.is_visible() => self.image(image, transform),
            _ => Ok(()),
        })
    }

    fn group(&mut self, group: &Group, parent_transform: Affine) -> Result {
        let transform = parent_transform * affine(group.transform());
        if !group.should_isolate() {
            return self.nodes(group.children(), transform);
        }
        // A clip of one path is a layer's own clip. One of several paths is their union, which takes a mask.
        let mut layer =
            Some(Layer::new().with_opacity(group.opacity().get()).with_blend(paint::blend(group.blend_mode())));
        let mut open_layers = 0;
        let mut unions = Vec::new();
        for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
            match only_path(clip.root(), transform * affine(clip.transform())) {
                Some((path, fill, transform)) => {
                    let outline = self.outline(path, true)?;
                    self.scene.set_transform(transform)?;
                    self.scene.push_layer(layer.take().unwrap_or_default().with_clip(outline, fill))?;
                    open_layers += 1;
                }
                None => unions.push(clip),
            }
        }
        if let Some(layer) = layer {
            self.scene.push_layer(layer)?;
            open_layers += 1;
        }
        if group.filters().is_empty() {
            self.nodes(group.children(), transform)?;
        } else {
            self.filtered(group, transform)?;
        }
        unions.into_iter().try_for_each(|clip| self.clip_by_union(clip, transform))?;
        std::iter::successors(group.mask(), |mask| mask.mask()).try_for_each(|mask| self.mask(mask, transform))?;
        (0..open_layers).try_for_each(|_| Ok(self.scene.pop_layer()?))
    }

    fn filtered(&mut self, group: &Group, transform: Affine) -> Result {
        let content = self.shared.scene(group.children(), Affine::IDENTITY)?;
        let mut image = |root: &Group| self.shared.scene(root.children(), Affine::IDENTITY).map(Arc::new);
        let filters = group.filters().iter().map(|source| filter::checked(source).try_map_images(&mut image));
        let filters = filters.collect::<Result<_>>()?;
        self.scene.set_transform(transform)?;
        Ok(self.scene.draw_filtered(content, filters)?)
    }

    fn clip_by_union(&mut self, clip: &ClipPath, transform: Affine) -> Result {
        self.scene.push_mask(Mask::Alpha)?;
        // usvg gives the shapes of a clip path an opaque fill and no stroke.
        self.definition(clip.root(), transform * affine(clip.transform()))?;
        Ok(self.scene.pop_layer()?)
    }

    fn mask(&mut self, mask: &usvg::Mask, transform: Affine) -> Result {
        self.scene.push_mask(match (mask.kind(), mask.color_interpolation()) {
            (usvg::MaskType::Alpha, _) => Mask::Alpha,
            (usvg::MaskType::Luminance, usvg::ColorInterpolation::SRGB) => Mask::Luminance,
            (usvg::MaskType::Luminance, usvg::ColorInterpolation::LinearRGB) => Mask::LinearLuminance,
        })?;
        self.clipped(paint::rect(mask.rect().to_rect()), transform, |this| this.definition(mask.root(), transform))?;
        Ok(self.scene.pop_layer()?)
    }

    fn definition(&mut self, root: &Group, transform: Affine) -> Result {
        let outer = std::mem::replace(&mut self.in_definition, true);
        self.nodes(root.children(), transform)?;
        self.in_definition = outer;
        Ok(())
    }

    fn clipped(&mut self, clip: Rect, transform: Affine, content: impl FnOnce(&mut Self) -> Result) -> Result {
        self.scene.set_transform(transform)?;
        self.scene.push_clip(&clip, Fill::NON_ZERO)?;
        content(self)?;
        Ok(self.scene.pop_layer()?)
    }

    /// Stores `path` in the scene. One that is lifted, or that `may_recur`, is stored only once.
    fn outline(&mut self, path: &usvg::Path, may_recur: bool) -> Result<PathId> {
        if let Some(number) = lift::number_of_path(path.data()).filter(|&number| number < self.lifted.len()) {
            return self.lifted[number].map_or_else(|| self.read_lifted(number), Ok);
        }
        if may_recur && let Some(&known) = self.paths.get(&ptr::from_ref(path)) {
            return Ok(known);
        }
        let outline = self.scene.add_path(paint::elements(path.data()))?;
        if may_recur {
            self.paths.insert(path, outline);
        }
        Ok(outline)
    }

    fn read_lifted(&mut self, number: usize) -> Result<PathId> {
        let mut data = PathData::new(self.shared.lifted_paths[number]);
        let outline = self.scene.add_path(&mut data)?;
        if let Some(rest) = data.error() {
            self.shared.report.warn(&format!("a path ends at an error in its data: '{rest}'"));
        }
        Ok(*self.lifted[number].insert(outline))
    }

    fn path(&mut self, path: &usvg::Path, transform: Affine) -> Result {
        let outline = self.outline(path, self.in_definition)?;
        self.scene.set_transform(transform)?;
        let fill = |this: &mut Self| {
            path.fill()
                .map_or(Ok(()), |fill| this.draw(outline, paint::fill(path, fill).into(), fill.paint(), fill.opacity()))
        };
        let stroke = |this: &mut Self| {
            path.stroke()
                .map_or(Ok(()), |pen| this.draw(outline, paint::stroke(path, pen).into(), pen.paint(), pen.opacity()))
        };
        match path.paint_order() {
            PaintOrder::FillAndStroke => fill(self).and_then(|()| stroke(self)),
            PaintOrder::StrokeAndFill => stroke(self).and_then(|()| fill(self)),
        }
    }

    fn draw(&mut self, outline: PathId, style: Style, source: &usvg::Paint, opacity: usvg::Opacity) -> Result {
        let opacity = opacity.get();
        let paint: Paint = match source {
            usvg::Paint::Color(color) => paint::color(*color, opacity).into(),
            usvg::Paint::LinearGradient(gradient) => paint::linear_gradient(gradient, opacity).into(),
            usvg::Paint::RadialGradient(gradient) => paint::radial_gradient(gradient, opacity).into(),
            usvg::Paint::Pattern(pattern) => {
                self.scene.push_layer(Layer::new().with_opacity(opacity))?;
                self.scene.draw(outline, style, self.shared.pattern(pattern)?)?;
                return Ok(self.scene.pop_layer()?);
            }
        };
        Ok(self.scene.draw(outline, style, paint)?)
    }

    fn image(&mut self, image: &usvg::Image, transform: Affine) -> Result {
        let frame = paint::page(image.size());
        match image.kind() {
            ImageKind::SVG(tree) => with_stack_for(self.shared.limits, || {
                self.clipped(frame, transform, |this| this.nodes(tree.root().children(), transform))
            }),
            ImageKind::PNG(bytes) | ImageKind::JPEG(bytes) | ImageKind::GIF(bytes) | ImageKind::WEBP(bytes) => {
                let Some(pixels) = self.shared.pixels(bytes, image.size()) else { return Ok(()) };
                self.scene.set_transform(transform)?;
                Ok(self
                    .scene
                    .fill(&frame, Image::new(pixels).with_sampling(paint::sampling(image.rendering_mode())))?)
            }
        }
    }
}

/// The path of a clip that has only one, with its fill and its transform.
fn only_path(group: &Group, transform: Affine) -> Option<(&usvg::Path, Fill, Affine)> {
    match group.children() {
        [Node::Path(path)] if path.is_visible() => Some((path, paint::fill(path, path.fill()?), transform)),
        [Node::Group(inner)] if !inner.should_isolate() => only_path(inner, transform * affine(inner.transform())),
        _ => None,
    }
}
