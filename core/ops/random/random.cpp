#include "core/ops/random/random.h"

#include "core/kernels/random.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

using kernels::Distribution;
using kernels::RandomStream;

/// Hashes a name with FNV-1a, which unlike std::hash gives the same result in every build.
uint64_t seed_from(std::string_view name) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  return hash;
}

RandomStream stream_of_node(KernelContext& k) {
  RandomStream stream{.seed = static_cast<uint64_t>(k.attr<int64_t>("seed")),
                      .seed2 = static_cast<uint64_t>(k.attr<int64_t>("seed2")),
                      .position = k.draws()};
  // Runs are deterministic, so a node without a seed derives one from its name.
  if (stream.seed == 0 && stream.seed2 == 0) stream.seed = seed_from(k.node().name);
  return stream;
}

RandomStream stream_of_seed(const Tensor& seed) {
  const Dims seeds = seed.integers();
  return kernels::stream_of_seeds(static_cast<uint64_t>(seeds[0]), static_cast<uint64_t>(seeds[1]));
}

/// These are TensorFlow's `alg` values for the Philox generator, and for leaving the choice to the device.
constexpr int32_t kPhilox = 1;
constexpr int32_t kAnyAlgorithm = 3;

RandomStream stream_of_key(const KernelContext& k) {
  const auto algorithm = k.input(3).scalar<int32_t>();
  if (algorithm != kPhilox && algorithm != kAnyAlgorithm) {
    fail(Code::unimplemented, "alg is ", algorithm, ", but the only generator is Philox; use ", kPhilox, " or ",
         kAnyAlgorithm);
  }
  const auto* counter = k.input(2).data<uint64_t>();
  return {.seed = *k.input(1).data<uint64_t>(), .seed2 = counter[1], .position = counter[0]};
}

bool takes_key(const Node& node) { return node.def->inputs[1].name == "key"; }

RandomStream stream_of_inputs(const KernelContext& k) {
  return takes_key(k.node()) ? stream_of_key(k) : stream_of_seed(k.input(1));
}

template <Distribution kDistribution>
void draw(KernelContext& k) {
  k.draws() = kernels::fill_random(kDistribution, stream_of_node(k), k.output());
}

template <Distribution kDistribution>
void draw_stateless(KernelContext& k) {
  kernels::fill_random(kDistribution, stream_of_inputs(k), k.output());
}

/// Draws integers between the bounds in the last two inputs, and returns the stream's next position.
uint64_t draw_between(KernelContext& k, RandomStream stream) {
  const int64_t least = k.inputs().last(2)[0].integers()[0];
  const int64_t end = k.inputs().back().integers()[0];
  require(least < end || k.output().size() == 0, "minval must be below maxval, but they are ", least, " and ", end);
  const uint64_t count = static_cast<uint64_t>(end) - static_cast<uint64_t>(least);
  return kernels::fill_random_integers(stream, least, count, k.output());
}

void check_length(const ShapeContext& c, size_t input, int64_t length) {
  require(c.shape(input).compatible_with({length}), c.input_name(input), " must have shape [", length, "], not ",
          c.shape(input));
}

void drawn_shape(ShapeContext& c) {
  for (size_t i = 1; i < c.input_count(); ++i) {
    const std::string_view name = c.input_name(i);
    if (name == "seed" || name == "key") {
      check_length(c, i, name == "seed" ? 2 : 1);
    } else if (name == "counter") {
      const int64_t length = c.with_rank(i, 1)[0];
      require(length == kUnknown || length >= 2, "counter must have at least 2 elements, not ", length);
    } else {
      c.with_rank(i, 0);
    }
  }
  c.set_shape(c.sizes(0));
}

/// A stateless op counts as random too: its numbers depend on its dtype, so a gradient check must not widen it.
OpDefiner random_op(Registry& registry, std::string_view name, std::string_view doc, std::string_view inputs,
                    std::string_view output = "output: dtype") {
  return registry.define(name, doc)
      .signature(inputs, output)
      .shape(drawn_shape)
      .takes_stored_dtypes()
      .effect(Effect::random)
      .no_gradient("its inputs only say what to draw");
}

void define_stateful_draws(Registry& registry) {
  const auto seeded = [](OpDefiner op) {
    return op.types(kIntegers).attr("seed", int64_t{0}).attr("seed2", int64_t{0});
  };
  const auto define = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    seeded(random_op(registry, name, doc, "shape: T"))
        .type("dtype", kFloats)
        .kernel(kernel)
        .no_gradient("its only input is a shape");
  };
  define("RandomUniform", draw<Distribution::uniform>, "Random numbers in [0, 1), new in each run.");
  define("RandomStandardNormal", draw<Distribution::normal>, "Normal random numbers, new in each run.");
  define("TruncatedNormal", draw<Distribution::truncated_normal>,
         "Normal random numbers within (−2, 2), new in each run.");
  seeded(random_op(registry, "RandomUniformInt", "Random integers in [minval, maxval), new in each run.",
                   "shape: T, minval: Tout, maxval: Tout", "output: Tout"))
      .kernel([](KernelContext& k) { k.draws() = draw_between(k, stream_of_node(k)); });
}

/// Each op has a first form that takes a seed, and a second that takes a key and a counter.
void define_stateless_draws(Registry& registry) {
  for (const bool has_key : {false, true}) {
    const auto define = [&](std::string_view name, std::string_view doc, std::string_view bounds = "") {
      const OpDefiner op = random_op(
          registry, cat("Stateless", name, has_key ? "V2" : ""),
          cat(doc, " that depend only on the ", has_key ? "key and the counter." : "seed."),
          cat(has_key ? "shape: Tshape, key: uint64, counter: uint64, alg: int32" : "shape: T, seed: Tseed", bounds));
      return has_key ? op.type("Tshape", kIntegers, DType::int32) : op.type("T", kIntegers, DType::int32);
    };
    const auto define_floats = [&](std::string_view name, Kernel kernel, std::string_view doc) {
      define(name, doc).type("dtype", kFloats, DType::float32).kernel(kernel);
    };
    define_floats("RandomUniform", draw_stateless<Distribution::uniform>, "Random numbers in [0, 1)");
    define_floats("RandomNormal", draw_stateless<Distribution::normal>, "Normal random numbers");
    define_floats("TruncatedNormal", draw_stateless<Distribution::truncated_normal>,
                  "Normal random numbers within (−2, 2)");
    define("RandomUniformInt", "Random integers in [minval, maxval)", ", minval: dtype, maxval: dtype")
        .kernel([](KernelContext& k) { draw_between(k, stream_of_inputs(k)); });
    define("RandomUniformFullInt", "Random integers of any size").kernel([](KernelContext& k) {
      kernels::fill_random_integers(stream_of_inputs(k), 0, 0, k.output());
    });
  }
}

void key_and_counter_shape(ShapeContext& c) {
  check_length(c, 0, 2);
  c.set_shape(0, {1});
  c.set_shape(1, {2});
  if (c.output_count() > 2) c.set_shape(2, Shape());
}

void make_key_and_counter(KernelContext& k) {
  const RandomStream stream = stream_of_seed(k.input(0));
  *k.output(0).mutable_data<uint64_t>() = stream.seed;
  k.output(1).mutable_data<uint64_t>()[0] = stream.position;
  k.output(1).mutable_data<uint64_t>()[1] = stream.seed2;
  if (k.outputs().size() > 2) *k.output(2).mutable_data<int32_t>() = kPhilox;
}

void define_keys(Registry& registry) {
  const auto define = [&](std::string_view name, std::string_view doc, std::string_view more) {
    registry.define(name, doc)
        .signature("seed: Tseed", cat("key: uint64, counter: uint64", more))
        .shape(key_and_counter_shape)
        .kernel(make_key_and_counter)
        .takes_stored_dtypes()
        .no_gradient("its input is a seed");
  };
  define("StatelessRandomGetKeyCounter", "The key and the counter that a seed of two integers stands for.", "");
  define("StatelessRandomGetKeyCounterAlg", "The key, the counter and the generator that a seed stands for.",
         ", alg: int32");
  registry.define("StatelessRandomGetAlg", "The number of the generator, which is 1 for Philox.")
      .signature("", "alg: int32")
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .kernel([](KernelContext& k) { *k.output().mutable_data<int32_t>() = kPhilox; })
      .no_gradient("it has no inputs");
}

}  // namespace

void define_random_ops(Registry& registry) {
  define_stateful_draws(registry);
  define_stateless_draws(registry);
  define_keys(registry);
}

}  // namespace gradscope::ops
