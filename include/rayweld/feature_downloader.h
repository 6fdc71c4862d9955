#pragma once

#include <memory>
#include <span>

#include "rayweld/context.h"
#include "rayweld/features.h"

namespace rayweld {

/// Borrows one image's features on the host.
struct FeatureView {
  std::span<const Keypoint> keypoints;
  std::span<const Descriptor> descriptors;
  bool capped = false;  ///< Whether weaker features were left out.
};

/// Brings features to the host through pinned memory, which it keeps between calls. The device
/// sends just the valid ones, so there is one wait and none to learn their count.
class FeatureDownloader {
 public:
  /// The context must outlive the downloader.
  explicit FeatureDownloader(Context& context);
  FeatureDownloader(FeatureDownloader&&) noexcept;
  FeatureDownloader& operator=(FeatureDownloader&&) noexcept;
  FeatureDownloader(const FeatureDownloader&) = delete;
  FeatureDownloader& operator=(const FeatureDownloader&) = delete;
  ~FeatureDownloader();

  /// Waits for queued work. The view lasts until the next call, or until `features` changes.
  FeatureView Download(const FeatureSet& features, int slot);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayweld
