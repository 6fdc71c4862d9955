// What `pose_prior_mapper` adds to `mapper`.
#pragma once

#include <map>
#include <span>

#include "call.h"
#include "database/database.h"
#include "rayweld/alignment.h"
#include "rayweld/mapper.h"

namespace rayweld::stand_in {

class PriorAlignment {
 public:
  /// Takes its flags.
  explicit PriorAlignment(Flags& flags);

  /// Throws if there are too few.
  void Load(const Database& database);

  /// For a model whose views have the database's ids. Returns whether it is now in the priors'
  /// frame.
  bool Apply(Call& call, Context& context, const MapperOptions& options, Model& model) const;

 private:
  std::optional<std::array<double, 3>> deviation_;
  std::map<ImageId, CameraPosition> positions_;
  bool is_gps_ = false;
};

}  // namespace rayweld::stand_in
