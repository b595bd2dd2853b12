//! Moving a long style sheet of classes into `style` attributes before usvg sees the file.
//!
//! Illustrator and its kin write a class for each distinct style, and usvg tries every rule on every element. Rules that
//! are each one class all weigh the same, so putting their declarations before an element's own gives the same cascade.
//! A file with any other kind of rule is left as it is.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use memchr::memchr_iter;
use simplecss::{Rule, StyleSheet};
use usvg::roxmltree::Node;

use super::{Options, references, xml};

/// With fewer rules than this, trying them all is faster than parsing the file twice.
const MANY_RULES: usize = 200;

/// `source` with no style sheet and the same picture, if that is worth having. Its lines have their old numbers.
pub(super) fn inline(source: &str, options: &Options) -> Option<String> {
    memchr_iter(b'{', source.as_bytes()).nth(MANY_RULES).filter(|_| options.stylesheet.is_none())?;
    let document = xml::parse(source, &options.limits).ok()?;
    let sheets = references::style_sheets(&document, None);
    // simplecss takes time in the square of a text's length, so it is given one rule at a time.
    let blocks = sheets.iter().flat_map(|sheet| sheet.trim_end().split_inclusive('}'));
    if !blocks.clone().all(is_one_rule) {
        return None;
    }
    // Each class has the places and the declarations of its rules.
    let mut classes: HashMap<String, Vec<(usize, String)>> = HashMap::new();
    for (place, rule) in blocks.flat_map(|block| StyleSheet::parse(block).rules).enumerate() {
        classes.entry(class_of(&rule)?).or_default().push((place, declarations(&rule)?));
    }

    let (mut text, mut copied) = (String::new(), 0);
    let mut replace = |range: Range<usize>, new: &str| {
        // An element that comes from an entity lies before its parent, so it ends the attempt here.
        text.extend([source.get(copied..range.start)?, new]);
        text.extend(source[range.clone()].matches('\n'));
        copied = range.end;
        (text.len() as u64 <= options.limits.file_bytes / 2).then_some(())
    };
    let root = document.root_element().range().start;
    replace(root..root, "")?;
    for node in document.descendants().filter(Node::is_element) {
        if node.has_tag_name("style") {
            node.attribute("type").is_none_or(|kind| kind == "text/css").then(|| replace(node.range(), ""))??;
        } else if let Some(class) = node.attribute_node("class") {
            let mut rules: Vec<_> = class.value().split(' ').filter_map(|name| classes.get(name)).flatten().collect();
            rules.sort_unstable();
            let style: String = rules.into_iter().map(|(_, declarations)| declarations.as_str()).collect();
            let (at, new) = match node.attribute_node("style") {
                Some(own) => (source.get(own.range())?.find(['"', '\''])? + own.range().start + 1, style),
                None => (class.range().start, format!("style='{style}' ")),
            };
            replace(at..at, &new)?;
        }
    }
    Some(text + &source[copied..])
}

/// Whether a text that ends at a brace is whole: the brace is not in a comment, a string or another block.
fn is_one_rule(text: &str) -> bool {
    let count = |part| text.matches(part).count();
    count("{") == 1 && count("/*") == count("*/") && count("'") % 2 + count("\"") % 2 + count("@import") == 0
}

/// The class that a rule selects, if it selects by nothing else.
fn class_of(rule: &Rule) -> Option<String> {
    let selector = rule.selector.to_string();
    let name = selector.strip_prefix("*[class~='")?.strip_suffix("']")?;
    (!name.contains('\'')).then(|| name.into())
}

/// A rule's declarations as the text of an attribute, unless one is `!important`.
fn declarations(rule: &Rule) -> Option<String> {
    let mut text = String::new();
    for declaration in &rule.declarations {
        if declaration.important {
            return None;
        }
        for character in [declaration.name, ":", declaration.value, ";"].into_iter().flat_map(str::chars) {
            match character {
                '&' | '<' | '"' | '\'' | '\n' | '\r' => write!(text, "&#{};", u32::from(character)).ok()?,
                _ => text.push(character),
            }
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inlined(css: &str, content: &str) -> Option<String> {
        inline(
            &format!("<svg><style>{}{css}</style>{content}</svg>", ".z{a:b}".repeat(MANY_RULES)),
            &Options::default(),
        )
    }

    #[test]
    fn declarations_keep_the_order_of_their_rules_and_come_before_an_elements_own() {
        let text = inlined(
            ".a,.b{fill:red}\n.c{font-family:'A&amp;B'}.a{fill:blue}",
            r#"<g class="c a"/><g style = "x:y" class="b"/>"#,
        );
        let first = r#"<g style='fill:red;font-family:&#39;A&#38;B&#39;;fill:blue;' class="c a"/>"#;
        assert_eq!(text.unwrap(), format!("<svg>\n{first}<g style = \"fill:red;x:y\" class=\"b\"/></svg>"));
    }

    #[test]
    fn any_other_cascade_is_left_to_usvg() {
        for css in [
            "g{fill:red}",
            ".a .b{fill:red}",
            ".a.b{fill:red}",
            "#a{fill:red}",
            ".a{fill:red!important}",
            "/*.a{}*/.b{}",
            "@media x{.a{}}",
        ] {
            assert_eq!(inlined(css, "<g class='a'/>"), None, "{css}");
        }
    }
}
