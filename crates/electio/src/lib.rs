//! Discrete choice modelling: logit and regret models, and a search for their specification.
