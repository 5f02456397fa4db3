#include "core/import/custom_gradients.h"

#include <algorithm>
#include <cctype>

namespace gradscope {
namespace {

/// Returns the name that TensorFlow gives to a function's param when it makes one from a placeholder of this name.
std::string as_param_name(std::string_view name) {
  std::string param;
  for (const unsigned char letter : name) param += std::isalnum(letter) ? static_cast<char>(std::tolower(letter)) : '_';
  return param;
}

/// Finds the forward tensor that a registered gradient captures. The function that held the tensor may since have been
/// copied under a longer name, or inlined into the function that holds `node`.
Output find_capture(const Node& node, const RegisteredGradient::Capture& capture) {
  const Body* body = capture.function.empty() ? nullptr : node.inside;
  while (body && !body->function.starts_with(capture.function)) body = body->parent;
  if (!body && !capture.function.empty()) body = node.inside;
  const std::string path = body ? body->path : "";
  const auto [name, index] = split_output_name(capture.tensor);
  const Node* source = node.graph->find(join_path(path, name));
  if (!source) source = node.graph->find(join_path(path, as_param_name(name)));
  require(source && is_within(node.inside, skip_calls(source->inside)), "it uses '", capture.tensor,
          "', which is not in the file");
  return source->output(index);
}

class CustomGradientLinker {
 public:
  CustomGradientLinker(Graph& graph, FunctionLibrary& library, const GraphRecord& file)
      : graph_(graph), library_(library) {
    for (const RegisteredGradient& gradient : file.registered_gradients) by_op_type_[gradient.op_type] = &gradient;
    for (const FunctionGradient& entry : file.function_gradients) by_function_[entry.function] = entry.gradient;
  }

  void visit(Node& node) {
    const Attr* attr = node.attrs.find(kGradientOpType);
    const std::string op_type = attr && attr->get_if<std::string>() ? *attr->get_if<std::string>() : "";
    const auto registered = by_op_type_.find(op_type);
    const auto of_function = is_call(node) ? by_function_.find(node.bodies[0]->function) : by_function_.end();
    if (registered != by_op_type_.end()) {
      attempt(node, op_type, [&] { return from_registered(node, *registered->second); });
    } else if (of_function != by_function_.end()) {
      attempt(node, of_function->second, [&] { return from_function(node, of_function->second); });
    } else if (names_another_rule(node, op_type) && gradient_rules_of(node) == node.def) {
      warn(node, op_type, "the file does not hold it");
    }
  }

 private:
  /// TensorFlow also marks plain calls with this attribute, as in `PartitionedCall-12`.
  static bool names_another_rule(const Node& node, std::string_view op_type) {
    return !op_type.empty() && op_type != node.op && op_type.find("PartitionedCall") == std::string_view::npos;
  }

  void warn(const Node& node, std::string_view rule, std::string_view cause) {
    graph_.warn(
        node,
        cat("Its custom gradient '", rule, "' is not used: ", cause,
            ". The ordinary rules are used instead. To keep the rule of a tf.custom_gradient, export a SavedModel"));
  }

  template <class Make>
  void attempt(Node& node, std::string_view rule, Make make) {
    try {
      Graph::Transaction transaction(graph_);
      auto gradient = std::make_unique<CustomGradient>(make());
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const DType wanted = gradient_spec(node.inputs[i]).dtype;
        require(!gradient->dxs[i] || gradient->dxs[i].dtype() == wanted, "it gives input ", i, " no ", wanted,
                " gradient");
      }
      node.custom_gradient = std::move(gradient);
      transaction.commit();
    } catch (const Error& error) {
      if (error.code() == Code::resource_exhausted) throw;
      warn(node, rule, error.what());
    }
  }

  const FunctionRecord& function_named(const std::string& name) const {
    const FunctionRecord* function = library_.find(name);
    require(function != nullptr, "its function '", name, "' is not in the file");
    return *function;
  }

  /// Instantiates the gradient function `name` for `node`. A gradient may call the function that it differentiates, so
  /// the inner call shares the outer call's gradient body, which keeps the expansion finite.
  std::shared_ptr<Body> body_for(const Node& node, const std::string& name, const std::vector<Spec>& arguments) {
    for (const Body* around = node.inside; around; around = around->parent) {
      if (around->role != "gradient" || around->function != name) continue;
      if (std::ranges::equal(around->params, arguments, {}, &Output::spec)) return around->owner->custom_gradient->body;
    }
    auto body = library_.instantiate(function_named(name), node, "gradient", arguments);
    body->owner = &node;
    return body;
  }

  CustomGradient from_registered(const Node& node, const RegisteredGradient& registered) {
    CustomGradient gradient;
    for (const auto& capture : registered.captures) gradient.captures.push_back(find_capture(node, capture));
    require(node.bodies.empty() || is_call(node), "a loop or branch cannot have one");
    std::vector<Spec> arguments;
    std::ranges::transform(node.all_outputs(), std::back_inserter(arguments), gradient_spec);
    // A call may have been exported with further outputs, which its gradient does not take.
    const auto wanted = std::ssize(function_named(registered.function).params) - std::ssize(gradient.captures);
    if (is_call(node) && wanted > 0 && wanted < std::ssize(arguments)) arguments.resize(static_cast<size_t>(wanted));
    const auto dys = std::ssize(arguments);
    std::ranges::transform(gradient.captures, std::back_inserter(arguments), &Output::spec);
    gradient.body = body_for(node, registered.function, arguments);

    const Outputs& params = gradient.body->params;
    const Outputs& results = gradient.body->results;
    gradient.dys.assign(params.begin(), params.begin() + dys);
    gradient.capture_names.assign(params.begin() + dys, params.end());
    gradient.dxs.resize(node.inputs.size());
    require(registered.inputs.size() == results.size(), "the file does not say which inputs its results are for");
    for (size_t i = 0; i < results.size(); ++i) {
      const int64_t input = registered.inputs[i];
      require(input >= 0 && input < std::ssize(node.inputs), "it has a result for input ", input,
              ", which the node lacks");
      gradient.dxs[static_cast<size_t>(input)] = results[i];
    }
    return gradient;
  }

  CustomGradient from_function(const Node& call, const std::string& name) {
    CustomGradient gradient{.captures = call.bodies[0]->params};
    std::vector<Spec> arguments;
    std::ranges::transform(gradient.captures, std::back_inserter(arguments), &Output::spec);
    std::ranges::transform(call.all_outputs(), std::back_inserter(arguments), gradient_spec);
    gradient.body = body_for(call, name, arguments);

    const Outputs& params = gradient.body->params;
    gradient.capture_names.assign(params.begin(), params.begin() + std::ssize(gradient.captures));
    gradient.dys.assign(params.begin() + std::ssize(gradient.captures), params.end());
    gradient.dxs = gradient.body->results;
    require(gradient.dxs.size() == call.inputs.size(), "it does not give one gradient for each input");
    // TensorFlow fills the place of an input that has no gradient with a float.
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!kFloats.contains(gradient_spec(call.inputs[i]).dtype)) gradient.dxs[i] = {};
    }
    return gradient;
  }

  Graph& graph_;
  FunctionLibrary& library_;
  std::map<std::string, const RegisteredGradient*> by_op_type_;
  std::map<std::string, std::string> by_function_;
};

}  // namespace

void attach_custom_gradients(Graph& graph, FunctionLibrary& library, const GraphRecord& file) {
  CustomGradientLinker linker(graph, library, file);
  // Attaching a gradient adds nodes to the graph, and this loop visits those nodes too.
  for (uint32_t id = 0; id < graph.next_id(); ++id) {
    const Node* node = graph.find(id);
    if (node && node->file) linker.visit(graph.edit(*node));
  }
}

}  // namespace gradscope
