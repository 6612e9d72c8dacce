//! Opens the fit, comparison or search that a folder holds.

use std::path::{Path, PathBuf};

use super::results::report_output;
use super::{REPORT, Stored};
use crate::error::{Error, Result};
use crate::files::Folder;
use crate::report::{Grid, Report, Reported};
use crate::{Comparison, ComparisonKind, Fit, SearchResult};

/// Saves a report alone. Beside its result it counts as a part of that.
fn save_report<T: Reported + Stored>(result: &T, folder: &Folder, is_beside: bool) -> Result<()> {
    let command = if is_beside { T::COMMAND } else { REPORT };
    folder.save(&report_output::<T>(command, Report::FILE), result.report().files().collect())
}

/// A result that was loaded from an output folder.
#[derive(Clone, Debug)]
pub enum Saved {
    /// That of `estimate`.
    Fit(Box<Fit>),
    /// That of `compare`, or several fits side by side.
    Comparison(Comparison),
    /// That of `search`.
    Search(Box<SearchResult>),
}

impl Saved {
    /// Loads a result's file, or the newest result in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = if path.is_file() { path.to_owned() } else { newest_result(path)? };
        match file.file_name().and_then(|name| name.to_str()) {
            Some(Comparison::FILE) => Comparison::load(&file).map(Self::Comparison),
            Some(SearchResult::FILE) => {
                Ok(Self::search(SearchResult::load(&file)?, Fit::load(file.with_file_name(Fit::FILE)).ok()))
            }
            _ => {
                let fit = Fit::load(&file)?;
                Ok(match SearchResult::load(path) {
                    Ok(search) if search.fit.solution == fit.solution => Self::search(search, Some(fit)),
                    _ => Self::Fit(Box::new(fit)),
                })
            }
        }
    }

    /// In the folder of a search by release 0.2.0, only the fit beside it finds data that have moved with it.
    fn search(mut search: SearchResult, beside: Option<Fit>) -> Self {
        if let Some(fit) = beside.filter(|fit| fit.solution == search.fit.solution) {
            search.relocate(&|own| own.record.data_path.clone_from(&fit.record.data_path));
        }
        Self::Search(Box::new(search))
    }

    /// Loads one result, or the fits of several side by side, each named after its folder.
    pub fn load_all(paths: &[PathBuf]) -> Result<Self> {
        if let [path] = paths {
            return Self::load(path);
        }
        let mut fits = Vec::new();
        for path in paths {
            let is_unique = paths.iter().filter(|other| other.file_name() == path.file_name()).count() == 1;
            let name = path.file_name().filter(|_| is_unique).unwrap_or(path.as_os_str()).to_string_lossy();
            match Self::load(path)? {
                Self::Comparison(comparison) => fits.extend(
                    comparison.models.into_iter().map(|model| (format!("{name} {}", model.name), model.fit)),
                ),
                one => fits.push((name.into_owned(), one.into_fit(None)?)),
            }
        }
        Comparison::of_fits(fits).map(Self::Comparison)
    }

    /// Loads the folder's own fit, or else [`Saved::into_fit`]. With it comes its name, if it was taken for its BIC.
    pub fn load_fit(folder: &Path, name: Option<&str>) -> Result<(Fit, Option<String>)> {
        if name.is_none() && folder.join(Fit::FILE).is_file() {
            return Ok((Fit::load(folder)?, None));
        }
        let saved = Self::load(folder)?;
        let best = match (&saved, name) {
            (Self::Comparison(comparison), None) => comparison.best().map(|best| best.name.clone()),
            _ => None,
        };
        Ok((saved.into_fit(name)?, best))
    }

    /// The fit: that of a search's recommended model, and of a comparison's model `name` or else its best.
    pub fn into_fit(self, name: Option<&str>) -> Result<Fit> {
        let comparison = match (self, name) {
            (Self::Comparison(comparison), _) => comparison,
            (_, Some(_)) => {
                return Err(
                    Error::input("only a comparison has models to choose from").with_help("name none")
                );
            }
            (Self::Fit(fit), None) => return Ok(*fit),
            (Self::Search(search), None) => return Ok(search.fit),
        };
        let named = |name| comparison.models.iter().find(|model| model.name == name);
        name.map_or(comparison.best(), named).map(|model| model.fit.clone()).ok_or_else(|| {
            let names = crate::error::listing(comparison.models.iter().map(|model| &model.name));
            if name.is_none() && comparison.kind == ComparisonKind::Groups {
                return Error::input("the fits of different groups have no best")
                    .with_help(format!("name one with --model: {names}"));
            }
            let wanted = name.map_or("that converged".to_owned(), |name| format!("\"{name}\""));
            Error::input(format!("the comparison has no model {wanted}"))
                .with_help(format!("its models are {names}"))
        })
    }

    /// See [`Reported::report`].
    pub fn report(&self) -> Report {
        match self {
            Self::Fit(fit) => fit.report(),
            Self::Comparison(comparison) => comparison.report(),
            Self::Search(search) => search.report(),
        }
    }

    /// Writes `report.html`, `figures/*.svg` and `tables/*`. `sources` are the paths that the result was loaded from.
    pub fn save_report(&self, folder: &Folder, sources: &[PathBuf]) -> Result<()> {
        let home = |path: &Path| {
            let path = path.canonicalize().ok()?;
            if path.is_file() { path.parent().map(Path::to_owned) } else { Some(path) }
        };
        let is_beside = matches!(sources, [source] if home(source) == home(folder.path()));
        match self {
            Self::Fit(fit) => save_report(&**fit, folder, is_beside),
            Self::Comparison(comparison) => save_report(comparison, folder, is_beside),
            Self::Search(search) => save_report(&**search, folder, is_beside),
        }
    }

    /// See [`Reported::main_table`].
    pub fn main_table(&self) -> Grid {
        match self {
            Self::Fit(fit) => fit.main_table(),
            Self::Comparison(comparison) => comparison.main_table(),
            Self::Search(search) => search.main_table(),
        }
    }
}

fn newest_result(folder: &Path) -> Result<PathBuf> {
    let files = [Fit::FILE, Comparison::FILE, SearchResult::FILE].map(|name| folder.join(name));
    let dated = files.into_iter().filter_map(|file| Some((file.metadata().ok()?.modified().ok(), file)));
    dated.max().map(|(_, file)| file).ok_or_else(|| {
        Error::input(format!("{} holds no saved result", folder.display()))
            .with_help("name the folder that `estimate`, `compare` or `search` was given as --out")
    })
}
