# Adds up a Go coverage profile by folder of internal/. A block counts as run if any package's tests ran it.
NR > 1 {
  statements[$1] = $2
  if ($3 > 0) run[$1] = $2
}
END {
  for (block in statements) {
    folder = block
    sub(/.*\/internal\//, "", folder)
    sub(/\/.*/, "", folder)
    total[folder] += statements[block]
    covered[folder] += run[block]
  }
  for (folder in total) printf "%-8s %5.1f%% of %d statements\n", folder, 100 * covered[folder] / total[folder], total[folder]
}
