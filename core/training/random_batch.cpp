#include "core/training/random_batch.h"

#include <algorithm>
#include <cctype>

#include "core/autodiff/flow.h"
#include "core/graph/model_info.h"
#include "core/kernels/random.h"
#include "core/runtime/feeds.h"

namespace gradscope {
namespace {

using Users = std::unordered_map<Output, Outputs>;

/// Whether a tensor still holds the indices that it was computed from. Keras takes them as floats and casts them.
bool keeps_indices(Output tensor) {
  const Node& node = *tensor.node;
  return kIntegers.contains(tensor.dtype()) || node.def->production == Production::view || !node.bodies.empty() ||
         node.op == "_Arg";
}

/// Returns the length of the shortest table that the input's values are used to index, or 0 if there is none.
int64_t indexed_length(Output input, const Users& users) {
  constexpr size_t kMaxLookedAt = 200;
  int64_t shortest = 0;
  Outputs seen{input};
  for (size_t next = 0; next < std::min(seen.size(), kMaxLookedAt); ++next) {
    const auto found = users.find(seen[next]);
    for (const Output user : found == users.end() ? Outputs() : found->second) {
      const Node& node = *user.node;
      if (!node.unsupported.empty() || node.def->needs_only_shapes) continue;
      const bool gathers = node.op == "GatherV2" || node.op == "Gather" || node.op == "ResourceGather";
      int64_t length = kUnknown;
      if (gathers && node.inputs[1] == seen[next]) {
        const Attr* axis = node.inputs.size() > 2 ? node.inputs[2].node->find_attr("value") : nullptr;
        const Shape table = gradient_spec(node.inputs[0]).shape;
        length = table[axis && axis->get_if<Tensor>() ? axis->get_if<Tensor>()->integers()[0] : 0];
      } else if (const Attr* depth = node.op == "OneHot" ? node.inputs[1].node->find_attr("value") : nullptr) {
        length = depth->get_if<Tensor>()->integers()[0];
      } else if (keeps_indices(user) && std::ranges::count(seen, user) == 0) {
        seen.push_back(user);
      }
      if (length > 0) shortest = shortest == 0 ? length : std::min(shortest, length);
    }
  }
  return shortest;
}

Shape batch_shape(Output input, const RandomBatchOptions& options) {
  const Shape& declared = input.shape();
  if (!declared.has_rank())
    input.node->refuse(Code::invalid_argument,
                       "its shape is not known, so no random value can be made for it; feed it");
  const Shape like = options.given.empty() ? Shape() : feed_tensor(options.given[0]).shape();
  const int64_t channels = input.node->graph->model().is_from_onnx ? 1 : declared.rank() - 1;
  Dims dims = declared.dims();
  for (int64_t axis = 0; axis < declared.rank(); ++axis) {
    int64_t& size = dims[static_cast<size_t>(axis)];
    if (size != kUnknown) continue;
    if (axis < like.rank()) {
      size = like[axis];
    } else if (axis == 0) {
      size = options.size;
    } else if (declared.rank() < 4) {
      size = 16;
    } else {
      size = axis == channels ? 3 : 64;
    }
  }
  return dims;
}

bool is_called_mask(Output input) {
  const std::string name = lower_case(display_name(input));
  return name.find("mask") != std::string::npos;
}

/// Returns a mask whose rows are three quarters ones. A scalar bool is usually a switch for training, so it is false. A
/// vector of integers usually holds lengths, so it is all ones.
Tensor mask_of(const Shape& shape, DType dtype) {
  Tensor mask(DType::uint8, shape);
  for (int64_t i = 0; i < mask.size(); ++i) {
    const bool is_on = shape.rank() < 2 ? dtype != DType::boolean || shape.rank() == 1
                                        : i % shape[-1] < std::max<int64_t>(3 * shape[-1] / 4, 1);
    mask.mutable_data<uint8_t>()[i] = is_on ? 1 : 0;
  }
  return Value::literal(mask).as(dtype);
}

Tensor random_value(Output input, const Shape& shape, int64_t table_length, kernels::RandomStream stream) {
  const DType dtype = input.dtype();
  if (!kNumbersAndBool.contains(dtype))
    input.node->refuse(Code::invalid_argument, "it takes ", dtype, ", of which no random value can be made; feed it");
  if (table_length > 0 || (dtype == DType::uint8 && !is_called_mask(input))) {
    // Index 0 is usually padding, so it is avoided.
    const int64_t least = table_length > 2 ? 1 : 0;
    const int64_t end =
        table_length > 0 ? std::min(table_length, static_cast<int64_t>(std::min(largest_of(dtype), 1e9)) + 1) : 256;
    Tensor numbers(DType::int64, shape);
    kernels::fill_random_integers(stream, least, static_cast<uint64_t>(end - least), numbers);
    return Value::literal(numbers).as(dtype);
  }
  if (!kFloats.contains(dtype) || is_called_mask(input)) return mask_of(shape, dtype);
  // A float scalar is usually a rate, such as that of a dropout.
  if (shape.rank() == 0) return Value(0.5).as(dtype);
  Tensor numbers(DType::float64, shape);
  kernels::fill_random(kernels::Distribution::normal, stream, numbers);
  return Value::literal(numbers).as(dtype);
}

}  // namespace

std::vector<Feed> random_batch(const Graph& graph, const Outputs& fetches, const RandomBatchOptions& options) {
  require(options.size > 0, "the size of a batch must be positive, not ", options.size);
  std::unordered_set<Output> seen;
  for (const Feed& feed : options.given) seen.insert(feed.output);
  Users users;
  Outputs inputs;
  Outputs waiting = fetches;
  while (!waiting.empty()) {
    const Output tensor = waiting.back();
    waiting.pop_back();
    graph.check_owns(tensor);
    if (!seen.insert(tensor).second) continue;
    if (tensor.node->op == "Placeholder") inputs.push_back(tensor);
    for (const Edge& edge : edges_into(tensor)) {
      users[edge.from].push_back(tensor);
      waiting.push_back(edge.from);
    }
  }
  std::vector<Feed> feeds;
  for (const Node* node : graph.nodes()) {
    if (node->outputs.empty() || std::ranges::count(inputs, node->output()) == 0) continue;
    const Output input = node->output();
    const auto stream = kernels::stream_of_seeds(static_cast<uint64_t>(options.seed), feeds.size() + 1);
    feeds.push_back({input, random_value(input, batch_shape(input, options), indexed_length(input, users), stream)});
  }
  return feeds;
}

}  // namespace gradscope
