#!/bin/sh
# Rank the features of the wine table, then cut it down to the best three and its identifier.
set -e
table="$(dirname "$0")/wine.csv"
hostile-filter rank "$table" -t cultivar
hostile-filter rank "$table" -t cultivar -k 4 --keep sample_id -o - --quiet | head -n 4
