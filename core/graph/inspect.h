#pragma once

#include "core/graph/graph.h"

// This file answers what a viewer of a graph needs to know about its nodes.
namespace gradscope {

enum class NodeKind : uint8_t { input, variable, constant, parameter, call, branch, loop, op };

NodeKind kind_of(const Node& node);

struct Edges {
  Outputs data;
  Nodes control;
};

/// Returns the edges into a node as its author wrote them. They never lead to a replacement, and an edge from a node
/// that the file lacks is left out.
Edges shown_edges(const Node& node);

/// Returns the node's bodies, and then the body of its custom gradient if that was built for this very node.
std::vector<const Body*> shown_bodies(const Node& node);
/// Returns the outside tensor that a param is bound to, or none for the incoming gradient of a custom gradient.
Output argument_of(Output param);
/// Returns the outside tensors that a body's nodes and results use.
Outputs shown_captures(const Body& body);

/// Returns the gradient call as users see it, with each replacement changed to its original.
GradientCall shown_call(GradientCall call);

/// Returns the axes of a node's output that its gradient was summed over, because the input was broadcast along them.
Dims summed_axes(const GradientContribution& contribution);

/// The nodes that a drawing of a model can leave out without hiding any of its arithmetic.
struct AuxiliaryNodes {
  /// The nodes that only pass each input on to the output at the same position: identities, reads of variables, and
  /// nodes without outputs.
  Nodes identities;
  /// The nodes that give or compute sizes, axes and other settings, which depend on no tensor's elements.
  Nodes shape_arithmetic;
};

AuxiliaryNodes auxiliary_nodes(const Graph& graph);

}  // namespace gradscope
