#pragma once

#include <any>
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

using ShapeRule = void (*)(ShapeContext&);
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
  /// A fixed dtype, or else the attribute that holds it.
  DType dtype = DType::unknown;
  std::string type_attr;
  /// For a list of tensors of one dtype, the attribute that counts them.
  std::string count_attr;
  /// A list of tensors of any dtypes, which `type_attr` lists.
  bool is_mixed_list = false;
  /// An old-style variable itself, rather than its value.
  bool is_ref = false;

  bool is_list() const { return is_mixed_list || !count_attr.empty(); }
};

struct AttrDef {
  std::string name;
  AttrKind kind;
  std::optional<Attr> default_value;
  /// Whether it follows from the inputs, and so may be left out.
  bool is_inferred = false;
  /// For a type: the dtypes that the op computes with.
  DTypeSet dtypes = kAnything;
  /// For a string: the values that the op honours. Empty for free text.
  std::vector<std::string> choices;
};

enum class Effect : uint8_t {
  pure,
  /// Declares a variable.
  variable,
  reads,
  /// Writes every variable that it is given. A `ref` output is the first of them.
  writes,
  random,
  /// Exists to fail.
  asserts,
};

/// Where an op's outputs come from.
enum class Production : uint8_t {
  /// The runtime allocates them, lists excepted, and the kernel fills them.
  computed,
  /// Output i is input i under the shape that the rule gives. There is no kernel.
  view,
  /// The kernel sets them to tensors that exist already.
  aliased,
};

/// The kinds of node that own bodies. The runtime and the gradient builder know these three; they have no kernel or
/// rule.
enum class Control : uint8_t { none, call, branch, loop };

/// Describes an op whose result is zeros with some rows added in.
struct RowSum {
  /// The input that holds the rows, one after another.
  size_t rows_input;
  /// Checks the indices, and gives each row's offset in the result as an int32, negative for a row that is left out.
  /// May use and return `buffer`.
  Tensor (*locate)(const KernelContext& k, const Shape& result, Tensor& buffer);
};

/// Describes an op that can work on tensors whose axes are stored in another order, if its other arguments are changed
/// to match. Each mask has a bit for each argument in the op's signature. For an op with a `data_format`, the one other
/// order is channels last.
struct LayoutRule {
  /// The arguments whose axes are reordered.
  uint32_t tensors = 0;
  /// The arguments that hold numbers of axes. An output of lower rank lacks those axes, or else is a vector.
  uint32_t axis_numbers = 0;
  /// The arguments that have an entry, or a row, for each axis.
  uint32_t per_axis = 0;
  /// False if the outputs' axes are not those of the inputs.
  bool reorders_outputs = true;
  /// Whether the op does nothing but put the axes of its first input in the order that its second gives.
  bool is_transpose = false;
};

/// Everything about an op. See OpDefiner for what the fields mean.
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

  /// One per argument; null where none flows. Empty if the op has no rule.
  std::vector<GradientRule> gradient_rules;
  std::string no_gradient_reason;
  bool (*gradient_condition)(const Node&) = nullptr;
  bool broadcasts = false;
  PickRule pick_rule = nullptr;

  const AttrDef* find_attr(std::string_view key) const;
  /// The position in `inputs` of the argument that a node's input belongs to.
  size_t argument_of(const Node& node, size_t input) const;
  /// Whether the node takes this input as a variable rather than as a value.
  bool takes_variable(const Node& node, size_t input) const;
  bool yields_ref() const { return !outputs.empty() && outputs[0].is_ref; }
};

/// The attribute by which TensorFlow gives a node another gradient than its op's.
inline constexpr std::string_view kGradientOpType = "_gradient_op_type";

/// The op whose gradient rules apply to the node: the one that `kGradientOpType` names if that fits, or else its own.
const OpDef* gradient_rules_of(const Node& node);

/// What the node's op was given by `OpDefiner::parameters`.
template <class Parameters>
const Parameters& parameters_of(const Node& node) {
  const auto* found = std::any_cast<Parameters>(&node.def->parameters);
  if (!found) found = std::any_cast<Parameters>(&gradient_rules_of(node)->parameters);
  require(found != nullptr, "the op lacks the parameters that its rules need; give them with parameters()");
  return *found;
}

/// Whether the node is a variable, or the handle of one.
bool declares_variable(const Node& node);

/// How many tensors an argument stands for on this node.
size_t count_of(const ArgDef& argument, const Node& node);

/// Fills in an OpDef, a clause at a time.
class OpDefiner {
 public:
  explicit OpDefiner(OpDef& def) : def_(&def) {}

  /// TensorFlow's argument names, as in `signature("values: N*T, axis: Tidx", "output: T")`. A type is a dtype, a type
  /// attribute, `N*T`, `list(T)` or `ref T`. Declares the attributes that it mentions: `T` allows every value type,
  /// and any other int32 and int64, until `type` says otherwise.
  OpDefiner signature(std::string_view inputs, std::string_view outputs) const;
  /// The dtypes that `T` allows.
  OpDefiner types(DTypeSet allowed) const { return type("T", allowed); }
  OpDefiner type(std::string_view name, DTypeSet allowed, DType fallback = DType::unknown) const;
  /// A required attribute. Builders take these after the inputs, in the order of declaration.
  OpDefiner attr(std::string_view name, AttrKind kind) const;
  /// Optional attributes, with their defaults.
  OpDefiner attr(std::string_view name, const Attr& fallback) const;
  OpDefiner flag(std::string_view name, bool fallback = false) const;
  /// A string attribute with the values honoured, as in `"SAME|VALID"`; any other is UNIMPLEMENTED.
  /// Required unless it has a fallback.
  OpDefiner choice(std::string_view name, std::string_view values, const char* fallback = nullptr) const;

  /// Tells apart the ops that share their rules and kernel, which read this value with `parameters_of`. They must not
  /// look at the op's name, since a copy made with `define_like` has another.
  OpDefiner parameters(std::any value) const;

  /// Makes the second of two inputs optional.
  OpDefiner second_input_defaults_to(DefaultRule rule) const;
  /// How the op is written in a formula, with `$0` and `$1` for its inputs. By default it is written as a call.
  OpDefiner formula(std::string_view text) const;

  OpDefiner shape(ShapeRule rule) const;
  OpDefiner kernel(Kernel kernel) const;
  /// An elementwise op: the runtime broadcasts, works in place, and fuses. Float loops must never fail.
  /// `parameter` names a float attribute to pass to the loop.
  OpDefiner kernel(const ElementwiseKernels& functions, std::string_view parameter = {}) const;
  /// See Production.
  OpDefiner view() const;
  OpDefiner aliasing_kernel(Kernel kernel) const;

  OpDefiner effect(Effect effect) const;
  OpDefiner control(Control control) const;
  /// Output 0 may be given this input's buffer, if it has the same dtype and size and nothing else needs it.
  OpDefiner overwrites(size_t input) const;
  /// The kernel can take this input as a Stream of floats, and the shape rule looks at none of its values.
  OpDefiner streams(size_t input) const;
  /// Once the shape rule has passed, the kernel cannot fail; so the op is dropped if nothing needs its result.
  OpDefiner never_fails() const;
  /// The kernel may leave an output without a value, which makes a node that takes it fail.
  OpDefiner optional_outputs() const;
  /// The kernel looks at its inputs' shapes and dtypes alone, and may be given inputs without elements.
  OpDefiner needs_only_shapes() const;
  /// The kernel takes every dtype as it is stored, as one can that only moves elements. So do kernels that hand on or
  /// need only shapes. Any other is given `promoted` dtypes, and the runtime rounds or wraps what it gives.
  OpDefiner takes_stored_dtypes(bool takes = true) const;

  // What the optimiser may assume.

  /// The result is that of these loops of two operands, folded over all the inputs.
  OpDefiner folds(const ElementwiseKernels& functions) const;
  /// The result is this input, broadcast.
  OpDefiner broadcasts_input(size_t input) const;
  OpDefiner sums_rows(RowSum rows) const;
  /// For an update whose last input is a gradient: the kernel for a gradient that is a RowSum. In that input's place
  /// it gets the offsets, and after them the rows.
  OpDefiner updates_rows(Kernel kernel) const;
  /// See Decomposition. The op must be one that `never_fails`.
  OpDefiner decomposes(DecompositionRule rule) const;
  /// See LayoutRule. An op with elementwise loops needs none.
  OpDefiner layout(LayoutRule rule) const;
  /// The kernel honours `input_strides` for this input, so a transpose before it need not be carried out.
  OpDefiner takes_strided(size_t input) const;

  /// A rule per argument, in order. Null, or none at all, for indices, axes and the like.
  OpDefiner gradient(GradientRule first, GradientRule second = nullptr, GradientRule third = nullptr,
                     GradientRule fourth = nullptr, GradientRule fifth = nullptr) const;
  /// The rules give gradients of the output's shape; the builder sums them back to each input's.
  OpDefiner broadcasts() const;
  /// The result is some of the first input's elements. A loop then adds its gradient to those elements alone.
  OpDefiner picks_elements(PickRule rule) const;
  /// Completes "It has no gradient because …". With `unless`, the rules apply to the nodes that pass it.
  OpDefiner no_gradient(std::string_view reason, bool (*unless)(const Node&) = nullptr) const;

 private:
  AttrDef& declare(std::string_view name, AttrKind kind) const;

  OpDef* def_;
};

}  // namespace gradscope
