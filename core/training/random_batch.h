#pragma once

#include "core/runtime/session.h"

namespace gradscope {

struct RandomBatchOptions {
  /// This size is used for a first axis whose size is not known.
  int64_t size = 8;
  int64_t seed = 0;
  /// These feeds exist already, and get no random values. The other inputs take their unknown sizes from the first one.
  std::vector<Feed> given;
};

/// Returns random values for each placeholder that `fetches` need, for someone who has no data at hand.
///
/// Floats are standard normal, and bytes are uniform. An input that indexes a table stays within the table. A mask has
/// ones and then zeros in each row, so that no row is empty whichever value means "keep". Unknown sizes after the first
/// axis are 16, except that an image gets 3 channels and sides of 64.
std::vector<Feed> random_batch(const Graph& graph, const Outputs& fetches, const RandomBatchOptions& options = {});

}  // namespace gradscope
