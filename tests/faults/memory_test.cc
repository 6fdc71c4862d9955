// Each job runs with its first allocation failing, then its second, and so on. Every failure must
// say how much was needed and leak nothing, and the same objects must then give the usual bytes.
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>

#include "bundle/bundle_scene.h"
#include "rayweld/cg.h"
#include "rayweld/feature_downloader.h"
#include "rayweld/frame_uploader.h"
#include "rayweld/image_ops.h"
#include "rayweld/photos.h"
#include "rayweld/retrieval.h"
#include "rayweld/sift.h"
#include "rayweld/synthetic.h"
#include "rayweld/two_view.h"
#include "runtime/backend.h"
#include "support/backend_test.h"
#include "support/files.h"

#if RAYWELD_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

/// Counts down, and the allocation that finds 0 fails.
std::atomic<int> allocations_left = -1;

bool AllocationFails() { return allocations_left-- == 0; }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {
void* __real__ZnwmSt11align_val_tRKSt9nothrow_t(size_t, std::align_val_t, const std::nothrow_t&);
void* __wrap__ZnwmSt11align_val_tRKSt9nothrow_t(size_t bytes, std::align_val_t alignment,
                                                const std::nothrow_t& tag) {
  return AllocationFails() ? nullptr
                           : __real__ZnwmSt11align_val_tRKSt9nothrow_t(bytes, alignment, tag);
}

#if RAYWELD_WITH_CUDA
// The runtime itself refuses this much, so it is left in the state that a real failure leaves.
constexpr size_t kPetabyte = size_t{1} << 50U;

cudaError_t __real_cudaMallocFromPoolAsync(void**, size_t, cudaMemPool_t, cudaStream_t);
cudaError_t __wrap_cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream) {
  return __real_cudaMallocFromPoolAsync(memory, AllocationFails() ? kPetabyte : bytes, pool,
                                        stream);
}

cudaError_t __real_cudaMallocHost(void**, size_t);
cudaError_t __wrap_cudaMallocHost(void** memory, size_t bytes) {
  return AllocationFails() ? cudaErrorMemoryAllocation : __real_cudaMallocHost(memory, bytes);
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)

namespace rayweld {
namespace {

/// Returns its result as text. It may keep objects from one call to the next.
using Job = std::function<std::string()>;

template <class Range>
std::string RawBytes(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::span(values).size_bytes()};
}

class MemoryTest : public BackendTest {
 protected:
  /// With RAYWELD_EVERY_FAULT set, no allocation is passed over.
  void ExpectSurvival(const std::function<Job()>& make_job, int stride = 1) {
    if (std::getenv("RAYWELD_EVERY_FAULT") != nullptr) stride = 1;
    const std::string expected = make_job()();
    const std::size_t held = context().backend().memory_use()->now;
    int failures = 0;
    for (bool reached = true; reached; ++failures) {
      SCOPED_TRACE(fmt::format("allocation {}", failures * stride));
      {
        const Job job = make_job();
        allocations_left = failures * stride;
        std::optional<Error> error;
        try {
          job();
        } catch (const Error& thrown) {
          error = thrown;
        }
        reached = allocations_left.exchange(-1) < 0;
        ASSERT_EQ(error.has_value(), reached);
        if (error) {
          ASSERT_EQ(error->kind(), ErrorKind::kOutOfMemory) << error->what();
          ASSERT_THAT(error->what(), testing::ContainsRegex("[0-9] MB"));
        }
        ASSERT_TRUE(job() == expected);
      }
      ASSERT_EQ(context().backend().memory_use()->now, held);
    }
    EXPECT_GT(failures, 3);
    RecordProperty("failures", failures - 1);
  }

  static CaptureOptions SmallCapture(int photos) {
    return {.photos = photos, .cameras = {CentredCamera(Lens::kSimpleRadial, 200, 150, 180)}};
  }

  std::vector<HostImage> Render(int photos) {
    const Model truth = PlanCapture(SmallCapture(photos));
    std::vector<HostImage> images;
    for (const View& view : truth.views) {
      const Image photo = RenderPhoto(context(), truth.cameras[0], view.camera_from_world);
      images.push_back(ToHost(context(), photo.view()));
    }
    return images;
  }
};

TEST_P(MemoryTest, ACameraLoopGoesOn) {
  const HostImage frame = Render(1).front();
  ExpectSurvival([&]() -> Job {
    const auto extractor = std::make_shared<SiftExtractor>(context());
    const auto downloader = std::make_shared<FeatureDownloader>(context());
    return [&, extractor, downloader] {
      FrameUploader uploader(context(), frame.width, frame.height, frame.format);
      const Image blurred = GaussianBlur(context(), uploader.Upload(frame.view()), {.sigma_px = 4});
      const Image small = ResizeImage(context(), blurred.view(), 100, 75);
      FeatureSet features = AllocateFeatures(context(), 1, 300);
      extractor->Extract(small.view(), features, 0);
      extractor->Extract(frame.view(), features, 0);
      return RawBytes(downloader->Download(features, 0).descriptors);
    };
  });
}

TEST_P(MemoryTest, RetrievalMatchingAndRansacGoOn) {
  const std::vector<HostImage> photos = Render(4);
  std::vector<ImageView> views(photos.size());
  std::ranges::transform(photos, views.begin(), &HostImage::view);
  const FeatureSet features = ExtractSift(context(), views, {.max_features = 200});
  ExpectSurvival([&]() -> Job {
    return [&] {
      const auto pairs = RetrievePairs(context(), features, {.similar = 1, .successors = 1});
      const ViewGraph graph =
          VerifyPairs(context(), features, MatchPairs(context(), features, pairs));
      std::string matrices;
      for (const TwoViewFit& fit : ToHost(context(), graph.fits)) matrices += RawBytes(fit.matrix);
      return matrices;
    };
  });
}

TEST_P(MemoryTest, ABundleSolverGoesOn) {
  const BundleProblem start = Perturbed(MakeBundleScene({.views = 5, .points = 60}));
  for (const LinearSolver linear : {LinearSolver::kCholesky, LinearSolver::kConjugateGradients}) {
    ExpectSurvival([&]() -> Job {
      const auto problem = std::make_shared<BundleProblem>(start);
      const auto solver = std::make_shared<BundleSolver>(
          context(), *problem, BundleOptions{.max_iterations = 3, .linear_solver = linear});
      return [&, problem, solver] {
        *problem = start;
        solver->Solve();
        return RawBytes(problem->points);
      };
    });
  }
}

TEST_P(MemoryTest, ConjugateGradientsGoOn) {
  const std::vector<int> offsets{0, 2, 4};
  const std::vector<int> columns{0, 1, 0, 1};
  const std::vector<double> values{4, 1, 1, 3};
  ExpectSurvival([&]() -> Job {
    return [&] {
      return RawBytes(SolveCg(context(), {offsets, columns, values}, std::vector{1.0, 2.0}).x);
    };
  });
}

TEST_P(MemoryTest, AReconstructionGoesOn) {
  const ScratchFolder folder;
  RenderCapture(context(), folder.path(), SmallCapture(4));
  const auto make_job = [&]() -> Job {
    return [&] {
      const auto job = ReconstructPhotos(context(), folder.path(), {.max_features = 300});
      std::string positions;
      for (const Point& point : job.models.at(0).points) positions += RawBytes(point.position);
      return positions;
    };
  };
  ExpectSurvival(make_job, 37);
}

RAYWELD_ON_EVERY_BACKEND(MemoryTest);

}  // namespace
}  // namespace rayweld
