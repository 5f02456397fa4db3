#include "core/graph/op_def.h"

#include <algorithm>

#include "core/graph/graph.h"

namespace gradscope {
namespace {

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
  return parts;
}

ArgDef parse_argument(std::string_view text) {
  const size_t colon = text.find(": ");
  require(colon != std::string_view::npos, "write the argument '", text, "' as 'name: type'");
  ArgDef argument;
  argument.name = text.substr(0, colon);
  std::string_view type = text.substr(colon + 2);
  if (type.starts_with("ref ")) {
    argument.is_ref = true;
    type.remove_prefix(4);
  } else if (type.starts_with("list(")) {
    argument.is_mixed_list = true;
    type = type.substr(5, type.size() - 6);
  } else if (const size_t star = type.find('*'); star != std::string_view::npos) {
    argument.count_attr = type.substr(0, star);
    type.remove_prefix(star + 1);
  }
  argument.dtype = parse_dtype(type).value_or(DType::unknown);
  if (argument.dtype == DType::unknown) argument.type_attr = type;
  return argument;
}

}  // namespace

const AttrDef* OpDef::find_attr(std::string_view key) const {
  const auto found = std::ranges::find(attrs, key, &AttrDef::name);
  return found == attrs.end() ? nullptr : &*found;
}

const OpDef* gradient_rules_of(const Node& node) {
  const Attr* attr = node.bodies.empty() ? node.attrs.find(kGradientOpType) : nullptr;
  const auto* name = attr ? attr->get_if<std::string>() : nullptr;
  const OpDef* other = name ? node.graph->ops().find(*name) : nullptr;
  const bool fits = other && other->inputs.size() == node.inputs.size() &&
                    other->outputs.size() == node.outputs.size() &&
                    std::ranges::none_of(other->inputs, &ArgDef::is_list);
  return fits ? other : node.def;
}

bool declares_variable(const Node& node) { return node.unsupported.empty() && node.def->effect == Effect::variable; }

size_t count_of(const ArgDef& argument, const Node& node) {
  if (argument.is_mixed_list) return node.attr<std::vector<DType>>(argument.type_attr).size();
  return argument.count_attr.empty() ? 1 : static_cast<size_t>(node.attr<int64_t>(argument.count_attr));
}

size_t OpDef::argument_of(const Node& node, size_t input) const {
  size_t argument = 0;
  for (size_t end = 0; argument + 1 < inputs.size(); ++argument) {
    end += count_of(inputs[argument], node);
    if (input < end) break;
  }
  return argument;
}

bool OpDef::takes_variable(const Node& node, size_t input) const {
  const ArgDef& argument = inputs[argument_of(node, input)];
  return argument.is_ref || argument.dtype == DType::resource;
}

AttrDef& OpDefiner::declare(std::string_view name, AttrKind kind) const {
  auto found = std::ranges::find(def_->attrs, name, &AttrDef::name);
  if (found == def_->attrs.end()) found = def_->attrs.emplace(found);
  found->name = name;
  found->kind = kind;
  return *found;
}

OpDefiner OpDefiner::signature(std::string_view inputs, std::string_view outputs) const {
  const auto parse = [&](std::string_view text, bool are_inputs) {
    std::vector<ArgDef> arguments;
    for (const std::string& part : split(text, ", ")) {
      const ArgDef& argument = arguments.emplace_back(parse_argument(part));
      if (!argument.count_attr.empty()) declare(argument.count_attr, AttrKind::integer).is_inferred |= are_inputs;
      if (argument.type_attr.empty()) continue;
      const bool is_new = !def_->find_attr(argument.type_attr);
      AttrDef& type = declare(argument.type_attr, argument.is_mixed_list ? AttrKind::dtypes : AttrKind::dtype);
      const bool is_held = type.name == "dtype" && !def_->inputs.empty() && def_->inputs[0].dtype == DType::resource;
      type.is_inferred |= are_inputs || is_held;
      if (is_new && !argument.is_mixed_list) type.dtypes = type.name == "T" ? kValues : kIntegers;
    }
    return arguments;
  };
  def_->inputs = parse(inputs, true);
  def_->outputs = parse(outputs, false);
  return *this;
}

OpDefiner OpDefiner::type(std::string_view name, DTypeSet allowed, DType fallback) const {
  AttrDef& type = declare(name, AttrKind::dtype);
  type.dtypes = allowed;
  if (fallback != DType::unknown) type.default_value = fallback;
  return *this;
}

OpDefiner OpDefiner::attr(std::string_view name, AttrKind kind) const {
  declare(name, kind);
  return *this;
}

OpDefiner OpDefiner::attr(std::string_view name, const Attr& fallback) const {
  declare(name, fallback.kind()).default_value = fallback;
  return *this;
}

OpDefiner OpDefiner::flag(std::string_view name, bool fallback) const { return attr(name, fallback); }

OpDefiner OpDefiner::choice(std::string_view name, std::string_view values, const char* fallback) const {
  AttrDef& declared = declare(name, AttrKind::string);
  declared.choices = split(values, "|");
  if (fallback) declared.default_value = std::string(fallback);
  return *this;
}

OpDefiner OpDefiner::shape(ShapeRule rule) const {
  def_->shape_rule = rule;
  return *this;
}

OpDefiner OpDefiner::kernel(Kernel kernel) const {
  def_->kernel = kernel;
  return *this;
}

OpDefiner OpDefiner::kernel(const ElementwiseKernels& functions, std::string_view parameter) const {
  def_->elementwise = functions;
  def_->elementwise_parameter = parameter;
  def_->overwritable_inputs = (1U << kMaxElementwiseOperands) - 1;
  return *this;
}

OpDefiner OpDefiner::view() const {
  def_->production = Production::view;
  return never_fails();
}

OpDefiner OpDefiner::aliasing_kernel(Kernel kernel) const {
  def_->production = Production::aliased;
  return this->kernel(kernel).takes_stored_dtypes();
}

OpDefiner OpDefiner::effect(Effect effect) const {
  def_->effect = effect;
  return *this;
}

OpDefiner OpDefiner::control(Control control) const {
  def_->control = control;
  return *this;
}

OpDefiner OpDefiner::overwrites(size_t input) const {
  def_->overwritable_inputs |= 1U << input;
  return *this;
}

OpDefiner OpDefiner::streams(size_t input) const {
  def_->streamed_input = input;
  return *this;
}

OpDefiner OpDefiner::never_fails() const {
  def_->never_fails = true;
  return *this;
}

OpDefiner OpDefiner::optional_outputs() const {
  def_->has_optional_outputs = true;
  return *this;
}

OpDefiner OpDefiner::second_input_defaults_to(DefaultRule rule) const {
  def_->default_second_input = rule;
  return *this;
}

OpDefiner OpDefiner::formula(std::string_view text) const {
  def_->formula = text;
  return *this;
}

OpDefiner OpDefiner::needs_only_shapes() const {
  def_->needs_only_shapes = true;
  return takes_stored_dtypes();
}

OpDefiner OpDefiner::takes_stored_dtypes(bool takes) const {
  def_->takes_stored_dtypes = takes;
  return *this;
}

OpDefiner OpDefiner::folds(const ElementwiseKernels& functions) const {
  def_->folded_kernels = functions;
  return *this;
}

OpDefiner OpDefiner::broadcasts_input(size_t input) const {
  def_->broadcast_input = input;
  return *this;
}

OpDefiner OpDefiner::parameters(std::any value) const {
  def_->parameters = std::move(value);
  return *this;
}

OpDefiner OpDefiner::decomposes(DecompositionRule rule) const {
  def_->decomposition = rule;
  return *this;
}

OpDefiner OpDefiner::layout(LayoutRule rule) const {
  def_->layout = rule;
  return *this;
}

OpDefiner OpDefiner::takes_strided(size_t input) const {
  def_->strided_inputs |= 1U << input;
  return *this;
}

OpDefiner OpDefiner::category(Category category) const {
  def_->category = category;
  return *this;
}

OpDefiner OpDefiner::activation(Activation range) const {
  def_->activation = range;
  return *this;
}

OpDefiner OpDefiner::sums_rows(RowSum rows) const {
  def_->row_sum = rows;
  return *this;
}

OpDefiner OpDefiner::updates_rows(Kernel kernel) const {
  def_->row_update = kernel;
  return *this;
}

OpDefiner OpDefiner::gradient(GradientRule first, GradientRule second, GradientRule third, GradientRule fourth,
                              GradientRule fifth) const {
  def_->gradient_rules = {first, second, third, fourth, fifth};
  def_->gradient_rules.resize(def_->inputs.size());
  return *this;
}

OpDefiner OpDefiner::broadcasts() const {
  def_->broadcasts = true;
  return *this;
}

OpDefiner OpDefiner::picks_elements(PickRule rule) const {
  def_->pick_rule = rule;
  return *this;
}

OpDefiner OpDefiner::no_gradient(std::string_view reason, bool (*unless)(const Node&)) const {
  def_->no_gradient_reason = reason;
  def_->gradient_condition = unless;
  return *this;
}

}  // namespace gradscope
