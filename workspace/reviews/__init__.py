"""Code reviews: what is reviewed, in which batches, and the reports."""
