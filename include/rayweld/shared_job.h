// One worker's part of a reconstruction that several processes or machines share.
#pragma once

#include <filesystem>
#include <memory>

#include "rayweld/context.h"
#include "rayweld/photos.h"

namespace rayweld {

/// Fills the store of `options`, where ReconstructPhotos with the same arguments then finds all
/// features and matches. Any number of workers may do so at once, and a part may be done twice.
/// What one worker saved is of use only to those with the same build and kind of device.
class SharedJob {
 public:
  /// The context must outlive the job.
  SharedJob(Context& context, const std::filesystem::path& folder, const PhotoOptions& options);
  SharedJob(SharedJob&&) noexcept;
  SharedJob& operator=(SharedJob&&) noexcept;
  SharedJob(const SharedJob&) = delete;
  SharedJob& operator=(const SharedJob&) = delete;
  ~SharedJob();

  /// How many files may be photos.
  int files() const;

  /// Saves the features of one of `parts` equal parts of the files, counted from 0.
  void Extract(int part, int parts);

  /// Saves the matches of one of `parts` equal parts of the pairs. The first call loads every
  /// photo's features and chooses the pairs, so it should follow all extraction.
  void Match(int part, int parts);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayweld
