//! docker and podman. A container is outside any sandbox of ours.

use super::call::Call;
use super::words::{is_remote, is_unknown, known, part, text};
use crate::Word;

/// The registry in an image's name, if it is not the default one.
fn registry(image: &Word) -> Option<Word> {
    if is_unknown(image) {
        return Some(image.clone());
    }
    let (first, _) = text(image).split_once('/')?;
    ((first.contains(['.', ':']) || first == "localhost") && first != "docker.io").then(|| known(first))
}

pub fn pull(call: &mut Call) {
    call.arguments.operands.iter().filter_map(registry).for_each(|registry| call.fetch(&registry));
}

pub fn push(call: &mut Call) {
    for image in &call.arguments.operands {
        // The account is part of who receives it.
        let written = text(image);
        let name = written.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(written, |(name, _)| name);
        let default = if registry(image).is_some() || name.starts_with("docker.io/") { "" } else { "docker.io/" };
        call.send(&part(image, &format!("{default}{name}")));
    }
}

pub fn container(call: &mut Call) {
    let arguments = call.arguments;
    call.operate();
    arguments.operands.first().and_then(registry).into_iter().for_each(|registry| call.fetch(&registry));
    for volume in arguments.values("volume") {
        let mut fields = text(volume).split(':');
        let source = fields.next().unwrap_or_default();
        if source.starts_with(['/', '.', '~']) || is_unknown(volume) {
            mount(
                call,
                &part(volume, source),
                fields.nth(1).is_some_and(|modes| modes.split(',').any(|mode| mode == "ro")),
            );
        }
    }
    for spec in arguments.values("mount") {
        let fields = || text(spec).split(',');
        let source = fields().find_map(|field| field.strip_prefix("source=").or(field.strip_prefix("src=")));
        if source.is_some() || is_unknown(spec) {
            mount(
                call,
                &part(spec, source.unwrap_or_default()),
                fields().any(|field| matches!(field, "ro" | "readonly")),
            );
        }
    }
}

fn mount(call: &mut Call, path: &Word, read_only: bool) {
    call.read(path, true);
    if !read_only {
        call.write(path, true);
    }
}

pub fn copy(call: &mut Call) {
    call.operate();
    if let [source, target] = call.arguments.operands.as_slice() {
        if !is_remote(text(source)) {
            call.read(source, true);
        }
        if !is_remote(text(target)) {
            call.write(target, true);
        }
    }
}
