#pragma once

#include "core/graph/graph.h"

// What a viewer of a graph needs to know about a node.
namespace gradscope {

enum class NodeKind : uint8_t { input, variable, constant, parameter, call, branch, loop, op };

NodeKind kind_of(const Node& node);

struct Edges {
  Outputs data;
  Nodes control;
};

/// The edges into a node as its author wrote them. They never lead to the hidden copy that runs in the place of an
/// older loop or branch, and an input that a file lacks is left out.
Edges shown_edges(const Node& node);

/// The node's bodies, followed by that of its custom gradient if the node is the one that it was built for.
std::vector<const Body*> shown_bodies(const Node& node);
/// The tensor from outside that a param stands for; none for the incoming gradient of a custom gradient.
Output argument_of(Output param);
/// The tensors from around a body that its nodes and results use.
Outputs shown_captures(const Body& body);

/// A gradient call with the nodes of an older loop or branch in the place of their hidden copies.
GradientCall shown_call(GradientCall call);

/// The axes of a node's output over which its gradient was summed, because the input was broadcast along them.
Dims summed_axes(const GradientContribution& contribution);

/// The nodes that a drawing of a model can leave out without hiding any of its arithmetic.
struct AuxiliaryNodes {
  /// Each output of these is the input at the same position: identities, reads of variables, and nodes without outputs.
  Nodes identities;
  /// These give or compute sizes, axes and other settings, which depend on no tensor's elements.
  Nodes shape_arithmetic;
};

AuxiliaryNodes auxiliary_nodes(const Graph& graph);

}  // namespace gradscope
