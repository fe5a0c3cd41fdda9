"""Score predictions on a split: results, their storage, the audit and warnings."""
