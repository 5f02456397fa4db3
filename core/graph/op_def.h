#pragma once

#include <any>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/base/elementwise_kernel.h"
#include "core/graph/node.h"

namespace gradscope {

class Backward;
class Decomposition;
class KernelContext;
class Scope;
class ShapeContext;

/// Checks a node's inputs and sets the shapes of its outputs; see ShapeContext.
using ShapeRule = void (*)(ShapeContext&);
/// Computes a node's outputs from its inputs; see KernelContext.
using Kernel = void (*)(KernelContext&);
/// Returns the gradient of one input, or no Output if that is zero.
using GradientRule = Output (*)(const Backward&);

/// Takes from `source` the elements that the node takes from its first input, or gives no Output if it cannot.
using PickRule = Output (*)(const Backward&, Output source);

/// Builds the second input of an op that was given only its first.
using DefaultRule = Output (*)(const Scope&, Output first);

/// Gives one `Decomposition::Value` per output, or none if the node is to run as it is.
using DecompositionRule = std::vector<uint32_t> (*)(Decomposition&);

/// An input or output in an op's signature.
struct ArgDef {
  std::string name;
  /// The argument either has a fixed `dtype`, or takes its dtype from the attribute that `type_attr` names.
  DType dtype = DType::unknown;
  std::string type_attr;
  /// For a list of tensors of one dtype, the attribute that counts them.
  std::string count_attr;
  /// Whether the argument is a list of tensors of any dtypes. The attribute `type_attr` then lists the dtypes.
  bool is_mixed_list = false;
  /// Whether the argument is a VariableV2 itself, rather than its value.
  bool is_ref = false;

  bool is_list() const { return is_mixed_list || !count_attr.empty(); }
};

/// An attribute that an op declares.
struct AttrDef {
  std::string name;
  AttrKind kind;
  std::optional<Attr> default_value;
  /// Whether the attribute follows from the inputs, and so may be left out.
  bool is_inferred = false;
  /// For a type attribute, these are the dtypes that the op accepts.
  DTypeSet dtypes = kAnything;
  /// For a string attribute, these are the values that the op accepts. An empty list allows any text.
  std::vector<std::string> choices;
};

/// What an op does besides computing its outputs. The optimiser folds, merges and fuses only pure ops.
enum class Effect : uint8_t {
  pure,
  /// The op declares a variable.
  variable,
  /// The op reads a variable.
  reads,
  /// The op writes every variable that it is given. If it has a `ref` output, that is the first of those variables.
  writes,
  /// The op draws random numbers.
  random,
  /// The op checks a condition, and fails the run if it does not hold.
  asserts,
};

/// Where an op's outputs come from.
enum class Production : uint8_t {
  /// The runtime allocates the outputs, except for lists, and the kernel fills them.
  computed,
  /// Output i shares the elements of input i, under the shape that the shape rule gives. There is no kernel.
  view,
  /// The kernel sets the outputs to tensors that exist already.
  aliased,
};

/// The kinds of node that own bodies. The runtime and the gradient builder handle these themselves, so they have no
/// kernel and no gradient rule.
enum class Control : uint8_t { none, call, branch, loop };

/// The kinds of computation that a diagnosis looks for when it explains why a gradient is lost.
enum class Category : uint8_t {
  other,
  /// The op only adds or subtracts, and so passes its gradient to each operand, summed over any broadcast.
  addition,
  /// The op multiplies element by element.
  multiplication,
  /// The op is a matrix product or a convolution.
  product,
  /// The op keeps a value within bounds, and so has no slope beyond them.
  clip,
  /// The op's first input chooses between the other two.
  selection,
  softmax,
  cross_entropy,
};

/// The range of results at which an activation function lets a gradient through.
struct Activation {
  /// Results strictly between `low` and `high` have a slope of more than about a hundredth of the steepest.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// Whether the slope outside that range is small, rather than zero.
  bool has_tails = true;
};

/// Describes an op whose result is zeros with some rows added in.
struct RowSum {
  /// The input that holds the rows, one after another.
  size_t rows_input;
  /// Checks the indices, and returns each row's offset in the result as an int32, negative for a row that is left out.
  /// It may reuse `buffer` for the offsets.
  Tensor (*locate)(const KernelContext& k, const Shape& result, Tensor& buffer);
};

/// Describes an op that can work on tensors whose axes are stored in another order, if its other arguments are changed
/// to match. In each mask, bit i stands for input argument i of the op's signature. For an op with a `data_format`, the
/// only other order is channels last.
struct LayoutRule {
  /// The arguments whose axes are reordered.
  uint32_t tensors = 0;
  /// The arguments that name axes, such as the axes of a sum. An output of lower rank must lack exactly the named axes,
  /// or else be a vector.
  uint32_t axis_numbers = 0;
  /// The arguments that have an entry or a row for each axis, such as paddings.
  uint32_t per_axis = 0;
  /// Whether the outputs have the same axes as the inputs, and so come out reordered too.
  bool reorders_outputs = true;
  /// Whether the op only permutes the axes of its first input, in the order that its second input gives.
  bool is_transpose = false;
};

/// The definition of an op: its signature, its shape rule, its kernel, its gradient rules, and what the optimiser may
/// assume of it. All the nodes of one op share it. An OpDefiner fills it in, and its clauses explain the fields.
struct OpDef {
  std::string name;
  std::string doc;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;

  std::any parameters;
  DefaultRule default_second_input = nullptr;
  std::string formula;

  ShapeRule shape_rule = nullptr;
  Kernel kernel = nullptr;
  ElementwiseKernels elementwise;
  std::string elementwise_parameter;
  Production production = Production::computed;
  Effect effect = Effect::pure;
  Control control = Control::none;
  uint32_t overwritable_inputs = 0;
  std::optional<size_t> streamed_input;
  bool never_fails = false;
  bool has_optional_outputs = false;
  bool needs_only_shapes = false;
  bool takes_stored_dtypes = false;
  ElementwiseKernels folded_kernels;
  std::optional<size_t> broadcast_input;
  std::optional<RowSum> row_sum;
  Kernel row_update = nullptr;
  DecompositionRule decomposition = nullptr;
  LayoutRule layout;
  uint32_t strided_inputs = 0;

  /// There is one rule per input argument, null where no gradient flows. The list is empty if the op has no gradient.
  std::vector<GradientRule> gradient_rules;
  std::string no_gradient_reason;
  bool (*gradient_condition)(const Node&) = nullptr;
  bool broadcasts = false;
  PickRule pick_rule = nullptr;

  Category category = Category::other;
  std::optional<Activation> activation;

  const AttrDef* find_attr(std::string_view key) const;
  /// Returns the position in `inputs` of the argument that a node's input belongs to.
  size_t argument_of(const Node& node, size_t input) const;
  /// Whether the node takes this input as a variable rather than as a value.
  bool takes_variable(const Node& node, size_t input) const;
  bool yields_ref() const { return !outputs.empty() && outputs[0].is_ref; }
};

/// The attribute by which TensorFlow gives a node another gradient than its op's.
inline constexpr std::string_view kGradientOpType = "_gradient_op_type";

/// Returns the op whose gradient rules apply to the node. That is the op which `kGradientOpType` names, if it has the
/// same numbers of inputs and outputs, and otherwise the node's own op.
const OpDef* gradient_rules_of(const Node& node);

/// Returns the value that the node's op was given by `OpDefiner::parameters`.
template <class Parameters>
const Parameters& parameters_of(const Node& node) {
  const auto* found = std::any_cast<Parameters>(&node.def->parameters);
  if (!found) found = std::any_cast<Parameters>(&gradient_rules_of(node)->parameters);
  require(found != nullptr, "the op lacks the parameters that its rules need; give them with parameters()");
  return *found;
}

/// Whether the node is a variable, or the handle of one.
bool declares_variable(const Node& node);

/// Returns how many tensors an argument stands for on this node.
size_t count_of(const ArgDef& argument, const Node& node);

/// Fills in an OpDef. Each method is a clause that states one fact about the op, and clauses are chained onto
/// `Registry::define`.
class OpDefiner {
 public:
  explicit OpDefiner(OpDef& def) : def_(&def) {}

  /// Declares the inputs and outputs under TensorFlow's names, as in `signature("values: N*T, axis: Tidx", "output:
  /// T")`. A type is a dtype, a type attribute, `N*T`, `list(T)` or `ref T`. The attributes that it mentions are
  /// declared too. Until `type` says otherwise, `T` allows every value type, and any other type attribute allows int32
  /// and int64.
  OpDefiner signature(std::string_view inputs, std::string_view outputs) const;
  /// These set the dtypes that `T`, or another type attribute, allows.
  OpDefiner types(DTypeSet allowed) const { return type("T", allowed); }
  OpDefiner type(std::string_view name, DTypeSet allowed, DType fallback = DType::unknown) const;
  /// Declares a required attribute. Builders take required attributes after the inputs, in the order of declaration.
  OpDefiner attr(std::string_view name, AttrKind kind) const;
  /// These declare an optional attribute with its default.
  OpDefiner attr(std::string_view name, const Attr& fallback) const;
  OpDefiner flag(std::string_view name, bool fallback = false) const;
  /// Declares a string attribute and its values, as in `"SAME|VALID"`. Any other value is refused as UNIMPLEMENTED. The
  /// attribute is required unless it has a fallback.
  OpDefiner choice(std::string_view name, std::string_view values, const char* fallback = nullptr) const;

  /// Attaches a value that tells apart ops which share their rules and kernel. The rules and kernel read it with
  /// `parameters_of`. They must not look at the op's name, since a copy made with `define_like` has another name.
  OpDefiner parameters(std::any value) const;

  /// Makes the second of two inputs optional. If it is left out, `rule` builds it.
  OpDefiner second_input_defaults_to(DefaultRule rule) const;
  /// Sets how the op is written in a formula, with `$0` and `$1` for its inputs. By default it is written as a call.
  OpDefiner formula(std::string_view text) const;

  OpDefiner shape(ShapeRule rule) const;
  OpDefiner kernel(Kernel kernel) const;
  /// Makes the op elementwise, so that the runtime broadcasts its inputs, runs it in place, and fuses it. The kernels
  /// for floats must never fail. `parameter` names a float attribute to pass to the kernels.
  OpDefiner kernel(const ElementwiseKernels& functions, std::string_view parameter = {}) const;
  /// Makes each output share the elements of the input at the same position, under a new shape. No kernel is needed.
  OpDefiner view() const;
  /// Sets a kernel that gives existing tensors as its outputs, so the runtime allocates none.
  OpDefiner aliasing_kernel(Kernel kernel) const;

  OpDefiner effect(Effect effect) const;
  OpDefiner control(Control control) const;
  /// Lets output 0 reuse this input's buffer, if the two have the same dtype and size and nothing else needs the input.
  OpDefiner overwrites(size_t input) const;
  /// Says that the kernel can take this input as a Stream of floats. The shape rule must not look at the input's
  /// values.
  OpDefiner streams(size_t input) const;
  /// Says that the kernel cannot fail once the shape rule has passed, so the op may be dropped if its result is unused.
  OpDefiner never_fails() const;
  /// Lets the kernel leave an output without a value. A node that takes such an output fails.
  OpDefiner optional_outputs() const;
  /// Says that the kernel looks only at its inputs' shapes and dtypes, so it may be given inputs without elements.
  OpDefiner needs_only_shapes() const;
  /// Gives the kernel every dtype as it is stored, which suits a kernel that only moves elements. `aliasing_kernel` and
  /// `needs_only_shapes` imply it. Any other kernel gets `promoted` dtypes, and the runtime rounds or wraps its
  /// results.
  OpDefiner takes_stored_dtypes(bool takes = true) const;

  // The next clauses say what the optimiser may assume.

  /// Says that the op combines all its inputs from left to right with these binary kernels, as AddN does with addition.
  OpDefiner folds(const ElementwiseKernels& functions) const;
  /// Says that the result is this input, broadcast to the output's shape.
  OpDefiner broadcasts_input(size_t input) const;
  /// Says that the result is zeros with some rows added in; see RowSum.
  OpDefiner sums_rows(RowSum rows) const;
  /// For an update whose last input is a gradient, sets the kernel to use when that gradient is a RowSum. The kernel
  /// gets the rows' offsets instead of the gradient, and the rows as one further input.
  OpDefiner updates_rows(Kernel kernel) const;
  /// Lets the optimiser rewrite the op as simpler ones; see Decomposition. The op must be one that `never_fails`.
  OpDefiner decomposes(DecompositionRule rule) const;
  /// Lets the optimiser run the op with its axes in another order; see LayoutRule. An elementwise op needs no rule.
  OpDefiner layout(LayoutRule rule) const;
  /// Says that the kernel honours `input_strides` for this input, so a transpose before it need not be carried out.
  OpDefiner takes_strided(size_t input) const;

  /// Sets one gradient rule per input argument, in order. Pass null, or leave the rule out, for an argument that has no
  /// gradient, such as indices or axes.
  OpDefiner gradient(GradientRule first, GradientRule second = nullptr, GradientRule third = nullptr,
                     GradientRule fourth = nullptr, GradientRule fifth = nullptr) const;
  /// Says that the gradient rules return the output's shape. The gradient builder sums each down to its input's shape.
  OpDefiner broadcasts() const;
  /// Says that the result is a selection of the first input's elements. The gradient of a loop then adds to the
  /// selected elements alone.
  OpDefiner picks_elements(PickRule rule) const;
  /// Says that the op has no gradient. `reason` completes "It has no gradient because …". A node for which `unless`
  /// returns true uses the op's gradient rules all the same.
  OpDefiner no_gradient(std::string_view reason, bool (*unless)(const Node&) = nullptr) const;

  // The last clauses are for a diagnosis.

  /// Says what kind of computation the op is; see Category.
  OpDefiner category(Category category) const;
  /// Says that the op is an activation function, so that its dead and saturated units are counted.
  OpDefiner activation(Activation range) const;

 private:
  AttrDef& declare(std::string_view name, AttrKind kind) const;

  OpDef* def_;
};

}  // namespace gradscope
