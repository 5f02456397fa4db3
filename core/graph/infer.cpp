#include "core/graph/infer.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/suggestion.h"
#include "core/graph/graph.h"
#include "core/graph/shape_context.h"

namespace gradscope {
namespace {

[[noreturn]] void refuse_unknown_attr(const OpDef& def, std::string_view name) {
  Suggestion suggestion(name);
  std::vector<std::string> known;
  for (const AttrDef& attr : def.attrs) {
    suggestion.consider(attr.name);
    known.push_back(attr.name);
  }
  fail(Code::invalid_argument, "there is no attribute '", name, "' among [", list_some(known, known.size()), "]",
       suggestion.text());
}

/// Brings each given attribute to its declared kind.
void convert_attrs(Node& node) {
  Attrs converted;
  for (const auto& [name, value] : node.attrs) {
    const AttrDef* declared = node.def->find_attr(name);
    if (!declared && !node.file && !name.starts_with('_')) refuse_unknown_attr(*node.def, name);
    if (!declared || declared->kind == value.kind()) continue;
    if (const auto* opaque = value.get_if<Opaque>()) {
      fail(Code::unimplemented, "attribute '", name, "' is ", opaque->summary, ", which is not supported");
    }
    const auto attr = value.as(declared->kind);
    if (const auto* text = value.get_if<std::string>(); !attr && text && declared->kind == AttrKind::dtype) {
      fail(Code::invalid_argument, "'", *text, "' is not a dtype; use one of ", declared->dtypes);
    }
    if (!attr) {
      fail(Code::invalid_argument, "attribute '", name, "' must be of kind ", name_of(declared->kind), ", not ",
           name_of(value.kind()));
    }
    converted.set(name, *attr);
  }
  for (const auto& [name, value] : converted) node.attrs.set(name, value);
}

/// Returns how many inputs each list argument gets. The lists share equally the inputs that single arguments leave.
size_t list_length(const Node& node) {
  const std::vector<ArgDef>& arguments = node.def->inputs;
  const auto lists = static_cast<size_t>(std::ranges::count_if(arguments, &ArgDef::is_list));
  const size_t singles = arguments.size() - lists;
  const size_t given = node.inputs.size();
  if (lists == 0 ? given == singles : given >= singles && (given - singles) % lists == 0) {
    return lists == 0 ? 0 : (given - singles) / lists;
  }
  std::vector<std::string> names;
  names.reserve(arguments.size());
  for (const ArgDef& argument : arguments) names.push_back(argument.name + (argument.is_list() ? "[]" : ""));
  fail(Code::invalid_argument, "it takes the inputs (", list_some(names, names.size()), "), but got ", given);
}

void bind_attr(Node& node, const std::string& name, const Attr& value) {
  const Attr* given = node.attrs.find(name);
  require(!given || *given == value, "attribute '", name, "' does not match the inputs; leave it out");
  if (!given) node.attrs.set(name, value);
}

std::string_view remedy_for(DType given, DType wanted) {
  if (given == DType::resource) return "read the variable first, with ReadVariableOp";
  return wanted == DType::resource ? "make the variable with VarHandleOp" : "add a Cast";
}

void bind_input(Node& node, const ArgDef& argument, Output input) {
  const DType dtype = input.dtype();
  const OpDef* producer = input.node->def;
  require(!argument.is_ref || !producer || producer->yields_ref(), argument.name, " must be a VariableV2, but '", input,
          "' is a ", input.node->op);
  if (dtype == DType::unknown) return;
  const AttrDef* type = node.def->find_attr(argument.type_attr);
  require(dtype != DType::resource || !type || type->dtypes.contains(dtype), argument.name, " must be a value, but '",
          input, "' is a resource; ", remedy_for(dtype, DType::unknown));
  if (!argument.type_attr.empty() && !node.attrs.find(argument.type_attr)) node.attrs.set(argument.type_attr, dtype);
  const DType wanted = argument.type_attr.empty() ? argument.dtype : node.attr<DType>(argument.type_attr);
  require(dtype == wanted, argument.name, " must be ", wanted, ", but '", input, "' is ", dtype, "; ",
          remedy_for(dtype, wanted));
}

void bind_mixed_list(Node& node, const ArgDef& argument, std::span<const Output> inputs) {
  const Attr* given = node.attrs.find(argument.type_attr);
  std::vector<DType> dtypes = given ? *given->get_if<std::vector<DType>>() : std::vector<DType>();
  dtypes.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].dtype() != DType::unknown) dtypes[i] = inputs[i].dtype();
  }
  bind_attr(node, argument.type_attr, dtypes);
}

std::string held_dtype_attr(const OpDef& def) { return def.find_attr("dtype") ? "dtype" : "T"; }

/// For an op on a variable, checks that the op's dtype attribute is the variable's dtype, or sets it if it is missing.
void bind_held_dtype(Node& node) {
  const OpDef& def = *node.def;
  if (def.inputs.empty() || def.inputs[0].dtype != DType::resource) return;
  const std::string name = held_dtype_attr(def);
  if (!def.find_attr(name)) return;
  for (size_t i = 0; i < def.inputs.size() && def.inputs[i].dtype == DType::resource; ++i) {
    const DType held = node.inputs[i].spec().held_dtype;
    if (held == DType::unknown) continue;
    if (!node.attrs.find(name)) node.attrs.set(name, held);
    require(node.attr<DType>(name) == held, "variable '", node.inputs[i], "' holds ", held, ", not ",
            node.attr<DType>(name));
  }
}

void bind_inputs(Node& node) {
  const size_t length = list_length(node);
  std::span<const Output> rest = node.inputs;
  for (const ArgDef& argument : node.def->inputs) {
    const auto inputs = rest.first(argument.is_list() ? length : 1);
    rest = rest.subspan(inputs.size());
    if (argument.is_mixed_list) {
      bind_mixed_list(node, argument, inputs);
      continue;
    }
    require(!inputs.empty(), argument.name, " needs at least one tensor");
    if (argument.is_list()) bind_attr(node, argument.count_attr, static_cast<int64_t>(length));
    for (const Output input : inputs) bind_input(node, argument, input);
  }
  bind_held_dtype(node);
}

void check_attr(const Node& node, const AttrDef& declared) {
  const Attr* value = node.find_attr(declared.name);
  if (!value)
    fail(Code::invalid_argument, "it needs the attribute '", declared.name, "' (", name_of(declared.kind), ")");
  if (const auto* dtype = value->get_if<DType>(); dtype && !declared.dtypes.contains(*dtype)) {
    fail(kAnything.contains(*dtype) ? Code::invalid_argument : Code::unimplemented, declared.name, " is ", *dtype,
         ", but must be one of ", declared.dtypes,
         *dtype == DType::resource ? "; read the variable first, with ReadVariableOp" : "");
  }
  const auto* text = value->get_if<std::string>();
  if (text && !declared.choices.empty() && std::ranges::count(declared.choices, *text) == 0) {
    fail(Code::unimplemented, declared.name, " '", *text, "' is not supported; use one of ",
         list_some(declared.choices));
  }
}

void make_outputs(Node& node) {
  std::vector<Spec> outputs;
  for (const ArgDef& argument : node.def->outputs) {
    if (argument.is_mixed_list) {
      for (const DType dtype : node.attr<std::vector<DType>>(argument.type_attr)) outputs.push_back({.dtype = dtype});
      continue;
    }
    const int64_t count = argument.is_list() ? node.attr<int64_t>(argument.count_attr) : 1;
    require(count >= 1, argument.count_attr, " must be at least 1, not ", count);
    if (count > limits::kOutputsPerNode) {
      fail(Code::resource_exhausted, count, " outputs are past the limit of ", limits::kOutputsPerNode);
    }
    const DType dtype = argument.type_attr.empty() ? argument.dtype : node.attr<DType>(argument.type_attr);
    outputs.insert(outputs.end(), static_cast<size_t>(count), {.dtype = dtype});
  }
  node.outputs = std::move(outputs);
}

}  // namespace

void bind_signature(Node& node) {
  convert_attrs(node);
  bind_inputs(node);
  for (const AttrDef& declared : node.def->attrs) check_attr(node, declared);
  make_outputs(node);
  node.writes = node.def->effect == Effect::writes;
  note_order_after_writes(node);
}

void note_order_after_writes(Node& node) {
  const auto is_after = [](const Node* source) { return source->writes || source->follows_write; };
  node.follows_write =
      std::ranges::any_of(node.inputs, is_after, &Output::node) || std::ranges::any_of(node.control_inputs, is_after);
}

void check_input_dtypes(const Node& node, std::span<const Spec> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ArgDef& argument = node.def->inputs[node.def->argument_of(node, i)];
    const bool is_variable = argument.is_ref || argument.dtype == DType::resource;
    const DType given = is_variable ? inputs[i].held_dtype : inputs[i].dtype;
    const std::string type_attr = argument.dtype == DType::resource ? held_dtype_attr(*node.def) : argument.type_attr;
    const Attr* bound = node.find_attr(type_attr);
    const DType wanted = bound && !argument.is_mixed_list ? *bound->get_if<DType>() : argument.dtype;
    require(given == wanted || wanted == DType::unknown || (is_variable && !bound), argument.name, " must be ", wanted,
            ", but '", node.inputs[i], "' is ", given);
  }
}

void infer_shapes(Node& node) {
  // Even with shape inference off, a handle needs the shape rule to learn the dtype of what it holds.
  const bool wants_shapes = node.graph->infers_shapes();
  const bool yields_handle =
      std::ranges::any_of(node.outputs, [](const Spec& s) { return kHandles.contains(s.dtype); });
  if (!node.def->shape_rule || (!wants_shapes && !yields_handle)) return;

  std::vector<Spec> inputs;
  inputs.reserve(node.inputs.size());
  for (const Output input : node.inputs) inputs.push_back(input.spec());
  std::vector<Spec> outputs = node.outputs;
  ShapeContext context(node, inputs, {}, outputs);
  node.def->shape_rule(context);
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].dtype = node.outputs[i].dtype;
    if (!wants_shapes) outputs[i].shape = outputs[i].held_shape = Shape::unknown();
  }
  node.outputs = std::move(outputs);
}

}  // namespace gradscope
