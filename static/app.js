// Progressive enhancement.
