//! An output folder, in which nothing is lost and no file is ever half written.
//!
//! A command replaces only the files that it wrote itself and that nobody has changed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::ledger::{self, Ledger, Provenance};
use super::output::Output;
use crate::error::{Error, Problems, Result};

/// A search's model files outlive their front, since other files may name them.
const KEPT: &str = "models/";

/// What writes the contents of a file.
type Contents<'a> = Box<dyn FnOnce(&mut fs::File) -> io::Result<()> + 'a>;

/// A file to save.
pub(crate) struct NewFile<'a> {
    name: String,
    contents: Contents<'a>,
}

impl<'a> NewFile<'a> {
    /// `name` may lie in a subfolder.
    pub fn text(name: impl Into<String>, text: impl AsRef<[u8]> + 'a) -> Self {
        Self::streamed(name, move |file| file.write_all(text.as_ref()))
    }

    pub fn streamed(
        name: impl Into<String>,
        write: impl FnOnce(&mut fs::File) -> io::Result<()> + 'a,
    ) -> Self {
        Self { name: name.into(), contents: Box::new(write) }
    }
}

/// A complete file that does not have its name yet.
struct Staged {
    name: String,
    hash: String,
    temporary: TempPath,
}

/// A folder that is known to be writable.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    /// The files that the run reads, with their links resolved.
    inputs: Vec<PathBuf>,
}

impl Folder {
    /// Creates the folder if need be, and checks that files can be written in it.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let probe = fs::create_dir_all(&path).and_then(|()| tempfile::NamedTempFile::new_in(&path));
        probe.map_err(|cause| {
            Error::io(&path, cause).with_help("choose an output folder that you can write to")
        })?;
        Ok(Self { path, inputs: Vec::new() })
    }

    /// The same folder, in which these files that the run reads are never replaced, whoever wrote them.
    #[must_use]
    pub fn reading(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs.extend(inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok()));
        self
    }

    /// The same folder, unless saving `output` in it could lose something. Call this before the work.
    pub fn ready_for(self, output: &Output) -> Result<Self> {
        self.replaceable(output, output.names_in(&self.path), &Ledger::read(&self.path))?;
        Ok(self)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path by which a file in this folder reaches `file`: relative, unless they share only the root.
    pub fn path_to(&self, file: &Path) -> Result<PathBuf> {
        let resolved = |path: &Path| path.canonicalize().map_err(|cause| Error::io(path, cause));
        // The file itself may be a link, whose name gives the format.
        let parent = file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let (from, target) = (resolved(self.path())?, resolved(parent)?);
        let relative = |to: &Path| {
            let mut shared = from.ancestors().filter(|folder| folder.parent().is_some()).enumerate();
            shared.find_map(|(up, folder)| {
                Some(std::iter::repeat_n("..", up).collect::<PathBuf>().join(to.strip_prefix(folder).ok()?))
            })
        };
        // A link to a folder of data travels with a project, so the way through it is preferred.
        let as_written = std::path::absolute(parent).ok().and_then(|parent| relative(&parent));
        let is_direct = |way: &PathBuf| {
            way.components().skip_while(|part| part.as_os_str() == "..").all(|part| part.as_os_str() != "..")
        };
        let way = as_written.filter(is_direct).or_else(|| relative(&target)).unwrap_or(target);
        Ok(way.join(file.file_name().unwrap_or_default()))
    }

    /// Saves a result's files, or none if that would lose something. The other files of `output` that an earlier
    /// result left are removed, so that none can be mistaken for this one's.
    pub(crate) fn save(&self, output: &Output, files: Vec<NewFile>) -> Result<()> {
        let staged = files.into_iter().map(|file| self.stage(file)).collect::<Result<Vec<_>>>()?;
        let is_new = |name: &String| staged.iter().any(|file| file.name == *name);
        let stale = output.names_in(&self.path).into_iter();
        let stale = stale.filter(|name| !is_new(name) && !name.starts_with(KEPT));
        // Nothing is lost to a file with the same contents.
        let differing = staged.iter().filter(|file| self.hash(&file.name).as_ref() != Some(&file.hash));
        let ledger = Ledger::read(&self.path);
        let old = self.replaceable(output, differing.map(|file| file.name.clone()).chain(stale), &ledger)?;

        let hashes: Vec<_> = staged.iter().map(|file| (&*file.name, &*file.hash)).collect();
        let (name, record) = ledger.extended(&self.path, output.command, &hashes);
        let record = self.stage(NewFile::text(name, record))?;
        let aside = (1..).map(|n| self.path.join(format!("replaced-{n}"))).find(|path| !is_taken(path));
        for (name, provenance) in &old {
            let path = self.path.join(name);
            let cleared = match (provenance, &aside) {
                (Provenance::Unrecorded(_), Some(aside)) => rename(&path, &aside.join(name)),
                _ if is_new(name) => Ok(()),
                _ => fs::remove_file(&path),
            };
            cleared.map_err(|cause| Error::io(&path, cause))?;
        }
        [record].into_iter().chain(staged).try_for_each(|file| {
            let path = self.path.join(&file.name);
            file.temporary.persist(&path).map_err(|failure| Error::io(&path, failure.error))
        })
    }

    /// Refuses to go on if one of these files exists.
    pub(crate) fn ensure_absent(&self, names: &[&str]) -> Result<()> {
        let taken = names.iter().map(|name| self.path.join(name)).find(|path| is_taken(path));
        taken.map_or(Ok(()), |path| Err(refusal(&path, "exists")))
    }

    /// Writes model or search files that are the user's from then on, and must not exist yet. None appears before
    /// all are complete.
    pub(crate) fn write_new(&self, files: Vec<NewFile>) -> Result<()> {
        self.ensure_absent(&files.iter().map(|file| &*file.name).collect::<Vec<_>>())?;
        for file in files.into_iter().map(|file| self.stage(file)).collect::<Result<Vec<_>>>()? {
            let path = self.path.join(&file.name);
            file.temporary.persist_noclobber(&path).map_err(|failure| Error::io(&path, failure.error))?;
        }
        Ok(())
    }

    /// The provenance of those of `names` that exist; or an error for each that `output` may not replace.
    fn replaceable(
        &self,
        output: &Output,
        names: impl IntoIterator<Item = String>,
        ledger: &Ledger,
    ) -> Result<Vec<(String, Provenance)>> {
        let mut names: Vec<String> = names.into_iter().collect();
        // A message should name a main file before a figure.
        names.sort_by_key(|name| (name.contains('/'), name.clone()));
        names.dedup();
        let mut subfolders = names.iter().filter_map(|name| Some(self.path.join(name.split_once('/')?.0)));
        if let Some(path) = subfolders.find(|path| is_taken(path) && !path.is_dir()) {
            return Err(refusal(&path, "has the name of a folder that is needed"));
        }
        let (mut found, mut problems) = (Vec::new(), Problems::default());
        for name in names.into_iter().filter(|name| is_taken(&self.path.join(name))) {
            let path = self.path.join(&name);
            let provenance = match self.hash(&name) {
                None => Provenance::Foreign,
                Some(hash) if ledger.lists(&name) => ledger.provenance(&name, &hash, output.command),
                Some(_) => (output.recognise)(&self.path, &name, output, ledger),
            };
            let writer = match &provenance {
                _ if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) => {
                    Err("is an input of this run")
                }
                Provenance::Changed => Err("has changed since electio wrote it"),
                Provenance::Foreign => Err("is not known to come from electio"),
                Provenance::Written(command) => Ok(command.as_str()),
                Provenance::Unrecorded(command) => Ok(*command),
            };
            match writer {
                Ok(command) if command == output.command => found.push((name, provenance)),
                // One file says it all.
                Ok(command) => {
                    let cause = format!(
                        "the file belongs to a result of `electio {command}`, and is not overwritten"
                    );
                    return Err(Error::io(&path, cause)
                        .with_help("choose another output folder, or delete that result"));
                }
                Err(why) => problems.push(refusal(&path, why)),
            }
        }
        problems.finish().map(|()| found)
    }

    /// The hash of a file, if it is an ordinary one that can be read.
    fn hash(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        path.is_file().then(|| ledger::hash(&path).ok()).flatten()
    }

    fn stage(&self, NewFile { name, contents }: NewFile) -> Result<Staged> {
        let path = self.path.join(&name);
        let attempt = || {
            let folder = path.parent().unwrap_or(&self.path);
            fs::create_dir_all(folder)?;
            // Unlike a temporary file, a result gets the user's usual permissions.
            let create = |path: &Path| fs::File::options().write(true).create_new(true).open(path);
            let mut file = tempfile::Builder::new().make_in(folder, create)?;
            contents(file.as_file_mut())?;
            let temporary = file.into_temp_path();
            Ok(Staged { name, hash: ledger::hash(&temporary)?, temporary })
        };
        attempt().map_err(|cause: io::Error| Error::io(&path, cause))
    }
}

/// Whether anything has this path, even a broken link.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(from, to)
}

fn refusal(path: &Path, why: &str) -> Error {
    Error::io(path, format!("the file {why}, and is not overwritten"))
        .with_help("rename or move it, or choose another output folder")
}
