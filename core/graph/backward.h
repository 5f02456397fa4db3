#pragma once

#include <optional>

#include "core/graph/scope.h"

namespace gradscope {

/// The context that a gradient rule is called with. A rule is called once for each input that needs a gradient. Equal
/// nodes made for one forward node are shared, as are all constants, so each rule can simply ask for what it needs.
///
/// Nodes are named in the order of their creation, and C++ does not fix the order in which arguments are evaluated. So
/// let at most one argument of a call make a node. Literals are safe.
class Backward {
 public:
  Backward(const Scope& gradient_scope, const Node& node, Outputs dys)
      : scope(gradient_scope), node_(node), dys_(std::move(dys)) {}

  Scope scope;
  /// The input whose gradient is asked for.
  size_t wrt = 0;

  const Node& node() const { return node_; }
  template <class T>
  const T& attr(std::string_view name) const {
    return node_.attr<T>(name);
  }
  Output input(size_t index = 0) const { return node_.inputs[index]; }
  Output output(int index = 0) const { return {&node_, index}; }

  /// Whether a gradient reaches this output. A rule is called only if one reaches at least one output.
  bool has_dy(size_t output) const { return static_cast<bool>(dys_[output]); }
  /// Returns the gradient with respect to an output, or zeros if no gradient reaches it.
  Output dy(size_t output = 0) const;
  Outputs dys() const;

  /// Lets the rules of several inputs share one computation. The first call runs `build`, and later calls for the same
  /// node return the same list.
  const Outputs& once(Outputs (*build)(const Backward&)) const;

 private:
  const Node& node_;
  Outputs dys_;
  mutable std::optional<Outputs> built_;
};

}  // namespace gradscope
