#pragma once

// The whole C++ API.
#include "core/autodiff/gradients.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/image/image.h"
#include "core/ops/linalg/linalg.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/scatter.h"
#include "core/ops/source/source.h"
#include "core/ops/variable/variable.h"
#include "core/runtime/session.h"
