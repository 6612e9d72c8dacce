//! Variables that hold coefficients, and so name a part of a utility.

use std::collections::HashMap;

use super::{Expr, Spec};
use crate::error::{Error, Result};
use crate::limits;

impl Spec {
    /// Each variable that holds a coefficient, with every such variable in it written out.
    pub(crate) fn variables_with_coefficients(&self) -> Result<HashMap<&str, Expr>> {
        let mut holders: Vec<&str> = self.coefficients.iter().map(|own| own.name.as_str()).collect();
        let mut waiting: Vec<_> =
            self.data.variables.iter().map(|(name, own)| (name.as_str(), own, own.names())).collect();
        let mut open = Vec::new();
        while let Some(holder) = holders.pop() {
            let found = waiting.extract_if(.., |(.., names)| names.contains(&holder));
            open.extend(found.inspect(|(name, ..)| holders.push(name)));
        }
        let (mut written, mut sizes) = (HashMap::new(), HashMap::new());
        while !open.is_empty() {
            let is_open = |name: &&str| open.iter().any(|(other, ..)| other == name);
            let ready = open.iter().position(|(.., names)| !names.iter().any(is_open));
            let (name, definition, names) = open.remove(ready.unwrap_or(0));
            let locate = |error| self.data.origin.at_value(error, &format!("variables.{name}"));
            if ready.is_none() {
                return Err(locate(circle(name, names.contains(&name))));
            }
            let size = definition.size() + names.iter().filter_map(|name| sizes.get(name)).sum::<usize>();
            sizes.insert(name, size);
            limits::EXPANDED_SIZE.check(sizes.values().sum()).map_err(locate)?;
            let whole = definition.with_names(|name| written.get(name).cloned());
            limits::EXPRESSION_DEPTH.check(whole.height()).map_err(locate)?;
            written.insert(name, whole);
        }
        Ok(written)
    }

    /// Refuses a variable that holds a coefficient in the keys that select and weigh the rows.
    pub(super) fn refuse_coefficients_in_data(&self) -> Result<()> {
        let (data, variables, weight) =
            (&self.data, self.variables_with_coefficients()?, self.data.weight_expression());
        let available = data
            .alternatives
            .iter()
            .map(|own| (format!("alternatives.{}.available", own.name), &own.available));
        let keys = [("keep", &data.keep), ("available", &data.available), ("weight", &weight)]
            .map(|(key, own)| (format!("data.{key}"), own));
        for (path, expression) in keys.into_iter().chain(available) {
            if let Some(name) =
                expression.iter().flat_map(Expr::names).find(|name| variables.contains_key(name))
            {
                let error =
                    Error::input(format!("`{name}` holds a coefficient, but only data can stand here"));
                return Err(data.origin.at_word(error.with_help("use it in a utility"), &path, name));
            }
        }
        Ok(())
    }
}

fn circle(name: &str, is_in_itself: bool) -> Error {
    if is_in_itself {
        return Error::input(format!(
            "the variable `{name}` holds a coefficient, so it cannot stand for a column of its own name"
        ))
        .with_help("give the variable another name");
    }
    Error::input(format!("the variables are defined in a circle, which `{name}` is in or depends on"))
}
