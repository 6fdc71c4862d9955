// Cameras, models and BAL problems. They arrive as the package's dataclasses, and leave as tuples
// of those classes' fields.
#pragma once

#include <string_view>

#include "arguments.h"
#include "rayweld/bal.h"
#include "rayweld/model.h"

namespace rayweld::python {

Lens ToLens(nb::handle lens, std::string_view name);
Camera ToCamera(nb::handle camera, std::string_view name);

Model ToModel(nb::handle model);
nb::tuple FieldsOf(const Model& model);

BalProblem ToBal(nb::handle problem);
nb::tuple FieldsOf(const BalProblem& problem);

}  // namespace rayweld::python
