#!/bin/sh
# Every unit that the program takes must be in the README.
for unit in s m h d w; do
    ./duration "1$unit" >/dev/null || continue
    grep -q "\`$unit\`" README.md || { echo "README.md does not mention the unit $unit"; exit 1; }
done
