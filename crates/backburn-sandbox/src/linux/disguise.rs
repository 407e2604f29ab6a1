//! Keeping git from stumbling over the stand-ins for hidden files, or committing them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::git;
use super::mounts::GIT_ATTRIBUTES;
use super::plan::Cover;
use super::private::{list, read_text, read_up_to};

const LARGEST_FIXTURE: u64 = 1 << 20;

pub enum Treatment {
    Show,
    Hide,
    Cover(Vec<(PathBuf, Cover)>),
}

#[derive(Default)]
pub struct Disguise {
    trees: BTreeMap<PathBuf, Option<Tree>>,
    attributes: String,
}

impl Disguise {
    pub fn treat(&mut self, path: &Path, is_labelled: bool) -> Treatment {
        let Some(top) = path.ancestors().skip(1).find(|folder| folder.join(".git").exists()) else {
            return Treatment::Hide;
        };
        let Some(tree) = self.trees.entry(top.into()).or_insert_with(|| Tree::open(top)) else {
            return Treatment::Hide;
        };
        // What is committed, such as a test's key, can be read through git anyway.
        if !is_labelled && tree.holds_content_of(path) {
            return Treatment::Show;
        }
        if !tree.tracks(path) {
            tree.exclusions += &format!("\n{}\n", tree.pattern(path));
            return Treatment::Hide;
        }
        // In place of an empty folder, git would see its files as deleted.
        let (mut layers, mut paths) = (vec![(path.into(), Cover::ReadOnly)], vec![path.to_owned()]);
        while let Some(path) = paths.pop() {
            let Ok(file) = fs::symlink_metadata(&path) else { continue };
            if file.is_symlink() || !is_labelled && tree.holds_content_of(&path) {
                continue;
            }
            if !tree.tracks(&path) {
                tree.exclusions += &format!("\n{}\n", tree.pattern(&path));
                layers.push((path, if file.is_dir() { Cover::EmptyFolder } else { Cover::Blank(0) }));
            } else if file.is_dir() {
                paths.extend(list(&path));
            } else if is_labelled {
                // git takes a file of another size for changed without looking, and otherwise asks the filter.
                self.attributes += &format!("{} filter=backburn\n", tree.pattern(&path));
                layers.push((path, Cover::Blank(file.len())));
            } else {
                layers.push((path, Cover::Indexed));
            }
        }
        Treatment::Cover(layers)
    }

    /// The files and variables that tell git.
    pub fn finish(self, variables: &mut Vec<(String, String)>) -> Vec<(PathBuf, Cover)> {
        let trees = self.trees.into_values().flatten().filter(|tree| !tree.exclusions.is_empty());
        let mut layers: Vec<_> = trees.filter_map(Tree::exclude_file).collect();
        if !self.attributes.is_empty() {
            layers.push((GIT_ATTRIBUTES.into(), Cover::Text(self.attributes)));
            let settings =
                [("core.attributesFile", GIT_ATTRIBUTES), ("filter.backburn.clean", "git cat-file blob :%f")];
            let mut count: u16 =
                std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
            for (key, value) in settings {
                variables.push((format!("GIT_CONFIG_KEY_{count}"), key.into()));
                variables.push((format!("GIT_CONFIG_VALUE_{count}"), value.into()));
                count = count.saturating_add(1);
            }
            variables.push(("GIT_CONFIG_COUNT".into(), count.to_string()));
        }
        layers
    }
}

/// A work tree, with its index.
struct Tree {
    top: PathBuf,
    info: PathBuf,
    index: Vec<u8>,
    exclusions: String,
}

impl Tree {
    fn open(top: &Path) -> Option<Self> {
        let folder = git::folder_of(top).filter(|folder| folder.join("HEAD").is_file())?;
        let index = read_up_to(&folder.join("index"), git::LARGEST_INDEX).unwrap_or_default();
        let info = git::common_folder(&folder).unwrap_or(folder).join("info");
        Some(Self { top: top.into(), info, index, exclusions: String::new() })
    }

    /// Whether git holds this very content. Contained code can put any name in the index, but not an unknown hash.
    fn holds_content_of(&self, file: &Path) -> bool {
        read_up_to(file, LARGEST_FIXTURE).is_some_and(|content| {
            let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", content.len()));
            hash.update(&content);
            memmem::find(&self.index, &hash.digest().bytes()).is_some()
        })
    }

    /// Whether the index has this file, or anything in this folder. There a name follows its length and ends in a zero.
    fn tracks(&self, path: &Path) -> bool {
        let name = path.strip_prefix(&self.top).unwrap_or(path).as_os_str().as_bytes();
        let entry = if path.is_dir() { [name, b"/"].concat() } else { [&[name.len() as u8], name, &[0]].concat() };
        memmem::find(&self.index, &entry).is_some()
    }

    /// Matches this path in an exclude or attributes file. `?` stands for what either would take for syntax.
    fn pattern(&self, path: &Path) -> String {
        let name = path.strip_prefix(&self.top).unwrap_or(path).as_os_str().as_bytes();
        let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\\*[\"".contains(&byte);
        b"/".iter().chain(name).map(|&byte| if is_plain(byte) { char::from(byte) } else { '?' }).collect()
    }

    fn exclude_file(self) -> Option<(PathBuf, Cover)> {
        let file = self.info.join("exclude");
        if self.info.is_symlink() || file.is_symlink() {
            return None;
        }
        if !file.exists() {
            fs::create_dir_all(&self.info).and_then(|()| fs::File::create_new(&file)).ok()?;
        }
        let text = read_text(&file)? + &self.exclusions;
        Some((file, Cover::Stripped(text)))
    }
}
