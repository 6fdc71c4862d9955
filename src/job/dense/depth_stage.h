// The depth maps of a workspace, with the store from which a killed run resumes.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "dense/fusion.h"
#include "job/dense/workspace.h"
#include "rayweld/densify.h"

namespace rayweld {

struct DepthStage {
  const Workspace& images;
  const Workspace& maps;      ///< Where those are written.
  std::filesystem::path out;  ///< The folder that holds the store.
  std::uint64_t seed = 0;
  std::optional<bool> store;
  dense::Fusion* fusion = nullptr;
  std::function<void(int view, std::span<const float> depths)> also;  ///< Called on any thread.

  /// Adds the views, the reused maps and the notices to the result.
  void Run(Context& context, DenseResult& result) const;
  /// For when the result is in place. It also takes what runs on other input left.
  void ClearStore() const;
};

HostArray<float> FloatsOf(Context& context, const Image& image);

}  // namespace rayweld
