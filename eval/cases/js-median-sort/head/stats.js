'use strict';

exports.mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

exports.median = (values) => {
  const sorted = [...values].sort();
  const middle = sorted.length >> 1;
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
};

exports.range = (values) => {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  return values.reduce((a, b) => Math.max(a, b), -Infinity) - low;
};
