"""From a table to typed rows: columns, labels, the sample, the spool and folds."""
