#pragma once

#include "core/model/describe.h"

#include <map>

namespace gradscope {

/// Tells from the name scopes of a TensorFlow graph which layers each node of its forward pass lies in.
///
/// Keras 3 enters each layer's scope twice, so the layer `stem` has the scope `stem_1`. Such a scope is recognised
/// because the preceding name, `stem`, is unused, and its suffix is dropped. In any other graph, the layers are the
/// scopes at the top of the model and the scopes that own variables. The layers' names leave out the model's own scope,
/// and the scope of a nested model whose weights are named without it.
std::vector<LayerPath> layers_from_name_scopes(const Nodes& forward,
                                               const std::map<const Node*, std::string>& variable_names);

}  // namespace gradscope
