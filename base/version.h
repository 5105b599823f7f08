#pragma once

#define GLOVEBOX_VERSION "0.1.0"
