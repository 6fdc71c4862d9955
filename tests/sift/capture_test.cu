#include <cuda_runtime.h>

#include "runtime/backend.h"
#include "runtime/cuda.h"
#include "sift/sift_test.h"

namespace rayweld {
namespace {

using SiftCaptureTest = SiftTest;
INSTANTIATE_TEST_SUITE_P(On, SiftCaptureTest, testing::Values(Device::kCuda), BackendName);

// A capture in this mode also fails on any wait, for the stream or for the whole device.
TEST_P(SiftCaptureTest, ACapturedExtractionFollowsNewPixels) {
  cudaStream_t stream = context().backend().cuda()->stream();
  Context caller({.device = Device::kCuda, .stream = stream});
  Image frame = ToDevice(caller, Texture(140, 110, 1).view());
  SiftExtractor extractor(caller);
  FeatureSet set = AllocateFeatures(caller, 1, 8192);
  extractor.Extract(frame.view(), set, 0);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  extractor.Extract(frame.view(), set, 0);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);

  const HostImage next = Texture(140, 110, 2);
  CopyImage(caller, next.view(), frame.mutable_view());
  ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
  EXPECT_TRUE(Download(caller, set) == Extract(next.view()));
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

}  // namespace
}  // namespace rayweld
