#!/bin/sh
set -ex
[ "$(./duration 90s)" = 90 ]
[ "$(./duration 1h30m)" = 5400 ]
