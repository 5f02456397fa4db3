#include "core/ops/random/random.h"

#include "core/kernels/random.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

using kernels::Distribution;

/// FNV-1a, which unlike std::hash is the same in every build.
uint64_t seed_from(std::string_view name) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return hash;
}

template <Distribution kDistribution>
void draw(KernelContext& k) {
  kernels::RandomStream stream{.seed = static_cast<uint64_t>(k.attr<int64_t>("seed")),
                               .seed2 = static_cast<uint64_t>(k.attr<int64_t>("seed2")),
                               .position = k.draws()};
  // Runs are deterministic, so a node without a seed gets one of its own.
  if (stream.seed == 0 && stream.seed2 == 0) stream.seed = seed_from(k.node().name);
  k.draws() = kernels::fill_random(kDistribution, stream, k.output());
}

}  // namespace

void define_random_ops(Registry& registry) {
  const auto define = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    registry.define(name, doc)
        .signature("shape: T", "output: dtype")
        .types(kIntegers)
        .type("dtype", kFloats)
        .attr("seed", int64_t{0})
        .attr("seed2", int64_t{0})
        .shape([](ShapeContext& c) { c.set_shape(c.sizes(0)); })
        .kernel(kernel)
        .effect(Effect::random)
        .no_gradient("its only input is a shape");
  };
  define("RandomUniform", draw<Distribution::uniform>, "Random numbers in [0, 1), new in each run.");
  define("RandomStandardNormal", draw<Distribution::normal>, "Normal random numbers, new in each run.");
  define("TruncatedNormal", draw<Distribution::truncated_normal>,
         "Normal random numbers within (−2, 2), new in each run.");
}

}  // namespace gradscope::ops
