#include "core/kernels/crew.h"

#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

using kernels::Factor, kernels::Product;

val floats_at(const float* data, int64_t count) {
  return val(emscripten::typed_memory_view(static_cast<size_t>(count), data));
}

/// `lines × depth` as it is used; it is stored the other way round unless `lines_are_rows`.
val factor_to_js(const Factor<float>& factor, int64_t lines, int64_t depth, bool lines_are_rows) {
  const auto [height, width] = lines_are_rows ? std::pair(lines, depth) : std::pair(depth, lines);
  return object_of({{"data", floats_at(factor.data, ((height - 1) * factor.stride) + width)},
                    {"lines", val(static_cast<double>(lines))},
                    {"stride", val(static_cast<double>(factor.stride))},
                    {"transposed", val(factor.transposed)}});
}

/// The workers of wasm/src/crew/.
class Workers final : public kernels::Crew {
 public:
  explicit Workers(val members) : members_(std::move(members)) {}

  size_t size() const override { return members_["length"].as<size_t>(); }

  void start(size_t member, const Factor<float>& a, const Factor<float>& b, const Product<float>& product) override {
    members_[member].call<void>("start", factor_to_js(a, product.rows, product.depth, !a.transposed),
                                factor_to_js(b, product.columns, product.depth, b.transposed),
                                static_cast<double>(product.depth));
  }

  bool finish(size_t member, const Product<float>& product) override {
    return members_[member].call<bool>("finish", floats_at(product.data, product.rows * product.columns));
  }

 private:
  val members_;
};

/// JavaScript adds to `members` as its workers start.
void use_crew(const val& members) {
  static Workers workers(members);
  kernels::set_crew(&workers);
}

}  // namespace

EMSCRIPTEN_BINDINGS(crew) { expose<use_crew>("useCrew"); }

}  // namespace gradscope::wasm
