'use strict';

exports.mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
