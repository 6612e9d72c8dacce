//! Takes the alternatives with `drop = true` out of the rest of a model file.

use super::expression::same_text;
use super::model::Spec;

impl Spec {
    /// Removes their utilities, attributes and places in nests, and the coefficients that only they had.
    pub(super) fn remove_dropped(&mut self) {
        if self.data.dropped.is_empty() {
            return;
        }
        let used = |spec: &Self| -> Vec<String> {
            spec.expressions_and_variables().flat_map(|own| own.names()).map(str::to_owned).collect()
        };
        let (before, dropped) = (used(self), self.data.dropped.clone());
        let stays = |name: &str| dropped.iter().all(|own| !same_text(&own.name, name));
        self.utilities.retain(|(name, _)| stays(name));
        self.attributes.iter_mut().for_each(|own| own.values.retain(|(name, _)| stays(name)));
        self.attributes.retain(|own| !own.values.is_empty());
        self.remove_from_nests(&stays);
        let after = used(self);
        self.coefficients.retain(|own| after.contains(&own.name) || !before.contains(&own.name));
    }

    /// A nest that is left with one member, or none, gives way to it.
    fn remove_from_nests(&mut self, stays: &dyn Fn(&str) -> bool) {
        let sizes: Vec<usize> = self.nests.iter().map(|nest| nest.members.len()).collect();
        self.nests.iter_mut().for_each(|nest| nest.members.retain(|name| stays(name)));
        let mut nests: Vec<_> = std::mem::take(&mut self.nests).into_iter().zip(sizes).collect();
        while let Some(index) = nests.iter().position(|(nest, size)| nest.members.len() < 2.min(*size)) {
            let (gone, _) = nests.remove(index);
            for (nest, _) in &mut nests {
                if let Some(at) = nest.members.iter().position(|name| *name == gone.name) {
                    nest.members.splice(at..=at, gone.members.clone());
                }
            }
        }
        self.nests = nests.into_iter().map(|(nest, _)| nest).collect();
    }
}
