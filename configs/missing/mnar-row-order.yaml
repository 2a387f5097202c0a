# Breaks ties by row order, which leaks the label of a table sorted by class. It demonstrates that leak.
mnar-row-order:
  simulator: mnar
  revision: 1
  settings: {ties: row-order}
