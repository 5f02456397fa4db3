#include "wasm/bindings/from_js.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

uint32_t keep_scope(Handle graph, const Scope& scope) {
  auto& scopes = held_graph(graph).scopes;
  scopes.emplace_back(scope);
  return static_cast<uint32_t>(scopes.size() - 1);
}

template <Scope (Scope::*Derive)() const>
ScopeId derive(Handle graph, ScopeId scope) {
  return keep_scope(graph, (scope_at(graph, scope).*Derive)());
}

template <Scope (Scope::*Derive)(std::string_view) const>
ScopeId derive_by_text(Handle graph, ScopeId scope, const Js<"string">& text) {
  return keep_scope(graph, (scope_at(graph, scope).*Derive)(text_from(text)));
}

ScopeId with_control_dependencies(Handle graph, ScopeId scope, const Js<"Reference[]">& references) {
  const Scope& parent = scope_at(graph, scope);
  return keep_scope(graph, parent.with_control_dependencies(nodes_from(parent.graph(), references)));
}

ScopeId colocate_with(Handle graph, ScopeId scope, const Js<"Reference">& reference) {
  const Scope& parent = scope_at(graph, scope);
  return keep_scope(graph, parent.colocate_with(node_from(parent.graph(), reference)));
}

Js<"[child: ScopeId, last: ScopeId]"> composite_op_scopes(Handle graph, ScopeId scope, const Js<"string">& name) {
  const auto [child, last] = scope_at(graph, scope).composite_op_scopes(text_from(name));
  return pair_of(val(keep_scope(graph, child)), val(keep_scope(graph, last)));
}

Js<"NodeId[]"> control_dependencies(Handle graph, ScopeId scope) {
  return nodes_to_js(scope_at(graph, scope).control_dependencies());
}

Js<"string"> unique_name(Handle graph, ScopeId scope, const Js<"string">& base) {
  return text_to_js(scope_at(graph, scope).unique_name(text_from(base)));
}

NodeId add_op(Handle graph, ScopeId scope, const Js<"string">& op, const Js<"OperandRecord[]">& operands,
              const Js<"AttrRecords">& attrs) {
  const Scope& place = scope_at(graph, scope);
  const std::vector<Input> inputs = inputs_from(place.graph(), operands);
  return place.add_op(text_from(op), inputs, attrs_from(attrs)).id;
}

NodeId add_constant(Handle graph, ScopeId scope, const Js<"ValueRecord">& value,
                    const Js<"string | undefined">& dtype) {
  const DType wanted = dtype.isUndefined() ? DType::unknown : dtype_from(dtype);
  return scope_at(graph, scope).constant(value_from(value), wanted).node->id;
}

}  // namespace

EMSCRIPTEN_BINDINGS(scope) {
  expose<derive_by_text<&Scope::sub_scope>>("subScope");
  expose<derive_by_text<&Scope::with_op_name>>("withOpName");
  expose<derive_by_text<&Scope::with_device>>("withDevice");
  expose<derive_by_text<&Scope::with_assigned_device>>("withAssignedDevice");
  expose<derive_by_text<&Scope::with_xla_cluster>>("withXlaCluster");
  expose<derive_by_text<&Scope::with_kernel_label>>("withKernelLabel");
  expose<derive<&Scope::with_no_control_dependencies>>("withNoControlDependencies");
  expose<derive<&Scope::clear_colocation>>("clearColocation");
  expose<with_control_dependencies>("withControlDependencies");
  expose<colocate_with>("colocateWith");
  expose<composite_op_scopes>("compositeOpScopes");
  expose<control_dependencies>("controlDependencies");
  expose<unique_name>("uniqueName");
  expose<add_op>("addOp");
  expose<add_constant>("addConstant");
}

}  // namespace gradscope::wasm
