#pragma once

#include <optional>

#include "core/graph/scope.h"

namespace gradscope {

/// What a gradient rule sees. A rule is called once for each input that needs a gradient. Equal nodes made for one
/// forward node are shared, as are all constants, so each rule can simply ask for what it needs.
///
/// C++ leaves the order of arguments open, and names follow the order of creation: let at most one argument of a
/// call make a node. Literals are safe.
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

  /// Whether a gradient reaches this output. At least one does.
  bool has_dy(size_t output) const { return static_cast<bool>(dys_[output]); }
  /// The gradient with respect to an output; zeros if none reaches it.
  Output dy(size_t output = 0) const;
  Outputs dys() const;

  /// Builds the gradients of many inputs on the first call, and gives the same list to later ones.
  const Outputs& once(Outputs (*build)(const Backward&)) const;

 private:
  const Node& node_;
  Outputs dys_;
  mutable std::optional<Outputs> built_;
};

}  // namespace gradscope
