//! Dependency files for Make and Ninja.

use std::path::Path;

/// One line of a dependency file: `target` is made from `inputs`.
pub fn depfile_rule<'p>(target: &Path, inputs: impl IntoIterator<Item = &'p Path>) -> Vec<u8> {
    let mut rule = Vec::new();
    escape(target, &mut rule);
    rule.push(b':');
    for input in inputs {
        rule.push(b' ');
        escape(input, &mut rule);
    }
    rule.push(b'\n');
    rule
}

fn escape(path: &Path, rule: &mut Vec<u8>) {
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b' ' | b'\t' | b'\n' | b'#' | b':' => rule.push(b'\\'),
            b'$' => rule.push(b'$'),
            _ => {}
        }
        rule.push(byte);
    }
}
