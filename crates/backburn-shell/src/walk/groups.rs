//! Which steps can pass data to each other.

use std::collections::BTreeMap;

use super::paths;
use crate::{Act, Step};

pub type Group = u32;

/// Disjoint sets. Each group points to an earlier one that it has joined, or to itself.
#[derive(Default)]
pub struct Groups {
    parents: Vec<Group>,
}

impl Groups {
    pub fn add(&mut self) -> Group {
        let group = Group::try_from(self.parents.len()).unwrap_or(0);
        self.parents.push(group);
        group
    }

    pub fn join(&mut self, first: Group, second: Group) {
        let (first, second) = (self.root(first), self.root(second));
        self.attach(first.max(second), first.min(second));
    }

    pub fn join_all(&mut self) {
        self.parents.fill(0);
    }

    /// Gives the steps their final groups, counted from 0.
    pub fn number(&mut self, steps: &mut [Step]) {
        if steps.windows(2).any(|pair| matches!(pair, [first, second] if first.group != second.group)) {
            self.join_through_files(steps);
        }
        let mut numbers = BTreeMap::new();
        for step in steps {
            let next = Group::try_from(numbers.len()).unwrap_or(0);
            step.group = *numbers.entry(self.root(step.group)).or_insert(next);
        }
    }

    fn parent(&self, group: Group) -> Group {
        self.parents.get(group as usize).copied().unwrap_or(group)
    }

    fn attach(&mut self, group: Group, parent: Group) {
        if let Some(slot) = self.parents.get_mut(group as usize) {
            *slot = parent;
        }
    }

    fn root(&mut self, mut group: Group) -> Group {
        while self.parent(group) != group {
            let above = self.parent(self.parent(group));
            self.attach(group, above);
            group = above;
        }
        group
    }

    /// Order is left out of account, since loops, background jobs and named pipes undo it.
    fn join_through_files(&mut self, steps: &[Step]) {
        let (mut written, mut read) = (Files::new(), Files::new());
        for step in steps {
            let (files, extent) = match &step.act {
                Act::Write { path, .. } => (&mut written, paths::extent(path)),
                Act::Read { path, .. } => (&mut read, paths::extent(path)),
                Act::Push { remote, .. } => (&mut read, paths::extent(&remote.directory)),
                Act::Run { .. } | Act::Operate { .. } => (&mut read, String::new()),
                _ => continue,
            };
            // One file can be named from the root, from home and from here, so its name alone is a match too.
            if let Some((_, name)) = extent.trim_end_matches('/').rsplit_once('/') {
                files.entry(format!("\0/{name}/")).or_default().push(step.group);
            }
            files.entry(extent).or_default().push(step.group);
        }
        self.join_overlaps(&written, &read);
        self.join_overlaps(&read, &written);
    }

    /// Joins each of `wider` with those of `narrower` that lie at or below it.
    fn join_overlaps(&mut self, wider: &Files, narrower: &Files) {
        for (extent, groups) in wider {
            let below = narrower.range(extent.clone()..).take_while(|(other, _)| other.starts_with(extent));
            let mut below = below.flat_map(|(_, groups)| groups).peekable();
            if let Some(&&first) = below.peek() {
                below.chain(groups).for_each(|&group| self.join(first, group));
            }
        }
    }
}

type Files = BTreeMap<String, Vec<Group>>;
