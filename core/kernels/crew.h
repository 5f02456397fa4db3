#pragma once

#include <cstddef>

#include "core/kernels/matmul.h"

namespace gradscope::kernels {

/// Other threads, which take on some rows of each large float32 product. The program around the library supplies them.
class Crew {
 public:
  virtual ~Crew() = default;
  virtual size_t size() const = 0;
  /// Sets a member to work on a product whose rows lie side by side, and which does not accumulate.
  virtual void start(size_t member, const Factor<float>& a, const Factor<float>& b, const Product<float>& product) = 0;
  /// Waits for it. False if it could not do the work.
  virtual bool finish(size_t member, const Product<float>& product) = 0;
};

/// The crew must outlive its use. Null, as at the start, for none.
void set_crew(Crew* crew);

/// `float_matmul`, shared with the crew where that pays.
void shared_matmul(const Factor<float>& a, const Factor<float>& b, const Product<float>& product);

}  // namespace gradscope::kernels
